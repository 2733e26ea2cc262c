package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
)

// Site is the service as a request reached it.
type Site struct {
	// Issuer is its URL, with no slash at the end.
	Issuer string
	// Resources are the paths that a token can be for, with their tools. "" is the whole service.
	Resources map[string]tool.Set
}

// audience returns the path and the tools of a resource (RFC 8707). An empty one, as older clients send, is the whole service.
func (s Site) audience(resource string) (string, tool.Set, error) {
	if resource == "" {
		return "", "", nil
	}
	cut := min(len(s.Issuer), len(resource))
	path := strings.TrimSuffix(resource[cut:], "/")
	set, known := s.Resources[path]
	if !known || !strings.EqualFold(resource[:cut], s.Issuer) {
		return "", "", refuse(InvalidTarget, "The resource is not one of this server's, such as %s/mcp.", s.Issuer)
	}
	return path, set, nil
}

// checkOnce refuses a parameter that is repeated (RFC 6749, section 3.1).
func checkOnce(form url.Values, names ...string) error {
	for _, name := range names {
		switch {
		case len(form[name]) <= 1:
		case name == "resource":
			return refuse(InvalidTarget, "A token is for one resource.")
		default:
			return refuse(InvalidRequest, "%s is given twice.", name)
		}
	}
	return nil
}

// Request is an authorization request whose client and redirect URI have been checked.
type Request struct {
	Client  Client
	Consent accounts.Consent
	issuer  string
	state   string
}

// Visit is how an authorization request came.
type Visit struct {
	Address string
	// Submitted says that it is the consent page's form, and not the request for that page.
	Submitted bool
}

// Begin checks an authorization request. An error with a Request goes back to the client, by Request.Refusal.
// With none, the redirect URI cannot be trusted, and only the person may be told.
func (s *Service) Begin(ctx context.Context, now time.Time, site Site, visit Visit, query url.Values) (*Request, error) {
	if err := checkOnce(query, "client_id", "redirect_uri"); err != nil {
		return nil, err
	}
	if query.Get("client_id") == "" {
		return nil, refuse(InvalidRequest, "The client_id is missing. Start the sign-in from the application that you are connecting.")
	}
	client, err := s.find(ctx, now, visit, query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	redirect := query.Get("redirect_uri")
	if redirect == "" && len(client.RedirectURIs) == 1 {
		redirect = client.RedirectURIs[0]
	}
	if !client.redirectsTo(redirect) {
		return nil, refuse(InvalidRequest, "The redirect_uri is not one that this client has registered.")
	}
	path, audience, resourceErr := site.audience(query.Get("resource"))
	request := &Request{Client: client, issuer: site.Issuer, state: query.Get("state"), Consent: accounts.Consent{
		ClientID: client.ID, ClientName: cmp.Or(client.Name, client.Publisher(), "An unnamed application"),
		Resource: cmp.Or(path, "/"), Audience: audience,
		RedirectURI: redirect, RedirectImplied: query.Get("redirect_uri") == "", Challenge: query.Get("code_challenge"),
	}}
	return request, cmp.Or(checkCodeRequest(query), resourceErr)
}

func checkCodeRequest(query url.Values) error {
	if err := checkOnce(query, "response_type", "state", "code_challenge", "code_challenge_method", "resource"); err != nil {
		return err
	}
	challenge, err := base64.RawURLEncoding.DecodeString(query.Get("code_challenge"))
	switch {
	case query.Get("response_type") == "":
		return refuse(InvalidRequest, "response_type is missing.")
	case query.Get("response_type") != "code":
		return refuse(UnsupportedResponseType, "response_type must be code.")
	case query.Get("code_challenge_method") != "S256" || err != nil || len(challenge) != sha256.Size:
		return refuse(InvalidRequest, "PKCE is required: a code_challenge of 43 characters, with the code_challenge_method S256.")
	}
	return nil
}

// Allow starts the grant with a person's key, and returns the URL that takes its code to the client.
func (s *Service) Allow(ctx context.Context, now time.Time, request *Request, key string) (string, error) {
	code, err := s.accounts.Authorize(ctx, now, key, request.Consent)
	if err != nil {
		return "", err
	}
	return request.response(url.Values{"code": {code}}), nil
}

// Refusal returns the URL that takes an error to the client.
func (r *Request) Refusal(refusal *Error) string {
	return r.response(url.Values{"error": {refusal.Code}, "error_description": {refusal.Description}})
}

// response names the issuer (RFC 9207), so that a client of several servers cannot be led to mix them up.
func (r *Request) response(values url.Values) string {
	values.Set("iss", r.issuer)
	if r.state != "" {
		values.Set("state", r.state)
	}
	separator := "?"
	if strings.Contains(r.Consent.RedirectURI, "?") {
		separator = "&"
	}
	return r.Consent.RedirectURI + separator + values.Encode()
}
