package app_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/apitest"
	"handoffwatch/scripts/test/env/browser"
)

// consenting is a person who types a key into the consent page.
func consenting(key string) auth.AuthorizationCodeFetcher {
	return func(_ context.Context, asked *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		stay := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		reply, err := stay.PostForm(asked.URL, url.Values{"key": {key}})
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		back, err := reply.Location()
		if err != nil {
			return nil, err
		}
		query := back.Query()
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	}
}

func TestTheSDKsClientSignsInAndCallsWatch(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		for path, public := range map[string]bool{"/mcp": false, "/mcp/signin": true} {
			config := app.Config{Items: items, Clock: new(env.Clock).Now}
			config.Accounts.Public = public
			s := &site{App: app.New(config), clock: new(env.Clock)}
			server := httptest.NewServer(s.Handler())
			t.Cleanup(server.Close)
			handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
				DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
					Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{callback}},
				},
				AuthorizationCodeFetcher: consenting(s.key(t, pro).Key),
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, version := range []string{"2025-11-25", "2026-07-28"} {
				session := connect(t, &mcp.StreamableClientTransport{Endpoint: server.URL + path, OAuthHandler: handler}, version)
				arguments := map[string]any{"board": version, "tasks": board(1, 1, "in_progress")}
				got, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "watch", Arguments: arguments})
				if err != nil || !strings.Contains(fmt.Sprint(got.StructuredContent), "action:nudge") {
					t.Errorf("%s on %s: %+v, %v", path, version, got, err)
				}
			}
		}
	})
}

func TestABadAuthorizationRequestReturnsOnlyToARegisteredURI(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	for _, changed := range []changes{
		{"client_id": ""}, {"client_id": "client_unknown"}, {"redirect_uri": "https://other.example/back"},
		{"redirect_uri": callback + "&more"}, {"redirect_uri": "https://client.example:8443/back?from=us"},
	} {
		for _, reply := range []*httptest.ResponseRecorder{s.visit(changed), s.post(s.authorizePath(changed), "", "key="+s.made.Key)} {
			if reply.Code != http.StatusBadRequest || reply.Header().Get("Location") != "" ||
				strings.Contains(reply.Body.String(), "<form") {
				t.Errorf("%v: %d %v", changed, reply.Code, reply.Header())
			}
		}
	}
	for code, requests := range map[string][]changes{
		"invalid_request":           {{"code_challenge": ""}, {"code_challenge_method": "plain"}, {"code_challenge_method": ""}},
		"unsupported_response_type": {{"response_type": "token"}},
		"invalid_target":            {{"resource": "https://other.example/mcp"}, {"resource": issuer + ".other.example/mcp"}},
	} {
		for _, changed := range requests {
			back := s.returned(s.post(s.authorizePath(changed), "", "key="+s.made.Key))
			if back.Get("error") != code || back.Has("code") || back.Get("from") != "us" {
				t.Errorf("%v: %v", changed, back)
			}
		}
	}
	if back := s.returned(s.post(s.authorizePath(nil), "", "choice=deny&key="+s.made.Key)); back.Get("error") != "access_denied" {
		t.Error(back)
	}
	foreign := apitest.Send(s.handler, "POST", s.authorizePath(nil), strings.NewReader("choice=free"), "Origin", "https://client.example")
	withToken := s.post(s.authorizePath(nil), "", "key="+s.signIn(nil).AccessToken)
	if foreign.Code != http.StatusForbidden || withToken.Code != http.StatusUnauthorized {
		t.Errorf("another site's form got %d, and a token in place of a key %d", foreign.Code, withToken.Code)
	}
	s.tokens(s.redeem(s.code(changes{"redirect_uri": ""}), changes{"redirect_uri": ""}))
}

func TestOnlyALoopbackPortMayDiffer(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	s.client = s.register("http://127.0.0.1/back")
	for uri, status := range map[string]int{
		"http://127.0.0.1:4567/back": 200, "http://127.0.0.1/back": 200, "http://localhost:4567/back": 400,
		"http://127.0.0.1:4567/other": 400, "http://127.0.0.1:1@other.example/back": 400, "http://127.0.0.1.other.example/back": 400,
	} {
		if got := s.visit(changes{"redirect_uri": uri}).Code; got != status {
			t.Errorf("%s: %d", uri, got)
		}
	}
}

func TestRegistrationIsCheckedLimitedAndExpiresUnused(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	for _, uri := range []string{
		"http://client.example/", "javascript:alert(1)", "DATA:text/html,x", "/back", "https://a.example/#x", "https://me@a.example/",
		`https://a.example\.b.example/`, "https:///back", "https://é.example/", "https://a.example/" + strings.Repeat("a", 512),
	} {
		s.refused(s.post("/oauth/register", "", fmt.Sprintf(`{"redirect_uris": [%q]}`, uri)), "invalid_redirect_uri")
	}
	for _, body := range []string{"", "[]", `{"redirect_uris": ["app://x"], "grant_types": ["implicit"]}`, strings.Repeat(" ", 20_000)} {
		s.refused(s.post("/oauth/register", "", body), "invalid_client_metadata")
	}
	var unused string
	for range oauth.RegistrationsPerDay - 1 {
		unused = s.register("cursor://app/callback")
	}
	if reply := s.post("/oauth/register", "", `{"redirect_uris": ["app://x"]}`); reply.Code != http.StatusTooManyRequests {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
	s.signIn(nil)
	s.clock.Advance(24 * time.Hour)
	if used, idle := s.visit(nil).Code, s.visit(changes{"client_id": unused, "redirect_uri": ""}).Code; used != 200 || idle != 400 {
		t.Errorf("after a day a used client gets %d, and an unused one %d", used, idle)
	}
}

func TestAClientIsKnownByItsDocument(t *testing.T) {
	var fetches atomic.Int32
	publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/good", http.StatusFound)
			return
		}
		id := "http://" + r.Host + strings.Replace(r.URL.Path, "/impostor", "/good", 1)
		more := map[string]string{"/secretive": `,"token_endpoint_auth_method":"client_secret_post"`, "/huge": strings.Repeat(" ", 20_000)}
		fmt.Fprintf(w, `{"client_id": %q, "client_name": "Documented", "redirect_uris": [%q]%s}`, id, callback, more[r.URL.Path])
	}))
	defer publisher.Close()
	s := newSigner(t, env.SQLite(t))
	s.client = publisher.URL + "/good"
	page := s.visit(nil).Body.String()
	if !strings.Contains(page, "Documented") || !strings.Contains(page, publisher.Listener.Addr().String()) {
		t.Error(page)
	}
	s.gets(s.tokens(s.refresh(s.signIn(nil).RefreshToken, nil)).AccessToken, "/mcp", 200)
	for _, path := range []string{"/impostor", "/secretive", "/huge", "/moved", "/", "/a/../good"} {
		if reply := s.visit(changes{"client_id": publisher.URL + path}); reply.Code != http.StatusBadRequest {
			t.Errorf("%s: %d", path, reply.Code)
		}
	}

	before := fetches.Load()
	s.handler = app.New(app.Config{Items: env.SQLite(t)}).Handler()
	for id, cause := range map[string]string{s.client: "not https", strings.Replace(s.client, "http:", "https:", 1): "only public ones"} {
		reply := s.visit(changes{"client_id": id})
		if reply.Code != http.StatusBadRequest || fetches.Load() != before || !strings.Contains(reply.Body.String(), cause) {
			t.Errorf("the guard let %s through: %d %s", id, reply.Code, reply.Body)
		}
	}
}

// publisher serves a client's document at any path, unless a test has put another reply in its place.
type publisher struct {
	*httptest.Server
	fetches atomic.Int32
	instead atomic.Pointer[http.HandlerFunc]
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		if instead := p.instead.Load(); instead != nil {
			(*instead)(w, r)
			return
		}
		fmt.Fprintf(w, `{"client_id": "http://%s%s", "redirect_uris": [%q]}`, r.Host, r.URL.Path, callback)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *publisher) answer(status int, body string) {
	p.instead.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})))
}

func TestADocumentsLastGoodCopyOutlastsItsPublishersRefusals(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s, p := newSigner(t, items), newPublisher(t)
		s.client = p.URL + "/client"
		s.visit(nil)
		s.signIn(nil)
		if p.fetches.Load() != 1 {
			t.Errorf("one sign-in made %d fetches", p.fetches.Load())
		}
		for _, trouble := range []func(){
			func() { p.answer(403, "Just a moment...") }, func() { p.answer(200, "<html>") }, func() { p.answer(503, "{}") }, p.Close,
		} {
			trouble()
			s.clock.Advance(60 * 24 * time.Hour)
			page, elsewhere := s.visit(nil), s.visit(changes{"redirect_uri": "https://other.example/"})
			if page.Code != 200 || elsewhere.Code != 400 {
				t.Fatalf("%d, and %d for another redirect URI: %s", page.Code, elsewhere.Code, page.Body)
			}
			s.gets(s.signIn(nil).AccessToken, "/mcp", 200)
		}
	})
}

func TestWhatAPublisherWithdrewDoesNotComeBack(t *testing.T) { env.EachStore(t, withdrawDocuments) }

func withdrawDocuments(t *testing.T, items store.Items) {
	s, p := newSigner(t, items), newPublisher(t)
	s.client = p.URL + "/client"
	moved := fmt.Sprintf(`{"client_id": %q, "redirect_uris": ["https://client.example/new"]}`, s.client)
	for _, withdraw := range []func(){func() { p.answer(404, "") }, func() { p.answer(200, "{}") }, func() { p.answer(200, moved) }} {
		p.instead.Store(nil)
		before := s.visit(nil).Code
		withdraw()
		after := s.visit(nil).Code
		p.answer(403, "")
		if inAnOutage := s.visit(nil).Code; before != 200 || after != 400 || inAnOutage != 400 {
			t.Errorf("%d before, %d after, and %d in an outage", before, after, inAnOutage)
		}
	}
}

func TestAnAddressStoresFewCopiesOfDocuments(t *testing.T) {
	s, p := newSigner(t, env.SQLite(t)), newPublisher(t)
	known := func() (count int) {
		for n := range oauth.RegistrationsPerDay + 5 {
			if s.visit(changes{"client_id": fmt.Sprintf("%s/%d", p.URL, n)}).Code == http.StatusOK {
				count++
			}
		}
		return count
	}
	read := known()
	p.answer(403, "")
	kept := known()
	s.clock.Advance(30 * 24 * time.Hour)
	if later := known(); read != oauth.RegistrationsPerDay+5 || kept != oauth.RegistrationsPerDay || later != 0 {
		t.Errorf("%d were read, %d kept, and %d of those unused ones kept for 30 days", read, kept, later)
	}
}

func TestThePublicURLNamesTheIssuerAndPassesTheOriginRule(t *testing.T) {
	const public = "https://watch.example"
	s := open(app.Config{Items: env.SQLite(t), PublicURL: public + "/"})
	reply := apitest.Send(s.handler, "GET", "/.well-known/oauth-protected-resource/gates/mcp", nil, "Origin", "https://client.example")
	got := result[oauthex.ProtectedResourceMetadata](t, reply)
	if got.Resource != public+"/gates/mcp" || got.AuthorizationServers[0] != public {
		t.Errorf("%+v", got)
	}
	result[any](t, apitest.Send(s.handler, "GET", "/v1/usage", nil, "Origin", public))
}

func TestTheConsentPageInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	client := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<link rel="icon" href="data:,"><p id="back">%s%s</p>`, r.FormValue("code"), r.FormValue("error"))
	}))
	t.Cleanup(client.Close)
	s := newSigner(t, env.SQLite(t))
	server := httptest.NewServer(s.handler)
	t.Cleanup(server.Close)
	s.client = s.register(client.URL)
	own := changes{"redirect_uri": client.URL, "resource": ""}
	start := func() browser.Tab { return chromium.Open(t, server.URL+s.authorizePath(own), client.URL) }
	accountOf := func(tab browser.Tab) string {
		tab.See("#back", "hwc_")
		return result[accounts.Usage](t, s.post("/v1/usage", s.tokens(s.redeem(tab.Text("#back"), own)).AccessToken, "")).Account
	}

	tab := start()
	tab.See("main", "Connect <b>Agent</b>?", "an application on this device", client.URL)
	tab.Fill("#key", "hw_mistyped")
	tab.Click("#allow")
	tab.See(".problem", "not known")
	tab.Fill("#key", s.made.Key)
	tab.Click("#allow")
	if got := accountOf(tab); got != s.made.Account {
		t.Errorf("signed in as %s", got)
	}

	tab = start()
	tab.Click("#free")
	tab.See("#made", "hw_")
	tab.FitsAPhone("consent")
	saved := tab.Text("#made")
	free := result[accounts.Usage](t, s.post("/v1/usage", saved, "")).Account
	tab.Click("#copy")
	tab.See("#copy", "Copied")
	tab.Do(chromedp.Reload())
	tab.See("#copy", "Copy")
	tab.See("#made", saved)
	tab.Click("#allow")
	if got := accountOf(tab); got != free {
		t.Errorf("signed in as %s, not %s", got, free)
	}

	tab = start()
	tab.Click("#deny")
	tab.See("#back", "access_denied")
}
