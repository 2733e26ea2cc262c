package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const day = 24 * time.Hour

func date(now time.Time) string { return now.UTC().Format(time.DateOnly) }

func nextMidnight(now time.Time) time.Time { return startOfDay(now).Add(day) }

// network is the unit that a keyless quota belongs to. One IPv6 customer has a whole /64.
func network(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		withPort, err := netip.ParseAddrPort(address)
		if err != nil {
			// Callers with no readable address share one quota, so that none gets a fresh one.
			return "unknown"
		}
		ip = withPort.Addr()
	}
	ip = ip.Unmap()
	if ip.Is4() {
		return ip.String()
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}

// addressKey hashes the address with the date, so that the store neither shows it nor links its days.
func addressKey(now time.Time, address, kind string) store.Key {
	return store.Key{Partition: "address#" + store.Digest(date(now), network(address)), Sort: kind + "#" + date(now)}
}

func quotaKey(now time.Time, caller tool.Caller) store.Key {
	if caller.Keyless() {
		return addressKey(now, caller.Address, "quota")
	}
	return counterKey(now, caller.Account)
}

func (s *Service) limit(caller tool.Caller) int {
	if caller.Plan == tool.Pro {
		return *s.settings.ProLimit
	}
	return *s.settings.FreeLimit
}

// count adds one to a daily counter, and returns its new value. At its limit, refusal words the error.
func (s *Service) count(ctx context.Context, now time.Time, key store.Key, limit int, refusal func() string) (int, error) {
	// It outlives its day by an hour, so that a process whose clock is behind does not start it again.
	counter, err := s.records.Add(ctx, now, key, store.Addition{Count: 1, CountBelow: limit, Expires: nextMidnight(now).Add(time.Hour)})
	if errors.Is(err, store.ErrLimit) {
		return 0, untilMidnight(now, refusal())
	}
	return counter.Count, err
}

func untilMidnight(now time.Time, message string) error {
	return &fault.Error{Code: fault.QuotaExceeded, Message: message, RetryAfter: nextMidnight(now).Sub(wholeSeconds(now))}
}

// Charge counts one call against the caller's daily quota and pays for it, in one store request, and fills in the call's Quota.
// It refuses the call once percent of the quota is used; zero means 100. A key's first call of a day also records that day on the key.
func (s *Service) Charge(ctx context.Context, call tool.Call, percent int) error {
	now, caller, quota := call.Now, call.Caller, call.Quota
	if caller.Local {
		return nil
	}
	t, a, err := s.tabOf(ctx, now, caller.Account)
	if err != nil {
		return err
	}
	limit := s.limit(caller)
	share := int(math.Ceil(float64(limit) * float64(cmp.Or(percent, 100)) / 100))
	refusal := func() string { return s.quotaMessage(now, caller, share) }
	quota.Limit, quota.Affordable = limit, math.MaxInt
	if t == nil {
		quota.Used, err = s.count(ctx, now, quotaKey(now, caller), share, refusal)
	} else {
		err = t.countCall(ctx, now, a, quota, share, refusal)
	}
	if err == nil {
		s.noteUse(ctx, now, caller.KeyID)
	}
	return err
}

// countCall is count for an account with a budget.
func (t *tab) countCall(ctx context.Context, now time.Time, a *account, quota *tool.Quota, share int, refusal func() string) error {
	limit := t.daily(a.plan())
	counter, err := t.payAhead(ctx, now, a, store.Addition{Count: 1, CountBelow: share, SumBelow: int64(limit), Gauge: int64(quota.Joins)})
	spent := budget.Cost(counter.Sum)
	switch {
	case errors.Is(err, store.ErrLimit) && spent >= limit:
		t.onReserve.Store(t.onReserve.Load() || quota.Urgent)
		return t.spentRefusal(now, t.id, a, spent)
	case errors.Is(err, store.ErrLimit):
		return untilMidnight(now, refusal())
	}
	quota.Used, quota.Sessions = counter.Count, int(counter.Gauge)
	quota.Affordable = int((limit - spent) / (t.bill.Total() + budget.Write))
	return err
}

func (s *Service) quotaMessage(now time.Time, caller tool.Caller, share int) string {
	limit := s.limit(caller)
	spent := fmt.Sprintf("Today's limit of %d calls is used up.", limit)
	if share < limit {
		spent = fmt.Sprintf("This tool stops once %d of today's %d calls are used, to save the rest for watch.", share, limit)
	}
	spent += " It resets at " + nextMidnight(now).Format(time.RFC3339) + ". "
	upgrade := s.upgrade(caller)
	switch {
	case caller.Keyless():
		return spent + "Calls with no key are counted by address; get a free key of your own on the page: " + upgrade.URL
	case caller.Plan == tool.Pro:
		return spent + "The operator can raise the limit."
	case upgrade.URL == "":
		return spent + upgrade.Note
	}
	return fmt.Sprintf("%sPro has %d a day for %s: %s", spent, *s.settings.ProLimit, upgrade.Price, upgrade.URL)
}

// ChargeAddress counts one use of something that needs no key against an address's daily limit. what names it in the plural.
func (s *Service) ChargeAddress(ctx context.Context, now time.Time, address, what string, limit int) error {
	key := addressKey(now, address, "quota")
	key.Sort += "#" + store.Digest(what)
	_, err := s.count(ctx, now, key, limit, func() string {
		return fmt.Sprintf("This address has had its %d %s for today. Try again after midnight UTC.", limit, what)
	})
	return err
}
