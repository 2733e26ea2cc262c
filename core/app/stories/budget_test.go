package stories

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// midnight is the first one of the stories, in minutes.
const midnight = 15 * 60

func (r *rig) budget(minute float64) accounts.Budget {
	r.t.Helper()
	return *call[accounts.Usage](r, minute, "usage").Budget
}

// spend charges the account so many units.
func (r *rig) spend(minute float64, units int) {
	r.t.Helper()
	ctx, bill := budget.Open(r.t.Context(), budget.Runner{Stopwatch: r.clock.Now}, budget.Cost(units)*budget.Unit)
	_, err := r.app.Accounts.Lookup(ctx, at(minute), r.key.Account)
	same(r.t, err, nil)
	same(r.t, bill.Close(ctx), nil)
}

func between[N int | int64](t *testing.T, what string, got, least, most N) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: got %d, want %d to %d", what, got, least, most)
	}
}

// unheld is a list whose one task, A, is a question for the person at once.
var unheld = list(job("A", "", -90))

func TestASpentAccountIsRefusedWithNoReadOfItsBoardsUntilItsDebtIsPaid(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		seen := &counted{Items: items}
		r := newRig(t, seen, tool.Free)
		r.watch(0, stalled)
		r.spend(0, 25_000)
		for _, declared := range app.Declarations() {
			seen.requests = nil
			if declared.Spent == tool.Refuses {
				same(t, r.rival().refused(1, fault.QuotaExceeded, declared.Name).RetryAfter, (midnight+day-1)*time.Minute)
			}
			if asked := strings.Join(seen.requests, ", "); strings.Contains(asked, "board") || strings.Contains(asked, "query") {
				t.Errorf("%s asked the store: %s", declared.Name, asked)
			}
		}
		spent := r.budget(1)
		same(t, spent.Remaining, 0)
		between(t, "used, with the refusals", spent.Used, 25_040, 25_100)

		r.rival().refused(midnight, fault.QuotaExceeded, "watch", stalled)
		between(t, "used on the next day", r.rival().budget(midnight).Used, 15_040, 15_110)
		r.rival().watch(midnight+day, stalled)
		between(t, "used on the third", r.rival().budget(midnight+day).Used, 5040, 5150)
		between(t, "used on the fourth", r.rival().budget(midnight+2*day).Used, 0, 0)
	})
}

func TestADebtIsPaidOnDaysWithNoRequestToo(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.spend(0, 45_000)
	between(t, "used after four days", r.rival().budget(4*day).Used, 5000, 5005)
}

func TestAnUpgradeLiftsASpentBudgetAndLosingProLeavesNoDebt(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.spend(0, 100_000)
	r.refused(0, fault.QuotaExceeded, "watch", stalled)
	r.setPlan(0, tool.Pro)
	r.watch(0, stalled)
	r.setPlan(1, tool.Free)
	same(t, r.refused(1, fault.QuotaExceeded, "watch", stalled).RetryAfter, (midnight-1)*time.Minute)
	same(t, r.budget(midnight), accounts.Budget{Limit: 10_000, Remaining: 10_000})
}

// noisyJobs have ids of 600 bytes, which hardly compress.
func noisyJobs(since float64) []object {
	tasks := make([]object, 200)
	for i := range tasks {
		var id strings.Builder
		for range 200 {
			id.WriteRune(0x4E00 + rand.Int32N(20_000))
		}
		tasks[i] = job(id.String(), "ada", since)
	}
	return tasks
}

func TestABoardThatNeverExpiresPaysForItsKeeping(t *testing.T) {
	// The board takes about 200 KB and its list 100 KB, and 100 KB cost about 45 units for 30 days.
	for name, c := range map[string]struct {
		schedule    object
		least, most int64
	}{
		"swept":                       {object{"every_minutes": 60}, 110, 150},
		"with a list that none reads": {object{"every_minutes": 60, "silent_after_minutes": 100 * day}, 110, 150},
		"paused":                      {object{"paused": true}, 70, 100},
	} {
		costAfter := func(days float64) int64 {
			r, w := onSQLite(t), newWorld(t)
			r.schedule(0, w.hooks(), c.schedule)
			r.watch(0, list(noisyJobs(-90)...))
			r.sweep(0)
			r.sweep(days * day)
			return r.budget(days * day).Used
		}
		between(t, "29 more days, "+name, costAfter(30)-costAfter(1), c.least, c.most)
	}
}

func TestAPausedBoardIsChargedDailyHoweverOftenItIsSaved(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	for _, minute := range []float64{0, day - 1} {
		r.schedule(minute, w.source(), object{"paused": true})
	}
	same(t, []int{len(r.dueKeys(day - 1)), len(r.dueKeys(day)), r.sweep(day).Swept}, []int{0, 1, 0})
	same(t, []int{len(r.dueKeys(2*day - 1)), len(r.dueKeys(2 * day))}, []int{0, 1})
}

func TestLargeWorkThatDoesNotFitIsRefusedAndSmallWorkGoesOn(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		tasks := noisyJobs(-90)
		r.spend(0, 239_800)
		contains(t, r.refused(0, fault.QuotaExceeded, "watch", list(tasks...)).Message, "Nothing was stored")
		same(t, len(r.actions(0)), 0)
		r.watch(0, stalled)
		between(t, "what is left", r.budget(0).Remaining, 100, 200)
		same(t, len(r.watch(midnight, list(tasks...)).Findings), 200)
	})
}

func TestOnlyTheAnswerToAnOpenQuestionWorksWhenAllIsSpent(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.app = app.New(app.Config{
		Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, PublicURL: "https://example.com", Accounts: accounts.Settings{ProLimit: new(1)},
	})
	r.watch(0, list(job("A", "", -90), job("B", "", -90), job("C", "", -90), job("D", "ada", -90)), object{"person_webhook": w.url("person")})
	call[answers.Result](r, 0, "answer", object{"task_id": "B", "choice": "mine"})
	r.spend(0, 10_000_000)
	before := r.budget(1).Used
	call[answers.Result](r, 1, "answer", object{"task_id": "C", "choice": "mine"})
	r.refused(1, fault.QuotaExceeded, "answer", object{"task_id": "D", "choice": "mine"})
	link := regexp.MustCompile(`/a/[\w-]+`).FindString(w.to("person")[0].body)
	post := func() int {
		reply := httptest.NewRecorder()
		r.app.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodPost, link, strings.NewReader("choice=mine")))
		return reply.Code
	}
	same(t, []int{post(), post()}, []int{http.StatusOK, http.StatusGone})
	between(t, "their cost", r.budget(1).Used-before, 20, 60)
}

func TestTheReserveBoundsAnswersThatLeadNowhere(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.watch(0, unheld)
	r.spend(0, 100_000)
	tries := 0
	for ; tries < 5000; tries++ {
		if _, err := r.try(0, "answer", object{"task_id": "none", "choice": "mine"}); fault.Is(err, fault.QuotaExceeded) {
			break
		}
	}
	between(t, "tries", tries, 1000, 2000)
	call[answers.Result](r, midnight, "answer", object{"task_id": "A", "choice": "mine"})
}

func TestTheReserveBoundsALinkThatIsOpenedAgainAndAgain(t *testing.T) {
	seen := &counted{Items: env.SQLite(t)}
	r, w := newRig(t, seen, tool.Pro), newWorld(t)
	r.app = app.New(app.Config{
		Items: seen, Clock: r.clock.Now, AllowLocalURLs: true, PublicURL: "https://example.com", Accounts: accounts.Settings{ProBudget: new(100)},
	})
	r.watch(0, unheld, object{"person_webhook": w.url("person")})
	r.spend(0, 1000)
	link, handler := regexp.MustCompile(`/a/[\w-]+`).FindString(w.to("person")[0].body), r.app.Handler()
	open := func() int {
		seen.requests = nil
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, link, http.NoBody))
		return reply.Code
	}
	opened := 0
	for opened < 2000 && open() == http.StatusOK {
		opened++
	}
	between(t, "times that it opened", opened, 500, 1500)
	same(t, open(), http.StatusTooManyRequests)
	if asked := strings.Join(seen.requests, ", "); strings.Contains(asked, "log") || strings.Contains(asked, "query") {
		t.Errorf("the refusal asked the store: %s", asked)
	}

	// Whoever did that may hold a key, so its owner must still be able to find and end it.
	for _, route := range [][2]string{{http.MethodGet, rest.OwnKeysPath}, {http.MethodDelete, rest.OwnKeysPath + "/" + r.key.ID}} {
		request, reply := httptest.NewRequest(route[0], route[1], http.NoBody), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+r.key.Key)
		handler.ServeHTTP(reply, request)
		same(t, reply.Code, http.StatusOK)
		contains(t, reply.Body.String(), r.key.ID)
	}
	r.clock.Set(at(midnight))
	same(t, open(), http.StatusOK)
}

func TestTheCommandsOwnAccountHasNoBudget(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, Accounts: accounts.Settings{ProBudget: new(1)}})
	var err error
	r.key, err = r.app.Accounts.CreateKey(t.Context(), at(0), accounts.KeyRequest{Account: accounts.LocalID})
	same(t, err, nil)
	r.schedule(0, w.hooks(), w.source(), object{"every_minutes": 1})
	for minute := range 3 {
		r.watch(float64(minute), stalled)
		same(t, r.sweep(float64(minute)).Swept, 1)
	}
	same(t, call[accounts.Usage](r, 3, "usage").Budget, nil)
}

func TestCheckInsArePacedByTheSessionsOfAllBoards(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	var due [5]float64
	for calls := 0; ; calls++ {
		next := 0
		for board := range due {
			if due[board] < due[next] {
				next = board
			}
		}
		if due[next] >= day-1 {
			between(t, "check-ins of the day's 400", calls, 380, 400)
			return
		}
		heard := call[agents.Result](r, midnight+due[next], "check_in", object{"agent": "ada", "board": fmt.Sprint(next)})
		if due[next] += float64(heard.NextCheckInSeconds) / 60; calls > 5 && heard.NextCheckInSeconds > 25*60 {
			t.Fatalf("check-in %d was told to wait %d s, where 18 minutes is the even pace", calls, heard.NextCheckInSeconds)
		}
	}
}

func TestASessionThatHasEndedSlowsNoOtherAndALowBudgetDoes(t *testing.T) {
	r := onSQLite(t)
	pace := func() int { return call[agents.Result](r, 0, "check_in", object{"agent": "ada"}).NextCheckInSeconds }
	for n := range 100 {
		for _, state := range []string{"working", "idle", "ended", "ended"} {
			call[agents.Result](r, 0, "check_in", object{"agent": "bo", "board": "other", "session": fmt.Sprint(n), "state": state})
		}
	}
	same(t, pace(), 60)
	r.spend(0, int(r.budget(0).Remaining)-100)
	between(t, "the pace with 100 units left", pace(), 40*60, 120*60)
}
