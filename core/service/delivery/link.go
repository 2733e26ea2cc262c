package delivery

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

// LinkPrefix is the path under which links are served.
const LinkPrefix = "/a/"

const (
	macBytes = 16
	maxToken = 300
)

// Strict refuses a second spelling of the same bytes.
var linkEncoding = base64.RawURLEncoding.Strict()

// LinkSecrets has each account's key for links. No agent or receiver knows it, as they do the webhooks' signing secret.
type LinkSecrets interface {
	// LinkSecret makes it on first use. StoredLinkSecret writes nothing, and gives nil for an account that has none.
	LinkSecret(ctx context.Context, now time.Time, account string) ([]byte, error)
	StoredLinkSecret(ctx context.Context, now time.Time, account string) ([]byte, error)
}

// Link is all that a token stands for: one step of one log entry.
type Link struct {
	Account, Entry string
	Step           int
}

// Token is the same each time, so every attempt at a delivery has the same body.
func (q Link) Token(secret []byte) string {
	payload := []byte(q.Entry + " " + strconv.Itoa(q.Step) + " " + q.Account)
	mac := hmac.New(sha256.New, secret)
	mac.Write(payload)
	return linkEncoding.EncodeToString(append(payload, mac.Sum(nil)[:macBytes]...))
}

// UnknownLink is the refusal of a token that we did not make.
func UnknownLink() error {
	return fault.New(fault.NotFound, "This is not an answer link of this service. Check that all of it was copied.")
}

// ReadLink checks a token's signature, and returns what it stands for.
func ReadLink(ctx context.Context, now time.Time, secrets LinkSecrets, token string) (Link, error) {
	raw, err := linkEncoding.DecodeString(token[:min(len(token), maxToken)])
	if err != nil || len(raw) <= macBytes {
		return Link{}, UnknownLink()
	}
	parts := strings.SplitN(string(raw[:len(raw)-macBytes]), " ", 3)
	if len(parts) < 3 {
		return Link{}, UnknownLink()
	}
	question := Link{Entry: parts[0], Account: parts[2]}
	question.Step, _ = strconv.Atoi(parts[1]) // Any other text fails the signature.
	secret, err := secrets.StoredLinkSecret(ctx, now, question.Account)
	if err != nil {
		return Link{}, fmt.Errorf("read the account's link secret: %w", err)
	}
	if len(secret) == 0 || !hmac.Equal([]byte(question.Token(secret)), []byte(token)) {
		return Link{}, UnknownLink()
	}
	return question, nil
}
