package accounts

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

func checkPlan(id string, plan tool.Plan) error {
	switch {
	case plan != tool.Free && plan != tool.Pro:
		return fault.At(fault.Invalid, "plan", "must be free or pro")
	case id == LocalID && plan != tool.Pro:
		return fault.At(fault.Invalid, "plan", "the built-in account %q is always on pro", LocalID)
	}
	return nil
}

// SetPlan is the operator's override. Pro outlasts any cancellation. Free also overrides
// the account's subscriptions, though it does not cancel them in Stripe.
func (s *Service) SetPlan(ctx context.Context, now time.Time, id string, plan tool.Plan) (Info, error) {
	if err := checkPlan(id, plan); err != nil {
		return Info{}, err
	}
	record, err := s.update(ctx, now, id, func(record *account) (bool, error) {
		granted := plan == tool.Pro
		changed := record.Granted != granted || record.plan() != plan
		record.Granted = granted
		if !granted {
			record.Paying, record.PastDue = nil, nil
		}
		return changed, nil
	})
	if err != nil {
		return Info{}, err
	}
	return record.info(id), nil
}

// CommitSubscription commits billing's batch together with its effect on the account's plan.
// Call it inside store.Retry. For an account that is not there it is NotFound, and commits nothing.
func (s *Service) CommitSubscription(ctx context.Context, now time.Time, batch *store.Batch, subscription Subscription) error {
	record, meta, err := s.load(ctx, now, subscription.Account)
	if err != nil {
		return err
	}
	if !meta.Found() {
		return notFound(subscription.Account)
	}
	link, err := s.records.Load(ctx, now, linkKey(subscription.Account, SubscriptionKey(subscription.ID)), nil)
	if err != nil {
		return err
	}
	if !link.Found() {
		batch.Put(link, SubscriptionKey(subscription.ID))
	}
	before := record.plan()
	record.follow(now, subscription)
	return s.save(ctx, now, batch, meta, record, before)
}

// follow makes a subscription pay for the account, or no longer.
func (a *account) follow(now time.Time, subscription Subscription) {
	a.dropSubscription(subscription.ID)
	paying, pastDueAt := subscription.standing()
	if !paying || a.lapsed(now, pastDueAt) {
		return
	}
	if a.PastDue == nil {
		a.PastDue = map[string]int64{}
	}
	a.Paying, a.PastDue[subscription.ID] = append(a.Paying, subscription.ID), pastDueAt
}

func (a *account) dropSubscription(id string) {
	a.Paying = slices.DeleteFunc(a.Paying, func(paying string) bool { return paying == id })
	delete(a.PastDue, id)
}

// lapsed reports whether a subscription has been past due for too long. No account has owed for longer than it has existed.
func (a *account) lapsed(now time.Time, pastDueAt int64) bool {
	return pastDueAt != 0 && now.Sub(time.Unix(max(pastDueAt, a.Created.Unix()), 0)) >= PastDueFor
}

// dropLapsed takes the subscriptions that have lapsed out of an account that was just read. It writes nothing:
// every reader comes to the same result, and the account's next write stores it.
func (s *Service) dropLapsed(ctx context.Context, now time.Time, record *account) error {
	before := record.plan()
	for _, id := range slices.Clone(record.Paying) {
		pastDueAt, noted := record.PastDue[id]
		if record.lapsed(now, pastDueAt) {
			record.dropSubscription(id)
		}
		if noted {
			continue
		}
		// In formats 1 and 2 only the subscription's own record says whether it is past due.
		subscription := Subscription{ID: id}
		if _, err := s.records.Load(ctx, now, SubscriptionKey(id), &subscription); err != nil {
			return err
		}
		record.follow(now, subscription)
	}
	record.notePlan(now, before)
	return nil
}
