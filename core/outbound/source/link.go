package source

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"handoffwatch/core/text"
)

// A link of RFC 8288 is <target>; name=value; ... Targets and quoted values may hold commas and semicolons.
const linkParameter = `\s*;\s*([^\s=;,]*)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;,"]*))?`

var (
	linkPattern      = text.Pattern(`^[\s,]*<([^>]*)>((?:` + linkParameter + `)*)\s*(?:,|$)`)
	parameterPattern = text.Pattern(linkParameter)
)

// nextLink finds the target with the relation "next" in a Link header. ok is false for a
// malformed header that may have one, since stopping there would silently truncate the list.
func nextLink(header string) (target string, found, ok bool) {
	for {
		link := linkPattern().FindStringSubmatch(header)
		if link == nil {
			return "", false, !strings.Contains(strings.ToLower(header), "next")
		}
		if isNext(link[2]) {
			return strings.TrimSpace(link[1]), true, true
		}
		header = header[len(link[0]):]
	}
}

func isNext(parameters string) bool {
	for _, parameter := range parameterPattern().FindAllStringSubmatch(strings.ToLower(parameters), -1) {
		if parameter[1] == "rel" {
			return slices.Contains(strings.Fields(strings.Trim(parameter[2], `"' `)), "next")
		}
	}
	return false
}

// nextPage returns nil if a Link header names no next page. The next request carries the source's secrets, so it must stay on the origin.
func nextPage(current *url.URL, header string) (*url.URL, error) {
	target, found, ok := nextLink(header)
	if ok && !found {
		return nil, nil
	}
	next, err := current.Parse(target)
	switch {
	case !ok || err != nil:
		return nil, failure("its Link header names a next page, but cannot be read")
	case origin(next) != origin(current):
		return nil, failure("its next page is on another origin, which is not followed")
	}
	next.User, next.Fragment = current.User, ""
	return next, nil
}

func origin(address *url.URL) [3]string {
	usual := "443"
	if address.Scheme == "http" {
		usual = "80"
	}
	return [3]string{address.Scheme, strings.ToLower(address.Hostname()), cmp.Or(address.Port(), usual)}
}
