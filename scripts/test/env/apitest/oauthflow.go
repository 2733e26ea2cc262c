package apitest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	redirect = "https://test-only.invalid/callback"
	verifier = "a-test-only-verifier-of-forty-three-letters"
	formType = "application/x-www-form-urlencoded"
)

// OAuthSession is a signed-in client.
type OAuthSession struct {
	ClientID     string `json:"client_id"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`

	handler http.Handler
	site    string
}

// SignIn registers a client with the handler, consents with a key and redeems the code. site is the service's URL.
func SignIn(handler http.Handler, site, key string) (*OAuthSession, error) {
	s := &OAuthSession{handler: handler, site: site}
	metadata := `{"client_name": "Test agent", "redirect_uris": ["` + redirect + `"], "token_endpoint_auth_method": "none"}`
	if err := s.read(s.post("/oauth/register", "application/json", metadata)); err != nil {
		return nil, err
	}
	challenge := sha256.Sum256([]byte(verifier))
	request := url.Values{
		"response_type": {"code"}, "client_id": {s.ClientID}, "redirect_uri": {redirect},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}
	consent := s.post("/oauth/authorize?"+request.Encode(), formType, url.Values{"key": {key}}.Encode())
	back, err := url.Parse(consent.Header().Get("Location"))
	if err != nil || !back.Query().Has("code") {
		return nil, fmt.Errorf("the consent gave no code: %d %s %.400s", consent.Code, consent.Header().Get("Location"), consent.Body)
	}
	return s, s.token(url.Values{
		"grant_type": {"authorization_code"}, "code": {back.Query().Get("code")}, "redirect_uri": {redirect}, "code_verifier": {verifier},
	})
}

// Refresh replaces both tokens.
func (s *OAuthSession) Refresh() error {
	return s.token(url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.RefreshToken}})
}

func (s *OAuthSession) token(form url.Values) error {
	form.Set("client_id", s.ClientID)
	return s.read(s.post("/oauth/token", formType, form.Encode()))
}

func (s *OAuthSession) post(target, contentType, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, s.site+target, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", contentType)
	s.handler.ServeHTTP(reply, request)
	return reply
}

func (s *OAuthSession) read(reply *httptest.ResponseRecorder) error {
	if reply.Code/100 != 2 {
		return fmt.Errorf("the sign-in was refused: %d %.400s", reply.Code, reply.Body)
	}
	return json.Unmarshal(reply.Body.Bytes(), s)
}
