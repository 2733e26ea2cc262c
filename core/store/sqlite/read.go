package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"handoffwatch/core/store"
)

const (
	// live takes now as the first parameter.
	live        = `(expires IS NULL OR expires > ?1)`
	selectItems = `SELECT sort, version, count, expires, due, value FROM items WHERE ` + live + ` AND partition = ?2`
	// selectRange lacks its direction. With a bare parameter for a limit, SQLite would compile it again for each call.
	selectRange = selectItems + ` AND sort >= ?3 AND sort < ?4 ORDER BY sort %s LIMIT ?5 + 0`
	duePage     = 100
)

func scanItem(partition string, scan func(...any) error) (store.Item, error) {
	item := store.Item{Key: store.Key{Partition: partition}}
	var expires, due sql.NullInt64
	if err := scan(&item.Sort, &item.Version, &item.Count, &expires, &due, &item.Value); err != nil {
		return store.Item{}, err
	}
	if item.Version == "" && unpackNumbers(&item, item.Value) {
		item.Value = nil
	}
	if expires.Valid {
		item.Expires = time.Unix(expires.Int64, 0).UTC()
	}
	if due.Valid {
		item.Due = time.UnixMilli(due.Int64).UTC()
	}
	return item, nil
}

// Get implements store.Items.
func (s *Store) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	if err := errors.Join(ctx.Err(), key.Validate()); err != nil {
		return store.Item{}, false, err
	}
	// Watching the context would take two goroutines, which cost more than the read.
	row := s.get.QueryRowContext(context.WithoutCancel(ctx), now.Unix(), key.Partition, key.Sort)
	item, err := scanItem(key.Partition, row.Scan)
	if errors.Is(err, sql.ErrNoRows) {
		return store.Item{}, false, nil
	}
	return item, err == nil, err
}

// Query implements store.Items.
func (s *Store) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	if err := errors.Join(ctx.Err(), query.Validate()); err != nil {
		return nil, err
	}
	// No UTF-8 holds the byte 0xff, so it ends the prefix's range.
	from, before, statement := query.Prefix, query.Prefix+"\xff", s.ascending
	if query.Descending {
		statement = s.descending
		if query.After != "" {
			before = min(before, query.After)
		}
	} else if query.After != "" {
		from = max(from, query.After+"\x00")
	}
	limit := query.Limit
	if limit == 0 {
		limit = math.MaxInt
	}
	rows, err := statement.QueryContext(context.WithoutCancel(ctx), now.Unix(), query.Partition, from, before, limit) // As in Get.
	if err != nil {
		return nil, err
	}
	var items []store.Item
	err = eachRow(rows, func() error {
		item, err := scanItem(query.Partition, rows.Scan)
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

// Due implements store.Items. It visits the longest overdue first, and holds no connection meanwhile.
func (s *Store) Due(ctx context.Context, now time.Time, visit func([]store.Key) error) error {
	const next = `SELECT due, rowid, partition, sort FROM items
		WHERE ` + live + ` AND due <= ?2 AND (due, rowid) > (?3, ?4) ORDER BY due, rowid LIMIT ?5`
	var due, row int64 = math.MinInt64, 0
	for {
		rows, err := s.db.QueryContext(ctx, next, now.Unix(), now.UnixMilli(), due, row, duePage)
		if err != nil {
			return err
		}
		var keys []store.Key
		err = eachRow(rows, func() error {
			var key store.Key
			err := rows.Scan(&due, &row, &key.Partition, &key.Sort)
			keys = append(keys, key)
			return err
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		err = visit(keys)
		if err != nil || len(keys) < duePage {
			return err
		}
	}
}

func eachRow(rows *sql.Rows, scan func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(); err != nil {
			return err
		}
	}
	return rows.Err()
}
