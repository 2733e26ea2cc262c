package accounts_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func wantRefusal(t *testing.T, err error, code fault.Code, says string) {
	t.Helper()
	wantCode(t, err, code)
	if !strings.Contains(err.Error(), says) {
		t.Errorf("%q does not say %q", err, says)
	}
}

func TestAKeyShowsItsTermsAndLastUseAndSaysHowItEnded(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		service := process(items, private)
		made := newKey(t, service, accounts.KeyRequest{Role: tool.Worker, Agent: " Ada ", Label: "laptop", ExpiresInDays: new(2)})
		next, end := start.Add(24*time.Hour), start.Add(48*time.Hour)
		for _, now := range []time.Time{start, next, start} {
			check(t, charge(t, service, now, identify(t, service, now, made.Key, "")))
		}
		listed, err := service.ListKeys(t.Context(), next, made.Account)
		check(t, err)
		want := accounts.KeyTerms{Agent: "Ada", Label: "laptop", Expires: end}
		if listed[0].KeyTerms != want || listed[0].LastUsed != next.Format(time.DateOnly) {
			t.Errorf("%+v", listed[0])
		}

		identify(t, service, end.Add(-time.Second), made.Key, "")
		_, err = service.Identify(t.Context(), end, made.Key, "")
		wantRefusal(t, err, fault.Unauthorized, "expired")
		_, err = service.RevokeKey(t.Context(), end, made.ID)
		check(t, err)
		_, err = service.Identify(t.Context(), end, made.Key, "")
		wantRefusal(t, err, fault.Unauthorized, "revoked")
		_, err = service.Identify(t.Context(), end.Add(35*24*time.Hour), made.Key, "")
		wantRefusal(t, err, fault.Unauthorized, "not known")
	})
}

func TestBadTermsAreRefused(t *testing.T) {
	service := process(env.SQLite(t), private)
	for says, request := range map[string]accounts.KeyRequest{
		"agent: binds only":       {Agent: "ada"},
		"agent: must name":        {Role: tool.Worker, Agent: " "},
		"agent: must be one line": {Role: tool.Worker, Agent: strings.Repeat("a", 101)},
		"label: must be one line": {Label: "a\nb"},
		"expires_in_days":         {ExpiresInDays: new(0)},
	} {
		_, err := service.CreateKey(t.Context(), start, request)
		wantRefusal(t, err, fault.Invalid, says)
	}
}

func TestNotingAUseNeverRevivesARevokedKey(t *testing.T) {
	items := env.SQLite(t)
	server := process(items, private)
	made := newKey(t, server, accounts.KeyRequest{})
	caller := identify(t, server, start, made.Key, "")
	_, err := process(items, private).RevokeKey(t.Context(), start, made.ID)
	check(t, err)
	check(t, charge(t, server, start, caller))
	_, err = process(items, private).Identify(t.Context(), start, made.Key, "")
	wantRefusal(t, err, fault.Unauthorized, "revoked")
}

// staleReplica has nothing yet, for the reads that allow it to answer.
type staleReplica struct{ store.Items }

func (s staleReplica) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	if store.IsEventual(ctx) {
		return store.Item{}, false, nil
	}
	return s.Items.Get(ctx, now, key)
}

func TestAnUncachedKeyCostsOneReadUnitAndANewOneIsNeverRefused(t *testing.T) {
	items := env.SQLite(t)
	made := newKey(t, process(items, private), accounts.KeyRequest{})
	ctx, meter := store.WithMeter(t.Context())
	_, err := process(items, private).Identify(ctx, start, made.Key, "")
	if reads, writes := meter.Units(); err != nil || reads != 1 || writes != 0 {
		t.Errorf("%d read and %d write units: %v", reads, writes, err)
	}
	identify(t, process(staleReplica{items}, private), start, made.Key, "")
}

func TestAToolsShareLeavesTheRestOfTheQuota(t *testing.T) {
	service, caller := process(env.SQLite(t), accounts.Settings{FreeLimit: new(5)}), tool.Caller{Account: "team"}
	call := tool.Call{Caller: caller, Now: start, Quota: &tool.Quota{}}
	for used := 1; used <= 4; used++ {
		if err := service.Charge(t.Context(), call, 80); err != nil || call.Quota.Used != used || call.Quota.Limit != 5 {
			t.Fatalf("%+v, %v", call.Quota, err)
		}
	}
	err := service.Charge(t.Context(), call, 80)
	wantRefusal(t, err, fault.QuotaExceeded, "4 of today's 5")
	check(t, charge(t, service, start, caller))
}

func TestTheLinkSecretIsMadeOnceAndNeverLeaves(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		service := process(items, private)
		made := newKey(t, service, accounts.KeyRequest{})
		stored := func(service *accounts.Service) []byte {
			secret, err := service.StoredLinkSecret(t.Context(), start, made.Account)
			check(t, err)
			return secret
		}
		if stored(service) != nil {
			t.Error("a read made the secret")
		}
		secret, err := service.LinkSecret(t.Context(), start, made.Account)
		if err != nil || len(secret) != 32 || !bytes.Equal(stored(process(items, private)), secret) {
			t.Fatalf("%x, %v", secret, err)
		}
		var export strings.Builder
		check(t, service.Export(t.Context(), start, made.Account, &export))
		if strings.Contains(export.String(), base64.StdEncoding.EncodeToString(secret)) {
			t.Error("the export holds it")
		}
		_, err = service.Delete(t.Context(), start, made.Account)
		check(t, err)
		_, err = service.LinkSecret(t.Context(), start, made.Account)
		wantCode(t, err, fault.Unauthorized)
	})
}

func TestAnAccountHasOnlySoManyKeys(t *testing.T) {
	service, request := process(env.SQLite(t), private), accounts.KeyRequest{Account: "team"}
	var last accounts.NewKey
	for range accounts.MaxKeys {
		last = newKey(t, service, request)
	}
	_, err := service.CreateKey(t.Context(), start, request)
	wantRefusal(t, err, fault.TooLarge, "Revoke one")
	_, err = service.RevokeKey(t.Context(), start, last.ID)
	check(t, err)
	newKey(t, service, request)
}
