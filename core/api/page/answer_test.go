package page_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/browser"
)

// wantAnswers compares the logged answers, oldest first.
func (s *site) wantAnswers(key string, want ...string) {
	s.t.Helper()
	page, _ := s.call(key, "actions", object{}).(*history.Actions)
	var got []string
	for _, action := range slices.Backward(page.Actions) {
		if action.Choice != "" {
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(action.TaskID, action.Choice, action.To, action.By, action.Note)), " "))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("the answers (-want +got)\n%s", diff)
	}
}

func answeringFromThePage(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	var tasks []object
	for n := range 5 {
		tasks = append(tasks, row(fmt.Sprint("T-", n), fmt.Sprint("Job ", n), "ada", 95))
	}
	s.call(key, "watch", object{"tasks": tasks, "nudges_before_reassign": 0, "default_holder": "ada", "person_hours": "00:00-23:59"})
	worker, err := s.app.Accounts.CreateKey(t.Context(), s.clock.Now(), accounts.KeyRequest{Account: "team-pro", Role: tool.Worker})
	if err != nil {
		t.Fatal(err)
	}
	locked := s.open(chromium, worker.Key)
	locked.See("#needs", "Sign in with a supervisor key")
	if locked.Text(".choices") != "" {
		t.Error("a worker is offered buttons that would be refused")
	}

	p := s.open(chromium, key)
	p.See(".rules", "Default holder: ada", "You are asked 00:00-23:59")
	p.Click(`#needs button[value="mine"]`)
	p.See("#answered", "Job 0", "is yours")
	p.See(".headline", "4 things need you")

	p.Click(`#needs button[value="give"]`)
	p.Do(chromedp.KeyEvent("ada" + kb.Enter))
	p.See("#needs .error", "already holds this task")
	p.Fill(`#needs [name="to"]`, "cy")
	p.Fill(`#needs [name="by"]`, "pat")
	p.Click(`#needs button[value="give"]`)
	p.See("#answered", "offered to cy", "Add this task for them in your tracker")
	p.Shoot("answered")

	p.FitsAPhone("answering")
	p.Fill(`#needs [name="note"]`, "Use staging")
	for i, choice := range []string{"nudge", "snooze", "ignore"} {
		p.Click(`#needs button[value="` + choice + `"]`)
		p.See("#answered", fmt.Sprint("Job ", i+2))
	}
	p.See(".headline", "Nothing needs you")
	p.See(".aside", "Job 0 · with a person until", "Job 3 · snoozed until", "Job 4 · ignored until it moves · by pat")
	s.wantAnswers(key, "T-0 mine", "T-1 give cy pat", "T-2 nudge pat Use staging", "T-3 snooze pat", "T-4 ignore pat")
}

func answeringFromALink(t *testing.T, chromium browser.Chromium) {
	const markup = `<img src=x onerror=alert(1)>`
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	person, heard := receiver(t, http.StatusOK)
	long := strings.Repeat("W", 150)
	s.call(key, "watch", object{"nudges_before_reassign": 0, "person_webhook": person, "tasks": []object{
		row("T-1", "Retry failed refund webhooks", "tester", 200), row("T-2", markup+long, long, 95),
	}})
	links := regexp.MustCompile(`http://[^"]*/a/[\w-]+`).FindAllString(<-heard, -1)
	links = slices.Compact(links)

	p := chromium.Open(t, links[0])
	p.Prefer("light")
	p.Shoot("link")
	p.Do(chromedp.EmulateViewport(360, 640))
	p.Shoot("link-closed-phone")
	p.FitsAPhone("link")
	p.See("main", "Retry failed refund webhooks", "Nudge tester again")
	p.Fill("#by", "pat")
	p.Fill("#minutes", "240")
	p.Click(`button[value="give"]`)
	p.See(".notice", "Name the agent that should take the task.")
	if got := browser.Evaluate[string](p, `by.value + " " + minutes.value`); got != "pat 240" {
		t.Errorf("the form now holds %q", got)
	}
	s.wantAnswers(key)
	p.Click("#to")
	p.Do(chromedp.KeyEvent("cy" + kb.Enter))
	p.See("main", "Answered", "offered to cy", "Add this task for them")
	p.FitsAPhone("link-answered")
	p.Do(chromedp.Navigate(links[0]))
	p.See("main", "Already answered", "pat gave the task to cy")

	p.InZone("Asia/Tokyo")
	p.Do(chromedp.Navigate(links[1]))
	p.See("h1", markup)
	p.FitsAPhone("link-hostile")
	p.Fill("#minutes", "60")
	p.Click(`button[value="snooze"]`)
	p.See("main", "snoozed until Mon, Mar 4, 7:00")
	p.Click(`button[value="undo"]`)
	p.See("main", "Undone")
	s.wantAnswers(key, "T-1 give cy pat", "T-2 snooze pat", "T-2 undo pat")
}
