package page_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/browser"
)

// open signs in as the link of `up` does.
func (s *site) open(chromium browser.Chromium, key string) browser.Tab {
	return chromium.Open(s.t, s.url+"/#key="+key)
}

func (s *site) sweep() {
	if _, err := s.app.Sweeps.RunDue(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func aSourceGoesDown(t *testing.T, chromium browser.Chromium) {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `[{"id":"T-1","assignee":"ada","idle_minutes":95}]`) // The schedule is refused if this fails.
	}))
	defer source.Close()
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	s.call(key, "schedule", object{"every_minutes": 5, "source": object{"url": source.URL}})
	s.sweep()
	p := s.open(chromium, key)
	p.See("#needs", "1 stuck task has a step that nothing can carry")

	source.Close()
	for range 3 {
		s.clock.Advance(5 * time.Minute)
		s.sweep()
	}
	p.Click("#refresh")
	p.See("#needs", "Its source cannot be read", "default · since 10 min ago", "refused")
	p.See("#boards", "swept every 5 min")
	p.Shoot("source-down")
}

func theStoreIsDeleted(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	// The page that up serves is not metered, so its reads go on working.
	made, err := s.app.Accounts.CreateKey(t.Context(), s.clock.Now(), accounts.KeyRequest{Account: accounts.LocalID})
	if err != nil {
		t.Fatal(err)
	}
	s.call(made.Key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 5)}})
	p := s.open(chromium, made.Key)
	p.See("#view h1", "Nothing needs you")
	if err := os.RemoveAll(s.data); err != nil || s.app.Lookout.Check(t.Context(), s.clock.Now()) == nil {
		t.Fatal("the store was not lost", err)
	}
	p.Click("#refresh")
	p.See("#needs", "Nothing is being watched")
}

func aCallerStops(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	s.call(key, "schedule", object{"every_minutes": 5})
	s.call(key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 5)}})
	s.clock.Advance(3 * time.Hour)
	p := s.open(chromium, key)
	p.See("#needs", "Nothing is sweeping it")
	s.sweep()
	p.Click("#refresh")
	p.See("#needs", "No new task list is arriving", "default · since 3 h ago")

	s.call(key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 5)}})
	p.Click("#refresh")
	p.See(".headline", "Nothing needs you")
}

func aQuestionNeverArrives(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	gone, _ := receiver(t, http.StatusGone)
	s.call(key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 95)}, "nudges_before_reassign": 0, "person_webhook": gone})
	p := s.open(chromium, key)
	p.See("#needs", "Fix login", "You could not be reached", "410")

	s.call(key, "snooze", object{"task_id": "T-1", "minutes": 120})
	p.Click("#refresh")
	p.See(".headline", "Nothing needs you", "No task is stalled")
	p.See(".aside", "Fix login · snoozed until Mon, Mar 4")
}

func aChangeOfPlan(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Free)
	stalled := object{"tasks": []object{row("T-1", "Fix login", "ada", 95)}}
	setPlan := func(plan tool.Plan) {
		if _, err := s.app.Accounts.SetPlan(t.Context(), s.clock.Now(), "team-free", plan); err != nil {
			t.Fatal(err)
		}
	}
	s.call(key, "watch", stalled)
	setPlan(tool.Pro)
	p := s.open(chromium, key)
	p.See("#boards", "Pro would have nudged ada")

	s.call(key, "watch", stalled)
	setPlan(tool.Free)
	p.Click("#refresh")
	p.See("#boards", "A nudge for ada was handed to the caller")
	p.See("#carried", "Steps: 1 handed to the caller · 1 would have been taken on Pro")

	setPlan(tool.Pro)
	s.call(key, "watch", object{"tasks": stalled["tasks"], "nudges_before_reassign": 0})
	s.call(key, "check_evidence", object{
		"handoff_id": "lead-7", "target": "crm", "artifact": 1, "required_facts": []string{"slot"}, "facts": []object{},
	})
	setPlan(tool.Free)
	p.Click("#refresh")
	p.See("#needs", "Nothing is being watched", "Fix login", "No backup can take it")
	p.See("#gates", "lead-7")
}

func outOfCalls(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{FreeLimit: new(1), StripePaymentLink: "https://buy.stripe.com/test"})
	s.clock.Set(time.Now())
	key := s.newKey(tool.Free)
	s.call(key, "watch", object{"tasks": []object{}})
	p := s.open(chromium, key)
	p.See("#needs", "calls are used up")
	p.See("#plan", "1 of 1 calls", "Upgrade to Pro")
	p.Shoot("out-of-calls")
}

func signingInAndOut(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	first, second, away := s.open(chromium, key), s.open(chromium, key), s.open(chromium, key)
	for _, p := range []browser.Tab{first, second, away} {
		p.See("#first-board", "Send your first task list")
	}
	if address := browser.Evaluate[string](first, "location.href"); strings.Contains(address, key) {
		t.Errorf("the key is still in the address: %s", address)
	}
	// A tab that is elsewhere hears no event, and still has the key in its own storage.
	away.Do(chromedp.Navigate(s.url + "/healthz"))
	browser.Evaluate[bool](first, `document.querySelector("#sign-out").click(), true`)
	second.See("#sign-in", "Open your boards")
	for _, p := range []browser.Tab{second, away} {
		p.Do(chromedp.Navigate(s.url))
		p.See("#sign-in", "Open your boards")
	}
}
