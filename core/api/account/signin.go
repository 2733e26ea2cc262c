package account

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/service/tool"
)

const (
	serverMetadataPath = "/.well-known/oauth-authorization-server"
	authorizePath      = "/oauth/authorize"
	registerPath       = "/oauth/register"
	tokenPath          = "/oauth/token"
	revokePath         = "/oauth/revoke"
)

type server struct {
	oauth     *oauth.Service
	accounts  *accounts.Service
	clock     func() time.Time
	resources map[string]tool.Set
}

// oauthRoutes are those of the authorization server, and the metadata of the resources that it protects.
func oauthRoutes(service *oauth.Service, people *accounts.Service, clock func() time.Time) []rest.Route {
	s := &server{oauth: service, accounts: people, clock: clock, resources: map[string]tool.Set{"": ""}}
	for set, path := range rest.MCPPaths {
		s.resources[path] = set
		s.resources[path+rest.SignInSuffix] = set
	}
	// Hosted clients send an Origin of their own. Only the consent form is ours alone to post.
	routes := []rest.Route{
		{Method: http.MethodGet, Path: serverMetadataPath, Handler: http.HandlerFunc(serverMetadata), CORS: true},
		{Method: http.MethodPost, Path: registerPath, Handler: endpoint(http.StatusCreated, s.register), CORS: true},
		{Method: http.MethodPost, Path: tokenPath, Handler: endpoint(http.StatusOK, s.token), CORS: true},
		{Method: http.MethodPost, Path: revokePath, Handler: endpoint(http.StatusOK, s.revoke), CORS: true},
		{Method: http.MethodGet, Path: authorizePath, Handler: http.HandlerFunc(s.consent), AnyOrigin: true},
		{Method: http.MethodPost, Path: authorizePath, Handler: http.HandlerFunc(s.consent)},
	}
	for path := range s.resources {
		routes = append(routes,
			rest.Route{Method: http.MethodGet, Path: rest.ResourceMetadataPath + path, Handler: resourceMetadata(path), CORS: true})
	}
	return routes
}

func (s *server) site(r *http.Request) oauth.Site {
	return oauth.Site{Issuer: rest.BaseURL(r), Resources: s.resources}
}

// serverMetadata follows RFC 8414. The SDK's type for it would write an empty jwks_uri, which is no URL.
func serverMetadata(w http.ResponseWriter, r *http.Request) {
	issuer := rest.BaseURL(r)
	rest.WriteJSON(w, r, http.StatusOK, map[string]any{
		"issuer":                                issuer,
		"authorization_endpoint":                issuer + authorizePath,
		"token_endpoint":                        issuer + tokenPath,
		"registration_endpoint":                 issuer + registerPath,
		"response_types_supported":              []string{"code"},
		"response_modes_supported":              []string{"query"},
		"grant_types_supported":                 oauth.GrantTypes,
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none"},
		"client_id_metadata_document_supported": true,

		"revocation_endpoint":                            issuer + revokePath,
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"authorization_response_iss_parameter_supported": true,
	})
}

// resourceMetadata follows RFC 9728.
func resourceMetadata(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		issuer := rest.BaseURL(r)
		rest.WriteJSON(w, r, http.StatusOK, map[string]any{
			"resource":                 issuer + path,
			"resource_name":            "Handoff Watch",
			"authorization_servers":    []string{issuer},
			"bearer_methods_supported": []string{"header"},
		})
	}
}

// endpoint answers in JSON, with OAuth's error object in place of ours.
func endpoint(success int, answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := answer(r)
		if err == nil {
			rest.WriteJSON(w, r, success, result)
			return
		}
		status, refusal := explain(w, r, err)
		// RFC 6749, section 5.2: a client that used the Authorization header is refused through it.
		if refusal.Code == oauth.InvalidClient && r.Header.Get("Authorization") != "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="Handoff Watch"`)
			status = http.StatusUnauthorized
		}
		rest.WriteJSON(w, r, status, refusal)
	}
}

// explain turns any error into a status and OAuth's error object. A fault also reaches the log and Retry-After.
func explain(w http.ResponseWriter, r *http.Request, err error) (int, *oauth.Error) {
	if refusal, ok := errors.AsType[*oauth.Error](err); ok {
		return http.StatusBadRequest, refusal
	}
	failure := fault.From(err)
	api.TraceOf(r.Context()).Refused(failure)
	rest.SetRetryAfter(w, failure)
	refusal := &oauth.Error{Code: oauth.TemporarilyUnavailable, Description: failure.Message}
	if failure.Code == fault.Internal {
		refusal.Code = oauth.ServerError
	}
	return rest.Status(failure.Code), refusal
}

func readBody(r *http.Request, code string) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, oauth.MaxBytes+1))
	if err != nil || len(body) > oauth.MaxBytes {
		return nil, &oauth.Error{Code: code,
			Description: fmt.Sprintf("The body was cut off, or is past the limit of %d bytes.", oauth.MaxBytes)}
	}
	return body, nil
}

func readForm(r *http.Request) (url.Values, error) {
	body, err := readBody(r, oauth.InvalidRequest)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(strings.TrimSpace(string(body)))
	if err != nil {
		return nil, &oauth.Error{Code: oauth.InvalidRequest, Description: "The body must be a URL-encoded form."}
	}
	return form, nil
}

func (s *server) register(r *http.Request) (any, error) {
	body, err := readBody(r, oauth.InvalidClientMetadata)
	if err != nil {
		return nil, err
	}
	return s.oauth.Register(r.Context(), s.clock(), rest.Address(r), body)
}

// readClientsForm is readForm for a request that names its client.
func readClientsForm(r *http.Request) (url.Values, error) {
	form, err := readForm(r)
	// Some libraries send a public client's id as a user with no password.
	if user, _, ok := r.BasicAuth(); ok && err == nil && form.Get("client_id") == "" {
		id, _ := url.QueryUnescape(user) // A bad escape leaves it missing.
		form.Set("client_id", id)
	}
	return form, err
}

func (s *server) token(r *http.Request) (any, error) {
	form, err := readClientsForm(r)
	if err != nil {
		return nil, err
	}
	return s.oauth.Token(r.Context(), s.clock(), s.site(r), form)
}

func (s *server) revoke(r *http.Request) (any, error) {
	form, err := readClientsForm(r)
	if err != nil {
		return nil, err
	}
	return struct{}{}, s.oauth.Revoke(r.Context(), s.clock(), form)
}
