package costliest

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

// The rig weighs each request by DynamoDB's rules, apart from the service's own meter, which it checks.

const (
	readUnitBytes, writeUnitBytes = 4 << 10, 1 << 10
	// attributeBytes is the names and the numbers of an item, and ownBytes what DynamoDB stores with each.
	attributeBytes, ownBytes = 37, 100
)

type footprint struct {
	bytes   int
	indexed bool
}

func footprintOf(item store.Item) footprint {
	return footprint{attributeBytes + len(item.Partition) + len(item.Sort) + len(item.Version) + len(item.Value), !item.Due.IsZero()}
}

func units(bytes int, unit float64) float64 { return math.Ceil(float64(max(bytes, 1)) / unit) }

// take returns the tally since it was last called. What a Meter saw stands in place of the rig's own count.
func (r *rig) take() (did tally) {
	r.change(func() { did, r.tally = r.tally, tally{} })
	if r.Meter != nil {
		var err error
		did.traffic, err = r.Meter.Take()
		r.fail(err)
	}
	return did
}

func (r *rig) count(partition string, reads, writes float64) {
	r.change(func() {
		r.tally.touched = r.tally.touched || partition == store.AccountPartition(r.key.Account)
		r.tally.traffic.Requests++
		r.tally.traffic.ReadUnits += reads
		r.tally.traffic.WriteUnits += writes
	})
}

func (r *rig) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	item, found, err := r.Items.Get(context.WithoutCancel(ctx), now, key)
	reads := units(footprintOf(item).bytes, readUnitBytes)
	if store.IsEventual(ctx) {
		reads /= 2
	}
	r.count(key.Partition, reads, 0)
	return item, found, err
}

func (r *rig) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	items, err := r.Items.Query(ctx, now, query)
	bytes := 0
	for _, item := range items {
		bytes += footprintOf(item).bytes
	}
	r.count(query.Partition, units(bytes, readUnitBytes), 0)
	return items, err
}

// Add has no deadline. A bill that misses its own, on a busy machine, goes to its process's next request, and no way has one.
func (r *rig) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	r.count(key.Partition, 0, 1)
	return r.Items.Add(context.WithoutCancel(ctx), now, key, addition)
}

// Commit is billed whether or not its conditions hold.
func (r *rig) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	var full bool
	var total float64
	r.change(func() { full, total = r.full, r.weigh(writes) })
	if full {
		r.count(writes[0].Item.Partition, 0, 0)
		return errors.New("the store is full")
	}
	r.count(writes[0].Item.Partition, 0, total)
	err := r.Items.Commit(ctx, now, writes)
	if err == nil {
		r.change(func() { r.keep(writes) })
	}
	return err
}

// weigh takes each item as it was or as it will be, whichever is larger, and a unit for each change to the index.
func (r *rig) weigh(writes []store.Write) (total float64) {
	for _, write := range writes {
		was, next := r.stored[write.Item.Key], footprintOf(write.Item)
		total += units(max(was.bytes, next.bytes), writeUnitBytes) * float64(min(len(writes), 2))
		for _, indexed := range []bool{was.indexed, next.indexed} {
			if indexed {
				total++
			}
		}
	}
	return total
}

// keep counts what a commit adds to the table, but for what is kept for good among the bytes that a plan includes.
func (r *rig) keep(writes []store.Write) {
	for _, write := range writes {
		item := write.Item
		was, found := r.stored[item.Key]
		switch write.Op {
		case store.Check:
		case store.Delete:
			delete(r.stored, item.Key)
		case store.Put:
			r.stored[item.Key] = footprintOf(item)
			added := max(footprintOf(item).bytes-was.bytes, 0)
			if !found {
				added += ownBytes
			}
			kind, _, _ := strings.Cut(strings.TrimPrefix(item.Sort, store.PartKind+"#"), "#")
			if !item.Expires.IsZero() || kind == "board" || kind == "list" || kind == board.TimerKind {
				r.tally.kept += added
			}
		}
	}
}
