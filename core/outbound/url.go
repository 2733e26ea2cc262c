package outbound

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"handoffwatch/core/args"
)

// MaxURL is the most characters of a URL.
const MaxURL = 2048

// Hidden stands in place of a secret.
const Hidden = "***"

// CheckURL says what is wrong with a URL's form, in words that follow an argument's name.
// Its address is checked when the client connects.
func CheckURL(raw string, allowLocal bool) error {
	if len(raw) > MaxURL {
		return fmt.Errorf("must be at most %d characters", MaxURL)
	}
	parsed, err := url.Parse(raw)
	switch {
	case strings.ContainsFunc(raw, unicode.IsSpace):
		return errors.New("must be a URL with no spaces: write a space as %20")
	case err != nil, parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return errors.New("must be a URL that begins with https:// and a host")
	case raw == Mask(raw):
		return errors.New("is masked: give the whole URL")
	case parsed.Scheme == "http" && !allowLocal:
		return errors.New("must be an https URL: only the local command's --allow-local-urls allows http")
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16)
	if err != nil || port == 0 {
		return errors.New("must have a port from 1 to 65535")
	}
	return nil
}

// CheckArgument notes what is wrong with the argument that address points to, if it was given.
func CheckArgument(c *args.Checker, address *string) {
	if err := CheckURL(*address, c.LocalURLs); err != nil && c.Given(address) {
		c.Field(address).Fail("%v", err)
	}
}

// OnThisMachine reports whether a URL's host means the machine that opens it, whichever that is.
func OnThisMachine(raw string) bool {
	parsed, err := url.Parse(raw)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	address, _ := netip.ParseAddr(host) // A name gives an address that is neither.
	return address.IsLoopback() || address.IsUnspecified() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// Service is a chat service that takes a body of its own. Its value is the service's usual host.
type Service string

// The services.
const (
	Slack   Service = "hooks.slack.com"
	Discord Service = "discord.com"
	Ntfy    Service = "ntfy.sh"
)

// ServiceOf recognises a service by a URL's exact host. Any other gives "".
func ServiceOf(address *url.URL) Service {
	switch strings.TrimSuffix(strings.ToLower(address.Hostname()), ".") {
	case "hooks.slack.com", "hooks.slack-gov.com":
		return Slack
	case "discord.com", "ptb.discord.com", "canary.discord.com", "discordapp.com", "ptb.discordapp.com", "canary.discordapp.com":
		return Discord
	case "ntfy.sh":
		return Ntfy
	}
	return ""
}

// Mask is what may be shown of a URL: its scheme, and its host only if that is a
// well-known service, since a tunnel's or a function's host is itself the secret.
func Mask(raw string) string {
	parsed, err := url.Parse(raw)
	switch {
	case raw == "":
		return ""
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http":
		return Hidden
	case ServiceOf(parsed) != "":
		return parsed.Scheme + "://" + string(ServiceOf(parsed)) + "/" + Hidden
	}
	return parsed.Scheme + "://" + Hidden
}
