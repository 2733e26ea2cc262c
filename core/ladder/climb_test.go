package ladder_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTheWholeLadder(t *testing.T) {
	m, a := newTeam(t, withBackup), job("A")
	first := m.expect(0, "nudge ada", a)
	same(t, first.Message, `A "Job A" has been quiet for 90 minutes. `+
		`Please post a status: what has been done, and what is in the way? If nothing changes, another nudge follows in 1 hour.`)
	same(t, first.NextAt, at(60))
	same(t, m.expect(59.3, "none cooldown", a).NextAt, at(60))
	contains(t, m.expect(59.4, "nudge ada", a).Message, "offered to cy in 1 hour")
	m.expect(120, "reassign cy", a)
	same(t, m.expect(180, "ask_person not_picked_up", a).NextAt, at(180+day))
	m.expect(179+day, "none person_asked", a)
	m.expect(180+day, "ask_person reminder", a)
}

func TestAClockThatRunsBehindTakesNoSecondStep(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A", since(-900)))
	m.expect(-120, "none cooldown", job("A", since(-900)))
}

func TestANewHolderStartsOverButNotWithinTheCooldown(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A"))
	same(t, m.expect(60, "nudge @Ada/", job("A", by("@Ada/"))).Nudge, 2)
	m.expect(61, "none cooldown", job("A", by("bo")))
	same(t, m.expect(120, "nudge bo", job("A", by("bo"))).Nudge, 1)
}

func TestAnUnreadableRowLeavesItsLadderAlone(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A"))
	m.expect(30, "", job("A", by(""), unreadable))
	same(t, m.expect(60, "nudge ada", job("A")).Nudge, 2)
}

func TestRepliesAloneReachThePersonUnlessADayWasGood(t *testing.T) {
	for _, calm := range []bool{false, true} {
		m := newTeam(t)
		for minute := 0.0; minute <= 200; minute += 100 {
			same(t, m.expect(minute, "nudge ada", job("A", since(minute-90))).Nudge, 1)
		}
		want := "ask_person no_progress"
		if calm {
			m.watch(200+day+121, job("A", since(200+day+121)))
			want = "nudge ada"
		}
		m.expect(3*day, want, job("A", since(3*day-90)))
	}
}

func TestAnAgentThatStopsFailingKeepsItsTask(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A", since(0), failed(2)))
	m.expect(60, "none recovering", job("A", since(60), failed(2)))
	m.expect(70, "none recovering", job("A", since(70), failed(5), by("bo")))
	m.expect(80, "nudge cy", job("A", since(80), failed(6), by("cy")))
	m.expect(140, "nudge cy", job("A", since(80), failed(6), by("cy")))
}

func TestWhoIsAUsableBackup(t *testing.T) {
	outcome := newTeam(t, withBackup, noNudges).watch(0,
		job("own", backup("di")), job("holder", backup("ADA")), job("stalled", backup("bo")), job("failing", backup("ed")),
		job("B", by("bo"), is(task.Open)), job("E", by("ed"), failed(2)))
	same(t, steps(outcome), said{"own": "reassign di", "holder": "reassign cy", "stalled": "reassign cy", "failing": "reassign ed",
		"B": "reassign cy", "E": "reassign cy"})
}

func TestThePersonGetsQuestionsTogetherAndRemindersOnceADay(t *testing.T) {
	m, a, b := newTeam(t), job("A", by("")), job("B", by(""), since(-50))
	m.expect(0, "ask_person no_assignee", a, b)
	same(t, m.expect(10, "none batched", b, a).NextAt, at(60))
	m.expect(60, "ask_person no_assignee", b, a)
	m.expect(day, "ask_person reminder", a, b)
	m.expect(day+120, "none batched", b, a)
	same(t, steps(m.watch(2*day, a, b)), said{"A": "none batched", "B": "ask_person reminder"})
	same(t, steps(m.watch(5*day, a, b)), said{"A": "ask_person reminder", "B": "ask_person reminder"})
}

func TestNobodyStarvesPastTheStepLimit(t *testing.T) {
	m := newTeam(t)
	var tasks []task.Task
	for n := range 450 {
		tasks = append(tasks, job(fmt.Sprintf("T%03d", n)))
	}
	for round, firstInLine := range []string{"T000", "T200", "T400"} {
		outcome := m.watch(float64(round*60), tasks...)
		same(t, len(outcome.Steps()), ladder.MaxSteps)
		same(t, steps(outcome)[firstInLine], "nudge ada")
		same(t, outcome.Findings[449].Why, ladder.WhyStepLimit)
	}
}

func TestATaskIsRememberedForThirtyDays(t *testing.T) {
	for days, nudge := range map[float64]int{30: 2, 31: 1} {
		m := newTeam(t)
		m.expect(0, "nudge ada", job("A"))
		m.watch(10 * day)
		same(t, m.expect(days*day, "nudge ada", job("A")).Nudge, nudge)
	}
}

func TestADoneTaskIsForgottenAfterADay(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A"))
	same(t, len(m.watch(day+120, job("A", is(task.Done))).Memory.Tasks), 1)
	same(t, m.watch(day+121, job("A", is(task.Done))).Memory, ladder.Memory{})
}

func TestWatchOnlyModes(t *testing.T) {
	free := newTeam(t, withBackup, noNudges, func(p *ladder.Policy) { p.Mode = ladder.Shadow })
	first, again := free.expect(0, "would_reassign cy", job("A")), free.expect(1, "would_reassign cy", job("A"))
	if first.Repeat || !again.Repeat || first.Call != nil || again.PendingCall != nil {
		t.Errorf("first %+v, again %+v", first, again)
	}
	keyless := newTeam(t, withBackup, func(p *ladder.Policy) { p.Mode = ladder.Projected })
	outcome := keyless.watch(0, job("A", since(-119)), job("B", since(-120)), job("C", since(-180)), job("D", since(-120), failed(2)),
		job("E", timeless), job("F", since(day)))
	same(t, steps(outcome), said{"A": "would_nudge ada", "B": "would_nudge ada", "C": "would_reassign cy", "D": "would_reassign cy"})
	same(t, []int{outcome.Findings[1].Nudge, outcome.Findings[3].Nudge, outcome.Counts.Unknown, outcome.Counts.OK}, []int{2, 1, 1, 1})
	same(t, outcome.Memory, ladder.Memory{})
}

func TestASweepTakesOnlyStepsThatCanBeCarried(t *testing.T) {
	sweep := func(person bool, age time.Duration) func(*ladder.Policy) {
		return func(p *ladder.Policy) {
			p.Sweep = &ladder.Sweep{Reaches: func(agent string) bool { return agent == "ada" }, Person: person, ListAge: age}
		}
	}
	board := []task.Task{job("A"), job("B", by("bo")), job("C", by(""))}
	same(t, steps(newTeam(t, sweep(true, 0)).watch(0, board...)), said{"A": "nudge ada", "B": "ask_person unreachable",
		"C": "ask_person no_assignee"})
	left := said{"A": "nudge ada", "B": "none left_to_caller", "C": "none left_to_caller"}
	same(t, steps(newTeam(t, sweep(false, 0)).watch(0, board...)), left)
	old := newTeam(t, sweep(true, 3*time.Hour)).watch(0, board...)
	same(t, steps(old), left)
	contains(t, old.Findings[0].Message, "3 hours old")
}

func TestStepsThatNeverArrived(t *testing.T) {
	m, a := newTeam(t), job("A")
	lose := func(minute float64, action ladder.Action, why ladder.Why) {
		m.memory = m.memory.Undelivered(map[string]ladder.Step{"A": {At: at(minute), Action: action, Why: why}})
	}
	m.expect(0, "nudge ada", a)
	lose(0, ladder.Nudge, "")
	contains(t, m.expect(60, "nudge ada", a).Message, "1 earlier nudge never arrived")
	m.expect(120, "ask_person no_backup", a)
	lose(120, ladder.AskPerson, ladder.WhyNoBackup)
	m.expect(121, "none cooldown", a)
	m.expect(180, "ask_person no_backup", a)
	same(t, m.memory.NeedPerson(), []string{"A"})
	same(t, m.memory.Stands("A", at(0)), true)
	m.expect(181, "", job("A", since(181)))
	m.expect(250, "nudge ada", job("A", since(181)))
	same(t, m.memory.Stands("A", at(180)), false)
}

func TestExplain(t *testing.T) {
	m := newTeam(t, withBackup)
	board := []task.Task{job("A"), job("B", after("A")), job("C", since(-5)), job("R", is(task.NeedReview)), job("U", unreadable)}
	m.watch(0, board...)
	for id, parts := range map[string][]string{
		"A": {"is stalled (silent), held by ada", "nudged once", "at 2047-03-04 10:00 UTC, nudge ada", "(cooldown)"},
		"B": {"is waiting (blocker)", "Waits on: A, which is stalled (silent)"},
		"C": {"is ok", "Idle: 15 minutes, since its last update", "at 2047-03-04 09:55 UTC it is stalled unless"},
		"R": {"at 2047-03-05 07:30 UTC the person is asked"},
		"U": {"cannot be read", "Next: nothing"},
	} {
		m.policy.Explain = id
		contains(t, m.watch(10, board...).Explanation.Text, parts...)
	}
}

// The loser of a race decides again with its own, earlier time and list. So does a process whose clock is behind.
func TestACallFromBeforeAStepDoesNotUndoIt(t *testing.T) {
	m, quiet := newTeam(t), job("A", since(-60))
	m.expect(0, "nudge ada", quiet)
	same(t, m.watch(-0.05, quiet).Changes, nil)
	same(t, m.watch(-0.05).Changes, nil)
	m.watch(-0.05, edited(quiet, by("bo")))
	same(t, m.memory.Stands("A", at(0)), true)
	same(t, m.expect(60, "nudge ada", quiet).Nudge, 2)
}

func TestAReminderThatMissedTheWeeklyRoundDoesNotWaitForTheNext(t *testing.T) {
	for askedAt, want := range map[float64]ladder.Action{0: ladder.AskPerson, 6 * day: ladder.None} {
		m := asked(t)
		m.expect(125+day, "ask_person reminder", job("A"))
		m.memory.Tasks["A"].Ladder.AskedAt = at(125 + day + askedAt)
		m.memory.RoundAt = at(8 * day)
		same(t, m.watch(11*day, job("A")).Findings[0].Action, want)
		same(t, m.memory.RoundAt, at(8*day))
	}
}

func TestALostQuestionAboutSpentRevivesWaitsOutTheCooldown(t *testing.T) {
	m, a := newTeam(t), job("A", since(-5))
	m.say(0, "ada", ladder.AgentErrored)
	m.night(0, 23, m.failsAgain, a)
	m.expect(24, "ask_person revives_spent", a)
	m.memory = m.memory.Undelivered(map[string]ladder.Step{"A": {At: at(24), Action: ladder.AskPerson, Why: ladder.WhyRevivesSpent}})
	same(t, m.night(25, 90, m.failsAgain, a), []string{"83 A wake", "84 A revives_spent"})
}
