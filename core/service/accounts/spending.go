package accounts

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// What an account has spent in a UTC day is the Sum of the counter of its calls, so one write raises both.
// That Sum opens with the debt of the days before.

// debtFor is how long a day's counter is kept, and so a debt of an account that makes no request.
const debtFor = 35 * day

// overdraft notes on an account that it spent its budget. Every request reads the account, so a new process
// learns of it with no read of its own, and an account in good standing never has its counter read.
type overdraft struct {
	// On is the start of the last day on which it did.
	On time.Time `json:"on"`
	// Told says that the person has heard that sweeps are slow. It lasts until a day passes within the budget.
	Told bool `json:"told,omitzero"`
}

func startOfDay(now time.Time) time.Time { return now.UTC().Truncate(day) }

func counterKey(now time.Time, id string) store.Key { return store.AccountKey(id, "quota", date(now)) }

// daily is the budget of a plan.
func (s *Service) daily(plan tool.Plan) budget.Cost {
	if plan == tool.Pro {
		return budget.Cost(*s.settings.ProBudget) * budget.Unit
	}
	return budget.Cost(*s.settings.FreeBudget) * budget.Unit
}

// debtOf is what a day's spending leaves owing. What was spent on Pro does not become a debt when Pro ends.
func (s *Service) debtOf(a *account, on time.Time, spent budget.Cost) budget.Cost {
	paid := s.daily(a.plan())
	if a.ProEnded == date(on) {
		paid = max(paid, s.daily(tool.Pro))
	}
	return max(spent-paid, 0)
}

// debt is what an account owes as a day begins.
func (s *Service) debt(ctx context.Context, now time.Time, id string, a *account) (budget.Cost, error) {
	last := a.Overdraft.On
	age := startOfDay(now).Sub(last)
	if age <= 0 || age > debtFor {
		return 0, nil
	}
	counter, _, err := s.records.Get(ctx, now, counterKey(last, id))
	repaid := budget.Cost(age/day-1) * s.daily(a.plan())
	return max(s.debtOf(a, last, budget.Cost(counter.Sum))-repaid, 0), err
}

// readCounter reads today's counter, or what it will open with.
func (s *Service) readCounter(ctx context.Context, now time.Time, id string, a *account) (store.Item, error) {
	counter, _, err := s.records.Get(ctx, now, counterKey(now, id))
	if err != nil || counter.Sum != 0 {
		return counter, err
	}
	debt, err := s.debt(ctx, now, id, a)
	counter.Sum = int64(debt)
	return counter, err
}

// knownCounter is the least that today's counter can stand at. It reads the store only for an account that was spent lately.
func (s *Service) knownCounter(ctx context.Context, now time.Time, id string, a *account) (store.Item, error) {
	if counter, found := s.counters.get(now, id); found || now.Sub(a.Overdraft.On) > debtFor {
		if !found {
			counter = store.Item{}
		}
		return counter, nil
	}
	keep := s.counters.expect(now, id)
	counter, err := s.readCounter(store.Eventually(ctx), now, id, a)
	if err == nil {
		keep(counter)
	}
	return counter, err
}

// noteOverdraft marks an account as spent today.
func (s *Service) noteOverdraft(ctx context.Context, now time.Time, id string) (*account, error) {
	return s.update(ctx, now, id, func(a *account) (bool, error) {
		today := startOfDay(now)
		if a.Overdraft.On.Equal(today) {
			return false, nil
		}
		debt, err := s.debt(ctx, now, id, a)
		unbroken := debt > 0 || today.Sub(a.Overdraft.On) == day
		a.Overdraft = overdraft{On: today, Told: a.Overdraft.Told && unbroken}
		return true, err
	})
}

// roomAt is the midnight from which a spent account has some budget again.
func (s *Service) roomAt(now time.Time, a *account, spent budget.Cost) time.Time {
	const furthest = 3650
	days := min(s.debtOf(a, now, spent)/s.daily(a.plan()), furthest)
	return nextMidnight(now).Add(time.Duration(days) * day)
}

// spentRefusal is the 429 of an account that has nothing left.
func (s *Service) spentRefusal(now time.Time, id string, a *account, spent budget.Cost) error {
	room := s.roomAt(now, a, spent)
	message := fmt.Sprintf("This account's daily budget is spent, and has room again at %s. Every request counts, a refused one too, "+
		"so wait until then. usage and answers to open questions still work. %s", room.Format(time.RFC3339), s.moreBudget(id, a))
	return &fault.Error{Code: fault.QuotaExceeded, Message: message, RetryAfter: room.Sub(wholeSeconds(now))}
}

// largeRefusal is the 429 of work that costs more than is left.
func (s *Service) largeRefusal(now time.Time, id string, a *account, price, left budget.Cost) error {
	return untilMidnight(now, fmt.Sprintf("This call needs %d units of the daily budget, and %d are left. Nothing was stored. "+
		"Send or ask for less, or wait until %s. %s",
		price/budget.Unit, max(left, 0)/budget.Unit, nextMidnight(now).Format(time.RFC3339), s.moreBudget(id, a)))
}

func (s *Service) moreBudget(id string, a *account) string {
	upgrade := s.upgrade(tool.Caller{Account: id, Plan: a.plan()})
	switch {
	case a.plan() == tool.Pro:
		return "The operator can raise pro_budget."
	case upgrade.URL == "":
		return upgrade.Note
	}
	return fmt.Sprintf("Pro has a larger budget for %s: %s", upgrade.Price, upgrade.URL)
}

// Budget is an account's budget as usage shows it, in millionths of a dollar.
type Budget struct {
	// Used is what today has cost, with any debt from the days before.
	Used      int64 `json:"used"`
	Limit     int64 `json:"limit"`
	Remaining int64 `json:"remaining"`
}

// showBudget leaves out this process's deposit, which is not spent yet. Remaining is zero only for a spent account.
func (s *Service) showBudget(id string, a *account, spent budget.Cost) *Budget {
	limit := s.daily(a.plan())
	if spent < limit {
		spent = max(spent-budget.Cost(s.depositOf(id).Load()), 0)
	}
	shown := &Budget{Used: int64(spent / budget.Unit), Limit: int64(limit / budget.Unit)}
	shown.Remaining = max(shown.Limit-shown.Used, 0)
	return shown
}
