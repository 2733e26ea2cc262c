package board

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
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

// SeeList notes for the report who holds the tasks of a fresh list, and which are in trouble. Call it when the board
// is written anyway, as it is by the first list of each day and by any list in which either has changed.
func (b *Board) SeeList(now time.Time, tasks []task.Task, outcome *ladder.Outcome, defaultHolder string) {
	shown := func(yield func(lasting) bool) {
		for i := range tasks {
			t := &tasks[i]
			agent := cmp.Or(t.Assignee, defaultHolder)
			if t.ID != "" && agent != "" && t.Held() && !yield(lasting{FactHeld, t.ID, agent}) {
				return
			}
		}
		for i := range outcome.Findings {
			found := &outcome.Findings[i]
			fact, _ := TroubleFact(found.State)
			if !yield(lasting{fact, found.ID, found.Holder}) {
				return
			}
		}
	}
	// A sum does not depend on the order of the list.
	digest := uint32(now.Unix() / int64(oneDay/time.Second))
	for fact := range shown {
		digest += fact.digest()
	}
	if digest == b.Tally.Holders && len(outcome.Changes) == 0 {
		return
	}
	b.Tally.Holders = digest
	// Trouble also goes on where the list cannot tell: it is cut short, or the task's row is unreadable.
	unseen := troubles(&outcome.Memory, defaultHolder)
	for i := range outcome.Findings {
		delete(unseen, outcome.Findings[i].ID)
	}
	b.Tally.unsaved = &sighting{
		before:  inOrder(troubles(&b.stored.Memory, defaultHolder)),
		present: append(slices.Collect(shown), inOrder(unseen)...),
	}
}

// troubles returns, by task id, the troubles that a memory holds to be going on.
func troubles(memory *ladder.Memory, defaultHolder string) map[string]lasting {
	found := map[string]lasting{}
	for id, record := range memory.Tasks {
		if !record.Trouble.Active() {
			continue
		}
		trouble := lasting{taskID: id}
		trouble.fact, _ = TroubleFact(record.Trouble.State)
		if record.Ladder != nil {
			trouble.agent = record.Ladder.Holder
		}
		found[id] = trouble
	}
	// The roster has the names as they were written.
	for _, held := range memory.Roster {
		agent := held.Assignee
		if held.Status == task.InProgress {
			agent = cmp.Or(agent, defaultHolder)
		}
		for _, id := range held.IDs {
			if trouble, troubled := found[id]; troubled {
				trouble.agent = agent
				found[id] = trouble
			}
		}
	}
	return found
}

func inOrder(facts map[string]lasting) []lasting {
	return slices.SortedFunc(maps.Values(facts), func(a, b lasting) int { return strings.Compare(a.taskID, b.taskID) })
}

func (l lasting) digest() uint32 {
	sum := fnv.New32a()
	_, _ = fmt.Fprintf(sum, "%d\x00%s\x00%s", l.fact, l.taskID, l.agent) // A hash takes every write.
	// Without a last mix, two tasks that swap holders could leave the sum of all digests as it was.
	return sum.Sum32() * (sum.Sum32()>>15 | 1)
}

// Log adds an entry to a batch, with its share of the day's totals. An empty entry is not stored.
// Call it once the steps are routed, and before Put, since it amends the board.
func (s *Boards) Log(ctx context.Context, batch *store.Batch, b *Board, entry *Entry) error {
	account := b.Caller.Account
	logged := store.Meta{Key: store.AccountKey(account, eventKind, entry.ID), Expires: entry.At.Add(Keep)}
	entry.Counted = true
	switch {
	case len(entry.Steps) > 0:
		logged.Key = EntryKey(account, entry.ID)
		batch.Put(logged, entry)
		logged.Key = store.AccountKey(account, pointerKind, store.Digest(entry.Board), entry.ID)
		batch.Put(logged, struct{}{})
		b.noteCarriers(entry.Steps)
	case len(entry.Changes) > 0 || entry.Verdict != nil:
		batch.Put(logged, entry)
	case b.Tally.unsaved == nil:
		return nil
	}
	return s.amendDay(ctx, entry.At, batch, b.Caller, entry, func(day *dayWriter) {
		day.addEntry(entry)
		if b.Tally.unsaved != nil {
			day.addSighting(entry.At, b.Tally.unsaved)
		}
	})
}

// noteCarriers brings Tally.ByCaller up to date.
func (b *Board) noteCarriers(steps []Step) {
	byCaller := map[string]bool{}
	for _, id := range b.Tally.ByCaller {
		byCaller[id] = true
	}
	for i := range steps {
		if _, onLadder := stepFacts[steps[i].Action]; onLadder {
			byCaller[steps[i].TaskID] = steps[i].Via == 0
		}
	}
	b.Tally.ByCaller = nil
	for i := range b.Snapshot.Findings {
		if id := b.Snapshot.Findings[i].ID; byCaller[id] {
			b.Tally.ByCaller = append(b.Tally.ByCaller, id)
		}
	}
}

// CountUndelivered adds to a batch that some steps of an entry will never arrive.
func (s *Boards) CountUndelivered(
	ctx context.Context, now time.Time, batch *store.Batch, caller tool.Caller, entry *Entry, steps int,
) error {
	if steps == 0 || !entry.Counted {
		return nil // The migration counts those of the first release.
	}
	return s.amendDay(ctx, now, batch, caller, entry, func(day *dayWriter) { day.count(entry.At, FactUndelivered, 0, "", steps) })
}

// amendDay changes the Day of an entry. A damaged one is begun again, since it must not stop the ladder.
func (s *Boards) amendDay(
	ctx context.Context, now time.Time, batch *store.Batch, caller tool.Caller, entry *Entry, amend func(*dayWriter),
) error {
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
		return err
	}
	writer := newDayWriter(&day, marksPerTask*LimitsFor(caller).Unfinished)
	amend(writer)
	if writer.changed {
		meta.Expires = fresh.Start.Add(oneDay + Keep)
		batch.Put(meta, &day)
	}
	return nil
}
