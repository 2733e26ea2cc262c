package client_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/client"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/apitest"
)

const someKey = "hw_0123456789abcdefghij"

func dial(t *testing.T, handler http.Handler, key string) (*client.Client, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	remote, err := client.New(server.URL+"/", key+"\n")
	if err != nil {
		t.Fatal(err)
	}
	return remote, server
}

func TestResultsAndRefusalsArriveAsTheyLeft(t *testing.T) {
	s := apitest.New(t, accounts.Settings{ProLimit: new(1)}, apitest.Tools()...)
	remote, _ := dial(t, rest.Handler(rest.Options{}, rest.ToolRoutes(s.Table)...), s.Key(t, tool.Pro, tool.Supervisor))

	_, err := remote.Call(t.Context(), "echo", []byte(`{"flag": "perhaps"}`))
	if !fault.Is(err, fault.Invalid) || fault.From(err).Fields[0].Path != "flag" {
		t.Errorf("a bad argument: %v", err)
	}
	text, err := remote.Call(t.Context(), "echo", []byte(`{"board": "ops"}`))
	if err != nil {
		t.Fatal(err)
	}
	result, err := api.Decode(apitest.Tools()[1], text)
	if echo, ok := result.(*apitest.Echo); !ok || echo.Board != "ops" {
		t.Errorf("%+v, %v", result, err)
	}
	_, err = remote.Call(t.Context(), "echo", nil)
	if !fault.Is(err, fault.QuotaExceeded) || fault.From(err).RetryAfter != 15*time.Hour {
		t.Errorf("past the quota: %+v", err)
	}
	if _, err = remote.Call(t.Context(), "../healthz", nil); !fault.Is(err, fault.NotFound) {
		t.Errorf("an odd name: %v", err)
	}
}

func TestAStrangersReplyIsExplainedWithoutTheKey(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, says string
	}{
		{200, "<html>Sign in, %s</html>", "Check the URL"},
		{200, `{"cut": "%s`, "Check the URL"},
		{307, "%s", "redirect"},
		{404, `{"message": "Not Found %s"}`, "no such route"},
		{413, "%s", "too large"},
		{429, `{"message": "Too Many Requests %s"}`, "busy"},
		{401, `{"error": {"code": "unauthorized", "message": "No %s here"}}`, "No Bearer (the key) here"},
	} {
		requests := 0
		remote, _ := dial(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests++
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			fmt.Fprintf(w, test.body, r.Header.Get("Authorization"))
		}), someKey)
		_, err := remote.Call(t.Context(), "usage", nil)
		shown := string(api.MarshalError(err))
		if requests != 1 || !strings.Contains(shown, test.says) || strings.Contains(shown, someKey) {
			t.Errorf("%d after %d requests: %s", test.status, requests, shown)
		}
	}
}

func TestADeploymentThatIsDownIsNamed(t *testing.T) {
	remote, server := dial(t, http.NotFoundHandler(), someKey)
	server.Close()
	_, err := remote.Call(t.Context(), "usage", nil)
	if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), server.Listener.Addr().String()) {
		t.Error(err)
	}
}

func TestBadSettingsAreRefusedUnquoted(t *testing.T) {
	for url, key := range map[string]string{
		"example.com": "", "ftp://example.com": "", "https://": "", "https://example.com/mcp/" + someKey: "", "https://example.com/mcp": "",
		"https://" + someKey + "@example.com": "", "https://example.com?key=" + someKey: "", "https://example.com": "Bearer " + someKey,
	} {
		if _, err := client.New(url, key); err == nil || strings.Contains(err.Error(), someKey) {
			t.Errorf("%s: %v", url, err)
		}
	}
}
