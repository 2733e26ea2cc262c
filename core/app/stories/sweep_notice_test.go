package stories

import (
	"net/http"
	"testing"
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// fromMinute300 lets the person be asked for one hour a day.
var fromMinute300 = object{"person_hours": at(300).Format("15:04") + "-" + at(360).Format("15:04")}

func (r *rig) notice(minute float64) board.Notice {
	r.t.Helper()
	caller := tool.Caller{Account: r.key.Account, Plan: tool.Pro}
	b, err := board.New(store.Records{Items: r.items}, r.app.Accounts).Load(r.t.Context(), at(minute), caller, board.DefaultName)
	if err != nil {
		r.t.Fatal(err)
	}
	return b.Notice
}

func TestANoticeStandsWithNoRouteAndIsToldOnceThereIsOne(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0)
	r.watch(5, stalled)
	r.sweepEvery(10, 130, 150)
	notice := r.notice(150)
	same(t, []any{notice.Why, notice.Since, notice.At, len(r.actions(150))}, []any{board.WhyBoardSilent, at(5), time.Time{}, 1})
	r.schedule(185, object{"person_webhook": w.url("person")})
	r.sweepEvery(10, 185, 300)
	same(t, w.heard("person"), []string{"board_silent"})
	contains(t, w.to("person")[0].steps[0].Message, "no task list for 3 hours")
}

func TestANoticeWaitsForThePersonsHours(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks(), w.source(), fromMinute300)
	w.answer("tracker", http.StatusBadGateway)
	r.sweepEvery(10, 0, 290)
	notice := r.notice(290)
	same(t, []any{notice.Why, notice.Since, len(w.to("person"))}, []any{board.WhySourceDown, at(0), 0})
	contains(t, notice.Message, "502")
	r.sweepEvery(10, 300, 400)
	same(t, w.heard("person"), []string{"source_down"})
}

func TestABoardThatIsSweptOnlyAtNightStillReachesThePerson(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.change(func() { w.tasks = list(job("A", "", -90)) })
	r.schedule(0, w.hooks(), w.source(), fromMinute300, object{"every_minutes": day})
	same(t, []int{r.sweep(0).Swept, r.sweep(299).Swept, len(w.to("person")), r.sweep(300).Swept}, []int{1, 0, 0, 1})
	same(t, w.heard("person"), []string{"no_assignee"})
}

func TestARateLimitedBoardWakesToTellThePersonAndReadsNothing(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks(), w.source(), fromMinute300)
	w.change(func() {
		w.status["tracker"], w.header = http.StatusTooManyRequests, http.Header{"Retry-After": {"36000"}}
	})
	r.sweep(0)
	w.change(func() { w.onRead = func() { t.Error("the source was read before its time") } })
	r.sweepEvery(10, 10, 590)
	same(t, w.heard("person"), []string{"source_down"})
	w.change(func() { w.onRead = nil })
	same(t, r.sweep(600).Swept, 1)
}

func TestACallerThatCannotReadItsListTellsThePersonOncePerOutage(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	fail := func(minute float64) {
		settings := board.Settings{PersonWebhook: w.url("person")}
		caller, err := r.app.Table.Identify(t.Context(), r.key.Key, "")
		same(t, err, nil)
		pass := &watch.Pass{Now: at(minute), Sight: watch.Unreadable(at(minute), "bd exited 3"), Settings: settings, Unattended: true}
		pass.Board, err = r.app.Boards.Load(t.Context(), pass.Now, caller, board.DefaultName)
		same(t, err, nil)
		_, err = r.app.Watch.Run(t.Context(), pass)
		same(t, err, nil)
	}
	fail(0)
	fail(1)
	same(t, w.heard("person"), []string{"source_down"})
	contains(t, w.to("person")[0].steps[0].Message, "bd exited 3")
	r.watch(2, list())
	same(t, r.notice(2), board.Notice{})
	fail(3)
	same(t, len(w.to("person")), 2)
}
