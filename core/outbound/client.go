// Package outbound is the SSRF-guarded HTTP client for the addresses that callers choose: routes and sources.
// Their URLs are secrets, so none of its error messages includes one.
package outbound

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

const (
	// Timeout bounds a request with its reply. Callers set shorter ones.
	Timeout = 20 * time.Second
	// MaxReplyBytes leaves room for an MCP result, which holds a board of 4 MiB twice, once escaped.
	MaxReplyBytes = 12 << 20
	// idlePerHost covers one call's recipients, who often share a host.
	idlePerHost = 64
)

var (
	errAddress   = errors.New("outbound: the address is not public")
	errPlainHTTP = errors.New("outbound: the URL is not https")
)

// Refused reports whether the guard stopped a request. A retry cannot succeed.
func Refused(err error) bool { return errors.Is(err, errAddress) || errors.Is(err, errPlainHTTP) }

// NewClient returns a client that speaks only https, and only to public addresses, unless allowLocal.
// It follows no redirect. It uses no proxy, since the guard would then see only the proxy's address.
func NewClient(allowLocal bool) *http.Client {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	if !allowLocal {
		dialer.Control = checkAddress
	}
	return &http.Client{
		Timeout:       Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &transport{allowLocal: allowLocal, Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			ForceAttemptHTTP2:      true,
			TLSHandshakeTimeout:    10 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
			MaxIdleConns:           4 * idlePerHost,
			MaxIdleConnsPerHost:    idlePerHost,
			IdleConnTimeout:        30 * time.Second,
		}},
	}
}

var guardian = ssrf.New(ssrf.WithAnyPort())

// checkAddress runs after the name is resolved and before each connect, which defeats DNS rebinding.
func checkAddress(network, address string, conn syscall.RawConn) error {
	if err := guardian.Safe(network, address, conn); err != nil {
		return fmt.Errorf("%w: %w", errAddress, err)
	}
	return nil
}

type sentKey struct{}

// CountSent returns a context whose requests add their size to sent.
func CountSent(ctx context.Context, sent *atomic.Int64) context.Context {
	return context.WithValue(ctx, sentKey{}, sent)
}

func sizeOf(request *http.Request) int64 {
	const handshake = 2 << 10 // About what TLS sends first.
	size := handshake + len(request.URL.String())
	for name, values := range request.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return int64(size) + max(request.ContentLength, 0)
}

type transport struct {
	*http.Transport
	allowLocal bool
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A URL that was stored under --allow-local-urls can be used later without it.
	if request.URL.Scheme != "https" && !t.allowLocal {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errPlainHTTP
	}
	if request.UserAgent() == "" {
		request = request.Clone(request.Context())
		request.Header.Set("User-Agent", "handoffwatch")
	}
	if sent, ok := request.Context().Value(sentKey{}).(*atomic.Int64); ok {
		sent.Add(sizeOf(request))
	}
	reply, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, MaxReplyBytes)
	return reply, nil
}
