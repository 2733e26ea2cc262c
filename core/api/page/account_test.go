package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env/apitest"
	"handoffwatch/scripts/test/env/browser"
)

func holdingKeys(t *testing.T, chromium browser.Chromium) {
	const markup = "<img src=x onerror=alert(1)>"
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Free)
	if _, err := apitest.SignIn(s.app.Handler(), s.url, key); err != nil {
		t.Fatal(err)
	}
	listed := func() []accounts.KeyInfo {
		keys, err := s.app.Accounts.ListKeys(t.Context(), s.clock.Now(), "team-free")
		if err != nil {
			t.Fatal(err)
		}
		return keys
	}
	first := listed()[0]
	p := s.open(chromium, key)
	p.See("#keys", first.ID, "This page", first.Grants[0].ClientName+" signed in")
	p.Click("#another-key")
	p.See("#keys", "What it is for")
	p.FitsAPhone("keys")
	p.Click("#revoke-" + first.Grants[0].ID)
	p.See("#status", "Revoked")
	if keys := listed(); len(keys) != 1 || len(keys[0].Grants) != 0 {
		t.Fatalf("after its grant was revoked: %+v", keys)
	}

	p.Fill("#key-label", markup)
	p.Fill("#key-agent", "ada")
	p.Click("#make-key")
	p.See("#keys .error", "worker")
	p.Fill("#key-role", "worker")
	p.Click("#make-key")
	p.See("#keys", markup, "Worker, for ada")
	worker := p.Text("#new-key-text")
	if caller, err := s.app.Accounts.Identify(t.Context(), s.clock.Now(), worker, ""); err != nil || caller.Agent != "ada" {
		t.Fatalf("the new key is %+v: %v", caller, err)
	}

	p.Click("#revoke-" + first.ID)
	p.See("dialog", "last supervisor key")
	p.Shoot("last-key")
	p.Click("#cancel")
	p.Click("#revoke-" + first.ID + `[aria-disabled="false"]`)
	p.See("dialog", "last supervisor key")
	if len(listed()) != 2 {
		t.Fatal("the last key went without a yes")
	}
	p.Click("#confirm")
	p.See("#sign-in-error", "revoked")
}

func newKeysAreNotLost(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{Public: true})
	tabs := []browser.Tab{chromium.Open(t, s.url), chromium.Open(t, s.url)}
	var keys []string
	for _, p := range tabs {
		p.See("#offer", "Start free")
	}
	for _, p := range tabs {
		press(p, "#sign-up")
		p.See("#new-key", "whsec_")
		keys = append(keys, p.Text("#new-key-text"))
	}
	p := chromium.Open(t, s.url)
	p.See("#keys", "This page") // Until all has loaded, the cards move.
	p.See("#view", keys...)
	p.Click("#saved")
	p.Click("#sign-out")
	p.See("dialog", "without saving your key")
	p.Click("#cancel")
	p.Do(chromedp.Reload())
	p.See("#new-key", "whsec_")
	if shown := p.Text("#view"); strings.Contains(shown, keys[0]) == strings.Contains(shown, keys[1]) {
		t.Errorf("one key was saved, and the page shows %s", shown)
	}
	p.Click("#sign-out")
	p.Click("#confirm")
	p.See("#sign-in", "Open your boards")
	wantNoKey(t, p)
}

// press works in a tab that is not in front.
func press(p browser.Tab, selector string) {
	browser.Evaluate[bool](p, fmt.Sprintf("document.querySelector(%q).click(), true", selector))
}

func wantNoKey(t *testing.T, p browser.Tab) {
	t.Helper()
	const kept = `JSON.stringify([localStorage, sessionStorage, document.querySelector("#key").value])`
	if got := browser.Evaluate[string](p, kept); strings.Contains(got, "hw_") {
		t.Errorf("a key is still kept: %s", got)
	}
}

func signingOutReachesEveryTab(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	away, entering, leaving := s.open(chromium, key), chromium.Open(t, s.url), s.open(chromium, key)
	away.See("#keys", "This page")
	leaving.See("#keys", "This page")
	entering.See("#sign-in", "Open your boards")
	away.Do(chromedp.Navigate(s.url + "/healthz"))
	func() {
		s.held.Lock()
		defer s.held.Unlock()
		browser.Evaluate[string](entering, fmt.Sprintf(`document.querySelector("#key").value = %q`, key))
		press(entering, "#remember")
		press(entering, "#open")
		press(leaving, "#sign-out")
		entering.See("#status", "Signed out.")
	}()
	entering.See("#sign-in-error", "signed out in another tab")
	browser.Evaluate[bool](away, "setTimeout(() => history.back()), true")
	away.See("#sign-in", "Open your boards")
	wantNoKey(t, entering)
	wantNoKey(t, away)
}

func payingAndComingBack(t *testing.T, chromium browser.Chromium) {
	const portal = "https://billing.stripe.invalid/p/login/test"
	s := newSite(t, accounts.Settings{StripePaymentLink: "https://buy.stripe.invalid/test", StripePortalLink: portal})
	pay := func(id string) {
		paid := accounts.Subscription{ID: id, Account: "team-free"}
		if err := s.app.Accounts.CommitSubscription(t.Context(), s.clock.Now(), &store.Batch{}, paid); err != nil {
			t.Fatal(err)
		}
	}
	p := s.open(chromium, s.newKey(tool.Free))
	// The link is pressed, and not followed.
	browser.Evaluate[bool](p, `addEventListener("click", (event) => event.preventDefault()), true`)
	p.Click("#upgrade")
	p.Click("#not-paid")
	p.Click("#upgrade")
	p.See("#paying", "Waiting for your payment")
	p.Do(chromedp.Reload())
	p.See("#paying", "second subscription")

	pay("sub_1")
	p.See("#plan", "50,000 calls", "cancel your subscription")
	if link := browser.Evaluate[string](p, `document.querySelector("#cancel-pro").href`); link != portal || p.Text("#upgrade") != "" {
		t.Errorf("cancelling leads to %s, beside %q", link, p.Text("#upgrade"))
	}
	pay("sub_2")
	p.Click("#refresh")
	p.See("#plan", "2 subscriptions")
}
