// Package delivery is the outbox: steps are committed with their deliveries, and only then sent.
// A step is recorded exactly once and delivered at least once; a second copy has the first one's id.
package delivery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/answers/link"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

// lease is how long one process has an attempt to itself. If it dies, the delivery is due again after that.
const lease = time.Minute

// Sender makes one attempt at a POST, in bounded time.
type Sender interface {
	Send(ctx context.Context, now time.Time, message webhook.Message) webhook.Outcome
}

// Accounts is what deliveries need to know of accounts.
type Accounts interface {
	board.Accounts
	link.Secrets
}

// Service plans, sends and retries deliveries.
type Service struct {
	Records  store.Records
	Boards   *board.Boards
	Accounts Accounts
	Sender   Sender
	// PublicURL is the service's own address, for answer links. Empty means that it is not known.
	PublicURL string
	// Command may be nil.
	Command *Command
}

// Commit stores a board, its log entry and the entry's deliveries together with what is in batch.
// It then makes the first attempts, all at once, and returns the deliveries by number.
func (s *Service) Commit(
	ctx context.Context, batch *store.Batch, b *board.Board, entry *board.Entry, settings *board.Settings,
) (map[int]board.Delivery, error) {
	planned := plan(batch, s.Ways(entry.At, b, settings), entry)
	if err := s.Boards.Log(ctx, batch, b, entry); err != nil {
		return nil, err
	}
	if err := s.Boards.Put(ctx, entry.At, batch, b); err != nil {
		return nil, err
	}
	if err := s.Records.Commit(ctx, entry.At, batch); err != nil {
		return nil, err
	}
	// The steps are committed, so they go out even if the caller hangs up.
	ctx = context.WithoutCancel(ctx)
	var attempts sync.WaitGroup
	for _, p := range planned {
		// An outcome that cannot be recorded leaves the delivery due, and it is sent again.
		attempts.Go(func() { _ = pushers[p.Channel].send(ctx, s, p) })
	}
	attempts.Wait()
	sent := make(map[int]board.Delivery, len(planned))
	for _, p := range planned {
		sent[p.number()] = p.Delivery
	}
	return sent, nil
}

// Misses returns a warning for each first attempt that did not arrive.
func Misses(entry *board.Entry, sent map[int]board.Delivery) (warnings []fault.Field) {
	for _, number := range slices.Sorted(maps.Keys(sent)) {
		missed := sent[number]
		if missed.Status == board.Delivered || missed.Attempts == 0 && missed.Channel == board.ByCommand {
			continue
		}
		first := &entry.Steps[missed.Steps[0]]
		path, whom := "webhooks", first.To
		switch {
		case missed.Channel == board.ByCommand:
			whom = "the step command"
		case first.IsQuestion():
			path, whom = "person_webhook", "the person"
		case first.Via != number:
			whom = cmp.Or(first.Assignee, first.Holder)
		}
		warnings = append(warnings, fault.Field{Path: path, Message: fmt.Sprintf(
			"%s did not reach %s (%s): %s", ladder.Count(len(missed.Steps)-len(missed.Done)-len(missed.Dropped), "step"), whom, missed.Status, missed.Cause)})
	}
	return warnings
}
