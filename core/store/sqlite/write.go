package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"

	"handoffwatch/core/store"
)

// Commit implements store.Items.
func (s *Store) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	err := store.ValidateCommit(writes)
	if err != nil || len(writes) == 0 {
		return err
	}
	return s.run(ctx, now, flushed, func(ctx context.Context) error {
		for _, write := range writes {
			if err := s.writer.check(ctx, now, write); err != nil {
				return err
			}
		}
		for _, write := range writes {
			if err := s.writer.apply(ctx, now, write); err != nil {
				return err
			}
		}
		return nil
	})
}

// Add implements store.Items. A count is a quiet call's only write, and not worth a wait for the disk.
func (s *Store) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	if err := key.Validate(); err != nil {
		return store.Item{}, err
	}
	var counter store.Item
	err := s.run(ctx, now, unflushed, func(ctx context.Context) error {
		current, err := s.writer.read(ctx, now, key)
		if err != nil {
			return err
		}
		counter = store.Item{Key: key, Count: current.count}
		unpackNumbers(&counter, current.numbers)
		if counter, err = addition.To(counter); err != nil {
			return err
		}
		if seconds, _ := s.writer.expiry(now, addition.Expires); !current.found || current.expires != seconds {
			return s.writer.put(ctx, now, counter)
		}
		// The usual case leaves the indexes alone, and so writes one page.
		_, err = s.writer.exec(ctx, `UPDATE items SET count = ?2, value = ?3 WHERE rowid = ?1`, current.id, counter.Count, valueOf(counter))
		return err
	})
	if err != nil && !errors.Is(err, store.ErrLimit) {
		return store.Item{}, err
	}
	return counter, err
}

// valueOf is an item's column value. A counter has no value of its own, so its Sum and Gauge are there.
func valueOf(item store.Item) any {
	switch {
	case len(item.Value) > 0:
		return item.Value
	case item.Sum == 0 && item.Gauge == 0:
		return nil
	}
	numbers, _ := binary.Append(nil, binary.BigEndian, []int64{item.Sum, item.Gauge}) // Numbers always encode.
	return numbers
}

// unpackNumbers reports whether a value was a counter's numbers.
func unpackNumbers(counter *store.Item, value []byte) bool {
	numbers := make([]int64, 2)
	read, err := binary.Decode(value, binary.BigEndian, numbers)
	if err != nil || read != len(value) {
		return false
	}
	counter.Sum, counter.Gauge = numbers[0], numbers[1]
	return true
}

// row is what a write needs to know of an item. The zero row is an absent item.
type row struct {
	found   bool
	id      int64
	version string
	count   int
	expires sql.NullInt64
	// numbers is the value of a counter.
	numbers []byte
}

func (w *writer) read(ctx context.Context, now time.Time, key store.Key) (row, error) {
	statement, err := w.prepared(ctx,
		`SELECT rowid, version, count, expires, iif(version = '', value, NULL) FROM items WHERE `+live+` AND partition = ?2 AND sort = ?3`)
	if err != nil {
		return row{}, err
	}
	r := row{found: true}
	err = statement.QueryRowContext(ctx, now.Unix(), key.Partition, key.Sort).Scan(&r.id, &r.version, &r.count, &r.expires, &r.numbers)
	if errors.Is(err, sql.ErrNoRows) {
		return row{}, nil
	}
	return r, err
}

func (w *writer) check(ctx context.Context, now time.Time, write store.Write) error {
	if write.If == store.Always {
		return nil
	}
	current, err := w.read(ctx, now, write.Item.Key)
	if err == nil && current.version != write.If {
		return store.ErrConflict
	}
	return err
}

func (w *writer) apply(ctx context.Context, now time.Time, write store.Write) (err error) {
	switch write.Op {
	case store.Put:
		err = w.put(ctx, now, write.Item)
	case store.Delete:
		_, err = w.exec(ctx, `DELETE FROM items WHERE partition = ?1 AND sort = ?2`, write.Item.Partition, write.Item.Sort)
	case store.Check:
	}
	return err
}

func (w *writer) put(ctx context.Context, now time.Time, item store.Item) error {
	const upsert = `INSERT INTO items (partition, sort, version, count, expires, purge, due, value) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
		ON CONFLICT (partition, sort) DO UPDATE SET version = ?3, count = ?4, expires = ?5, purge = ?6, due = ?7, value = ?8`
	expires, purge := w.expiry(now, item.Expires)
	due := sql.NullInt64{Int64: item.Due.UnixMilli(), Valid: !item.Due.IsZero()}
	_, err := w.exec(ctx, upsert, item.Partition, item.Sort, item.Version, item.Count, expires, purge, due, valueOf(item))
	return err
}
