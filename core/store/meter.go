package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// DynamoDB bills a consistent read by the 4 KB and a write by the KB. It stores 100 bytes of its own with each item.
const readUnitBytes, writeUnitBytes, storedOverhead = 4 << 10, 1 << 10, 100

// KeptFor is the time for which Use counts a byte as kept.
const KeptFor = 35 * 24 * time.Hour

// Use is what requests take on DynamoDB.
type Use struct {
	// HalfReads counts in half units, the price of an eventually consistent read.
	HalfReads, Writes int
	// KeptBytes is what writes add to the store, but for PutAllotted. Putting an expiry off counts for that share of KeptFor.
	KeptBytes int
}

// Meter estimates what Records uses under one context, on either store. It is safe for concurrent use.
type Meter struct {
	// outer is the meter of an enclosing context, which counts the same requests.
	outer *Meter

	mutex sync.Mutex
	use   Use
	// seen has the items that were read or written, since a write's price depends on the item that it meets.
	seen map[Key]footprint
}

type footprint struct {
	bytes   int
	indexed bool
	expires time.Time
}

type meterKey struct{}

// WithMeter returns a context whose requests are added to a new Meter.
func WithMeter(ctx context.Context) (context.Context, *Meter) {
	meter := &Meter{outer: meterOf(ctx), seen: map[Key]footprint{}}
	return context.WithValue(ctx, meterKey{}, meter), meter
}

// Use returns what has been used so far.
func (m *Meter) Use() Use {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.use
}

// Units returns the read and write units so far, rounded up.
func (m *Meter) Units() (reads, writes int) {
	use := m.Use()
	return (use.HalfReads + 1) / 2, use.Writes
}

// MeterSkipped counts an item that a query read and does not return: one that has expired, or lies past its limit.
func MeterSkipped(ctx context.Context, item Item) {
	meterOf(ctx).add(Use{HalfReads: units(billedBytes(item), readUnitBytes/2)})
}

// MeterPage counts a query's further page, since each is rounded up to a whole unit.
func MeterPage(ctx context.Context) { meterOf(ctx).add(Use{HalfReads: 2}) }

func meterOf(ctx context.Context) *Meter {
	meter, _ := ctx.Value(meterKey{}).(*Meter)
	return meter
}

func (m *Meter) add(use Use, seen ...Item) {
	for ; m != nil; m = m.outer {
		m.mutex.Lock()
		m.use = Use{m.use.HalfReads + use.HalfReads, m.use.Writes + use.Writes, m.use.KeptBytes + use.KeptBytes}
		for _, item := range seen {
			m.seen[item.Key] = footprint{billedBytes(item), !item.Due.IsZero(), item.Expires}
		}
		m.mutex.Unlock()
	}
}

// billedBytes is an item's size with its attributes' names and numbers, which take at most 56 bytes.
func billedBytes(item Item) int { return item.Size() - itemOverhead + 56 }

func units(bytes, unit int) int { return max(1, (bytes+unit-1)/unit) }

func (m *Meter) read(eventual bool, items ...Item) {
	bytes := 0
	for _, item := range items {
		bytes += billedBytes(item)
	}
	halves := units(bytes, readUnitBytes)
	if !eventual {
		halves *= 2
	}
	m.add(Use{HalfReads: halves}, items...)
}

// assumeParts takes the parts of a record that were not read to be full, since a write that meets one is billed by its size.
func (m *Meter) assumeParts(record Meta) {
	for ; m != nil; m = m.outer {
		m.mutex.Lock()
		for number := 1; number <= record.parts; number++ {
			if key := partKey(record.Key, number); m.seen[key].bytes == 0 {
				m.seen[key] = footprint{bytes: MaxItemBytes, expires: record.Expires}
			}
		}
		m.mutex.Unlock()
	}
}

// weigh returns what a commit will use.
func (m *Meter) weigh(batch *Batch) (use Use) {
	if m == nil {
		return use
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, write := range batch.writes {
		met := m.seen[write.Item.Key]
		size := billedBytes(write.Item)
		cost := units(max(size, met.bytes), writeUnitBytes)
		if len(batch.writes) > 1 {
			cost *= 2 // A transaction prepares, then commits.
		}
		if !write.Item.Due.IsZero() {
			cost += 2 // The due index drops the old entry and adds the new one.
		} else if met.indexed {
			cost++
		}
		use.Writes += cost
		if write.Op == Put && !batch.allotted[write.Item.Key] {
			use.KeptBytes += max(size+storedOverhead-met.bytes, 0)
			use.KeptBytes += keptFor(min(size, met.bytes), write.Item.Expires.Sub(met.expires))
		}
	}
	return use
}

// keptFor is the KeptBytes of keeping so many bytes for a time, which counts up to KeptFor.
func keptFor(bytes int, span time.Duration) int {
	return int(float64(bytes) * float64(min(max(span, 0), KeptFor)) / float64(KeptFor))
}

// MeterKeeping counts the keeping, for a time, of the items that the context has met and that never expire.
func MeterKeeping(ctx context.Context, span time.Duration) {
	m := meterOf(ctx)
	if m == nil {
		return
	}
	bytes := 0
	m.mutex.Lock()
	for _, met := range m.seen {
		if met.expires.IsZero() {
			bytes += met.bytes
		}
	}
	m.mutex.Unlock()
	m.add(Use{KeptBytes: keptFor(bytes, span)})
}

// commit counts a commit whatever its outcome, since DynamoDB bills a failed condition too.
func (m *Meter) commit(use Use, writes []Write, landed bool) {
	if !landed {
		m.add(Use{Writes: use.Writes})
		return
	}
	m.add(use)
	for _, write := range writes {
		if write.Op != Check {
			m.add(Use{}, write.Item)
		}
	}
}

// gate can refuse a request before it is made.
type gate struct {
	check func(next Use) error
	open  atomic.Bool
}

type gateKey struct{}

// WithGate returns a context in which Records first passes each query and commit to check, whose error refuses it.
// That ends with the first commit of several items: a step is then on record, and what follows from it must not be left undone.
func WithGate(ctx context.Context, check func(next Use) error) context.Context {
	return context.WithValue(ctx, gateKey{}, &gate{check: check})
}

func gateOf(ctx context.Context) *gate {
	found, _ := ctx.Value(gateKey{}).(*gate)
	return found
}

func (g *gate) ask(next Use) error {
	if g == nil || g.open.Load() {
		return nil
	}
	return g.check(next)
}
