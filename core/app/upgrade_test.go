package app_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestAFreeKeyGoesToProAndBack(t *testing.T) {
	const secret = "whsec_test"
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := open(app.Config{
			Items:        items,
			Accounts:     accounts.Settings{StripePaymentLink: "https://buy.stripe.com/test_pro", StripePaymentLinkID: "plink_pro"},
			StripeSecret: func(context.Context) (string, error) { return secret, nil },
		})
		made := result[accounts.NewKey](t, s.post("/v1/keys", "", ""))
		verifier, err := standardwebhooks.NewWebhook(made.SigningSecret)
		if err != nil {
			t.Fatal(err)
		}
		posts := make(chan error, 10)
		agent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			posts <- verifier.VerifyIgnoringTimestamp(body, r.Header)
		}))
		defer agent.Close()

		expect := func(mode, action string, delivered int) {
			t.Helper()
			got := result[watch.Result](t,
				s.post("/v1/watch", made.Key, fmt.Sprintf(`{"tasks": %s, "webhooks": {"*": %q}}`, board(1, 1, "in_progress"), agent.URL)))
			if fmt.Sprint(got.Mode) != mode || fmt.Sprint(got.Findings[0].Action) != action || len(posts) != delivered {
				t.Fatalf("%d posts after %+v, want %s, %s and %d", len(posts), got, mode, action, delivered)
			}
		}
		stripe := func(secret, event string) int {
			signed := stripewebhook.GenerateTestSignedPayload(&stripewebhook.UnsignedPayload{Payload: []byte(event), Secret: secret,
				Timestamp: s.clock.Now()})
			request, reply := httptest.NewRequest(http.MethodPost, "/v1/billing/stripe", strings.NewReader(event)), httptest.NewRecorder()
			request.Header.Set("Stripe-Signature", signed.Header)
			s.handler.ServeHTTP(reply, request)
			return reply.Code
		}

		link, err := url.Parse(result[accounts.Usage](t, s.post("/v1/usage", made.Key, "")).Upgrade.URL)
		if err != nil {
			t.Fatal(err)
		}
		checkout := fmt.Sprintf(`{"type": "checkout.session.completed", "created": 100,
			"data": {"object": {"status": "complete", "payment_status": "paid",
			"payment_link": "plink_pro", "subscription": "sub_1", "client_reference_id": %q}}}`, link.Query().Get("client_reference_id"))
		if status := stripe("whsec_other", checkout); status/100 != 4 {
			t.Fatalf("a bad signature gave %d", status)
		}
		expect("watch_only", "would_nudge", 0)

		if status := stripe(secret, checkout); status != http.StatusOK {
			t.Fatalf("the checkout gave %d", status)
		}
		expect("acting", "nudge", 1)

		s.clock.Advance(2 * time.Hour)
		for _, event := range []string{`{"type": "customer.subscription.deleted", "created": 200, "data": {"object": {"id": "sub_1", ` +
			`"status": "canceled"}}}`, checkout} {
			if status := stripe(secret, event); status != http.StatusOK {
				t.Fatalf("%s gave %d", event, status)
			}
		}
		expect("watch_only", "would_nudge", 1)
		if err := <-posts; err != nil {
			t.Errorf("the nudge's signature: %v", err)
		}
	})
}
