package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// sized returns writes whose items have every attribute and these sizes.
func sized(name string, sizes ...int) []store.Write {
	var writes []store.Write
	for i, size := range sizes {
		item := store.Item{Key: key(fmt.Sprint(name, i)), Version: store.NewVersion(), Count: 1 << 30, Expires: now.Add(time.Hour), Due: now}
		item.Value = make([]byte, size-item.Size())
		writes = append(writes, put(item, store.IfAbsent))
	}
	return writes
}

func TestBothStoresHaveTheSameLimits(t *testing.T) {
	// Each limit's commit, exactly at it or past it by extra.
	limits := map[string]func(name string, extra int) []store.Write{
		"item": func(name string, extra int) []store.Write { return sized(name, store.MaxItemBytes+extra) },
		"writes": func(name string, extra int) []store.Write {
			return sized(name, slices.Repeat([]int{300}, store.MaxCommitWrites+extra)...)
		},
		"commit": func(name string, extra int) []store.Write {
			return sized(name, append(slices.Repeat([]int{store.MaxItemBytes}, 10), store.MaxCommitBytes-10*store.MaxItemBytes+extra)...)
		},
		"sort key": func(name string, extra int) []store.Write {
			return []store.Write{put(dueAt(name+strings.Repeat("s", store.MaxSortBytes+extra-len(name)), now), store.IfAbsent)}
		},
		"partition key": func(name string, extra int) []store.Write {
			item := dueAt(name, now)
			item.Partition = strings.Repeat("p", store.MaxPartitionBytes+extra)
			return []store.Write{put(item, store.IfAbsent)}
		},
	}
	env.EachStore(t, func(t *testing.T, items store.Items) {
		for name, commit := range limits {
			if err := items.Commit(t.Context(), now, commit("at "+name, 0)); err != nil {
				t.Errorf("at the limit of %s: %v", name, err)
			}
			if err := items.Commit(t.Context(), now, commit("past "+name, 1)); !errors.Is(err, store.ErrTooLarge) {
				t.Errorf("past the limit of %s: %v", name, err)
			}
		}
		equal(t, "what the refused commits left", sorts(t, items, store.Query{Prefix: "past"}), nil)
	})
}

// everyCall returns the errors of each method that takes a key.
func everyCall(ctx context.Context, items store.Items, key store.Key) []error {
	_, _, getErr := items.Get(ctx, now, key)
	_, queryErr := items.Query(ctx, now, store.Query{Partition: key.Partition, After: key.Sort})
	_, addErr := items.Add(ctx, now, key, store.Addition{Count: 1, CountBelow: 1})
	return []error{getErr, queryErr, addErr, items.Commit(ctx, now, []store.Write{put(store.Item{Key: key, Version: "v"}, store.Always)})}
}

func TestMistakenCallsAreRefusedAndStoreNothing(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		commit := func(writes ...store.Write) []error { return []error{items.Commit(t.Context(), now, writes)} }
		for want, errs := range map[string][]error{
			"is empty":          everyCall(t.Context(), items, store.Key{Sort: "s"}),
			"not UTF-8":         everyCall(t.Context(), items, key("\xff")),
			"past a size limit": everyCall(t.Context(), items, key(strings.Repeat("é", store.MaxSortBytes/2+1))),
			"context canceled":  everyCall(ended, items, key("s")),
			"sort key is empty": commit(put(item("", "v"), store.Always)),
			"twice":             commit(put(item("s", "v"), store.Always), store.Write{Op: store.Check, Item: item("s", "")}),
			"unknown operation": commit(store.Write{Op: 7, Item: item("s", "")}),
		} {
			for i, err := range errs {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("call %d: got %v, want %q", i, err, want)
				}
			}
		}
		must(t, items.Commit(t.Context(), now, nil))
		equal(t, "stored", sorts(t, items, store.Query{}), nil)
	})
}
