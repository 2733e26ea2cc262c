package stack

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/go-json-experiment/json"

	"handoffwatch/core/settings"
	"handoffwatch/core/text"
)

// Settings are an operator's choices, whose fields package settings describes. The zero value is a private deployment with the defaults.
type Settings settings.Settings

var retentions = map[int]awslogs.RetentionDays{
	1: awslogs.RetentionDays_ONE_DAY, 3: awslogs.RetentionDays_THREE_DAYS, 7: awslogs.RetentionDays_ONE_WEEK,
	14: awslogs.RetentionDays_TWO_WEEKS, 30: awslogs.RetentionDays_ONE_MONTH, 60: awslogs.RetentionDays_TWO_MONTHS,
	90: awslogs.RetentionDays_THREE_MONTHS, 180: awslogs.RetentionDays_SIX_MONTHS, 365: awslogs.RetentionDays_ONE_YEAR,
	731: awslogs.RetentionDays_TWO_YEARS,
}

// ParseSettings reads a settings file. A misspelt name is an error, not a silent default.
func ParseSettings(data []byte) (Settings, error) {
	var s Settings
	data, err := text.Narrow(data)
	if err != nil {
		return s, errors.New("the settings are cut off")
	}
	err = json.Unmarshal(data, &s, json.RejectUnknownMembers(true))
	if bad, ok := errors.AsType[*json.SemanticError](err); ok && bad.JSONPointer != "" {
		name := bad.JSONPointer.LastToken()
		if errors.Is(err, json.ErrUnknownName) {
			return s, fmt.Errorf("%s: no such setting; docs/deploy.md lists them", name)
		}
		forms := map[reflect.Kind]string{
			reflect.Bool: "true or false, without quotes", reflect.String: "text in quotes",
			reflect.Int: "a whole number, without quotes", reflect.Int64: "a whole number, without quotes",
		}
		return s, fmt.Errorf("%s: must be %s", name, forms[bad.GoType.Kind()])
	}
	if err != nil {
		return s, fmt.Errorf("the settings must be one JSON object: %w", err)
	}
	return s, s.Check()
}

// Check names every bad setting. A value that is only known at deploy time, a CDK token, passes.
func (s Settings) Check() error {
	var problems []error
	for _, field := range (*settings.Settings)(&s).Fields() {
		if !strings.Contains(field.Text(), "${Token[") {
			problems = append(problems, settings.Named(field.Name, field.Check()))
		}
	}
	if s.LogRetentionDays != nil && retentions[*s.LogRetentionDays] == "" {
		problems = append(problems, fmt.Errorf("log_retention_days: must be one of %v", slices.Sorted(maps.Keys(retentions))))
	}
	if n := s.WorkerConcurrency; n != nil && (*n < 2 || *n > 1000) {
		problems = append(problems, errors.New("worker_concurrency: must be from 2 to 1000"))
	}
	needs := func(name, value, other, otherValue string) {
		if value != "" && otherValue == "" {
			problems = append(problems, fmt.Errorf("%s: also needs %s", name, other))
		}
	}
	needs("stripe_payment_link", s.StripePaymentLink, "stripe_payment_link_id", s.StripePaymentLinkID)
	needs("stripe_payment_link_id", s.StripePaymentLinkID, "stripe_payment_link", s.StripePaymentLink)
	needs("domain", s.Domain, "certificate_arn or hosted_zone_id", s.CertificateARN+s.HostedZoneID)
	needs("certificate_arn", s.CertificateARN, "domain", s.Domain)
	needs("hosted_zone_id", s.HostedZoneID, "domain", s.Domain)
	return errors.Join(problems...)
}

func (s Settings) withDefaults() settings.Settings { return settings.Settings(s).WithDefaults() }
