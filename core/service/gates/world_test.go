package gates_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

type object = map[string]any

// world is the service on a real store, with one account and a clock that stands still.
type world struct {
	t        *testing.T
	records  store.Records
	accounts *accounts.Service
	tools    []tool.Tool
	caller   tool.Caller
	now      time.Time
}

func newWorld(t *testing.T, items store.Items) *world {
	t.Helper()
	w := &world{t: t, records: store.Records{Items: items}, now: env.Start}
	w.accounts = accounts.New(w.records, accounts.Settings{})
	w.tools = gates.New(w.records, w.accounts, board.New(w.records, w.accounts)).Tools()
	key, err := w.accounts.CreateKey(t.Context(), w.now, accounts.KeyRequest{Plan: tool.Pro})
	w.must(err)
	w.caller, err = w.accounts.Identify(t.Context(), w.now, key.Key, "")
	w.must(err)
	return w
}

func eachWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	env.EachStore(t, func(t *testing.T, items store.Items) { test(t, newWorld(t, items)) })
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) refused(err error, code fault.Code, words string) {
	w.t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		w.t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func call[R any](w *world, name string, arguments, changes object) (R, error) {
	var none R
	maps.Copy(arguments, changes)
	raw, err := json.Marshal(arguments)
	if err != nil {
		return none, err
	}
	parsed, err := args.Parse(raw)
	if err != nil {
		return none, err
	}
	for _, declared := range w.tools {
		if declared.Name != name {
			continue
		}
		run, err := declared.Prepare(w.t.Context(), tool.Call{Caller: w.caller, Now: w.now}, parsed, false)
		if err != nil {
			return none, err
		}
		result, err := run(w.t.Context())
		if typed, ok := result.(*R); err == nil && ok {
			return *typed, nil
		}
		return none, err
	}
	return none, fmt.Errorf("no tool %s", name)
}

func (w *world) evidence(changes object) (gates.EvidenceResult, error) {
	return call[gates.EvidenceResult](w, "check_evidence", object{
		"handoff_id": "h1", "target": "crm", "artifact": object{"a": 1}, "required_facts": []string{}, "facts": []object{},
	}, changes)
}

func (w *world) verify(changes object) (gates.VerifyResult, error) {
	return call[gates.VerifyResult](w, "verify_done", object{
		"task_id": "A", "gate_globs": []string{}, "commits": []object{{"sha": "1", "paths": []string{"a.go"}}},
		"required_suites": []string{}, "suites": []object{},
	}, changes)
}

func (w *world) stamp(stage string, changes object) (gates.StampResult, error) {
	return call[gates.StampResult](w, "stamp_stage",
		object{"branch": "main", "iteration": "A", "stage": stage, "run_id": "run-" + stage}, changes)
}

func (w *world) stampAll(stages ...string) {
	w.t.Helper()
	for _, stage := range stages {
		_, err := w.stamp(stage, nil)
		w.must(err)
	}
}

// items returns what the account has stored of a kind.
func (w *world) items(kind string) []store.Item {
	w.t.Helper()
	items, err := w.records.Query(w.t.Context(), w.now,
		store.Query{Partition: store.AccountPartition(w.caller.Account), Prefix: kind + "#"})
	w.must(err)
	return items
}

// race runs n calls at once.
func (w *world) race(n int, do func(i int) error) {
	w.t.Helper()
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = do(i) })
	}
	group.Wait()
	w.must(errors.Join(errs...))
}

// unwritable is a real store whose commits fail while down is set.
type unwritable struct {
	store.Items
	down bool
}

func (u *unwritable) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	if u.down {
		return errors.New("disk full")
	}
	return u.Items.Commit(ctx, now, writes)
}
