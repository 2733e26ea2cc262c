package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// The bounds on keys.
const (
	MaxKeys    = 1000
	maxKeyText = 100
	maxKeyDays = 3650
	// revokedFor is how long a revoked key is still told from an unknown one.
	revokedFor = 35 * day
)

var keyIDForm = text.Pattern(`^key_[0-9a-f]{16}$`)

// KeyRequest says what key to make. The zero value is a supervisor key of a new free account.
type KeyRequest struct {
	// Account is made if it does not exist. Empty means a new one with a random id.
	Account string
	// Plan is a new account's plan. For an existing account it must be empty or the plan that it has.
	Plan tool.Plan
	Role tool.Role
	// Agent binds a worker key to one agent. Label is for the operator's own eyes.
	Agent, Label string
	// ExpiresInDays is the key's life. Nil means for good.
	ExpiresInDays *int

	// key is the key itself, where it is not to be random.
	key string
	// notAfter is the latest that it may expire, and limit how many keys the account may have. Zero means no bound but MaxKeys.
	notAfter time.Time
	limit    int
}

// NewKey is the only place where a key is ever shown.
type NewKey struct {
	Key           string    `json:"key"`
	ID            string    `json:"id"`
	Account       string    `json:"account"`
	Plan          tool.Plan `json:"plan"`
	Role          tool.Role `json:"role"`
	SigningSecret string    `json:"signing_secret"`
	KeyTerms
}

// KeyTerms are the optional things that a key was made with.
type KeyTerms struct {
	Agent   string    `json:"agent,omitempty"`
	Label   string    `json:"label,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// KeyInfo describes a key without giving it away.
type KeyInfo struct {
	ID      string    `json:"id"`
	Account string    `json:"account"`
	Plan    tool.Plan `json:"plan"`
	Role    tool.Role `json:"role"`
	Created time.Time `json:"created"`
	KeyTerms
	// LastUsed is the UTC date of the key's last metered call.
	LastUsed string      `json:"last_used,omitempty"`
	Grants   []GrantInfo `json:"grants"`
}

func (r KeyRequest) check() error {
	var fields []fault.Field
	if err := CheckID(r.Account); err != nil {
		fields = fault.From(err).Fields
	}
	if err := checkPlan(r.Account, r.Plan); r.Plan != "" && err != nil {
		fields = append(fields, fault.From(err).Fields...)
	}
	if r.Role != tool.Supervisor && r.Role != tool.Worker {
		fields = append(fields, fault.Field{Path: "role", Message: "must be supervisor or worker"})
	}
	if r.Agent != "" && r.Role != tool.Worker {
		fields = append(fields, fault.Field{Path: "agent", Message: "binds only a key whose role is worker"})
	}
	if r.Agent != "" && task.NameKey(r.Agent) == "" {
		fields = append(fields, fault.Field{Path: "agent", Message: "must name an agent"})
	}
	for _, given := range [][2]string{{"agent", r.Agent}, {"label", r.Label}} {
		if utf8.RuneCountInString(given[1]) > maxKeyText || text.Line(given[1]) != given[1] {
			fields = append(fields, fault.Field{Path: given[0],
				Message: fmt.Sprintf("must be one line of at most %d characters", maxKeyText)})
		}
	}
	if days := r.ExpiresInDays; days != nil && (*days < 1 || *days > maxKeyDays) {
		fields = append(fields, fault.Field{Path: "expires_in_days", Message: fmt.Sprintf("must be from 1 to %d", maxKeyDays)})
	}
	if len(fields) > 0 {
		return fault.OfFields(fault.Invalid, fields)
	}
	return nil
}

// CreateKey makes a key, and its account if need be. It never changes an account's plan.
func (s *Service) CreateKey(ctx context.Context, now time.Time, request KeyRequest) (NewKey, error) {
	request.Account = cmp.Or(request.Account, "acc_"+strings.ToLower(rand.Text()[:16]))
	request.Role = cmp.Or(request.Role, tool.Supervisor)
	if err := request.check(); err != nil {
		return NewKey{}, err
	}
	terms := KeyTerms{Agent: strings.TrimSpace(request.Agent), Label: strings.TrimSpace(request.Label)}
	if request.ExpiresInDays != nil {
		terms.Expires = wholeSeconds(now).AddDate(0, 0, *request.ExpiresInDays)
	}
	if !request.notAfter.IsZero() && (terms.Expires.IsZero() || terms.Expires.After(request.notAfter)) {
		terms.Expires = request.notAfter
	}
	var made NewKey
	err := store.Retry(ctx, func() error {
		var batch store.Batch
		owner, err := s.ownerOfNewKey(ctx, now, &batch, request)
		if err != nil {
			return err
		}
		key := cmp.Or(request.key, keyPrefix+hex.EncodeToString(random256()))
		hash := hashKey(key)
		made = NewKey{
			Key: key, ID: keyID(hash), Account: request.Account, Plan: owner.plan(), Role: request.Role,
			SigningSecret: owner.Secret, KeyTerms: terms,
		}
		record := keyRecord{Hash: hash, Account: request.Account, Role: request.Role, Created: wholeSeconds(now), KeyTerms: terms}
		batch.Put(store.Meta{Key: keyKey(made.ID)}, record)
		batch.Put(store.Meta{Key: linkKey(request.Account, keyKey(made.ID))}, keyKey(made.ID))
		return s.records.Commit(ctx, now, &batch)
	})
	return made, err
}

// ownerOfNewKey makes the batch create the requested account, or depend on its still being there.
func (s *Service) ownerOfNewKey(ctx context.Context, now time.Time, batch *store.Batch, request KeyRequest) (*account, error) {
	record, meta, err := s.load(ctx, now, request.Account)
	switch {
	case err != nil:
		return nil, err
	case !meta.Found():
		return s.create(ctx, now, batch, request.Account, request.Plan)
	case request.Plan != "" && request.Plan != record.plan():
		return nil, fault.At(fault.Conflict, "plan",
			"account %q is on %s, and a new key does not change that; leave the plan out, or first run `handoffwatch keys plan %s %s`",
			request.Account, record.plan(), request.Account, request.Plan)
	}
	limit := cmp.Or(request.limit, MaxKeys)
	links := store.Query{Partition: meta.Partition, Prefix: linkKind + "#" + keyKind + "#", Limit: limit}
	keys, err := s.records.Query(ctx, now, links)
	if len(keys) == limit {
		return nil, fault.New(fault.TooLarge, "An account can have at most %d keys. Revoke one first.", limit)
	}
	batch.Check(meta)
	return record, err
}

// ListKeys lists the keys of an account, or with an empty id those of every account: by account, then oldest first.
func (s *Service) ListKeys(ctx context.Context, now time.Time, id string) ([]KeyInfo, error) {
	owners, err := s.describe(ctx, now, id)
	if err != nil {
		return nil, err
	}
	var keys []KeyInfo
	for _, owner := range owners {
		err := s.eachLink(ctx, now, owner.Account, keyKind+"#", func(_, target store.Key) error {
			var record keyRecord
			meta, err := s.records.Load(ctx, now, target, &record)
			if err == nil && meta.Found() {
				keys = append(keys, record.info(now, owner.Plan))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(keys, func(a, b KeyInfo) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return keys, nil
}
