package accounts

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"

	"handoffwatch/core/text"
)

// LocalID is the command line's built-in account. It is always on Pro, and is made on first use.
const LocalID = "local"

// oldSecretFor is how long the secret before a rotation goes on signing.
const oldSecretFor = 24 * time.Hour

// account is the stored record. Its plan is derived from Granted and Paying, so a cancellation cannot end a grant.
type account struct {
	Created time.Time `json:"created"`
	// Granted says that the operator gave Pro.
	Granted bool `json:"granted,omitzero"`
	// Paying lists the subscriptions that pay for Pro.
	Paying []string `json:"paying,omitempty"`
	// PastDue says of each of those since when it is past due, in Unix seconds, or 0 if it is not.
	PastDue     map[string]int64 `json:"past_due,omitempty"`
	PlanChanges int              `json:"plan_changes,omitzero"`

	Secret         string    `json:"signing_secret"`
	OldSecret      string    `json:"old_signing_secret,omitempty"`
	OldSecretUntil time.Time `json:"old_signing_secret_until,omitzero"`

	// ProEnded is the date on which the account last lost Pro.
	ProEnded  string    `json:"pro_ended,omitempty"`
	Overdraft overdraft `json:"overdraft,omitzero"`

	// Budgets are by task.NameKey.
	Budgets map[string]agentBudget `json:"budgets,omitempty"`
}

func accountKey(id string) store.Key { return store.AccountKey(id, "account") }

func (a *account) plan() tool.Plan {
	if a.Granted || len(a.Paying) > 0 {
		return tool.Pro
	}
	return tool.Free
}

// notePlan records a change from the plan that the account had before.
func (a *account) notePlan(now time.Time, before tool.Plan) {
	if a.plan() == before {
		return
	}
	a.PlanChanges++
	if before == tool.Pro {
		a.ProEnded = date(now)
	}
}

// callerOf is an account as a supervisor.
func (s *Service) callerOf(now time.Time, id string, a *account) tool.Caller {
	caller := tool.Caller{
		Account: id, Plan: a.plan(), PlanChanges: a.PlanChanges, Role: tool.Supervisor,
		StoredLimit: *s.settings.FreeStoredBytes, SigningSecrets: []string{a.Secret}, Paused: a.paused(now),
	}
	if caller.Plan == tool.Pro {
		caller.StoredLimit = *s.settings.ProStoredBytes
	}
	// Today's overdraft may have been lifted by an upgrade. Due work learns of one that stands from its Ration.
	if on := a.Overdraft.On; !on.IsZero() && on.Before(startOfDay(now)) {
		caller.RefusedUntil = on.Add(day)
	}
	if now.Before(a.OldSecretUntil) {
		caller.SigningSecrets = append(caller.SigningSecrets, a.OldSecret)
	}
	return caller
}

// idForm is within what Stripe keeps as a client_reference_id: it silently drops anything else.
// The length is checked apart, because a counted repeat is slow to compile and every cold start would pay.
var idForm = text.Pattern(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// CheckID refuses what cannot be an account's id. It never quotes the text, which may be a key given by mistake.
func CheckID(id string) error {
	switch {
	case strings.HasPrefix(id, keyPrefix):
		return fault.At(fault.Invalid, "account",
			"starts with %s, as only a key does; `handoffwatch keys list` shows each key's account", keyPrefix)
	case len(id) > 64 || !idForm().MatchString(id):
		return fault.At(fault.Invalid, "account",
			"must be 1 to 64 letters, digits, dashes or underscores, and start with a letter or digit")
	}
	return nil
}

func notFound(id string) error {
	return fault.New(fault.NotFound, "There is no account %q. `handoffwatch accounts list` shows those that exist.", id)
}

func random256() []byte {
	bits := make([]byte, 32)
	rand.Read(bits)
	return bits
}

// newSecret is in the form that Standard Webhooks libraries take.
func newSecret() string { return "whsec_" + base64.StdEncoding.EncodeToString(random256()) }

func wholeSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// load reads an account as it stands now. An absent one is empty, and its Meta is not Found.
func (s *Service) load(ctx context.Context, now time.Time, id string) (*account, store.Meta, error) {
	record := &account{}
	meta, err := s.records.Load(ctx, now, accountKey(id), record)
	if err != nil {
		return record, meta, err
	}
	return record, meta, s.dropLapsed(ctx, now, record)
}

// create adds a new account to a batch. The caller has read that it is absent.
func (s *Service) create(ctx context.Context, now time.Time, batch *store.Batch, id string, plan tool.Plan) (*account, error) {
	listed, err := s.records.Load(ctx, now, directoryKey(id), nil)
	if err != nil {
		return nil, err
	}
	if listed.Found() {
		// Either a concurrent call has just created it, or a deletion is unfinished and has left records behind.
		made, err := store.Await(ctx, func() (bool, error) {
			_, meta, err := s.load(ctx, now, id)
			return meta.Found(), err
		})
		if err != nil {
			return nil, err
		}
		if made {
			return nil, store.Fault(store.ErrConflict)
		}
		return nil, fault.New(fault.Conflict,
			"The deletion of account %q has not finished. Run `handoffwatch accounts delete %s` again first.", id, id)
	}
	record := &account{Created: wholeSeconds(now), Granted: plan == tool.Pro || id == LocalID, Secret: newSecret()}
	batch.Put(store.Meta{Key: accountKey(id)}, record)
	batch.Put(listed, struct{}{})
	return record, nil
}

// save commits a changed account with the rest of a batch. before is its plan as it was read.
func (s *Service) save(ctx context.Context, now time.Time, batch *store.Batch, meta store.Meta, record *account, before tool.Plan) error {
	record.notePlan(now, before)
	if before == tool.Free && record.plan() == tool.Pro {
		resume, err := s.records.Load(ctx, now, store.ResumeKey(meta.Account()), nil)
		if err != nil {
			return err
		}
		resume.Due = now
		batch.Put(resume, struct{}{})
	}
	if !now.Before(record.OldSecretUntil) {
		record.OldSecret, record.OldSecretUntil = "", time.Time{}
	}
	batch.Put(meta, record)
	// Invalidate the cache after an error too: the write may have landed.
	defer s.accounts.drop(meta.Account())
	return s.records.Commit(ctx, now, batch)
}

// update is a read-modify-write of an account under an optimistic lock. change reports whether there is anything to store.
func (s *Service) update(ctx context.Context, now time.Time, id string, change func(*account) (bool, error)) (*account, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	if id == LocalID {
		if _, err := s.Local(ctx, now); err != nil {
			return nil, err
		}
	}
	var result *account
	err := store.Retry(ctx, func() error {
		record, meta, err := s.load(ctx, now, id)
		if err != nil {
			return err
		}
		if !meta.Found() {
			return notFound(id)
		}
		result = record
		before := record.plan()
		changed, err := change(record)
		if err != nil || !changed {
			return err
		}
		return s.save(ctx, now, &store.Batch{}, meta, record, before)
	})
	return result, err
}

// Rotation is the outcome of RotateSecret.
type Rotation struct {
	Account       string `json:"account"`
	SigningSecret string `json:"signing_secret"`
	// OldSecretUntil is when the secret before this one stops signing.
	OldSecretUntil time.Time `json:"old_secret_until"`
}

// RotateSecret gives an account a new signing secret. The one before it also signs for 24 hours; any older one stops.
func (s *Service) RotateSecret(ctx context.Context, now time.Time, id string) (Rotation, error) {
	rotation := Rotation{Account: id, SigningSecret: newSecret(), OldSecretUntil: wholeSeconds(now.Add(oldSecretFor))}
	_, err := s.update(ctx, now, id, func(record *account) (bool, error) {
		record.OldSecret, record.OldSecretUntil = record.Secret, rotation.OldSecretUntil
		record.Secret = rotation.SigningSecret
		return true, nil
	})
	return rotation, err
}
