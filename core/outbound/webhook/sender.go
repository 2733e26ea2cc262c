package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"handoffwatch/core/outbound"
)

const (
	// timeout keeps an attempt, with its clearing up, under 3 seconds.
	timeout = 2900 * time.Millisecond
	// The rest of a reply's body is read only to keep its connection, and only if that is cheap.
	drainBytes = 64 << 10
	drainTime  = 100 * time.Millisecond
)

// Outcome is how an attempt ended.
type Outcome struct {
	Delivered bool
	// Permanent means that no retry can succeed.
	Permanent bool
	// RetryAfter is how long the receiver asked us to wait, at most a day. Zero means that it did not ask.
	RetryAfter time.Duration
	// Cause is why it was not delivered, as a clause that is safe to show.
	Cause string
	// Class is that cause in the words of MCP Events, such as timeout or http_4xx.
	Class string
}

// Sender makes single attempts. It is safe for concurrent use.
type Sender struct {
	client *http.Client
}

// NewSender returns a Sender on a client from outbound.NewClient.
func NewSender(client *http.Client) *Sender { return &Sender{client: client} }

// Send posts a message once, signed at now, and takes at most 3 seconds.
func (s *Sender) Send(ctx context.Context, now time.Time, m Message) Outcome {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, p, err := newRequest(ctx, now, m)
	if err != nil {
		return Outcome{Permanent: true, Cause: err.Error()}
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return Outcome{Permanent: outbound.Refused(err), Cause: outbound.Cause(err), Class: outbound.Class(err)}
	}
	defer reply.Body.Close()
	cause := outbound.StatusCause(reply.StatusCode)
	if cause == "" && p.check != nil {
		cause = p.check(reply.Body)
	}
	defer time.AfterFunc(drainTime, cancel).Stop()
	_, _ = io.CopyN(io.Discard, reply.Body, drainBytes) // The outcome is known already.
	switch {
	case cause == "":
		return Outcome{Delivered: true}
	case slices.Contains(p.gone, reply.StatusCode):
		return Outcome{Permanent: true, Cause: cause, Class: outbound.StatusClass(reply.StatusCode)}
	}
	return Outcome{RetryAfter: outbound.Wait(now, reply.Header), Cause: cause, Class: outbound.StatusClass(reply.StatusCode)}
}

// newRequest also returns the post, which says how to read the reply. Its errors never quote the URL.
func newRequest(ctx context.Context, now time.Time, m Message) (*http.Request, *post, error) {
	address, err := url.Parse(m.URL)
	if err != nil || outbound.CheckURL(m.URL, true) != nil {
		return nil, nil, errors.New("its URL is not valid")
	}
	kind := cmp.Or(notifiers[m.Kind], subscriberNotifiers[m.Kind])
	if kind == nil {
		return nil, nil, errors.New("its kind of route is not known to this release")
	}
	p := &post{url: *address, header: http.Header{"Content-Type": {"application/json"}}, gone: []int{http.StatusGone}, check: hiddenFailure}
	for name, value := range m.Headers {
		p.header.Set(name, value)
	}
	if kind.write(m, p) != nil {
		return nil, nil, errors.New("its steps could not be written as JSON")
	}
	signatures, err := sign(now, m, p.body)
	if err != nil {
		return nil, nil, errors.New("the account's signing secret is not valid")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url.String(), bytes.NewReader(p.body))
	if err != nil {
		return nil, nil, errors.New("its URL is not valid")
	}
	request.Header = p.header
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signatures)
	return request, p, nil
}

func sign(now time.Time, m Message, body []byte) (string, error) {
	if len(m.Secrets) == 0 {
		return "", standardwebhooks.ErrEmptySecret
	}
	signatures := make([]string, len(m.Secrets))
	for i, secret := range m.Secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return "", err
		}
		if signatures[i], err = signer.Sign(m.ID, now, body); err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}
