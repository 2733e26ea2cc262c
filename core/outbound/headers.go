package outbound

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"handoffwatch/core/args"

	"handoffwatch/core/text"
)

const (
	// MaxWait keeps a server from putting its next request off for ever.
	MaxWait = 24 * time.Hour
)

var (
	// The length is checked apart, because a counted repeat is slow to compile and every cold start would pay.
	headerName = text.Pattern("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")
	// ownHeaders decide how a request is framed and where it goes.
	ownHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Host", "Range", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}
)

// Headers are those of a source or a route. Their values are secrets.
type Headers map[string]string

// Check notes their mistakes without their values, and drops the blank ones.
func (h *Headers) Check(c *args.Checker) {
	headers := *h
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		canonical, value := http.CanonicalHeaderKey(name), strings.TrimSpace(headers[name])
		switch {
		case len(name) > 100 || !headerName().MatchString(name):
			// It may be a whole header, with its secret.
			c.Overrule(`has a name that is not a header's: write {"Authorization": "Bearer ..."}`)
		case slices.Contains(ownHeaders, canonical):
			c.Key(name).Fail("cannot be set")
		case seen[canonical]:
			c.Key(name).Fail("is given twice")
		case strings.ContainsFunc(value, unicode.IsControl):
			c.Key(name).Fail("must be one line, with no control characters")
		case value == Hidden:
			c.Key(name).Fail("is masked: give the whole value")
		}
		seen[canonical] = true
		headers[name] = value
		if value == "" {
			delete(headers, name)
		}
	}
	if len(headers) == 0 {
		*h = nil
	}
}

// MaskValues keeps a map's names and hides its values.
func MaskValues[V any](values map[string]V) map[string]string {
	if len(values) == 0 {
		return nil
	}
	hidden := make(map[string]string, len(values))
	for name := range values {
		hidden[name] = Hidden
	}
	return hidden
}

// rateLimits are the prefixes of "Remaining" and "Reset": GitHub's, Jira's and Discord's, GitLab's, and Linear's two.
var rateLimits = []string{"X-RateLimit-", "RateLimit-", "X-RateLimit-Requests-", "X-RateLimit-Complexity-"}

// Wait is how long a reply asks us to stay away, by Retry-After or by the reset of a rate limit that is used up.
// It is at most MaxWait, and zero if the reply does not ask.
func Wait(now time.Time, header http.Header) time.Duration {
	wait := until(now, header.Get("Retry-After"))
	for _, prefix := range rateLimits {
		if UsedUp(header.Get(prefix + "Remaining")) {
			// Discord also gives the reset as a number of seconds, which does not depend on either clock.
			reset := cmp.Or(header.Get(prefix+"Reset-After"), header.Get(prefix+"Reset"))
			wait = max(wait, untilReset(now, reset))
		}
	}
	return min(max(wait, 0), MaxWait)
}

// UsedUp reports whether a rate limit's "Remaining" leaves no whole request.
func UsedUp(remaining string) bool {
	number, err := strconv.ParseFloat(remaining, 64)
	return err == nil && number >= 0 && number < 1
}

// untilReset also reads a Unix time: GitHub's in seconds, Discord's with a fraction, and Linear's in milliseconds.
func untilReset(now time.Time, value string) time.Duration {
	number, _ := strconv.ParseFloat(value, 64) // Anything else is for until.
	switch {
	case number > 1e9 && number <= 1e12:
		return time.UnixMilli(int64(number * 1000)).Sub(now)
	case number > 1e12 && number <= 1e15:
		return time.UnixMilli(int64(number)).Sub(now)
	}
	return until(now, value)
}

// until reads a number of seconds, an HTTP date or an ISO 8601 time.
func until(now time.Time, value string) time.Duration {
	if value == "" {
		return 0
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, MaxWait.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now)
	}
	if date, ok := args.ParseTime(value); ok {
		return date.Sub(now)
	}
	return 0
}
