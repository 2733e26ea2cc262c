package board

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/ladder"
)

// MarkLost notes on the board that some steps of a logged entry will never arrive, and returns that as an event.
func (b *Board) MarkLost(entry *Entry, indexes ...int) *Entry {
	lost := map[string]ladder.Step{}
	for _, index := range indexes {
		step := &entry.Steps[index]
		switch {
		case step.TaskID != "":
			lost[step.TaskID] = ladder.Step{At: entry.At, Action: step.Action, Why: step.Why}
		case step.Why == ladder.WhyFleetDown:
			b.Memory = b.Memory.NoticeLost(entry.At)
		case b.Notice.At.Equal(entry.At):
			b.Notice.Lost = true
		}
	}
	if len(lost) > 0 && b.Meta.Found() {
		b.Memory = b.Memory.Undelivered(lost)
	}
	if !entry.Counted {
		return nil // The migration counts those of the first release.
	}
	return &Entry{At: entry.At, Board: entry.Board, undelivered: len(indexes)}
}

// Unarrived reads from the log which steps of some tasks have not reached their recipient, for ladder.Policy.
// Those that failed are left out, since the board's memory knows of them.
func (s *Boards) Unarrived(ctx context.Context, now time.Time, b *Board, taskIDs []string) (map[string][]ladder.Step, error) {
	const maxInstants, atOnce = ladder.MaxSteps, 8
	// A call logs all of its steps under one instant, so each instant is read once.
	tasksAt := map[time.Time]map[string]bool{}
	for _, id := range taskIDs {
		for _, step := range b.Memory.Steps(id) {
			at := step.At.UTC()
			if tasksAt[at] == nil && len(tasksAt) < maxInstants {
				tasksAt[at] = map[string]bool{}
			}
			if tasksAt[at] != nil {
				tasksAt[at][id] = true
			}
		}
	}
	var (
		readers   errgroup.Group
		mutex     sync.Mutex
		unarrived = b.waitingGives(taskIDs)
	)
	readers.SetLimit(atOnce)
	for at, tasks := range tasksAt {
		readers.Go(func() error {
			return s.ReadLog(ctx, now, b.Caller.Account, Span{Board: b.Name, At: at}, func(logged *Logged) bool {
				mutex.Lock()
				defer mutex.Unlock()
				for i := range logged.Steps {
					step := &logged.Steps[i]
					status := logged.Status(i, logged.Deliveries)
					if tasks[step.TaskID] && !step.IsCopy() && (status == InInbox || status == Retrying || status == Dropped) {
						unarrived[step.TaskID] = append(unarrived[step.TaskID], ladder.Step{At: logged.At, Action: step.Action})
					}
				}
				return true
			})
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, fmt.Errorf("read which steps arrived: %w", err)
	}
	return unarrived, nil
}

// waitingGives returns the offers that were not in the log when the board was read, because they waited for a pass.
func (b *Board) waitingGives(taskIDs []string) map[string][]ladder.Step {
	offers := map[string][]ladder.Step{}
	for i := range b.stored.Gives {
		step := &b.stored.Gives[i].Step
		climbed := b.Memory.Tasks[step.TaskID].Ladder
		if climbed != nil && !step.IsCopy() && slices.Contains(taskIDs, step.TaskID) {
			offers[step.TaskID] = []ladder.Step{{At: climbed.Last.At, Action: ladder.Reassign}}
		}
	}
	return offers
}
