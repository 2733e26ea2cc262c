package rest_test

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/metrics"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/apitest"
)

type site struct {
	*apitest.Service
	http.Handler
	metrics apitest.Lines
}

func newSite(t testing.TB, settings accounts.Settings) *site {
	s := &site{Service: apitest.New(t, settings, apitest.Tools()...)}
	panics := rest.Route{Method: http.MethodGet, Path: "/panics", Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(apitest.Cause)
	})}
	s.Handler = rest.Handler(rest.Options{Log: s.Log, Metrics: metrics.New(&s.metrics, "test"), Hosts: []string{"Tunnel.example"}},
		append(rest.ToolRoutes(s.Table), rest.HealthRoute(), panics)...)
	return s
}

var public = accounts.Settings{Public: true}

func wantRefusal(t *testing.T, reply *httptest.ResponseRecorder, status int, code fault.Code, says string) {
	t.Helper()
	refusal := apitest.Read[api.Refusal](t, reply.Body.Bytes()).Error
	if reply.Code != status || refusal == nil || refusal.Code != code || !strings.Contains(refusal.Message, says) {
		t.Errorf("got %d %.300s, want %d %s that says %q", reply.Code, reply.Body, status, code, says)
	}
}

func TestEveryReplyIsJSONThatNothingCaches(t *testing.T) {
	s := newSite(t, public)
	for request, status := range map[string]int{
		"GET /healthz": 200, "HEAD /healthz": 200, "GET /v1/echo": 200, "POST /v1/echo": 200, "GET /v1/list": 405, "DELETE /v1/echo": 405,
		"POST /healthz": 405, "POST /v1/absent": 404, "GET /": 404, "POST /v1/broken": 503, "POST /v1/panics": 500, "GET /panics": 500,
	} {
		method, path, _ := strings.Cut(request, " ")
		reply := apitest.Send(s, method, path, nil)
		header := reply.Header()
		if reply.Code != status || header.Get("Content-Type") != "application/json" || header.Get("Cache-Control") != "no-store" ||
			header.Get("X-Content-Type-Options") != "nosniff" || header.Get("Content-Length") != strconv.Itoa(reply.Body.Len()) ||
			(header.Get("Allow") != "") != (status == 405) {
			t.Errorf("%s: %d %v", request, reply.Code, header)
		}
		refusal := apitest.Read[api.Refusal](t, reply.Body.Bytes()).Error
		if (refusal != nil) != (status != 200) || strings.Contains(reply.Body.String(), apitest.Cause) {
			t.Errorf("%s: %s", request, reply.Body)
		}
	}
}

func TestAKeyIsReadOrRefusedButNeverIgnored(t *testing.T) {
	s := newSite(t, public)
	key, other := s.Key(t, tool.Pro, tool.Supervisor), s.Key(t, tool.Pro, tool.Supervisor)
	for _, headers := range [][]string{
		{"Authorization", "Bearer " + key}, {"Authorization", "bEARER   " + key + " "}, {"x-api-key", key},
		{"Authorization", "Bearer " + key, "X-API-Key", key},
	} {
		reply := apitest.Send(s, "GET", "/v1/usage", nil, headers...)
		if apitest.Read[accounts.Usage](t, reply.Body.Bytes()).Plan != tool.Pro {
			t.Errorf("%v: %s", headers, reply.Body)
		}
	}
	for _, headers := range [][]string{
		{"Authorization", key}, {"Authorization", "Basic " + key}, {"Authorization", "Bearer"}, {"Authorization", ""}, {"X-API-Key", ""},
		{"Authorization", "Bearer hw_wrong"}, {"Authorization", "Bearer " + key, "X-API-Key", other},
	} {
		reply := apitest.Send(s, "GET", "/v1/usage", nil, headers...)
		wantRefusal(t, reply, 401, fault.Unauthorized, "")
		if strings.Contains(reply.Body.String()+s.Logged.Take(), key) || reply.Header().Get("WWW-Authenticate") != "Bearer" {
			t.Errorf("%v: %v %s", headers, reply.Header(), reply.Body)
		}
	}
	wantRefusal(t, apitest.Send(newSite(t, accounts.Settings{}), "GET", "/v1/usage", nil), 401, fault.Unauthorized, "key")
}

func TestTheQuotaFollowsTheSocketAndSaysWhenToRetry(t *testing.T) {
	s := newSite(t, accounts.Settings{Public: true, FreeLimit: new(1)})
	apitest.Send(s, "GET", "/v1/echo", nil)
	reply := apitest.Send(s, "GET", "/v1/echo", nil, "X-Forwarded-For", "192.0.2.99")
	wantRefusal(t, reply, 429, fault.QuotaExceeded, "")
	if got := reply.Header().Get("Retry-After"); got != strconv.Itoa(15*3600) {
		t.Errorf("Retry-After is %q", got)
	}
}

// spaces is an endless body that counts what was read of it.
type spaces struct{ read int }

func (s *spaces) Read(p []byte) (int, error) {
	s.read += len(p)
	return copy(p, strings.Repeat(" ", len(p))), nil
}

func TestALargeBodyIsRefusedUnread(t *testing.T) {
	s := newSite(t, public)
	for length, most := range map[int64]int{args.MaxBytes + 1: 0, -1: args.MaxBytes + 1} {
		body, reply := &spaces{}, httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, "/v1/list", body)
		request.ContentLength = length
		s.ServeHTTP(reply, request)
		wantRefusal(t, reply, 413, fault.TooLarge, "4 MiB")
		if body.read > most {
			t.Errorf("read %d bytes of a body of length %d", body.read, length)
		}
	}
	if reply := apitest.Send(s, "POST", "/v1/echo", io.LimitReader(&spaces{}, args.MaxBytes)); reply.Code != 200 {
		t.Errorf("a body at the limit: %s", reply.Body)
	}
	wantRefusal(t, apitest.Send(s, "POST", "/v1/echo", strings.NewReader("{}"), "Content-Encoding", "gzip"), 400, fault.Invalid,
		"compressed")
}

func TestAForeignOriginIsRefusedOnEveryRoute(t *testing.T) {
	s := newSite(t, public)
	for origin, own := range map[string]bool{
		"https://example.com": true, "https://EXAMPLE.com:443": true, "http://example.com": true,
		"null": false, "": false, "https://elsewhere.example": false, "https://example.com:8443": false,
		"https://example.com.elsewhere.example": false, "https://example.com@elsewhere.example": false, "file://example.com": false,
	} {
		for _, path := range []string{"/healthz", "/v1/echo", "/v1/list", "/absent"} {
			if reply := apitest.Send(s, "GET", path, nil, "Origin", origin); (reply.Code != 403) != own {
				t.Errorf("%s from %q: %d", path, origin, reply.Code)
			}
		}
	}
}

func TestOnLoopbackAStrangeHostNameIsRefused(t *testing.T) {
	server := httptest.NewServer(newSite(t, public))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	for name, status := range map[string]int{
		"127.0.0.1": 200, "[::1]": 200, "LOCALHOST": 200, "app.localhost": 200, "tunnel.example": 200,
		"rebound.example": 403, "localhost.rebound.example": 403, "127.0.0.1.rebound.example": 403,
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/healthz", nil)
		request.Host = name + ":" + port
		request.Header.Set("Origin", "http://"+request.Host)
		reply, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
		if reply.StatusCode != status {
			t.Errorf("%s: %d", name, reply.StatusCode)
		}
	}
}

func TestEachRequestIsOneLineOfLogAndEachFailureIsCounted(t *testing.T) {
	s := newSite(t, public)
	type line struct {
		Level     string `json:"level"`
		RequestID string `json:"request_id"`
		Route     string `json:"route"`
		Tool      string `json:"tool"`
		Status    int    `json:"status"`
		Cause     string `json:"cause"`
	}
	type counts struct{ ClientErrors, ServerErrors int }
	for target, want := range map[string]struct {
		line
		counts
	}{
		"/v1/echo?board=hw_secret": {line{"INFO", "gateway-1", "/v1/echo", "echo", 200, ""}, counts{}},
		"/mcp/hw_secret":           {line{"INFO", "gateway-1", "unknown", "", 404, ""}, counts{1, 0}},
		"/v1/broken":               {line{"ERROR", "gateway-1", "/v1/broken", "broken", 503, apitest.Cause}, counts{0, 1}},
	} {
		reply := httptest.NewRecorder()
		s.ServeHTTP(reply, httptest.NewRequestWithContext(rest.WithRequestID(t.Context(), "gateway-1"), http.MethodPost, target, nil))
		logged := s.Logged.Take()
		if apitest.Read[line](t, []byte(logged)) != want.line || strings.Contains(logged, "hw_secret") ||
			reply.Header().Get("X-Request-Id") != "gateway-1" {
			t.Errorf("%s logged %s", target, logged)
		}
		if got := apitest.Read[counts](t, []byte(cmp.Or(s.metrics.Take(), "{}"))); got != want.counts {
			t.Errorf("%s counted %+v", target, got)
		}
	}
}

func TestACallOutlivesItsCallerButNotTheDeadline(t *testing.T) {
	deadline := time.Now().Add(time.Hour)
	parent, hangUp := context.WithDeadline(t.Context(), deadline)
	ctx, cancel := rest.CallContext(httptest.NewRequestWithContext(parent, http.MethodPost, "/", nil))
	defer cancel()
	hangUp()
	if kept, _ := ctx.Deadline(); ctx.Err() != nil || !kept.Equal(deadline) {
		t.Errorf("error %v, deadline %v", ctx.Err(), kept)
	}
}

func TestBehindAGatewayOnlyFailuresAreLogged(t *testing.T) {
	s := apitest.New(t, public, apitest.Tools()...)
	handler := rest.Handler(rest.Options{Log: s.Log, OnlyFailures: true}, rest.ToolRoutes(s.Table)...)
	for target, lines := range map[string]int{"/v1/echo": 0, "/v1/echo?flag=perhaps": 1, "/v1/broken": 1} {
		apitest.Send(handler, "POST", target, nil)
		if logged := s.Logged.Take(); strings.Count(logged, "\n") != lines {
			t.Errorf("%s logged %q", target, logged)
		}
	}
}
