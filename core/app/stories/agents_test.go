package stories

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

func (r *rig) checkIn(minute float64, agent, state string, more ...object) []agents.Message {
	r.t.Helper()
	return call[agents.Result](r, minute, "check_in", with(object{"agent": agent, "state": state}, more...)).Messages
}

func ack(messages ...agents.Message) object {
	var ids []string
	for _, message := range messages {
		ids = append(ids, message.ID)
	}
	return object{"ack": ids}
}

// deliveries lists what became of each logged step, newest first.
func (r *rig) deliveries(minute float64) (statuses []string) {
	r.t.Helper()
	for _, action := range r.actions(minute) {
		statuses = append(statuses, string(action.Delivery))
	}
	return statuses
}

func TestAMessageComesUntilItIsAcknowledged(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.checkIn(0, "@Ada", "idle")
		same(t, r.watch(1, stalled).Findings[0].Delivery, "inbox")
		r.watch(61, stalled)
		both := r.checkIn(62, "ada", "idle")
		same(t, []time.Time{both[0].At, both[1].At}, []time.Time{at(1), at(61)})
		same(t, r.checkIn(62, "bo", "idle", ack(both...)), nil)
		same(t, r.checkIn(63, "ada", "idle", ack(both[0])), both[1:])
		same(t, r.deliveries(63), []string{"inbox", "delivered"})
		same(t, r.checkIn(64, "ada", "idle", ack(both...)), nil)
		same(t, r.deliveries(64), []string{"delivered", "delivered"})
	})
}

func TestAMessageIsDroppedWhenItsLadderRestarts(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.checkIn(0, "ada", "idle")
		r.watch(1, stalled)
		r.watch(3, list(job("A", "ada", 2)))
		same(t, r.checkIn(4, "ada", "idle"), nil)
		r.watch(70, list(job("A", "ada", 2)))
		same(t, len(r.checkIn(71, "ada", "idle")), 1)
		same(t, r.deliveries(71), []string{"inbox", "dropped"})
	})
}

func TestAMessageWaitsWhileItsTaskIsOffTheList(t *testing.T) {
	r := onSQLite(t)
	other := job("B", "bo", 0)
	r.checkIn(0, "ada", "idle")
	r.watch(1, list(job("A", "ada", -90), other))
	r.watch(2, list(other))
	same(t, r.checkIn(3, "ada", "idle"), nil)
	r.watch(4, list(job("A", "ada", -90), other))
	same(t, len(r.checkIn(5, "ada", "idle")), 1)
}

func TestWhoHasAnInbox(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.checkIn(0, "old", "idle")
	for agent, state := range (said{"here": "idle", "gone": "ended", "routed": "idle"}) {
		r.checkIn(day, agent, state)
	}
	tasks := list(job("A", "old", 0), job("B", "here", 0), job("C", "gone", 0), job("D", "routed", 0))
	got := said{}
	for _, finding := range r.watch(day+1, tasks, object{"webhooks": object{"routed": w.url("routed")}}).Findings {
		got[finding.Assignee] = finding.Delivery
	}
	same(t, got, said{"old": "caller", "here": "inbox", "gone": "caller", "routed": "delivered"})
}

func TestASweepCarriesAnOfferToAnInboxAndTellsTheHolder(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.checkIn(0, "ada", "idle")
	r.checkIn(0, "cy", "idle")
	r.schedule(0, w.source(), object{"backup_agent": "cy", "nudges_before_reassign": 0})
	r.sweep(1)
	offer, notice := r.checkIn(2, "cy", "idle"), r.checkIn(2, "ada", "idle")
	same(t, []any{offer[0].Call.Arguments.AssignedTo, notice[0].Call == nil}, []any{"cy", true})
	r.checkIn(3, "ada", "idle", ack(notice...))
	same(t, r.deliveries(3), []string{"inbox"})
}

func TestAnOfferViaTheBackupGoesToOneParty(t *testing.T) {
	r := onSQLite(t)
	r.checkIn(0, "cy", "idle")
	arguments := with(list(job("A", "ada", -90, object{"backup": "cy"}), job("B", "ada", -90, object{"backup": "unreachable"})),
		object{"offer_via": "backup", "nudges_before_reassign": 0})
	for minute := 1.0; minute <= 2; minute++ {
		got := map[string]bool{}
		for _, finding := range r.watch(minute, arguments).Findings {
			got[finding.ID] = finding.Call != nil || finding.PendingCall != nil
		}
		same(t, got, map[string]bool{"A": false, "B": true})
	}
	same(t, r.checkIn(3, "cy", "idle")[0].Call.Arguments.AssignedTo, "cy")
}

func TestTheFreePlanHearsCheckInsAndDeliversNothing(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.checkIn(0, "ada", "working")
	r.checkIn(0, "bo", "idle")
	same(t, steps(r.watch(1, list(job("A", "ada", -90), job("B", "bo", -90)))), said{"B": "would_nudge bo"})
	same(t, r.checkIn(2, "bo", "idle"), nil)
}

func TestRacingCheckInsAndStepsLoseNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.checkIn(0, "ada", "idle")
		r.race(8, func(n int, process *rig) {
			process.checkIn(1, fmt.Sprint("agent", n), "idle")
			process.watch(1, stalled)
		})
		b, err := r.app.Boards.Load(t.Context(), at(2), tool.Caller{Account: r.key.Account, Plan: tool.Pro}, board.DefaultName)
		if err != nil {
			t.Fatal(err)
		}
		same(t, []int{len(r.checkIn(2, "ada", "idle")), len(b.Agents.Sessions)}, []int{1, 9})
	})
}

func TestAFullInboxComesInPagesAndDropsItsOldest(t *testing.T) {
	r := onSQLite(t)
	var tasks []object
	for i := range 200 {
		tasks = append(tasks, job(fmt.Sprint("T", i), "ada", -90))
	}
	r.checkIn(0, "ada", "idle")
	for _, minute := range []float64{1, 61, 121} {
		r.watch(minute, list(tasks...), object{"nudges_before_reassign": 3})
	}
	heard := map[time.Time]int{}
	for page := r.checkIn(122, "ada", "idle"); len(page) > 0; page = r.checkIn(122, "ada", "idle", ack(page...)) {
		for _, message := range page {
			heard[message.At]++
		}
	}
	same(t, heard, map[time.Time]int{at(61): 200, at(121): 200})
}

func TestACheckInMakesThreeRequestsAndAQuietWatchTwo(t *testing.T) {
	items := &counted{Items: env.SQLite(t)}
	r := newRig(t, items, tool.Pro)
	arguments := with(stalled, object{"people": []string{"pat"}, "routes": object{"bo": object{"url": "https://bo.example/"}}})
	r.checkIn(0, "ada", "working")
	r.watch(0, arguments)
	items.requests = nil
	r.checkIn(0.1, "ada", "working")
	r.watch(0.2, arguments)
	same(t, items.requests, []string{"query board", "add", "commit 1", "query board", "add"})
}

func TestCheckInsArePacedToTheQuotaAndLeaveRoomForWatch(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, Accounts: accounts.Settings{FreeLimit: new(50)}})
	midnight := env.Start.Truncate(24 * time.Hour).Add(24 * time.Hour).Sub(env.Start).Minutes()
	calls := 0
	for minute := midnight; minute < midnight+day-1; calls++ {
		minute += float64(call[agents.Result](r, minute, "check_in", object{"agent": "ada"}).NextCheckInSeconds) / 60
	}
	if calls < 38 || calls > 40 {
		t.Errorf("an agent that keeps to the pace made %d of its 40 check-ins", calls)
	}
	for range 40 - calls {
		r.checkIn(midnight+day-1, "ada", "idle")
	}
	r.refused(midnight+day-1, fault.QuotaExceeded, "check_in", object{"agent": "ada"})
	r.watch(midnight+day-1, stalled)
}

func TestABoundKeySpeaksForItsAgentAlone(t *testing.T) {
	r := onSQLite(t)
	worker := func(agent string) *rig {
		other := r.rival()
		var err error
		request := accounts.KeyRequest{Account: r.key.Account, Role: tool.Worker, Agent: agent}
		if other.key, err = r.app.Accounts.CreateKey(t.Context(), at(0), request); err != nil {
			t.Fatal(err)
		}
		return other
	}
	bound := worker("ada")
	call[agents.Result](bound, 0, "check_in")
	bound.refused(0, fault.Forbidden, "check_in", object{"agent": "bo"})
	worker("").refused(0, fault.Forbidden, "check_in", object{"agent": "ada"})
	r.refused(0, fault.Invalid, "check_in")
	same(t, steps(r.watch(1, stalled)), said{})
}

func TestAgentsAreBoundedByTheLimitOnBoardsAndGoWithTheirBoard(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	for i := range 5 {
		r.checkIn(0, "ada", "working", object{"board": fmt.Sprint(i)})
	}
	r.refused(0, fault.TooLarge, "check_in", object{"agent": "ada"})
	if _, err := r.try(1, "forget", object{"board": "0"}); err != nil {
		t.Fatal(err)
	}
	same(t, steps(r.watch(2, stalled, object{"board": "0"})), said{"A": "would_nudge ada"})
}

func TestACommandTakesEachStepOnceAndOnlyItsOwnProcessRetries(t *testing.T) {
	r := onSQLite(t)
	var err error
	if r.key, err = r.app.Accounts.CreateKey(t.Context(), at(0), accounts.KeyRequest{Account: accounts.LocalID}); err != nil {
		t.Fatal(err)
	}
	var ran []string
	broken, other := "B", r.rival()
	command := func(_ context.Context, input []byte) error {
		var step heardStep
		err := json.Unmarshal(input, &step)
		ran = append(ran, step.TaskID)
		if step.TaskID == broken {
			return errors.New("exit status 1")
		}
		return err
	}
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, Command: &delivery.Command{
		Account: accounts.LocalID, Serves: theDefault, Run: command, Awaited: true,
	}})
	tasks := list(job("A", "ada", -93), job("B", "bo", -92), job("C", "cy", -91))
	result := r.watch(0, tasks)
	contains(t, encoded(t, result.Warnings), "1 step did not reach the step command", "exit status 1")
	same(t, r.deliveries(0), []string{"delivered", "retrying", "delivered"})
	same(t, r.watch(0, tasks, object{"board": "another"}).Findings[0].Delivery, "caller")
	broken = ""
	same(t, []int{other.sweep(2).Delivered, r.sweep(2).Delivered}, []int{0, 1})
	same(t, strings.Join(ran, ""), "ABCB")
}
