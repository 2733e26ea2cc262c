package ladder

import (
	"slices"
	"strings"
	"time"
)

// QuestionState is what has become of a question to the person.
type QuestionState string

// The states of a question.
const (
	QuestionOpen     QuestionState = "open"
	QuestionAnswered QuestionState = "answered"
	// QuestionRestarted says that the task's ladder has restarted or been forgotten.
	QuestionRestarted QuestionState = "restarted"
)

// Gone says why a task is no longer watched.
type Gone string

// The ways to be gone.
const (
	GoneFinished Gone = "finished"
	GoneLeft     Gone = "left"
)

// Words completes a sentence that begins with the task.
func (g Gone) Words() string {
	if g == GoneLeft {
		return "has left its list"
	}
	return "is finished"
}

// Question is how one question stands.
type Question struct {
	State           QuestionState
	Title, Assignee string
	// Answer is set when State is QuestionAnswered.
	Answer Reply
	Gone   Gone
}

// Question says whether the question that was asked about a task at a time can still be answered.
func (m Memory) Question(id string, askedAt time.Time) Question {
	if id == FleetID && len(m.stranded(askedAt)) > 0 && !m.Outage.Since.After(askedAt) {
		return Question{State: QuestionOpen}
	}
	record := m.Tasks[id]
	question := Question{State: QuestionRestarted, Gone: record.Gone}
	if record.Ladder != nil {
		question.Title, question.Assignee = record.Ladder.Title, m.assigneeOf(id)
	}
	switch {
	case record.Reply != nil && !record.Reply.At.Before(askedAt):
		question.State, question.Answer = QuestionAnswered, *record.Reply
	case m.Stands(id, askedAt) && record.Gone == "":
		question.State = QuestionOpen
	}
	return question
}

// NeedPerson lists, sorted, the tasks that were in trouble when last listed and wait for the person's answer.
// So does a question that was held back, or never arrived. A snooze or an answer takes effect here at once.
// OpenQuestions also knows the prompts.
func (m Memory) NeedPerson() []string {
	var ids []string
	for id, record := range m.Tasks {
		asked := record.Ladder != nil && (record.Ladder.Asked || record.Ladder.LostQuestion || record.Ladder.Pending.Why != "")
		if asked && record.Trouble.Active() && record.SnoozedAt.IsZero() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Aside is a task that a snooze or an answer keeps quiet.
type Aside struct {
	ID    string `json:"id"`
	Title string `json:"title,omitzero"`
	// Reason is ReasonSnoozed, ReasonWithPerson or ReasonIgnored.
	Reason Reason `json:"reason"`
	// Until is zero for an ignored task.
	Until time.Time `json:"until,omitzero"`
	By    string    `json:"by,omitzero"`
}

// SetAside lists, by id, the tasks that a snooze or an answer keeps quiet at a time, but for those that are gone.
func (m Memory) SetAside(now time.Time) []Aside {
	var asides []Aside
	for id, record := range m.Tasks {
		aside := Aside{ID: id, Reason: record.aside(now)}
		if aside.Reason == "" || record.expired(now) || record.Gone != "" {
			continue
		}
		if record.Ladder != nil {
			aside.Title = record.Ladder.Title
		}
		switch {
		case aside.Reason != ReasonSnoozed || record.answered(ChoiceSnooze):
			aside.Until, aside.By = wholeSecond(record.until()), record.Reply.By
		default:
			aside.Until = wholeSecond(record.Snoozed)
		}
		asides = append(asides, aside)
	}
	slices.SortFunc(asides, func(a, b Aside) int { return strings.Compare(a.ID, b.ID) })
	return asides
}

// aside says how a task has been set aside, or is empty.
func (r *Record) aside(now time.Time) Reason {
	switch {
	case r.Snoozed.After(now):
		return ReasonSnoozed
	case r.answered(ChoiceMine) && !r.lapsed(now):
		return ReasonWithPerson
	case r.answered(ChoiceIgnore):
		return ReasonIgnored
	default:
		return ""
	}
}
