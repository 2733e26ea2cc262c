package app_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env/apitest"
)

const (
	// issuer is where httptest's requests are sent.
	issuer   = "http://example.com"
	callback = "https://client.example/back?from=us"
	verifier = "a-verifier-of-at-least-forty-three-characters"
)

// changes replace parameters of a request. An empty value leaves one out.
type changes map[string]string

func encode(defaults, changed changes) string {
	maps.Copy(defaults, changed)
	form := url.Values{}
	for name, value := range defaults {
		if value != "" {
			form.Set(name, value)
		}
	}
	return form.Encode()
}

// signer is a registered OAuth client, and a person with a Pro key.
type signer struct {
	*site
	t      *testing.T
	made   accounts.NewKey
	client string
}

func newSigner(t *testing.T, items store.Items) *signer {
	s := &signer{site: open(app.Config{Items: items}), t: t}
	s.made = s.key(t, pro)
	s.client = s.register(callback)
	return s
}

func (s *signer) register(redirect string) string {
	s.t.Helper()
	reply := s.post("/oauth/register", "", fmt.Sprintf(`{"client_name": "<b>Agent</b>", "redirect_uris": [%q]}`, redirect))
	if reply.Code != http.StatusCreated {
		s.t.Fatalf("%d %s", reply.Code, reply.Body)
	}
	return apitest.Read[oauth.Registration](s.t, reply.Body.Bytes()).ID
}

func (s *signer) authorizePath(changed changes) string {
	sum := sha256.Sum256([]byte(verifier))
	return "/oauth/authorize?" + encode(changes{
		"response_type": "code", "client_id": s.client, "redirect_uri": callback, "state": "a b&c", "resource": issuer + "/mcp",
		"code_challenge": base64.RawURLEncoding.EncodeToString(sum[:]), "code_challenge_method": "S256",
	}, changed)
}

func (s *signer) visit(changed changes) *httptest.ResponseRecorder {
	return apitest.Send(s.handler, http.MethodGet, s.authorizePath(changed), nil)
}

// returned reads what a reply sends back to the client.
func (s *signer) returned(reply *httptest.ResponseRecorder) url.Values {
	s.t.Helper()
	to, err := url.Parse(reply.Header().Get("Location"))
	if err != nil || reply.Code != http.StatusSeeOther || to.Query().Get("state") != "a b&c" || to.Query().Get("iss") != issuer {
		s.t.Fatalf("%d to %v: %s", reply.Code, to, reply.Body)
	}
	return to.Query()
}

func (s *signer) code(changed changes) string {
	s.t.Helper()
	return s.returned(s.post(s.authorizePath(changed), "", "key="+s.made.Key+"&warned="+s.made.ID)).Get("code")
}

func (s *signer) redeem(code string, changed changes) *httptest.ResponseRecorder {
	return s.post("/oauth/token", "", encode(changes{
		"grant_type": "authorization_code", "client_id": s.client, "code": code, "code_verifier": verifier, "redirect_uri": callback,
	}, changed))
}

func (s *signer) refresh(token string, changed changes) *httptest.ResponseRecorder {
	return s.post("/oauth/token", "", encode(changes{"grant_type": "refresh_token", "client_id": s.client, "refresh_token": token},
		changed))
}

func (s *signer) tokens(reply *httptest.ResponseRecorder) accounts.Tokens {
	s.t.Helper()
	return result[accounts.Tokens](s.t, reply)
}

func (s *signer) signIn(changed changes) accounts.Tokens {
	s.t.Helper()
	return s.tokens(s.redeem(s.code(changed), nil))
}

// refused wants an OAuth error, and no token.
func (s *signer) refused(reply *httptest.ResponseRecorder, code string) {
	s.t.Helper()
	refusal := apitest.Read[oauth.Error](s.t, reply.Body.Bytes())
	if reply.Code != http.StatusBadRequest || refusal.Code != code || strings.Contains(reply.Body.String(), "hwa_") {
		s.t.Errorf("%d %s, want %s", reply.Code, reply.Body, code)
	}
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

// gets wants a status for an access token at a path. MCP's 401 must lead to a new sign-in.
func (s *signer) gets(token, path string, status int) {
	s.t.Helper()
	reply := s.post(path, token, listTools)
	if reply.Code != status {
		s.t.Errorf("%s: %d, want %d: %.200s", path, reply.Code, status, reply.Body)
	}
	want := `Bearer resource_metadata="` + issuer + "/.well-known/oauth-protected-resource" + path + `", error="invalid_token"`
	if got := reply.Header().Get("WWW-Authenticate"); status == http.StatusUnauthorized && strings.Contains(path, "/mcp") && got != want {
		s.t.Errorf("%s: the challenge is %s", path, got)
	}
}
