package board

import (
	"context"
	"time"

	"handoffwatch/core/store"
)

// TimerSkew is how far clocks may differ before one counts as wrong.
const TimerSkew = time.Minute

var markKey = store.Key{Partition: "sweeps", Sort: "clock"}

// MarkRecord is the latest time at which timers were written. A timer written by a clock that was ahead lies in
// the future of the due index, where no sweep looks. A mark in the future says to look there once.
// There is one for the whole store.
type MarkRecord struct {
	At time.Time `json:"at"`
}

// Mark is the MarkRecord as it was read at a moment.
type Mark struct {
	record  MarkRecord
	meta    store.Meta
	records store.Records
	now     time.Time
}

// RaiseMark moves the mark up to now, unless it is there or past it. Call it before writing timers.
func RaiseMark(ctx context.Context, records store.Records, now time.Time) (mark Mark, err error) {
	err = store.Retry(ctx, func() (err error) {
		mark = Mark{records: records, now: now}
		mark.meta, err = records.Load(ctx, now, markKey, &mark.record)
		if err != nil || now.Sub(mark.record.At) < TimerSkew {
			return err
		}
		return mark.put(ctx)
	})
	return mark, err
}

// Ahead reports whether some timers may have been written by a clock that was ahead.
func (m Mark) Ahead() bool { return m.record.At.Sub(m.now) > TimerSkew }

// Horizon is how far to look in the due index when the mark is ahead. It is past what that clock
// made due, and short of when its deliveries expire, since a store may leave out what has expired.
func (m Mark) Horizon() time.Time { return m.record.At.Add(14 * 24 * time.Hour) }

// Lower brings a mark that was ahead back to now. Call it once every timer has been looked at.
func (m Mark) Lower(ctx context.Context) error {
	if !m.Ahead() {
		return nil
	}
	return store.IgnoreConflict(m.put(ctx))
}

func (m Mark) put(ctx context.Context) error {
	var batch store.Batch
	batch.Put(m.meta, MarkRecord{At: m.now})
	return m.records.Commit(ctx, m.now, &batch)
}
