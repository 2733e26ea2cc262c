package watch

import (
	"context"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

// criteriaBudget is how many characters of done criteria one call's reassigns share.
// The board must fit in one commit, so the notes of its open offers are taken off.
func criteriaBudget(memory *ladder.Memory) int {
	const charactersPerCall, bytesPerBoard = 200_000, 1_500_000
	room := bytesPerBoard
	for _, record := range memory.Tasks {
		if record.Ladder != nil {
			room -= len(record.Ladder.Offered.Notes)
		}
	}
	return min(charactersPerCall, room/utf8.UTFMax)
}

// criteria reads the done criteria of the tasks that are being reassigned, by task id.
func (s *Service) criteria(ctx context.Context, pass *Pass, steps []ladder.Finding) (map[string]string, error) {
	var (
		reads errgroup.Group
		mutex sync.Mutex
		found = map[string]board.Criteria{}
	)
	reads.SetLimit(16)
	for i := range steps {
		if id := steps[i].ID; steps[i].Handover != "" {
			reads.Go(func() error {
				var criteria board.Criteria
				meta, err := s.Records.Load(ctx, pass.Now, board.CriteriaKey(pass.Board.Caller.Account, pass.Board.Name, id), &criteria)
				if meta.Found() {
					mutex.Lock()
					defer mutex.Unlock()
					found[id] = criteria
				}
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil || len(found) == 0 {
		return nil, err
	}
	texts, share := make(map[string]string, len(found)), criteriaBudget(&pass.Board.Memory)/len(found)
	for id, criteria := range found {
		texts[id] = criteria.Cut(share)
	}
	return texts, nil
}
