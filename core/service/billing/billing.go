// Package billing moves accounts to Pro and back on Stripe's signed events. Events repeat and
// arrive in any order, so each is merged into what is known of its subscription, and the plan
// follows from that. It never calls Stripe, and needs no API key.
package billing

import (
	"context"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/store"
)

// unclaimedFor is how long to remember a subscription whose checkout has not arrived, as those
// of the operator's other products never will. Stripe can resend an event for 30 days.
const unclaimedFor = 35 * 24 * time.Hour

// Secret returns the webhook endpoint's whsec_ secret. It is called for each event.
type Secret func(ctx context.Context) (string, error)

// Outcome says what became of an event. Stripe's dashboard shows it to the operator.
type Outcome string

// The outcomes. Each ends Stripe's retries.
const (
	Applied        Outcome = "applied"
	NothingNew     Outcome = "nothing_new"
	AwaitsCheckout Outcome = "awaits_checkout"
	OtherEvent     Outcome = "other_event"
	OtherProduct   Outcome = "other_product"
	Unpaid         Outcome = "unpaid"
	NoSubscription Outcome = "no_subscription"
	UnknownAccount Outcome = "unknown_account"
)

// Service is safe for concurrent use.
type Service struct {
	records  store.Records
	accounts *accounts.Service
	secret   Secret
}

// New makes a Service. With no secret, or no payment link in the settings, billing is off. It does no I/O.
func New(records store.Records, accounts *accounts.Service, secret Secret) *Service {
	return &Service{records, accounts, secret}
}

// Receive verifies and applies one event, given its exact bytes and its Stripe-Signature header.
// After an error nothing has changed, and Stripe sends the event again.
func (s *Service) Receive(ctx context.Context, now time.Time, body []byte, signature string) (Outcome, error) {
	link := s.accounts.Settings().StripePaymentLinkID
	if link == "" || s.secret == nil {
		return "", fault.New(fault.NotFound, "This deployment takes no payments: it has no Stripe settings.")
	}
	if err := s.verify(ctx, now, body, signature); err != nil {
		return "", err
	}
	news, outcome, err := read(body, link)
	if err != nil || outcome != "" {
		return outcome, err
	}
	err = store.Retry(ctx, func() (err error) {
		outcome, err = s.apply(ctx, now, news)
		return err
	})
	return outcome, err
}

func (s *Service) apply(ctx context.Context, now time.Time, news accounts.Subscription) (Outcome, error) {
	known := accounts.Subscription{ID: news.ID}
	meta, err := s.records.Load(ctx, now, accounts.SubscriptionKey(news.ID), &known)
	if err != nil {
		return "", err
	}
	if !known.Merge(news) {
		return NothingNew, nil
	}
	var batch store.Batch
	if known.Account == "" {
		meta.Expires = now.Add(unclaimedFor)
		batch.Put(meta, known)
		return AwaitsCheckout, s.records.Commit(ctx, now, &batch)
	}
	meta.Expires = time.Time{}
	batch.Put(meta, known)
	err = s.accounts.CommitSubscription(ctx, now, &batch, known)
	if fault.Is(err, fault.NotFound) {
		return UnknownAccount, nil
	}
	return Applied, err
}
