// Package budget prices work at what it costs the operator. Each request and each piece of due work has a Bill in its
// context, on which the store, the outbound client and the clock put what they use, so no tool has to.
package budget

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"handoffwatch/core/outbound"
	"handoffwatch/core/store"
)

// Runner is what does the work, as far as its time is priced. The zero value is a gigabyte on the wall clock.
type Runner struct {
	Stopwatch func() time.Time
	MemoryMB  int
}

// Payer is the account that a bill goes to.
type Payer interface {
	// Settle charges what has not been paid yet.
	Settle(ctx context.Context) error
}

// Bill is safe for concurrent use.
type Bill struct {
	// Due is the due work that it is for, and zero for a request. It is set before the work begins.
	Due store.Key

	runner Runner
	began  time.Time
	meter  *store.Meter
	sent   atomic.Int64
	extra  atomic.Int64

	mutex sync.Mutex
	payer Payer
}

type billKey struct{}

// Open returns a context whose work goes on a new bill, which starts at a price.
func Open(ctx context.Context, runner Runner, price Cost) (context.Context, *Bill) {
	if runner.Stopwatch == nil {
		runner.Stopwatch = time.Now
	}
	runner.MemoryMB = cmp.Or(runner.MemoryMB, 1024)
	b := &Bill{runner: runner, began: runner.Stopwatch()}
	b.Add(price)
	ctx, b.meter = store.WithMeter(outbound.CountSent(ctx, &b.sent))
	return context.WithValue(ctx, billKey{}, b), b
}

// Of returns the context's Bill, or nil.
func Of(ctx context.Context) *Bill {
	b, _ := ctx.Value(billKey{}).(*Bill)
	return b
}

// Add adds what no meter sees. A nil Bill ignores it.
func (b *Bill) Add(price Cost) {
	if b != nil {
		b.extra.Add(int64(price))
	}
}

// Received adds the size of a request's body.
func (b *Bill) Received(bytes int64) {
	size := Cost(max(bytes, 0))
	b.Add(size/gatewayBytes*perGateway + size*perMBReceived>>20)
}

// Sent adds the size of a reply.
func (b *Bill) Sent(bytes int) { b.sent.Add(int64(bytes)) }

// Took is the time since the bill was opened.
func (b *Bill) Took() time.Duration { return b.runner.Stopwatch().Sub(b.began) }

// Total is the price of the work so far.
func (b *Bill) Total() Cost {
	return Cost(b.extra.Load()) + OfStore(b.meter.Use()) + Cost(b.sent.Load())*perKBSent/1024 + ofTime(b.Took(), b.runner.MemoryMB)
}

// ChargeTo gives the bill a payer, unless it has one. It returns the one that it has.
func (b *Bill) ChargeTo(payer Payer) Payer {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.payer == nil {
		b.payer = payer
	}
	return b.payer
}

// Payer is nil while the work is no account's.
func (b *Bill) Payer() Payer { return b.ChargeTo(nil) }

// Close charges the payer, if there is one. The work is done, so that goes on even if its caller has hung up.
func (b *Bill) Close(ctx context.Context) error {
	payer := b.Payer()
	if payer == nil {
		return nil
	}
	// A Lambda keeps as long back from its deadline.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return payer.Settle(ctx)
}
