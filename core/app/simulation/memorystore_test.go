package simulation

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/store"
)

// memoryStore stands in for SQLite in long runs, where that would take half of the time.
// TestASeedReplaysExactly holds it to leaving the same trace. Only the scheduler's goroutine uses it.
type memoryStore struct {
	// items are in the order of their keys.
	items []store.Item
}

// place returns where a key's item is, or would be.
func (m *memoryStore) place(key store.Key) (int, bool) {
	return slices.BinarySearchFunc(m.items, key, func(item store.Item, key store.Key) int {
		return cmp.Or(strings.Compare(item.Partition, key.Partition), strings.Compare(item.Sort, key.Sort))
	})
}

func live(item store.Item, now time.Time) bool {
	return item.Expires.IsZero() || item.Expires.Unix() > now.Unix()
}

func (m *memoryStore) find(now time.Time, key store.Key) (store.Item, bool) {
	at, found := m.place(key)
	if !found || !live(m.items[at], now) {
		return store.Item{}, false
	}
	return m.items[at], true
}

func (m *memoryStore) remove(key store.Key) {
	if at, found := m.place(key); found {
		m.items = slices.Delete(m.items, at, at+1)
	}
}

func (m *memoryStore) put(item store.Item) {
	item.Value = slices.Clone(item.Value)
	item.Expires, item.Due = item.Expires.Truncate(time.Second), item.Due.Truncate(time.Millisecond)
	if at, found := m.place(item.Key); found {
		m.items[at] = item
	} else {
		m.items = slices.Insert(m.items, at, item)
	}
}

func (m *memoryStore) Get(_ context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	item, found := m.find(now, key)
	return item, found, nil
}

func (m *memoryStore) Query(_ context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	direction := 1
	if query.Descending {
		direction = -1
	}
	var items []store.Item
	first, _ := m.place(store.Key{Partition: query.Partition, Sort: query.Prefix})
	for _, item := range m.items[first:] {
		if item.Partition != query.Partition || !strings.HasPrefix(item.Sort, query.Prefix) {
			break
		}
		if live(item, now) && (query.After == "" || strings.Compare(item.Sort, query.After) == direction) {
			items = append(items, item)
		}
	}
	if query.Descending {
		slices.Reverse(items)
	}
	return items[:min(len(items), cmp.Or(query.Limit, len(items)))], nil
}

func (m *memoryStore) Commit(_ context.Context, now time.Time, writes []store.Write) error {
	if err := store.ValidateCommit(writes); err != nil {
		return err
	}
	for _, write := range writes {
		current, _ := m.find(now, write.Item.Key)
		if write.If != store.Always && write.If != current.Version {
			return store.ErrConflict
		}
	}
	for _, write := range writes {
		switch write.Op {
		case store.Put:
			m.put(write.Item)
		case store.Delete:
			m.remove(write.Item.Key)
		case store.Check:
		}
	}
	return nil
}

func (m *memoryStore) Add(_ context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	item, _ := m.find(now, key)
	item.Key = key
	item, err := addition.To(item)
	if err == nil {
		m.put(item)
	}
	return item, err
}

func (m *memoryStore) Due(_ context.Context, now time.Time, visit func([]store.Key) error) error {
	var keys []store.Key
	for _, item := range m.items {
		if !item.Due.IsZero() && !item.Due.After(now) && live(item, now) {
			keys = append(keys, item.Key)
		}
	}
	return visit(keys)
}
