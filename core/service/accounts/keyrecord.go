package accounts

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	keyPrefix   = "hw_"
	keyLength   = len(keyPrefix) + 64
	keyKind     = "key"
	keyIDPrefix = "key_"
	keyIDDigits = 16
)

// keyRecord is stored under the key's id, which is the start of its hash. So the key, its id and its tokens find it in one read.
type keyRecord struct {
	Hash    string    `json:"sha256,omitempty"`
	Account string    `json:"account,omitempty"`
	Role    tool.Role `json:"role,omitempty"`
	Created time.Time `json:"created,omitzero"`
	KeyTerms
	LastUsed string `json:"last_used,omitempty"`

	Grants []grant `json:"grants,omitempty"`
	// Issued counts the codes and refreshes of the date IssuedOn.
	Issued   int    `json:"issued,omitzero"`
	IssuedOn string `json:"issued_on,omitempty"`

	// Revoked makes the record a tombstone. It is the key's hash, and every other member is empty.
	Revoked string `json:"revoked_sha256,omitempty"`
}

func isKey(text string) bool { return len(text) == keyLength && strings.HasPrefix(text, keyPrefix) }

// hashKey needs no salt or stretching: keys and tokens are long and random.
func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func sameHash(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func keyID(hash string) string { return keyIDPrefix + hash[:keyIDDigits] }

func keyKey(id string) store.Key { return store.Key{Partition: keyKind + "#" + id, Sort: keyKind} }

func (s *Service) loadKey(ctx context.Context, now time.Time, id string) (keyRecord, store.Meta, error) {
	var record keyRecord
	meta, err := s.records.Load(ctx, now, keyKey(id), &record)
	return record, meta, err
}

// updateKey is a read-modify-write of a key under an optimistic lock. change reports whether there is anything to store.
// It must store nothing for the empty record, which stands for an absent one.
func (s *Service) updateKey(ctx context.Context, now time.Time, id string, change func(*keyRecord) (bool, error)) error {
	return store.Retry(ctx, func() error {
		record, meta, err := s.loadKey(ctx, now, id)
		if err != nil {
			return err
		}
		if changed, err := change(&record); err != nil || !changed {
			return err
		}
		if budget.Of(ctx) != nil {
			// Only the holder of a secret can change a key, so the work goes on its account's bill.
			_, _ = s.Lookup(ctx, now, record.Account)
		}
		var batch store.Batch
		batch.Put(meta, record)
		defer s.keys.drop(id)
		return s.records.Commit(ctx, now, &batch)
	})
}

// admitKey says why the key with this hash does not work, or returns nil.
func (r *keyRecord) admitKey(now time.Time, hash string) error {
	if !sameHash(r.Hash, hash) && !sameHash(r.Revoked, hash) {
		return wrongKey()
	}
	return r.ended(now)
}

// ended refuses a key that was revoked or has expired, and so all of its tokens.
func (r *keyRecord) ended(now time.Time) error {
	switch {
	case r.Revoked != "":
		return fault.New(fault.Unauthorized, "This key was revoked. Use another key of its account, or ask the operator for one.")
	case !r.Expires.IsZero() && !now.Before(r.Expires):
		return fault.New(fault.Unauthorized, "This key expired at %s. Ask its operator for a new one.", r.Expires.Format(time.RFC3339))
	}
	return nil
}

// noteUse records today on a key that was just authenticated. It is best effort: no call fails for it,
// and a write that is lost is tried again once the cache has been refilled.
func (s *Service) noteUse(ctx context.Context, now time.Time, id string) {
	record, cached := s.keys.get(now, id)
	if !cached || record.LastUsed >= date(now) {
		return
	}
	keep := s.keys.expect(now, id)
	record, meta, err := s.loadKey(ctx, now, id)
	if err != nil || record.Hash == "" {
		return
	}
	if record.LastUsed < date(now) {
		record.LastUsed = date(now)
		var batch store.Batch
		batch.Put(meta, record)
		_ = s.records.Commit(ctx, now, &batch)
	}
	keep(record)
}

func (r *keyRecord) info(now time.Time, plan tool.Plan) KeyInfo {
	return KeyInfo{
		ID: keyID(r.Hash), Account: r.Account, Plan: plan, Role: r.Role, Created: r.Created, KeyTerms: r.KeyTerms, LastUsed: r.LastUsed,
		Grants: r.signIns(now),
	}
}

// signIns lists the grants whose tokens work.
func (r *keyRecord) signIns(now time.Time) (grants []GrantInfo) {
	for _, granted := range r.Grants {
		if granted.redeemed() && now.Before(granted.Expires) && r.ended(now) == nil {
			granted.ID = granted.id()
			grants = append(grants, granted.GrantInfo)
		}
	}
	return grants
}
