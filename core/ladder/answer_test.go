package ladder_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

func (m *team) answer(minute float64, id string, answer ladder.Answer) ladder.Answered {
	m.t.Helper()
	before := m.encoded(m.memory)
	next, answered, err := m.memory.Answer(id, answer, at(minute))
	if err != nil {
		m.t.Fatalf("%v", err)
	}
	same(m.t, m.encoded(m.memory), before)
	same(m.t, m.encoded(next) == before, answered.Repeated)
	m.memory = next
	return answered
}

// asked is a board whose person was asked about A at minute 120.
func asked(t *testing.T) *team {
	m := newTeam(t)
	for _, minute := range []float64{0, 60, 120} {
		m.watch(minute, job("A", by("Ada")))
	}
	same(t, m.memory.NeedPerson(), []string{"A"})
	same(t, m.memory.Question("A", at(120)), ladder.Question{State: ladder.QuestionOpen, Title: "Job A", Assignee: "Ada"})
	return m
}

func TestEachAnswerTakesEffectAtOnceAndOnce(t *testing.T) {
	for _, choice := range ladder.Choices() {
		m := asked(t)
		first := m.answer(125, "A", ladder.Answer{Choice: choice, To: "cy", By: "pat"})
		same(t, m.memory.NeedPerson(), nil)
		again := m.answer(126, "A", ladder.Answer{Choice: choice, To: "@Cy", By: "sam"})
		first.Repeated = true
		same(t, again, first)
		m.watch(130, job("A"))
		question := m.memory.Question("A", at(120))
		same(t, []any{question.State, question.Answer.Choice, question.Answer.By}, []any{ladder.QuestionAnswered, choice, "pat"})
	}
}

func TestMineLastsAWeekOrUntilTheTaskChangesHands(t *testing.T) {
	m, waiter := asked(t), job("W", after("A"))
	same(t, m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceMine, By: "pat"}).Until, at(125+7*day))
	aside := ladder.Aside{ID: "A", Title: "Job A", Reason: ladder.ReasonWithPerson, Until: at(125 + 7*day), By: "pat"}
	same(t, m.memory.SetAside(at(126)), []ladder.Aside{aside})
	same(t, states(m.watch(124+7*day, job("A"), waiter)), said{"A": "waiting/with_person", "W": "waiting/blocker"})
	m.expect(125+7*day, "nudge ada", job("A"))

	m = asked(t)
	m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceMine})
	m.expect(200, "nudge bo", job("A", by("bo")))

	m = asked(t)
	m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceMine})
	same(t, states(m.watch(200, job("A", by("pat"), since(124)))), said{"A": "waiting/with_person"})
}

func TestIgnoreLastsUntilTheTaskMoves(t *testing.T) {
	m := asked(t)
	m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceIgnore})
	same(t, states(m.watch(20*day, job("A"), job("W", after("A")))), said{"A": "waiting/ignored", "W": "stalled/dead_end"})
	m.expect(21*day, "nudge ada", job("A", since(20*day)))
}

func TestGiveOffersTheTaskNow(t *testing.T) {
	m := asked(t)
	given := m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "cy", Note: "See the log", Criteria: "- green"})
	contains(t, given.Call.Arguments.Notes, "See the log", "- green")
	contains(t, given.Offer, "now offered to cy. Ada: please stop")
	same(t, m.expect(126, "none cooldown", job("A")).PendingCall, given.Call)
	m.expect(120+day, "ask_person not_picked_up", job("A"))

	again := m.answer(125+day, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "cy"})
	successor := job("B", by("cy"), since(130+day), titled(again.Call.Arguments.Title))
	same(t, states(m.watch(130+day, job("A"), successor)), said{"A": "waiting/successor"})
	same(t, m.answer(131+day, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "cy"}).Repeated, true)

	free := asked(t).answer(125, "A", ladder.Answer{Choice: ladder.ChoiceGive, To: "cy", Shadow: true})
	same(t, free.Call, nil)
	contains(t, free.Message, "would be offered")
}

func TestAGiveToTheDefaultHolderIsAGiveToTheHolder(t *testing.T) {
	m := newTeam(t, noNudges, func(p *ladder.Policy) { p.DefaultHolder = "Crew" })
	m.watch(0, job("A", by("")), job("B"))
	_, _, err := m.memory.Answer("A", ladder.Answer{Choice: ladder.ChoiceGive, To: "@crew"}, at(1))
	contains(t, fmt.Sprint(err), "already holds this task")
	same(t, m.answer(1, "B", ladder.Answer{Choice: ladder.ChoiceGive, To: "crew"}).Call.Arguments.AssignedTo, "crew")
}

func TestNudgePassesTheCooldownOnceAndCarriesTheNote(t *testing.T) {
	m := asked(t)
	m.answer(125, "A", ladder.Answer{Choice: ladder.ChoiceNudge, Note: "Use the staging key"})
	nudge := m.expect(126, "nudge ada", job("A"))
	same(t, nudge.Nudge, 1)
	contains(t, nudge.Message, "Use the staging key")
	m.expect(127, "none cooldown", job("A"))
	same(t, strings.Contains(m.expect(186, "nudge ada", job("A")).Message, "staging"), false)

	m, review := newTeam(t, func(p *ladder.Policy) { p.DefaultHolder = "crew" }), job("R", by(""), is(task.NeedReview), since(-2*day))
	m.expect(0, "ask_person review_overdue", review)
	m.answer(1, "R", ladder.Answer{Choice: ladder.ChoiceNudge})
	m.expect(2, "nudge crew", review)
}

func TestAWrongAnswerNamesItsCause(t *testing.T) {
	m := asked(t)
	m.watch(200, job("A"), job("nobody's", by("")), job("healed"), job("healthy", since(200)))
	m.watch(201, job("A"), job("nobody's", by("")), job("healed", since(201)), job("healthy", since(200)))
	for _, c := range []struct {
		id     string
		answer ladder.Answer
		code   fault.Code
		path   string
	}{
		{"A", ladder.Answer{Choice: "maybe"}, fault.Invalid, "choice"},
		{"A", ladder.Answer{Choice: ladder.ChoiceGive, To: " @ "}, fault.Invalid, "to"},
		{"A", ladder.Answer{Choice: ladder.ChoiceGive, To: "ADA"}, fault.Invalid, "to"},
		{"A", ladder.Answer{Choice: ladder.ChoiceSnooze, Span: -1}, fault.Invalid, "minutes"},
		{"A", ladder.Answer{Choice: ladder.ChoiceMine, Note: strings.Repeat("é", ladder.MaxNote+1)}, fault.Invalid, "note"},
		{"nobody's", ladder.Answer{Choice: ladder.ChoiceNudge}, fault.Invalid, "choice"},
		{"healthy", ladder.Answer{Choice: ladder.ChoiceMine}, fault.NotFound, "task_id"},
		{"healed", ladder.Answer{Choice: ladder.ChoiceMine}, fault.NotFound, "task_id"},
	} {
		next, _, err := m.memory.Answer(c.id, c.answer, at(202))
		if !fault.Is(err, c.code) || fault.From(err).Fields[0].Path != c.path {
			t.Errorf("%s, %s: %v", c.id, c.answer.Choice, err)
		}
		same(t, next, m.memory)
	}
}

func TestWhoNeedsThePerson(t *testing.T) {
	m := asked(t)
	m.memory = m.memory.Snooze("A", time.Hour, at(121))
	same(t, m.memory.NeedPerson(), nil)
	m.memory = m.memory.Snooze("A", 0, at(122))
	same(t, m.memory.NeedPerson(), []string{"A"})

	m.memory = m.memory.Undelivered(map[string]ladder.Step{"A": {At: at(120), Action: ladder.AskPerson, Why: ladder.WhyNoBackup}})
	same(t, []any{m.memory.NeedPerson(), m.memory.Place("A").Unreached}, []any{[]string{"A"}, true})
	m.watch(130, job("A", since(130)))
	same(t, m.memory.NeedPerson(), nil)
	same(t, m.memory.Question("A", at(120)).State, ladder.QuestionRestarted)
}

func TestAnAnswerSettlesAPromptWhoseClockIsAhead(t *testing.T) {
	for _, choice := range []ladder.Choice{ladder.ChoiceSnooze, ladder.ChoiceNudge, ladder.ChoiceMine} {
		m := newTeam(t)
		m.watch(0, job("A", since(-5)))
		m.say(1.1, "ada", ladder.AgentNeedsPerson)
		open := m.memory.OpenQuestions(&m.policy, at(1))
		same(t, len(open), 1)
		m.answer(1, "A", ladder.Answer{Choice: choice, Question: &open[0]})
		same(t, len(m.memory.OpenQuestions(&m.policy, at(2))), 0)
	}
}
