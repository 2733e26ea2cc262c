package answers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/text"
)

// maxCriteria is how many characters of a task's done criteria go into the notes of a give.
const maxCriteria = 20_000

// doneCriteria returns what the new agent is told about when the task is done.
func (s *Service) doneCriteria(ctx context.Context, now time.Time, b *board.Board, taskID string) (string, error) {
	var criteria board.Criteria
	if _, err := s.Records.Load(ctx, now, board.CriteriaKey(b.Caller.Account, b.Name, taskID), &criteria); err != nil {
		return "", fmt.Errorf("read the task's done criteria: %w", err)
	}
	return criteria.Cut(maxCriteria), nil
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
	return text.Line("The next pass tells " + ladder.List(names, len(names)) + ".")
}
