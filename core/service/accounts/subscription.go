package accounts

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/store"
)

// Subscription is what is known of one Stripe subscription: the stored record, or one event's news.
// Its times are Stripe's, in Unix seconds.
type Subscription struct {
	ID string `json:"id"`
	// Account is empty until a paid checkout names it.
	Account string `json:"account,omitempty"`
	// Ended is final: Stripe never revives a cancelled subscription.
	Ended bool `json:"ended,omitzero"`
	// Changes are those of the latest second that had any, ChangedAt. Stripe's times are no finer.
	ChangedAt int64          `json:"changed_at,omitzero"`
	Changes   []StatusChange `json:"changes,omitempty"`
	// OtherwiseAt is the latest time at which it had another status than past_due,
	// and PastDueAt the earliest since then at which it had that one.
	OtherwiseAt int64 `json:"otherwise_at,omitzero"`
	PastDueAt   int64 `json:"past_due_at,omitzero"`
}

// StatusChange is a status, and the one before it if the event changed the status.
type StatusChange struct {
	From string `json:"from,omitempty"`
	To   string `json:"to"`
}

const (
	pastDue = "past_due"
	// PastDueFor is how long a subscription that is past due keeps Pro. Stripe retries the card for a while, and a
	// watchdog should not go quiet over that. But it can then leave the status as it is for ever, and send nothing more.
	PastDueFor = 30 * 24 * time.Hour
)

// SubscriptionKey is where a subscription is stored.
func SubscriptionKey(id string) store.Key {
	return store.Key{Partition: "subscription#" + store.Digest(id), Sort: "subscription"}
}

// Merge adds news and reports whether any of it was new. The result depends on neither order nor repetition.
func (s *Subscription) Merge(news Subscription) (changed bool) {
	s.notePastDue(*s) // Formats 1 and 2 kept only the changes.
	before := *s
	if s.Account == "" && news.Account != "" {
		s.Account, changed = news.Account, true
	}
	if news.Ended && !s.Ended {
		s.Ended, changed = true, true
	}
	if news.ChangedAt > s.ChangedAt {
		s.ChangedAt, s.Changes = news.ChangedAt, nil
	}
	for _, change := range news.Changes {
		if news.ChangedAt == s.ChangedAt && !slices.Contains(s.Changes, change) {
			s.Changes, changed = append(s.Changes, change), true
		}
	}
	s.notePastDue(news)
	s.notePastDue(*s)
	return changed || s.OtherwiseAt != before.OtherwiseAt || s.PastDueAt != before.PastDueAt
}

// notePastDue updates OtherwiseAt and PastDueAt. An update that leaves the status past_due does not start its time again.
func (s *Subscription) notePastDue(news Subscription) {
	for _, change := range news.Changes {
		if change.To != pastDue || cmp.Or(change.From, pastDue) != pastDue {
			s.OtherwiseAt = max(s.OtherwiseAt, news.ChangedAt)
		}
		if s.PastDueAt < s.OtherwiseAt {
			s.PastDueAt = 0
		}
		if change.To == pastDue && news.ChangedAt >= s.OtherwiseAt {
			s.PastDueAt = min(cmp.Or(s.PastDueAt, news.ChangedAt), news.ChangedAt)
		}
	}
}

// standing reports whether a subscription whose checkout was paid still pays, and since when it is past due, or 0.
func (s *Subscription) standing() (paying bool, pastDueAt int64) {
	// Where the order of statuses cannot be told, the customer has the benefit of the doubt.
	switch last := s.lastStatuses(); {
	case s.Ended:
		return false, 0
	case len(last) == 0, slices.Contains(last, "active"), slices.Contains(last, "trialing"):
		return true, 0
	case slices.Contains(last, pastDue):
		return true, cmp.Or(s.PastDueAt, s.ChangedAt)
	}
	return false, 0
}

// lastStatuses returns those that may be the latest.
func (s *Subscription) lastStatuses() []string {
	// Within one second, the last status is the one that was entered more often than it was left.
	entered := map[string]int{}
	for _, change := range s.Changes {
		if change.From != "" {
			entered[change.From]--
			entered[change.To]++
		}
	}
	var last []string
	for status, times := range entered {
		if times > 0 {
			last = append(last, status)
		}
	}
	if len(last) == 0 {
		for _, change := range s.Changes {
			last = append(last, change.To)
		}
	}
	return last
}
