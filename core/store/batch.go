package store

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"
)

// Batch gathers changes to commit together. Each holds an optimistic lock: the version in its Meta. The zero Batch is empty.
type Batch struct {
	writes []Write
	// allotted has the keys that PutAllotted wrote.
	allotted map[Key]bool
	err      error
}

// NewVersion returns a random token.
func NewVersion() string { return rand.Text()[:20] }

// Put stores a value in place of what read describes, and returns the Meta that it will have.
// A value too large for one item goes on in further ones.
func (b *Batch) Put(read Meta, value any) Meta {
	encoding, body, err := encode(value)
	b.err = errors.Join(b.err, err)
	next := read
	next.Version, next.parts = NewVersion(), max(len(body)-1, 0)/partBytes
	head := append([]byte{Format, byte(next.parts), encoding}, body[:min(len(body), partBytes)]...)
	item := Item{Key: read.Key, Value: head, Version: next.Version, Expires: read.Expires, Due: read.Due}
	b.writes = append(b.writes, Write{Put, item, read.Version})
	for number := 1; number <= next.parts; number++ {
		part := Item{Key: partKey(read.Key, number), Version: next.Version, Expires: read.Expires}
		part.Value = body[number*partBytes : min(len(body), (number+1)*partBytes)]
		b.writes = append(b.writes, Write{Put, part, Always})
	}
	b.deleteParts(read, next.parts)
	return next
}

// PutAllotted is Put for a record that is among the bytes that a plan includes, so no Meter counts its keeping.
func (b *Batch) PutAllotted(read Meta, value any) {
	first := len(b.writes)
	b.Put(read, value)
	if b.allotted == nil {
		b.allotted = map[Key]bool{}
	}
	for _, write := range b.writes[first:] {
		b.allotted[write.Item.Key] = true
	}
}

// Delete removes the record that read describes. An absent one must stay absent.
func (b *Batch) Delete(read Meta) {
	b.writes = append(b.writes, Write{Delete, Item{Key: read.Key}, read.Version})
	b.deleteParts(read, 0)
}

func (b *Batch) deleteParts(read Meta, keep int) {
	for number := keep + 1; number <= read.parts; number++ {
		b.writes = append(b.writes, Write{Delete, Item{Key: partKey(read.Key, number)}, Always})
	}
}

// Check makes the commit depend on a record being as it was read.
func (b *Batch) Check(read Meta) {
	b.writes = append(b.writes, Write{Check, Item{Key: read.Key}, read.Version})
}

// Len is the number of items that the batch touches.
func (b *Batch) Len() int { return len(b.writes) }

// Size is how many bytes a value takes when stored.
func Size(value any) (int, error) {
	_, body, err := encode(value)
	return headerBytes + len(body), err
}

// Commit writes the whole batch or nothing. An empty batch costs no request.
func (r Records) Commit(ctx context.Context, now time.Time, batch *Batch) error {
	if batch.err != nil || len(batch.writes) == 0 {
		return batch.err
	}
	if err := ValidateCommit(batch.writes); err != nil {
		return Fault(err) // No request is made, so there is none to meter.
	}
	meter, gate := meterOf(ctx), gateOf(ctx)
	use := meter.weigh(batch)
	if err := gate.ask(use); err != nil {
		return err
	}
	err := r.Items.Commit(ctx, now, batch.writes)
	if err != nil && !errors.Is(err, ErrConflict) && !errors.Is(err, ErrTooLarge) && r.landed(ctx, now, batch) {
		err = nil
	}
	if err == nil && gate != nil && len(batch.writes) > 1 {
		gate.open.Store(true)
	}
	meter.commit(use, batch.writes, err == nil)
	return Fault(err)
}

// landed reads one item back, to tell a lost reply from a failed commit. It prefers an item that
// the batch creates, because another writer may already have replaced an updated one.
func (r Records) landed(ctx context.Context, now time.Time, batch *Batch) bool {
	var witness *Write
	for i := range batch.writes {
		write := &batch.writes[i]
		if write.Op == Put && (witness == nil || write.If == IfAbsent && witness.If != IfAbsent) {
			witness = write
		}
	}
	if witness == nil {
		return false
	}
	item, _, err := r.Get(ctx, now, witness.Item.Key)
	return err == nil && item.Version == witness.Item.Version
}

// IgnoreConflict drops ErrConflict. Use it where losing the optimistic lock means that another process has taken over the work.
func IgnoreConflict(err error) error {
	if errors.Is(err, ErrConflict) {
		return nil
	}
	return err
}

// Retry repeats a read, decide and commit sequence while it loses the optimistic lock, 40 times at most.
func Retry(ctx context.Context, attempt func() error) error {
	const attempts, immediate, longestPause = 40, 2, 100 * time.Millisecond
	for n := 1; ; n++ {
		err := attempt()
		if !errors.Is(err, ErrConflict) || n == attempts {
			return err
		}
		if n <= immediate {
			continue
		}
		// Backoff with jitter.
		select {
		case <-ctx.Done():
			return err
		case <-time.After(mathrand.N(min(time.Duration(n*n)*time.Millisecond, longestPause))):
		}
	}
}
