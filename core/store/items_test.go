package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// The contract of store.Items. Each test runs on both stores.

var now = env.Start

func key(sort string) store.Key { return store.Key{Partition: "p", Sort: sort} }

func item(sort, version string) store.Item {
	return store.Item{Key: key(sort), Version: version, Value: []byte(sort)}
}

func put(item store.Item, condition string) store.Write {
	return store.Write{Op: store.Put, Item: item, If: condition}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func seed(t *testing.T, items store.Items, all ...store.Item) {
	t.Helper()
	for chunk := range slices.Chunk(all, store.MaxCommitWrites) {
		var writes []store.Write
		for _, item := range chunk {
			writes = append(writes, put(item, store.Always))
		}
		must(t, items.Commit(t.Context(), now, writes))
	}
}

// get returns the zero item for an absent one.
func get(t *testing.T, items store.Items, at time.Time, sort string) store.Item {
	t.Helper()
	got, found, err := items.Get(t.Context(), at, key(sort))
	must(t, err)
	equal(t, "found", found, got.Sort != "")
	return got
}

func TestAnItemComesBackAsItWasPut(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		zone := time.FixedZone("east", 3600)
		full := store.Item{
			Key: key("full \x00'\"%_ 板"), Value: []byte{0, 0xff, 1}, Version: "v1", Count: 3,
			Expires: now.Add(time.Hour + 999*time.Millisecond).In(zone), Due: now.Add(1999 * time.Microsecond).In(zone),
		}
		bare := store.Item{Key: key("bare"), Version: "v1"}
		seed(t, items, full, bare)
		full.Expires, full.Due = now.Add(time.Hour), now.Add(time.Millisecond)
		got := get(t, items, now, full.Sort)
		equal(t, "a full item", got, full)
		equal(t, "zones", got.Expires.Location() == time.UTC && got.Due.Location() == time.UTC, true)
		equal(t, "a bare item", get(t, items, now, "bare"), bare)
		equal(t, "an absent item", get(t, items, now, "full "), store.Item{})

		bare.Key = full.Key
		seed(t, items, bare)
		equal(t, "a put replaces every field", get(t, items, now, full.Sort), bare)
	})
}

func TestConditions(t *testing.T) {
	later := now.Add(time.Minute)
	states := map[string]struct {
		item *store.Item
		is   string
	}{
		"absent":   {nil, store.IfAbsent},
		"lasting":  {&store.Item{Version: "v1"}, "v1"},
		"expiring": {&store.Item{Version: "v1", Expires: later.Add(time.Second)}, "v1"},
		"expired":  {&store.Item{Version: "v1", Expires: later}, store.IfAbsent},
		"counter":  {&store.Item{Count: 2}, store.IfAbsent},
	}
	env.EachStore(t, func(t *testing.T, items store.Items) {
		for name, state := range states {
			for _, op := range []store.Op{store.Put, store.Delete, store.Check} {
				for _, condition := range []string{store.IfAbsent, store.Always, "v1", "v0"} {
					for _, alone := range []bool{true, false} {
						sort := fmt.Sprintf("%s, op %d, if %q, alone %t", name, op, condition, alone)
						if state.item != nil {
							state.item.Key = key(sort)
							seed(t, items, *state.item)
						}
						write := store.Write{Op: op, Item: item(sort, "v2"), If: condition}
						tryWrite(t, items, later, write, alone, condition == store.Always || condition == state.is)
					}
				}
			}
		}
	})
}

// tryWrite commits a write, alone or after another, and checks that all of it happened or none.
func tryWrite(t *testing.T, items store.Items, at time.Time, write store.Write, alone, holds bool) {
	t.Helper()
	sort := write.Item.Sort
	want, writes := get(t, items, at, sort), []store.Write{write}
	if !alone {
		writes = []store.Write{put(item(sort+" too", "v1"), store.IfAbsent), write}
	}
	err := items.Commit(t.Context(), at, writes)
	switch {
	case holds && err != nil, !holds && !errors.Is(err, store.ErrConflict):
		t.Fatalf("%s: got %v, but its condition is %t", sort, err, holds)
	case holds && write.Op == store.Put:
		want = write.Item
	case holds && write.Op == store.Delete:
		want = store.Item{}
	}
	equal(t, sort, get(t, items, at, sort), want)
	if !alone {
		equal(t, sort+": the other write", get(t, items, at, sort+" too").Version != "", holds)
	}
}

func TestACounter(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		midnight, tomorrow := now.Add(time.Hour), now.Add(25*time.Hour)
		for step, c := range []struct {
			at      time.Time
			limit   int
			expires time.Time
			want    int // zero: refused
		}{
			{now, 0, midnight, 0},
			{now, 2, midnight, 1},
			{now, 2, midnight, 2},
			{midnight.Add(-time.Millisecond), 2, midnight, 0},
			{now, 3, midnight, 3},
			{now, 1, midnight, 0},
			{midnight, 3, tomorrow, 1},
			{midnight, 3, time.Time{}, 2},
			{tomorrow, 3, tomorrow.Add(time.Hour), 3},
		} {
			want := get(t, items, c.at, "n")
			got, err := items.Add(t.Context(), c.at, key("n"), store.Addition{Count: 1, CountBelow: c.limit, Expires: c.expires})
			if err == nil && got.Count != c.want || errors.Is(err, store.ErrLimit) != (c.want == 0) {
				t.Fatalf("step %d: got %d, %v; want %d", step, got.Count, err, c.want)
			}
			if c.want > 0 {
				want = store.Item{Key: key("n"), Count: c.want, Expires: c.expires}
			}
			equal(t, fmt.Sprint("after step ", step), get(t, items, c.at, "n"), want)
		}
	})
}

func TestACountersNumbersChangeTogether(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		midnight := now.Add(time.Hour)
		for step, c := range []struct {
			at      time.Time
			add     store.Addition
			refused bool
			want    [3]int64
		}{
			{now, store.Addition{Count: 1, CountBelow: 2, Expires: midnight}, false, [3]int64{1, 0, 0}},
			{now, store.Addition{Sum: 5, OpeningSum: 1 << 40, Gauge: 1, Expires: midnight}, false, [3]int64{1, 1<<40 + 5, 1}},
			{now, store.Addition{Count: 1, CountBelow: 2, Sum: 1, SumBelow: 1<<40 + 5}, true, [3]int64{1, 1<<40 + 5, 1}},
			{now, store.Addition{Count: 1, CountBelow: 2, Sum: 1, OpeningSum: 9, Gauge: -2, Expires: midnight}, false, [3]int64{2, 1<<40 + 6, -1}},
			{now, store.Addition{Count: 1, CountBelow: 2, Sum: 1, Gauge: 1}, true, [3]int64{2, 1<<40 + 6, -1}},
			{midnight, store.Addition{Sum: 3, OpeningSum: 4, SumBelow: 10}, false, [3]int64{0, 7, 0}},
		} {
			got, err := items.Add(t.Context(), c.at, key("n"), c.add)
			for _, counter := range []store.Item{got, get(t, items, c.at, "n")} {
				if [3]int64{int64(counter.Count), counter.Sum, counter.Gauge} != c.want || errors.Is(err, store.ErrLimit) != c.refused {
					t.Fatalf("step %d: got %+v, %v; want %v", step, counter, err, c.want)
				}
			}
		}
	})
}
