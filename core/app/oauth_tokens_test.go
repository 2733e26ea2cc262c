package app_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestATokenHasItsKeysAccountRoleAndAgentForAnHour(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		s.made = s.key(t, accounts.KeyRequest{Account: "team", Role: tool.Worker, Agent: "ada"})
		tokens := s.signIn(changes{"resource": issuer})
		usage := result[accounts.Usage](t, s.post("/v1/usage", tokens.AccessToken, ""))
		if usage.Account != "team" || usage.Role != tool.Worker || usage.Agent != "ada" || tokens.ExpiresIn != 3600 {
			t.Errorf("%+v with %+v", usage, tokens)
		}
		s.gets(tokens.RefreshToken, "/mcp", 401)
		s.clock.Advance(time.Hour - time.Second)
		s.gets(tokens.AccessToken, "/mcp", 200)
		s.clock.Advance(time.Second)
		s.gets(tokens.AccessToken, "/mcp", 401)
		s.gets(s.tokens(s.refresh(tokens.RefreshToken, nil)).AccessToken, "/mcp", 200)
	})
}

func TestABadTokenRequestGetsTheRFCsError(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		for code, requests := range map[string][]changes{
			"invalid_grant": {
				{"code_verifier": strings.Repeat("w", 50)}, {"code_verifier": "short"}, {"redirect_uri": "https://client.example/other"},
				{"redirect_uri": ""}, {"client_id": s.register(callback)}, {"code": "nonsense"}, {"code": "hwc_0123456789abcdef_X"},
			},
			"invalid_request": {{"code_verifier": ""}, {"code": ""}, {"client_id": ""}, {"grant_type": ""}},
			"invalid_client":  {{"client_id": "client_unknown"}},
			"invalid_target": {{"resource": issuer + "/gates/mcp"}, {"resource": issuer},
				{"resource": "https://other.example/mcp"}},
			"unsupported_grant_type": {{"grant_type": "password"}},
		} {
			for _, changed := range requests {
				s.refused(s.redeem(s.code(nil), changed), code)
			}
		}
		for _, body := range []string{"code=a&code=b", "%", `{"grant_type": "refresh_token"}`, strings.Repeat("a", 20_000)} {
			s.refused(s.post("/oauth/token", "", body), "invalid_request")
		}
	})
}

func TestACodeWorksOnceForAMinute(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		wrong := changes{"code_verifier": strings.Repeat("w", 50)}
		code, late, guessed := s.code(nil), s.code(nil), s.code(nil)
		s.refused(s.redeem(guessed, wrong), "invalid_grant")
		s.refused(s.redeem(guessed, nil), "invalid_grant")
		s.clock.Advance(59 * time.Second)
		tokens := s.tokens(s.redeem(code, nil))
		s.clock.Advance(time.Second)
		s.refused(s.redeem(late, nil), "invalid_grant")

		// Only a replay with the verifier ends the grant.
		s.refused(s.redeem(code, wrong), "invalid_grant")
		s.gets(tokens.AccessToken, "/mcp", 200)
		s.refused(s.redeem(code, nil), "invalid_grant")
		s.gets(tokens.AccessToken, "/mcp", 401)
		s.refused(s.refresh(tokens.RefreshToken, nil), "invalid_grant")
	})
}

func TestRacingRedemptionsGetOneToken(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		code := s.code(nil)
		var issued atomic.Int32
		var group sync.WaitGroup
		for range 6 {
			group.Go(func() {
				if s.redeem(code, nil).Code == http.StatusOK {
					issued.Add(1)
				}
			})
		}
		group.Wait()
		if issued.Load() != 1 {
			t.Errorf("%d tokens", issued.Load())
		}
	})
}

func TestAReusedRefreshTokenEndsOnlyItsGrant(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		first, other := s.signIn(nil), s.signIn(nil)
		s.refused(s.refresh(first.RefreshToken, changes{"client_id": s.register(callback)}), "invalid_grant")
		s.refused(s.refresh(first.RefreshToken, changes{"resource": issuer + "/gates/mcp"}), "invalid_target")
		s.refused(s.refresh(first.AccessToken, nil), "invalid_grant")
		second := s.tokens(s.refresh(first.RefreshToken, nil))
		s.gets(first.AccessToken, "/mcp", 200)
		third := s.tokens(s.refresh(second.RefreshToken, nil))

		// Using it again within the grace does not make the grace longer.
		s.clock.Advance(accounts.RefreshGrace)
		s.tokens(s.refresh(first.RefreshToken, nil))
		s.clock.Advance(time.Second)
		s.refused(s.refresh(first.RefreshToken, nil), "invalid_grant")
		s.refused(s.refresh(third.RefreshToken, nil), "invalid_grant")
		s.gets(third.AccessToken, "/mcp", 401)
		s.gets(other.AccessToken, "/mcp", 200)
	})
}

func TestEveryTokenOfParallelRefreshesWorks(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSigner(t, items)
		held := s.signIn(nil).RefreshToken
		for range 3 {
			s.clock.Advance(time.Hour)
			replies := make([]*httptest.ResponseRecorder, 2*accounts.MaxRecent)
			var group sync.WaitGroup
			for i := range len(replies) - 1 {
				group.Go(func() { replies[i] = s.refresh(held, nil) })
			}
			group.Wait()
			s.clock.Advance(76 * time.Second)
			replies[len(replies)-1] = s.refresh(held, nil)
			s.clock.Advance(30 * time.Minute)
			for _, reply := range replies {
				s.gets(s.tokens(reply).AccessToken, "/mcp", 200)
			}
			for _, reply := range replies {
				held = s.tokens(s.refresh(s.tokens(reply).RefreshToken, nil)).RefreshToken
			}
		}
	})
}

func TestASlowRefreshGetsTokensThatAreNotSpent(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	handedOut := []accounts.Tokens{s.signIn(changes{"resource": ""})}
	for range 5 {
		s.clock.Advance(10 * time.Second)
		handedOut = append(handedOut, s.tokens(s.refresh(handedOut[len(handedOut)-1].RefreshToken, nil)))
	}
	s.clock.Advance(10 * time.Second)
	slow := s.tokens(s.refresh(handedOut[0].RefreshToken, nil))
	narrowed := s.tokens(s.refresh(handedOut[0].RefreshToken, changes{"resource": issuer + "/mcp"}))
	if slow.ExpiresIn != 3590 {
		t.Errorf("a token that is 10 seconds old is said to last %d more", slow.ExpiresIn)
	}
	s.clock.Advance(30 * time.Minute)
	for _, tokens := range append(handedOut, slow) {
		s.gets(tokens.AccessToken, "/gates/mcp", 200)
	}
	s.gets(narrowed.AccessToken, "/mcp", 200)
	s.gets(narrowed.AccessToken, "/gates/mcp", 401)
	s.tokens(s.refresh(slow.RefreshToken, nil))
}

func TestRefreshesStoreABoundedAmountAndNoToken(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	handedOut := []accounts.Tokens{s.signIn(nil)}
	for range 3 * accounts.MaxRecent {
		handedOut = append(handedOut, s.tokens(s.refresh(handedOut[len(handedOut)-1].RefreshToken, nil)))
	}
	exported := func() string {
		var export strings.Builder
		if err := s.Accounts.Export(t.Context(), s.clock.Now(), s.made.Account, &export); err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`"spent":\d+`).ReplaceAllString(export.String(), "") // Every request is charged.
	}
	before := exported()
	if hashes := strings.Count(before, `"hash"`); hashes != 2*accounts.MaxRecent {
		t.Errorf("%d tokens are remembered", hashes)
	}
	for _, tokens := range handedOut {
		if strings.Contains(before, tokens.AccessToken[21:]) || strings.Contains(before, tokens.RefreshToken[48:]) {
			t.Errorf("the store holds %+v", tokens)
		}
	}
	newest := s.tokens(s.refresh(handedOut[len(handedOut)-2].RefreshToken, nil))
	if exported() != before {
		t.Error("a repeated refresh changed the store")
	}
	s.clock.Advance(time.Hour)
	s.tokens(s.refresh(newest.RefreshToken, nil))
	if hashes := strings.Count(exported(), `"hash"`); hashes != 2 {
		t.Errorf("an hour later %d tokens are remembered", hashes)
	}
}

func TestATokenOpensOnlyItsResource(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	paths := []string{"/mcp", "/mcp/signin", "/gates/mcp", "/v1/usage"}
	for resource, statuses := range map[string][]int{
		issuer + "/mcp":                  {200, 200, 401, 401},
		"HTTP://EXAMPLE.com/mcp/signin/": {200, 200, 401, 401},
		issuer + "/gates/mcp":            {401, 401, 200, 401},
		"":                               {200, 200, 200, 200},
	} {
		token := s.signIn(changes{"resource": resource}).AccessToken
		for i, path := range paths {
			s.gets(token, path, statuses[i])
		}
	}
	narrowed := s.tokens(s.redeem(s.code(changes{"resource": ""}), changes{"resource": issuer + "/mcp"}))
	s.gets(narrowed.AccessToken, "/gates/mcp", 401)
}

func TestWhatEndsAKeyEndsItsGrantsEverywhere(t *testing.T) {
	for name, end := range map[string]func(*signer) error{
		"revoked": func(s *signer) error {
			_, err := s.Accounts.RevokeKey(t.Context(), s.clock.Now(), s.made.ID)
			return err
		},
		"deleted": func(s *signer) error {
			_, err := s.Accounts.Delete(t.Context(), s.clock.Now(), s.made.Account)
			return err
		},
		"expired": func(*signer) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			items := env.SQLite(t)
			s := newSigner(t, items)
			if name == "expired" {
				s.made = s.key(t, accounts.KeyRequest{ExpiresInDays: new(1)})
				s.clock.Advance(24*time.Hour - 30*time.Second)
			}
			tokens, code := s.signIn(nil), s.code(nil)
			rival := &signer{site: open(app.Config{Items: items}), t: t}
			rival.clock.Set(s.clock.Now())
			rival.gets(tokens.AccessToken, "/mcp", 200)
			if err := end(s); err != nil {
				t.Fatal(err)
			}
			rival.clock.Set(s.clock.Advance(30 * time.Second))
			rival.gets(tokens.AccessToken, "/mcp", 401)
			s.refused(s.refresh(tokens.RefreshToken, nil), "invalid_grant")
			s.refused(s.redeem(code, nil), "invalid_grant")
		})
	}
}

func TestANewTokenWorksWhereItsKeyIsCached(t *testing.T) {
	items := env.SQLite(t)
	s, rival := newSigner(t, items), &signer{site: open(app.Config{Items: items}), t: t}
	rival.gets(s.made.Key, "/mcp", 200)
	rival.gets(s.signIn(nil).AccessToken, "/mcp", 200)
}

func TestATokenCostsTheStoreWhatItsKeyDoes(t *testing.T) {
	items := &tapped{Items: env.SQLite(t)}
	s := newSigner(t, items)
	token := s.signIn(changes{"resource": ""}).AccessToken
	quiet := board(10, 11, "done")
	result[any](t, s.post("/v1/watch", token, quiet))
	requests := func(credential string) (counts [2]int) {
		process := open(app.Config{Items: items})
		for call := range counts {
			items.listen(func(store.Key) error {
				counts[call]++
				return nil
			})
			result[any](t, process.post("/v1/watch", credential, quiet))
		}
		return counts
	}
	if withKey, withToken := requests(s.made.Key), requests(token); withKey != [2]int{4, 2} || withToken != withKey {
		t.Errorf("a first and a second call make %v requests with a key, and %v with a token", withKey, withToken)
	}
}

func TestGrantsAreListedAndBoundedAndOnlyHashesAreKept(t *testing.T) {
	s := newSigner(t, env.SQLite(t))
	oldest := s.signIn(nil)
	var newest accounts.Tokens
	for range accounts.MaxGrants {
		s.clock.Advance(time.Second)
		newest = s.signIn(nil)
	}
	s.gets(oldest.AccessToken, "/mcp", 401)
	keys, err := s.Accounts.ListKeys(t.Context(), s.clock.Now(), s.made.Account)
	if err != nil || len(keys[0].Grants) != accounts.MaxGrants || keys[0].Grants[0].ClientName != "<b>Agent</b>" {
		t.Fatalf("%+v, %v", keys, err)
	}
	var export strings.Builder
	err = s.Accounts.Export(t.Context(), s.clock.Now(), s.made.Account, &export)
	if err != nil || !strings.Contains(export.String(), s.client) {
		t.Fatalf("%v: %s", err, &export)
	}
	for _, secret := range []string{newest.AccessToken[21:], newest.RefreshToken[21:47], newest.RefreshToken[48:]} {
		if strings.Contains(export.String(), secret) {
			t.Errorf("the store holds %s", secret)
		}
	}

	for range accounts.MaxIssuesPerDay - accounts.MaxGrants - 1 {
		newest = s.tokens(s.refresh(newest.RefreshToken, nil))
	}
	if reply := s.refresh(newest.RefreshToken, nil); reply.Code != http.StatusTooManyRequests || reply.Header().Get("Retry-After") == "" {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
	s.clock.Advance(accounts.GrantFor - time.Second)
	newest = s.tokens(s.refresh(newest.RefreshToken, nil))
	s.clock.Advance(accounts.GrantFor)
	s.refused(s.refresh(newest.RefreshToken, nil), "invalid_grant")
}
