package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// event is the part of the gateway's event that a request is made from.
type event struct {
	RawPath         string            `json:"rawPath"`
	RawQueryString  string            `json:"rawQueryString"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`
	RequestContext  struct {
		DomainName string `json:"domainName"`
		HTTP       struct {
			Method   string `json:"method"`
			SourceIP string `json:"sourceIp"`
		} `json:"http"`
	} `json:"requestContext"`
}

// The decoder's own errors may quote the event, which can hold a key.
var (
	errNotAnEvent = errors.New("the event is not an HTTP API request in payload format 2.0")
	errBadBase64  = errors.New("the event's body is marked as base64 but is not")
)

// ServeEvent has a handler answer one event of API Gateway's HTTP API (payload format 2.0). It fails only for any other payload.
func ServeEvent(ctx context.Context, handler http.Handler, payload []byte) ([]byte, error) {
	request, err := newRequest(ctx, payload)
	if err != nil {
		return nil, err
	}
	reply := &reply{header: http.Header{}}
	handler.ServeHTTP(reply, request)
	return reply.encode()
}

func newRequest(ctx context.Context, payload []byte) (*http.Request, error) {
	var e event
	err := json.Unmarshal(payload, &e, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil || e.RequestContext.HTTP.Method == "" || !strings.HasPrefix(e.RawPath, "/") {
		return nil, errNotAnEvent
	}
	if e.IsBase64Encoded {
		decoded, err := base64.StdEncoding.DecodeString(e.Body)
		if err != nil {
			return nil, errBadBase64
		}
		e.Body = string(decoded)
	}
	// Repeated headers arrive joined by commas. They stay so: a signature or a date has commas of its own.
	header := make(http.Header, len(e.Headers))
	for name, value := range e.Headers {
		header.Set(name, value)
	}
	host := cmp.Or(header.Get("Host"), e.RequestContext.DomainName)
	header.Del("Host")
	// Despite its name, an HTTP API's rawPath is already decoded.
	target := &url.URL{Path: e.RawPath, RawQuery: e.RawQueryString}
	request := &http.Request{
		Method: e.RequestContext.HTTP.Method, URL: target, RequestURI: target.RequestURI(), Host: host,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header,
		Body: io.NopCloser(strings.NewReader(e.Body)), ContentLength: int64(len(e.Body)),
		// Only the gateway's word counts: a caller can write any X-Forwarded-For.
		RemoteAddr: net.JoinHostPort(e.RequestContext.HTTP.SourceIP, "0"),
		// The gateway serves nothing but https.
		TLS: &tls.ConnectionState{HandshakeComplete: true, ServerName: host},
	}
	return request.WithContext(ctx), nil
}
