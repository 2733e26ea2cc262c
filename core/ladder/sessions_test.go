package ladder_test

import (
	"fmt"
	"testing"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func TestTheFirstStateInTheOrderCounts(t *testing.T) {
	order := []struct {
		state ladder.AgentState
		want  string
	}{
		{ladder.AgentEnded, "stalled/holder_gone"},
		{ladder.AgentIdle, "stalled/silent"},
		{ladder.AgentErrored, "stalled/errored"},
		{ladder.AgentLimited, "stalled/limited"},
		{ladder.AgentWorking, ""},
		{ladder.AgentLooping, "failing/looping"},
		{ladder.AgentNeedsPerson, "stalled/needs_person"},
	}
	for last := range order {
		m := newTeam(t)
		// The one that counts is the oldest, so being the newest decides nothing.
		for i, c := range order[:last+1] {
			m.sayIn(float64(-i), "ada", fmt.Sprint(i), c.state)
		}
		same(t, states(m.watch(10, job("A")))["A"], order[last].want)
	}
}

func TestWhatIsNoLongerSoHidesNoOtherSession(t *testing.T) {
	for _, c := range []struct {
		name   string
		minute float64
		old    ladder.AgentState
		fresh  ladder.AgentState
		want   string
	}{
		{"a session that fell silent at work", -80, ladder.AgentWorking, ladder.AgentLimited, "stalled/limited"},
		{"one that fell silent in a loop", -80, ladder.AgentLooping, ladder.AgentWorking, ""},
		{"a limit that is over", -80, ladder.AgentLimited, ladder.AgentErrored, "stalled/errored"},
		{"a prompt that has only just come", 9, ladder.AgentNeedsPerson, ladder.AgentWorking, ""},
		{"a prompt of yesterday", -day, ladder.AgentNeedsPerson, ladder.AgentErrored, "stalled/errored"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newTeam(t)
			m.sayIn(c.minute, "ada", "old", c.old)
			m.sayIn(0, "ada", "fresh", c.fresh)
			same(t, states(m.watch(10, job("A", since(min(c.minute, -90)))))["A"], c.want)
		})
	}
}

func TestAShortSessionThatEndsIsNotItsAgentsEnd(t *testing.T) {
	for name, long := range map[string]func(m *team){
		"heard before the task moved": func(m *team) { m.sayIn(-20, "ada", "long", ladder.AgentWorking) },
		"holding another task":        func(m *team) { m.sayIn(0, "ada", "long", ladder.AgentWorking, "B") },
		"unnamed, about another task": func(m *team) { m.say(0, "ada", ladder.AgentWorking).TaskID = "B" },
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			long(m)
			m.sayIn(1, "ada", "short", ladder.AgentEnded)
			same(t, states(m.watch(15, job("A", since(-5)), job("B", since(-5)))), said{})
		})
	}
}

func TestOnlyItsHolderSpeaksForATask(t *testing.T) {
	m := newTeam(t)
	m.sayIn(-50, "ada", "first", ladder.AgentWorking, "taken")
	m.sayIn(-40, "ada", "killed", ladder.AgentEnded, "A", "taken", "moved")
	m.sayIn(0, "ada", "first", ladder.AgentWorking, "B")
	m.sayIn(0, "ada", "free", ladder.AgentErrored, "finished", "bo's")
	same(t, states(m.watch(1, job("A"), job("B"), job("C"), job("taken"), job("moved", since(-30)),
		job("finished", is(task.Done)), job("bo's", by("bo")))), said{
		"A": "stalled/holder_gone", "taken": "stalled/holder_gone", "C": "stalled/errored", "moved": "stalled/errored", "bo's": "stalled/silent",
	})
}

// unwakeable is a machine on which no message starts a turn in the session "one", or in an unnamed one.
func unwakeable(p *ladder.Policy) { p.Processes = []ladder.Process{{Session: "one"}, {}} }

func TestAnErrorThatNothingCanReviveReachesThePersonAfterTenMinutes(t *testing.T) {
	m, a := newTeam(t, withBackup, unwakeable), job("A")
	m.expect(0, "nudge ada", a)
	m.sayIn(1, "ada", "one", ladder.AgentErrored).Cause = "server_error"
	found := m.expect(2, "none settling", a)
	same(t, fmt.Sprint(found.Reason, " ", found.NextAt), fmt.Sprint("errored ", at(11)))
	contains(t, m.expect(11, "ask_person errored", a).Message, `an error ("server_error") stopped session "one" of ada 10 minutes ago`)
	m.sayIn(20, "ada", "one", ladder.AgentWorking)
	m.sayIn(21, "ada", "one", ladder.AgentErrored)
	m.expect(200, "none person_asked", a)
}

func TestAFirstErrorGetsItsTenMinutesHoweverLongTheTaskWasStalled(t *testing.T) {
	m, a := newTeam(t, unwakeable), job("A", since(-day))
	m.expect(0, "nudge ada", a)
	m.say(100, "ada", ladder.AgentErrored)
	m.expect(101, "none settling", a)
	m.expect(110, "ask_person errored", a)
}

func TestASessionThatOnlyEverMeetsNewErrorsReachesThePerson(t *testing.T) {
	m, a := newTeam(t, unwakeable), job("A", since(0))
	for minute := 5.0; minute <= 240; minute += 5 {
		m.say(minute, "ada", ladder.AgentWorking)
		m.say(minute, "ada", ladder.AgentErrored)
		m.expect(minute, map[bool]string{false: "none settling", true: "ask_person errored"}[minute == 240], a)
	}
}

func TestALoopClimbsTheLadderThoughItsAgentIsBusy(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A", since(-5))
	for i, want := range []string{"nudge ada", "nudge ada", "reassign cy"} {
		m.sayIn(float64(60*i), "ada", "one", ladder.AgentLooping).Cause = "Bash"
		contains(t, m.expect(float64(60*i), want, a).Message, `keeps making one call with one result ("Bash")`)
	}
}

func TestEachPromptIsAskedAboutOnce(t *testing.T) {
	m, a := newTeam(t), job("A")
	m.expect(0, "nudge ada", a)
	m.sayIn(1, "ada", "one", ladder.AgentNeedsPerson).Cause = "billing_error"
	m.sayIn(2, "ada", "two", ladder.AgentNeedsPerson)
	first := m.expect(12, "ask_person needs_person", a)
	contains(t, first.Message, `session "one" of ada has waited 11 minutes for a person ("billing_error")`)
	same(t, m.expect(12, "none cooldown", a).NextAt, at(13))
	contains(t, m.expect(13, "ask_person needs_person", a).Message, `session "two"`)
	m.expect(30, "none cooldown", a)
	m.sayIn(31, "ada", "two", ladder.AgentWorking)
	m.expect(100, "none person_asked", a)
	m.sayIn(101, "ada", "two", ladder.AgentNeedsPerson)
	m.expect(111, "ask_person needs_person", a)
}

func TestPromptsHoldBackNoOtherQuestion(t *testing.T) {
	m := newTeam(t)
	m.say(0, "ada", ladder.AgentNeedsPerson)
	m.expect(10, "ask_person needs_person", job("A"))
	m.expect(11, "ask_person no_assignee", job("B", by("")), job("A"))
}

func TestAPromptThatAnEarlierFormatAskedAboutIsNotNew(t *testing.T) {
	m, a := newTeam(t), job("A")
	m.say(0, "ada", ladder.AgentNeedsPerson)
	m.expect(10, "ask_person needs_person", a)
	m.memory.Tasks["A"].Ladder.Prompt = time.Time{}
	m.expect(100, "none person_asked", a)
	m.say(101, "ada", ladder.AgentWorking)
	m.say(102, "ada", ladder.AgentNeedsPerson)
	m.expect(112, "ask_person needs_person", a)
}

func TestEveryMessageAfterARateLimitNamesIt(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A")
	limited := m.sayIn(0, "ada", "one", ladder.AgentLimited)
	limited.Cause, limited.Until = "five_hour", at(100)
	m.expect(41, "", a)
	contains(t, m.expect(102, "revive ada", a).Message, `hit a rate limit ("five_hour")`)
	m.sayIn(103, "ada", "one", ladder.AgentIdle)
	for i, want := range []string{"nudge ada", "nudge ada", "reassign cy", "ask_person not_picked_up"} {
		found := m.expect(float64(160+60*i), want, a)
		contains(t, found.Message, `hit a rate limit ("five_hour")`)
		if found.Call != nil {
			contains(t, found.Call.Arguments.Notes, `hit a rate limit ("five_hour")`)
		}
		m.sayIn(161, "ada", "one", ladder.AgentIdle)
	}
}

func TestABackupIsAwayOnlyIfNoSessionCanWork(t *testing.T) {
	for state, want := range map[ladder.AgentState]string{
		ladder.AgentIdle: "reassign cy", ladder.AgentErrored: "ask_person no_backup", ladder.AgentLimited: "ask_person no_backup",
	} {
		m := newTeam(t, withBackup, noNudges)
		m.sayIn(-5, "cy", "long", state)
		m.sayIn(0, "cy", "short", ladder.AgentEnded)
		m.expect(1, want, job("A"))
	}
}

func TestRetriesUnderNewIDsMakeTheirParentChurning(t *testing.T) {
	try := func(id string, edits ...edit) task.Task {
		return job(id, append([]edit{under("P"), titled("Mend it"), is(task.Cancelled), since(-10)}, edits...)...)
	}
	for name, c := range map[string]struct {
		others []task.Task
		want   string
	}{
		"cancelled":            {[]task.Task{try("3", titled(" mend IT"))}, "failing/churning"},
		"failed":               {[]task.Task{try("3", is(task.Failed))}, "failing/churning"},
		"after a success":      {[]task.Task{try("3"), try("0", is(task.Done), since(-20))}, "failing/churning"},
		"and then a success":   {[]task.Task{try("3"), try("4", is(task.Done), since(-5))}, ""},
		"over a day ago":       {[]task.Task{try("3", since(-day))}, ""},
		"with another title":   {[]task.Task{try("3", titled("Test it"))}, ""},
		"under another parent": {[]task.Task{try("3", under("Q")), job("Q", since(0))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := newTeam(t).watch(0, append(c.others, job("P", since(0)), try("1"), try("2"))...)
			same(t, states(outcome)["P"], c.want)
			if c.want != "" {
				same(t, steps(outcome)["P"], "ask_person churning")
			}
		})
	}
	m, list := newTeam(t), []task.Task{job("P", since(0)), try("1", timeless), try("2", timeless), try("3", timeless)}
	m.expect(0, "", list...)
	list = append(list, try("4", timeless))
	m.expect(10, "", list...)
	contains(t, m.expect(20, "ask_person churning", append(list, try("5", timeless))...).Message, `3 tasks titled "Mend it"`)
}
