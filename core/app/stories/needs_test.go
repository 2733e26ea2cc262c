package stories

import (
	"fmt"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/watch"
)

// waiting returns the ids of the open questions by their tasks, and holds boards to the same count.
func (r *rig) waiting(minute float64) said {
	r.t.Helper()
	ids := said{}
	for _, open := range r.report(minute).NeedsPerson {
		ids[open.TaskID] = open.Question
	}
	same(r.t, len(call[history.BoardList](r, minute, "boards", object{"live": true}).Live.NeedsPerson), len(ids))
	return ids
}

func (r *rig) waitsFor(minute float64, tasks ...string) {
	r.t.Helper()
	var got []string
	for _, open := range r.report(minute).NeedsPerson {
		got = append(got, open.TaskID)
	}
	same(r.t, got, tasks)
}

var ownerless = list(job("A", "", -90))

func TestAQuestionThatIsHeldBackWaitsUnderOneID(t *testing.T) {
	r, quiet := onSQLite(t), object{"person_hours": "12:00-13:00"}
	same(t, steps(r.watch(0, ownerless, quiet)), said{"A": "none off_hours"})
	held := r.report(1).NeedsPerson[0]
	contains(t, held.Title+held.Message+string(held.Why), "Job A", "Who should take it?", "no_assignee")
	r.watch(5, ownerless, quiet)
	same(t, steps(r.watch(181, ownerless, quiet)), said{"A": "ask_person no_assignee"})
	same(t, r.waiting(182), said{"A": held.Question})

	both := list(job("A", "", -90), job("B", "", -90))
	same(t, steps(r.watch(183, both, quiet))["B"], "none batched")
	r.waitsFor(184, "A", "B")

	// It moves, and stalls again on the day on which the person was asked.
	r.watch(185, list(job("A", "", 185)))
	r.waitsFor(186)
	same(t, steps(r.watch(300, list(job("A", "", 185)))), said{"A": "none person_asked"})
	if again := r.waiting(301)["A"]; again == "" || again == held.Question {
		t.Errorf("the second question has the id %q", again)
	}
	late := object{"task_id": "A", "question": held.Question, "choice": "mine"}
	contains(t, r.refused(302, fault.Conflict, "answer", late).Message, "moved on")
}

func TestEveryQuestionOfABoardThatStallsAtOnceWaits(t *testing.T) {
	r := onSQLite(t)
	var tasks []object
	for n := range 2000 {
		tasks = append(tasks, job(fmt.Sprint("T-", n), "", -90))
	}
	same(t, len(r.watch(0, list(tasks...), object{"person_hours": "12:00-13:00"}).Warnings), 0)
	same(t, len(r.waiting(1)), 2000)
}

func TestASettledQuestionSaysWhoAnswered(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.watch(0, list(job("A", "", -90), job("B", "", -90)), object{"person_hours": "12:00-13:00"})
		ids := r.waiting(0)
		mine := object{"task_id": "A", "question": ids["A"], "choice": "mine", "by": "sam"}
		call[answers.Result](r, 0, "answer", mine)
		contains(t, r.refused(1, fault.Conflict, "answer", mine).Message, "sam took the task")
		r.refused(1, fault.Invalid, "answer", mine, object{"task_id": "B"})
		r.refused(1, fault.Invalid, "answer", mine, object{"question": "nonsense"})
		r.waitsFor(2, "B")
	})
}

func TestAPromptWaitsFromItsCheckInToTheNext(t *testing.T) {
	r := onSQLite(t)
	checkIn := func(minute float64, more object) {
		call[agents.Result](r, minute, "check_in", object{"agent": "ada", "session": "one", "state": "needs_person"}, more)
	}
	checkIn(0, nil)
	r.waitsFor(0, "session:one")
	r.refused(0, fault.Invalid, "answer", object{"task_id": "session:one", "choice": "mine"})

	tasks := list(job("A", "ada", -5), job("B", "ada", -5), job("C", "bo", -5))
	checkIn(0, object{"session": "two", "state": "working", "task_id": "B"})
	r.watch(1, tasks)
	r.waitsFor(1, "A")
	first := r.waiting(1)
	same(t, steps(r.watch(11, tasks)), said{"A": "ask_person needs_person"})
	same(t, r.waiting(12), first)

	checkIn(13, object{"state": "working"})
	r.waitsFor(13)
	checkIn(14, object{"prompt": "second"})
	r.refused(14, fault.Conflict, "answer", object{"task_id": "A", "question": first["A"], "choice": "ignore"})
	r.refused(14, fault.Invalid, "answer", object{"task_id": "A", "choice": "allow"})
	call[answers.Result](r, 14, "answer", object{"task_id": "A", "question": r.waiting(14)["A"], "choice": "ignore"})
	r.waitsFor(14)

	// One that no call has seen can be answered too, and a new one shows although its task is set aside.
	checkIn(15, object{"session": "two"})
	checkIn(15, object{"prompt": "third"})
	r.waitsFor(15, "A", "B")
	call[answers.Result](r, 15, "answer", object{"task_id": "B", "choice": "snooze"})
	r.waitsFor(16, "A")
}

func TestAPromptIsOverOnceItsAgentsTaskIsDone(t *testing.T) {
	for _, later := range []object{list(job("A", "ada", -5, object{"status": "done"})), list(job("Z", "bo", 0)), list(job("A", "ada", 2))} {
		r := onSQLite(t)
		r.watch(0, list(job("A", "ada", -5)))
		call[agents.Result](r, 1, "check_in", object{"agent": "ada", "state": "needs_person"})
		r.waitsFor(1, "A")
		r.watch(2, later)
		r.watch(3, later)
		r.waitsFor(3)
	}
}

func TestWhateverIsSetAsideCanBeUndone(t *testing.T) {
	undo := object{"task_id": "A", "choice": "undo"}
	for _, choice := range []string{"ignore", "mine", "snooze"} {
		r := onSQLite(t)
		for _, minute := range []float64{0, 60, 120} {
			r.watch(minute, stalled)
		}
		asked := r.waiting(121)
		call[answers.Result](r, 121, "answer", object{"task_id": "A", "choice": choice})
		r.watch(122, stalled)
		same(t, call[answers.Result](r, 123, "answer", undo).Repeated, false)
		same(t, r.waiting(123), asked)
		// Neither the agent nor the person hears of it again.
		same(t, steps(r.watch(200, stalled)), said{"A": "none person_asked"})
		same(t, []any{r.waiting(201), len(r.boards(201)[0].SetAside)}, []any{asked, 0})
		same(t, call[answers.Result](r, 202, "answer", undo).Repeated, true)
	}
}

func TestAFinishedOrVanishedTaskIsGone(t *testing.T) {
	for words, later := range map[string]object{
		"is finished":       list(job("A", "", -90, object{"status": "done"}), job("B", "", -90, object{"status": "done"})),
		"has left its list": list(),
	} {
		r := onSQLite(t)
		r.watch(0, list(job("A", "", -90), job("B", "", -90)))
		answer := object{"task_id": "A", "choice": "mine"}
		id := r.waiting(0)["A"]
		call[watch.Snoozed](r, 1, "snooze", object{"task_id": "B", "minutes": 600})
		r.watch(2, later)
		r.watch(3, later)
		same(t, []int{len(r.waiting(3)), len(r.boards(3)[0].SetAside)}, []int{0, 0})
		same(t, r.refused(3, fault.NotFound, "answer", answer).Message, `The task "A" `+words+", so there is nothing to answer.")
		contains(t, r.refused(3, fault.Conflict, "answer", answer, object{"question": id}).Message, words)

		r.watch(4, list(job("A", "", -90), job("B", "", -90)))
		same(t, []int{len(r.waiting(4)), len(r.boards(4)[0].SetAside)}, []int{1, 1})
	}
}

func TestTheNightOfASessionAndOfItsBoard(t *testing.T) {
	r := onSQLite(t)
	night := []string{0: "working", 25: "errored", 40: "working", 50: "idle", 70: "needs_person", 80: "working", 200: "ended"}
	for minute, state := range night {
		if state != "" {
			call[agents.Result](r, float64(minute), "check_in", object{"agent": "ada", "session": "one", "state": state})
		}
		if minute%10 == 0 {
			r.watch(float64(minute), list(job("A", "bo", 0)), object{"stall_minutes": 100})
		}
	}
	shown := call[history.BoardList](r, 225, "boards", object{"live": true})
	live := shown.Live.Boards["default"]
	same(t, live.Sessions["ada"]["one"][72:], ".wwssswipw..............")
	same(t, live.Night[72:], ".wwwwwwwwwwsssssssssssss")
	same(t, *shown.Boards[0].Findings[0].IdleMinutes, 225)
}
