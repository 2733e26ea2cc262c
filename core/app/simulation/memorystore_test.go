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
type memoryStore map[store.Key]store.Item

func live(item store.Item, now time.Time) bool {
	return item.Expires.IsZero() || item.Expires.Unix() > now.Unix()
}

func (m memoryStore) find(now time.Time, key store.Key) (store.Item, bool) {
	item, found := m[key]
	if !found || !live(item, now) {
		return store.Item{}, false
	}
	return item, true
}

func (m memoryStore) put(item store.Item) {
	item.Value = slices.Clone(item.Value)
	item.Expires, item.Due = item.Expires.Truncate(time.Second), item.Due.Truncate(time.Millisecond)
	m[item.Key] = item
}

func (m memoryStore) Get(_ context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	item, found := m.find(now, key)
	return item, found, nil
}

func (m memoryStore) Query(_ context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	direction := 1
	if query.Descending {
		direction = -1
	}
	var items []store.Item
	for key, item := range m {
		selected := key.Partition == query.Partition && strings.HasPrefix(key.Sort, query.Prefix) && live(item, now)
		if selected && (query.After == "" || strings.Compare(key.Sort, query.After) == direction) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b store.Item) int { return direction * strings.Compare(a.Sort, b.Sort) })
	return items[:min(len(items), cmp.Or(query.Limit, len(items)))], nil
}

func (m memoryStore) Commit(_ context.Context, now time.Time, writes []store.Write) error {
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
			delete(m, write.Item.Key)
		case store.Check:
		}
	}
	return nil
}

func (m memoryStore) Add(_ context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	item, _ := m.find(now, key)
	item.Key = key
	item, err := addition.To(item)
	if err == nil {
		m.put(item)
	}
	return item, err
}

func (m memoryStore) Due(_ context.Context, now time.Time, visit func([]store.Key) error) error {
	var keys []store.Key
	for key, item := range m {
		if !item.Due.IsZero() && !item.Due.After(now) && live(item, now) {
			keys = append(keys, key)
		}
	}
	return visit(keys)
}
