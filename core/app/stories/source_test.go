package stories

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// sourceAt serves a tracker, and returns it as schedule's argument.
func sourceAt(t *testing.T, handler http.HandlerFunc) object {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return object{"source": object{"url": server.URL}}
}

func (r *rig) watchSource(minute float64, arguments ...object) *watch.Result {
	r.t.Helper()
	return call[watch.Result](r, minute, "watch_source", arguments...)
}

func TestAPausedSourceIsReadOnlyWhenAskedFor(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		contains(t, r.refused(0, fault.NotFound, "watch_source").Message, "has no source", "schedule")
		saved := r.schedule(0, w.source(), object{"paused": true, "every_minutes": nil, "backup_agent": "cy", "nudges_before_reassign": 0})
		same(t, []any{saved.Paused, saved.NextSweepAt, len(saved.Warnings)}, []any{true, time.Time{}, 0})
		r.setPlan(1, tool.Free)
		r.refused(1, fault.ProRequired, "watch_source")
		r.setPlan(2, tool.Pro)
		same(t, r.sweep(60).Swept, 0)

		same(t, steps(r.watchSource(61, object{"dry_run": true})), said{"A": "would_reassign cy"})
		offer := r.watchSource(61, object{"brief": true}).Findings[0]
		same(t, []any{offer.To, offer.Delivery, offer.Call != nil}, []any{"cy", "caller", true})
		r.refused(62, fault.Invalid, "watch_source", stalled)
		w.answer("tracker", http.StatusBadGateway)
		contains(t, r.refused(63, fault.Invalid, "watch_source").Message, "source", "502")
	})
}

func TestACallPastTheQuotaFetchesNothing(t *testing.T) {
	r := onSQLite(t)
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, Accounts: accounts.Settings{ProLimit: new(1)}})
	var reads atomic.Int32
	source := sourceAt(t, func(reply http.ResponseWriter, _ *http.Request) {
		reads.Add(1)
		fmt.Fprint(reply, "[]")
	})
	r.schedule(0, source)
	r.refused(0, fault.QuotaExceeded, "schedule", source, object{"every_minutes": 5})
	r.refused(0, fault.QuotaExceeded, "watch_source")
	same(t, reads.Load(), 1)
}

func TestAnUnchangedListIsJudgedAtTheNewTime(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		var downloads atomic.Int32
		// B's time is relative, so it never grows older than the tracker says.
		body := encoded(t, list(job("A", "ada", 0), object{"id": "B", "status": "in_progress", "assignee": "bo", "idle_minutes": 5}))
		r.schedule(0, w.hooks(), sourceAt(t, func(reply http.ResponseWriter, request *http.Request) {
			if request.Header.Get("If-None-Match") == `"v1"` {
				reply.WriteHeader(http.StatusNotModified)
				return
			}
			downloads.Add(1)
			reply.Header().Set("ETag", `"v1"`)
			fmt.Fprint(reply, body)
		}))
		r.sweep(0)
		downloads.Store(0)
		r.rival().sweepEvery(10, 10, 70)
		same(t, []any{w.heard("ada"), len(w.to("others")), downloads.Load()}, []any{[]string{"nudge"}, 0, int32(0)})

		r.schedule(71, object{"every_minutes": 0})
		left, err := r.items.Query(t.Context(), at(71), store.Query{Partition: store.AccountPartition(r.key.Account), Prefix: "pages#"})
		same(t, []any{len(left), err}, []any{0, nil})
	})
}

func TestARateLimitPutsTheNextSweepOff(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks(), w.source(), object{"every_minutes": 1})
	limit := func(seconds string) {
		w.change(func() {
			w.status["tracker"], w.header = http.StatusTooManyRequests, http.Header{"Retry-After": {seconds}}
		})
	}
	limit("1800")
	same(t, []int{r.sweep(0).Swept, r.sweep(1).Swept, r.sweep(29).Swept}, []int{1, 0, 0})
	same(t, []any{r.boards(29)[0].Schedule.NextSweepAt, len(w.to("person"))}, []any{at(30), 0})
	same(t, r.refused(29, fault.Invalid, "watch_source").RetryAfter, 30*time.Minute)
	// A wait of hours is an outage already, with no need for a third failure.
	limit("36000")
	r.sweep(30)
	same(t, w.heard("person"), []string{"source_down"})
}

func TestNothingIsFreedByItsAbsenceFromAListCutShort(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	waiter := job("B", "ada", -90, object{"status": "blocked", "blocked_by": []string{"A"}})
	w.change(func() { w.tasks = list(job("A", "bo", 0, object{"stall_minutes": day}), waiter) })
	r.schedule(0, w.hooks(), w.source())
	r.sweep(0)
	w.change(func() { w.tasks = with(list(waiter), object{"has_more": true}) })
	r.sweepEvery(10, 10, 200)
	same(t, w.heard("ada"), nil)
	w.change(func() { w.tasks = list(waiter) })
	r.sweepEvery(10, 210, 270)
	same(t, w.heard("ada")[0], "nudge")
}

func TestAnAccountDeletedDuringItsSweepLeavesNothing(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks(), w.source())
	w.change(func() {
		w.header.Set("ETag", `"v1"`)
		w.onRead = func() {
			if _, err := r.app.Accounts.Delete(t.Context(), at(0), r.key.Account); err != nil {
				t.Error(err)
			}
		}
	})
	r.sweep(0)
	left, err := r.items.Query(t.Context(), at(0), store.Query{Partition: store.AccountPartition(r.key.Account)})
	same(t, []any{len(left), err, len(w.to("ada"))}, []any{0, nil, 0})
}
