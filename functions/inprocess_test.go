package functions_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/outbound/source"
	"handoffwatch/core/settings"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/sweeper"
	"handoffwatch/functions/internal/web"
	"handoffwatch/scripts/test/env"
)

// inProcess is the functions' own handlers, with the two things that no setting can change: the clock and the way out.
type inProcess struct {
	tools, sweep, worker host.Handler
}

// newInProcess records its requests under the name of the function whose role they must fit.
func (d *deployment) newInProcess(t *testing.T, function string, clock func() time.Time, client *http.Client) inProcess {
	t.Helper()
	deployed := settings.Lambda{Table: d.deployed.Replace("${Table}"), QueueURL: d.aws.QueueURL(), PublicURL: apiURL}
	h := host.New(deployed, d.aws.Config(function), io.Discard)
	h.Clock = clock
	site := web.New(h)
	sweep, err := sweeper.Handler(h)
	must(t, err)
	services := site.Services(client, source.NewReader(client))
	return inProcess{site.Serve(rest.ToolRoutes(site.Table(services.Tools()))...), sweep, web.Worker(h, services.Sweeps.Work)}
}

func invoke(t *testing.T, handler host.Handler, event []byte) []byte {
	t.Helper()
	answer, err := handler.Invoke(t.Context(), event)
	must(t, err)
	return answer
}

func (p inProcess) call(t *testing.T, key, tool, arguments string, want ...string) {
	t.Helper()
	decodeReply(t, invoke(t, p.tools, marshal(t, newRequest("POST", "/v1/"+tool, key, arguments)))).expect(t, 200, want...)
}

// team is a tracker at /tasks and a receiver everywhere else, over TLS.
type team struct {
	*httptest.Server
	mu sync.Mutex
	// down makes the receiver answer 503.
	down     bool
	received []string
	body     []byte
}

func newTeam(t *testing.T, signingSecret string) *team {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	must(t, err)
	m := &team{}
	m.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/tasks":
			w.Header().Set("ETag", `"1"`)
			_, _ = io.WriteString(w, `[{"id": "A", "status": "in_progress", "assignee": "ada", "updated_at": "2020-01-01T00:00:00Z"}]`)
		case m.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case verifier.VerifyIgnoringTimestamp(body, r.Header) != nil:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			m.received, m.body = append(m.received, r.URL.Path), body
		}
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *team) lastBody() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(m.body)
}

func (m *team) setDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
}

// expect checks who has had a signed webhook since the last check.
func (m *team) expect(t *testing.T, paths ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.Sort(m.received); !slices.Equal(m.received, paths) {
		t.Fatalf("webhooks reached %q, want %q", m.received, paths)
	}
	m.received = nil
}

func (d *deployment) deliverInProcess(t *testing.T) {
	// This clock is years ahead, so the emulated functions find none of this work due.
	clock, key := new(env.Clock), d.newKey(t)
	team := newTeam(t, key.SigningSecret)
	as := func(function string) inProcess { return d.newInProcess(t, function, clock.Now, team.Client()) }
	watch, boards, sweep, worker := as("watch"), as("boards"), as("sweep"), as("worker")
	tick := func(after time.Duration) {
		t.Helper()
		clock.Advance(after)
		// EventBridge can fire twice.
		invoke(t, sweep.sweep, sample(t, "sweep"))
		invoke(t, sweep.sweep, sample(t, "sweep"))
		if mine := d.drain(key.Account); len(mine) > 0 {
			contains(t, string(invoke(t, worker.worker, sqsEvent(t, mine))), noFailures)
		}
	}
	hooks := `"webhooks": {"ada": "` + team.URL + `/ada", "cy": "` + team.URL + `/cy"}, "backup_agent": "cy"`

	watch.call(t, key.Key, "watch", `{"board": "called", "tasks": `+stalled+`, `+hooks+`}`, `"delivery":"delivered"`)
	team.expect(t, "/ada")

	boards.call(t, key.Key, "schedule", `{"board": "swept", "every_minutes": 60, "source": {"url": "`+team.URL+`/tasks"}, `+hooks+`}`)
	tick(0)
	team.expect(t, "/ada")

	team.setDown(true)
	tick(61 * time.Minute)
	team.expect(t)
	team.setDown(false)
	tick(2 * time.Minute)
	team.expect(t, "/ada")

	tick(61 * time.Minute)
	team.expect(t, "/ada", "/cy")
	as("actions").call(t, key.Key, "actions", `{"board": "swept"}`, `"action":"reassign"`)

	for _, function := range []string{"boards", "mcp"} {
		as(function).call(t, key.Key, "schedule", `{"board": "`+function+`", "paused": true, "source": {"url": "`+team.URL+`/tasks"}}`)
		as(function).call(t, key.Key, "watch_source", `{"board": "`+function+`"}`, `"action":"nudge"`)
		d.called[function+" watch_source"] = true
	}
}
