package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func race(t *testing.T, racers int, run func(racer int) error) {
	t.Helper()
	var group errgroup.Group
	for racer := range racers {
		group.Go(func() error { return run(racer) })
	}
	must(t, group.Wait())
}

func TestOneOfManyRacingCommitsWins(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		seed(t, items, item("board", "v1"))
		won := make(chan string, 16)
		race(t, cap(won), func(racer int) error {
			name := fmt.Sprint("log", racer)
			err := items.Commit(t.Context(), now, []store.Write{put(item(name, "v"), store.IfAbsent), put(item("board", name), "v1")})
			if err == nil {
				won <- name
			} else if !errors.Is(err, store.ErrConflict) {
				return err
			}
			return nil
		})
		if len(won) != 1 {
			t.Fatalf("%d commits won", len(won))
		}
		winner := <-won
		equal(t, "the board", get(t, items, now, "board").Version, winner)
		equal(t, "the log", sorts(t, items, store.Query{Prefix: "log"}), []string{winner})
	})
}

func TestRacingAddsEachGetTheirOwnNumberUpToTheLimit(t *testing.T) {
	const limit, racers = 25, 40
	want := make([]int, racers) // Zero is a refusal.
	for n := range limit {
		want[racers-limit+n] = n + 1
	}
	env.EachStore(t, func(t *testing.T, items store.Items) {
		for _, at := range []time.Time{now, now.Add(time.Hour)} { // The second race is to restart the expired counter.
			got := make([]int, racers)
			race(t, racers, func(racer int) error {
				counter, err := items.Add(t.Context(), at, key("n"), store.Addition{Count: 1, CountBelow: limit, Expires: at.Add(time.Hour)})
				if errors.Is(err, store.ErrLimit) {
					return nil
				}
				got[racer] = counter.Count
				return err
			})
			slices.Sort(got)
			equal(t, "counts", got, want)
		}
	})
}

func TestRetryLosesNoUpdate(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		records := store.Records{Items: items}
		race(t, 12, func(int) error {
			return store.Retry(t.Context(), func() error {
				var total int
				meta, err := records.Load(t.Context(), now, key("total"), &total)
				if err != nil {
					return err
				}
				var batch store.Batch
				batch.Put(meta, total+1)
				return records.Commit(t.Context(), now, &batch)
			})
		})
		var total int
		_, err := records.Load(t.Context(), now, key("total"), &total)
		must(t, err)
		equal(t, "total", total, 12)
	})
}
