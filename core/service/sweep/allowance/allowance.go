// Package allowance bounds what an account's sweeps, retries and source reads cost the operator.
// It is a leaky bucket that holds a day's allowance and drains evenly through the day.
// A unit is a millionth of a dollar at AWS's list prices.
package allowance

import (
	"cmp"
	"context"
	"math"
	"time"

	"handoffwatch/core/settings"
	"handoffwatch/core/store"
)

// DefaultDaily is the allowance unless the operator sets another.
var DefaultDaily = float64(*settings.Default.SweepAllowance)

const day = 24 * time.Hour

// Ledger keeps the accounts' balances.
type Ledger struct {
	Records store.Records
	// Daily is each account's allowance for a day. Zero means DefaultDaily.
	Daily int
}

// Record is an account's stored balance.
type Record struct {
	// Level is what has been spent and had not drained by At.
	Level float64   `json:"level"`
	At    time.Time `json:"at"`
	// Today is what was spent on At's UTC day.
	Today float64 `json:"today"`
	// Slowed is set when the bucket overflows, and Told once the person has heard so. Each is
	// cleared only well below the brim, so that an account at its limit does not flap.
	Slowed bool `json:"slowed,omitzero"`
	Told   bool `json:"told,omitzero"`
}

// Balance is a Record brought up to a moment.
type Balance struct {
	Record
	daily float64
	meta  store.Meta
}

// Load reads an account's balance.
func (l Ledger) Load(ctx context.Context, now time.Time, account string) (Balance, error) {
	b := Balance{daily: cmp.Or(float64(l.Daily), DefaultDaily)}
	var err error
	b.meta, err = l.Records.Load(ctx, now, store.AccountKey(account, "allowance"), &b.Record)
	b.drain(now)
	return b, err
}

func (b *Balance) drain(now time.Time) {
	// Concurrent sweeps charge out of order. A record further ahead than that was written by a wrong clock.
	const disorder = 10 * time.Minute
	elapsed := now.Sub(b.At)
	if elapsed < 0 && elapsed > -disorder {
		return
	}
	if !now.Truncate(day).Equal(b.At.Truncate(day)) {
		b.Today = 0
	}
	b.Level = max(0, b.Level-b.daily*max(0, elapsed.Hours()/24))
	b.At = now
	b.Slowed = b.Slowed && b.Level > b.daily*0.9
	b.Told = b.Told && b.Level > b.daily*0.5
}

func (b *Balance) add(work Work) {
	b.Level += work.Cost()
	b.Today += work.Cost()
	b.Slowed = b.Slowed || b.Level > b.daily
}

// Wait is how long the overflow takes to drain. Each sweep that puts its next one off by this much takes
// the last place in a line, so all of an account's boards slow down together and none is left out.
func (b *Balance) Wait() time.Duration {
	const longest = 365
	if b.Level <= b.daily {
		return 0
	}
	return time.Duration(min(b.Level/b.daily-1, longest) * float64(day)).Round(time.Second)
}

// Put adds the balance to a batch, under an optimistic lock.
func (b *Balance) Put(batch *store.Batch) {
	meta := b.meta
	meta.Expires = b.At.Add(b.Wait() + 2*day) // By then the bucket is empty.
	batch.Put(meta, b.Record)
}

// Charge adds work that has been done to an account's balance.
func (l Ledger) Charge(ctx context.Context, now time.Time, account string, work Work) (b Balance, err error) {
	err = store.Retry(ctx, func() (err error) {
		if b, err = l.Load(ctx, now, account); err != nil {
			return err
		}
		// Each attempt at this very write costs too.
		work.ReadUnits++
		work.WriteUnits++
		b.add(work)
		var batch store.Batch
		b.Put(&batch)
		return l.Records.Commit(ctx, now, &batch)
	})
	return b, err
}

// Usage is a balance as the usage tool shows it.
type Usage struct {
	// Used is what today's work has cost, and Limit what a day adds to Remaining.
	Used      int  `json:"used"`
	Limit     int  `json:"limit"`
	Remaining int  `json:"remaining"`
	Slowed    bool `json:"slowed"`
}

// Show returns an account's Usage.
func (l Ledger) Show(ctx context.Context, now time.Time, account string) (Usage, error) {
	b, err := l.Load(ctx, now, account)
	return Usage{Used: int(math.Ceil(b.Today)), Limit: int(b.daily), Remaining: int(max(0, b.daily-b.Level)), Slowed: b.Slowed}, err
}
