package board

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
)

// decodedAtOnce is the most boards that a view holds decoded.
const decodedAtOnce = 8

// Listed is a board with the records that lie beside it.
type Listed struct {
	Record
	// Climbed is the memory as it was stored, under Record.Plan. After a change of plan, Record.Memory has lost its ladders.
	Climbed ladder.Memory
	Agents  Agents
	// Cursor is where a list goes on after this board.
	Cursor string
}

// Listing selects boards.
type Listing struct {
	// Board keeps one board. Empty means all.
	Board string
	// After is the Cursor of the last board of the page before.
	After string
	// Expected is about how many boards the reader will take.
	Expected int
	// Agents says whether to fill in Listed.Agents.
	Agents bool
	// Unwatched adds the boards that have had only check-ins, snoozes or verdicts.
	Unwatched bool
}

// IsCursor reports whether a caller's text has the form of a Listed.Cursor.
func IsCursor(text string) bool {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"
	return len(text) == len(store.Digest()) && strings.Trim(text, alphabet) == ""
}

// Each calls visit with each board that was ever watched or scheduled, in the order of their cursors, until it returns false.
func (s *Boards) Each(ctx context.Context, now time.Time, view *View, listing Listing, visit func(*Listed) bool) error {
	query := ofKind(view.Caller.Account, kind)
	query.Limit = listing.Expected
	if listing.After != "" {
		query.After = query.Prefix + listing.After + pastEntry
	}
	if listing.Board != "" {
		query.Prefix += store.Digest(listing.Board)
	}
	// A board is passed on only when the next item has shown that no more lie beside it.
	var (
		last   *Listed
		itsOwn []store.Item
	)
	passOn := func() (more bool, err error) {
		listed, items := last, itsOwn
		last, itsOwn = nil, nil
		if listed == nil || !listed.Watched() && !listing.Unwatched {
			return true, nil
		}
		listed.Agents, err = s.openAgents(ctx, now, key(view.Caller.Account, listed.Name), items, view)
		return err == nil && visit(listed), err
	}
	err := s.inGroups(ctx, now, query, decodedAtOnce, func(items []store.Item) (bool, error) {
		boards, err := s.openAll(ctx, now, view, items)
		if err != nil {
			return false, err
		}
		for i, item := range items {
			if last != nil && strings.HasPrefix(item.Sort, kind+"#"+last.Cursor) {
				if listing.Agents {
					itsOwn = append(itsOwn, item)
				}
				continue
			}
			if more, err := passOn(); !more {
				return false, err
			}
			last = boards[i]
		}
		return true, nil
	})
	if err == nil {
		_, err = passOn()
	}
	return err
}

// openAll decodes the boards among some items side by side, since that is most of a large account's report.
func (s *Boards) openAll(ctx context.Context, now time.Time, view *View, items []store.Item) ([]*Listed, error) {
	boards := make([]*Listed, len(items))
	var decoders errgroup.Group
	for i, item := range items {
		if !isBoardKey(item.Key) {
			continue
		}
		decoders.Go(func() (err error) {
			boards[i], err = s.openListed(ctx, now, view, item)
			return err
		})
	}
	return boards, decoders.Wait()
}

// openListed returns nil for a board that is damaged.
func (s *Boards) openListed(ctx context.Context, now time.Time, view *View, item store.Item) (*Listed, error) {
	listed := &Listed{Cursor: strings.TrimPrefix(item.Sort, kind+"#")}
	meta, err := s.openShown(ctx, now, view, item, &listed.Record)
	if !meta.Found() {
		return nil, err
	}
	listed.History.start(&listed.Snapshot)
	listed.Climbed = listed.Memory
	if listed.PlanChanges < view.Caller.PlanChanges {
		listed.Memory = listed.memoryAfterPlanChange()
	}
	return listed, nil
}

// ShownTimer is a Timer with the time of its next sweep.
type ShownTimer struct {
	Timer
	Due time.Time
}

// Timers reads, by board, the timers of some scheduled boards, given by their cursors in order.
func (s *Boards) Timers(ctx context.Context, now time.Time, view *View, cursors []string) (map[string]ShownTimer, error) {
	timers := map[string]ShownTimer{}
	if len(cursors) == 0 {
		return timers, nil
	}
	query := ofKind(view.Caller.Account, TimerKind)
	first, last := query.Prefix+cursors[0], query.Prefix+cursors[len(cursors)-1]
	query.After = first[:len(first)-1]
	query.Limit = len(cursors)
	return timers, s.each(ctx, now, query, func(item store.Item) (bool, error) {
		if item.Sort > last {
			return false, nil
		}
		var timer Timer
		meta, err := s.openShown(ctx, now, view, item, &timer)
		if meta.Found() {
			timers[timer.Board] = ShownTimer{Timer: timer, Due: meta.Due}
		}
		return item.Sort < last, err
	})
}
