package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"handoffwatch/core/store"
)

// largestPage is the most items that a view asks for at once.
const largestPage = 128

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
			kind, _, _ := strings.Cut(query.Prefix, "#")
			return fmt.Errorf("read the %s records: %w", kind, err)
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
