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
	LinkSecrets
	Grants
}

// Service plans, sends and retries deliveries.
type Service struct {
	Records  store.Records
	Boards   *board.Boards
	Accounts Accounts
	Sender   Sender
	// PublicURL is the service's own address, for answer links. Empty means that it is not known.
	PublicURL string
	// Command, Desk and Phone may be nil. A Phone needs a Desk.
	Command *Command
	Desk    Desk
	Phone   *Phone
}

// A Change is a board.Change that also returns the settings by which its steps are routed.
type Change func(b *board.Board, batch *store.Batch) (*board.Entry, *board.Settings, error)

// Update is Boards.Update for a change that may take steps. Their deliveries are committed with them.
// It then makes the first attempts, all at once, and returns the events with their deliveries: none if the change had none.
func (s *Service) Update(ctx context.Context, now time.Time, first *board.Board, change Change) (*board.Logged, error) {
	var (
		entry   *board.Entry
		planned []*parcel
		lapsed  []string
	)
	err := s.Boards.Update(ctx, now, first, func(b *board.Board, batch *store.Batch) (_ *board.Entry, err error) {
		if len(lapsed) > 0 {
			b.Unsubscribe(now, lapsed...)
		}
		var settings *board.Settings
		if entry, settings, err = change(b, batch); err != nil || entry == nil {
			return nil, err
		}
		if len(entry.Steps) > 0 {
			// The change counted on subscribers who are gone, so it is made again without them.
			if found, err := s.lapsed(ctx, now, b); err != nil || len(found) > 0 {
				lapsed = append(lapsed, found...)
				return nil, cmp.Or(err, store.ErrConflict)
			}
		}
		planned = plan(batch, s.Ways(now, b, settings), entry)
		return entry, nil
	})
	if err != nil || entry == nil {
		return &board.Logged{}, err
	}
	// The steps are committed, so they go out even if the caller hangs up.
	ctx = context.WithoutCancel(ctx)
	var attempts sync.WaitGroup
	for _, p := range planned {
		// An outcome that cannot be recorded leaves the delivery due, and it is sent again.
		attempts.Go(func() { _ = pushers[p.Channel].send(ctx, s, p) })
	}
	attempts.Wait()
	sent := &board.Logged{Entry: *entry, Deliveries: make(map[int]board.Delivery, len(planned))}
	for _, p := range planned {
		sent.Deliveries[p.number()] = p.Delivery
	}
	return sent, nil
}

// Misses returns a warning for each first attempt that did not arrive.
func Misses(sent *board.Logged) (warnings []fault.Field) {
	for _, number := range slices.Sorted(maps.Keys(sent.Deliveries)) {
		missed := sent.Deliveries[number]
		if missed.Status == board.Delivered || missed.Attempts == 0 && missed.Channel == board.ByCommand {
			continue
		}
		first := &sent.Steps[missed.Steps[0]]
		path, whom := "webhooks", first.To
		switch {
		case missed.Channel == board.ByCommand:
			whom = "the step command"
		case missed.Channel == board.ByPhone:
			path, whom = "person_webhook", "the phone"
		case missed.Channel == board.ByEvent:
			path, whom = "board", "a subscriber"
		case first.IsQuestion():
			path, whom = "person_webhook", "the person"
		case first.Via != number:
			whom = cmp.Or(first.Assignee, first.Holder)
		}
		owed := ladder.Count(len(missed.Steps)-len(missed.Done)-len(missed.Dropped), "step")
		message := fmt.Sprintf("%s did not reach %s (%s): %s", owed, whom, missed.Status, missed.Cause)
		warnings = append(warnings, fault.Field{Path: path, Message: message})
	}
	return warnings
}
