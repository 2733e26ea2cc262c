package account_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stripe/stripe-go/v85/webhook"

	"handoffwatch/core/api/account"
	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/billing"
	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
)

const secret = "whsec_test"

func selling(context.Context) (string, error) { return secret, nil }

type site struct {
	t *testing.T
	http.Handler
}

func newSite(t *testing.T, items store.Items, secret billing.Secret) site {
	settings := accounts.Settings{Public: true, StripePaymentLinkID: "plink_pro"}
	return site{t, app.New(app.Config{Items: items, Clock: new(env.Clock).Now, Accounts: settings, StripeSecret: secret}).Handler()}
}

func (s site) post(path, header, value, body string, wantStatus int, wantText string) []byte {
	s.t.Helper()
	request := httptest.NewRequestWithContext(s.t.Context(), http.MethodPost, path, strings.NewReader(body))
	request.Header.Set(header, value)
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	if reply.Code != wantStatus || !strings.Contains(reply.Body.String(), wantText) {
		s.t.Fatalf("%s: %d %s, want %d with %s", path, reply.Code, reply.Body, wantStatus, wantText)
	}
	return reply.Body.Bytes()
}

func (s site) event(body, signedWith string, wantStatus int, wantText string) {
	s.t.Helper()
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(body), Secret: signedWith, Timestamp: env.Start})
	s.post(account.StripePath, "Stripe-Signature", signed.Header, body, wantStatus, wantText)
}

const cancellation = `{"type":"customer.subscription.deleted","created":2,"data":{"object":{"id":"sub_1","status":"canceled"}}}`

func TestAFreeKeyPaysActsAndCancels(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s := newSite(t, items, selling)
		var made accounts.NewKey
		if err := json.Unmarshal(s.post(account.KeysPath, "Accept", "application/json", "", http.StatusOK, `"plan":"free"`), &made); err != nil {
			t.Fatal(err)
		}
		watch := func(wantAction string) {
			t.Helper()
			s.post("/v1/watch", "X-API-Key", made.Key, `[{"id":"A","assignee":"ada","idle_minutes":90}]`, http.StatusOK,
				`"action":"`+wantAction+`"`)
		}
		checkout := fmt.Sprintf(`{"type":"checkout.session.completed","created":1,"data":{"object":`+
			`{"client_reference_id":%q,"payment_link":"plink_pro","payment_status":"paid","subscription":"sub_1"}}}`, made.Account)

		s.event(checkout, "whsec_other", http.StatusBadRequest, "Stripe-Signature")
		watch("would_nudge")
		s.event(checkout, secret, http.StatusOK, "applied")
		watch("nudge")
		s.event(cancellation, secret, http.StatusOK, "applied")
		s.event(checkout, secret, http.StatusOK, "nothing_new")
		watch("would_nudge")
	})
}

func TestStripeIsToldToRetryWhatCouldNotBeStored(t *testing.T) {
	items, err := sqlite.Open(t.Context(), t.TempDir())
	if err == nil {
		err = items.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	newSite(t, items, selling).event(cancellation, secret, http.StatusServiceUnavailable, "unavailable")
	newSite(t, items, nil).event(cancellation, secret, http.StatusNotFound, "no Stripe settings")
}
