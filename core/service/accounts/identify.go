package accounts

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

func wrongKey() error {
	return fault.New(fault.Unauthorized, "This key is not known. Check that it was copied whole: "+
		"it is %s and 64 more characters.", keyPrefix)
}

func deleted() error {
	return fault.New(fault.Unauthorized, "This account has been deleted, and its keys no longer work.")
}

// Identify says who holds a key or an access token, from a cache at most 30 seconds old. With no key, the
// caller is keyless on a public deployment. A wrong key is never taken for none.
func (s *Service) Identify(ctx context.Context, now time.Time, key, address string) (tool.Caller, error) {
	if key == "" {
		if !s.settings.Public {
			return tool.Caller{}, fault.New(fault.Unauthorized,
				"This deployment needs a key, sent as \"Authorization: Bearer KEY\". "+
					"Its operator makes one with `handoffwatch keys create`.")
		}
		return tool.Caller{Plan: tool.Free, Role: tool.Supervisor, Address: address}, nil
	}
	record, admitted, err := s.authenticate(ctx, now, key)
	if err != nil {
		return tool.Caller{}, err
	}
	caller, err := s.Lookup(store.Eventually(ctx), now, record.Account)
	if fault.Is(err, fault.Unauthorized) {
		caller, err = s.Lookup(ctx, now, record.Account) // The account may be too new for the cheaper read.
	}
	if err != nil {
		return tool.Caller{}, err
	}
	caller.KeyID, caller.Role, caller.Agent = keyID(record.Hash), record.Role, record.Agent
	caller.Audience, caller.GrantID, caller.Address = admitted.audience, admitted.grantID, address
	return caller, nil
}

// authenticate returns the record of a key, or of the key behind an access token, and what the token was issued under.
func (s *Service) authenticate(ctx context.Context, now time.Time, credential string) (keyRecord, admission, error) {
	hash := hashKey(credential)
	id, isToken := keyIDOf(credential, accessPrefix)
	if !isToken && !isKey(credential) {
		return keyRecord{}, admission{}, wrongKey()
	}
	if !isToken {
		id = keyID(hash)
	}
	admit := func(record keyRecord) (admission, error) {
		if isToken {
			return record.admitToken(now, hash)
		}
		return admission{}, record.admitKey(now, hash)
	}
	if record, found := s.keys.get(now, id); found {
		if admitted, err := admit(record); err == nil {
			return record, admitted, nil
		}
	}
	// An eventually consistent read costs half as much, but may not have a key or a token that was just made.
	record, err := s.cacheKey(store.Eventually(ctx), now, id)
	if err != nil {
		return keyRecord{}, admission{}, err
	}
	if admitted, err := admit(record); err == nil || record.ended(now) != nil {
		return record, admitted, err
	}
	record, err = s.cacheKey(ctx, now, id)
	if err != nil {
		return keyRecord{}, admission{}, err
	}
	admitted, err := admit(record)
	return record, admitted, err
}

// Stands reports whether a key still works, and with a grant's id whether that does too. It may answer from the cache.
func (s *Service) Stands(ctx context.Context, now time.Time, id, grantID string) (bool, error) {
	stands := func(record keyRecord) bool {
		granted := slices.ContainsFunc(record.signIns(now), func(g GrantInfo) bool { return g.ID == grantID })
		return record.Hash != "" && record.ended(now) == nil && (grantID == "" || granted)
	}
	if record, cached := s.keys.get(now, id); cached && stands(record) {
		return true, nil
	}
	record, err := s.cacheKey(ctx, now, id)
	return err == nil && stands(record), err
}

// cacheKey reads a key's record, and caches it if it is there.
func (s *Service) cacheKey(ctx context.Context, now time.Time, id string) (keyRecord, error) {
	keep := s.keys.expect(now, id)
	record, meta, err := s.loadKey(ctx, now, id)
	if err == nil && meta.Found() {
		keep(record)
	}
	return record, err
}

// Lookup reads an account as a supervisor, from a cache at most 30 seconds old.
// Like Fresh, it puts the context's work on that account's bill, so a caller must first have proved that it may.
func (s *Service) Lookup(ctx context.Context, now time.Time, id string) (tool.Caller, error) {
	if record, found := s.accounts.get(now, id); found {
		s.bill(ctx, now, id, record)
		return s.callerOf(now, id, record), nil
	}
	caller, _, err := s.Fresh(ctx, now, id)
	return caller, err
}

// Fresh reads an account as a supervisor, and refreshes the cache. One that has been deleted is
// Unauthorized. Batch.Check of the Meta keeps a write from outliving the account or its plan.
func (s *Service) Fresh(ctx context.Context, now time.Time, id string) (tool.Caller, store.Meta, error) {
	record, meta, err := s.refresh(ctx, now, id)
	if err != nil {
		return tool.Caller{}, meta, err
	}
	return s.callerOf(now, id, record), meta, nil
}

func (s *Service) refresh(ctx context.Context, now time.Time, id string) (*account, store.Meta, error) {
	keep := s.accounts.expect(now, id)
	record, meta, err := s.load(ctx, now, id)
	if err != nil {
		return nil, meta, err
	}
	if !meta.Found() {
		s.accounts.drop(id)
		s.bill(ctx, now, id, nil)
		return nil, meta, deleted()
	}
	keep(record)
	s.bill(ctx, now, id, record)
	return record, meta, nil
}

// Local returns the command line's built-in account, and makes it if it is not there.
func (s *Service) Local(ctx context.Context, now time.Time) (tool.Caller, error) {
	var caller tool.Caller
	err := store.Retry(ctx, func() (err error) {
		caller, err = s.Lookup(ctx, now, LocalID)
		if !fault.Is(err, fault.Unauthorized) {
			return err
		}
		var batch store.Batch
		record, err := s.create(ctx, now, &batch, LocalID, tool.Pro)
		if err != nil {
			return err
		}
		caller = s.callerOf(now, LocalID, record)
		return s.records.Commit(ctx, now, &batch)
	})
	caller.Local = err == nil
	return caller, err
}
