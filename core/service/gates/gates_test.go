package gates

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

type object = map[string]any

// watchedItems is a real store whose commits can be counted, refused or overtaken.
type watchedItems struct {
	store.Items
	commits      atomic.Int32
	beforeCommit func() error
}

func (w *watchedItems) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	w.commits.Add(1)
	if hook := w.beforeCommit; hook != nil {
		if err := hook(); err != nil {
			return err
		}
	}
	return w.Items.Commit(ctx, now, writes)
}

func storeDown() error { return errors.New("the disk is gone") }

type fixture struct {
	*testing.T
	items    *watchedItems
	records  store.Records
	accounts *accounts.Service
	caller   tool.Caller
	now      time.Time
}

func newFixture(t *testing.T, items store.Items) *fixture {
	t.Helper()
	f := &fixture{T: t, items: &watchedItems{Items: items}, now: env.Start}
	f.records = store.Records{Items: f.items}
	f.accounts = accounts.New(f.records, accounts.Settings{})
	f.signIn(accounts.KeyRequest{})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) signIn(request accounts.KeyRequest) {
	f.Helper()
	key, err := f.accounts.CreateKey(f.Context(), f.now, request)
	f.must(err)
	f.caller, err = f.accounts.Identify(f.Context(), f.now, key.Key, "")
	f.must(err)
	f.items.commits.Store(0)
}

func (f *fixture) try(name string, arguments object) (any, error) {
	body, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	parsed, err := args.Parse(body)
	if err != nil {
		return nil, err
	}
	tools := New(f.records, f.accounts, nil).Tools()
	called := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })]
	run, err := called.Prepare(f.Context(), tool.Call{Caller: f.caller, Now: f.now}, parsed, false)
	if err != nil {
		return nil, err
	}
	return run(f.Context())
}

func call[T any](f *fixture, name string, arguments object) *T {
	f.Helper()
	result, err := f.try(name, arguments)
	f.must(err)
	typed, _ := result.(*T)
	return typed
}

// refuses checks that a call fails with a code and names exactly these fields.
func (f *fixture) refuses(name string, arguments object, code fault.Code, paths ...string) {
	f.Helper()
	_, err := f.try(name, arguments)
	if !fault.Is(err, code) {
		f.Fatalf("%s: got %v, want %s", name, err, code)
	}
	var named []string
	for _, field := range fault.From(err).Fields {
		named = append(named, field.Path)
	}
	if !slices.Equal(slices.Sorted(slices.Values(named)), slices.Sorted(slices.Values(paths))) {
		f.Errorf("%s: %v; want the fields %q", name, err, paths)
	}
}

func TestEachGateIsOpenToItsOwnCallers(t *testing.T) {
	supervisors := []string{"save_contract", EvidenceTool, VerifyTool}
	for _, declared := range New(store.Records{}, nil, nil).Tools() {
		supervisor := slices.Contains(supervisors, declared.Name)
		if declared.Supervisor != supervisor || declared.NeedsKey != (supervisor || declared.Name == StampTool) || declared.Set != tool.Gates {
			t.Errorf("%s is open to the wrong callers", declared.Name)
		}
	}
}

func TestCheckReadyReadsItsArguments(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	got := call[Readiness](f, "check_ready", object{"requestText": "Improve it", "judgment": object{"Risk": "HIGH", "size": "low"}})
	if got.Route != readiness.Escalate || len(got.Warnings) != 1 || got.Warnings[0].Path != "judgment.size" {
		t.Errorf("%+v", got)
	}
	f.refuses("check_ready", object{"request_text": " ", "judgment": object{"risk": "huge"}, "operator_override": "maybe"},
		fault.Invalid, "request_text", "judgment.risk", "operator_override")
	f.refuses("check_ready", object{"request_text": string(slices.Repeat([]byte("x"), readiness.MaxCharacters+1))},
		fault.TooLarge, "request_text")
}

func TestAQuestionComesWithItsHomework(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	asked := object{"class": "intent", "question": "Which?", "options": []string{"a", "b"}, "recommendation": "a", "evidence": "e",
		"settled_by": "docs/a.md"}
	if got := call[Routed](f, "route_question", asked); got.To != "lead" {
		t.Errorf("%+v", got)
	}
	f.refuses("route_question", object{}, fault.Invalid, "class", "question", "options", "recommendation", "evidence")
	asked["options"], asked["evidence"] = []any{"a", " ", object{}}, []string{"e"}
	f.refuses("route_question", asked, fault.Invalid, "options[1]", "options[2]", "evidence")
}
