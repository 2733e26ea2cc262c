package sweep

import (
	"context"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	// lease is when a board is swept again if its sweep dies.
	lease = 2 * time.Minute
	// oftenMinutes is the longest interval for which the next sweep serves as the lease, which saves a write.
	oftenMinutes = 5
	day          = 24 * time.Hour
)

// claimed is a timer that this worker holds.
type claimed struct {
	board.Timer
	meta   store.Meta
	caller tool.Caller
	// failures is the count of failed reads in a row that the timer had before it was claimed.
	failures board.Failures
	// lastSweep is the LastSweep that it had then.
	lastSweep time.Time
	// early says that it is still held, and woke only because the person's hours have begun.
	early bool
	// unpaid is the time for which its board's keeping is to be charged. It is zero but for a UTC day's first turn.
	unpaid time.Duration
}

// nextSweep counts from the start of the minute, so that a tick a moment earlier than the last still finds it due.
func nextSweep(now time.Time, timer *board.Timer) time.Time {
	next := now.Truncate(time.Minute).Add(time.Duration(timer.EveryMinutes) * time.Minute)
	if timer.HeldUntil.After(next) {
		return timer.HeldUntil
	}
	return next
}

// fromTheFuture reports whether a timer was written by a clock that was ahead. It then counts as due.
func (c *claimed) fromTheFuture(now time.Time) bool {
	latest := now.Add(board.TimerSkew)
	pastLease := c.meta.Due.After(latest.Add(lease))
	return c.LastSweep.After(latest) || pastLease && c.meta.Due.After(nextSweep(latest, &c.Timer).Add(board.TimerSkew))
}

// keptUnpaid counts on every timer being due at least once a day, even if the budget then forbids its sweep.
func (c *claimed) keptUnpaid(now time.Time) time.Duration {
	firstOfDay := !c.LastSweep.IsZero() && c.LastSweep.Before(now.Truncate(day)) && !c.HeldUntil.After(now)
	if !firstOfDay && !c.Paused {
		return 0
	}
	return max(now.Sub(c.meta.Due), 0) + day
}

// claim takes a due timer by moving its due time. It returns nil if there is nothing to do, or another worker was first.
func (s *Service) claim(ctx context.Context, now time.Time, key store.Key) (*claimed, error) {
	var (
		held  claimed
		batch store.Batch
		err   error
	)
	held.meta, err = s.config.Records.Load(ctx, now, key, &held.Timer)
	if err != nil || held.meta.Due.IsZero() {
		return nil, err
	}
	if !held.Paused && held.fromTheFuture(now) {
		held.HeldUntil, held.Failures.Since = time.Time{}, time.Time{}
	} else if held.meta.Due.After(now) {
		return nil, nil
	}
	held.failures, held.lastSweep = held.Failures, held.LastSweep
	held.unpaid = held.keptUnpaid(now)
	var account store.Meta
	held.caller, err = s.config.Accounts.Lookup(ctx, now, key.Account())
	if err != nil || held.caller.Plan != tool.Pro {
		held.caller, account, err = s.config.Accounts.Fresh(ctx, now, key.Account())
	}
	switch {
	case fault.Is(err, fault.Unauthorized):
		batch.Delete(held.meta)
	case err != nil:
		return nil, err
	case held.caller.Plan != tool.Pro:
		// The check keeps a pause from landing after the upgrade that would have ended it.
		held.meta.Due = time.Time{}
		batch.Put(held.meta, held.Timer)
		batch.Check(account)
	case held.Paused:
		held.meta.Due = now.Add(day)
		batch.Put(held.meta, held.Timer)
	case held.HeldUntil.After(now):
		held.early = true
		held.meta.Due = now.Add(lease)
		held.meta = batch.Put(held.meta, held.Timer)
	default:
		held.LastSweep, held.HeldUntil = now, time.Time{}
		held.meta.Due = nextSweep(now, &held.Timer)
		// While the source fails, the next sweep waits for this one's result.
		if held.EveryMinutes > oftenMinutes || held.Failures.Count > 0 {
			held.meta.Due = now.Add(lease)
		}
		// Only the release stores the count again. If that never comes, this read may have been good, and has ended the row.
		held.Failures.Count = 0
		held.meta = batch.Put(held.meta, held.Timer)
	}
	if err := s.config.Records.Commit(ctx, now, &batch); err != nil || held.caller.Plan != tool.Pro {
		return nil, store.IgnoreConflict(err)
	}
	return &held, nil
}

// release records how a sweep went and when the next is due, unless the claim stored the same.
// A version conflict means that the timer has a new holder, whose record stands.
func (r *run) release(ctx context.Context, held *claimed) error {
	meta := held.meta
	meta.Due = nextSweep(r.now, &r.timer)
	if held.early {
		meta.Due = held.HeldUntil
	}
	// A board that is swept only at night would otherwise never take the steps that wait for their hours.
	if wake := r.pass.Wake; !wake.IsZero() && wake.Before(meta.Due) {
		meta.Due = wake
	}
	if r.timer == held.Timer && meta.Due.Equal(held.meta.Due) {
		return nil
	}
	var batch store.Batch
	batch.Put(meta, r.timer)
	return store.IgnoreConflict(r.config.Records.Commit(ctx, r.now, &batch))
}

// noteGoodRead ends a row of failed reads, for a read of the source that was no sweep's.
func (s *Service) noteGoodRead(ctx context.Context, now time.Time, b *board.Board) error {
	return store.Retry(ctx, func() error {
		var timer board.Timer
		meta, err := s.config.Records.Load(ctx, now, board.TimerKey(b.Caller.Account, b.Name), &timer)
		if err != nil || timer.LastError == "" || timer.Schedule != b.Schedule.ID {
			return err
		}
		timer.Failures, timer.LastError = board.Failures{}, ""
		var batch store.Batch
		batch.Put(meta, timer)
		return s.config.Records.Commit(ctx, now, &batch)
	})
}

// resume wakes the timers that stopped when an account lost Pro. It is safe to repeat, so it needs no claim.
func (s *Service) resume(ctx context.Context, now time.Time, key store.Key) error {
	// Reading the account puts the work on its bill.
	if _, err := s.config.Accounts.Lookup(ctx, now, key.Account()); err != nil && !fault.Is(err, fault.Unauthorized) {
		return err
	}
	return store.Retry(ctx, func() error {
		request, err := s.config.Records.Load(ctx, now, key, nil)
		if err != nil || !request.Found() {
			return err
		}
		err = s.config.Boards.EachTimer(ctx, now, key.Account(), func(timer board.Timer, meta store.Meta) error {
			var batch store.Batch
			if meta.Due.IsZero() {
				meta.Due = now
				batch.Put(meta, timer)
			}
			return s.config.Records.Commit(ctx, now, &batch)
		})
		if err != nil {
			return err
		}
		var batch store.Batch
		batch.Delete(request)
		return s.config.Records.Commit(ctx, now, &batch)
	})
}
