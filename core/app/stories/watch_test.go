package stories

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestRacingProcessesTakeEachStepOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w, nudges := newWorld(t), atomic.Int32{}
		r.race(16, func(_ int, process *rig) {
			if result := process.watch(0, stalled, w.hooks()); result.Findings[0].Action == ladder.Nudge {
				nudges.Add(1)
			}
		})
		same(t, []int{int(nudges.Load()), len(r.actions(0)), len(w.to("ada"))}, []int{1, 1, 1})
	})
}

// counted passes every request on to a real store.
type counted struct {
	store.Items
	mutex    sync.Mutex
	requests []string
}

func (c *counted) note(request string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.requests = append(c.requests, request)
}

func (c *counted) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	c.note("get " + key.Kind())
	return c.Items.Get(ctx, now, key)
}

func (c *counted) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	c.note("query " + store.Key{Sort: query.Prefix}.Kind())
	return c.Items.Query(ctx, now, query)
}

func (c *counted) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	c.note("commit " + strconv.Itoa(len(writes)))
	return c.Items.Commit(ctx, now, writes)
}

func (c *counted) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	c.note("add")
	return c.Items.Add(ctx, now, key, addition)
}

func TestAQuietWatchMakesTwoRequestsWhileBusyTasksMove(t *testing.T) {
	items := &counted{Items: env.SQLite(t)}
	r := newRig(t, items, tool.Pro)
	board := func(minute float64) object {
		return with(list(job("A", "ada", -90), job("B", "bo", minute), job("loop", "di", minute, object{"failures": 3 + minute*10})),
			object{"require_verification": true, "backup_agent": "cy", "nudges_before_reassign": 0})
	}
	r.watch(0, board(0))
	for _, minute := range []float64{0.1, 0.2} {
		items.requests = nil
		r.watch(minute, board(minute))
		same(t, items.requests, []string{"query board", "add"})
	}
}

func TestABadCallNamesEveryMistakeAndStoresNothing(t *testing.T) {
	r := onSQLite(t)
	refusal := r.refused(0, fault.Invalid, "watch", object{
		"tasks": 7, "board": " ", "stall_minutes": 6e6, "fail_limit": 0, "nudges_before_reassign": 1.5,
		"cooldown_minutes": 0.5, "max_wait_minutes": "soon",
		"webhooks": object{"ada": "ftp://s3cret", "@Bo": "https://a.example/1", "bo": "https://a.example/2"}, "person_webhook": "s3cret",
		"status_map": object{"QA": "testing-ish"}, "timezone": "Mars/Olympus", "dry_run": "maybe",
	})
	var paths []string
	for _, field := range refusal.Fields {
		paths = append(paths, field.Path)
	}
	slices.Sort(paths)
	same(t, paths, []string{
		"board", "cooldown_minutes", "dry_run", "fail_limit", "max_wait_minutes", "nudges_before_reassign", "person_webhook",
		"stall_minutes", "status_map.QA", "tasks", "timezone", "webhooks.ada", "webhooks.bo",
	})
	hides(t, refusal)
	same(t, call[accounts.Usage](r, 0, "usage").Used, 0)
	same(t, r.boards(0), nil)
}

func TestADryRunReadsTheRealMemoryAndLeavesIt(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, stalled)
	for _, dry := range []object{{"dry_run": true}, {"explain": "A"}} {
		result := r.watch(60, stalled, w.hooks(), dry)
		same(t, []any{result.Mode, result.Findings[0].Action, result.Findings[0].Nudge, result.Findings[0].Delivery},
			[]any{watch.WatchOnly, ladder.Action("would_nudge"), 2, ""})
	}
	same(t, []int{len(r.actions(60)), len(w.to("ada"))}, []int{1, 0})
	r.refused(60, fault.Invalid, "watch", stalled, object{"explain": "Z"})
}

func TestAChangeOfPlanDropsTheLaddersOnce(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	stale := r.rival()
	board := list(job("A", "ada", -90), job("B", "bo", -90))
	call[watch.Snoozed](r, 0, "snooze", object{"task_id": "B", "minutes": 30})
	same(t, steps(stale.watch(0, board)), said{"A": "would_nudge ada"})
	r.setPlan(0, tool.Pro)
	same(t, steps(r.watch(0.1, board)), said{"A": "nudge ada"})
	// This process still has the free plan in its cache.
	same(t, steps(stale.watch(0.2, board)), said{"A": "none cooldown"})
	same(t, steps(r.watch(0.3, board)), said{"A": "none cooldown"})
}

func TestANewBoardStartsUnderThePresentPlan(t *testing.T) {
	for _, change := range []struct {
		from, to tool.Plan
		want     string
	}{{tool.Free, tool.Pro, "nudge ada"}, {tool.Pro, tool.Free, "would_nudge ada"}} {
		r := newRig(t, env.SQLite(t), change.from)
		stale := r.rival()
		stale.watch(0, stalled)
		r.setPlan(0, change.to)
		call[watch.Forgotten](r, 0.1, "forget", object{"board": "default"})
		same(t, steps(stale.watch(0.2, stalled)), said{"A": change.want})
		r.watch(0.3, stalled)
		same(t, len(r.actions(0.4)), 2)
	}
}

func TestAFreeKeyGetsFiveBoardsHoweverItRaces(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		r, refused := newRig(t, items, tool.Free), atomic.Int32{}
		r.race(9, func(n int, process *rig) {
			if _, err := process.try(0, "watch", stalled, object{"board": n}); fault.Is(err, fault.TooLarge) {
				refused.Add(1)
			}
		})
		boards := r.boards(0)
		same(t, []int{len(boards), int(refused.Load())}, []int{5, 4})
		call[watch.Forgotten](r, 1, "forget", object{"board": boards[0].Board})
		r.watch(1, stalled, object{"board": "in its place"})
		contains(t, r.refused(1, fault.TooLarge, "snooze", object{"task_id": "A", "minutes": 5}).Message, "5 boards")
		r.watch(36*day, stalled, object{"board": "after the others expired"})
	})
}

func TestADeletedAccountsCachedKeyStoresNothing(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled)
	if _, err := r.rival().app.Accounts.Delete(t.Context(), at(0), r.key.Account); err != nil {
		t.Fatal(err)
	}
	r.refused(0.1, fault.Unauthorized, "watch", stalled)
}

func TestSnoozeSaysUntilWhen(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, list(job("7", "ada", 0)))
	same(t, encoded(t, call[watch.Snoozed](r, 0, "snooze", object{"task_id": 7, "minutes": 30})), `{"until":"2047-03-04T09:30:00Z"}`)
	same(t, r.watch(1, list(job("7", "ada", -90))).Waiting[0].Reason, ladder.ReasonSnoozed)
	same(t, encoded(t, call[watch.Snoozed](r, 2, "snooze", object{"task_id": "7", "minutes": 0})), `{"until":null}`)
	same(t, steps(r.watch(3, list(job("7", "ada", -90)))), said{"7": "nudge ada"})
	r.refused(4, fault.Invalid, "snooze", object{"task_id": "7", "minutes": 10081})
}

func TestAResultShrinksButKeepsEveryStep(t *testing.T) {
	var tasks []object
	for n := range 300 {
		tasks = append(tasks, job(fmt.Sprint("T", n), "ada", -90), job(fmt.Sprint("W", n), "ada", -90, object{"status": "deferred"}))
	}
	result := onSQLite(t).watch(0, list(tasks...))
	same(t, []any{result.Shrink(1 << 30), len(result.Findings), len(result.Waiting), result.Omitted, result.Shrink(1)},
		[]any{true, 200, 0, 400, false})
}

func TestABlankListIsRefusedOnce(t *testing.T) {
	refusal := onSQLite(t).refused(0, fault.Invalid, "watch", object{"tasks": "\n"})
	same(t, refusal.Fields, []fault.Field{{Path: "tasks", Message: "is required"}})
}
