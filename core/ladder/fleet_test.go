package ladder_test

import (
	"fmt"
	"strings"
	"testing"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func fleetOf(m *team, state ladder.AgentState) (rows []task.Task) {
	for i, agent := range []string{"ada", "bo", "di", "ed"} {
		m.sayIn(float64(-i), agent, "one", state).Cause = "overloaded"
		rows = append(rows, job(agent, by(agent), since(-5)))
	}
	return rows
}

func TestAnOutageIsOneNoticeAndOneTryAtATime(t *testing.T) {
	m := newTeam(t, withBackup)
	rows := fleetOf(m, ladder.AgentErrored)
	same(t, m.night(0, 40, m.failsAgain, rows...),
		[]string{"0 bo wake", "5 ada wake", "9 fleet_down", "20 di wake", "35 ed wake"})
	contains(t, m.memory.Outage.Message, `4 sessions stopped together at 2047-03-04 08:57 UTC, by an error ("overloaded")`)
	for _, step := range m.night(41, 600, m.failsAgain, rows...) {
		contains(t, step, "wake")
	}
	m.sayIn(601, "bo", "one", ladder.AgentWorking)
	goesOn := func(minute float64, step ladder.Finding) { m.sayIn(minute, step.To, "one", ladder.AgentWorking) }
	same(t, len(m.night(602, 617, goesOn, rows...)), 3)
}

func TestAnOutageLastsFromTheFailureThatBringsTheFleetDown(t *testing.T) {
	for last, want := range map[float64][]string{
		9:  {"19 fleet_down"},
		11: {"11 ada needs_person", "14 bo needs_person", "21 di needs_person"},
	} {
		m := newTeam(t)
		var rows []task.Task
		for agent, minute := range map[string]float64{"ada": 0, "bo": 4, "di": last} {
			m.say(minute, agent, ladder.AgentNeedsPerson).Cause = "billing_error"
			rows = append(rows, job(agent, by(agent), since(-5)))
		}
		same(t, m.night(last, 30, nil, rows...), want)
	}
}

func TestASessionThatOnlyRetriesDoesNotEndTheOutage(t *testing.T) {
	m := newTeam(t, withBackup)
	rows := fleetOf(m, ladder.AgentErrored)
	var others []string
	for minute := 0.0; minute < 600; minute += 4 {
		var woken []string
		for _, step := range m.night(minute, minute+3, func(minute float64, step ladder.Finding) {
			m.sayIn(minute+0.1, step.To, "one", ladder.AgentWorking)
			woken = append(woken, step.To)
		}, rows...) {
			if _, what, _ := strings.Cut(step, " "); !strings.HasSuffix(what, "wake") {
				others = append(others, what)
			}
		}
		for _, agent := range woken {
			m.sayIn(minute+3.5, agent, "one", ladder.AgentErrored)
		}
	}
	same(t, others, []string{"fleet_down"})
}

func TestAResumeThatHasYetToCheckInLiftsNoOutage(t *testing.T) {
	processes := []ladder.Process{killed("a"), killed("b"), killed("c")}
	m := newTeam(t, keepGoing, onMachine(processes...))
	var rows []task.Task
	for _, p := range processes {
		m.stops(-5, 0, p.Session, ladder.AgentEnded, p.Session)
		rows = append(rows, job(p.Session, since(-5)))
	}
	same(t, m.night(0, 0, nil, rows...), []string{"0 a resume"})
	processes[0].Gone = false
	m.policy.Starts = []ladder.Start{{TaskID: "a", At: at(0), Running: true}}
	same(t, m.night(1, 4, nil, rows...), nil)
}

func TestATryThatHasOnlyJustBegunLiftsNoOutage(t *testing.T) {
	m := newTeam(t)
	rows := fleetOf(m, ladder.AgentErrored)[:3]
	m.sayIn(0, "ed", "one", ladder.AgentEnded)
	same(t, m.night(1, 1, nil, rows...), []string{"1 ada wake"})
	m.sayIn(1.1, "ada", "one", ladder.AgentWorking)
	same(t, m.night(1.3, 1.3, nil, rows...), nil)
	same(t, m.night(2, 2, nil, rows...), []string{"2 bo wake", "2 di wake"})
}

func TestAFleetThatFallsSilentIsDownToo(t *testing.T) {
	m := newTeam(t, withBackup)
	taken := m.night(0, 600, nil, fleetOf(m, ladder.AgentWorking)...)
	same(t, taken[:3], []string{"57 ed nudge", "62 ada nudge", "67 fleet_down"})
	for _, step := range taken[3:] {
		contains(t, step, "nudge")
	}
}

func TestAResumeThatThePersonOrdersInAnOutageIsFollowedUp(t *testing.T) {
	m := newTeam(t, onMachine(killed("ada"), killed("bo"), killed("di")))
	var rows []task.Task
	for _, agent := range []string{"ada", "bo", "di"} {
		m.sayIn(0, agent, agent, ladder.AgentEnded)
		rows = append(rows, job(agent, by(agent), since(-5)))
	}
	same(t, m.night(0, 20, nil, rows...), []string{"10 fleet_down"})
	same(t, m.order(21, "bo", ladder.Answer{Choice: ladder.ChoiceResume}), nil)
	same(t, m.night(22, 60, nil, rows...), []string{"22 bo resume", "27 bo revives_spent"})
}

func TestOneAnswerResumesAFleetThatCrashed(t *testing.T) {
	m := newTeam(t, onMachine(killed("ada"), killed("bo"), killed("di")))
	var rows []task.Task
	for _, agent := range []string{"ada", "bo", "di"} {
		m.sayIn(0, agent, agent, ladder.AgentEnded)
		rows = append(rows, job(agent, by(agent), since(-5)))
	}
	resume := ladder.Answer{Choice: ladder.ChoiceResume}
	same(t, m.watch(10, rows...).Notices[0].Resumable, true)
	open := m.memory.OpenQuestions(&m.policy, at(10))
	same(t, []any{len(open), open[0].TaskID, open[0].Choices}, []any{1, ladder.FleetID, []ladder.Choice{ladder.ChoiceResume}})
	contains(t, m.order(11, ladder.FleetID, ladder.Answer{Choice: ladder.ChoiceMine}).Error(), "must be resume")
	same(t, m.order(11, "di", ladder.Answer{Choice: ladder.ChoiceMine}), nil)
	same(t, m.order(11, ladder.FleetID, resume), nil)
	contains(t, m.order(11, ladder.FleetID, resume).Error(), "nothing to answer")
	same(t, m.night(12, 12, nil, rows...), []string{"12 ada resume", "12 bo resume"})
	same(t, m.memory.OpenQuestions(&m.policy, at(12)), nil)
}

func TestHalfOfABoardIsNoFleet(t *testing.T) {
	m := newTeam(t)
	rows := fleetOf(m, ladder.AgentErrored)
	for n := range 4 {
		m.sayIn(0, "flo", fmt.Sprint(n), ladder.AgentWorking)
	}
	same(t, len(m.night(1, 1, nil, rows...)), 4)
}

func TestNoOutageKeepsATaskFromThePersonForEver(t *testing.T) {
	m := newTeam(t)
	rows := fleetOf(m, ladder.AgentNeedsPerson)
	same(t, m.night(0, 60, nil, rows...), []string{"9 fleet_down"})
	same(t, len(m.night(day, day, nil, rows...)), 4)
}
