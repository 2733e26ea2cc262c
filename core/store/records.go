package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/fault"
)

// PartKind is the kind of the items that hold the rest of a record too large for one.
const PartKind = "part"

// Records stores Go values as versioned, compressed JSON. Its errors are faults:
// a store that fails is Unavailable, and a lost optimistic lock wraps ErrConflict.
type Records struct {
	Items Items
}

// Meta is what was read under a key, and the condition of the next write to it.
// Meta{Key: key} stands for an absent record. Set Expires and Due before a Put.
type Meta struct {
	Key
	Version string
	Expires time.Time
	Due     time.Time
	parts   int
}

// Found reports whether the record was there.
func (m Meta) Found() bool { return m.Version != "" }

func metaOf(item Item) Meta {
	return Meta{Key: item.Key, Version: item.Version, Expires: item.Expires, Due: item.Due, parts: int(item.Value[1])}
}

func partKey(key Key, number int) Key {
	return Key{key.Partition, PartKind + "#" + key.Sort + "#" + strconv.Itoa(number)}
}

// Load reads a record into a value, which it leaves alone if the record is absent.
// With a nil value it reads only the Meta.
func (r Records) Load(ctx context.Context, now time.Time, key Key, into any) (Meta, error) {
	item, found, err := r.Get(ctx, now, key)
	if err != nil || !found {
		return Meta{Key: key}, err
	}
	return r.Open(ctx, now, item, into)
}

// Get reads an item without opening it.
func (r Records) Get(ctx context.Context, now time.Time, key Key) (Item, bool, error) {
	item, found, err := r.Items.Get(ctx, now, key)
	meterOf(ctx).read(IsEventual(ctx), item)
	return item, found, Fault(err)
}

// Query reads items without opening them.
func (r Records) Query(ctx context.Context, now time.Time, query Query) ([]Item, error) {
	if err := gateOf(ctx).ask(Use{}); err != nil {
		return nil, err
	}
	items, err := r.Items.Query(ctx, now, query)
	meterOf(ctx).read(false, items...)
	return items, Fault(err)
}

// Add is Items.Add. Its error wraps ErrLimit if the counter refused.
func (r Records) Add(ctx context.Context, now time.Time, key Key, addition Addition) (Item, error) {
	meterOf(ctx).add(Use{Writes: 1})
	counter, err := r.Items.Add(ctx, now, key, addition)
	return counter, Fault(err)
}

// Each calls visit for every item that a query selects, reading query.Limit (or 200) at a time, until visit returns false.
func (r Records) Each(ctx context.Context, now time.Time, query Query, visit func(Item) (bool, error)) error {
	if query.Limit == 0 {
		query.Limit = 200
	}
	for {
		items, err := r.Query(ctx, now, query)
		if err != nil {
			return err
		}
		for _, item := range items {
			more, err := visit(item)
			if err != nil || !more {
				return err
			}
			query.After = item.Sort
		}
		if len(items) < query.Limit {
			return nil
		}
	}
}

// Open decodes an item that Get or Query returned, fetching its further parts if it has any.
func (r Records) Open(ctx context.Context, now time.Time, item Item, into any) (Meta, error) {
	if err := checkHeader(item); err != nil {
		return Meta{Key: item.Key}, err
	}
	meta, body := metaOf(item), slices.Clip(item.Value[headerBytes:])
	if into == nil {
		meterOf(ctx).assumeParts(meta)
		return meta, nil
	}
	for number := 1; number <= meta.parts; number++ {
		part, _, err := r.Get(ctx, now, partKey(item.Key, number))
		if err != nil {
			return meta, err
		}
		if part.Version != item.Version {
			return r.reopen(ctx, now, item, number, into)
		}
		body = append(body, part.Value...)
	}
	if err := decode(item.Value[2], body, into); err != nil {
		return meta, Damaged(item.Key, err)
	}
	return meta, nil
}

// reopen starts over after a part that is not the record's own: another writer committed
// between our reads, a commit is not yet fully visible, or the part is lost.
func (r Records) reopen(ctx context.Context, now time.Time, stale Item, number int, into any) (Meta, error) {
	var item Item
	var found bool
	moved, err := Await(ctx, func() (moved bool, err error) {
		item, found, err = r.Get(ctx, now, stale.Key)
		if err != nil || item.Version != stale.Version {
			return true, err
		}
		part, _, err := r.Get(ctx, now, partKey(stale.Key, number))
		return part.Version == stale.Version, err
	})
	switch {
	case err != nil || !found:
		return Meta{Key: stale.Key}, err
	case !moved:
		return Meta{Key: stale.Key}, Damaged(stale.Key, errors.New("a part is missing"))
	}
	return r.Open(ctx, now, item, into)
}

// Fault turns an error of Items into one that a caller may see. Nil stays nil.
func Fault(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrConflict):
		return &fault.Error{
			Code: fault.Unavailable, Message: "Other calls kept changing the same data. Nothing was stored; call again.", Cause: err,
		}
	case errors.Is(err, ErrTooLarge):
		return &fault.Error{
			Code: fault.TooLarge, Message: "This call would store more than the limit of 4 MB at once. Nothing was stored; send less.", Cause: err,
		}
	}
	return &fault.Error{Code: fault.Unavailable, Message: "The store is not available. It is safe to call again shortly.", Cause: err}
}
