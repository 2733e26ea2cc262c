package page_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
)

type object = map[string]any

// site is the whole service on SQLite, behind a gateway that a test can hold up or break.
type site struct {
	t   *testing.T
	url string
	app *app.App
	// handler is what lies behind the gateway.
	handler http.Handler
	// data is the store's folder.
	data  string
	clock env.Clock
	held  sync.RWMutex
	// broken is the prefix of the paths that the gateway answers with 502, if any.
	broken atomic.Pointer[string]
}

func newSite(t *testing.T, settings accounts.Settings) *site {
	return newSiteWith(t, settings, (*app.App).Handler)
}

func newSiteWith(t *testing.T, settings accounts.Settings, serve func(*app.App) http.Handler) *site {
	s := &site{t: t}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			s.held.RLock()
			defer s.held.RUnlock()
		}
		if prefix := s.broken.Load(); prefix != nil && strings.HasPrefix(r.URL.Path, *prefix) {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
			return
		}
		s.handler.ServeHTTP(w, r)
	}))
	s.url = "http://" + server.Listener.Addr().String()
	s.data = t.TempDir()
	items, err := sqlite.Open(t.Context(), s.data)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = items.Close() })
	s.app = app.New(app.Config{Items: items, Clock: s.clock.Now, Accounts: settings, AllowLocalURLs: true, PublicURL: s.url})
	s.handler = serve(s.app)
	server.Start()
	t.Cleanup(server.Close)
	return s
}

func (s *site) newKey(plan tool.Plan) string {
	s.t.Helper()
	made, err := s.app.Accounts.CreateKey(s.t.Context(), s.clock.Now(), accounts.KeyRequest{Account: "team-" + string(plan), Plan: plan})
	if err != nil {
		s.t.Fatal(err)
	}
	return made.Key
}

func (s *site) call(key, name string, arguments object) (result any) {
	s.t.Helper()
	body, err := json.Marshal(arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	caller, err := s.app.Accounts.Identify(s.t.Context(), s.clock.Now(), key, "")
	if err == nil {
		result, err = s.app.Table.Call(s.t.Context(), caller, name, body)
	}
	if err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
	return result
}

// post is call over HTTP, where the bytes are charged too.
func (s *site) post(key, name string, arguments object) {
	s.t.Helper()
	body, err := json.Marshal(arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	request := httptest.NewRequest(http.MethodPost, s.url+"/v1/"+name, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	if s.handler.ServeHTTP(reply, request); reply.Code != http.StatusOK {
		s.t.Fatalf("%s: %s", name, reply.Body)
	}
}

// receiver answers every webhook with a status, and passes on its body.
func receiver(t *testing.T, status int) (url string, bodies <-chan string) {
	arrived := make(chan string, 200)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived <- string(body)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return server.URL, arrived
}

func row(id, title, assignee string, idleMinutes int) object {
	return object{"id": id, "title": title, "status": "in_progress", "assignee": assignee, "idle_minutes": idleMinutes}
}

// busyWeek plays an invented week of a Pro team, which ends with a task on each rung, and returns its key.
func (s *site) busyWeek() string {
	key := s.newKey(tool.Pro)
	hook, _ := receiver(s.t, http.StatusOK)
	routed := func(tasks []object, backup any) object {
		return object{"board": "checkout", "tasks": tasks, "backup_agent": backup, "webhooks": object{"*": hook}, "person_webhook": hook}
	}
	agents := []string{"builder", "reviewer", "builder", "docs-bot", "tester"}
	for day, stuck := range []int{2, 4, 1, 5, 3, 2} {
		for hour := range 4 + day%2 {
			var tasks []object
			for n := range stuck {
				task := row(fmt.Sprintf("OLD-%d%d", day, n), "Earlier work", agents[(day+n)%len(agents)], 70+60*hour)
				if hour > n%4+day%2 || hour == 3+day%2 {
					task["status"] = "done"
				}
				tasks = append(tasks, task)
			}
			for n, agent := range agents {
				tasks = append(tasks, row(fmt.Sprintf("OK-%d%d", day, n), "Going well", agent, 5))
			}
			s.call(key, "watch", routed(tasks, "fixer"))
			s.clock.Advance(time.Hour)
		}
		s.clock.Set(env.Start.Add(time.Duration(day+1) * 24 * time.Hour))
	}
	s.call(key, "verify_done", object{
		"board": "checkout", "task_id": "PAY-198", "gate_globs": []string{"ci/*"}, "required_suites": []string{"unit"},
		"commits": []object{{"sha": strings.Repeat("a", 40), "paths": []string{"ci/lint.yml", "pay/refund.go"}}},
		"suites":  []object{{"name": "unit", "log_sha256": strings.Repeat("b", 64), "results": object{"TestRefund": "pass"}}},
	})
	for hour := range 3 {
		s.clock.Advance(time.Hour)
		migration := row("PAY-207", "Migrate saved cards to the new vault", "builder", 70+60*hour)
		migration["backup"] = "fixer"
		webhooks := row("PAY-212", "Retry failed refund webhooks", "tester", 25)
		webhooks["failures"] = 3 + hour
		tasks := []object{migration, webhooks, row("PAY-215", "Review the tax rounding change", "reviewer", 1+40*hour),
			{"id": "PAY-216", "title": "Release", "assignee": "docs-bot", "blocked_by": []string{"PAY-207"}, "idle_minutes": 5}}
		for n := range 9 {
			tasks = append(tasks, row(fmt.Sprint("PAY-3", n), "Going well", "docs-bot", 5))
		}
		s.call(key, "watch", routed(tasks, nil))
	}
	s.call(key, "watch", object{"board": "docs site", "tasks": []object{
		row("DOC-1", "Guide", "docs-bot", 5), row("DOC-2", "Search", "builder", 9), {"id": "DOC-3"},
	}})
	s.call(key, "check_in", object{"board": "checkout", "agent": "docs-bot"})
	s.call(key, "check_in", object{"board": "checkout", "agent": "tester", "state": "idle"})
	s.clock.Advance(4 * time.Minute)
	return key
}
