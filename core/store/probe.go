package store

import (
	"context"
	"time"
)

// Probe reports whether the store takes a write and answers a read. A full or locked store still answers reads, so
// a caller with nothing to write would not notice. The item has expired as it is written, and no reader ever sees it.
func (r Records) Probe(ctx context.Context, now time.Time) error {
	key := Key{Partition: "probe", Sort: "probe"}
	write := Write{Op: Put, If: Always, Item: Item{Key: key, Version: NewVersion(), Expires: now}}
	if err := r.Items.Commit(ctx, now, []Write{write}); err != nil {
		return Fault(err)
	}
	_, _, err := r.Get(ctx, now, key)
	return err
}
