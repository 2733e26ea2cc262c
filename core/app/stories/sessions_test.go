package stories

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// say is a check-in of one of ada's sessions.
func (r *rig) say(minute float64, session, state string, more ...object) []agents.Message {
	r.t.Helper()
	return r.checkIn(minute, "ada", state, with(object{"session": session}, more...))
}

// sessions returns what boards shows of each session, as its state and then its tasks.
func (r *rig) sessions(minute float64) said {
	r.t.Helper()
	shown := said{}
	for _, agent := range call[history.BoardList](r, minute, "boards").Boards[0].Agents {
		for _, session := range agent.Sessions {
			shown[session.Session] = strings.Join(append([]string{string(session.State)}, session.TaskIDs...), " ")
		}
	}
	return shown
}

// storedSessions counts the sessions' items.
func (r *rig) storedSessions(minute float64) int {
	r.t.Helper()
	items, err := r.items.Query(r.t.Context(), at(minute), store.Query{Partition: store.AccountPartition(r.key.Account)})
	same(r.t, err, nil)
	return len(slices.DeleteFunc(items, func(item store.Item) bool { return !board.IsSessionKey(item.Key) }))
}

func TestBoardsShowsEachSessionWithItsTasks(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.watch(0, stalled)
		r.say(0, "one", "working", object{"task_id": "A"})
		r.say(1, "one", "working", object{"task_id": "B"})
		r.say(2, "two", "idle", object{"task_ids": []string{"B", "C", "D"}})
		r.say(3, "one", "working", object{"task_ids": []string{"A", "B"}})
		r.say(3, "short", "ended")
		r.checkIn(3, "ada", "errored")
		same(t, r.sessions(4), said{"one": "working A", "two": "idle B C D", "short": "ended", "": "errored"})
		same(t, call[history.BoardList](r, 4, "boards").Boards[0].Agents[0].State, "working")
		r.say(5, "two", "idle", object{"task_ids": []string{}})
		same(t, r.sessions(day+2), said{"one": "silent A B", "two": "idle", "short": "ended", "": "errored"})
		same(t, r.sessions(day+3), said{"one": "silent A B", "two": "idle", "": "errored"})
		same(t, r.storedSessions(day+3), 3)
	})
}

func TestAHolderThatSaysAgainThatItHasEndedStaysGone(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	rules := with(w.hooks(), object{"stall_minutes": 240, "cooldown_minutes": 60, "nudges_before_reassign": 2})
	tasks := list(job("A", "ada", -5))
	r.watch(0, tasks, rules)
	r.say(0, "holder", "ended", object{"task_id": "A"})
	// After a snooze the task is not yet silent, so only its holder's end keeps it in trouble.
	_, err := r.try(day-120, "snooze", object{"task_id": "A", "minutes": 30})
	same(t, err, nil)
	var nudges []int
	for _, minute := range []float64{day - 60, day + 30} {
		r.say(minute, "holder", "ended", object{"task_id": "A"})
		for _, finding := range r.watch(minute, tasks, rules).Findings {
			same(t, finding.Reason, ladder.ReasonHolderGone)
			nudges = append(nudges, finding.Nudge)
		}
	}
	same(t, nudges, []int{1, 2})
	same(t, r.sessions(2*day+29), said{"holder": "ended A"})
	same(t, r.sessions(2*day+30), said{})
}

func TestABackupThatEndedDaysAgoGetsNoOfferUntilItIsBack(t *testing.T) {
	const later = 3 * 24 * 60
	r := onSQLite(t)
	offered := func(minute float64, id string) bool {
		row := object{"id": id, "status": "in_progress", "assignee": "bo", "idle_minutes": 90, "backup": "ada"}
		result := call[watch.Result](r, minute, "watch", object{"tasks": []object{row}, "nudges_before_reassign": 0})
		return result.Findings[0].Action == ladder.Reassign
	}
	r.say(0, "one", "ended")
	r.checkIn(later, "di", "idle", object{"session": "new"})
	same(t, offered(later+1, "A"), false)
	same(t, r.sessions(later+1), said{"new": "idle"})
	r.say(later+2, "two", "idle")
	same(t, offered(later+3, "B"), true)
}

func TestACheckInSaysItsAgentAndTheStallTime(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, object{"stall_minutes": 20})
	result := call[agents.Result](r, 1, "check_in", object{"agent": "ada"})
	same(t, []any{result.Agent, result.StallMinutes}, []any{"ada", 20.0})
}

func TestAMessageIsForOneSessionAndThenForTheNext(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.say(-89, "holder", "idle", object{"task_id": "A"})
		r.say(-80, "earlier", "working")
		r.say(-70, "later", "working")
		live := []string{"holder", "later", "earlier", "new", "newer"}
		same(t, r.watch(0, stalled).Findings[0].Delivery, "inbox")
		r.say(1, "earlier", "working")
		for ; len(live) > 0; live = live[1:] {
			var got []string
			for _, session := range slices.Concat(live, live) {
				if len(r.say(2, session, "idle")) > 0 {
					got = append(got, session)
				}
			}
			same(t, got, []string{live[0], live[0]})
			same(t, r.say(2, live[0], "ended"), nil)
		}
	})
}

func TestOfRacingSessionsOneGetsTheMessage(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.say(0, "0", "idle")
		r.watch(1, stalled)
		var handed atomic.Int64
		r.race(8, func(n int, process *rig) { handed.Add(int64(len(process.say(2, fmt.Sprint(n), "idle")))) })
		same(t, handed.Load(), 1)
	})
}

func TestAMessageThatWasReadNeverComesBack(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.say(-80, "one", "working")
		r.watch(0, stalled)
		r.say(2, "one", "ended", ack(r.say(1, "one", "idle")...))
		same(t, r.say(3, "two", "idle"), nil)
		// The first of these removes the session that ended, and no pass has cleared the inbox.
		same(t, r.say(2*day, "three", "idle"), nil)
		same(t, r.say(2*day, "two", "idle"), nil)
		same(t, []any{r.sessions(2 * day), r.storedSessions(2 * day)}, []any{said{"two": "idle", "three": "idle"}, 2})
		same(t, r.deliveries(2*day), []string{"delivered"})
	})
}

// conflicts counts the commits that lose their optimistic lock.
type conflicts struct {
	store.Items
	count atomic.Int64
}

func (c *conflicts) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	err := c.Items.Commit(ctx, now, writes)
	if errors.Is(err, store.ErrConflict) {
		c.count.Add(1)
	}
	return err
}

func TestCheckInsContendWithNothing(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		const sessions = 12
		counted := &conflicts{Items: items}
		r := newRig(t, counted, tool.Pro)
		var tasks []object
		for n := range sessions {
			tasks = append(tasks, job(fmt.Sprint("T", n), "ada", -90))
			r.say(0, fmt.Sprint(n), "idle", object{"task_id": fmt.Sprint("T", n)})
		}
		r.watch(1, list(tasks...))
		r.race(2*sessions+1, func(n int, process *rig) {
			if n == 2*sessions {
				process.watch(61, list(tasks...))
				return
			}
			if n >= sessions {
				process.checkIn(61, fmt.Sprint("newcomer", n), "working")
				return
			}
			process.say(61, fmt.Sprint(n), "idle", ack(process.say(61, fmt.Sprint(n), "idle")[0]))
		})
		same(t, counted.count.Load(), 0)
		same(t, r.deliveries(62), slices.Concat(slices.Repeat([]string{"inbox"}, sessions), slices.Repeat([]string{"delivered"}, sessions)))
	})
}

func TestAPromptWithANewIDIsANewQuestion(t *testing.T) {
	r, tasks := onSQLite(t), list(job("A", "ada", -5))
	var asked []string
	for i, prompt := range []string{"p1", "p1", "", "p2"} {
		r.say(float64(12*i), "one", "needs_person", object{"prompt": prompt})
		asked = append(asked, steps(r.watch(float64(12*i+11), tasks))["A"])
	}
	same(t, asked, []string{"ask_person needs_person", "none cooldown", "none cooldown", "ask_person needs_person"})
}

func TestABoardKeepsAThousandSessionsAndForgetsThemAll(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "oldest", "idle")
	r.say(1, "old", "idle")
	r.say(2, "ended", "ended")
	for n := range board.MaxSessions - 3 {
		r.say(3, fmt.Sprint(n), "idle")
	}
	same(t, r.watch(4, stalled).Warnings, nil)
	for _, session := range []string{"a", "b"} {
		result := call[agents.Result](r, 5, "check_in", object{"agent": "ada", "session": session})
		contains(t, encoded(t, result.Warnings), "more than 1000 sessions")
	}
	contains(t, encoded(t, r.watch(6, stalled).Warnings), "more than 1000 sessions")
	shown := r.sessions(6)
	same(t, []any{len(shown), shown["ended"], shown["oldest"], shown["old"], shown["b"]}, []any{1000, "", "", "idle", "working"})
	same(t, r.storedSessions(6), board.MaxSessions+1)
	_, err := r.try(7, "forget", object{"board": "default"})
	same(t, []any{err, r.storedSessions(7)}, []any{nil, 0})
}

func TestSessionsTurnsDoNotOverfillAFullBoard(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	var tasks []object
	for n := range 200 {
		tasks = append(tasks, job(fmt.Sprint("T", n), "bo", 0))
	}
	beside := func(count int, turns bool) object {
		var lists []object
		for n := range count {
			row := object{"id": fmt.Sprint("session:", n), "status": "in_progress", "updated_at": at(0)}
			lists = append(lists, object{"agent": "ada", "session": fmt.Sprint(n), "turn": turns, "tasks": []object{row}})
		}
		return with(list(tasks...), object{"machine": object{"lists": lists}})
	}
	same(t, r.watch(0, beside(200, true)).Findings, nil)
	r.refused(0, fault.TooLarge, "watch", beside(201, true))
	r.refused(0, fault.TooLarge, "watch", beside(1, false))
}

func TestSessionsAreExportedAndGoWithTheirBoardOrAccount(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		for n := range 60 {
			r.say(0, fmt.Sprint(n), "idle", object{"board": "crowded"})
		}
		r.say(0, "the-one-that-stays", "idle")
		_, err := r.try(1, "forget", object{"board": "crowded"})
		same(t, []any{err, r.storedSessions(1)}, []any{nil, 1})
		var exported bytes.Buffer
		same(t, r.app.Accounts.Export(t.Context(), at(1), r.key.Account, &exported), nil)
		contains(t, exported.String(), `"session":"the-one-that-stays"`)
		_, err = r.app.Accounts.Delete(t.Context(), at(1), r.key.Account)
		same(t, []any{err, r.storedSessions(1)}, []any{nil, 0})
	})
}

func TestACheckInOfFormatTwoDoesNotOutliveItsSession(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, list(job("A", "ada", 0)))
	var batch store.Batch
	key := store.AccountKey(r.key.Account, "board", store.Digest("default"), "agents")
	batch.Put(store.Meta{Key: key}, object{"check_ins": []object{{"agent": "ada", "state": "needs_person", "since": at(1), "at": at(2)}}})
	same(t, store.Records{Items: r.items}.Commit(t.Context(), at(2), &batch), nil)
	r.checkIn(5, "ada", "needs_person")
	same(t, steps(r.watch(11, list(job("A", "ada", 0)))), said{"A": "ask_person needs_person"})
	r.checkIn(12, "ada", "ended")
	same(t, r.sessions(day+12), said{})
}

func TestADamagedSessionStopsNothing(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "one", "working")
	r.watch(0, stalled)
	items := r.itemsOfKind("board")
	damaged := items[len(items)-1]
	damaged.Value = damaged.Value[:len(damaged.Value)-2]
	same(t, r.items.Commit(t.Context(), at(1), []store.Write{{Item: damaged, If: store.Always}}), nil)
	contains(t, encoded(t, call[history.BoardList](r, 1, "boards").Warnings), "damaged record")
	same(t, steps(r.watch(1, stalled)), said{"A": "nudge ada"})
	same(t, len(r.say(2, "one", "idle")), 0)
	same(t, r.sessions(2), said{"one": "idle"})
}
