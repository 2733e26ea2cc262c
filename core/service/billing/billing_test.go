package billing_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stripe/stripe-go/v85/webhook"
	"pgregory.net/rapid"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/billing"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

const secret = "whsec_test"

var (
	now      = env.Start
	settings = accounts.Settings{StripePaymentLinkID: "plink_pro"}
)

// shop has one account. Its subscriptions' ids begin with the account's, so shops can share a store.
type shop struct {
	t        rapid.TB
	accounts *accounts.Service
	billing  *billing.Service
	account  string
}

func open(t rapid.TB, items store.Items) shop {
	records := store.Records{Items: items}
	service := accounts.New(records, settings)
	made, err := service.CreateKey(context.Background(), now, accounts.KeyRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return shop{t, service, billing.New(records, service, func(context.Context) (string, error) { return secret, nil }), made.Account}
}

func sign(event, secret string, at time.Time) string {
	return webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(event), Secret: secret, Timestamp: at}).Header
}

func (s shop) send(event string) billing.Outcome {
	s.t.Helper()
	outcome, err := s.billing.Receive(context.Background(), now, []byte(event), sign(event, secret, now))
	if err != nil {
		s.t.Errorf("%s: %v", event, err)
	}
	return outcome
}

func (s shop) wantPlan(plan tool.Plan) tool.Caller {
	s.t.Helper()
	caller, err := s.accounts.Lookup(context.Background(), now, s.account)
	if err != nil || caller.Plan != plan {
		s.t.Fatalf("the plan is %q, want %s (error: %v)", caller.Plan, plan, err)
	}
	return caller
}

func (s shop) checkout(name string) string {
	return fmt.Sprintf(`{"object":"event","api_version":"2020-08-27","type":"checkout.session.completed","created":100,`+
		`"data":{"object":{"id":"cs_1","status":"complete",`+
		`"client_reference_id":%q,"payment_link":"plink_pro","payment_status":"paid","subscription":%q}}}`, s.account, s.account+name)
}

func (s shop) updated(name string, second int, from, to string) string {
	previous := `{"cancel_at_period_end":false}`
	if from != to {
		previous = fmt.Sprintf(`{"status":%q}`, from)
	}
	return fmt.Sprintf(`{"type":"customer.subscription.updated","created":%d,`+
		`"data":{"object":{"id":%q,"status":%q},"previous_attributes":%s}}`, second, s.account+name, to, previous)
}

func (s shop) deleted(name string, second int) string {
	return fmt.Sprintf(`{"type":"customer.subscription.deleted","created":%d,"data":{"object":{"id":%q,"status":"canceled"}}}`, second,
		s.account+name)
}

// life draws a subscription's history, in which changes can share a second, and says whether it ends paying.
func (s shop) life(t *rapid.T, name string) (events []string, paying bool) {
	next := map[string][]string{"active": {"active", "past_due", "paused"}, "past_due": {"past_due", "active", "unpaid"},
		"unpaid": {"unpaid", "active"}, "paused": {"active"}}
	events = []string{s.checkout(name), s.updated(name, 100, "incomplete", "incomplete"), s.updated(name, 100, "incomplete", "active")}
	status, second, visited := "active", 100, []string{"active"}
	for range rapid.IntRange(0, 5).Draw(t, "changes") {
		to := rapid.SampledFrom(next[status]).Draw(t, "status")
		// A return to a status within one second leaves no trace of its order in Stripe's events.
		if rapid.Bool().Draw(t, "later") || to != status && slices.Contains(visited, to) {
			second, visited = second+1, []string{status}
		}
		events = append(events, s.updated(name, second, status, to))
		status, visited = to, append(visited, to)
	}
	if rapid.Bool().Draw(t, "cancelled") {
		return append(events, s.deleted(name, second)), false
	}
	return events, status == "active" || status == "past_due"
}

func TestEveryOrderAndRepetitionEndsInTheRightPlan(t *testing.T) {
	items := env.SQLite(t)
	rapid.Check(t, func(t *rapid.T) {
		s := open(t, items)
		want := tool.Free
		var events []string
		for _, name := range []string{"old", "new"}[:rapid.IntRange(1, 2).Draw(t, "subscriptions")] {
			life, paying := s.life(t, name)
			events = append(events, life...)
			if paying {
				want = tool.Pro
			}
		}
		events = append(events, rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(t, "repeats")...)
		grantAt := rapid.IntRange(0, 4*len(events)).Draw(t, "when the operator grants Pro, if ever")
		for i, event := range rapid.Permutation(events).Draw(t, "order") {
			if i == grantAt {
				if _, err := s.accounts.SetPlan(t.Context(), now, s.account, tool.Pro); err != nil {
					t.Fatal(err)
				}
				want = tool.Pro
			}
			s.send(event)
		}
		before := s.wantPlan(want)
		for _, event := range events {
			s.send(event)
		}
		if after := s.wantPlan(want); after.PlanChanges != before.PlanChanges {
			t.Fatal("a repeat changed the plan")
		}
	})
}

func TestEventsThatRaceEndInTheRightPlan(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := open(t, items)
		var group sync.WaitGroup
		for _, event := range slices.Repeat([]string{s.checkout("old"), s.deleted("old", 200), s.checkout("new"),
			s.updated("new", 300, "active", "past_due")}, 2) {
			group.Go(func() { s.send(event) })
		}
		group.Wait()
		s.wantPlan(tool.Pro)
		s.send(s.deleted("new", 400))
		s.wantPlan(tool.Free)
	})
}

func TestOnlyAPaidCheckoutOfOurLinkGrantsPro(t *testing.T) {
	s := open(t, env.SQLite(t))
	for _, c := range []struct {
		old, new string
		want     billing.Outcome
	}{
		{`"plink_pro"`, `"plink_mug"`, billing.OtherProduct},
		{`"plink_pro"`, `null`, billing.OtherProduct},
		{`"paid"`, `"unpaid"`, billing.Unpaid},
		{`"` + s.account + `a"`, `null`, billing.NoSubscription},
		{`"` + s.account + `"`, `null`, billing.UnknownAccount},
		{`"` + s.account + `"`, `"nobody"`, billing.UnknownAccount},
		{`.completed`, `.async_payment_failed`, billing.OtherEvent},
	} {
		if got := s.send(strings.Replace(s.checkout("a"), c.old, c.new, 1)); got != c.want {
			t.Errorf("with %s: %s, want %s", c.new, got, c.want)
		}
	}
	s.send(s.updated("a", 100, "incomplete", "active"))
	s.wantPlan(tool.Free)
	s.send(strings.Replace(s.checkout("a"), ".completed", ".async_payment_succeeded", 1))
	s.wantPlan(tool.Pro)
}

func TestABadSignatureOrAMissingSecretChangesNothing(t *testing.T) {
	items := env.SQLite(t)
	s := open(t, items)
	event := s.checkout("a")
	stale := sign(event, secret, now.Add(-301*time.Second))
	for _, header := range []string{"", "nonsense", sign(event, "whsec_other", now), sign(event+" ", secret, now), stale,
		fmt.Sprintf("t=%d,%s", now.Unix(), stale), fmt.Sprintf("%s,t=%d", stale, now.Unix()), sign(event, secret, now.Add(time.Hour))} {
		if _, err := s.billing.Receive(t.Context(), now, []byte(event), header); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", header, err)
		}
	}
	for _, cause := range []error{nil, errors.New("access denied")} {
		broken := billing.New(store.Records{Items: items}, s.accounts, func(context.Context) (string, error) { return "", cause })
		if _, err := broken.Receive(t.Context(), now, []byte(event), sign(event, "", now)); !fault.Is(err, fault.Unavailable) {
			t.Errorf("with no secret: %v", err)
		}
	}
	s.wantPlan(tool.Free)

	// While a secret is being rolled, Stripe signs with both.
	if _, err := s.billing.Receive(t.Context(), now, []byte(event), "v1=00ff,"+sign(event, secret, now.Add(-300*time.Second))); err != nil {
		t.Fatal(err)
	}
	s.wantPlan(tool.Pro)
}

func TestALateEventDoesNotBringBackADeletedAccount(t *testing.T) {
	s := open(t, env.SQLite(t))
	s.send(s.checkout("a"))
	if _, err := s.accounts.Delete(t.Context(), now, s.account); err != nil {
		t.Fatal(err)
	}
	s.send(s.updated("a", 200, "past_due", "active"))
	if outcome := s.send(s.checkout("a")); outcome != billing.UnknownAccount {
		t.Errorf("the outcome is %s", outcome)
	}
	if _, err := s.accounts.Lookup(t.Context(), now, s.account); !fault.Is(err, fault.Unauthorized) {
		t.Errorf("the account is back: %v", err)
	}
}

const day = 24 * time.Hour

// onDay is Stripe's time for so many days after now.
func onDay(days int) int { return int(now.Add(time.Duration(days) * day).Unix()) }

func (s shop) callerAt(at time.Time) tool.Caller {
	s.t.Helper()
	caller, _, err := s.accounts.Fresh(context.Background(), at, s.account)
	if err != nil {
		s.t.Fatal(err)
	}
	return caller
}

// wantProUntil wants Pro to end at an instant, as one change of plan.
func (s shop) wantProUntil(end time.Time) {
	s.t.Helper()
	before, after := s.callerAt(end.Add(-time.Second)), s.callerAt(end)
	if before.Plan != tool.Pro || after.Plan != tool.Free || after.PlanChanges != before.PlanChanges+1 {
		s.t.Fatalf("the plan goes from %s (change %d) to %s (change %d)", before.Plan, before.PlanChanges, after.Plan, after.PlanChanges)
	}
}

func TestPastDueEndsThirtyDaysAfterItLastBeganInAnyOrder(t *testing.T) {
	items := env.SQLite(t)
	rapid.Check(t, func(t *rapid.T) {
		s := open(t, items)
		events := []string{
			s.checkout("a"), s.updated("a", onDay(1), "active", "past_due"), s.updated("a", onDay(2), "past_due", "past_due"),
			s.updated("a", onDay(3), "past_due", "active"), s.updated("a", onDay(10), "active", "past_due"),
			s.updated("a", onDay(20), "past_due", "past_due"), s.updated("a", onDay(39), "past_due", "past_due"),
		}
		events = append(events, rapid.SliceOfN(rapid.SampledFrom(events), 0, 3).Draw(t, "repeats")...)
		for _, event := range rapid.Permutation(events).Draw(t, "order") {
			s.send(event)
		}
		s.wantProUntil(now.Add(40 * day))
	})
}

func TestOnlyAPaymentBringsBackALapsedSubscription(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := open(t, items)
		s.send(s.checkout("a"))
		s.send(s.updated("a", onDay(0), "active", "past_due"))
		later := now.Add(31 * day)
		lapsed := s.callerAt(later)
		after := func(event string) tool.Caller {
			if _, err := s.billing.Receive(t.Context(), later, []byte(event), sign(event, secret, later)); err != nil {
				t.Fatal(err)
			}
			return s.callerAt(later)
		}
		if got := after(s.updated("a", onDay(30), "past_due", "past_due")); got.Plan != tool.Free || got.PlanChanges != lapsed.PlanChanges {
			t.Errorf("after a new invoice: %+v", got)
		}
		if got := after(s.updated("a", onDay(31), "past_due", "active")); got.Plan != tool.Pro || got.PlanChanges != lapsed.PlanChanges+1 {
			t.Errorf("after a payment: %+v", got)
		}
		if resume, _, err := items.Get(t.Context(), later, store.ResumeKey(s.account)); err != nil || !resume.Due.Equal(later) {
			t.Errorf("its schedules are not woken: %+v, %v", resume, err)
		}
		if got := s.callerAt(now.Add(999 * day)); got.Plan != tool.Pro {
			t.Errorf("years later: %+v", got)
		}
	})
}

func TestAnotherSubscriptionOrAGrantOutlastsOneThatLapses(t *testing.T) {
	s := open(t, env.SQLite(t))
	for name, days := range map[string]int{"a": 0, "b": 5} {
		s.send(s.checkout(name))
		s.send(s.updated(name, onDay(days), "active", "past_due"))
	}
	s.wantProUntil(now.Add(35 * day))
	if _, err := s.accounts.SetPlan(t.Context(), now, s.account, tool.Pro); err != nil {
		t.Fatal(err)
	}
	if got := s.callerAt(now.Add(99 * day)); got.Plan != tool.Pro {
		t.Errorf("with a grant: %+v", got)
	}
}

func TestASubscriptionThatAnEarlierReleaseStoredLapsesToo(t *testing.T) {
	for _, status := range []string{"past_due", "active"} {
		records := store.Records{Items: env.SQLite(t)}
		s := open(t, records.Items)
		s.send(s.checkout("a"))
		s.send(s.updated("a", onDay(5), "trialing", status))
		for key, added := range map[store.Key][]string{
			store.AccountKey(s.account, "account"): {"past_due"}, accounts.SubscriptionKey(s.account + "a"): {"otherwise_at", "past_due_at"},
		} {
			var record map[string]jsontext.Value
			meta, err := records.Load(t.Context(), now, key, &record)
			for _, member := range added {
				delete(record, member)
			}
			var batch store.Batch
			batch.Put(meta, record)
			if err := errors.Join(err, records.Commit(t.Context(), now, &batch)); err != nil {
				t.Fatal(err)
			}
		}
		if status == "active" {
			if got := s.callerAt(now.Add(99 * day)); got.Plan != tool.Pro {
				t.Errorf("one that is paid: %+v", got)
			}
			continue
		}
		s.wantProUntil(now.Add(35 * day))
		s.send(s.updated("a", onDay(20), "past_due", "past_due"))
		s.wantProUntil(now.Add(35 * day))
	}
}
