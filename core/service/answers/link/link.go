// Package link makes and reads the signed tokens of answer links.
package link

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/fault"
)

// Prefix is the path under which links are served.
const Prefix = "/a/"

const (
	macBytes = 16
	maxToken = 300
)

// Strict refuses a second spelling of the same bytes.
var encoding = base64.RawURLEncoding.Strict()

// Secrets has each account's key for links. No agent or receiver knows it, as they do the webhooks' signing secret.
type Secrets interface {
	// LinkSecret makes it on first use. StoredLinkSecret writes nothing, and gives nil for an account that has none.
	LinkSecret(ctx context.Context, now time.Time, account string) ([]byte, error)
	StoredLinkSecret(ctx context.Context, now time.Time, account string) ([]byte, error)
}

// Question is all that a token stands for: one step of one log entry.
type Question struct {
	Account, Entry string
	Step           int
}

// Token is the same each time, so every attempt at a delivery has the same body.
func (q Question) Token(secret []byte) string {
	payload := []byte(q.Entry + " " + strconv.Itoa(q.Step) + " " + q.Account)
	mac := hmac.New(sha256.New, secret)
	mac.Write(payload)
	return encoding.EncodeToString(append(payload, mac.Sum(nil)[:macBytes]...))
}

// Unknown is the refusal of a token that we did not make.
func Unknown() error {
	return fault.New(fault.NotFound, "This is not an answer link of this service. Check that all of it was copied.")
}

// Read checks a token's signature, and returns what it stands for.
func Read(ctx context.Context, now time.Time, secrets Secrets, token string) (Question, error) {
	raw, err := encoding.DecodeString(token[:min(len(token), maxToken)])
	if err != nil || len(raw) <= macBytes {
		return Question{}, Unknown()
	}
	parts := strings.SplitN(string(raw[:len(raw)-macBytes]), " ", 3)
	if len(parts) < 3 {
		return Question{}, Unknown()
	}
	question := Question{Entry: parts[0], Account: parts[2]}
	question.Step, _ = strconv.Atoi(parts[1]) // Any other text fails the signature.
	secret, err := secrets.StoredLinkSecret(ctx, now, question.Account)
	if err != nil {
		return Question{}, fmt.Errorf("read the account's link secret: %w", err)
	}
	if len(secret) == 0 || !hmac.Equal([]byte(question.Token(secret)), []byte(token)) {
		return Question{}, Unknown()
	}
	return question, nil
}
