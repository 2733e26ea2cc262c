package accounts

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/storage"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Price is what Pro costs. The operator's payment link must agree.
const Price = "$9/month"

// Usage is the result of the usage tool.
type Usage struct {
	// Account is absent without a key.
	Account string    `json:"account,omitempty"`
	Plan    tool.Plan `json:"plan"`
	// IdentifiedBy is "key" or "ip".
	IdentifiedBy string `json:"identified_by"`
	// Role and Agent are the key's.
	Role      tool.Role `json:"role,omitempty"`
	Agent     string    `json:"agent,omitempty"`
	Used      int       `json:"used"`
	Limit     int       `json:"limit"`
	Remaining int       `json:"remaining"`
	ResetsAt  time.Time `json:"resets_at"`
	Upgrade   Upgrade   `json:"upgrade"`
	// StoredBytes is what the account keeps for good, and StoredLimit the most that it may. Without a key both are zero.
	StoredBytes int64 `json:"stored_bytes"`
	StoredLimit int64 `json:"stored_limit"`
	// Budget is absent without a key, and for the command's own account.
	Budget *Budget `json:"budget,omitzero"`
	tool.Warned
}

// Upgrade is the way to Pro: a URL to open, a note, or both.
type Upgrade struct {
	Price string `json:"price"`
	URL   string `json:"url,omitempty"`
	Note  string `json:"note,omitempty"`
	// Cancel says how to end a subscription that pays for the account, and CancelURL where, if the operator has given that.
	Cancel    string `json:"cancel,omitempty"`
	CancelURL string `json:"cancel_url,omitempty"`
}

// Tools declares usage.
func (s *Service) Tools() []tool.Tool {
	return []tool.Tool{tool.New(tool.Spec{
		Name: "usage", Title: "Plan and calls left", Set: tool.Watch, Function: "usage", ReadOnly: true, Idempotent: true,
		Unmetered: true, Spent: tool.Works,
		Description: "Shows your plan, today's calls used and left, stored bytes, the daily budget and how to upgrade to Pro. " +
			"Never counted, and works when the quota or the budget is used up.",
	}, s.usage)}
}

func (s *Service) usage(ctx context.Context, call tool.Call, _ *struct{}) (*Usage, error) {
	now, caller := call.Now, call.Caller
	usage := &Usage{Account: caller.Account, IdentifiedBy: "ip", ResetsAt: nextMidnight(now)}
	var counter store.Item
	var err error
	if caller.Keyless() {
		usage.Upgrade = s.upgrade(caller)
		counter, _, err = s.records.Get(ctx, now, addressKey(now, caller.Address, "quota"))
	} else {
		counter, err = s.showAccount(ctx, now, &caller, usage)
	}
	if err != nil {
		return nil, err
	}
	usage.Plan = caller.Plan
	usage.Used, usage.Limit = counter.Count, s.limit(caller)
	usage.Remaining = max(usage.Limit-usage.Used, 0)
	return usage, nil
}

// showAccount fills in what only an account has, brings the caller's plan up to date, and returns today's counter.
func (s *Service) showAccount(ctx context.Context, now time.Time, caller *tool.Caller, usage *Usage) (store.Item, error) {
	// Someone who has just paid looks here first, and must not be offered the link again.
	record, meta, err := s.refresh(ctx, now, caller.Account)
	if err != nil {
		return store.Item{}, err
	}
	fresh := s.callerOf(now, caller.Account, record)
	caller.Plan, usage.StoredLimit = fresh.Plan, fresh.StoredLimit
	usage.IdentifiedBy, usage.Role, usage.Agent = "key", caller.Role, caller.Agent
	usage.Upgrade = s.upgrade(*caller)
	s.showSubscriptions(record, usage)
	if usage.StoredBytes, err = storage.Used(ctx, now, s.records, meta); err != nil {
		return store.Item{}, err
	}
	counter, err := s.readCounter(ctx, now, caller.Account, record)
	if err != nil || caller.Account == LocalID {
		return counter, err
	}
	spent := budget.Cost(counter.Sum)
	usage.Budget = s.showBudget(caller.Account, record, spent)
	if usage.Budget.Remaining == 0 {
		usage.Warn(fault.Field{Path: "budget", Message: s.spentRefusal(now, caller.Account, record, spent).Error()})
	}
	return counter, nil
}

// showSubscriptions says how to stop paying. We cannot cancel for the user, since we hold no key of Stripe's.
func (s *Service) showSubscriptions(record *account, usage *Usage) {
	if len(record.Paying) == 0 {
		return
	}
	usage.Upgrade.Cancel = "To cancel, write to the address on Stripe's receipt, and name the account " + usage.Account + "."
	if portal := s.settings.StripePortalLink; portal != "" {
		usage.Upgrade.Cancel, usage.Upgrade.CancelURL = "To cancel, sign in at "+portal+" with the address that you paid with.", portal
	}
	if len(record.Paying) > 1 {
		usage.Warn(fault.Field{Path: "plan", Message: fmt.Sprintf("is paid for by %d subscriptions, and one is enough", len(record.Paying))})
	}
}

func (s *Service) upgrade(caller tool.Caller) Upgrade {
	link, err := url.Parse(s.settings.StripePaymentLink)
	switch {
	case caller.Keyless():
		return Upgrade{Price: Price, URL: cmp.Or(s.settings.PageURL, "/"), Note: "Pro belongs to an account. Get a free key on the page first."}
	case caller.Local:
		return Upgrade{Price: Price, Note: "The command line's own account is on Pro, and its calls are not counted."}
	case caller.Plan == tool.Pro:
		return Upgrade{Price: Price, Note: "This account is already on Pro."}
	case s.settings.StripePaymentLink == "" || err != nil:
		return Upgrade{Price: Price, Note: "This deployment has no payment link. Its operator grants Pro with `handoffwatch keys plan " +
			caller.Account + " pro`."}
	}
	query := link.Query()
	query.Set("client_reference_id", caller.Account)
	link.RawQuery = query.Encode()
	return Upgrade{Price: Price, URL: link.String()}
}
