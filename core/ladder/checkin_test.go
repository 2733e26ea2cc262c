package ladder_test

import (
	"testing"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func TestWhichTasksACheckInSpeaksFor(t *testing.T) {
	m := newTeam(t, func(p *ladder.Policy) { p.DefaultHolder = "ada" })
	m.say(0, "@Ada", ladder.AgentWorking)
	m.say(0, "bo", ladder.AgentWorking).TaskID = "B1"
	m.say(0, "cy", ladder.AgentIdle)
	m.say(day, "di", ladder.AgentWorking)
	outcome := m.watch(1, job("A"), job("nobody's", by("")), job("open", is(task.Open)), job("failed", failed(2)),
		job("B1", by("bo")), job("B2", by("bo")), job("C", by("cy")), job("D", by("di")))
	same(t, states(outcome), said{
		"open": "stalled/untouched", "failed": "failing/failed", "B2": "stalled/silent", "C": "stalled/silent", "D": "stalled/silent",
	})
	contains(t, outcome.Warnings[0].Message, "check-in of di")
	m.expect(60, "nudge ada", job("A"))
}

func TestAnAgentThatOnlyChecksInReachesThePerson(t *testing.T) {
	m, a := newTeam(t), job("A")
	m.say(149, "ada", ladder.AgentWorking)
	m.expect(149, "", a)
	same(t, m.expect(150, "nudge ada", a).Reason, ladder.ReasonBusyNoProgress)
	m.say(160, "ada", ladder.AgentLimited).Until = at(200)
	m.expect(170, "", a)
	m.say(200, "ada", ladder.AgentWorking)
	m.expect(210, "", a)
	m.say(440, "ada", ladder.AgentWorking)
	same(t, m.expect(440, "nudge ada", a).Nudge, 2)
	m.expect(500, "ask_person no_backup", a)
}

func TestAPromptReachesThePersonAfterTenMinutes(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-5))
	m.expect(0, "ask_person no_assignee", job("other", by("")))
	m.say(0, "ada", ladder.AgentNeedsPerson)
	m.say(6, "ada", ladder.AgentNeedsPerson).Note = "May I push?"
	m.expect(9.9, "", a)
	contains(t, m.expect(10, "ask_person needs_person", a).Message, `says "May I push?"`)
	m.expect(11, "", job("A", since(7)))
}

func TestAnAgentThatHasEndedIsNudgedOnlyByARoute(t *testing.T) {
	for want, routed := range map[string]bool{"reassign cy": false, "nudge ada": true} {
		m := newTeam(t, withBackup, func(p *ladder.Policy) { p.Routed = func(string) bool { return routed } })
		m.say(0, "ada", ladder.AgentEnded)
		m.expect(9, "", job("A", since(-5)))
		same(t, m.expect(10, want, job("A", since(-5))).Reason, ladder.ReasonHolderGone)
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	m, a := newTeam(t, withBackup, noNudges), job("A")
	m.say(0, "ada", ladder.AgentLimited).Until = at(300)
	m.say(0, "cy", ladder.AgentLimited).Until = at(300)
	same(t, steps(m.watch(1, a, job("B", by("bo")))), said{"B": "ask_person no_backup"})
	same(t, states(m.watch(299, a)), said{"A": "waiting/budget"})
	m.say(301, "ada", ladder.AgentIdle)
	m.expect(359, "", a)
	m.expect(360, "reassign cy", a)
}

func TestABackupThatCannotWorkGetsNoOffer(t *testing.T) {
	for _, c := range []struct {
		state  ladder.AgentState
		until  float64
		routed bool
		want   string
	}{
		{ladder.AgentLimited, 0, true, "ask_person no_backup"},
		{ladder.AgentLimited, 5 * day, true, "ask_person no_backup"},
		{ladder.AgentLimited, day, false, "reassign cy"},
		{ladder.AgentEnded, 0, false, "ask_person no_backup"},
		{ladder.AgentEnded, 0, true, "reassign cy"},
		{ladder.AgentIdle, 0, false, "reassign cy"},
	} {
		m := newTeam(t, withBackup, noNudges, func(p *ladder.Policy) { p.Routed = func(string) bool { return c.routed } })
		if checkIn := m.say(0, "@Cy", c.state); c.until > 0 {
			checkIn.Until = at(c.until)
		}
		m.expect(2*day, c.want, job("A"))
	}
}

func TestLimitsTogetherLastNoLongerThanTheLongestWait(t *testing.T) {
	m, a := newTeam(t), job("A")
	for minute := 0.0; minute < day; minute += 120 {
		m.say(minute, "ada", ladder.AgentWorking)
		m.say(minute, "ada", ladder.AgentLimited).Until = at(minute + 9*day)
		same(t, states(m.watch(minute, a)), said{"A": "waiting/budget"})
	}
	m.expect(day+60, "nudge ada", a)
}

func TestExplainAccountsForCheckIns(t *testing.T) {
	m := newTeam(t, func(p *ladder.Policy) { p.Explain = "A" })
	m.say(0, "ada", ladder.AgentWorking)
	explained := m.watch(1, job("A")).Explanation
	contains(t, explained.Text, "its agent says that it is working", "Check-in: ada has been working since 2047-03-04 09:00 UTC")
	same(t, explained.NextAt, at(60))
}
