package answers

import (
	"cmp"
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

// commit stores an answer, and delivers the offer of a give. If open says no to the board as it then is, there is no Result.
func (s *Service) commit(
	ctx context.Context, now time.Time, first *board.Board, asked request, open func(*board.Board) bool,
) (*Result, error) {
	var result *Result
	sent, err := s.Deliveries.Update(ctx, now, first, func(b *board.Board, _ *store.Batch) (entry *board.Entry, _ *board.Settings, err error) {
		settings := board.Settings{}.OnBoard(&b.Record)
		result = nil
		if open(b) {
			result, entry, err = s.apply(ctx, now, b, s.Deliveries.Ways(now, b, &settings), asked)
		}
		return entry, &settings, err
	})
	if err != nil {
		return nil, err
	}
	if len(sent.Steps) > 0 {
		if s.Taken != nil {
			s.Taken(result.Board)
		}
		result.Delivery = cmp.Or(result.Delivery, sent.Status(len(sent.Steps)-1, sent.Deliveries))
		result.Warn(delivery.Misses(sent)...)
	}
	return result, nil
}

// apply puts an answer on the board, and returns its events: none if it was in force already.
func (s *Service) apply(
	ctx context.Context, now time.Time, b *board.Board, ways delivery.Ways, asked request,
) (result *Result, entry *board.Entry, err error) {
	if err := asked.locate(b, now); err != nil {
		return nil, nil, err
	}
	asked.Shadow = b.Caller.Plan != tool.Pro
	asked.Tracker = b.Snapshot.Format
	asked.Title = b.Snapshot.TitleOf(asked.taskID)
	if asked.Choice == ladder.ChoiceGive {
		if asked.Criteria, err = s.doneCriteria(ctx, now, b, asked.taskID); err != nil {
			return nil, nil, err
		}
	}
	memory, answered, err := b.Memory.Answer(asked.taskID, asked.Answer, now)
	if err != nil {
		return nil, nil, err
	}
	result = &Result{
		Board: b.Name, TaskID: asked.taskID, Choice: asked.Choice,
		Message: answered.Message, Until: answered.Until, Call: answered.Call, Repeated: answered.Repeated,
	}
	// A new answer replaces a give that still waits.
	if !answered.Repeated && asked.Choice != ladder.ChoiceUndo {
		b.DropGive(asked.taskID)
	}
	nextPass := ways.OfLastCall()
	if asked.Choice == ladder.ChoiceGive && !b.HasRoomForGive() {
		nextPass = ways
	}
	reaches := func(agent string) bool { return ways.Agent(agent) || nextPass.Agent(agent) }
	if asked.toBackup && reaches(asked.To) {
		result.Call = nil
	}
	if !asked.Shadow && answered.Holder != "" && !reaches(answered.Holder) {
		result.Message = s.withUnreachedHolder(asked, &answered)
	}
	if answered.Repeated {
		return result, nil, nil
	}
	b.Memory = memory
	entry = board.NewEntry(now, b.Name)
	entry.OfferToBackup = asked.toBackup
	entry.Steps = loggedSteps(asked, &answered, result.Message)
	last := len(entry.Steps) - 1
	if asked.Choice == ladder.ChoiceGive && b.HasRoomForGive() {
		leaveToNextPass(b, entry, &entry.Steps[last], ways)
	}
	if skipped := entry.Steps[last].Skip; skipped != (board.Parties{}) && !asked.Shadow {
		result.Message += " " + toldLater(skipped, asked.To, answered.Holder)
		if skipped.Backup {
			result.Delivery = board.NextWatch
		}
	}
	return result, entry, nil
}

// withUnreachedHolder is an answer's message where nothing can carry a step to the task's holder.
func (s *Service) withUnreachedHolder(asked request, answered *ladder.Answered) string {
	switch asked.Choice {
	case ladder.ChoiceNudge:
		fate := "will arrive only if whoever calls watch passes it on"
		if s.Deliveries.Desk != nil {
			fate = "will not arrive, so please pass it on yourself" // The caller is the watcher.
		}
		label := ladder.Label(asked.taskID, answered.Title)
		return text.Line(fmt.Sprintf("No route or inbox reaches %s. The nudge about %s %s.", answered.Holder, label, fate))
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
	offer.To, offer.Call, offer.Handover = asked.To, answered.Call, answered.Handover
	if asked.Shadow {
		offer.Action = "would_" + ladder.Reassign
	}
	return []board.Step{answer, offer}
}
