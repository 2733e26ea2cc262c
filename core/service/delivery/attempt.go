package delivery

import (
	"context"
	"errors"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/sweep/highwater"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// backoff is the wait after each failed attempt. One more attempt follows the last.
var backoff = [...]time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute}

// dispatch makes an attempt. One by the command may go on after it returns, unless it is awaited.
func (s *Service) dispatch(ctx context.Context, now time.Time, caller tool.Caller, entry *board.Entry, pending *leased, first bool) error {
	if pending.Kind != commandKind {
		return s.attempt(ctx, now, caller, entry, pending)
	}
	return s.Command.start(pending, first && s.Command.Awaited, func(own *leased) error {
		return s.attempt(context.WithoutCancel(ctx), now, caller, entry, own)
	})
}

// attempt sends a delivery, and records the outcome and when the next attempt is due.
func (s *Service) attempt(ctx context.Context, now time.Time, caller tool.Caller, entry *board.Entry, pending *leased) error {
	message, err := s.compose(ctx, now, caller, entry, pending)
	if err != nil {
		return err
	}
	var outcome webhook.Outcome
	if pending.Kind != commandKind {
		outcome = s.Sender.Send(ctx, now, message)
	} else if outcome, err = s.runCommand(ctx, now, caller, entry, &message, pending); errors.Is(err, errStopped) {
		return nil
	} else if err != nil {
		return store.IgnoreConflict(err)
	}
	pending.Attempts++
	pending.Cause = outcome.Cause
	switch {
	case outcome.Delivered:
		pending.end(board.Delivered)
		return persist(ctx, func(ctx context.Context) error { return s.recordDelivered(ctx, now, pending) })
	case outcome.Permanent || pending.Attempts > len(backoff):
		pending.end(board.Failed)
		return persist(ctx, func(ctx context.Context) error { return s.recordFailed(ctx, now, caller, entry, pending) })
	}
	// If our clock is ahead, no sweep would find the retry without the mark. The outcome matters more than a failure here.
	_, _ = highwater.Raise(ctx, s.Records, now)
	pending.meta.Due = now.Add(max(backoff[pending.Attempts-1], outcome.RetryAfter))
	return persist(ctx, func(ctx context.Context) error { return store.IgnoreConflict(s.save(ctx, now, pending)) })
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

// end takes a delivery out of the due index, and removes its secrets.
func (l *leased) end(status board.Status) {
	l.Status = status
	l.Route = webhook.Route{}
	l.meta.Due = time.Time{}
}

func (s *Service) save(ctx context.Context, now time.Time, pending *leased) error {
	var batch store.Batch
	saved := batch.Put(pending.meta, pending.Delivery)
	if err := s.Records.Commit(ctx, now, &batch); err != nil {
		return err
	}
	pending.meta = saved
	return nil
}

// recordDelivered retries on a version conflict: the post did arrive.
func (s *Service) recordDelivered(ctx context.Context, now time.Time, pending *leased) error {
	return store.Retry(ctx, func() error {
		err := s.save(ctx, now, pending)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		current, loadErr := s.Records.Load(ctx, now, pending.meta.Key, nil)
		if loadErr != nil || !current.Found() {
			return loadErr
		}
		pending.meta.Version = current.Version
		return err
	})
}

// recordFailed ends a delivery and, in the same commit, tells the ladders that their steps never arrived.
func (s *Service) recordFailed(ctx context.Context, now time.Time, caller tool.Caller, entry *board.Entry, pending *leased) error {
	_, number := board.SplitLogKey(pending.meta.Key)
	return s.Boards.Update(ctx, now, caller, entry.Board, func(b *board.Board, batch *store.Batch) error {
		current, err := s.Records.Load(ctx, now, pending.meta.Key, nil)
		b.Dirty = false
		if err != nil || current.Version != pending.meta.Version {
			return err
		}
		batch.Put(pending.meta, pending.Delivery)
		lost, missed := map[string]ladder.Step{}, 0
		for _, index := range pending.Steps {
			step := &entry.Steps[index]
			if step.Via != number || !pending.Owes(index) {
				continue
			}
			missed++
			switch {
			case !b.Meta.Found():
			case step.TaskID != "":
				lost[step.TaskID] = ladder.Step{At: entry.At, Action: step.Action, Why: step.Why}
			case b.Notice.At.Equal(entry.At):
				b.Notice.Lost, b.Dirty = true, true
			}
		}
		if len(lost) > 0 {
			b.Memory, b.Dirty = b.Memory.Undelivered(lost), true
		}
		return s.Boards.CountUndelivered(ctx, now, batch, caller, entry, missed)
	})
}
