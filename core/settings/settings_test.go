package settings_test

import (
	"reflect"
	"strings"
	"testing"

	"handoffwatch/core/settings"
)

func read(env map[string]string) (settings.Lambda, error) {
	return settings.Read(func(name string) string { return env[name] })
}

func TestATableAloneGivesAPrivateDeployment(t *testing.T) {
	got, err := read(map[string]string{"TABLE_NAME": "boards"})
	if err != nil || got != (settings.Lambda{Table: "boards"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEverySettingIsRead(t *testing.T) {
	got, err := read(map[string]string{
		settings.TableName:                    "boards",
		settings.QueueURL:                     "https://sqs.example.com/1/work",
		"HANDOFFWATCH_PUBLIC":                 " true ",
		"HANDOFFWATCH_FREE_LIMIT":             "7",
		"HANDOFFWATCH_PRO_LIMIT":              "70",
		"HANDOFFWATCH_PAGE_URL":               "https://watch.example.com/",
		"HANDOFFWATCH_STRIPE_PAYMENT_LINK":    "https://buy.stripe.com/abc",
		"HANDOFFWATCH_STRIPE_PAYMENT_LINK_ID": "plink_1",
		settings.StripeSecretID:               "stripe",
		settings.PublicURL:                    "https://watch.example.com/",
		"HANDOFFWATCH_PRO_BUDGET":             "9",
		"HANDOFFWATCH_FREE_STORED_BYTES":      "5000",
		"HANDOFFWATCH_PRO_STORED_BYTES":       "5000000000",
	})
	want := settings.Lambda{
		Table: "boards", QueueURL: "https://sqs.example.com/1/work", StripeSecretID: "stripe", PublicURL: "https://watch.example.com",
		Settings: settings.Settings{
			Public: true, FreeLimit: new(7), ProLimit: new(70), PageURL: "https://watch.example.com/",
			StripePaymentLink: "https://buy.stripe.com/abc", StripePaymentLinkID: "plink_1",
			ProBudget: new(9), FreeStoredBytes: new(int64(5000)), ProStoredBytes: new(int64(5_000_000_000)),
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEveryBadSettingIsNamedAndNoneIsQuoted(t *testing.T) {
	bad := map[string]string{
		settings.TableName:                    "my table",
		settings.QueueURL:                     "work-queue",
		"HANDOFFWATCH_PUBLIC":                 "maybe",
		"HANDOFFWATCH_FREE_LIMIT":             "-5",
		"HANDOFFWATCH_PRO_LIMIT":              "many",
		"HANDOFFWATCH_PAGE_URL":               "watch.example.org",
		"HANDOFFWATCH_STRIPE_PAYMENT_LINK":    "http://buy.stripe.com/abc",
		"HANDOFFWATCH_STRIPE_PAYMENT_LINK_ID": "price_1",
		settings.StripeSecretID:               "whsec_pasted",
		settings.PublicURL:                    "example.net",
		"HANDOFFWATCH_PRO_BUDGET":             "1.5",
		"HANDOFFWATCH_FREE_STORED_BYTES":      "10 MB",
		"HANDOFFWATCH_PRO_STORED_BYTES":       "-1",
	}
	_, err := read(bad)
	if err == nil {
		t.Fatal("accepted")
	}
	for name, value := range bad {
		if !strings.Contains(err.Error(), name+": ") || strings.Contains(err.Error(), value) {
			t.Errorf("%s=%s gave:\n%v", name, value, err)
		}
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	got, err := read(map[string]string{
		"HANDOFFWATCH_STRIPE_PAYMENT_LINK_ID": "plink_1", "HANDOFFWATCH_STRIPE_PAYMENT_LINK": "https://buy.stripe.com/abc",
	})
	if err == nil || !strings.Contains(err.Error(), settings.TableName) {
		t.Errorf("got %v", err)
	}
	if err := got.CheckBilling(); err == nil || !strings.Contains(err.Error(), settings.StripeSecretID) {
		t.Errorf("got %v", err)
	}
}

// A mistake in a new field's tags shows here, and not at an operator's start.
func TestEveryFieldIsDeclaredWhole(t *testing.T) {
	filled := settings.Settings{}.WithDefaults()
	for _, field := range filled.ServiceFields() {
		if field.Name == "" || field.Help() == "" || reflect.ValueOf(field.Pointer()).IsNil() {
			t.Errorf("%q needs a name, a line of help and, for a number, a default", field.Name)
		}
	}
	for _, field := range filled.Fields() {
		switch value := field.Pointer().(type) {
		case *bool, *int, *int64:
			if err := field.Check(); err != nil {
				t.Errorf("the default of %s %v", field.Name, err)
			}
		case *string:
			*value = "\x00"
			if field.Check() == nil {
				t.Errorf("%s takes any text", field.Name)
			}
		default:
			t.Errorf("%s is a %T, which no flag can hold", field.Name, value)
		}
	}
}

func TestAChoiceOutlastsTheDefaults(t *testing.T) {
	got := settings.Settings{FreeLimit: new(7)}.WithDefaults()
	if *got.FreeLimit != 7 || *got.ProLimit != 50_000 || *settings.Default.FreeLimit != 500 || got.BurstLimit != nil {
		t.Errorf("got %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("boards", "true", "500", "https://buy.stripe.com/abc")
	f.Add("", "yes", "0", "https://")
	f.Fuzz(func(t *testing.T, table, public, limit, link string) {
		got, err := read(map[string]string{
			settings.TableName:                 table,
			"HANDOFFWATCH_PUBLIC":              public,
			"HANDOFFWATCH_FREE_LIMIT":          limit,
			"HANDOFFWATCH_STRIPE_PAYMENT_LINK": link,
		})
		if free := *got.WithDefaults().FreeLimit; err == nil && (got.Table == "" || free < 1 || free > settings.MaxLimit) {
			t.Fatalf("accepted %+v", got)
		}
	})
}
