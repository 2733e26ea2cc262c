// Package storage bounds the bytes that an account keeps for good: its contracts, receipts and stamps.
// Each commit that adds some also updates the account's running total, under an optimistic lock.
package storage

import (
	"context"
	"errors"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// overhead is what a record costs beyond its key and value: DynamoDB's 100 bytes an item, its partition key and its attributes.
const overhead = 200

// A free account's first bytes are written at half price when they come in bulk. In transactions they cost more than its daily
// budget, which would keep it from the bytes that its plan promises. The operator pays the other half, $0.006, once in its life.
const firstBytes, bulkBytes = 10_000_000, 256 << 10

// Batch is a store.Batch that counts what it keeps for good. Commit it with its own Commit.
type Batch struct {
	store.Batch
	added int64
	err   error
}

// Keep puts a record that never expires. old is the value that it replaces, and is ignored if read found none.
func (b *Batch) Keep(read store.Meta, old, value any) {
	b.PutAllotted(read, value)
	b.added += b.size(read.Key, value)
	if read.Found() {
		b.added -= b.size(read.Key, old)
	}
}

func (b *Batch) size(key store.Key, value any) int64 {
	size, err := store.Size(value)
	b.err = errors.Join(b.err, err)
	return int64(overhead + len(key.Sort) + size)
}

// Commit writes the batch together with the account's new total. It refuses a batch that would take the account
// past its limit, except on the command line's own account. Call it inside store.Retry.
func (b *Batch) Commit(ctx context.Context, now time.Time, records store.Records, caller tool.Caller) error {
	if b.err != nil {
		return b.err
	}
	count := counter{records: records, now: now, account: caller.Account}
	if err := count.load(ctx); err != nil {
		return err
	}
	migrated := !count.Counted
	if err := count.migrate(ctx); err != nil {
		return err
	}
	if b.added > 0 && !caller.Local && count.Bytes+b.added > caller.StoredLimit {
		if migrated {
			count.checkpoint(ctx)
		}
		return full(caller, count.Bytes, b.added)
	}
	count.Bytes += b.added
	b.Put(count.meta, count.total)
	err := records.Commit(ctx, now, &b.Batch)
	if err == nil && caller.Plan == tool.Free && b.added >= bulkBytes && count.Bytes <= firstBytes {
		budget.Of(ctx).Add(-budget.OfStore(store.Use{Writes: int(b.added >> 10)}))
	}
	return err
}

func full(caller tool.Caller, used, wanted int64) error {
	wayOut := "Upgrade to Pro (usage shows how), or ask the operator to raise the limit"
	if caller.Plan == tool.Pro {
		wayOut = "Ask the operator to raise the limit, or go on in a new account"
	}
	return fault.New(fault.TooLarge,
		"This account keeps %d bytes of contracts, receipts and stamps, and %d more would pass its limit of %d. "+
			"Nothing was stored, and all that it has stays readable. %s.", used, wanted, caller.StoredLimit, wayOut)
}
