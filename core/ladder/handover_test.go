package ladder_test

import (
	"fmt"
	"strings"
	"testing"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func TestANudgeThatNothingCanDeliverIsPassedOver(t *testing.T) {
	for routed, want := range map[bool]string{false: "reassign cy", true: "nudge ada"} {
		m := newTeam(t, withBackup)
		m.policy.Routed = func(string) bool { return routed }
		m.say(-200, "ada", ladder.AgentEnded)
		m.expect(0, want, job("A", is(task.Open)))
	}
}

func TestABackupHasTenOpenOffersAtMost(t *testing.T) {
	var rows []task.Task
	for n := range 12 {
		rows = append(rows, job(fmt.Sprint(n+10)))
	}
	m := newTeam(t, withBackup, noNudges)
	outcome := m.watch(0, rows...)
	same(t, strings.Count(fmt.Sprint(steps(outcome)), "reassign cy"), 10)
	contains(t, outcome.Findings[11].Message, "cy already has 10 open offers")
	rows[0] = job("10", by("cy"), since(1))
	same(t, m.night(1, 1, nil, append(rows, job("new"), job("newer"))...), []string{"1 new reassign"})
}

func TestAfterTheTriesComesTheBackupAndTheOldHolderIsLeftAlone(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-5))
	m.policy.Tracker, m.policy.Criteria = "beads", map[string]string{"A": "The cart\nadds up."}
	m.say(0, "ada", ladder.AgentErrored)
	m.night(0, 23, m.failsAgain, a)
	handover := m.expect(24, "reassign cy", a).Handover
	for _, part := range []string{
		`cy: please take over A "Job A" from ada`, "overloaded", "bd update A --assignee cy", `"The cart adds up."`,
	} {
		contains(t, handover, part)
	}
	same(t, m.night(25, 600, nil, a), []string{"84 A not_picked_up"})
}

func TestAnOldHolderIsRevivedAgainOnceThePersonGivesItTheTaskBack(t *testing.T) {
	m := newTeam(t, withBackup, noNudges)
	m.expect(0, "reassign cy", job("A"))
	m.expect(70, "ask_person no_backup", job("A", by("cy"), since(1)))
	same(t, m.order(71, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "ada"}), nil)
	m.expect(73, "", job("A", since(72)))
	m.say(80, "ada", ladder.AgentErrored)
	m.expect(81, "revive ada", job("A", since(72)))
}

func TestAHandoverNamesTheGateThatFailed(t *testing.T) {
	m := newTeam(t, withBackup, noNudges)
	m.judged(-80, refusal)
	contains(t, m.expect(0, "reassign cy", job("A")).Handover, `The last check found "new_failure: t1"`)
}

func TestATasksIDGoesIntoNoCommand(t *testing.T) {
	m := newTeam(t, withBackup, noNudges)
	m.policy.Tracker = "beads"
	same(t, strings.Contains(m.expect(0, "reassign cy", job("A; rm -r .")).Handover, "bd update"), false)
}

func launches(p *ladder.Policy) { p.KeepGoing, p.Backup, p.Launchable = true, "cy", []string{"cy"} }

func TestALongLimitGoesToAUsableBackupAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		policy func(*ladder.Policy)
		until  float64
		want   []string
	}{
		"a backup":            {withBackup, 300, []string{"0 A reassign"}},
		"one to launch":       {launches, 300, []string{"0 A launch"}},
		"one only to launch":  {func(p *ladder.Policy) { launches(p); p.Backup = "" }, 300, []string{"0 A launch"}},
		"a short limit":       {launches, 60, nil},
		"no backup":           {keepGoing, 300, nil},
		"no leave to launch":  {func(p *ladder.Policy) { launches(p); p.KeepGoing = false }, 300, nil},
		"a backup that ended": {func(p *ladder.Policy) { p.Backup, p.Departed = "cy", []string{"cy"} }, 300, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, c.policy)
			m.say(0, "ada", ladder.AgentLimited).Until = at(c.until)
			same(t, m.night(0, 50, nil, job("A", since(-5))), c.want)
		})
	}
}

func TestAnOfferIsFollowedUpThoughItsLimitedHolderSaysIdle(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-5))
	m.say(0, "ada", ladder.AgentLimited).Until = at(300)
	m.expect(0, "reassign cy", a)
	m.say(1, "ada", ladder.AgentIdle)
	same(t, m.night(1, 100, nil, a), []string{"60 A not_picked_up"})
}

func TestWorkEndsALimitThoughItsClockIsAhead(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-5))
	m.say(0, "ada", ladder.AgentLimited).Until = at(300)
	m.expect(0, "reassign cy", a)
	m.say(100.05, "ada", ladder.AgentWorking)
	same(t, states(m.watch(100, a)), said{})
}

func TestALongLimitRestartsNoLadderUnlessItIsHandedOver(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-300))
	m.say(-1, "ada", ladder.AgentWorking)
	m.expect(0, "nudge ada", a)
	m.say(0.1, "ada", ladder.AgentLimited).Until = at(300)
	m.expect(0.2, "", a)
	same(t, m.memory.Tasks["A"].Ladder.Nudges, 1)
	m.expect(2, "reassign cy", a)
}

func TestALaunchedBackupIsFollowedUp(t *testing.T) {
	for failure, want := range map[string]string{"": "cy was started for it and has ended", "no such program": "no such program"} {
		m, a := newTeam(t, launches), job("A", since(-5))
		m.say(0, "ada", ladder.AgentLimited).Until = at(100)
		m.expect(0, "revive cy", a)
		m.policy.Starts = []ladder.Start{{TaskID: "A", At: at(0), Running: true}}
		same(t, m.night(1, 150, nil, a), nil)
		m.policy.Starts[0].Running, m.policy.Starts[0].Failure = false, failure
		contains(t, m.expect(151, "ask_person not_picked_up", a).Message, want)
		same(t, m.memory.HandoverStands("A", at(0)), true)
	}
}

func TestNothingIsLaunchedBesideAHolderThatMayBeAtWork(t *testing.T) {
	m := newTeam(t, launches, noNudges)
	m.say(-70, "ada", ladder.AgentWorking)
	m.expect(0, "ask_person no_backup", job("A"))
}

func TestAGiveLaunchesItsAgentOnce(t *testing.T) {
	m, a := newTeam(t, launches), job("A", since(-5))
	m.policy.Backup, m.policy.Launchable = "", nil
	m.say(0, "ada", ladder.AgentEnded)
	m.expect(10, "ask_person no_backup", a)
	m.policy.Launchable = []string{"cy"}
	same(t, m.order(11, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "cy"}), nil)
	same(t, m.night(12, 60, nil, a), []string{"12 A launch"})
}

func TestAHolderGoesOnAtItsResetOnlyIfTheOfferNeverArrived(t *testing.T) {
	failedStart := func(m *team) { m.policy.Starts = []ladder.Start{{TaskID: "A", At: at(0), Failure: "no such program"}} }
	for name, c := range map[string]struct {
		policy func(*ladder.Policy)
		then   func(*team)
		want   []string
	}{
		"a launch that failed": {launches, failedStart, []string{"102 A wake"}},
		"an offer that was lost": {withBackup, func(m *team) {
			m.memory = m.memory.Undelivered(map[string]ladder.Step{"A": {At: at(0), Action: ladder.Reassign}})
		}, []string{"102 A wake"}},
		"an offer that may yet be taken": {withBackup, func(*team) {}, nil},
		"a backup that a person ended":   {launches, func(m *team) { failedStart(m); m.policy.Starts[0].ByPerson = true }, nil},
		"a backup that failed at work":   {launches, func(m *team) { failedStart(m); m.say(0.5, "cy", ladder.AgentEnded) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m, a := newTeam(t, c.policy), job("A", since(-5))
			m.say(0, "ada", ladder.AgentLimited).Until = at(100)
			m.watch(0, a)
			c.then(m)
			asked := m.watch(1, a).Findings[0].Message + m.watch(60, a).Findings[0].Message
			contains(t, asked, "Answer nudge to give it back to ada")
			m.policy.Starts = nil // A later launch of that agent has taken its place.
			woken := func(_ float64, step ladder.Finding) { contains(t, step.Message, "is yours again") }
			same(t, m.night(61, 105, woken, a), c.want)
			same(t, m.memory.Stands("A", at(0)), c.want == nil)
		})
	}
}
