package web_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"handoffwatch/functions/internal/web"
)

func post(path, body string) events.APIGatewayV2HTTPRequest {
	e := events.APIGatewayV2HTTPRequest{Version: "2.0", RawPath: path, Body: body}
	e.RequestContext.HTTP.Method, e.RequestContext.DomainName = "POST", "api.example.com"
	return e
}

// serve passes an event through the adapter, with AWS's own types on the other side.
func serve(t *testing.T, e events.APIGatewayV2HTTPRequest, handler http.HandlerFunc) (reply events.APIGatewayV2HTTPResponse, body string) {
	t.Helper()
	payload, err := json.Marshal(e)
	if err != nil {
		t.Fatal(err)
	}
	if payload, err = web.ServeEvent(t.Context(), handler, payload); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(payload, &reply); err != nil {
		t.Fatal(err)
	}
	if !reply.IsBase64Encoded {
		return reply, reply.Body
	}
	decoded, err := base64.StdEncoding.DecodeString(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply, string(decoded)
}

func echo(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }

func TestTheRequestIsWhatTheCallerSent(t *testing.T) {
	e := post("/v1/a b?%", "{}")
	e.RawQueryString = "board=a%2Cb&board=c"
	e.Headers = map[string]string{"stripe-signature": "t=1,v1=ab,v1=cd", "x-forwarded-for": "198.51.100.1"}
	e.RequestContext.HTTP.SourceIP = "2001:db8::7"
	var got *http.Request
	serve(t, e, func(_ http.ResponseWriter, r *http.Request) { got = r })
	for _, pair := range [][2]string{
		{got.Method, "POST"}, {got.URL.Path, "/v1/a b?%"}, {got.Host, "api.example.com"}, {got.RemoteAddr, "[2001:db8::7]:0"},
		{strings.Join(got.URL.Query()["board"], "|"), "a,b|c"}, {strings.Join(got.Header.Values("Stripe-Signature"), "|"), "t=1,v1=ab,v1=cd"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}

func TestTheReplyKeepsItsFirstStatusAndAllHeaderValues(t *testing.T) {
	reply, _ := serve(t, post("/", ""), func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Allow"] = []string{"GET", "POST"}
		w.WriteHeader(http.StatusMethodNotAllowed)
		w.WriteHeader(http.StatusInternalServerError)
	})
	if reply.StatusCode != http.StatusMethodNotAllowed || reply.Headers["allow"] != "GET, POST" {
		t.Fatalf("got %+v", reply)
	}
}

func TestABodyThatEscapingWouldPushPastLambdasLimitStillFits(t *testing.T) {
	quotes := strings.Repeat(`"`, 4<<20)
	reply, body := serve(t, post("/", ""), func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, quotes) })
	if body != quotes || len(reply.Body) > 6<<20 {
		t.Fatalf("%d bytes came back as %d, in %d", len(quotes), len(body), len(reply.Body))
	}
}

func TestWhatIsNoGatewayEventIsRefusedUnquoted(t *testing.T) {
	for _, payload := range []string{
		``, `null`, `"hw_secret"`, `{"httpMethod": "GET", "path": "/mcp/hw_secret"}`, `{"headers": {"hw_secret": 1}}`,
		`{"rawPath": "/", "requestContext": {"http": {"method": "POST"}}, "isBase64Encoded": true, "body": "hw_secret!"}`,
	} {
		_, err := web.ServeEvent(t.Context(), http.HandlerFunc(echo), []byte(payload))
		if err == nil || strings.Contains(err.Error(), "hw_secret") {
			t.Errorf("%s gave %v", payload, err)
		}
	}
}

func FuzzAnyBodyComesBackWhole(f *testing.F) {
	f.Add([]byte(`{"title": "é \u0000"}`))
	f.Add([]byte{0xff, 0xfe, 'i', 0, 'd', 0})
	f.Fuzz(func(t *testing.T, sent []byte) {
		e := post("/v1/watch", base64.StdEncoding.EncodeToString(sent))
		e.IsBase64Encoded = true
		if reply, body := serve(t, e, echo); body != string(sent) || reply.StatusCode != http.StatusOK {
			t.Fatalf("sent %q, got %d %q", sent, reply.StatusCode, body)
		}
	})
}

func FuzzAnyPayloadIsRefusedOrAnswered(f *testing.F) {
	f.Add([]byte(`{"rawPath": "/a/../b", "rawQueryString": "%zz", "headers": {"host": "h"}, "body": "x", ` +
		`"requestContext": {"http": {"method": "GET", "sourceIp": "::1"}}}`))
	f.Add([]byte(`{"rawPath": "/", "requestContext": {"http": {"method": "POST"}}, "isBase64Encoded": true, "body": "/w=="}`))
	mux := http.NewServeMux()
	mux.HandleFunc("/", echo)
	f.Fuzz(func(t *testing.T, payload []byte) {
		out, err := web.ServeEvent(t.Context(), mux, payload)
		if err != nil {
			return
		}
		var reply events.APIGatewayV2HTTPResponse
		if err := json.Unmarshal(out, &reply); err != nil || reply.StatusCode < http.StatusOK {
			t.Fatalf("%q gave %q, %v", payload, out, err)
		}
	})
}
