package board

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	// totalsKind is the kind of a Day. Each board has its own, so boards never contend for one.
	totalsKind = "totals"
	// eventKind is the kind of entries with no steps. They lie apart from the log, so that actions never reads them.
	eventKind = "event"
	// marksPerTask sizes a Day by its plan: a task can be held, stall, fail and recover, and a recovery takes two rows.
	marksPerTask = 5
)

func totalsKey(account string, day time.Time, digest string) store.Key {
	return store.AccountKey(account, totalsKind, day.UTC().Format(time.DateOnly), digest)
}

// addToTotals adds events to the Day on which they happened. A damaged one is begun again, since it must not stop the ladder.
func (s *Boards) addToTotals(ctx context.Context, now time.Time, batch *store.Batch, caller tool.Caller, entry *Entry) error {
	fresh := Day{Board: entry.Board, Start: entry.At.UTC().Truncate(oneDay)}
	meta := store.Meta{Key: totalsKey(caller.Account, fresh.Start, store.Digest(entry.Board))}
	day := fresh
	item, found, err := s.records.Get(ctx, now, meta.Key)
	if found {
		meta, err = s.records.Open(ctx, now, item, &day)
	}
	switch {
	case fault.Is(err, fault.Internal):
		day = fresh
		day.Partial = true
		meta.Version = item.Version
	case err != nil:
		return fmt.Errorf("read the totals of board %q: %w", entry.Board, err)
	}
	writer := newDayWriter(&day, marksPerTask*LimitsFor(caller).Unfinished)
	writer.addEntry(entry)
	if writer.changed {
		meta.Expires = fresh.Start.Add(oneDay + Keep)
		batch.Put(meta, &day)
	}
	return nil
}
