package accounts

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	// deposit is paid with the write that counts a call, for the time and the reply that are still to come. So a usual call
	// needs no second write, and nothing is owed if the process ends. What is left of it goes towards the next call.
	deposit = 8 * budget.Unit
	// large is the most that a request may run up before it must pay, and so be checked against the budget.
	large = 200 * budget.Unit
)

// tab charges one bill to one account. It is safe for concurrent use.
type tab struct {
	*Service
	bill *budget.Bill
	id   string
	// opened is the service's time as the bill began.
	opened time.Time
	// account is as it was last read, or nil once it was found deleted.
	account atomic.Pointer[account]
	// paid is how much of the bill the account's counter has, and paidFromReserve how much its reserve has.
	paid, paidFromReserve atomic.Int64
	// deposited says that a deposit was paid, and onReserve that the work goes on although the budget does not cover it.
	deposited, onReserve atomic.Bool
	paying               sync.Mutex
}

// bill makes the work under a context an account's. Whatever reads an account for a caller does this, so no route can leave it out.
// The command's own account has no budget.
func (s *Service) bill(ctx context.Context, now time.Time, id string, a *account) {
	bill := budget.Of(ctx)
	if bill == nil || id == LocalID {
		return
	}
	if bill.Payer() == nil {
		bill.ChargeTo(&tab{Service: s, bill: bill, id: id, opened: now.Add(-bill.Took())})
	}
	if t, ok := bill.Payer().(*tab); ok && t.id == id {
		t.account.Store(a)
	}
}

// tabOf returns the tab of an account's work, with that account. It is nil for work that has no budget.
func (s *Service) tabOf(ctx context.Context, now time.Time, id string) (*tab, *account, error) {
	bill := budget.Of(ctx)
	if bill == nil || id == "" || id == LocalID {
		return nil, nil, nil
	}
	if bill.Payer() == nil {
		if _, err := s.Lookup(ctx, now, id); err != nil {
			return nil, nil, err
		}
	}
	t, ok := bill.Payer().(*tab)
	if !ok || t.id != id {
		return nil, nil, errors.New("accounts: one bill has the work of two accounts")
	}
	a := t.account.Load()
	if a == nil {
		return nil, nil, deleted()
	}
	return t, a, nil
}

// depositOf is what this process holds of an account's deposits. It is negative after a charge that could not be stored.
func (s *Service) depositOf(id string) *atomic.Int64 {
	fresh := new(atomic.Int64)
	if held, found, _ := s.deposits.PeekOrAdd(id, fresh); found {
		return held
	}
	return fresh
}

func (t *tab) unpaid() budget.Cost { return t.bill.Total() - budget.Cost(t.paid.Load()) }

// pay adds to today's counter, and notes on the account when that is spent.
func (t *tab) pay(ctx context.Context, now time.Time, a *account, addition store.Addition) (store.Item, error) {
	known, err := t.knownCounter(ctx, now, t.id, a)
	if err != nil {
		return known, err
	}
	if _, err := addition.To(known); err != nil {
		return known, store.Fault(err)
	}
	addition.OpeningSum, addition.Expires = known.Sum, nextMidnight(now).Add(debtFor)
	keep := t.counters.expect(now, t.id)
	counter, err := t.records.Add(ctx, now, counterKey(now, t.id), addition)
	if err == nil {
		t.paid.Add(addition.Sum)
	} else if !errors.Is(err, store.ErrLimit) {
		return counter, err
	}
	keep(counter)
	if budget.Cost(counter.Sum) >= t.daily(a.plan()) && !a.Overdraft.On.Equal(startOfDay(now)) {
		// If this fails, the account's next request tries again.
		if noted, err := t.noteOverdraft(ctx, now, t.id); err == nil {
			t.account.Store(noted)
		}
	}
	return counter, err
}

// payAhead makes an addition that also pays for the work so far, and a deposit.
func (t *tab) payAhead(ctx context.Context, now time.Time, a *account, addition store.Addition) (store.Item, error) {
	t.paying.Lock()
	defer t.paying.Unlock()
	t.deposited.Store(true)
	t.paid.Add(t.depositOf(t.id).Swap(0))
	addition.Sum = int64(max(t.unpaid()+budget.Write+deposit, 0))
	return t.pay(ctx, now, a, addition)
}

// Settle implements budget.Payer.
func (t *tab) Settle(ctx context.Context) (err error) {
	t.paying.Lock()
	defer t.paying.Unlock()
	a, now := t.account.Load(), t.opened.Add(t.bill.Took())
	if a == nil {
		return nil // Nothing more may be stored for it.
	}
	if t.onReserve.Load() {
		err = t.payFromReserve(ctx, now, 2*budget.Write, 0)
	}
	if t.unpaid() > 0 {
		_, payErr := t.pay(ctx, now, a, store.Addition{Sum: int64(t.unpaid() + budget.Write)})
		err = errors.Join(err, payErr)
	}
	if t.deposited.Load() || t.unpaid() > 0 {
		t.depositOf(t.id).Add(-int64(t.unpaid()))
	}
	return err
}

// Admit refuses an account that has spent its budget, before anything of its boards is read.
// Under the context that it returns, large work is paid for before it is done, and refused if too little is left.
//
// Essential work, such as the answer to an open question, is admitted all the same, and draws on the reserve.
func (s *Service) Admit(ctx context.Context, now time.Time, caller tool.Caller, essential bool) (context.Context, error) {
	t, a, err := s.tabOf(ctx, now, caller.Account)
	if t == nil {
		return ctx, err
	}
	known, err := s.knownCounter(ctx, now, t.id, a)
	if err != nil {
		return ctx, err
	}
	if spent := budget.Cost(known.Sum); spent >= s.daily(a.plan()) {
		if !essential {
			return ctx, s.spentRefusal(now, t.id, a, spent)
		}
		drawn, err := t.drawn(ctx, now)
		if err != nil {
			return ctx, err
		}
		if drawn >= s.reserve(a) {
			return ctx, reserveRefusal(now)
		}
		t.onReserve.Store(true)
	}
	return store.WithGate(ctx, func(next store.Use) error { return t.prepay(ctx, now, a, budget.OfStore(next), essential) }), nil
}

// prepay lets a request to the store go ahead, which will cost so much.
func (t *tab) prepay(ctx context.Context, now time.Time, a *account, next budget.Cost, essential bool) error {
	if t.unpaid()+next < large {
		return nil
	}
	t.paying.Lock()
	defer t.paying.Unlock()
	price, limit := t.unpaid()+next+budget.Write, t.daily(a.plan())
	if price < large {
		return nil // A reader beside this one has paid.
	}
	if !t.onReserve.Load() {
		counter, err := t.pay(ctx, now, a, store.Addition{Sum: int64(price), SumBelow: int64(max(limit-price, 1))})
		if !errors.Is(err, store.ErrLimit) {
			return err
		}
		if !essential {
			return t.largeRefusal(now, t.id, a, price, limit-budget.Cost(counter.Sum))
		}
		t.onReserve.Store(true)
	}
	if err := t.payFromReserve(ctx, now, next, t.reserve(a)); errors.Is(err, store.ErrLimit) {
		return reserveRefusal(now)
	} else if err != nil {
		return fault.From(err)
	}
	_, err := t.pay(ctx, now, a, store.Addition{Sum: int64(price)})
	return err
}
