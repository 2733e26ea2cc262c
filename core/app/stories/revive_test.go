package stories

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/test/env"
)

// underWay is a list whose one task, A, is ok at minute 0.
var underWay = list(job("A", "ada", -5))

// crashed is a machine on which the session "one" was killed in the middle of a turn.
var crashed = object{"machine": watch.Machine{Processes: []ladder.Process{{Session: "one", Gone: true, MidTurn: true, Resumes: true}}}}

func TestAWakeGoesToTheSessionThatStoppedAndIsCredited(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.say(0, "one", "errored", object{"cause": "overloaded"})
		r.say(0, "other", "idle")
		same(t, r.watch(1, underWay).Findings[0].Delivery, "inbox")
		r.watch(6, underWay)
		shown := r.boards(6)[0].Findings[0]
		same(t, []any{shown.Ladder.Revives, shown.LastStep.Action, shown.LastStep.To}, []any{2, ladder.Revive, "ada"})
		same(t, len(r.say(7, "other", "idle")), 0)
		messages := r.say(7, "one", "errored")
		same(t, len(messages), 1)
		contains(t, messages[0].Message, "overloaded", "Please go on", "try 2")
		r.say(7, "one", "working", ack(messages...))
		r.watch(8, underWay)
		same(t, r.deliveries(8), []string{"delivered", "dropped"})
		same(t, r.actions(8)[0].How, ladder.HowWake)
		report := r.report(9, object{})
		same(t, []int{report.Totals.Revives, report.RecoveredAfter.Revive, report.WithoutPerson.Percent}, []int{2, 1, 100})
		contains(t, report.Text, "made 2 revives", "1 came after a revive", "100% of the trouble")
	})
}

func TestTheShareWithNoPersonLeavesOutRevivesThatDidNotLastOrWereOrdered(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "one", "errored")
	for _, minute := range []float64{1, 8} {
		r.watch(minute, underWay)
		r.say(minute, "one", "working", ack(r.say(minute, "one", "errored")...))
		same(t, steps(r.watch(minute+1, underWay)), said{})
		r.say(minute+2, "one", "errored")
		r.watch(minute+2, underWay)
	}
	report := r.report(10, object{})
	same(t, []any{report.RecoveredAfter.Revive, report.Relapses, report.WithoutPerson == nil}, []any{2, 2, true})
	contains(t, report.Text, "2 revives did not last.")

	r.say(11, "one", "ended")
	same(t, steps(r.watch(21, underWay, crashed)), said{"A": "ask_person no_backup"})
	call[answers.Result](r, 22, "answer", object{"task_id": "A", "choice": "resume"})
	same(t, steps(r.watch(23, underWay, crashed)), said{"A": "revive ada"})
	r.say(24, "one", "working")
	r.watch(25, underWay)
	same(t, *r.report(25, object{}).WithoutPerson, history.Share{Count: 0, Of: 1, Percent: 0})
}

func TestThirtyMinutesOfWorkBetweenTwoCallsStartTheCountAgain(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "one", "errored")
	for _, minute := range []float64{1, 6, 21} {
		same(t, steps(r.watch(minute, underWay)), said{"A": "revive ada"})
	}
	r.say(22, "one", "working")
	r.say(53, "one", "errored")
	same(t, steps(r.watch(54, underWay)), said{"A": "revive ada"})
}

func TestASweepWakesAnAgentByItsRoute(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks(), w.source(), object{"keep_going": true})
	r.say(1, "one", "idle")
	r.sweep(10)
	same(t, w.heard("ada"), []string{"revive"})
	contains(t, w.to("ada")[0].body, `"how":"wake"`)
}

func TestTheFreePlanSaysThatItWouldRevive(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.say(0, "one", "errored")
	same(t, steps(r.watch(1, underWay)), said{"A": "would_revive ada"})
	same(t, r.watch(2, underWay).Findings[0].Repeat, true)
	same(t, len(r.say(2, "one", "errored")), 0)
	same(t, len(r.actions(3)), 1)
}

func TestOfSeveralWatchersOneGetsAResumeAndNoRouteDoes(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		r.say(0, "one", "ended")
		var resumes atomic.Int32
		r.race(4, func(_ int, process *rig) {
			if process.watch(1, underWay, crashed, w.hooks(), object{"keep_going": true}).Findings[0].How == ladder.HowResume {
				resumes.Add(1)
			}
		})
		same(t, resumes.Load(), 1)
		same(t, w.heard("ada"), nil)
	})
}

func TestTheAnswerResumeIsOnlyForADeadSession(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "one", "ended")
	r.watch(10, underWay)
	resume := object{"task_id": "A", "choice": "resume"}
	r.refused(11, fault.Invalid, "answer", resume)
	r.watch(12, underWay, crashed)
	same(t, r.report(12, object{}).NeedsPerson[0].Choices[0], ladder.ChoiceResume)
	call[answers.Result](r, 13, "answer", resume)
	found := r.watch(14, underWay, crashed).Findings[0]
	same(t, []string{string(found.How), found.Session}, []string{"resume", "one"})
}

func TestAQuestionOffersResumeOnlyWhileThatIsAChoice(t *testing.T) {
	r := onSQLite(t)
	r.say(0, "one", "ended")
	r.watch(10, underWay, crashed)
	contains(t, r.report(11, object{}).NeedsPerson[0].Message, "Answer resume")
	r.watch(12, underWay)
	same(t, strings.Contains(r.report(13, object{}).NeedsPerson[0].Message, "resume"), false)
}

func TestTheNoticeOfACrashedFleetHasALinkThatResumesIt(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, PublicURL: "https://watch.example/"})
	var rows []object
	var machine watch.Machine
	for _, agent := range []string{"ada", "bo", "di"} {
		r.checkIn(0, agent, "ended", object{"session": agent})
		rows = append(rows, job(agent, agent, -5))
		machine.Processes = append(machine.Processes, ladder.Process{Session: agent, Gone: true, MidTurn: true, Resumes: true})
	}
	r.watch(10, list(rows...), w.hooks(), object{"machine": machine})
	same(t, w.heard("person"), []string{"fleet_down"})
	same(t, r.report(10, object{}).NeedsPerson[0].TaskID, ladder.FleetID)
	_, token, _ := strings.Cut(w.to("person")[0].body, `"answer_url":"https://watch.example/a/`)
	token, _, _ = strings.Cut(token, `"`)
	_, err := r.submit(11, token, `{"choice": "resume"}`)
	same(t, err, nil)
	same(t, r.linkState(11, token), ladder.QuestionRestarted)
	same(t, steps(r.watch(12, list(rows...), object{"machine": machine})), said{"ada": "revive ada", "bo": "revive bo", "di": "revive di"})
}

func TestEachPartyOfAHandoverHasItsOwnMessage(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, stalled, w.hooks(), object{"nudges_before_reassign": 0})
	toBackup := w.to("others")[0].steps[0].Message
	contains(t, toBackup, `cy: please take over A "Job A" from ada`, "Claim it first")
	same(t, strings.Contains(toBackup, "please stop"), false)
	contains(t, w.to("ada")[0].steps[0].Message, "ada: please stop")

	r.watch(0, stalled, object{"board": "shared", "nudges_before_reassign": 0, "backup_agent": "cy", "webhooks": object{"*": w.url("all")}})
	contains(t, w.to("all")[0].body, "ada: please stop", `"handover":"cy: please take over`)
}

func TestTheOldHolderHearsOfAHandoverHoweverLateItIsBack(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.say(0, "one", "limited", object{"until": at(300)})
		launch := object{"keep_going": true, "backup_agent": "cy", "machine": watch.Machine{Launchable: []string{"cy"}}}
		found := r.watch(1, underWay, launch).Findings[0]
		same(t, []string{string(found.Action), string(found.How), found.To}, []string{"revive", "launch", "cy"})
		r.watch(5, list(job("A", "cy", 4)), launch)
		r.watch(60, list(), launch)
		messages := r.say(301, "one", "working")
		same(t, len(messages), 1)
		same(t, messages[0].Action, ladder.Reassign)
		contains(t, messages[0].Message, "offered to cy", "please stop")
	})
}

func TestANoticeThatIsDroppedInALullIsGivenAgainIfTheOutageGoesOn(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		var rows []object
		for _, agent := range []string{"ada", "bo", "di"} {
			r.checkIn(0, agent, "errored", object{"cause": "overloaded"})
			rows = append(rows, job(agent, agent, -5))
		}
		w.answer("person", http.StatusServiceUnavailable)
		same(t, r.watch(10, list(rows...), w.hooks()).Notices[0].Delivery, "retrying")
		r.checkIn(10.1, "ada", "working")
		r.watch(11, list(rows...), w.hooks())
		same(t, r.sweep(12).Dropped, 1)

		w.answer("person", http.StatusOK)
		r.checkIn(13, "ada", "errored", object{"cause": "overloaded"})
		r.watch(14, list(rows...), w.hooks())
		notices := r.watch(71, list(rows...), w.hooks()).Notices
		same(t, len(notices), 1)
		same(t, notices[0].Delivery, "delivered")
	})
}

func TestAnOutageIsOneNoticeThatIsSentAgainIfItIsLost(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		var rows []object
		for _, agent := range []string{"ada", "bo", "di"} {
			r.checkIn(0, agent, "errored", object{"cause": "overloaded"})
			rows = append(rows, job(agent, agent, -5))
		}
		w.answer("person", http.StatusGone)
		same(t, r.watch(10, list(rows...), w.hooks()).Notices[0].Delivery, "failed")
		problem := r.boards(11)[0].Problem
		same(t, []any{problem.Why, problem.Unreached}, []any{ladder.WhyFleetDown, true})
		contains(t, r.report(11, object{}).Text, "The fleet is down on default", "3 tasks are still stuck.")
		w.answer("person", http.StatusOK)
		for _, minute := range []float64{30, 70, 140, 300} {
			r.watch(minute, list(rows...), w.hooks())
		}
		same(t, w.heard("person"), []string{"fleet_down", "fleet_down"})
		same(t, slices.Contains(w.heard("others"), "reassign"), false)
		r.checkIn(301, "bo", "working")
		r.watch(302, list(rows...), w.hooks())
		same(t, r.boards(302)[0].Problem, nil)
	})
}
