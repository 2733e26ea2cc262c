package stories

import (
	"fmt"
	"net/http"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/test/env"
)

func (r *rig) report(minute float64, arguments ...object) *history.Report {
	r.t.Helper()
	return call[history.Report](r, minute, "report", arguments...)
}

func TestTheReportSaysWhatBroughtTasksBack(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		backup := object{"backup": "cy"}
		stuck := func(id string) object { return job(id, "ada", -90) }
		r.watch(0, list(stuck("A"), stuck("B"), stuck("C"), stuck("E"), job("D", "ada", -90, backup)))
		r.watch(60, list(job("A", "ada", 59), stuck("B"), job("C", "ada", 59, object{"status": "cancelled"}), stuck("E"),
			job("D", "ada", -90, backup)))
		r.watch(120, list(job("B", "ada", 119), stuck("E"), job("D", "ada", -90, backup)))
		r.watch(130, list(job("E", "ada", 129), job("D", "cy", 129)))
		report := r.report(140)
		same(t, report.RecoveredAfter, history.RecoveredAfter{Nudge1: 1, Nudge2: 1, Reassign: 1, Person: 1})
		same(t, []int{report.Totals.Stalled, report.Totals.Recovered, report.Totals.Cancelled}, []int{5, 4, 1})
		contains(t, report.Text, "4 tasks recovered, typically 2 hours 5 minutes after", "1 task was cancelled while in trouble")
	})
}

func TestTheReportNamesAnAgentByItsShareAndNotTheBusiest(t *testing.T) {
	r := onSQLite(t)
	tasks := []object{job("B1", "bo", -90), job("B2", "bo", 0), job("N", "", 0)}
	for n := range 10 {
		tasks = append(tasks, job(fmt.Sprint("A", n), "ada", float64(min(n-3, 0)*90)))
	}
	r.watch(0, list(tasks...), object{"default_holder": "cy"})
	// One healthy task gives way to another, and no count changes.
	tasks[12] = job("A10", "@Ada", 0)
	r.watch(5, list(tasks...), object{"default_holder": "cy"})
	report := r.report(10)
	held := map[string][2]int{}
	for _, agent := range report.Agents {
		held[agent.Agent] = [2]int{agent.Troubled, agent.Held}
	}
	same(t, held, map[string][2]int{"ada": {3, 11}, "bo": {1, 2}, "cy": {0, 1}})
	contains(t, report.Text, "The largest share of trouble was with bo (1 of 2 tasks).")
}

func TestAPeriodBeginsToTheMinuteAndCountsEachTaskOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		ops := object{"board": "ops"}
		r.watch(0, stalled, ops)
		r.watch(60, stalled, ops)
		r.watch(day+10, stalled, ops)
		r.watch(day+10, list(job("B", "bo", -90)), object{"board": "web"})
		report := r.report(day+30, ops, object{"days": 1})
		same(t, report.Totals, history.Totals{Stalled: 1, StepCounts: counts{Nudges: 1, Asked: 1}})
		before := history.Totals{Stalled: 1, StepCounts: counts{Nudges: 1}}
		same(t, *report.Previous, history.Previous{From: at(30 - day), To: at(30), Totals: before})
		contains(t, report.Text, "In the last day, 1 task stalled on the ops board. That is the same as in the day before.")
		same(t, r.report(day+60, ops, object{"days": 1}).Totals.Nudges, 1)
		same(t, r.report(day+61, ops, object{"days": 1}).Totals.Nudges, 0)

		week := r.report(day + 30)
		same(t, []any{week.Totals.Stalled, len(week.Days), week.Previous == nil}, []any{2, 8, true})
		same(t, r.report(19*day, object{"days": 17}).Previous.Nudges, 3)
		same(t, r.report(19*day, object{"days": 18}).Previous == nil, true)
		same(t, r.report(35*day-1, object{"days": 35}).Totals.Nudges, 3)
		r.refused(0, fault.Invalid, "report", object{"days": 36})
		r.refused(0, fault.Invalid, "report", object{"days": 0})
		contains(t, encoded(t, r.report(day+30, object{"board": "opps"}).Warnings), "has not been watched", "ops and web")
	})
}

func TestABoardIsSilentOnlyWhenItsCallerHasMissedADay(t *testing.T) {
	r := onSQLite(t)
	midnight := at(day).Truncate(at(day).Sub(at(0))).Sub(at(0)).Minutes()
	r.watch(midnight, list(job("A", "ada", midnight)))
	// A quiet call writes nothing, so the board still dates from the day's first.
	r.watch(midnight+day-5, list(job("A", "ada", midnight+day-5)))
	same(t, len(r.report(midnight+day+5).SilentBoards), 0)
	same(t, r.boards(midnight + day + 5)[0].Problem == nil, true)

	report := r.report(midnight + 2*day)
	same(t, report.SilentBoards, []history.SilentBoard{{Board: "default", Since: at(midnight)}})
	same(t, report.Text, "1 board is not being watched, so stalls there go unseen: default (since 5 March). "+
		"In the lists that did arrive in the last 7 days, no trouble was seen.")
	same(t, r.boards(midnight + 2*day)[0].Problem.Why, history.WhyNotWatched)
}

func TestStepsAreDescribedAsTheyWereTakenWhateverThePlanIsNow(t *testing.T) {
	r, w := newRig(t, env.SQLite(t), tool.Free), newWorld(t)
	r.watch(0, stalled)
	r.setPlan(1, tool.Pro)
	same(t, *r.boards(2)[0].Findings[0].LastStep, history.LastStep{Action: "nudge", To: "ada", Shadow: true})
	r.watch(3, stalled)
	same(t, *r.boards(4)[0].Findings[0].LastStep, history.LastStep{Action: "nudge", To: "ada", ByCaller: true})
	r.watch(63, stalled, w.hooks())
	r.setPlan(64, tool.Free)
	same(t, *r.boards(65)[0].Findings[0].LastStep, history.LastStep{Action: "nudge", To: "ada"})
	one := counts{Nudges: 1}
	report := r.report(65)
	same(t, report.Carried, history.Carried{Sent: one, ByCaller: one, Shadow: one})
	contains(t, report.Text, "Handoff Watch sent 1 nudge. 1 nudge had no route, and was handed to the caller.", "Pro would have sent 1 nudge.")
}

func TestANudgeThatNeverArrivedIsNotShownAsSent(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.answer("ada", http.StatusGone)
	r.watch(0, stalled, w.hooks())
	same(t, *r.boards(1)[0].Findings[0].LastStep, history.LastStep{Action: "nudge", To: "ada", Lost: true})
	same(t, r.report(1).Carried.Undelivered, 1)
}

func TestAQuestionNeedsThePersonUntilItIsSettled(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.answer("person", http.StatusGone)
	r.watch(0, stalled, askAtOnce, object{"person_webhook": w.url("person")})
	for _, minute := range []float64{1, 9 * day} {
		open := r.report(minute).NeedsPerson[0]
		same(t, []any{open.TaskID, open.Title, open.Unreached}, []any{"A", "Job A", true})
		contains(t, open.Message+open.DeliveryError, "Job A", "410")
	}
	call[watch.Snoozed](r, 2, "snooze", object{"task_id": "A", "minutes": 60})
	shown := r.boards(3)[0]
	same(t, []int{shown.NeedsPerson, len(shown.Findings), shown.Counts.Stalled, shown.Counts.Waiting}, []int{0, 0, 0, 1})
	same(t, shown.SetAside[0].Until, at(62))
	contains(t, r.report(3).Text, "Nothing needs a person now.")
}

func TestADayPastItsSizeIsSaidToBeTooLow(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	for round := range 6 {
		var tasks []object
		for n := range 200 {
			tasks = append(tasks, job(fmt.Sprint(round, "-", n), "ada", 0))
		}
		same(t, len(r.report(float64(round), object{"days": 1}).Warnings), round/5)
		r.watch(float64(round), list(tasks...))
	}
	report := r.report(10)
	same(t, report.Agents[0].Held, 999)
	contains(t, encoded(t, report.Warnings), "may be too low for default")
}

type counts = board.StepCounts
