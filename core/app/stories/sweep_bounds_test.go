package stories

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

func TestASweepIsChargedForWhatItUses(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.change(func() { w.tasks = list(job("A", "ada", 0)) })
	r.schedule(0, w.hooks(), w.source())
	cost := func(minute float64) int64 {
		before := r.budget(minute).Used
		r.sweep(minute)
		return r.budget(minute).Used - before
	}
	cost(0)
	quiet := cost(10)
	w.change(func() { w.onRead = func() { r.clock.Set(at(20).Add(15 * time.Second)) } })
	slow, busy := cost(20), cost(60)
	if quiet < 5 || quiet > 12 || slow < quiet+199 || slow > quiet+201 || busy <= quiet+5 {
		t.Errorf("a quiet sweep cost %d, one of 15 seconds %d, and one with a step %d", quiet, slow, busy)
	}
}

func TestPastTheBudgetSweepsSlowDownAndThePersonIsToldOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		w.change(func() { w.tasks = list() })
		for _, name := range []string{"a", "b", "c"} {
			r.schedule(0, w.hooks(), w.source(), object{"board": name, "every_minutes": 1})
		}
		r.spend(0, 500_000)
		swept := func(minutes ...float64) (boards []int) {
			for _, minute := range minutes {
				boards = append(boards, r.rival().sweep(minute).Swept)
			}
			return boards
		}
		same(t, swept(0, 1, 14, 15, midnight, midnight+1), []int{3, 0, 0, 3, 3, 0})
		same(t, w.heard("person"), []string{"sweeps_slowed"})
		same(t, swept(midnight+day, midnight+day+1), []int{3, 3})

		// After a day within the budget, it is news again.
		r.spend(midnight+2*day, 240_000)
		same(t, swept(midnight+2*day, midnight+2*day+1), []int{3, 0})
		same(t, w.heard("person"), []string{"sweeps_slowed", "sweeps_slowed"})
	})
}

func TestTheDueWorkOfASpentAccountStaysWithinItsReserve(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, Accounts: accounts.Settings{ProBudget: new(400)}})
	w.answer("ada", http.StatusBadGateway)
	r.watch(0, stalled, w.hooks(), object{"board": "other"})
	w.change(func() { w.tasks = list() })
	r.schedule(0, w.source(), object{"every_minutes": 1, "person_webhook": w.url("person")})
	r.spend(0, 100_000)
	before := r.budget(0).Used
	r.sweepEvery(5, 0, midnight-5)
	between(t, "a day's due work", r.budget(midnight-1).Used-before, 50, 150)
	same(t, []int{len(w.to("ada")), len(w.to("person"))}, []int{6, 1})

	// With the reserve gone too, a retry and a sweep wait for midnight.
	r = onSQLite(t)
	r.watch(0, stalled, w.hooks(), object{"board": "other"})
	r.schedule(0, w.source())
	r.spend(0, 1_000_000)
	all := store.Addition{Sum: 120_000 * int64(budget.Unit)}
	_, err := r.items.Add(t.Context(), at(0), store.AccountKey(r.key.Account, "quota", at(0).Format(time.DateOnly), "reserve"), all)
	same(t, err, nil)
	w.answer("ada", http.StatusOK)
	same(t, []sweep.Summary{r.sweep(5), r.sweep(midnight - 1), r.sweep(midnight)}, []sweep.Summary{{}, {}, {Swept: 1, Delivered: 1}})
}

func TestTheSlowdownIsToldInThePersonsHours(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.change(func() { w.tasks = list() })
	r.schedule(0, w.hooks(), w.source(), fromMinute300)
	r.spend(0, 240_000)
	r.sweep(0)
	r.sweep(290)
	same(t, w.heard("person"), nil)
	same(t, r.sweep(300).Swept, 0)
	same(t, w.heard("person"), []string{"sweeps_slowed"})
}

func TestOneAccountsHangingSourcesHoldUpNoOther(t *testing.T) {
	crowd := onSQLite(t)
	other := *crowd
	var err error
	other.key, err = crowd.app.Accounts.CreateKey(t.Context(), at(0), accounts.KeyRequest{Plan: tool.Pro})
	same(t, err, nil)
	// The crowd's sources answer only once the other account's has been read. If that waits its turn, they time out.
	var sweeping atomic.Bool
	released := make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	hanging := sourceAt(t, func(reply http.ResponseWriter, request *http.Request) {
		if sweeping.Load() {
			select {
			case <-released:
			case <-request.Context().Done():
			}
		}
		fmt.Fprint(reply, "[]")
	})
	for n := range 300 {
		crowd.schedule(0, hanging, object{"board": fmt.Sprint(n)})
	}
	other.schedule(1, sourceAt(t, func(reply http.ResponseWriter, _ *http.Request) {
		if sweeping.Load() {
			release()
		}
		fmt.Fprint(reply, "[]")
	}))
	before := crowd.budget(2).Used
	sweeping.Store(true)
	summary := crowd.sweep(2)
	same(t, []int{summary.Swept, len(summary.Problems)}, []int{301, 0})
	if charged := crowd.budget(2).Used - before; charged < 300*5 {
		t.Errorf("300 sweeps at once were charged only %d", charged)
	}
}

func TestATimerWrittenByAClockThatWasAheadIsDueWithinItsPeriod(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		r.schedule(0, w.source(), object{"board": "daily", "every_minutes": day})
		r.schedule(0, w.source())
		same(t, r.sweep(0).Swept, 2)
		same(t, []int{r.sweep(180).Swept, r.sweep(1).Swept, r.sweep(2).Swept, r.sweep(11).Swept}, []int{1, 1, 0, 1})
		same(t, []int{r.sweep(20 * day).Swept, r.sweep(12).Swept, r.sweep(13).Swept}, []int{2, 2, 0})
		r.schedule(120, w.source(), object{"board": "saved ahead"})
		same(t, []int{r.sweep(14).Swept, r.sweep(15).Swept}, []int{1, 0})
	})
}

func TestAListThatCameByAClockThatWasAheadStillGrowsOld(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks())
	r.watch(20*day, list(job("A", "ada", 20*day)))
	r.sweepEvery(10, 0, 120)
	same(t, w.heard("person"), []string{"board_silent"})
}
