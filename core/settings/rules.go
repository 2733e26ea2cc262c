package settings

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// The highest count, and the highest number of bytes, that can be set.
const (
	MaxLimit       = 1_000_000_000
	MaxStoredBytes = 1_000_000_000_000
)

// rules are what a check tag can name. None quotes the value, which may be a secret in the wrong place.
var rules = map[string]func(string) error{
	"count":       upTo(MaxLimit, "a whole number"),
	"bytes":       upTo(MaxStoredBytes, "a whole number of bytes"),
	"url":         CheckURL,
	"link":        checkPaymentLink,
	"link_id":     matching(`^plink_.`, "the payment link's id, which starts with plink_"),
	"email":       checkEmail,
	"host":        matching(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]+$`, "a host name in lower case, such as watch.example.com"),
	"certificate": matching(`^arn:[a-z-]+:acm:[a-z0-9-]+:\d{12}:certificate/[\w-]+$`, "the ARN of an ACM certificate"),
	"zone":        matching(`^Z[A-Z0-9]+$`, "a Route 53 zone's id, which starts with Z"),
}

var checkTable = matching(`^(arn:.+:table/)?[\w.-]{3,}$`, "a DynamoDB table's name: 3 or more letters, digits, dots, dashes or underscores")

func upTo(most int64, what string) func(string) error {
	return func(text string) error {
		if number, err := strconv.ParseInt(text, 10, 64); err != nil || number < 1 || number > most {
			return fmt.Errorf("must be %s from 1 to %d", what, most)
		}
		return nil
	}
}

// matching compiles its pattern only when it is used, so that a cold start pays for no other.
func matching(pattern, what string) func(string) error {
	return func(text string) error {
		if !regexp.MustCompile(pattern).MatchString(text) {
			return errors.New("must be " + what)
		}
		return nil
	}
}

// CheckURL refuses what is not an http or https URL.
func CheckURL(raw string) error {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("must be a URL, such as https://example.com/")
	}
	return nil
}

func checkPaymentLink(raw string) error {
	if CheckURL(raw) != nil || !strings.HasPrefix(raw, "https://") {
		return errors.New("must be an https URL, such as https://buy.stripe.com/abc123")
	}
	return nil
}

func checkEmail(address string) error {
	parsed, err := mail.ParseAddress(address)
	if err != nil || parsed.Address != address {
		return errors.New("must be one e-mail address, such as ops@example.com")
	}
	return nil
}

func checkSecretID(id string) error {
	if strings.HasPrefix(id, "whsec_") {
		return errors.New("must name a secret in Secrets Manager, not hold the secret itself")
	}
	return nil
}
