package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// largestPage is the most items that a view asks for at once, and decodedAtOnce the most boards that it holds decoded.
const largestPage, decodedAtOnce = 128, 8

// View is one reading of an account's history. It passes over damaged records and notes them, so that the rest can be shown.
type View struct {
	Caller tool.Caller

	mutex   sync.Mutex
	damaged []store.Key
	// boards holds those that StatusOf has read, or nil for a damaged one.
	boards map[string]*Board
}

// NewView starts a View.
func NewView(caller tool.Caller) *View { return &View{Caller: caller, boards: map[string]*Board{}} }

// skipDamaged notes a damaged record, and returns any other error.
func (v *View) skipDamaged(key store.Key, err error) error {
	if !fault.Is(err, fault.Internal) {
		return err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if !slices.Contains(v.damaged, key) {
		v.damaged = append(v.damaged, key)
	}
	return nil
}

// openShown decodes an item. A damaged one comes back as not found.
func (s *Boards) openShown(ctx context.Context, now time.Time, view *View, item store.Item, into any) (store.Meta, error) {
	meta, err := s.records.Open(ctx, now, item, into)
	if err != nil {
		return store.Meta{Key: item.Key}, view.skipDamaged(item.Key, err)
	}
	return meta, nil
}

// Damage returns a warning for each of the first damaged records that a view met.
func (s *Boards) Damage(ctx context.Context, now time.Time, view *View) (warnings []fault.Field) {
	const named = 10
	slices.SortFunc(view.damaged, func(a, b store.Key) int { return strings.Compare(a.Sort, b.Sort) })
	for _, key := range view.damaged[:min(len(view.damaged), named)] {
		message := fmt.Sprintf("has a damaged record, %s, which is left out", key.Sort)
		if key.Kind() == kind || key.Kind() == TimerKind {
			message += ". The forget tool removes it"
			if name := s.nameOf(ctx, now, key); name != "" {
				message += fmt.Sprintf(": it is of board %q", name)
			}
		}
		warnings = append(warnings, fault.Field{Path: "account", Message: message})
	}
	if more := len(view.damaged) - named; more > 0 {
		warnings = append(warnings, fault.Field{Path: "account", Message: fmt.Sprintf("has %d more damaged records", more)})
	}
	return warnings
}

// nameOf looks for the name of a damaged record's board in the board's other records. It returns "" if none has it.
func (s *Boards) nameOf(ctx context.Context, now time.Time, damaged store.Key) string {
	account := damaged.Account()
	digest := strings.Split(damaged.Sort, "#")[1]
	keys := []store.Key{store.AccountKey(account, kind, digest), store.AccountKey(account, TimerKind, digest)}
	pointers := store.Query{Partition: damaged.Partition, Prefix: pointerKind + "#" + digest + "#", Descending: true, Limit: 1}
	newest, _ := s.records.Query(ctx, now, pointers) // The warning stands without a name too.
	for _, pointer := range newest {
		keys = append(keys, EntryKey(account, strings.TrimPrefix(pointer.Sort, pointers.Prefix)))
	}
	for age := time.Duration(0); age <= Keep; age += oneDay {
		keys = append(keys, totalsKey(account, now.Add(-age), digest))
	}
	for _, key := range keys {
		var record struct {
			Name  string `json:"name"`
			Board string `json:"board"`
		}
		if meta, err := s.records.Load(ctx, now, key, &record); err == nil && meta.Found() {
			return record.Name + record.Board // Each kind has one of the two.
		}
	}
	return ""
}

// each is inGroups, one item at a time.
func (s *Boards) each(ctx context.Context, now time.Time, query store.Query, visit func(store.Item) (bool, error)) error {
	return s.inGroups(ctx, now, query, 1, func(items []store.Item) (bool, error) { return visit(items[0]) })
}

// inGroups is Records.Each with pages that start small and double, so that the reads grow with what visit takes.
// query.Limit is the size of the first page.
func (s *Boards) inGroups(ctx context.Context, now time.Time, query store.Query, size int, visit func([]store.Item) (bool, error)) error {
	query.Limit = min(max(query.Limit, 2), largestPage)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	page := s.fetch(ctx, now, query)
	for {
		items, err := page()
		if err != nil {
			return err
		}
		last, bulk := len(items) < query.Limit, query.Limit == largestPage
		if !last {
			query.After = items[len(items)-1].Sort
			query.Limit = min(2*query.Limit, largestPage)
			page = s.fetch(ctx, now, query)
		}
		// A reader that has come this far will most likely go on, so the next page is read while this one is decoded.
		if bulk && !last {
			next := page
			ahead.Go(func() { _, _ = next() }) // The loop gets the result from its own call.
		}
		for group := range slices.Chunk(items, size) {
			more, err := visit(group)
			if err != nil || !more {
				return err
			}
		}
		if last {
			return nil
		}
	}
}

// fetch returns a function that runs a query once, however often it is called.
func (s *Boards) fetch(ctx context.Context, now time.Time, query store.Query) func() ([]store.Item, error) {
	return sync.OnceValues(func() ([]store.Item, error) { return s.records.Query(ctx, now, query) })
}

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
	// A board is passed on only when the next item has shown whether it has agents.
	var last *Listed
	err := s.inGroups(ctx, now, query, decodedAtOnce, func(items []store.Item) (bool, error) {
		boards, err := s.openAll(ctx, now, view, items)
		for i := 0; i < len(items) && err == nil; i++ {
			switch {
			case last != nil && items[i].Key == agentsKey(view.Caller.Account, last.Name):
				_, err = s.openShown(ctx, now, view, items[i], &last.Agents)
			case last != nil && !visit(last):
				last = nil
				return false, nil
			default:
				last = boards[i]
			}
		}
		return true, err
	})
	if err == nil && last != nil {
		visit(last)
	}
	return err
}

// openAll decodes the boards among some items side by side, since that is most of a large account's report.
func (s *Boards) openAll(ctx context.Context, now time.Time, view *View, items []store.Item) ([]*Listed, error) {
	boards := make([]*Listed, len(items))
	var decoders errgroup.Group
	for i, item := range items {
		if IsAgentsKey(item.Key) {
			continue
		}
		decoders.Go(func() (err error) {
			boards[i], err = s.openListed(ctx, now, view, item)
			return err
		})
	}
	return boards, decoders.Wait()
}

// openListed returns nil for a board that is not to be listed.
func (s *Boards) openListed(ctx context.Context, now time.Time, view *View, item store.Item) (*Listed, error) {
	listed := &Listed{Cursor: strings.TrimPrefix(item.Sort, kind+"#")}
	meta, err := s.openShown(ctx, now, view, item, &listed.Record)
	if !meta.Found() || !listed.Watched() {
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
