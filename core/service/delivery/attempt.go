package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

// backoff is the wait after each failed attempt. One more attempt follows the last.
var backoff = [...]time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute}

// record stores the outcome of an attempt, and when the next is due.
func (s *Service) record(ctx context.Context, p *parcel, outcome webhook.Outcome) error {
	p.Attempts++
	p.Cause = outcome.Cause
	switch {
	case outcome.Delivered:
		p.end(board.Delivered)
		return persist(ctx, func(ctx context.Context) error { return s.recordDelivered(ctx, p) })
	case outcome.Permanent || p.Attempts > len(backoff):
		p.end(board.Failed)
		return persist(ctx, func(ctx context.Context) error { return s.recordFailed(ctx, p) })
	}
	// If our clock is ahead, no sweep would find the retry without the mark. The outcome matters more than a failure here.
	_, _ = board.RaiseMark(ctx, s.Records, p.now)
	p.meta.Due = p.now.Add(max(backoff[p.Attempts-1], outcome.RetryAfter))
	return persist(ctx, func(ctx context.Context) error { return store.IgnoreConflict(s.save(ctx, p)) })
}

// persist records an outcome even past our deadline or a brief store failure: an unrecorded attempt is sent again.
func persist(ctx context.Context, record func(context.Context) error) error {
	const tries, pause, limit = 3, 100 * time.Millisecond, 12 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	err := record(ctx)
	for try := 1; try < tries && fault.Is(err, fault.Unavailable); try++ {
		time.Sleep(pause)
		err = record(ctx)
	}
	return err
}

func (s *Service) save(ctx context.Context, p *parcel) error {
	var batch store.Batch
	saved := batch.Put(p.meta, p.Delivery)
	if err := s.Records.Commit(ctx, p.now, &batch); err != nil {
		return err
	}
	p.meta = saved
	return nil
}

// recordDelivered retries on a version conflict: the post did arrive.
func (s *Service) recordDelivered(ctx context.Context, p *parcel) error {
	return store.Retry(ctx, func() error {
		err := s.save(ctx, p)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		current, loadErr := s.Records.Load(ctx, p.now, p.meta.Key, nil)
		if loadErr != nil || !current.Found() {
			return loadErr
		}
		p.meta.Version = current.Version
		return err
	})
}

// recordFailed ends a delivery and, in the same commit, tells the ladders that their steps never arrived.
func (s *Service) recordFailed(ctx context.Context, p *parcel) error {
	lost := slices.DeleteFunc(slices.Clone(p.Steps), func(index int) bool { return !p.carries(&p.entry.Steps[index]) || !p.Owes(index) })
	return s.Boards.UpdateByName(ctx, p.now, p.caller, p.entry.Board, func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
		current, err := s.Records.Load(ctx, p.now, p.meta.Key, nil)
		if err != nil || current.Version != p.meta.Version {
			return nil, err
		}
		batch.Put(p.meta, p.Delivery)
		return b.MarkLost(p.entry, lost...), nil
	})
}
