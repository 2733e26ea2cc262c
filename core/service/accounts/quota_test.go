package accounts_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestTheLimitHoldsUnderConcurrencyUntilMidnight(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		service := process(items, accounts.Settings{FreeLimit: new(10), StripePaymentLink: "https://buy.stripe.com/abc?locale=de"})
		made := newKey(t, service, accounts.KeyRequest{Account: "team-a"})
		caller := identify(t, service, start, made.Key, "")
		var allowed atomic.Int32
		var group sync.WaitGroup
		for range 25 {
			group.Go(func() {
				if charge(t, service, start, caller) == nil {
					allowed.Add(1)
				}
			})
		}
		group.Wait()
		const link = "https://buy.stripe.com/abc?client_reference_id=team-a&locale=de"
		err := charge(t, service, start.Add(time.Millisecond), caller)
		wantCode(t, err, fault.QuotaExceeded)
		refusal := fault.From(err)
		if allowed.Load() != 10 || refusal.RetryAfter != 15*time.Hour || !strings.Contains(refusal.Message, link) {
			t.Errorf("allowed %d, then %+v", allowed.Load(), *refusal)
		}
		midnight := start.Add(15 * time.Hour)
		want := &accounts.Usage{Account: "team-a", Plan: tool.Free, IdentifiedBy: "key", Role: tool.Supervisor,
			StoredLimit: 10_000_000, Used: 10, Limit: 10, ResetsAt: midnight, Budget: &accounts.Budget{Limit: 10_000, Remaining: 10_000},
			Upgrade: accounts.Upgrade{Price: "$9/month", URL: link}}
		if diff := cmp.Diff(want, usage(t, service, start, caller)); diff != "" {
			t.Error(diff)
		}
		check(t, charge(t, service, midnight, caller))
		if used := usage(t, service, midnight, caller).Used; used != 1 {
			t.Errorf("%d used on the next day", used)
		}
	})
}

func TestWhichAddressesShareAQuota(t *testing.T) {
	service := process(env.SQLite(t), accounts.Settings{Public: true, FreeLimit: new(1), PageURL: "https://watch.example/"})
	for _, same := range [][]string{
		{"192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1:4000"},
		{"::ffff:192.0.2.2", "192.0.2.2"},
		{"2001:db8:0:1::1", "2001:DB8:0:1:ffff::9", "[2001:db8:0:1::2]:80", "2001:db8:0:1::3%eth0"},
		{"2001:db8:0:2::1"},
		{"", "not an address"},
	} {
		check(t, charge(t, service, start, identify(t, service, start, "", same[0])))
		for _, address := range same {
			err := charge(t, service, start, identify(t, service, start, "", address))
			if !fault.Is(err, fault.QuotaExceeded) || !strings.Contains(err.Error(), "https://watch.example/") {
				t.Errorf("%q after %q: %v", address, same[0], err)
			}
		}
	}
}

func TestUpgradeFitsTheCaller(t *testing.T) {
	items := env.SQLite(t)
	service := process(items, public)
	got := usage(t, service, start, identify(t, service, start, "", "192.0.2.1"))
	if got.IdentifiedBy != "ip" || got.Limit != 500 || got.Upgrade.URL != "/" {
		t.Errorf("with no key: %+v", got)
	}
	made := newKey(t, service, accounts.KeyRequest{})
	free := identify(t, service, start, made.Key, "")
	if got := usage(t, service, start, free).Upgrade; got.URL != "" || !strings.Contains(got.Note, "keys plan "+made.Account+" pro") {
		t.Errorf("with no payment link: %+v", got)
	}
	_, err := service.SetPlan(t.Context(), start, made.Account, tool.Pro)
	check(t, err)
	selling := process(items, accounts.Settings{StripePaymentLink: "https://buy.stripe.com/abc"})
	if got := usage(t, selling, start, free); got.Plan != tool.Pro || got.Limit != 50_000 || got.Upgrade.URL != "" {
		t.Errorf("just after paying: %+v", got)
	}
}

func TestTheLocalCommandIsNotMetered(t *testing.T) {
	service := process(env.SQLite(t), private)
	local, err := service.Local(t.Context(), start)
	check(t, err)
	check(t, charge(t, service, start, local))
	if used := usage(t, service, start, local).Used; used != 0 {
		t.Errorf("used %d", used)
	}
}
