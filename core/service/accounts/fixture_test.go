package accounts_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

var start = env.Start

// flaky is a real store that counts its requests, and fails them from a given one on.
type flaky struct {
	store.Items
	requests, failFrom atomic.Int64
}

func (f *flaky) request() error {
	if number, from := f.requests.Add(1), f.failFrom.Load(); from > 0 && number >= from {
		return errors.New("connection refused")
	}
	return nil
}

func (f *flaky) failAfter(requests int64) { f.failFrom.Store(f.requests.Load() + requests + 1) }

func (f *flaky) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	if err := f.request(); err != nil {
		return store.Item{}, false, err
	}
	return f.Items.Get(ctx, now, key)
}

func (f *flaky) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	if err := f.request(); err != nil {
		return nil, err
	}
	return f.Items.Query(ctx, now, query)
}

func (f *flaky) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	if err := f.request(); err != nil {
		return err
	}
	return f.Items.Commit(ctx, now, writes)
}

func (f *flaky) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	if err := f.request(); err != nil {
		return store.Item{}, err
	}
	return f.Items.Add(ctx, now, key, addition)
}

// process is a Service with a cache of its own, as each Lambda has.
func process(items store.Items, settings accounts.Settings) *accounts.Service {
	return accounts.New(store.Records{Items: items}, settings)
}

var (
	private = accounts.Settings{}
	public  = accounts.Settings{Public: true}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v (cause: %v)", err, errors.Unwrap(err))
	}
}

func wantCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want the code %s", err, code)
	}
}

func newKey(t *testing.T, service *accounts.Service, request accounts.KeyRequest) accounts.NewKey {
	t.Helper()
	made, err := service.CreateKey(t.Context(), start, request)
	check(t, err)
	return made
}

func identify(t *testing.T, service *accounts.Service, now time.Time, key, address string) tool.Caller {
	t.Helper()
	caller, err := service.Identify(t.Context(), now, key, address)
	check(t, err)
	return caller
}

func usage(t *testing.T, service *accounts.Service, now time.Time, caller tool.Caller) *accounts.Usage {
	t.Helper()
	run, err := service.Tools()[0].Prepare(t.Context(), tool.Call{Caller: caller, Now: now}, &args.Object{}, false)
	check(t, err)
	result, err := run(t.Context())
	check(t, err)
	typed, ok := result.(*accounts.Usage)
	if !ok {
		t.Fatalf("usage returned a %T", result)
	}
	return typed
}

func charge(t *testing.T, service *accounts.Service, now time.Time, caller tool.Caller) error {
	return service.Charge(t.Context(), tool.Call{Caller: caller, Now: now, Quota: &tool.Quota{}}, 0)
}
