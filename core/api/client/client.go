// Package client calls a deployment's tools over REST.
package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

const (
	// timeout outlasts the gateway's own 30 seconds, so that its answer is the one reported.
	timeout = 40 * time.Second
	// maxReply is more than any deployment sends.
	maxReply = 16 << 20
)

// Client calls one deployment with one key. It never repeats a call, which might have been done.
type Client struct {
	base string
	// Errors show only the host, since the rest of the URL may hold a key.
	host string
	key  string
	http *http.Client
}

// New returns a Client of the deployment at baseURL. An empty key makes keyless calls.
func New(baseURL, key string) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(baseURL), "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, fault.New(fault.Invalid, "The deployment's URL must begin with https:// or http:// and name a host.")
	}
	if base.User != nil || base.RawQuery != "" || base.ForceQuery || base.Fragment != "" || strings.Contains(base.Path+"/", "/mcp/") {
		return nil, fault.New(fault.Invalid,
			"The deployment's URL must be its API URL, with no user name, query or /mcp. The key is given apart from it.")
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fault.New(fault.Unauthorized, "The key holds a space or another character that no key has. Copy it again.")
	}
	// A redirect would carry the key, and the webhook URLs in the body, somewhere else.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base.String(), host: base.Host, key: key, http: &http.Client{Timeout: timeout, CheckRedirect: stay}}, nil
}

// Call runs a tool on the JSON object in body, and returns its result as the deployment
// wrote it; api.Decode reads that. Every error is a *fault.Error.
func (c *Client) Call(ctx context.Context, name string, body []byte) (jsontext.Value, error) {
	// Check that the body is an object: the REST route would read anything else as a bare task list.
	if _, err := args.Parse(body); err != nil {
		return nil, err
	}
	return c.Send(ctx, http.MethodPost, rest.ToolPath(url.PathEscape(name)), body)
}

// Send is Call for any route that answers with a JSON object.
func (c *Client) Send(ctx context.Context, method, path string, body []byte) (jsontext.Value, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "handoffwatch")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	if err != nil {
		return nil, c.unreachable(err)
	}
	result := jsontext.Value(bytes.TrimSpace(text))
	if reply.StatusCode == http.StatusOK && result.Kind() == '{' && result.IsValid() {
		return result, nil
	}
	return nil, c.refusal(reply, text)
}

func (c *Client) unreachable(err error) *fault.Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fault.New(fault.Unavailable, "No answer from %s: %s.", c.host, c.withoutKey(err.Error()))
}

// refusal decodes the deployment's error object, or explains a reply that has none.
func (c *Client) refusal(reply *http.Response, text []byte) *fault.Error {
	var object api.Refusal
	err := json.Unmarshal([]byte(c.withoutKey(string(text))), &object)
	if err != nil || object.Error == nil || object.Error.Code == "" || object.Error.Message == "" {
		object.Error = c.foreignReply(reply.StatusCode)
	}
	if seconds, err := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 31); err == nil {
		object.Error.RetryAfter = time.Duration(seconds) * time.Second
	}
	return object.Error
}

// foreignReply explains a reply from a gateway, a proxy or another site. Its body is never shown.
func (c *Client) foreignReply(status int) *fault.Error {
	switch {
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return fault.New(fault.Unavailable,
			"%s answered with a redirect (HTTP %d), which is not followed. Give the deployment's final URL.", c.host, status)
	case status == http.StatusNotFound:
		return fault.New(fault.NotFound, "%s has no such route (HTTP 404). Check the URL and the tool's name.", c.host)
	case status == http.StatusRequestEntityTooLarge:
		return fault.New(fault.TooLarge, "%s refused the input as too large (HTTP 413). Leave out finished tasks or long descriptions.",
			c.host)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fault.New(fault.Unavailable, "%s is busy or failing (HTTP %d). Try again shortly.", c.host, status)
	default:
		return fault.New(fault.Unavailable, "%s answered HTTP %d, but not with Handoff Watch's JSON. Check the URL.", c.host, status)
	}
}

// withoutKey guards against a server that quotes the request in its answer.
func (c *Client) withoutKey(text string) string {
	// Anything shorter is no key, and may well be part of an ordinary word.
	const shortestKey = 16
	if len(c.key) < shortestKey {
		return text
	}
	return strings.ReplaceAll(text, c.key, "(the key)")
}
