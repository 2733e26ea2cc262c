// Package store keeps records, with their format version, over one small item
// interface that SQLite and DynamoDB both implement.
package store

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// DynamoDB's limits, which every implementation enforces.
const (
	MaxItemBytes      = 400 << 10
	MaxCommitBytes    = 4 << 20
	MaxCommitWrites   = 100
	MaxPartitionBytes = 2048
	MaxSortBytes      = 1024
)

var (
	// ErrConflict means that a condition failed or a concurrent write was under way. Nothing was written.
	ErrConflict = errors.New("store: the item changed since it was read")
	// ErrLimit means that a counter is at its limit. It was not changed.
	ErrLimit = errors.New("store: the counter is at its limit")
	// ErrTooLarge means that a key, an item or a commit is past a limit. Nothing was written.
	ErrTooLarge = errors.New("store: past a size limit")
)

// Key names an item. Both parts are non-empty UTF-8, and Sort orders by its bytes.
type Key struct {
	Partition string `json:"partition"`
	Sort      string `json:"sort"`
}

// Item is what is stored under a Key.
type Item struct {
	Key
	Value []byte
	// Version is a random token that the writer chose. Empty means that the item is absent or a counter.
	Version string
	// Expires is when the item counts as absent, kept to the second. Zero means never.
	Expires time.Time
	// Due is when work on the item is next due, kept to the millisecond. Zero keeps it out of the due index.
	Due time.Time
	// Count, Sum and Gauge are the numbers of a counter made by Add.
	Count      int
	Sum, Gauge int64
}

// Addition changes a counter's numbers together, and sets its expiry.
type Addition struct {
	Count      int
	Sum, Gauge int64
	// An addition to Count needs that to be below CountBelow.
	CountBelow int
	// SumBelow, unless it is zero, is what Sum must be below if the counter has one.
	SumBelow int64
	// OpeningSum is what Sum starts from if the counter has none.
	OpeningSum int64
	Expires    time.Time
}

// To returns a counter after the addition, or as it was and ErrLimit.
func (a Addition) To(counter Item) (Item, error) {
	if a.Count > 0 && counter.Count >= a.CountBelow || a.SumBelow > 0 && counter.Sum >= a.SumBelow {
		return counter, ErrLimit
	}
	counter.Count += a.Count
	counter.Sum = cmp.Or(counter.Sum, a.OpeningSum) + a.Sum
	counter.Gauge += a.Gauge
	counter.Expires = a.Expires
	return counter, nil
}

// Op is what a Write does.
type Op int

// The operations. Check only tests its condition.
const (
	Put Op = iota
	Delete
	Check
)

// Conditions other than "the version equals this".
const (
	IfAbsent = ""
	Always   = "*"
)

// Write is one change in a commit. Delete and Check use only the item's Key.
type Write struct {
	Op   Op
	Item Item
	// If is the version that the item must have, IfAbsent or Always. A counter has no version, so it meets IfAbsent.
	If string
}

// Query selects the items of a partition whose sort key has a prefix.
type Query struct {
	Partition string
	Prefix    string
	// After skips sort keys up to and including this one, in the query's direction. Empty skips none.
	After      string
	Descending bool
	// Limit is the most items to return; fewer means that there are no more. Zero means all.
	Limit int
}

type eventualKey struct{}

// Eventually lets a Get under the returned context be eventually consistent, which halves its price on DynamoDB.
// It may miss the last second's writes, so read again without this before refusing anyone.
func Eventually(ctx context.Context) context.Context {
	return context.WithValue(ctx, eventualKey{}, true)
}

// IsEventual reports whether a context comes from Eventually.
func IsEventual(ctx context.Context) bool { return ctx.Value(eventualKey{}) != nil }

// Items is the whole of what a store must do. Reads are consistent (see Eventually), and an item
// that has expired at now is absent, for reads and for conditions.
type Items interface {
	// Get returns an item and whether it is there.
	Get(ctx context.Context, now time.Time, key Key) (Item, bool, error)
	Query(ctx context.Context, now time.Time, query Query) ([]Item, error)
	// Commit makes all of the writes durable, or none. No two may name one key.
	// After an error other than ErrConflict and ErrTooLarge, it is not known which.
	Commit(ctx context.Context, now time.Time, writes []Write) error
	// Add makes an addition to a counter, and returns the counter's numbers as they then are, also with ErrLimit.
	// A power cut may lose the counts since the last Commit.
	Add(ctx context.Context, now time.Time, key Key, addition Addition) (Item, error)
	// Due passes the keys of the items due at now to visit, a page at a time and perhaps
	// from several goroutines. visit may write. The index is eventually consistent, so read the item again.
	Due(ctx context.Context, now time.Time, visit func([]Key) error) error
}
