package billing

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v85/webhook"

	"handoffwatch/core/fault"
)

func (s *Service) verify(ctx context.Context, now time.Time, body []byte, header string) error {
	if header == "" {
		return fault.At(fault.Invalid, "Stripe-Signature", "is missing; only Stripe calls this route")
	}
	secret, err := s.secret(ctx)
	secret = strings.TrimSpace(secret)
	if err == nil && secret == "" {
		// Anyone can sign with an empty secret.
		err = errors.New("the Stripe webhook secret is empty")
	}
	if err != nil {
		return &fault.Error{Code: fault.Unavailable, Message: "The Stripe webhook secret cannot be read. Send the event again later.",
			Cause: err}
	}
	// The library would judge the age by the machine's clock, not the service's.
	if webhook.ValidatePayloadIgnoringTolerance(body, header, secret) != nil {
		return fault.At(fault.Invalid, "Stripe-Signature",
			"does not match the body; check that the deployment has this endpoint's signing secret")
	}
	if now.Sub(signedAt(header)).Abs() > webhook.DefaultTolerance {
		return fault.At(fault.Invalid, "Stripe-Signature", "was made more than %.0f seconds from now", webhook.DefaultTolerance.Seconds())
	}
	return nil
}

// signedAt returns the header's last time, since that is the one which the library verifies.
func signedAt(header string) time.Time {
	var seconds int64
	for pair := range strings.SplitSeq(header, ",") {
		if text, found := strings.CutPrefix(pair, "t="); found {
			seconds, _ = strconv.ParseInt(text, 10, 64) // The library has refused one that does not parse.
		}
	}
	return time.Unix(seconds, 0)
}
