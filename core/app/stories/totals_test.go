package stories

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

func failingByDay(report *history.Report) (days []int) {
	for _, one := range report.Days {
		days = append(days, one.Failing)
	}
	return days
}

func TestTroubleCountsOnEveryDayThatItLasts(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		// Its agent is at work, so it gets one nudge and no further step.
		failing := func(minute float64) object { return list(job("F", "ada", minute-5, object{"failures": 2})) }
		for n := range 21 {
			r.watch(float64(n*day), failing(float64(n*day)))
		}
		same(t, len(r.actions(20*day)), 1)
		before := r.report(20*day + 60)
		r.watch(21*day, list(job("F", "cy", 21*day, object{"status": "done"})))
		report := r.report(21*day + 60)
		for _, week := range []*history.Report{before, report} {
			same(t, []int{week.Totals.Failing, week.Previous.Failing}, []int{1, 1})
			same(t, failingByDay(week), []int{1, 1, 1, 1, 1, 1, 1, 1})
			same(t, week.Agents[0], history.AgentTotals{Agent: "ada", Held: 1, Troubled: 1, Totals: history.Totals{Failing: 1}})
			contains(t, week.Text, "1 task was failing on the default board. That is the same as in the 7 days before.")
		}
		same(t, report.Days[:7], before.Days[1:])
		same(t, []int{report.Totals.Recovered, report.Agents[1].Troubled}, []int{1, 0})

		r.watch(22*day, list())
		same(t, failingByDay(r.report(22*day+60, object{"days": 2})), []int{1, 1, 0})
		// It ended an hour before this period began.
		same(t, r.report(22*day+60, object{"days": 1}).Totals, history.Totals{})
	})
}

func TestTroubleIsCountedWhileItsRowIsUnreadableAndNotWhileItWaits(t *testing.T) {
	r := onSQLite(t)
	unreadable, deferred := object{"status": "mysterious"}, object{"defer_until": at(9 * day)}
	for n, fields := range []object{{}, unreadable, unreadable, deferred, deferred} {
		r.watch(float64(n*day), list(job("F", "ada", float64(n*day), object{"failures": 2}, fields)))
	}
	same(t, failingByDay(r.report(4*day, object{"days": 4})), []int{1, 1, 1, 1, 0})
}

func TestAStepThatDidNotArriveIsNeitherCreditedNorBlamed(t *testing.T) {
	recovered := list(job("A", "ada", 129))
	for name, story := range map[string]struct {
		prepare func(r *rig, w *world) object
		says    string
		after   history.RecoveredAfter
	}{
		"to the caller": {func(*rig, *world) object { return nil }, "2 nudges did not help.", history.RecoveredAfter{Nudge2: 1}},
		"delivered": {func(_ *rig, w *world) object {
			return object{"webhooks": object{"ada": w.url("ada")}}
		}, "2 nudges did not help.", history.RecoveredAfter{Nudge2: 1}},
		"a route that failed": {func(_ *rig, w *world) object {
			w.answer("ada", http.StatusGone)
			return object{"webhooks": object{"ada": w.url("ada")}}
		}, "2 earlier nudges never arrived.", history.RecoveredAfter{Nothing: 1}},
		"a route that is still tried": {func(_ *rig, w *world) object {
			w.answer("ada", http.StatusBadGateway)
			return object{"webhooks": object{"ada": w.url("ada")}}
		}, "Still undelivered: 2 earlier nudges.", history.RecoveredAfter{Nothing: 1}},
		"an inbox that nobody reads": {func(r *rig, _ *world) object {
			r.checkIn(-5, "ada", "idle")
			return nil
		}, "Still undelivered: 2 earlier nudges.", history.RecoveredAfter{Nothing: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := onSQLite(t), newWorld(t)
			w.answer("person", http.StatusGone)
			settings := with(object{"person_webhook": w.url("person")}, story.prepare(r, w))
			r.watch(0, stalled, settings)
			r.watch(60, stalled, settings)
			for _, dryRun := range []bool{true, false} {
				question := r.watch(120, stalled, settings, object{"dry_run": dryRun}).Findings[0].Message
				contains(t, question, story.says)
				same(t, strings.Contains(question, "did not help"), story.after.Nothing == 0)
			}
			r.watch(130, recovered, settings)
			same(t, r.report(131).RecoveredAfter, story.after)
		})
	}
}

func TestANudgeIsCreditedOnceItIsTakenUp(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.checkIn(-5, "ada", "idle")
		r.watch(0, stalled)
		r.watch(60, stalled)
		r.checkIn(62, "ada", "idle", ack(r.checkIn(61, "ada", "idle")[1]))
		r.watch(70, list(job("A", "ada", 69)))
		same(t, r.report(71).RecoveredAfter, history.RecoveredAfter{Nudge1: 1})
	})
}

func TestAGiveThatNeverWentOutIsCreditedToThePerson(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	settings := with(askAtOnce, object{"webhooks": object{"cy": w.url("cy")}})
	r.watch(0, stalled, settings)
	call[answers.Result](r, 5, "answer", object{"task_id": "A", "choice": "give", "to": "cy"})
	r.watch(10, list(job("A", "ada", 9, object{"status": "done"})), settings)
	same(t, []any{len(w.to("cy")), r.report(11).RecoveredAfter}, []any{0, history.RecoveredAfter{Person: 1}})
}

func TestARepeatedGiveStillWaitsForItsPass(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	settings := with(askAtOnce, object{"webhooks": object{"cy": w.url("cy")}})
	r.watch(0, stalled, settings)
	for _, repeated := range []bool{false, true} {
		same(t, call[answers.Result](r, 5, "answer", object{"task_id": "A", "choice": "give", "to": "cy"}).Repeated, repeated)
	}
	r.watch(10, stalled, settings)
	same(t, w.heard("cy"), []string{"reassign"})
}

func TestARecoveryOnTheFreePlanNeededNoStep(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.watch(0, stalled)
	r.watch(30, list(job("A", "ada", 29)))
	report := r.report(31)
	same(t, report.RecoveredAfter, history.RecoveredAfter{Nothing: 1})
	contains(t, report.Text, "Of the recoveries, 1 needed no step.")
}

func TestEvidenceWithNoTaskIsCountedAndNamedByItsHandoff(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		for n := range 6 {
			required := []string{}
			if n == 2 {
				required = []string{"slot"}
			}
			call[gates.EvidenceResult](r, 0, "check_evidence", object{
				"handoff_id": fmt.Sprint("h", n), "target": "crm", "artifact": n, "required_facts": required, "facts": []object{},
			})
		}
		report := r.report(1)
		contains(t, report.Text, "The gates stopped 1 of 6 handoffs")
		same(t, []string{report.Gates.Latest[0].HandoffID, report.Gates.Latest[0].TaskID}, []string{"h2", ""})
	})
}

func TestAQuestionStaysOpenWhenProEnds(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		settings := with(askAtOnce, object{"person_webhook": w.url("person")})
		r.watch(0, stalled, settings)
		r.setPlan(1, tool.Free)
		stays := func(minute float64) {
			report, shown := r.report(minute), r.boards(minute)[0]
			same(t, []any{len(report.NeedsPerson), report.ProEnded}, []any{1, []string{"default"}})
			contains(t, report.NeedsPerson[0].Message, "Who should?")
			contains(t, report.Text, "Pro has ended, so nothing is being watched", "1 task still needs a person")
			same(t, []any{shown.NeedsPerson, shown.Problem.Why, shown.Findings[0].LastStep.Shadow}, []any{1, history.WhyProEnded, false})
		}
		stays(2)
		r.watch(3, stalled, settings)
		stays(4)

		r.setPlan(5, tool.Pro)
		r.watch(70, stalled, settings)
		report := r.report(71)
		same(t, []int{len(report.NeedsPerson), len(report.ProEnded), len(w.to("person"))}, []int{1, 0, 1})

		r.setPlan(72, tool.Free)
		call[answers.Result](r, 73, "answer", object{"task_id": "A", "choice": "mine"})
		contains(t, r.report(74).Text, "Nothing needs a person now.")
	})
}

func TestAQuestionThatTheLossOfProCutOffIsAskedWhenProIsBack(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	settings := with(askAtOnce, object{"person_webhook": w.url("person")})
	w.answer("person", http.StatusBadGateway)
	r.watch(0, stalled, settings)
	r.setPlan(0.5, tool.Free)
	same(t, r.sweep(2).Dropped, 1)
	same(t, []any{r.report(3).NeedsPerson[0].Unreached, len(w.to("person"))}, []any{true, 1})

	w.answer("person", http.StatusOK)
	r.setPlan(4, tool.Pro)
	same(t, steps(r.watch(60, stalled, settings)), said{"A": "ask_person no_backup"})
}

func TestAScheduleThatLostProNeedsThePerson(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.source())
	r.schedule(0, w.source(), object{"board": "by-hand", "paused": true})
	r.setPlan(1, tool.Free)
	same(t, r.report(2).ProEnded, []string{"default"})
	r.schedule(3, object{"every_minutes": 0})
	same(t, len(r.report(4).ProEnded), 0)
}

func TestTheEndOfASnoozeIsNoRecovery(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled)
	r.answer(1, "snooze", object{"minutes": 30})
	r.watch(2, stalled)
	same(t, len(r.watch(32, stalled).Findings), 0)
	same(t, r.report(33).Totals.Recovered, 0)

	r.watch(40, list(job("A", "ada", 39)))
	same(t, r.report(41).Totals.Recovered, 1)
}
