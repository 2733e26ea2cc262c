package ladder_test

import (
	"strings"
	"testing"

	"handoffwatch/core/ladder"
)

func TestOnlyAStepThatArrivedIsCredited(t *testing.T) {
	// The steps are a nudge, a nudge, a reassign and a question. Each arrives (+), is lost (x) or is on its way (?).
	for fates, want := range map[string]string{
		"+": "nudge_1", "x": "nothing", "?": "nothing",
		"++": "nudge_2", "x+": "nudge_1", "?+": "nudge_1", "+x": "nudge_1", "+?": "nudge_1", "x?": "nothing",
		"+++": "reassign", "++x": "nudge_2", "x+?": "nudge_1",
		"++++": "person", "+++x": "reassign", "+x??": "nudge_1", "xxxx": "nothing",
	} {
		m := newTeam(t, withBackup)
		m.policy.Unarrived = map[string][]ladder.Step{}
		for n, fate := range fates {
			minute := float64(60 * n)
			step := ladder.Step{At: at(minute), Action: m.watch(minute, job("A")).Findings[0].Action}
			switch fate {
			case 'x':
				m.memory = m.memory.Undelivered(map[string]ladder.Step{"A": step})
			case '?':
				m.policy.Unarrived["A"] = append(m.policy.Unarrived["A"], step)
			}
		}
		same(t, []string{fates, m.watch(200, job("A", since(199))).Changes[0].After}, []string{fates, want})
		same(t, len(m.memory.Steps("A")), 0)
	}
}

func TestAQuestionBlamesOnlyTheStepsThatArrived(t *testing.T) {
	question := func(m *team, unarrived ...int) string {
		m.watch(0, job("A"))
		m.watch(60, job("A"))
		m.policy.Unarrived = map[string][]ladder.Step{}
		for _, n := range unarrived {
			m.policy.Unarrived["A"] = append(m.policy.Unarrived["A"], m.memory.Steps("A")[n])
		}
		_, said, _ := strings.Cut(m.watch(120, job("A")).Findings[0].Message, ". ")
		return said
	}
	same(t, question(newTeam(t)), "2 nudges did not help. No backup can take it. Who should?")
	same(t, question(newTeam(t), 1), "Still undelivered: 1 earlier nudge. 1 nudge did not help. No backup can take it. Who should?")
	same(t, question(newTeam(t), 0, 1), "Still undelivered: 2 earlier nudges. No backup can take it. Who should?")
	oneNudge := func(p *ladder.Policy) { p.Nudges = 1 }
	same(t, question(newTeam(t, withBackup, oneNudge), 1), "Still undelivered: the offer to cy. Who should take it?")
}

func (m *team) enter(mode ladder.Mode) {
	m.memory, m.policy.Mode = m.memory.LeavingMode(m.policy.Mode), mode
}

func TestAStepInShadowModeGetsNoCredit(t *testing.T) {
	m := newTeam(t)
	m.expect(0, "nudge ada", job("A"))
	m.enter(ladder.Shadow)
	m.expect(60, "would_nudge ada", job("A"), job("B"))
	m.expect(120, "would_nudge ada", job("A"), job("B"))
	changes := m.watch(130, job("A", since(129)), job("B", since(129))).Changes
	same(t, []string{changes[0].After, changes[1].After}, []string{"nudge_1", "nothing"})
}

func TestARealQuestionOutlastsAChangeOfMode(t *testing.T) {
	m, a, b := newTeam(t, noNudges), job("A"), job("B")
	m.expect(0, "ask_person no_backup", a)
	m.enter(ladder.Shadow)
	m.expect(60, "would_ask_person no_backup", b, a)
	m.expect(2*day, "none person_asked", a, b)
	same(t, m.memory.Question("A", at(0)).State, ladder.QuestionOpen)
	m.enter(ladder.Acting)
	same(t, m.memory.NeedPerson(), []string{"A"})
	same(t, steps(m.watch(2*day+1, a, b)), said{"A": "ask_person reminder", "B": "ask_person no_backup"})
}
