package limits

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/command"
)

var heaviest = flag.Bool("heaviest", false, "also climb the boards that take minutes")

// withBackups gives each ten tasks a backup of their own, since one takes no more offers than that.
func withBackups(tasks []object) []object {
	for n, task := range tasks {
		task["backup"] = fmt.Sprint("backup-", n/10)
	}
	return tasks
}

// climb watches a list until every task has had the steps of a ladder up to its reassign, once each and in order.
// Each call must take all the steps that it may. It returns the reassigns by task.
func (r *rig) climb(tasks []object, nudges int) map[string]ladder.Finding {
	r.t.Helper()
	arguments := object{"tasks": withBackups(tasks), "nudges_before_reassign": nudges}
	reassigns := map[string]ladder.Finding{}
	for rung := range nudges + 1 {
		for waiting := len(tasks); waiting > 0; waiting -= 200 {
			steps := stepsOf(r.watch(arguments))
			if len(steps) != min(waiting, 200) {
				r.t.Fatalf("rung %d: %d steps with %d tasks waiting", rung, len(steps), waiting)
			}
			for _, step := range steps {
				if rung == nudges && step.Call != nil {
					reassigns[step.ID] = step
				} else if step.Nudge != rung+1 {
					r.t.Fatalf("rung %d: %+v", rung, step)
				}
			}
		}
		if again := stepsOf(r.watch(arguments)); len(again) > 0 {
			r.t.Fatalf("rung %d: %d steps within the cooldown", rung, len(again))
		}
		r.clock.Advance(time.Hour)
	}
	if len(reassigns) != len(tasks) {
		r.t.Fatalf("%d of %d tasks were reassigned", len(reassigns), len(tasks))
	}
	return reassigns
}

// checkHistory wants the log to have every step, and each reading tool to answer within its way's limit.
func (r *rig) checkHistory(steps int) {
	r.t.Helper()
	logged := 0
	for cursor, more := "", true; more; more = cursor != "" {
		page := command.Decode[history.Actions](r.t, r.rest("actions", object{"limit": 200, "cursor": cursor}))
		logged, cursor = logged+len(page.Actions), page.NextCursor
	}
	totals := command.Decode[history.Report](r.t, r.rest("report", nil)).Totals
	counted := totals.Nudges + totals.Reassigns + totals.Asked
	if logged != steps || counted != steps {
		r.t.Errorf("of %d steps, actions has %d and report %d", steps, logged, counted)
	}
	if boards := command.Decode[history.BoardList](r.t, r.rest("boards", nil)).Boards; len(boards) == 0 || boards[0].Counts.Total() == 0 {
		r.t.Errorf("boards shows no task: %+v", boards)
	}
	for name, arguments := range map[string]object{"actions": {"limit": 200}, "report": nil, "boards": nil} {
		if text := r.mcp(name, arguments); len(text) >= mcpResult || strings.HasPrefix(string(text), `{"error"`) {
			r.t.Errorf("%s over MCP: %d bytes: %.200s", name, len(text), text)
		}
	}
	r.t.Logf("largest board %d bytes, largest log entry %d", r.largest("board"), r.largest(board.LogKind))
}

// tieCriteria gives each task random done criteria of a length, by contracts, and returns them by task.
func (r *rig) tieCriteria(tasks []object, length int) map[string]string {
	criteria := map[string]string{}
	for some := range slices.Chunk(tasks, min(80, 200_000/length)) {
		var leaves []object
		for n, task := range some {
			id := fmt.Sprint(task["id"])
			criteria[id] = r.text(han, length)
			leaves = append(leaves, object{"leaf_id": fmt.Sprint(n), "order": n + 1, "title": "A job", "goal": "It is done",
				"done_criteria_markdown": criteria[id], "task_id": id})
		}
		r.rest("save_contract", object{"source": object{"kind": "chat"}, "request_text": "Do these jobs.", "handoffs": leaves})
	}
	return criteria
}

func TestTwoThousandTasksClimbToTheirReassign(t *testing.T) {
	for _, shape := range []struct {
		name             string
		nudges, criteria int
		heavy            bool
		task             func(r *rig) object
	}{
		{"ASCII ids", 2, 0, false, func(r *rig) object { return stalled(r.text(ascii, 200), "A job", "ada") }},
		{"Han ids", 1, 0, false, func(r *rig) object { return stalled(r.text(han, 200), "A job", "ada") }},
		{"Han ids, titles and holders", 1, 0, true, func(r *rig) object { return stalled(r.text(han, 200), r.text(han, 200), r.text(han, 200)) }},
		{"Han ids, titles and criteria", 0, 1000, true, func(r *rig) object { return stalled(r.text(han, 200), r.text(han, 200), "ada") }},
	} {
		if shape.heavy && !*heaviest {
			continue
		}
		t.Run(shape.name, func(t *testing.T) {
			onBothStores(t, func(r *rig) {
				tasks := make([]object, 2000)
				for i := range tasks {
					tasks[i] = shape.task(r)
				}
				if shape.criteria > 0 {
					r.tieCriteria(tasks, shape.criteria)
				}
				r.climb(tasks, shape.nudges)
				asked := stepsOf(r.watch(object{"tasks": tasks}))
				if len(asked) != 200 || asked[0].Why != ladder.WhyNotPickedUp || asked[0].PendingCall == nil {
					r.t.Errorf("%d questions after the reassigns, the first %+v", len(asked), asked[:min(len(asked), 1)])
				}
				r.checkHistory(2000*(shape.nudges+1) + 200)
			})
		})
	}
}

func TestTwoHundredReassignsWithLongTitlesAndCriteria(t *testing.T) {
	onBothStores(t, func(r *rig) {
		tasks := make([]object, 200)
		for i := range tasks {
			tasks[i] = stalled(r.text(han, 200), r.text(han, 2000), r.text(han, 200))
		}
		criteria := r.tieCriteria(tasks, 5000)
		for id, step := range r.climb(tasks, 0) {
			offer := step.Call.Arguments
			if len([]rune(offer.Title)) > 200 || !strings.Contains(offer.Title, "[hw:") ||
				!strings.Contains(offer.Notes, string([]rune(criteria[id])[:500])) || !strings.Contains(offer.Notes, "contract") {
				r.t.Fatalf("the offer lacks its marker, the start of its criteria or where the rest is: %+v", offer)
			}
		}
		r.checkHistory(200)
	})
}

func TestFiftyOneRecipientsInOneCall(t *testing.T) {
	onBothStores(t, func(r *rig) {
		receiver, webhooks := env.NewReceiver(r.t, r.key.SigningSecret), object{}
		var tasks []object
		for n := range 199 {
			holder := fmt.Sprint("agent-", n%50)
			tasks, webhooks[holder] = append(tasks, stalled(r.text(han, 200), r.text(han, 200), holder)), receiver.URL+"/"+holder
		}
		tasks = append(tasks, stalled("held by nobody", "", ""))
		r.watch(object{"tasks": tasks, "webhooks": webhooks, "person_webhook": receiver.URL + "/person"})
		// On a busy machine a first attempt may run out of time.
		r.clock.Advance(time.Minute)
		if _, err := r.app.Sweeps.RunDue(r.t.Context()); err != nil {
			r.t.Fatal(err)
		}
		ids, paths, heard := map[string]bool{}, map[string]bool{}, map[string]bool{}
		for _, post := range receiver.Posts() {
			ids[post.ID], paths[post.Path] = true, true
			for _, step := range post.Data.Steps {
				heard[step.TaskID] = true
			}
		}
		if len(ids) != 51 || len(paths) != 51 || len(heard) != 200 {
			r.t.Errorf("%d webhooks to %d recipients with %d steps", len(ids), len(paths), len(heard))
		}
		for _, step := range command.Decode[history.Actions](r.t, r.rest("actions", object{"limit": 200})).Actions {
			if step.Delivery != board.Delivered {
				r.t.Fatalf("a step is %s: %s", step.Delivery, step.DeliveryError)
			}
		}
		r.checkHistory(200)
	})
}

func TestRotatingIDsDropTheLongestAbsent(t *testing.T) {
	onBothStores(t, func(r *rig) {
		constant := stalled("always listed", "", "ada")
		var lists [][]object
		for warned := false; !warned; r.clock.Advance(time.Minute) {
			if len(lists) == 20 {
				r.t.Fatal("no warning after 20 lists")
			}
			list := make([]object, 199)
			for i := range list {
				list[i] = stalled(r.text(ascii, 200), "", "ada")
			}
			lists = append(lists, list)
			warned = strings.Contains(fmt.Sprint(r.watch(object{"tasks": slices.Concat(list, []object{constant})}).Warnings), "300 KB")
			if size := r.largest("board"); size > 300_000 || warned && size < 250_000 {
				r.t.Fatalf("the board takes %d bytes; warned: %v", size, warned)
			}
		}
		forgotten := func(list ...object) int { return len(stepsOf(r.watch(object{"tasks": list, "dry_run": true}))) }
		oldest, later := forgotten(lists[0]...), forgotten(slices.Concat(append(lists[2:], []object{constant})...)...)
		if oldest == 0 || later > 0 {
			r.t.Errorf("forgotten: %d of the oldest list, %d of the later ones", oldest, later)
		}
		r.t.Logf("the warning came with task %d", 199*len(lists))
	})
}

func TestAScheduleKeepsAListOfTenThousandRows(t *testing.T) {
	onBothStores(t, func(r *rig) {
		receiver := env.NewReceiver(r.t, r.key.SigningSecret)
		r.rest("schedule", object{
			"every_minutes": 1, "webhooks": object{"*": receiver.URL + "/agents"}, "person_webhook": receiver.URL + "/person",
		})
		tasks := make([]object, 10_000)
		for i := range tasks {
			tasks[i] = object{"id": r.text(ascii, 170), "title": r.text(ascii, 195), "status": "done"}
			if i >= 8000 {
				maps.Copy(tasks[i], object{"status": "in_progress", "assignee": "ada", "idle_minutes": 0})
			}
		}
		list := object{"tasks": tasks}
		if counts := r.watch(list).Counts; counts.OK != 2000 || counts.Done != 8000 {
			r.t.Fatalf("counts: %+v", counts)
		}
		r.clock.Advance(3 * time.Hour)
		// The person is told that the board is silent, beside a full share of nudges.
		if done, err := r.app.Sweeps.RunDue(r.t.Context()); err != nil || done.Swept != 1 || len(receiver.Posts()) != 2 {
			r.t.Fatalf("the sweep: %+v, %v, with %d webhooks", done, err, len(receiver.Posts()))
		}
		heard := 0
		for _, post := range receiver.Posts() {
			heard += len(post.Data.Steps)
		}
		if heard != 201 {
			r.t.Errorf("%d steps arrived", heard)
		}
		r.checkHistory(heard)
		r.t.Logf("a list of %d bytes is kept in %d", len(r.encode(list)), r.largest("list"))
		r.rest("forget", object{"board": "default"})
		if left := r.largest("list"); left > 0 {
			r.t.Errorf("forget left %d bytes of the list", left)
		}
	})
}

// An offer is remembered with its criteria, so those of many calls add up.
func TestCriteriaNeverMakeABoardTooLargeToStore(t *testing.T) {
	r := newRig(t, env.SQLite(t))
	tasks := withBackups(ordinary(110))
	r.tieCriteria(tasks, 20_000)
	for listed := 10; listed <= len(tasks); listed += 10 {
		steps := stepsOf(r.watch(object{"tasks": tasks[:listed], "nudges_before_reassign": 0}))
		if len(steps) != 10 {
			t.Fatalf("%d steps for 10 new tasks", len(steps))
		}
		if notes := steps[0].Call.Arguments.Notes; len(notes) < 60_000 && !strings.Contains(notes, "in the contract") {
			t.Fatalf("the criteria were cut, with no word of where they are: %.300s", notes)
		}
	}
}

func TestASourceThatOutgrowsALimitTakesNoStepAndThePersonHears(t *testing.T) {
	r := newRig(t, env.SQLite(t))
	var list atomic.Value
	list.Store(r.encode(object{"tasks": ordinary(2000)}))
	tracker := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprintf(reply, "%s", list.Load()) }))
	defer tracker.Close()
	receiver := env.NewReceiver(t, r.key.SigningSecret)
	r.rest("schedule", object{"every_minutes": 1, "source": object{"url": tracker.URL}, "webhooks": object{"*": receiver.URL + "/agents"},
		"person_webhook": receiver.URL + "/person"})
	list.Store(r.encode(object{"tasks": ordinary(2001)}))
	for range 5 {
		if _, err := r.app.Sweeps.RunDue(t.Context()); err != nil {
			t.Fatal(err)
		}
		r.clock.Advance(time.Minute)
	}
	namesLimit := func(text string) bool { return strings.Contains(strings.ReplaceAll(text, ",", ""), "limit of 2000") }
	if posts := receiver.Posts(); len(posts) != 1 || posts[0].Path != "/person" || !namesLimit(posts[0].Body) {
		t.Errorf("got %+v", posts)
	}
	if shown := command.Decode[history.BoardList](t, r.rest("boards", nil)).Boards[0]; !namesLimit(shown.LastError) {
		t.Errorf("got %+v", shown)
	}
}
