// Package sqlite is the embedded store: store.Items in one file that several processes may share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"handoffwatch/core/store"
)

// FileName is the database's name in its folder.
const FileName = "handoffwatch.db"

const (
	schemaVersion = 1
	// busyTimeout is how long a write waits for another process's.
	busyTimeout = 10 * time.Second
	// readers is small because each connection has a page cache of its own.
	readers = 2
)

// The value comes last, so that reading a version never walks a large value's pages.
const schema = `
CREATE TABLE items (
	partition TEXT NOT NULL,
	sort      TEXT NOT NULL,
	version   TEXT NOT NULL,
	count     INTEGER NOT NULL,
	expires   INTEGER, -- Unix seconds, by the writer's clock
	purge     INTEGER, -- the same moment by the wall clock
	due       INTEGER, -- Unix milliseconds
	value     BLOB,
	UNIQUE (partition, sort)
) STRICT;
CREATE INDEX items_due ON items (due) WHERE due IS NOT NULL;
CREATE INDEX items_purge ON items (purge) WHERE purge IS NOT NULL;`

// Store is store.Items on SQLite. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// The reads of every call are compiled once.
	get, ascending, descending *sql.Stmt

	writer *writer
	queue  queue
}

// Open opens the store in a folder, and creates both if they are missing. Only their owner can read them.
func Open(ctx context.Context, dir string) (*Store, error) {
	s, err := open(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store in %s: %w", dir, err)
	}
	return s, nil
}

// Exists reports whether a folder may have a store: false means that Open would create one.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, FileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// InMemory makes an empty store that touches no disk, and is gone once it is closed.
func InMemory(ctx context.Context) (*Store, error) {
	// The connections share it by its name.
	return connect(ctx, address(store.Digest(store.NewVersion()))+"&vfs=memdb")
}

func open(ctx context.Context, dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// fdatasync is as durable as fsync and skips the file's times. Where there is none, fsync stays.
	_, _ = driver.Fdatasync(true)
	// Racing to create the file can be SQLITE_BUSY at once, whatever the timeout.
	for deadline := time.Now().Add(busyTimeout); ; {
		s, err := connect(ctx, address(path))
		if err == nil {
			s.writer.path, s.writer.file = path, file
		}
		if !isBusy(err) || time.Now().After(deadline) {
			return s, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(rand.N(20 * time.Millisecond)):
		}
	}
}

// creating is held while the new file is open outside SQLite, because closing
// any descriptor of a file drops all of the process's locks on it.
var creating sync.Mutex

// createPrivate makes the file before SQLite can, which then gives its log the same mode.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func isBusy(err error) bool {
	failure, ok := errors.AsType[*driver.Error](err)
	return ok && failure.Code()&0xff == codes.SQLITE_BUSY
}

// address is a URI, so that "?", "#" and "%" in a folder's name stay part of it.
func address(path string) string {
	settings := url.Values{
		// A transaction that began as a reader would fail at once against a rival, instead of waiting.
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
			"synchronous(FULL)",
			// 1 MiB for each connection keeps the process small.
			"cache_size(-1024)",
			"journal_size_limit(8388608)",
			// The free pages must keep nothing of a deleted account.
			"secure_delete(ON)",
		},
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	return uri.String()
}

func connect(ctx context.Context, uri string) (_ *Store, err error) {
	db, err := sql.Open("sqlite", uri)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	db.SetMaxOpenConns(readers + 1)
	db.SetMaxIdleConns(readers + 1)
	if err := migrate(ctx, db); err != nil {
		return nil, err
	}
	s := &Store{db: db, writer: &writer{db: db, wall: time.Now}, queue: queue{turn: make(chan struct{}, 1)}}
	if s.get, err = db.PrepareContext(ctx, selectItems+` AND sort = ?3`); err != nil {
		return nil, err
	}
	if s.ascending, err = db.PrepareContext(ctx, fmt.Sprintf(selectRange, "ASC")); err != nil {
		return nil, err
	}
	if s.descending, err = db.PrepareContext(ctx, fmt.Sprintf(selectRange, "DESC")); err != nil {
		return nil, err
	}
	return s, nil
}

// migrate takes the write lock only for a new file, so opening waits for nobody.
func migrate(ctx context.Context, db *sql.DB) error {
	current, err := isCurrent(db.QueryRowContext(ctx, `PRAGMA user_version`))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	if err != nil || current {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // Nothing is left to undo after a commit.
	current, err = isCurrent(tx.QueryRowContext(ctx, `PRAGMA user_version`))
	if err != nil || current {
		return err
	}
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d", schema, schemaVersion)); err != nil {
		return err
	}
	return tx.Commit()
}

func isCurrent(userVersion *sql.Row) (bool, error) {
	var version int
	if err := userVersion.Scan(&version); err != nil {
		return false, err
	}
	if version > schemaVersion {
		return false, fmt.Errorf("it has schema %d and this release reads up to %d, so it was left as it is: upgrade Handoff Watch", version,
			schemaVersion)
	}
	return version == schemaVersion, nil
}

// Close waits for the writes under way and closes the file. Later calls fail.
func (s *Store) Close() error {
	s.queue.turn <- struct{}{}
	defer func() { <-s.queue.turn }()
	return errors.Join(s.writer.disconnect(), s.get.Close(), s.ascending.Close(), s.descending.Close(), s.db.Close())
}
