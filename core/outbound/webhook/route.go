package webhook

import (
	"io"
	"maps"
	"net/http"
	"net/url"

	"handoffwatch/core/outbound"
)

// Kind says which body a receiver takes.
type Kind string

// The kinds of route.
const (
	Signed  Kind = "webhook"
	Slack   Kind = "slack"
	Discord Kind = "discord"
	Ntfy    Kind = "ntfy"
	Teams   Kind = "teams"
	Text    Kind = "text"
	GitHub  Kind = "github"
	A2A     Kind = "a2a"
)

// notifiers has an entry, and a file, for each Kind.
var notifiers = map[Kind]notifier{
	Signed: signedEvent{}, Slack: slackMessage{}, Discord: discordMessage{}, Ntfy: ntfyMessage{},
	Teams: teamsMessage{}, Text: textMessage{}, GitHub: githubDispatch{}, A2A: a2aMessage{},
}

// Route is a destination. Its URL and headers are secrets.
type Route struct {
	Kind    Kind             `json:"kind,omitzero"`
	URL     string           `json:"url,omitzero" arg:"required,bare"`
	Headers outbound.Headers `json:"headers,omitempty" arg:"entries=20,max=8192"`
}

// Equal reports whether one request can serve both routes.
func (r Route) Equal(other Route) bool {
	return r.Kind == other.Kind && r.URL == other.URL && maps.Equal(r.Headers, other.Headers)
}

// Masked returns a copy that may be shown: it keeps the kind and the headers' names.
func (r Route) Masked() Route {
	return Route{Kind: r.Kind, URL: outbound.Mask(r.URL), Headers: outbound.MaskValues(r.Headers)}
}

// RouteTo is the route of a bare URL, whose host picks the kind. No URL gives the zero Route.
func RouteTo(raw string) Route {
	if raw == "" {
		return Route{}
	}
	address, err := url.Parse(raw)
	if err != nil {
		return Route{Kind: Signed, URL: raw}
	}
	return Route{Kind: kindOf(address), URL: raw}
}

func kindOf(address *url.URL) Kind {
	switch service := outbound.ServiceOf(address); {
	case service == outbound.Slack:
		return Slack
	case service == outbound.Discord:
		return Discord
	case service == outbound.Ntfy:
		return Ntfy
	case atTeams(address):
		return Teams
	}
	return Signed
}

// A notifier writes a message as one kind of receiver wants it. It starts from a JSON POST to the route's URL, with its headers.
type notifier interface {
	write(m Message, p *post) error
}

// post is a request before it is signed.
type post struct {
	url    url.URL
	header http.Header
	body   []byte
	// gone lists the statuses after which no retry can succeed.
	gone []int
	// check reads a successful reply and returns why it is a miss all the same, or "". With none, the status decides.
	check func(body io.Reader) string
}
