package oauth

import (
	"context"
	"net/url"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
)

const (
	codeGrant    = "authorization_code"
	refreshGrant = "refresh_token"

	// The lengths of a code verifier (RFC 7636, section 4.1).
	minVerifier, maxVerifier = 43, 128
)

// GrantTypes are those that the token endpoint takes.
var GrantTypes = []string{codeGrant, refreshGrant}

// required lists the parameters that each grant type needs.
var required = map[string][]string{codeGrant: {"code", "code_verifier"}, refreshGrant: {"refresh_token"}}

// Token answers a request to the token endpoint.
func (s *Service) Token(ctx context.Context, now time.Time, site Site, form url.Values) (*accounts.Tokens, error) {
	request, err := readTokenRequest(site, form)
	if err != nil {
		return nil, err
	}
	// A client with a document is not fetched again: its grant names it.
	client, meta, err := s.load(ctx, now, request.ClientID)
	if err != nil {
		return nil, err
	}
	exchange := s.accounts.Redeem
	if form.Get("grant_type") == refreshGrant {
		exchange = s.accounts.Refresh
	}
	tokens, err := exchange(ctx, now, request)
	switch {
	case fault.Is(err, fault.Unauthorized):
		return nil, refuse(InvalidGrant, "%v", err)
	case fault.Is(err, fault.Forbidden):
		return nil, refuse(InvalidTarget, "%v", err)
	case err != nil:
		return nil, err
	}
	// The old code or token is spent, so the new ones must go out. The next refresh tries this again.
	_ = s.prolong(ctx, now, client, meta)
	return &tokens, nil
}

func readTokenRequest(site Site, form url.Values) (accounts.TokenRequest, error) {
	request := accounts.TokenRequest{
		ClientID: form.Get("client_id"), RefreshToken: form.Get("refresh_token"),
		Code: form.Get("code"), Verifier: form.Get("code_verifier"), RedirectURI: form.Get("redirect_uri"),
	}
	if err := checkOnce(form, "grant_type", "client_id", "code", "code_verifier", "redirect_uri", "refresh_token", "resource"); err != nil {
		return request, err
	}
	grantType := form.Get("grant_type")
	if grantType != "" && required[grantType] == nil {
		return request, refuse(UnsupportedGrantType, "grant_type must be %s or %s.", codeGrant, refreshGrant)
	}
	for _, name := range append([]string{"grant_type", "client_id"}, required[grantType]...) {
		if form.Get(name) == "" {
			return request, refuse(InvalidRequest, "%s is missing from the form in the body.", name)
		}
	}
	if grantType == codeGrant && (len(request.Verifier) < minVerifier || len(request.Verifier) > maxVerifier) {
		return request, refuse(InvalidGrant, "code_verifier must have %d to %d characters.", minVerifier, maxVerifier)
	}
	_, audience, err := site.audience(form.Get("resource"))
	if form.Get("resource") != "" {
		request.Audience = &audience
	}
	return request, err
}
