package accounts

import (
	"context"
	"time"

	"handoffwatch/core/service/budget"
	"handoffwatch/core/store"
)

// A spent account must not go quiet. So its sweeps, retries and answers go on, as debt, within a daily reserve. That has a
// counter of its own, which refusals cannot use up. It is less than a day's budget, so these alone cannot make a debt grow.

// slowestPace is the least time between a board's sweeps while its account is spent.
const slowestPace = 15 * time.Minute

func reserveKey(now time.Time, id string) store.Key {
	return store.AccountKey(id, "quota", date(now), "reserve")
}

// reserve is half of a day's budget, and enough for a day's answers however small that is.
func (s *Service) reserve(a *account) budget.Cost { return max(s.daily(a.plan())/2, 4000*budget.Unit) }

func reserveRefusal(now time.Time) error {
	return untilMidnight(now, "This account's daily budget is spent, and so is the reserve for answers. The reserve is back at "+
		nextMidnight(now).Format(time.RFC3339)+".")
}

// drawn is how much of today's reserve is used.
func (t *tab) drawn(ctx context.Context, now time.Time) (budget.Cost, error) {
	counter, _, err := t.records.Get(store.Eventually(ctx), now, reserveKey(now, t.id))
	return budget.Cost(counter.Sum), err
}

// payFromReserve counts the bill so far and more on the reserve, if less than below is drawn. Zero means whatever is.
func (t *tab) payFromReserve(ctx context.Context, now time.Time, more, below budget.Cost) error {
	price := max(int64(t.bill.Total()+more)-t.paidFromReserve.Load(), 0)
	addition := store.Addition{Sum: price, SumBelow: int64(below), Expires: nextMidnight(now).Add(time.Hour)}
	_, err := t.records.Add(ctx, now, reserveKey(now, t.id), addition)
	if err == nil {
		t.paidFromReserve.Add(price)
	}
	return err
}

// Ration is what the budget says to due work. The zero value lets it run as scheduled.
type Ration struct {
	// Wait is how long until the work's next turn. It is zero unless the account is spent.
	Wait time.Duration
	// Skip says that this turn is not to be taken.
	Skip bool
	// Tell says that the person has yet to hear that sweeps are slow.
	Tell bool
}

// RationSweep lets the sweeps of a spent account have a quarter of a day's budget. The more of that is drawn,
// the longer each board waits, so all of them slow down together and it lasts the day.
func (s *Service) RationSweep(ctx context.Context, now time.Time, id string) (Ration, error) {
	return s.ration(ctx, now, id, func(a *account) budget.Cost { return s.daily(a.plan()) / 4 })
}

// RationRetry lets the retries of a spent account have all of the reserve but a quarter, which is for answers.
func (s *Service) RationRetry(ctx context.Context, now time.Time, id string) (Ration, error) {
	return s.ration(ctx, now, id, func(a *account) budget.Cost { return s.reserve(a) * 3 / 4 })
}

func (s *Service) ration(ctx context.Context, now time.Time, id string, shareOf func(*account) budget.Cost) (Ration, error) {
	t, a, err := s.tabOf(ctx, now, id)
	if t == nil {
		return Ration{}, err
	}
	known, err := s.knownCounter(ctx, now, id, a)
	spent := budget.Cost(known.Sum)
	if err != nil || spent < s.daily(a.plan()) {
		return Ration{}, err
	}
	if !a.Overdraft.On.Equal(startOfDay(now)) {
		if a, err = s.noteOverdraft(ctx, now, id); err != nil {
			return Ration{}, err
		}
		t.account.Store(a)
	}
	drawn, err := t.drawn(ctx, now)
	share := shareOf(a)
	ration := Ration{Wait: nextMidnight(now).Sub(now), Skip: drawn >= share, Tell: !a.Overdraft.Told}
	if !ration.Skip {
		turn := time.Duration(float64(drawn) / float64(share) * float64(day)).Round(time.Second)
		ration.Wait = min(max(turn, slowestPace), ration.Wait)
		t.onReserve.Store(true)
	}
	return ration, err
}

// PaySweep pays for a sweep so far, so that RationSweep then knows what other processes have spent.
func (s *Service) PaySweep(ctx context.Context, now time.Time, id string) error {
	t, a, err := s.tabOf(ctx, now, id)
	if t != nil {
		_, err = t.payAhead(ctx, now, a, store.Addition{})
	}
	return err
}

// NoteTold adds to a batch that the person has heard of slow sweeps. It reports false if they had already.
func (s *Service) NoteTold(ctx context.Context, now time.Time, batch *store.Batch, id string) (bool, error) {
	s.accounts.drop(id)
	a, meta, err := s.load(ctx, now, id)
	if err != nil || !meta.Found() || a.Overdraft.Told {
		return false, err
	}
	a.Overdraft.Told = true
	batch.Put(meta, a)
	return true, nil
}
