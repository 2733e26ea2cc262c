package ladder_test

import (
	"testing"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func in(list task.List) edit { return func(t *task.Task) { t.List = &list } }

// stories is a plan that changed at a minute. Its first story is done, and its second waits for the third.
func stories(changed float64, edits ...edit) []task.Task {
	plan := in(task.List{Changed: at(changed)})
	return []task.Task{
		job("3", append([]edit{plan, unheld, timeless}, edits...)...),
		job("1", plan, unheld, timeless, is(task.Done)),
		job("2", plan, unheld, timeless, after("3")),
		job("4", plan, unheld, timeless),
	}
}

// worked has a session of ada work until a minute, and then be in a state.
func (m *team) worked(minute float64, session string, then ladder.AgentState) {
	m.sayIn(minute, "ada", session, then).Worked = at(minute)
}

func TestWorkThatIsLeftInAPlanReachesThePersonOnce(t *testing.T) {
	m, plan := newTeam(t), stories(0)
	m.worked(2, "one", ladder.AgentIdle)
	same(t, m.watch(61, plan...).Counts, ladder.Counts{OK: 1, Waiting: 1, Backlog: 1, Done: 1})
	m.sayIn(61, "ada", "respawned", ladder.AgentIdle)
	same(t, steps(m.watch(62, plan...)), said{"3": "ask_person work_left"})
	same(t, steps(m.watch(200, plan...)), said{"3": "none person_asked"})

	var err error
	if m.memory, _, err = m.memory.Answer("3", ladder.Answer{Choice: ladder.ChoiceNudge}, at(201)); err != nil {
		t.Fatal(err)
	}
	same(t, m.expect(202, "nudge ada", plan...).Message, `3 "Job 3" is next in its plan, but ada stopped 3 hours 20 minutes ago. `+
		"A person asked for this nudge. Please go on with it, or say what is in the way. "+
		"If nothing changes, a person is asked in 21 hours 40 minutes.")

	if m.memory, _, err = m.memory.Answer("3", ladder.Answer{Choice: ladder.ChoiceIgnore}, at(203)); err != nil {
		t.Fatal(err)
	}
	same(t, steps(m.watch(400, plan...)), said{})
}

func TestAPlansNextTaskFollowsItsAgent(t *testing.T) {
	m, plan := newTeam(t), stories(0)
	m.worked(2, "one", ladder.AgentEnded)
	m.sayIn(200, "ada", "two", ladder.AgentWorking)
	m.expect(201, "", plan...)
	m.sayIn(239, "ada", "two", ladder.AgentWorking)
	same(t, m.expect(240, "nudge ada", plan...).Reason, ladder.ReasonBusyNoProgress)
	m.worked(250, "two", ladder.AgentErrored)
	same(t, states(m.watch(251, plan...))["3"], "stalled/errored")
}

func TestNoWorkIsLeft(t *testing.T) {
	for name, plan := range map[string][]task.Task{
		"in an old plan":                   stories(-day),
		"in one that changed after work":   stories(3),
		"in a backlog":                     {job("3", unheld)},
		"while a task is in progress":      append(stories(0), job("5", in(task.List{Changed: at(0)}), by("bo"), since(100))),
		"for an agent that has not worked": stories(0, by("bo"), since(100)),
		"in another session's list":        {job("3", unheld, in(task.List{Changed: at(0), Agent: "ada", Session: "other"}))},
	} {
		m := newTeam(t)
		m.worked(2, "one", ladder.AgentIdle)
		if got := steps(m.watch(120, plan...)); len(got) > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestANewSessionHidesNothingInAnOldOnesList(t *testing.T) {
	own := func(session string) edit {
		return in(task.List{Name: session, Changed: at(0), Agent: "ada", Session: session})
	}
	m := newTeam(t)
	m.worked(1, "a", ladder.AgentIdle)
	m.sayIn(70, "ada", "new", ladder.AgentWorking)
	got := m.watch(71, job("a:1", unheld, since(0), own("a")), job("b:1", by(""), since(0), own("b")))
	same(t, steps(got), said{"a:1": "ask_person work_left", "b:1": "nudge ada"})
}

func turn(session string) task.Task {
	return job("session:"+session, since(0), in(task.List{Name: session, Agent: "ada", Session: session, Turn: true}))
}

func TestATurnIsATaskOnlyWhileItsSessionSpeaksForNoOther(t *testing.T) {
	m := newTeam(t)
	m.sayIn(1, "ada", "holds", ladder.AgentNeedsPerson, "A")
	m.sayIn(1, "ada", "free", ladder.AgentErrored)
	got := m.watch(20, job("A", since(0)), turn("holds"), turn("free"))
	same(t, states(got), said{"A": "stalled/needs_person", "session:free": "stalled/errored"})
	same(t, got.Counts.Total(), 2)
	same(t, states(m.watch(21, job("A", since(0)), job("B", since(0)), turn("holds"), turn("free"))),
		said{"A": "stalled/needs_person", "B": "stalled/errored"})
}

func TestALongTurnIsHealthyAndNeedsNoGateOrBackup(t *testing.T) {
	m := newTeam(t, withBackup, noNudges, func(p *ladder.Policy) { p.RequireVerification = true })
	m.sayIn(600, "ada", "one", ladder.AgentWorking)
	m.expect(601, "", turn("one"))
	same(t, *m.expect(661, "ask_person no_backup", turn("one")).IdleMinutes, 61)
	over := turn("one")
	over.Status = task.Done
	got := m.watch(662, over)
	same(t, got.Counts, ladder.Counts{})
	same(t, got.Changes[0].Kind, ladder.Recovered)
}

func TestACrashIsToldOnce(t *testing.T) {
	m := newTeam(t)
	m.sayIn(1, "ada", "one", ladder.AgentWorking, "A")
	m.worked(2, "one", ladder.AgentEnded)
	same(t, steps(m.watch(20, job("A", since(0)), turn("one"))), said{"A": "ask_person no_backup"})
	same(t, steps(m.watch(200, job("A", since(30), is(task.Cancelled)), turn("one"))), said{})
}

func TestATaskThatWasSetAsideLongAgoHidesNoTurn(t *testing.T) {
	m := newTeam(t)
	m.memory = m.memory.Snooze("A", at(day).Sub(at(0)), at(-60))
	m.sayIn(1, "ada", "one", ladder.AgentNeedsPerson)
	same(t, steps(m.watch(20, job("A"), turn("one"))), said{"session:one": "ask_person needs_person"})
}

func TestSleepIsNoIdleTime(t *testing.T) {
	m := newTeam(t)
	sleep := func(from, to, now float64) {
		m.memory = m.memory.AfterSleep([]ladder.Sleep{{From: at(from), To: at(to)}}, at(now))
	}
	sleep(10, 200, 200)
	sleep(201, 500, 500)
	sleep(10, 200, 500)
	sleep(500, 90_000, 500) // The clock was wrong.
	same(t, m.memory.Slept, []ladder.Sleep{{From: at(10), To: at(500)}})
	m.policy.Explain = "A"
	same(t, m.watch(501, job("A", since(0))).Explanation.NextAt, at(550))
	m.expect(549, "", job("A", since(0)))
	m.expect(550, "nudge ada", job("A", since(0)))
	sleep(555, 900, 900)
	same(t, m.expect(901, "none cooldown", job("A", since(0))).NextAt, at(955))
	m.expect(955, "nudge ada", job("A", since(0)))
}
