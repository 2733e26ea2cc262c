package board

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// A Change amends a board, and returns its events: the steps that it took and all else that the history is to know.
// It returns nil if there are none. Other records that must be stored with the board go into the batch.
//
// It runs again on a newly read board after each version conflict, so it must send nothing itself:
//
//	func(b *Board, _ *store.Batch) (*Entry, error) {
//		b.Memory = b.Memory.Snooze("T-1", time.Hour, now)
//		return nil, nil
//	}
type Change func(b *Board, batch *store.Batch) (*Entry, error)

// Update is the one way to change a board. It commits, all or none and under an optimistic lock: the board if it now differs
// from what was read, the log and the totals that follow from the events, and the batch. If that is nothing, it makes no request.
func (s *Boards) Update(ctx context.Context, now time.Time, first *Board, change Change) error {
	b, stale := first, false
	return store.Retry(ctx, func() (err error) {
		if stale {
			if b, err = s.Load(ctx, now, b.Caller, first.Name); err != nil {
				return err
			}
		}
		stale = true
		var batch store.Batch
		if err := s.stage(ctx, now, &batch, b, change); err != nil {
			return err
		}
		if err := s.records.Commit(ctx, now, &batch); err != nil {
			return fmt.Errorf("save board %q: %w", b.Name, err)
		}
		return nil
	})
}

// UpdateByName is Update for a board that has not been read.
func (s *Boards) UpdateByName(ctx context.Context, now time.Time, caller tool.Caller, name string, change Change) error {
	first, err := s.Load(ctx, now, caller, name)
	if err != nil {
		return err
	}
	return s.Update(ctx, now, first, change)
}

// Changed reports whether the board differs from what is stored. Maps and slices that are still shared with it cost nothing to compare.
func (b *Board) Changed() bool {
	// A new board is stored with its first check-in, so that the limit on boards bounds their agents too.
	if !b.Meta.Found() && len(b.Agents.Sessions) > 0 {
		return true
	}
	return !reflect.DeepEqual(&b.Record, &b.stored)
}

// stage runs a change, and adds all that follows from it to a batch.
func (s *Boards) stage(ctx context.Context, now time.Time, batch *store.Batch, b *Board, change Change) error {
	entry, err := change(b, batch)
	if err != nil {
		return err
	}
	if entry == nil {
		entry = &Entry{}
	}
	b.noteCarriers(entry.Steps)
	b.noteRevives(entry)
	if err := s.record(ctx, now, batch, b.Caller, entry); err != nil {
		return err
	}
	// The board is the lock for its log too.
	writes := b.Changed() || entry.logged()
	b.stageInbox(batch, now, writes)
	if !writes {
		return nil
	}
	if !b.Meta.Found() {
		if err := s.admit(ctx, now, batch, b); err != nil {
			return err
		}
	}
	meta := b.Meta
	meta.Expires = now.Add(Keep)
	if b.Schedule != nil {
		meta.Expires = time.Time{}
	}
	batch.Put(meta, &b.Record)
	return nil
}

// record adds events to a batch: to the log, and to their day's totals.
func (s *Boards) record(ctx context.Context, now time.Time, batch *store.Batch, caller tool.Caller, entry *Entry) error {
	entry.Counted = true
	put := func(key store.Key, value any) { batch.Put(store.Meta{Key: key, Expires: entry.At.Add(Keep)}, value) }
	switch {
	case len(entry.Steps) > 0:
		put(EntryKey(caller.Account, entry.ID), entry)
		put(store.AccountKey(caller.Account, pointerKind, store.Digest(entry.Board), entry.ID), struct{}{})
	case entry.logged():
		put(store.AccountKey(caller.Account, eventKind, entry.ID), entry)
	case entry.Seen == nil && entry.undelivered == 0:
		return nil
	}
	return s.addToTotals(ctx, now, batch, caller, entry)
}
