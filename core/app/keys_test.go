package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

const ownKeys = "/v1/account/keys"

// send is a request with no body, and with headers as names and values in turn.
func (s *site) send(method, path string, headers ...string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	s.handler.ServeHTTP(reply, request)
	return reply
}

func (s *site) as(key, method, path string) *httptest.ResponseRecorder {
	return s.send(method, path, "Authorization", "Bearer "+key)
}

func wantStatus(t *testing.T, reply *httptest.ResponseRecorder, status int, words ...string) {
	t.Helper()
	if reply.Code != status {
		t.Errorf("got %d, want %d: %.300s", reply.Code, status, reply.Body)
	}
	for _, word := range words {
		if !strings.Contains(reply.Body.String(), word) {
			t.Errorf("no %q in %.3000s", word, reply.Body)
		}
	}
}

func TestAUserMakesListsAndRevokesKeysAndGrants(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		ended, kept := s.signIn(nil), s.signIn(nil)
		worker := result[accounts.NewKey](t, s.post(ownKeys, s.made.Key, `{"role": "worker", "agent": "ada", "label": "Her laptop"}`))
		if worker.Account != s.made.Account || worker.Role != tool.Worker || worker.Agent != "ada" {
			t.Errorf("made %+v", worker)
		}
		listed := s.as(s.made.Key, http.MethodGet, ownKeys)
		if text := listed.Body.String(); strings.Contains(text, "hw_") || strings.Contains(text, "sha256") {
			t.Errorf("the list shows a key: %s", text)
		}
		list := result[accounts.KeyList](t, listed)
		if len(list.Keys) != 2 || list.Current != s.made.ID {
			t.Fatalf("listed %+v", list)
		}

		caller, err := s.Table.Identify(t.Context(), ended.AccessToken, "")
		if err != nil {
			t.Fatal(err)
		}
		wantStatus(t, listed, http.StatusOK, caller.GrantID)
		wantStatus(t, s.as(s.made.Key, http.MethodDelete, ownKeys+"/"+caller.GrantID), http.StatusOK, `"revoked":true`)
		s.gets(ended.AccessToken, "/mcp", http.StatusUnauthorized)
		s.refused(s.refresh(ended.RefreshToken, nil), "invalid_grant")
		s.gets(kept.AccessToken, "/mcp", http.StatusOK)

		wantStatus(t, s.as(s.made.Key, http.MethodDelete, ownKeys+"/"+worker.ID), http.StatusOK)
		s.gets(worker.Key, "/mcp", http.StatusUnauthorized)
		wantStatus(t, s.as(s.made.Key, http.MethodDelete, ownKeys+"/"+worker.ID), http.StatusNotFound)
	})
}

func TestOnlyItsSupervisorKeyHoldsAnAccountsKeys(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	token := s.signIn(changes{"resource": ""}).AccessToken
	worker := s.key(t, accounts.KeyRequest{Account: s.made.Account, Role: tool.Worker})
	local := s.key(t, accounts.KeyRequest{Account: accounts.LocalID})
	for _, key := range []string{token, worker.Key, local.Key} {
		wantStatus(t, s.as(key, http.MethodGet, ownKeys), http.StatusForbidden)
		wantStatus(t, s.as(key, http.MethodPost, ownKeys), http.StatusForbidden)
		wantStatus(t, s.as(key, http.MethodDelete, ownKeys+"/"+s.made.ID), http.StatusForbidden)
	}
	wantStatus(t, s.send(http.MethodGet, ownKeys), http.StatusUnauthorized)

	stranger := s.key(t, pro)
	own := result[accounts.KeyList](t, s.as(s.made.Key, http.MethodGet, ownKeys))
	for _, key := range own.Keys {
		wantStatus(t, s.as(stranger.Key, http.MethodDelete, ownKeys+"/"+key.ID), http.StatusNotFound)
		for _, grant := range key.Grants {
			wantStatus(t, s.as(stranger.Key, http.MethodDelete, ownKeys+"/"+grant.ID), http.StatusNotFound)
		}
	}
	s.gets(token, "/mcp", http.StatusOK)
}

func TestAKeyThatAUserMakesIsBounded(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	for _, body := range []string{`{"plan": "pro"}`, `{"account": "other"}`, `{"rol": "worker"}`, `{"role": "root"}`, `{"agent": "ada"}`} {
		wantStatus(t, s.post(ownKeys, s.made.Key, body), http.StatusBadRequest)
	}
	brief := result[accounts.NewKey](t, s.post(ownKeys, s.made.Key, `{"expires_in_days": 2}`))
	for _, body := range []string{`{}`, `{"expires_in_days": 30}`} {
		if heir := result[accounts.NewKey](t, s.post(ownKeys, brief.Key, body)); brief.Expires.IsZero() || !heir.Expires.Equal(brief.Expires) {
			t.Errorf("a key that ends at %v made one that ends at %v", brief.Expires, heir.Expires)
		}
	}
	const soFar = 4
	for range accounts.MaxOwnKeys - soFar {
		wantStatus(t, s.post(ownKeys, s.made.Key, ""), http.StatusOK)
	}
	wantStatus(t, s.post(ownKeys, s.made.Key, ""), http.StatusRequestEntityTooLarge, fmt.Sprint(accounts.MaxOwnKeys))
}

func TestAClientSignsOutWithEitherToken(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	revoke := func(token, client string) {
		t.Helper()
		wantStatus(t, s.post("/oauth/revoke", "", encode(changes{"token": token, "client_id": client}, nil)), http.StatusOK)
	}
	first, second, third := s.signIn(nil), s.signIn(nil), s.signIn(nil)
	revoke(first.RefreshToken, s.client)
	revoke(second.AccessToken, "")
	for _, ended := range []accounts.Tokens{first, second} {
		s.gets(ended.AccessToken, "/mcp", http.StatusUnauthorized)
		s.refused(s.refresh(ended.RefreshToken, nil), "invalid_grant")
	}
	revoke(third.RefreshToken, "another-client")
	revoke(s.made.Key, s.client)
	revoke("hwr_0000000000000000_unknown", s.client)
	s.gets(third.AccessToken, "/mcp", http.StatusOK)
	s.refused(s.post("/oauth/revoke", "", "client_id="+s.client), "invalid_request")
}

func TestAClientInABrowserMayReadOnlyWhatItNeeds(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	for path, readable := range map[string]bool{
		"/.well-known/oauth-authorization-server": true, "/.well-known/oauth-protected-resource/mcp": true,
		"/oauth/register": true, "/oauth/token": true, "/oauth/revoke": true, "/mcp": true, "/gates/mcp/signin": true,
		"/oauth/authorize": false, "/v1/keys": false, ownKeys: false, "/v1/watch": false,
	} {
		reply := s.send(http.MethodOptions, path, "Origin", "https://client.example", "Access-Control-Request-Method", "POST")
		if got := reply.Code == http.StatusNoContent && reply.Header().Get("Access-Control-Allow-Origin") == "*"; got != readable {
			t.Errorf("%s: %d %v", path, reply.Code, reply.Header())
		}
	}
	asked := s.send(http.MethodPost, "/mcp/signin", "Origin", "https://client.example")
	if asked.Code != http.StatusUnauthorized || !strings.Contains(asked.Header().Get("Access-Control-Expose-Headers"), "WWW-Authenticate") {
		t.Errorf("%d %v", asked.Code, asked.Header())
	}
	wantStatus(t, s.send(http.MethodPost, "/mcp", "Origin", "https://client.example"), http.StatusForbidden)
}

func TestTheConsentPageTakesAKeyAsPeoplePasteIt(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	allow := func(pasted, more string) *httptest.ResponseRecorder {
		return s.post(s.authorizePath(nil), "", "choice=allow&key="+url.QueryEscape(pasted)+more)
	}
	for _, form := range []string{" %s\n", "Bearer %s", "Authorization: Bearer %s", issuer + "/mcp/%s", issuer + "/#key=%s", `"%s"`} {
		if s.returned(allow(fmt.Sprintf(form, s.made.Key), "")).Get("code") == "" {
			t.Errorf("%q gave no code", form)
		}
	}
	for _, pasted := range []string{"   ", "", "password"} {
		reply := allow(pasted, "")
		wantStatus(t, reply, http.StatusUnauthorized, "not known")
		if strings.Contains(reply.Body.String(), `id="made"`) {
			t.Errorf("%q made an account", pasted)
		}
	}

	worker := s.key(t, accounts.KeyRequest{Account: s.made.Account, Role: tool.Worker})
	wantStatus(t, allow(worker.Key, ""), http.StatusOK, "worker key", `name="warned" value="`+worker.ID)
	s.returned(allow(worker.Key, "&warned="+worker.ID))
	s.returned(s.post(s.authorizePath(changes{"resource": issuer + "/gates/mcp"}), "", "key="+worker.Key))
}

func TestEachConsentFormGivesOneFreeKey(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	find := func(pattern string, reply *httptest.ResponseRecorder) string {
		t.Helper()
		found := regexp.MustCompile(pattern).FindStringSubmatch(reply.Body.String())
		if found == nil {
			t.Fatalf("no %s in %s", pattern, reply.Body)
		}
		return found[1]
	}
	free := func(ticket string) string {
		return find(`id="made">(\w+)`, s.post(s.authorizePath(nil), "", "choice=free&ticket="+ticket))
	}
	const inForm = `name="ticket" value="(\w+)`
	ticket := find(inForm, s.visit(nil))
	first := free(ticket)
	for range accounts.SignupsPerDay {
		if again := free(ticket); again != first {
			t.Fatal("a reload made another key")
		}
	}
	if short := free("1"); free(find(inForm, s.visit(nil))) == first || free("1") == short {
		t.Error("another form, or a ticket that could be guessed, gave the same key")
	}
}

func TestAFreeAccountsLimitsSayThatProLiftsThem(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	free := s.key(t, accounts.KeyRequest{}).Key
	list := func(tasks int) string {
		rows := make([]string, tasks)
		for n := range rows {
			rows[n] = fmt.Sprintf(`{"id": "T%d", "status": "open"}`, n)
		}
		return `{"tasks": [` + strings.Join(rows, ",") + "]}"
	}
	for n := range 5 {
		wantStatus(t, s.post(fmt.Sprint("/v1/watch?board=b", n), free, list(1)), http.StatusOK)
	}
	wantStatus(t, s.post("/v1/watch?board=sixth", free, list(1)), http.StatusRequestEntityTooLarge, "Pro lifts the limit to 1000")
	wantStatus(t, s.post("/v1/watch?board=b0", free, list(201)), http.StatusRequestEntityTooLarge, "Pro lifts the limit to 2000")
	if reply := s.post("/v1/watch", s.made.Key, list(2001)); reply.Code == http.StatusOK || strings.Contains(reply.Body.String(), "Pro") {
		t.Errorf("on Pro: %.300s", reply.Body)
	}
}
