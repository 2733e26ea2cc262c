package app_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// site is the whole service on a public deployment, with a clock to move.
type site struct {
	*app.App
	handler http.Handler
	clock   *env.Clock
}

func open(config app.Config) *site {
	s := &site{clock: new(env.Clock)}
	config.Clock, config.Accounts.Public, config.AllowLocalURLs = s.clock.Now, true, true
	s.App = app.New(config)
	s.handler = s.Handler()
	return s
}

func (s *site) key(t testing.TB, request accounts.KeyRequest) accounts.NewKey {
	t.Helper()
	made, err := s.Accounts.CreateKey(t.Context(), s.clock.Now(), request)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

var pro = accounts.KeyRequest{Plan: tool.Pro}

// post sends a body to a path, with a key unless that is empty.
func (s *site) post(path, key, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	s.handler.ServeHTTP(reply, request)
	return reply
}

// result decodes a reply that must be a success.
func result[T any](t testing.TB, reply *httptest.ResponseRecorder) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code != http.StatusOK {
		t.Fatalf("status %d, error %v: %.500s", reply.Code, err, reply.Body)
	}
	return value
}

type sample struct{ tool, arguments string }

// samples are a good call of every tool at env.Start, in an order that gives the later ones
// something to return. Every board, task, branch and id is called name, and free text is text.
func samples(t testing.TB, name, text string) []sample {
	t.Helper()
	all := []sample{
		{"save_contract", `{"request_id": NAME, "source": {"kind": "issue", "repo": NAME, "issue_number": 7}, "request_text": TEXT,
			"handoff": {"leaf_id": "a", "title": TEXT, "goal": TEXT, "done_criteria_markdown": TEXT, "board": NAME, "task_id": NAME}}`},
		{"schedule", `{"board": NAME, "every_minutes": 5, "backup_agent": "cy", "nudges_before_reassign": 0}`},
		{"watch", `{"board": NAME, "unheard_of": 1, "tasks": [{"id": NAME, "title": TEXT, "assignee": "ada", "idle_minutes": 90},
			{"id": "waits", "assignee": "bo", "blocked_by": [NAME]},
			{"id": "nobody's", "status": "blocked"}, {"id": "odd", "status": "odd"}]}`},
		{"check_in", `{"board": NAME, "agent": "ada", "state": "idle", "note": TEXT}`},
		{"answer", `{"board": NAME, "task_id": NAME, "choice": "give", "to": "dee", "note": TEXT}`},
		{"snooze", `{"board": NAME, "task_id": NAME, "minutes": 5}`},
		{"snooze", `{"board": NAME, "task_id": NAME, "minutes": 0}`},
		{"check_ready", `{"request_text": TEXT}`},
		{"find_contract", `{"repo": NAME, "issue_number": 7}`},
		{"check_dispatch", `{"agent": "dee", "measured_at": NOW, "usage": [{"window": "five_hour", "used_pct": 90, "resets_at": LATER}]}`},
		{"route_question", `{"class": "design", "question": TEXT, "options": ["a", "b"], "recommendation": "a", "evidence": TEXT}`},
		{"check_evidence", `{"handoff_id": NAME, "target": "crm", "artifact": TEXT, "required_facts": ["slot"],
			"board": NAME, "task_id": NAME,
			"facts": [{"name": "slot", "value": 1, "source": "calendar", "captured_at": NOW, "expires_at": LATER}]}`},
		{"verify_done", `{"board": NAME, "task_id": NAME, "gate_globs": ["gates/*"], "required_suites": ["unit"], "suites": [],
			"commits": [{"sha": "0123456789012345678901234567890123456789", "paths": ["gates/lint.sh", TEXT], "new_exemptions": []}]}`},
		{"stamp_stage", `{"branch": NAME, "iteration": NAME, "stage": "scope", "run_id": TEXT}`},
		{"actions", `{"limit": 1}`},
		{"actions", `{"board": NAME}`},
		{"report", `{}`},
		{"boards", `{}`},
		{"usage", `{}`},
		{"schedule", `{"board": NAME, "every_minutes": 5, "paused": true, "source": {"url": SOURCE}}`},
		{"watch_source", `{"board": NAME}`},
		{"forget", `{"board": NAME}`},
	}
	quote := func(value any) string {
		quoted, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return string(quoted)
	}
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"id": "read", "title": %s, "assignee": "ada", "idle_minutes": 90}]`, quote(text))
	}))
	t.Cleanup(source.Close)
	fill := strings.NewReplacer("SOURCE", quote(source.URL),
		"NAME", quote(name), "TEXT", quote(text), "NOW", quote(env.Start), "LATER", quote(env.Start.Add(time.Hour)))
	covered := map[string]bool{}
	for i := range all {
		all[i].arguments, covered[all[i].tool] = fill.Replace(all[i].arguments), true
	}
	for _, declared := range app.Declarations() {
		if !covered[declared.Name] {
			t.Fatalf("%s needs a sample", declared.Name)
		}
	}
	return all
}

var errOutage = errors.New("the store's own words")

// tapped is a real store that shows each request's keys to a test first, which may fail it.
type tapped struct {
	store.Items
	mutex sync.Mutex
	tap   func(store.Key) error
}

func (s *tapped) listen(tap func(store.Key) error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tap = tap
}

func (s *tapped) show(key store.Key) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.tap == nil {
		return nil
	}
	return s.tap(key)
}

func (s *tapped) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	if err := s.show(key); err != nil {
		return store.Item{}, false, err
	}
	return s.Items.Get(ctx, now, key)
}

func (s *tapped) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	if err := s.show(store.Key{Partition: query.Partition, Sort: query.Prefix}); err != nil {
		return nil, err
	}
	return s.Items.Query(ctx, now, query)
}

func (s *tapped) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	for _, write := range writes {
		if err := s.show(write.Item.Key); err != nil {
			return err
		}
	}
	return s.Items.Commit(ctx, now, writes)
}

func (s *tapped) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	if err := s.show(key); err != nil {
		return store.Item{}, err
	}
	return s.Items.Add(ctx, now, key, addition)
}

// board is a list of count tasks, of which one in every stalled is idle for too long.
func board(count, stalled int, status string) string {
	rows := make([]string, count)
	for i := range rows {
		idle := 5 * time.Minute
		if i%stalled == 0 {
			idle = 90 * time.Minute
		}
		rows[i] = fmt.Sprintf(`{"id":"T-%d","title":"Carry out job number %d","status":%q,"assignedTo":"agent%d","updatedAt":%q}`,
			i, i, status, i%20, env.Start.Add(-idle).Format(time.RFC3339))
	}
	return "[" + strings.Join(rows, ",") + "]"
}
