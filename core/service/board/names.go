package board

import (
	"context"
	"maps"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// Hint names some of an account's boards, in a sentence for a caller who may have mistyped one. Its reads are bounded.
func (s *Boards) Hint(ctx context.Context, now time.Time, account string) string {
	const read, shown = 40, 20
	query := ofKind(account, kind)
	query.Limit = read
	items, err := s.records.Query(ctx, now, query)
	if err != nil {
		return "The boards tool lists the boards."
	}
	var names []string
	for _, item := range slices.DeleteFunc(slices.Clone(items), func(item store.Item) bool { return !isBoardKey(item.Key) }) {
		record, _, err := s.open(ctx, now, item)
		if err == nil && record.Watched() {
			names = append(names, record.Name)
		}
	}
	slices.Sort(names)
	switch {
	case len(items) == read && len(names) == 0:
		return "The boards tool lists the boards."
	case len(items) == read:
		return "The boards tool lists the boards, among them " + ladder.List(names, shown) + "."
	case len(names) == 0:
		return "No board has been watched yet."
	}
	return "The boards are: " + ladder.List(names, shown) + "."
}

// Watched tells a board that was watched or scheduled from one that only a snooze, a verdict or a check-in has named.
func (r *Record) Watched() bool { return !r.Snapshot.AsOf.IsZero() || r.Schedule != nil }

// KnownAgents lists, sorted, the agents that the board's settings name or that check in, but for one.
func (b *Board) KnownAgents(except string) []string {
	settings := b.LastSettings.OnBoard(&b.Record)
	names := append(settings.RoutedAgents(), settings.BackupAgent)
	for _, session := range b.Agents.Sessions {
		names = append(names, session.Agent)
	}
	known := map[string]string{}
	for _, name := range names {
		known[task.NameKey(name)] = name
	}
	for _, other := range []string{"", anyAgent, task.NameKey(except)} {
		delete(known, other)
	}
	return slices.Sorted(maps.Values(known))
}
