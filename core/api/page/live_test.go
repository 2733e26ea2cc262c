package page_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"handoffwatch/core/api/page"
	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/browser"
)

// newLaptop is a site as a watcher serves it, with what that knows of each board.
func newLaptop(t *testing.T, known object) (s *site, key string) {
	local := &page.Local{Read: func([]string) any { return known }}
	s = newSiteWith(t, accounts.Settings{}, func(a *app.App) http.Handler { return a.HandlerWith(local) })
	made, err := s.app.Accounts.CreateKey(t.Context(), s.clock.Now(), accounts.KeyRequest{Account: accounts.LocalID})
	if err != nil {
		t.Fatal(err)
	}
	local.Key = made.Key
	return s, made.Key
}

// ownerless is a list in which each of some tasks needs the person at once.
func ownerless(numbers ...int) object {
	tasks := []object{}
	for _, n := range numbers {
		tasks = append(tasks, row(fmt.Sprint("T-", n), fmt.Sprint("Job ", n), "", 95))
	}
	return object{"tasks": tasks}
}

func want[T comparable](t *testing.T, p browser.Tab, expression string, value T) {
	t.Helper()
	if got := browser.Evaluate[T](p, expression); got != value {
		t.Errorf("%s is %v, want %v", expression, got, value)
	}
}

func typingOutlastsAnyRefresh(t *testing.T, chromium browser.Chromium) {
	for _, width := range []int64{1280, 360} {
		s, key := newLaptop(t, object{})
		s.call(key, "watch", ownerless(1, 2, 3, 4, 5, 6, 7))
		p := s.open(chromium, key)
		p.Do(chromedp.EmulateViewport(width, 500))
		p.See(".headline", "7 things need you")
		p.Click("#needs li:nth-child(5) summary")
		p.Click(`#needs li:nth-child(5) [name="note"]`)
		p.Do(chromedp.KeyEvent("Use staging" + kb.ArrowLeft))
		const where = `[document.activeElement.value, document.activeElement.selectionStart, ` +
			`Math.round(document.activeElement.getBoundingClientRect().top / 4)].join()`
		before := browser.Evaluate[string](p, where)

		// One question above it is answered here, one elsewhere, and a new one comes.
		browser.Evaluate[bool](p, `document.querySelector('#needs button[value="mine"]').click(), true`)
		p.See(".headline", "6 things need you")
		s.call(key, "answer", object{"task_id": "T-2", "choice": "mine"})
		s.call(key, "check_in", object{"agent": "ada", "state": "needs_person"})
		p.See("#needs li", "ada waits for you")
		s.call(key, "watch", ownerless(1, 2, 3, 4, 5, 6, 7, 8, 9))
		p.See(".headline", "8 things need you")
		want(t, p, where, before)

		p.Do(chromedp.Reload())
		p.See(".headline", "8 things need you")
		want(t, p, `[...document.querySelectorAll('[name="note"]')].map((note) => note.value).join()`, ",,Use staging,,,,")
	}
}

func undoingAndMistakes(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	s.call(key, "watch", ownerless(1, 2))
	p := s.open(chromium, key)
	p.InZone("Asia/Tokyo")
	p.Do(chromedp.EmulateViewport(360, 640))
	p.Click(`#needs button[value="ignore"]`)
	p.See("#answered", "is ignored")
	p.Click("#answered .undo")
	p.See(".headline", "2 things need you")

	p.Click(`#needs button[value="snooze"]`)
	p.See("#answered", "snoozed until Tue, Mar 5, 6:00")
	p.See(".aside", "snoozed until Tue, Mar 5, 6:00")
	p.Shoot("undo-phone")
	p.Click("#answered .quiet")
	p.Click(".aside .undo")
	p.See(".headline", "2 things need you")

	p.Click(`#needs button[value="give"]`)
	p.See("#needs .error", "Name the agent that should take the task.")
	s.call(key, "snooze", object{"task_id": "T-2", "minutes": 60})
	s.call(key, "watch", object{"tasks": []object{{"id": "T-1", "status": "done"}, {"id": "T-2", "status": "done"}}})
	p.Click(`#needs button[value="mine"]`)
	p.See("#answered", "This question is over: the task is finished.")
	p.See(".headline", "Nothing needs you")
	want(t, p, `document.querySelector(".aside") === null`, true)
}

func aDeploymentFollowsWithNoCalls(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Free)
	s.call(key, "watch", ownerless())
	p := s.open(chromium, key)
	p.See("#plan", "2 of 500 calls")
	// The browser's clock is hurried, and its notifications are kept.
	browser.Evaluate[bool](p, `{
		const wait = setTimeout;
		Object.assign(window, { waits: [], told: [], setTimeout: (then, ms) => wait(then, ms > 5000 ? (waits.push(ms), 100) : ms) });
		window.Notification = class { static permission = "granted"; constructor(title) { told.push(title); } };
		document.dispatchEvent(new Event("visibilitychange"));
	}`)
	s.call(key, "watch", ownerless(1))
	p.See(".headline", "1 thing needs you")
	p.See("#report", "What needs you has changed since")
	want(t, p, "document.title", "(1) 1 thing needs you · Handoff Watch")

	// What comes up in the quiet hours is shown at once, and told when they end.
	quiet := ownerless(1, 2)
	quiet["person_hours"] = "12:00-13:00"
	s.call(key, "watch", quiet)
	p.See("#needs", "Job 2")
	want(t, p, "told.join()", "Job 1")
	s.clock.Advance(3*time.Hour + time.Minute)
	p.See("#needs", "noticed 3 h 1 min ago")
	p.See("#boards", "idle 4 h 36 min")
	want(t, p, "told.join()", "Job 1,Job 2")
	want(t, p, "waits.length > 1 && waits.every((ms) => ms < 55_000)", true)

	// A tab that nobody looks at, and that may not notify, asks for nothing.
	want(t, p, `import("/assets/follow.js").then(({ pause }) => {
		Object.defineProperty(document, "hidden", { value: true });
		const notifying = pause({});
		Notification.permission = "denied";
		return notifying + " " + pause({});
	})`, "120000 null")
	if usage, _ := s.call(key, "usage", nil).(*accounts.Usage); usage.Used != 4 {
		t.Errorf("%d calls were counted, want three of watch and the first report", usage.Used)
	}
}

func theBudgetIsLeftToTheAgents(t *testing.T, chromium browser.Chromium) {
	const limit = 1000
	s := newSite(t, accounts.Settings{FreeBudget: new(limit)})
	key := s.newKey(tool.Free)
	// At nine in the morning the agents' share is half of the day's budget.
	for n := 0; ; n++ {
		if usage, _ := s.call(key, "usage", nil).(*accounts.Usage); usage.Budget.Remaining < limit/2 {
			break
		}
		s.call(key, "watch", object{"tasks": []object{row(fmt.Sprint("T-", n), "Going well", "ada", 1)}})
	}
	p := s.open(chromium, key)
	p.See(".headline", "Nothing needed you at the last look")
	p.See(".stale", "This page has paused")

	s.call(key, "watch", ownerless(1))
	const readings = `new Promise((resolve) => {
		const [asked, send] = [[], fetch];
		window.fetch = (path, ...rest) => (asked.push(path), send(path, ...rest));
		document.dispatchEvent(new Event("visibilitychange"));
		setTimeout(() => resolve(asked.includes("/v1/boards")));
	})`
	want(t, p, readings, false)
	p.Click("#refresh")
	p.See(".headline", "1 thing needs you")

	s.clock.Advance(15 * time.Hour)
	p.Click("#refresh")
	p.See(".headline", "Updates each minute")
	want(t, p, readings, true)
}

// The day begins at midnight UTC, as in Tokyo, where no unused hours lie before it.
func aFreeAccountsWorkingDay(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	began := s.clock.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)
	s.clock.Set(began)
	key := s.newKey(tool.Free)
	for reading := 0; s.clock.Advance(50*time.Second).Sub(began) < 9*time.Hour; reading++ {
		var tasks []object
		for n := range 200 {
			task := row(fmt.Sprint("T-", n), fmt.Sprint("Move the saved cards to the new vault, part ", n), fmt.Sprint("agent-", n%7), 5)
			if n%10 == 0 {
				task["idle_minutes"] = 90 + int(s.clock.Now().Sub(began).Minutes())
			}
			tasks = append(tasks, task)
		}
		if reading%3 < 2 {
			s.post(key, "watch", object{"board": fmt.Sprint(reading % 3), "tasks": tasks})
		}
		s.post(key, "boards", object{"live": true})
	}
	s.open(chromium, key).See(".headline", "40 things need you", "Updates each minute")
}

func aSourcesErrorChanges(t *testing.T, chromium browser.Chromium) {
	var status atomic.Int32
	status.Store(http.StatusOK)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
		_, _ = io.WriteString(w, `[]`)
	}))
	defer source.Close()
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	person, _ := receiver(t, http.StatusOK)
	s.call(key, "schedule", object{"every_minutes": 5, "source": object{"url": source.URL}, "person_webhook": person})
	for _, next := range []int32{200, 500, 500, 500, 500, 403} {
		status.Store(next)
		s.sweep()
		s.clock.Advance(5 * time.Minute)
	}
	p := s.open(chromium, key)
	p.See("#needs", "403")
	shown := p.Text("#needs") + p.Text("#boards")
	if strings.Count(shown, "403") != 1 || strings.Count(shown, "cannot be read") != 1 || strings.Contains(shown, "500") {
		t.Errorf("the page shows:\n%s", shown)
	}
}

// chartIsReadable wants a scale, dates with a month that do not overlap, and every column of the table on the screen.
func chartIsReadable(t *testing.T, p browser.Tab) {
	t.Helper()
	p.See(".chart .scale", "0")
	p.See(".chart .days", "Mar")
	want(t, p, `[...document.querySelectorAll(".chart .date")].map((date) => date.getBoundingClientRect())
		.every((box, i, all) => box.right <= (all[i + 1]?.left ?? innerWidth))`, true)
	want(t, p, `((box) => box.scrollWidth <= box.clientWidth)(document.querySelector("#week .scroll"))`, true)
}
