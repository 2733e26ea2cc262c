package answers

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// commit stores an answer with its log entry under the board's optimistic lock, and delivers the offer of a give.
func (s *Service) commit(ctx context.Context, now time.Time, b *board.Board, asked request) (result *Result, err error) {
	settings := board.Settings{}.Over(&b.Record)
	ways := s.Deliveries.Ways(now, b, &settings)
	asked.Shadow = b.Caller.Plan != tool.Pro
	asked.Title = b.Snapshot.TitleOf(asked.taskID)
	if asked.Choice == ladder.ChoiceGive {
		if asked.Criteria, err = s.doneCriteria(ctx, now, b, asked.taskID); err != nil {
			return nil, err
		}
	}
	memory, answered, err := b.Memory.Answer(asked.taskID, asked.Answer, now)
	if err != nil {
		return nil, err
	}
	result = &Result{
		Board: b.Name, TaskID: asked.taskID, Choice: asked.Choice,
		Message: answered.Message, Until: answered.Until, Call: answered.Call, Repeated: answered.Repeated,
	}
	// A new answer replaces a give that still waits.
	b.DropGive(asked.taskID)
	nextPass := ways.OfLastCall()
	if asked.Choice == ladder.ChoiceGive && !b.HasRoomForGive() {
		nextPass = ways
	}
	reaches := func(agent string) bool { return ways.Agent(agent) || nextPass.Agent(agent) }
	if asked.toBackup && reaches(asked.To) {
		result.Call = nil
	}
	if !asked.Shadow && answered.Holder != "" && !reaches(answered.Holder) {
		result.Message = withUnreachedHolder(asked, &answered)
	}
	if answered.Repeated {
		return result, nil
	}
	b.Memory = memory
	entry := board.NewEntry(now, b.Name)
	entry.OfferToBackup = asked.toBackup
	entry.Steps = loggedSteps(asked, &answered, result.Message)
	last := len(entry.Steps) - 1
	if asked.Choice == ladder.ChoiceGive && b.HasRoomForGive() {
		leaveToNextPass(b, entry, &entry.Steps[last], ways)
	}
	sent, err := s.Deliveries.Commit(ctx, &store.Batch{}, b, entry, &settings)
	if err != nil {
		return nil, fmt.Errorf("store the answer: %w", err)
	}
	result.Delivery = entry.Status(last, sent)
	if skipped := entry.Steps[last].Skip; skipped != (board.Parties{}) && !asked.Shadow {
		result.Message += " " + toldLater(skipped, asked.To, answered.Holder)
		if skipped.Backup {
			result.Delivery = board.NextWatch
		}
	}
	result.Warn(delivery.Misses(entry, sent)...)
	return result, nil
}

// withUnreachedHolder is an answer's message where nothing can carry a step to the task's holder.
func withUnreachedHolder(asked request, answered *ladder.Answered) string {
	switch asked.Choice {
	case ladder.ChoiceNudge:
		return text.Line(fmt.Sprintf("No route or inbox reaches %s. The nudge about %s "+
			"will arrive only if whoever calls watch passes it on.", answered.Holder, ladder.Label(asked.taskID, answered.Title)))
	case ladder.ChoiceGive:
		return text.Line(fmt.Sprintf("%s Nothing can tell %s to stop, so please do.", answered.Message, answered.Holder))
	default:
		return answered.Message
	}
}

// loggedSteps returns the step of an answer and, for a give, the reassign that it orders.
func loggedSteps(asked request, answered *ladder.Answered, message string) []board.Step {
	about := board.Step{TaskID: asked.taskID, Title: task.Cut(answered.Title, task.MaxTitle), Assignee: answered.Assignee}
	if answered.Assignee == "" {
		about.Holder = answered.Holder
	}
	answer := about
	answer.Action, answer.Message = board.Answered, message
	answer.Choice, answer.By, answer.Note = asked.Choice, asked.By, asked.Note
	if asked.Choice != ladder.ChoiceGive {
		return []board.Step{answer}
	}
	answer.To = asked.To
	offer := about
	offer.Action, offer.Message = ladder.Reassign, answered.Offer
	offer.To, offer.Call = asked.To, answered.Call
	if asked.Shadow {
		offer.Action = "would_" + ladder.Reassign
	}
	return []board.Step{answer, offer}
}
