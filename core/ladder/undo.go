package ladder

import (
	"time"

	"handoffwatch/core/text"
)

// ChoiceUndo takes back whatever has set a task aside. It answers no question, so Choices does not list it.
const ChoiceUndo Choice = "undo"

// keptForUndo is the climb that an undo of the next answer is to bring back.
func (r *Record) keptForUndo(now time.Time) Climb {
	if r.aside(now) != "" && r.Reply != nil && !r.Reply.Ended {
		return r.Reply.Undo
	}
	return r.Ladder.Climb
}

// undo ends a task's snooze, or the answer that keeps it quiet. If it has not moved since, its question is open again.
func (m Memory) undo(id string, now time.Time) (Memory, Answered) {
	record := m.Tasks[id]
	result := Answered{Repeated: record.aside(now) == "" || record.expired(now)}
	if record.Ladder != nil {
		result.Title, result.Assignee = record.Ladder.Title, m.assigneeOf(id)
	}
	result.Message = text.Line(Label(id, result.Title) + " is no longer set aside.")
	if result.Repeated {
		return m, result
	}
	return m.amend(id, now, func(record *Record) {
		record.snooze(0, now)
		if !record.answered(ChoiceMine) && !record.answered(ChoiceIgnore) && !record.answered(ChoiceSnooze) {
			return
		}
		if record.Ladder != nil && record.Reply.Undo != (Climb{}) {
			record.Ladder.Climb, record.Trouble.Dormant = record.Reply.Undo, false
		}
		record.Reply = nil
	}), result
}
