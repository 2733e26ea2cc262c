package account

import (
	"net/http"
	"time"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/service/billing"
)

// StripePath is where Stripe posts its events.
const StripePath = "/v1/billing/stripe"

// Receipt is the reply to an event that Stripe need not send again.
type Receipt struct {
	Outcome billing.Outcome `json:"outcome"`
}

// Stripe takes Stripe's events. It needs no key, on a private deployment too: the signature is the proof.
func Stripe(service *billing.Service, clock func() time.Time) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := rest.ReadBody(r)
		if err != nil {
			rest.WriteError(w, r, err)
			return
		}
		outcome, err := service.Receive(r.Context(), clock(), body, r.Header.Get("Stripe-Signature"))
		if err != nil {
			rest.WriteError(w, r, err)
			return
		}
		rest.WriteJSON(w, r, http.StatusOK, Receipt{outcome})
	})
}
