package billing

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
)

// envelope and object hold only fields that every Stripe API version spells alike,
// so the operator's endpoint may be on any.
type envelope struct {
	Type    string         `json:"type"`
	Created int64          `json:"created"`
	Data    jsontext.Value `json:"data"`
}

type data struct {
	Object   object `json:"object"`
	Previous object `json:"previous_attributes"`
}

// object is a Checkout Session or a Subscription.
type object struct {
	ID            string `json:"id"`
	Status        string `json:"status"`
	Account       string `json:"client_reference_id"`
	PaymentLink   string `json:"payment_link"`
	PaymentStatus string `json:"payment_status"`
	Subscription  string `json:"subscription"`
}

const (
	checkoutCompleted   = "checkout.session.completed"
	checkoutPaidLater   = "checkout.session.async_payment_succeeded"
	subscriptionUpdated = "customer.subscription.updated"
	subscriptionDeleted = "customer.subscription.deleted"
)

func notAnEvent(why string) error {
	return fault.New(fault.Invalid, "The body is not a Stripe event: %s.", why)
}

// read returns what an event says about a subscription, or else the outcome that explains why it says nothing.
func read(body []byte, paymentLinkID string) (accounts.Subscription, Outcome, error) {
	var event envelope
	if json.Unmarshal(body, &event) != nil || event.Type == "" {
		return accounts.Subscription{}, "", notAnEvent("it must be a JSON object with a type")
	}
	isCheckout := event.Type == checkoutCompleted || event.Type == checkoutPaidLater
	if !isCheckout && event.Type != subscriptionUpdated && event.Type != subscriptionDeleted {
		return accounts.Subscription{}, OtherEvent, nil
	}
	var payload data
	if json.Unmarshal(event.Data, &payload) != nil {
		return accounts.Subscription{}, "", notAnEvent("data.object does not fit its type")
	}
	if isCheckout {
		news, outcome := readCheckout(payload.Object, paymentLinkID)
		return news, outcome, nil
	}
	news := accounts.Subscription{ID: payload.Object.ID}
	status := payload.Object.Status
	switch {
	case news.ID == "":
		return accounts.Subscription{}, "", notAnEvent("data.object has no id")
	case event.Type == subscriptionDeleted || status == "canceled" || status == "incomplete_expired":
		news.Ended = true
	case slices.Contains([]string{"active", "trialing", "past_due", "unpaid", "paused"}, status):
		news.ChangedAt, news.Changes = event.Created, []accounts.StatusChange{{From: payload.Previous.Status, To: status}}
	default:
		// "incomplete" comes only before the first payment, which the checkout reports.
		return accounts.Subscription{}, NothingNew, nil
	}
	return news, "", nil
}

func readCheckout(session object, paymentLinkID string) (accounts.Subscription, Outcome) {
	switch {
	case session.PaymentLink != paymentLinkID:
		return accounts.Subscription{}, OtherProduct
	// A trial or a full discount, which only the operator can offer, needs no payment.
	case session.PaymentStatus != "paid" && session.PaymentStatus != "no_payment_required":
		return accounts.Subscription{}, Unpaid
	case session.Subscription == "":
		return accounts.Subscription{}, NoSubscription
	case accounts.CheckID(session.Account) != nil:
		return accounts.Subscription{}, UnknownAccount
	}
	return accounts.Subscription{ID: session.Subscription, Account: session.Account}, ""
}
