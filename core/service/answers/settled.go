package answers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/text"
)

// locate ties a request to the open question about its task, if there is one. It refuses one that names a settled question.
func (r *request) locate(b *board.Board, now time.Time) error {
	r.Question = nil
	if r.Choice == ladder.ChoiceUndo {
		return nil
	}
	questions := b.Questions(&b.Agents, now)
	at := slices.IndexFunc(questions, func(q board.Question) bool { return q.TaskID == r.taskID && cmp.Or(r.question, q.ID) == q.ID })
	if at >= 0 {
		r.Question = &questions[at].OpenQuestion
	}
	if at >= 0 || r.question == "" {
		return nil
	}
	opened, ours := b.QuestionOpened(r.question, r.taskID)
	if !ours {
		return fault.At(fault.Invalid, "question",
			"is not the id of a question about this task on this board. The report's needs_person has them")
	}
	return fault.New(fault.Conflict, "%s", text.Line(HowSettled(b.Memory.Question(r.taskID, opened))+" Nothing was changed."))
}

// HowSettled says what has become of a question that is no longer open, and who answered it.
func HowSettled(question ladder.Question) string {
	answered := ""
	if question.State == ladder.QuestionAnswered {
		answered = cmp.Or(question.Answer.By, "Someone") + " " + Deed(question.Answer) + "."
	}
	switch {
	case answered != "" && question.Gone != "":
		return "It was already answered: " + answered + " The task " + question.Gone.Words() + " since."
	case answered != "":
		return "It was already answered: " + answered
	case question.Gone != "":
		return "This question is over: the task " + question.Gone.Words() + "."
	default:
		return "This question is over: the task has moved on since."
	}
}

// AroundUntil cuts the message where it has Until, in UTC, so that a reader can be shown their own time there.
func (r *Result) AroundUntil() []string {
	return strings.Split(r.Message, r.Until.UTC().Format("2006-01-02 15:04 UTC"))
}

// Deed completes a sentence that begins with whoever gave an answer.
func Deed(answer ladder.Reply) string {
	return cmp.Or(map[ladder.Choice]string{
		ladder.ChoiceAllow:  "allowed it",
		ladder.ChoiceDeny:   "denied it",
		ladder.ChoiceMine:   "took the task",
		ladder.ChoiceGive:   "gave the task to " + answer.To,
		ladder.ChoiceNudge:  "had its holder nudged again",
		ladder.ChoiceResume: "had its session resumed",
		ladder.ChoiceSnooze: "snoozed the task",
		ladder.ChoiceIgnore: "chose to ignore the task until it moves",
	}[answer.Choice], "answered "+string(answer.Choice))
}
