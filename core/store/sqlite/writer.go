package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"handoffwatch/core/store"
)

const (
	purgeEvery = time.Minute
	// purgeRows bounds what one call pays for. A full batch is followed by another.
	purgeRows = 200
)

// writer is the one connection that writes. Only the holder of the queue's turn uses it.
type writer struct {
	db         *sql.DB
	wall       func() time.Time
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	// durability is what conn was last set to.
	durability durability
	nextPurge  time.Time
	// file is what was at path when the store was opened. A store in memory has neither.
	path string
	file fs.FileInfo
}

// checkFile fails if the file was deleted or replaced. SQLite would go on writing to it, where no other process reads.
func (w *writer) checkFile() error {
	if w.file == nil {
		return nil
	}
	current, err := os.Stat(w.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(w.file, current) {
		return fmt.Errorf("%s was deleted or replaced while it was in use; start Handoff Watch again", w.path)
	}
	return err
}

// connect readies the connection for a transaction. A command that only reads never pays for it.
func (w *writer) connect(ctx context.Context, needs durability) error {
	if w.conn == nil {
		conn, err := w.db.Conn(ctx)
		if err != nil {
			return err
		}
		w.conn, w.statements, w.durability = conn, map[string]*sql.Stmt{}, ""
	}
	if w.durability == needs {
		return nil
	}
	// This pragma acts when it is prepared, so its statement cannot be kept.
	if _, err := w.conn.ExecContext(ctx, `PRAGMA synchronous = `+string(needs)); err != nil {
		return err
	}
	w.durability = needs
	return nil
}

// prepared prepares a statement on its first use.
func (w *writer) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, ok := w.statements[query]; ok {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(ctx, query)
	if err == nil {
		w.statements[query] = statement
	}
	return statement, err
}

func (w *writer) disconnect() error {
	if w.conn == nil {
		return nil
	}
	var err error
	for _, statement := range w.statements {
		err = errors.Join(err, statement.Close())
	}
	err = errors.Join(err, w.conn.Close())
	w.conn, w.statements = nil, nil
	return err
}

// exec returns the number of rows changed.
func (w *writer) exec(ctx context.Context, query string, values ...any) (int64, error) {
	statement, err := w.prepared(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, values...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// transact applies a group in one transaction, and leaves each change's own refusal in it.
func (w *writer) transact(ctx context.Context, group []*change) (err error) {
	if err := w.checkFile(); err != nil {
		return err
	}
	if err := w.connect(ctx, durabilityOf(group)); err != nil {
		return err
	}
	if _, err := w.exec(ctx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			// After a full disk SQLite has rolled back already, and this fails harmlessly.
			_, _ = w.exec(ctx, `ROLLBACK`)
		}
	}()
	if err := w.purge(ctx, group[0].now); err != nil {
		return err
	}
	for _, c := range group {
		c.err = c.apply(ctx)
		if c.err != nil && !errors.Is(c.err, store.ErrConflict) && !errors.Is(c.err, store.ErrLimit) {
			return c.err
		}
	}
	_, err = w.exec(ctx, `COMMIT`)
	return err
}

// purge deletes only what has expired by both clocks, so a clock set ahead destroys nothing.
func (w *writer) purge(ctx context.Context, now time.Time) error {
	wall := w.wall()
	if wall.Before(w.nextPurge) {
		return nil
	}
	const expired = `DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE purge <= ?1 AND expires <= ?2 LIMIT ?3)`
	deleted, err := w.exec(ctx, expired, wall.Unix(), now.Unix(), purgeRows)
	if deleted < purgeRows {
		w.nextPurge = wall.Add(purgeEvery)
	}
	return err
}

// expiry returns an item's expires and purge columns. An item written by a clock in the past
// gets its whole lifetime in real time too, so a live process cannot purge a replay under way.
func (w *writer) expiry(now, expires time.Time) (seconds, purge sql.NullInt64) {
	if expires.IsZero() {
		return seconds, purge
	}
	behind := max(w.wall().Unix()-now.Unix(), 0)
	return sql.NullInt64{Int64: expires.Unix(), Valid: true}, sql.NullInt64{Int64: expires.Unix() + behind, Valid: true}
}
