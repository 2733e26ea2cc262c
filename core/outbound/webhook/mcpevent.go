package webhook

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/outbound"
)

// MaxEventBytes is the largest body that a subscriber of MCP Events must take.
const MaxEventBytes = 256 << 10

// These kinds are a subscription's, and no route can be given one.
const (
	mcpEventKind     Kind = "mcp_event"
	mcpChallengeKind Kind = "mcp_challenge"
)

var subscriberNotifiers = map[Kind]notifier{mcpEventKind: mcpEvent{}, mcpChallengeKind: mcpChallenge{}}

// Callback is the route to a subscriber.
func Callback(url, subscriptionID string) Route {
	return Route{Kind: mcpEventKind, URL: url, Headers: outbound.Headers{"X-MCP-Subscription-Id": subscriptionID}}
}

// Challenge is the message that a callback must echo before it is sent any event, which shows that it wants them.
func Challenge(callback Route, secret string) Message {
	callback.Kind = mcpChallengeKind
	return Message{ID: "msg_verification_" + rand.Text(), Route: callback, Secrets: []string{secret}, Text: rand.Text()}
}

type mcpEvent struct{}

func (mcpEvent) write(m Message, p *post) (err error) {
	p.check = nil
	p.gone = append(p.gone, http.StatusRequestEntityTooLarge)
	occurrence := object{"eventId": m.ID, "name": EventName, "timestamp": m.At.UTC().Truncate(time.Second), "data": m.data(), "cursor": nil}
	p.body, err = json.Marshal(occurrence, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return err
}

type mcpChallenge struct{}

func (mcpChallenge) write(m Message, p *post) (err error) {
	p.check = func(body io.Reader) string {
		var reply struct {
			Challenge string `json:"challenge"`
		}
		_ = json.UnmarshalRead(io.LimitReader(body, replyBytes), &reply) // Any other reply has no challenge.
		if subtle.ConstantTimeCompare([]byte(reply.Challenge), []byte(m.Text)) != 1 {
			return "it did not echo the challenge"
		}
		return ""
	}
	p.body, err = json.Marshal(object{"type": "verification", "challenge": m.Text})
	return err
}
