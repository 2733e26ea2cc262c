package accounts

import (
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/store"
)

// Revoked is a key that was ended, or the key of a grant that was.
type Revoked struct {
	KeyInfo
	// Grant is the one that was ended. The key then still works.
	Grant   *GrantInfo `json:"grant,omitzero"`
	Revoked bool       `json:"revoked"`
}

// IDOf returns a key's id. Any other text is taken for an id already.
func IDOf(keyOrID string) string {
	id := strings.TrimSpace(keyOrID)
	if strings.HasPrefix(id, keyPrefix) {
		return keyID(hashKey(id))
	}
	return id
}

func noSuchKey() error {
	return fault.New(fault.NotFound, "There is no such key or grant: it is mistyped, or already revoked. "+
		"`handoffwatch keys list` shows those that work.")
}

// Revoke ends a key or a grant of an account. With no account, it may be any account's.
func (s *Service) Revoke(ctx context.Context, now time.Time, account, keyOrID string) (*Revoked, error) {
	id := IDOf(keyOrID)
	if !strings.HasPrefix(id, grantIDPrefix) {
		key, err := s.revokeKey(ctx, now, account, id)
		return &Revoked{KeyInfo: key, Revoked: true}, err
	}
	keys, err := s.ListKeys(ctx, now, account)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if at := slices.IndexFunc(key.Grants, func(g GrantInfo) bool { return g.ID == id }); at >= 0 {
			ended := key.Grants[at]
			key.Grants = slices.Delete(key.Grants, at, at+1)
			return &Revoked{key, &ended, true}, s.endGrant(ctx, now, key.ID, func(g grant) bool { return g.id() == id })
		}
	}
	return nil, noSuchKey()
}

// RevokeToken ends the grant of a refresh token or an access token, if it is that client's. Any other text changes nothing.
// A client that is named must be the grant's; one that names none has proved enough by holding the token.
func (s *Service) RevokeToken(ctx context.Context, now time.Time, clientID, token string) error {
	id, isToken := keyIDOf(token, refreshPrefix)
	if !isToken {
		id, isToken = keyIDOf(token, accessPrefix)
	}
	if !isToken {
		return nil
	}
	return s.endGrant(ctx, now, id, func(g grant) bool {
		isAccess := slices.ContainsFunc(g.Access, func(access accessToken) bool { return sameHash(access.Hash, hashToken(token)) })
		return (isAccess || sameHash(g.Family, hashToken(familyOf(token)))) && (clientID == "" || clientID == g.ClientID)
	})
}

func (s *Service) endGrant(ctx context.Context, now time.Time, id string, matches func(grant) bool) error {
	return s.updateKey(ctx, now, id, func(record *keyRecord) (bool, error) {
		before := len(record.Grants)
		record.Grants = slices.DeleteFunc(record.Grants, matches)
		return len(record.Grants) < before, nil
	})
}

// RevokeKey ends a key of any account, and its grants, given itself or its id. Other processes stop honouring them within 30 seconds.
func (s *Service) RevokeKey(ctx context.Context, now time.Time, keyOrID string) (KeyInfo, error) {
	return s.revokeKey(ctx, now, "", IDOf(keyOrID))
}

func (s *Service) revokeKey(ctx context.Context, now time.Time, account, id string) (KeyInfo, error) {
	if !keyIDForm().MatchString(id) {
		return KeyInfo{}, fault.At(fault.Invalid, "key",
			"must be a key (%s...), or an id (key_... or grant_...) that `handoffwatch keys list` shows", keyPrefix)
	}
	defer s.keys.drop(id)
	var revoked KeyInfo
	err := store.Retry(ctx, func() error {
		record, meta, err := s.loadKey(ctx, now, id)
		if err != nil {
			return err
		}
		if !meta.Found() || record.Revoked != "" || account != "" && record.Account != account {
			return noSuchKey()
		}
		owner, _, err := s.load(ctx, now, record.Account)
		if err != nil {
			return err
		}
		revoked = record.info(now, owner.plan())
		var batch store.Batch
		meta.Expires = now.Add(revokedFor)
		batch.Put(meta, keyRecord{Revoked: record.Hash})
		batch.Delete(store.Meta{Key: linkKey(record.Account, meta.Key), Version: store.Always})
		return s.records.Commit(ctx, now, &batch)
	})
	return revoked, err
}
