// Package settings declares what an operator can choose, once. The stack's settings file, the Lambdas'
// environment, the flags of serve and every check follow from the tags of Settings.
package settings

import (
	"errors"
	"slices"
	"strings"
)

// Settings are an operator's choices. The zero value is a private deployment with the defaults.
//
// A field is a bool, a string, or a pointer to an int or an int64, for which nil means the default. Its tags are:
//
//   - json: its name in the settings file. free_limit is also --free-limit and HANDOFFWATCH_FREE_LIMIT.
//   - check: the name of its rule, in rules.go.
//   - default: what WithDefaults gives it.
//   - help: its line in `serve --help`, with the name of its value in braces.
//   - only: "stack" if it shapes only AWS's resources, and so has no flag or variable.
type Settings struct {
	Public bool `json:"public" help:"Take calls with no key, and issue free keys (default: only on a loopback address)"`

	FreeLimit *int `json:"free_limit" check:"count" default:"500" help:"Allow {N} calls a UTC day on the free plan"`
	ProLimit  *int `json:"pro_limit" check:"count" default:"50000" help:"Allow {N} calls a UTC day on Pro"`

	FreeStoredBytes *int64 `json:"free_stored_bytes" check:"bytes" default:"10000000" help:"Let a free account keep {N} bytes"`
	ProStoredBytes  *int64 `json:"pro_stored_bytes" check:"bytes" default:"1000000000" help:"Let a Pro account keep {N} bytes"`

	// The budgets are in millionths of a dollar a day, so their defaults are $0.30 and $7.30 a month.
	FreeBudget *int `json:"free_budget" check:"count" default:"10000" help:"Let a free account cost {N} millionths of a dollar a day"`
	ProBudget  *int `json:"pro_budget" check:"count" default:"240000" help:"Let a Pro account cost {N} millionths of a dollar a day"`

	PageURL string `json:"page_url" check:"url" help:"{URL} of the page, where keyless callers are sent for a key"`

	// StripePaymentLink and StripePaymentLinkID, both or neither, turn on the paid upgrade.
	StripePaymentLink   string `json:"stripe_payment_link" check:"link" help:"{URL} of the Stripe payment link for Pro"`
	StripePaymentLinkID string `json:"stripe_payment_link_id" check:"link_id" help:"{ID} of that link (plink_...)"`
	// StripePortalLink is the sign-in page of Stripe's customer portal.
	StripePortalLink string `json:"stripe_portal_link" check:"url" help:"{URL} of Stripe's customer portal, where a customer cancels"`

	// RateLimit and BurstLimit throttle each route, in requests a second. The burst's default is twice the rate.
	RateLimit  *int `json:"rate_limit" check:"count" default:"100" only:"stack"`
	BurstLimit *int `json:"burst_limit" check:"count" only:"stack"`
	// DocumentRateLimit throttles each route that serves everyone the same, in place of RateLimit.
	DocumentRateLimit *int `json:"document_rate_limit" check:"count" default:"5" only:"stack"`
	// WorkerConcurrency is the most workers that run at once. A new AWS account may run only 10 Lambdas in all.
	WorkerConcurrency *int `json:"worker_concurrency" default:"4" only:"stack"`
	// AlarmEmail is subscribed to the alarms.
	AlarmEmail string `json:"alarm_email" check:"email" only:"stack"`
	// LogRetentionDays is one of the periods that CloudWatch offers, which the stack checks.
	LogRetentionDays *int `json:"log_retention_days" default:"30" only:"stack"`
	// Domain serves the API under a name of the operator's. It needs CertificateARN, HostedZoneID or both.
	Domain string `json:"domain" check:"host" only:"stack"`
	// CertificateARN is an ACM certificate for Domain. Without it, one is issued through HostedZoneID.
	CertificateARN string `json:"certificate_arn" check:"certificate" only:"stack"`
	// HostedZoneID is the Route 53 zone that gets Domain's record. Without it, the operator adds the record.
	HostedZoneID string `json:"hosted_zone_id" check:"zone" only:"stack"`
}

// Default is what holds where the operator chose nothing.
var Default = Settings{}.WithDefaults()

// WithDefaults returns a copy in which every setting that has a default has a value.
func (s Settings) WithDefaults() Settings {
	for _, field := range s.Fields() {
		if fallback := field.tag.Get("default"); fallback != "" && field.Text() == "" {
			if err := field.set(fallback); err != nil {
				panic("settings: the default of " + field.Name + " " + err.Error())
			}
		}
	}
	return s
}

// The variables through which the stack tells a Lambda of its resources.
const (
	TableName      = "TABLE_NAME"
	QueueURL       = "QUEUE_URL"
	PublicURL      = "HANDOFFWATCH_PUBLIC_URL"
	StripeSecretID = "HANDOFFWATCH_STRIPE_SECRET_ARN"
)

// Lambda is what a deployed function is told: the operator's settings, and the stack's resources. Only Table is required.
type Lambda struct {
	Settings
	Table string
	// QueueURL is where the sweep function puts due work.
	QueueURL string
	// PublicURL is the deployment's address, with no slash at the end, for answer links and OAuth.
	PublicURL string
	// StripeSecretID names the Secrets Manager secret that holds the webhook's signing secret.
	StripeSecretID string
}

// Read takes a Lambda's settings from its environment. Its error names every bad one, and quotes no value.
func Read(getenv func(string) string) (Lambda, error) {
	var l Lambda
	var problems []error
	resource := func(variable string, check func(string) error) string {
		value := strings.TrimSpace(getenv(variable))
		if value != "" || variable == TableName {
			problems = append(problems, Named(variable, check(value)))
		}
		return value
	}
	l.Table = resource(TableName, checkTable)
	l.QueueURL = resource(QueueURL, CheckURL)
	l.PublicURL = strings.TrimRight(resource(PublicURL, CheckURL), "/")
	l.StripeSecretID = resource(StripeSecretID, checkSecretID)
	for _, field := range l.ServiceFields() {
		if value := strings.TrimSpace(getenv(field.Variable())); value != "" {
			problems = append(problems, Named(field.Variable(), field.set(value)))
		}
	}
	return l, errors.Join(problems...)
}

// BillingIsWhole reports whether the payment link, its id and a webhook's secret are all given, or none.
// With only some of them, customers would pay and get nothing.
func (s Settings) BillingIsWhole(secret string) bool {
	parts := []string{s.StripePaymentLink, s.StripePaymentLinkID, secret}
	return !slices.Contains(parts, "") || strings.Join(parts, "") == ""
}

// CheckBilling is for the function that takes Stripe's events.
func (l Lambda) CheckBilling() error {
	if !l.BillingIsWhole(l.StripeSecretID) {
		return errors.New("HANDOFFWATCH_STRIPE_PAYMENT_LINK_ID, " + StripeSecretID +
			" and HANDOFFWATCH_STRIPE_PAYMENT_LINK: set all three or none")
	}
	return nil
}
