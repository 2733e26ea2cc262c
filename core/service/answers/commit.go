package answers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// maxCriteria is how many characters of a task's done criteria go into the notes of a give.
const maxCriteria = 20_000

// commit stores an answer with its log entry under the board's optimistic lock, and delivers the offer of a give.
func (s *Service) commit(ctx context.Context, now time.Time, b *board.Board, asked request) (*Result, error) {
	settings := board.Settings{}.Over(&b.Record)
	ways := s.Deliveries.Ways(now, b, &settings)
	asked.Shadow = b.Caller.Plan != tool.Pro
	asked.Title = b.Snapshot.TitleOf(asked.taskID)
	if asked.Choice == ladder.ChoiceGive {
		var criteria board.Criteria
		if _, err := s.Records.Load(ctx, now, board.CriteriaKey(b.Caller.Account, b.Name, asked.taskID), &criteria); err != nil {
			return nil, err
		}
		asked.Criteria = criteria.Cut(maxCriteria)
	}
	memory, answered, err := b.Memory.Answer(asked.taskID, asked.Answer, now)
	if err != nil {
		return nil, err
	}
	result := &Result{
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
	entry.Steps = steps(asked, &answered, result.Message)
	last := len(entry.Steps) - 1
	if asked.Choice == ladder.ChoiceGive && b.HasRoomForGive() {
		leaveToNextPass(b, entry, &entry.Steps[last], ways)
	}
	sent, err := s.Deliveries.Commit(ctx, &store.Batch{}, b, entry, &settings)
	if err != nil {
		return nil, err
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

// leaveToNextPass splits an offer in two if only the board's next pass can reach some of its parties.
// The board keeps their half, and the offer skips them.
func leaveToNextPass(b *board.Board, entry *board.Entry, offer *board.Step, ways delivery.Ways) {
	later := ways.LeftToNextPass(offer)
	if later == (board.Parties{}) {
		return
	}
	late := *offer
	late.Late = true
	late.Skip = later.Others()
	if !entry.OfferToBackup || late.IsCopy() {
		late.Call = nil // The call goes to one party, who has it already.
	}
	offer.Skip = later
	b.Gives = append(slices.Clip(b.Gives), board.Give{At: entry.At, Step: late})
}

// toldLater tells the person who has yet to hear of a give.
func toldLater(parties board.Parties, to, holder string) string {
	var names []string
	if parties.Backup {
		names = append(names, to)
	}
	if parties.Holder {
		names = append(names, holder)
	}
	if len(names) == 0 {
		names = append(names, "the step command")
	}
	return text.Line("The next watch tells " + ladder.List(names, len(names)) + ".")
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

// steps logs an answer and, for a give, the reassign that it orders.
func steps(asked request, answered *ladder.Answered, message string) []board.Step {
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
