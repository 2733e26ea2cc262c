package sweep

import (
	"context"
	"maps"
	"slices"
	"sync"

	"handoffwatch/core/store"
)

// A lane does one account's keys, one after another. Most of its time goes on waiting for sources.
const (
	lanesPerAccount = 32
	// Each account's first lane has a pool apart, so that no number of another's boards can keep it waiting.
	firstLanes, furtherLanes = 96, 96
)

// shareOut calls work for each key until ctx ends, sharing the lanes fairly among accounts.
func shareOut(ctx context.Context, keys []store.Key, work func(store.Key)) {
	byAccount := map[string][]store.Key{}
	for _, key := range keys {
		byAccount[key.Partition] = append(byAccount[key.Partition], key)
	}
	first, further := make(chan struct{}, firstLanes), make(chan struct{}, furtherLanes)
	var lanes sync.WaitGroup
	for _, account := range slices.Sorted(maps.Keys(byAccount)) {
		own := byAccount[account]
		queue := make(chan store.Key, len(own))
		for _, key := range own {
			queue <- key
		}
		close(queue)
		lanes.Go(func() { runLane(ctx, first, queue, work) })
		for range min(len(own), lanesPerAccount) - 1 {
			lanes.Go(func() { runLane(ctx, further, queue, work) })
		}
	}
	lanes.Wait()
}

// runLane takes a slot of the pool for each key, and so goes to the back of the pool's line after each.
// It takes the slot before the key, so that no key waits in a lane that cannot run.
func runLane(ctx context.Context, pool chan struct{}, queue <-chan store.Key, work func(store.Key)) {
	for more := true; more && ctx.Err() == nil; {
		pool <- struct{}{}
		var key store.Key
		key, more = <-queue
		if more && ctx.Err() == nil {
			work(key)
		}
		<-pool
	}
}
