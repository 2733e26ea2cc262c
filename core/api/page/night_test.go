package page_test

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"handoffwatch/core/service/agents"
	"handoffwatch/scripts/test/env/browser"
)

const (
	firstSession  = "1a2b3c4d-71c0-4e2a-8d55-0b6f3a9e41c7"
	secondSession = "5e6f7a8b-2d94-4b07-9c13-e8a5d0c67f20"
)

// playNight plays seven invented hours of the board "shop". One session meets an error and is revived, and the other ends at a prompt.
func (s *site) playNight(key string) (tasks []object) {
	var read []string
	checkIn := func(session, task, state string) {
		said := object{"board": "shop", "agent": "claude", "session": session, "task_id": task, "state": state, "ack": read}
		result, _ := s.call(key, "check_in", said).(*agents.Result)
		for _, message := range result.Messages {
			read = append(read, message.ID)
		}
	}
	firstStates := map[int]string{15: "errored", 16: "errored", 17: "errored", 30: "idle", 31: "idle"}
	secondStates := map[int]string{42: "needs_person"}
	for slot := range 43 {
		if slot > 0 {
			s.clock.Advance(10 * time.Minute)
		}
		checkIn(firstSession, "PAY-7", cmp.Or(firstStates[slot], "working"))
		tasks = []object{row("PAY-7", "Migrate saved cards", "claude", 30)}
		if slot > 10 {
			checkIn(secondSession, "PAY-8", cmp.Or(secondStates[slot], "working"))
			tasks = append(tasks, row("PAY-8", "Retry refund webhooks", "claude", 30))
		}
		if slot > 40 {
			tasks = append(tasks, row("PAY-9", "Choose the ledger's database", "", 95), row("PAY-4", "Write the guide", "codex", 95))
		}
		s.call(key, "watch", object{"board": "shop", "tasks": tasks})
	}
	return tasks
}

func aNightOnALaptop(t *testing.T, chromium browser.Chromium) {
	const markup = "Blocked: <b>Postgres</b> or SQLite?"
	s, key := newLaptop(t, object{"shop": object{
		"last_pass": "2047-03-04T16:00:00Z", "titles": object{"PAY-7": "Migrate saved cards", "PAY-8": "Retry refund webhooks"},
		"said": object{"constructor": object{"agent": "bo", "words": markup, "at": "2047-03-04T15:00:00Z"}},
		"sessions": []object{
			{"session": firstSession, "agent": "claude", "words": "The vault is ready. Next I move the cards.", "at": "2047-03-04T14:00:00Z"},
			{"session": secondSession, "agent": "claude", "request": object{"id": "r", "command": "rm -rf build &&\n  make test <cases.txt"}},
		},
	}})
	tasks := s.playNight(key)
	p := chromium.Open(t, s.url+"/healthz")
	p.InZone("Pacific/Honolulu") // There those hours are a night.
	p.Prefer("light")
	p.Do(chromedp.Navigate(s.url + "/#key=" + key))
	p.See("#needs", "Retry refund webhooks", "rm -rf build &&\n  make test <cases.txt", "Allow", "Deny")
	p.See("#boards", "Last pass just now", "The last 8 hours", "10:10", "holds “Migrate saved cards”", "The vault is ready.")
	strips := browser.Evaluate[string](p, `[...document.querySelectorAll(".session .strip")].map((strip) => strip.ariaLabel).join("\n")`)
	if !regexp.MustCompile(`working for about 6 h.*, stalled for about 40 min.*, 2 revives`).MatchString(strips) {
		t.Errorf("the sessions' strips read:\n%s", strips)
	}
	p.See("#report", "only shown on this machine")
	for _, word := range []string{"caller", "operator", "Pro", "calls today", "As of"} {
		if strings.Contains(p.Text("body"), word) {
			t.Errorf("the page of a laptop speaks of %q", word)
		}
	}
	p.Shoot("page")

	tasks = append(tasks, row("constructor", "Pick a queue", "", 95), row("toString", "Pick a cache", "", 95))
	s.call(key, "watch", object{"board": "shop", "tasks": tasks})
	p.See("#needs", "Pick a cache", "bo said 1 h ago", markup)
	p.See("#report", "4 tasks still need a person")
	p.FitsAPhone("night")
}
