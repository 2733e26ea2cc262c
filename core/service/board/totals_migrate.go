package board

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	// migratedKind holds the Days of all boards that one chunk of the first release's log gave.
	migratedKind = "oldtotals"
	// progressKind holds how far that log has been migrated.
	progressKind = "migration"
	// A chunk ends with its date, or at one of these sizes. They keep it inside a commit.
	chunkEntries, chunkRows = 2000, 50_000
	// maxOpenTroubles keeps the checkpoint inside a commit too. A later trouble's recovery is credited to no step.
	maxOpenTroubles = 50_000
)

// progress is the migration's checkpoint, and all that it carries from one chunk to the next. It is committed
// with each chunk, so a migration that is interrupted or shared between reports gives the same totals.
type progress struct {
	// Through is the id of the last entry that was read.
	Through string `json:"through"`
	// Open holds the troubles that have had a step and no recovery, by a digest of their board and task.
	// It is nil in a checkpoint of format 2, which forgot them whenever it was interrupted.
	Open map[uint64]openTrouble `json:"open"`
}

// openTrouble is what a recovery will be credited to, which the first release did not log.
type openTrouble struct {
	// After names the last step that arrived.
	After string `json:"after,omitzero"`
	// MissedNudges counts those of its present ladder that did not.
	MissedNudges int `json:"missed_nudges,omitzero"`
}

// chunk is some entries of one date, as totals.
type chunk struct {
	// progress is the checkpoint after it.
	progress
	start   time.Time
	days    map[string]*dayWriter
	entries int
	rows    int
	// more says that the log goes on after it.
	more bool
}

// MigrateTotals builds totals from the log entries that the first release wrote, oldest first, and reports whether it
// has caught up. It stops after a chunk if goOn says so. oldUntil is the latest History.OldUntil: after it, the first
// entry that is in the totals ends the old log, so an account without one pays two small reads.
func (s *Boards) MigrateTotals(ctx context.Context, now time.Time, view *View, oldUntil time.Time, goOn func() bool) (bool, error) {
	account := view.Caller.Account
	for {
		var done progress
		meta, err := s.records.Load(ctx, now, store.AccountKey(account, progressKind), &done)
		if err != nil {
			return false, view.skipDamaged(meta.Key, err)
		}
		if meta.Found() && done.Open == nil {
			if err := store.IgnoreConflict(s.undoMigration(ctx, now, view, meta)); err != nil {
				return false, fmt.Errorf("remove the totals of an earlier migration: %w", err)
			}
			continue
		}
		if done.Open == nil {
			done.Open = map[uint64]openTrouble{}
		}
		next, err := s.readChunk(ctx, now, view, done, oldUntil)
		if err != nil || next.entries == 0 {
			return true, err
		}
		err = s.saveChunk(ctx, now, view.Caller, meta, next)
		switch {
		case errors.Is(err, store.ErrConflict): // Another report migrated this chunk.
		case err != nil:
			return false, fmt.Errorf("save the totals of an earlier release's log: %w", err)
		case !next.more:
			return true, nil
		}
		if !goOn() {
			return false, nil
		}
	}
}

// undoMigration removes a migration's chunks, and last its checkpoint, so that it begins again.
// Each commit checks the checkpoint, since another report may be saving new chunks by now.
func (s *Boards) undoMigration(ctx context.Context, now time.Time, view *View, checkpoint store.Meta) error {
	err := s.each(ctx, now, ofKind(view.Caller.Account, migratedKind), func(item store.Item) (bool, error) {
		var days []*Day
		meta, err := s.openShown(ctx, now, view, item, &days)
		if !meta.Found() {
			return true, err
		}
		var batch store.Batch
		batch.Delete(meta)
		batch.Check(checkpoint)
		return true, s.records.Commit(ctx, now, &batch)
	})
	if err != nil {
		return err
	}
	var batch store.Batch
	batch.Delete(checkpoint)
	return s.records.Commit(ctx, now, &batch)
}

func (s *Boards) readChunk(ctx context.Context, now time.Time, view *View, done progress, oldUntil time.Time) (*chunk, error) {
	next := &chunk{progress: done, days: map[string]*dayWriter{}}
	query := ofKind(view.Caller.Account, LogKind)
	if done.Through != "" {
		query.After = query.Prefix + done.Through + pastEntry
	}
	var logged *Logged // The entry whose deliveries come next. It is added once they have all been read.
	err := s.each(ctx, now, query, func(item store.Item) (bool, error) {
		if id, number := SplitLogKey(item.Key); number > 0 {
			if logged == nil || logged.ID != id || logged.Counted {
				return true, nil
			}
			var delivery Delivery
			_, err := s.openShown(ctx, now, view, item, &delivery)
			logged.Deliveries[number] = delivery
			return true, err
		}
		next.add(logged)
		logged = nil
		var entry Entry
		meta, err := s.openShown(ctx, now, view, item, &entry)
		switch {
		case !meta.Found():
			return true, err
		case entry.Counted && entry.At.After(oldUntil.Add(time.Second)): // OldUntil is kept to the second.
			return false, nil
		case !next.hasRoomFor(&entry):
			next.more = true
			return false, nil
		}
		logged = &Logged{Entry: entry, Deliveries: map[int]Delivery{}}
		return true, nil
	})
	next.add(logged)
	return next, err
}

func (c *chunk) hasRoomFor(entry *Entry) bool {
	return c.entries == 0 || entry.At.UTC().Truncate(oneDay).Equal(c.start) && c.entries < chunkEntries && c.rows < chunkRows
}

// add takes the next entry, if there is one.
func (c *chunk) add(logged *Logged) {
	if logged == nil {
		return
	}
	c.start, c.Through = logged.At.UTC().Truncate(oneDay), logged.ID
	c.entries++
	if logged.Counted {
		return
	}
	day := c.days[logged.Board]
	if day == nil {
		day = newDayWriter(&Day{Board: logged.Board, Start: c.start}, chunkRows)
		c.days[logged.Board] = day
	}
	c.credit(logged)
	day.addEntry(&logged.Entry)
	for i := range logged.Steps {
		if logged.Status(i, logged.Deliveries) == Failed {
			day.count(logged.At, FactUndelivered, 0, "", 1)
		}
	}
	c.rows += 2 * (len(logged.Steps) + len(logged.Changes))
}

func (s *Boards) saveChunk(ctx context.Context, now time.Time, caller tool.Caller, read store.Meta, next *chunk) error {
	var (
		batch store.Batch
		days  []*Day
	)
	for _, name := range slices.Sorted(maps.Keys(next.days)) {
		days = append(days, next.days[name].Day)
	}
	if len(days) > 0 {
		key := store.AccountKey(caller.Account, migratedKind, next.start.Format(time.DateOnly), next.Through)
		batch.Put(store.Meta{Key: key, Expires: next.start.Add(oneDay + Keep)}, days)
	}
	// The checkpoint outlives every entry before it.
	read.Expires = next.start.Add(oneDay + Keep)
	batch.Put(read, next.progress)
	if err := s.CheckAccount(ctx, now, caller, &batch); err != nil {
		return err
	}
	return s.records.Commit(ctx, now, &batch)
}

// credit fills in what came before each of an entry's recoveries, and notes its steps for later ones.
func (p *progress) credit(logged *Logged) {
	keyOf := func(taskID string) uint64 { return uint64(TaskHash(logged.Board))<<32 | uint64(TaskHash(taskID)) }
	for i := range logged.Changes {
		if change := &logged.Changes[i]; change.Kind == ladder.Recovered {
			change.After = p.Open[keyOf(change.TaskID)].After
			delete(p.Open, keyOf(change.TaskID))
		}
	}
	for i := range logged.Steps {
		step := &logged.Steps[i]
		open, known := p.Open[keyOf(step.TaskID)]
		if step.Nudge == 1 {
			open.MissedNudges = 0
		}
		switch status := logged.Status(i, logged.Deliveries); {
		case status == Delivered || status == ByCaller:
			open.After = ladder.Step{Action: step.Action, Nudge: step.Nudge}.Credit(open.MissedNudges)
		case step.Action == ladder.Nudge:
			open.MissedNudges++
		}
		if known || len(p.Open) < maxOpenTroubles {
			p.Open[keyOf(step.TaskID)] = open
		}
	}
}
