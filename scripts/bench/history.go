package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// A busy board nudges twenty new tasks, once a day for a week.
const busyCalls, busyEvery, busyStalled = 7, 24 * time.Hour, 20

// benchReport times report on an account of 1,000 busy boards, all of which it reads.
func benchReport(ctx context.Context, r *rig, out *report) error {
	const account, boards = "busy", 1000
	m, err := r.newMetered(ctx)
	if err != nil {
		return err
	}
	items, err := busyWeek(ctx, r, m.clock, account, boards)
	if err != nil {
		return err
	}
	if err := copyItems(ctx, m.direct, m.clock.Now(), items); err != nil {
		return err
	}
	key, err := m.newKey(ctx, accounts.KeyRequest{Account: account})
	if err != nil {
		return err
	}
	// This puts the key in the cache, so that only the report's own reads are counted.
	if _, err := m.post(ctx, key.Key, "usage", encode(object{})); err != nil {
		return err
	}
	call, err := m.measure(ctx, key.Key, "report", encode(object{}))
	if err := errors.Join(err, contains(call.reply, fmt.Sprintf(`"nudges":%d`, boards*busyCalls*busyStalled))); err != nil {
		return err
	}
	reads := fmt.Sprintf("%.5g units in %.0f requests", call.ReadUnits, call.Requests)
	out.add(row{"`report` of 1,000 busy boards", reads, "", call.took.Seconds(), target{atMost, 3, "%.2f s"}})
	return nil
}

// busyWeek plays the week on SQLite, which is many times quicker than DynamoDB Local, and returns the account's items.
func busyWeek(ctx context.Context, r *rig, clock *env.Clock, account string, boards int) ([]store.Item, error) {
	items, err := r.newSQLite(ctx)
	if err != nil {
		return nil, err
	}
	s := newService(items, clock)
	key, err := s.newKey(ctx, accounts.KeyRequest{Account: account, Plan: tool.Pro})
	if err != nil {
		return nil, err
	}
	for call := range busyCalls {
		tasks := team(busyStalled, 1, clock.Now(), clock.Now())
		for i := range tasks {
			tasks[i].ID += fmt.Sprint("-", call)
		}
		for board := range boards {
			reply, err := s.post(ctx, key.Key, "watch", encode(object{"board": fmt.Sprint("board-", board), "tasks": tasks}))
			if err := errors.Join(err, expect(reply, nudged, busyStalled)); err != nil {
				return nil, err
			}
		}
		if call < busyCalls-1 {
			clock.Advance(busyEvery)
		}
	}
	return itemsOf(ctx, items, clock.Now(), account)
}

// copyItems leaves out the counters, which only Add can write.
func copyItems(ctx context.Context, to store.Items, now time.Time, items []store.Item) error {
	var writers errgroup.Group
	writers.SetLimit(2)
	for chunk := range slices.Chunk(slices.DeleteFunc(items, func(item store.Item) bool { return item.Version == "" }), 10) {
		var writes []store.Write
		for _, item := range chunk {
			writes = append(writes, store.Write{Item: item, If: store.Always})
		}
		writers.Go(func() error { return to.Commit(ctx, now, writes) })
	}
	return writers.Wait()
}
