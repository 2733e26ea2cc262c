package app_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"handoffwatch/core/app"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/apitest"
)

func secretOf(letter string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

// host is an agent's platform: it subscribes, echoes challenges and takes events.
type host struct {
	*signer
	server *httptest.Server

	mutex      sync.Mutex
	challenges int
	events     map[string][]received
	// status is the answer to an event, if it is not 200.
	status int
}

type received struct {
	header http.Header
	body   []byte
}

func newHost(t *testing.T, items store.Items) *host {
	h := &host{signer: newSigner(t, items), events: map[string][]received{}}
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		body, _ := io.ReadAll(r.Body)
		switch path := r.URL.Path[1:]; {
		case !strings.Contains(string(body), `"type":"verification"`):
			h.events[path] = append(h.events[path], received{r.Header, body})
			w.WriteHeader(cmp.Or(h.status, http.StatusOK))
		case path == "deaf":
			fmt.Fprint(w, `{"challenge": ""}`)
		case path == "broken":
			w.WriteHeader(http.StatusBadGateway)
		default:
			h.challenges++
			if !(received{r.Header, body}).signedWith(secretOf("a")) {
				t.Error("a challenge is not signed")
			}
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(h.server.Close)
	return h
}

func (r received) signedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.VerifyIgnoringTimestamp(r.body, r.header) == nil
}

// take returns the events that have come to a path since the last time.
func (h *host) take(path string) []received {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	defer delete(h.events, path)
	return h.events[path]
}

func (h *host) answerWith(status int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.status = status
}

type rpcReply struct {
	Result struct {
		ID            string    `json:"id"`
		RefreshBefore time.Time `json:"refreshBefore"`
	} `json:"result"`
	Error struct {
		Code    int               `json:"code"`
		Message string            `json:"message"`
		Data    map[string]string `json:"data"`
	} `json:"error"`
}

// params are those of a subscription to a path. Later members replace the usual ones.
func (h *host) params(path, arguments string, more ...string) string {
	usual := fmt.Sprintf(`{"name": "handoff.steps", "arguments": %s, "cursor": null,
		"delivery": {"mode": "webhook", "url": %q, "secret": %q}}`,
		arguments, h.server.URL+"/"+path, secretOf("a"))
	var merged map[string]any
	for _, members := range append([]string{usual}, more...) {
		if err := json.Unmarshal([]byte(members), &merged); err != nil {
			h.t.Fatal(err)
		}
	}
	text, _ := json.Marshal(merged)
	return string(text)
}

func (h *host) rpc(key, method, params string) rpcReply {
	h.t.Helper()
	reply := h.post("/mcp", key, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "events/%s", "params": %s}`, method, params))
	return apitest.Read[rpcReply](h.t, reply.Body.Bytes())
}

func (h *host) subscribe(key, path, arguments string, more ...string) rpcReply {
	h.t.Helper()
	reply := h.rpc(key, "subscribe", h.params(path, arguments, more...))
	if reply.Result.ID == "" {
		h.t.Fatalf("subscribing: %+v", reply.Error)
	}
	return reply
}

const forAda = `{"agent": "Ada"}`

// stalls watches one stalled task, and checks what became of its step.
func (h *host) stalls(id, holder, delivery string, settings ...string) {
	h.t.Helper()
	row := fmt.Sprintf(`"tasks": [{"id": %q, "status": "in_progress", "assignee": %q, "idle_minutes": 90}]`, id, holder)
	found := result[watch.Result](h.t, h.post("/v1/watch", h.made.Key, "{"+strings.Join(append(settings, row), ",")+"}"))
	if got := found.Findings[0].Delivery; got != delivery {
		h.t.Errorf("the step of %s: %s, want %s", id, got, delivery)
	}
}

type occurrence struct {
	ID   string            `json:"eventId"`
	Name string            `json:"name"`
	Type string            `json:"type"`
	Data webhook.EventData `json:"data"`
}

// hears wants one event at a path, with a step for each of these tasks, or none.
func (h *host) hears(path string, ids ...string) (event received) {
	h.t.Helper()
	var got []string
	events := h.take(path)
	for _, event = range events {
		for _, step := range apitest.Read[occurrence](h.t, event.body).Data.Steps {
			got = append(got, step.TaskID)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(ids) || len(events) > 1 {
		h.t.Fatalf("%s heard of %v in %d events, want %v", path, got, len(events), ids)
	}
	return event
}

func TestASubscriberIsWokenUntilItsSubscriptionEnds(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		h := newHost(t, items)
		made := h.subscribe(h.made.Key, "ada", forAda, `{"ttlMs": 3600000}`).Result
		if !made.RefreshBefore.Equal(h.clock.Now().Add(time.Hour)) {
			t.Errorf("it lasts until %v", made.RefreshBefore)
		}
		h.stalls("A", "ada", "delivered")
		event := h.hears("ada", "A")
		body := apitest.Read[occurrence](t, event.body)
		if !event.signedWith(secretOf("a")) || event.signedWith(h.made.SigningSecret) || event.header.Get("X-MCP-Subscription-Id") != made.ID ||
			body.ID != event.header.Get("Webhook-Id") || body.Name != "handoff.steps" || body.Type != "" {
			t.Errorf("%v %s", event.header, event.body)
		}
		h.stalls("B", "bo", "caller")
		h.stalls("C", "ada", "caller", `"board": "other"`)

		h.clock.Advance(50 * time.Minute)
		renewed := h.subscribe(h.made.Key, "ada", `{"board": "default", "agent": "ada"}`, `{"ttlMs": 3600000}`).Result
		if renewed.ID != made.ID || h.challenges != 1 {
			t.Errorf("a renewal gave %s after %d challenges", renewed.ID, h.challenges)
		}
		h.clock.Advance(59 * time.Minute)
		h.stalls("D", "ada", "delivered")
		h.hears("ada", "D")
		h.clock.Advance(time.Minute)
		h.stalls("E", "ada", "caller")

		h.subscribe(h.made.Key, "ada", forAda)
		for range 2 {
			if reply := h.rpc(h.made.Key, "unsubscribe", h.params("ada", forAda)); reply.Error.Code != 0 {
				t.Errorf("unsubscribing: %+v", reply.Error)
			}
		}
		h.stalls("F", "ada", "caller")
		h.hears("ada")
	})
}

func TestTheSupervisorHearsWhatNothingElseCarriedAndNoAnswerLink(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	h.App = app.New(app.Config{Items: h.Records.Items, Clock: h.clock.Now, AllowLocalURLs: true, PublicURL: "https://watch.example"})
	h.handler = h.Handler()
	h.subscribe(h.made.Key, "lead", "{}")
	h.subscribe(h.made.Key, "ada", forAda)
	h.subscribe(h.made.Key, "ada-too", forAda)

	h.stalls("A", "ada", "delivered", fmt.Sprintf(`"webhooks": {"ada": %q}`, h.server.URL+"/route"))
	h.hears("route", "A")
	h.stalls("B", "ada", "delivered")
	h.hears("ada", "B")
	h.hears("ada-too", "B")
	result[any](t, h.post("/v1/check_in", h.made.Key, `{"agent": "cy", "state": "idle"}`))
	h.stalls("C", "cy", "inbox")
	h.hears("lead")

	h.stalls("D", "bo", "delivered")
	h.hears("lead", "D")
	h.stalls("E", "", "delivered")
	if asked := string(h.hears("lead", "E").body); !strings.Contains(asked, "ask_person") || strings.Contains(asked, "watch.example") {
		t.Errorf("the question is %s", asked)
	}
}

func TestASubscriptionEndsWithItsKeyOrGrant(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	worker := h.key(t, accounts.KeyRequest{Account: h.made.Account, Role: tool.Worker, Agent: "ada"})
	tokens := h.signIn(nil)
	h.subscribe(worker.Key, "ada", forAda)
	h.subscribe(tokens.AccessToken, "bo", `{"agent": "bo"}`)
	h.clock.Advance(2 * time.Hour) // The access token has expired, and its grant has not.
	h.stalls("A", "bo", "delivered")
	h.hears("bo", "A")

	h.answerWith(http.StatusServiceUnavailable)
	h.stalls("B", "ada", "retrying")
	h.hears("ada", "B")
	wantStatus(t, h.as(h.made.Key, http.MethodDelete, ownKeys+"/"+worker.ID), http.StatusOK)
	h.sweepAfter(time.Minute)
	h.stalls("C", "ada", "caller")
	h.hears("ada")

	wantStatus(t, h.post("/oauth/revoke", "", "token="+tokens.RefreshToken), http.StatusOK)
	h.stalls("D", "bo", "caller")
	h.hears("bo")
}

func (h *host) sweepAfter(wait time.Duration) {
	h.t.Helper()
	h.clock.Advance(wait)
	if _, err := h.Sweeps.RunDue(h.t.Context()); err != nil {
		h.t.Fatal(err)
	}
}

func TestAnEventIsRetriedUnderItsIDWithTheSecretsOfTheDay(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	h.subscribe(h.made.Key, "ada", forAda)
	h.answerWith(http.StatusServiceUnavailable)
	h.stalls("A", "ada", "retrying")
	first := h.hears("ada", "A")

	h.subscribe(h.made.Key, "ada", forAda, fmt.Sprintf(`{"delivery": {"url": %q, "secret": %q}}`, h.server.URL+"/ada", secretOf("b")))
	h.answerWith(http.StatusOK)
	h.sweepAfter(time.Minute)
	again := h.hears("ada", "A")
	if string(again.body) != string(first.body) || !again.signedWith(secretOf("a")) || !again.signedWith(secretOf("b")) {
		t.Errorf("%v %s", again.header, again.body)
	}

	h.clock.Advance(time.Hour)
	h.answerWith(http.StatusRequestEntityTooLarge)
	h.stalls("B", "ada", "failed")
	if later := h.hears("ada", "B"); later.signedWith(secretOf("a")) || !later.signedWith(secretOf("b")) {
		t.Errorf("%v", later.header)
	}
}

func TestManyStepsComeInEventsThatASubscriberMustTake(t *testing.T) {
	const tasks = 200
	h := newHost(t, env.SQLite(t))
	for n := range agents.MaxOnBoard {
		h.subscribe(h.made.Key, fmt.Sprint(n), forAda)
	}
	var rows []string
	for n := range tasks {
		rows = append(rows, fmt.Sprintf(`{"id": "%d%[2]s", "title": "%[2]s", "status": "doing", "assignee": "ada", "idle_minutes": 90}`,
			n, strings.Repeat("語", 190)))
	}
	result[any](t, h.post("/v1/watch", h.made.Key, `{"tasks": [`+strings.Join(rows, ",")+`]}`))
	heard := map[string]bool{}
	events := h.take(fmt.Sprint(agents.MaxOnBoard - 1))
	for _, event := range events {
		if len(event.body) > webhook.MaxEventBytes {
			t.Errorf("an event has %d bytes", len(event.body))
		}
		for _, step := range apitest.Read[occurrence](t, event.body).Data.Steps {
			heard[step.TaskID] = true
		}
	}
	if len(heard) != tasks || len(events) < 2 {
		t.Errorf("the newest subscriber heard of %d tasks in %d events", len(heard), len(events))
	}
}

func TestWhatCannotBeSubscribedToIsRefusedWithTheDraftsCode(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	key := h.made.Key
	bound := h.key(t, accounts.KeyRequest{Account: h.made.Account, Role: tool.Worker, Agent: "bo"}).Key
	unbound := h.key(t, accounts.KeyRequest{Account: h.made.Account, Role: tool.Worker}).Key
	closed := httptest.NewServer(nil)
	closed.Close()
	delivery := func(url, secret string) string {
		return fmt.Sprintf(`{"delivery": {"url": %q, "secret": %q}}`, url, secret)
	}
	for _, c := range []struct {
		key, params string
		code        int
		says        string
	}{
		{"", h.params("ada", forAda), -32012, "needs a key"},
		{h.key(t, accounts.KeyRequest{}).Key, h.params("ada", forAda), -32012, "free plan"},
		{bound, h.params("ada", forAda), -32012, `"bo"`},
		{bound, h.params("ada", "{}"), -32012, `"bo"`},
		{unbound, h.params("ada", forAda), -32012, "bound to an agent"},
		{key, h.params("ada", forAda, `{"name": "other"}`), -32011, "event"},
		{key, h.params("ada", forAda, `{"delivery": {"mode": "push"}}`), -32014, "deliveryMode"},
		{key, "{}", -32602, "name"},
		{key, h.params("ada", `{"agnet": "ada"}`), -32602, "only board and agent"},
		{key, h.params("ada", forAda, delivery(h.server.URL, "whsec_c2hvcnQ=")), -32602, "delivery.secret"},
		{key, h.params("ada", forAda, delivery("ftp://example.test", secretOf("a"))), -32602, "delivery.url"},
		{key, h.params("deaf", forAda), -32015, "challenge_failed"},
		{key, h.params("broken", forAda), -32015, "http_5xx"},
		{key, h.params("ada", forAda, delivery(closed.URL, secretOf("a"))), -32015, "connection_refused"},
	} {
		if got := h.rpc(c.key, "subscribe", c.params).Error; got.Code != c.code || !strings.Contains(fmt.Sprint(got), c.says) {
			t.Errorf("%s: got %+v, want %d and %q", c.params, got, c.code, c.says)
		}
	}
	h.stalls("A", "ada", "caller")
	if h.challenges != 0 {
		t.Errorf("%d challenges were sent for refused calls", h.challenges)
	}
}

func TestACallbackPassesTheOutboundGuard(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	h.handler = app.New(app.Config{Items: h.Records.Items, Clock: h.clock.Now}).Handler()
	own := strings.Replace(h.params("ada", forAda), "http://", "https://", 1)
	for params, says := range map[string]string{h.params("ada", forAda): "https", own: "only public ones"} {
		if got := h.rpc(h.made.Key, "subscribe", params).Error; !strings.Contains(got.Message, says) {
			t.Errorf("got %+v, want %q", got, says)
		}
	}
}

func TestSubscriptionsAreBoundedInNumberAndLife(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	topic := func(board, agent int) string { return fmt.Sprintf(`{"board": "b%d", "agent": "a%d"}`, board, agent) }
	full := func(arguments string) {
		t.Helper()
		if got := h.rpc(h.made.Key, "subscribe", h.params("all", arguments)).Error; got.Code != -32013 {
			t.Errorf("%s: %+v", arguments, got)
		}
	}
	for n := range agents.MaxOfAccount {
		h.subscribe(h.made.Key, "all", topic(n/agents.MaxOnBoard, n))
		if n == agents.MaxOnBoard-1 {
			full(topic(0, -1))
		}
	}
	full(topic(99, 0))
	for ttl, life := range map[string]time.Duration{"null": 24 * time.Hour, "1": time.Minute, "1e15": 7 * 24 * time.Hour} {
		if got := h.subscribe(h.made.Key, "all", topic(0, 0), `{"ttlMs": `+ttl+`}`).Result.RefreshBefore.Sub(h.clock.Now()); got != life {
			t.Errorf("ttlMs %s lasts %v", ttl, got)
		}
	}
	h.clock.Advance(24 * time.Hour)
	h.subscribe(h.made.Key, "all", topic(99, 0))
}

type anyParams struct {
	mcp.ParamsBase
	Name     string            `json:"name,omitempty"`
	Delivery map[string]string `json:"delivery,omitempty"`
}

type anyResult struct {
	mcp.ResultBase
	ID     string `json:"id"`
	Events []struct {
		Name     string   `json:"name"`
		Delivery []string `json:"delivery"`
	} `json:"events"`
}

func TestARealClientFindsTheEventAndSubscribes(t *testing.T) {
	h := newHost(t, env.SQLite(t))
	server := httptest.NewServer(h.handler)
	t.Cleanup(server.Close)
	client := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, nil)
	for _, method := range []string{"events/list", "events/subscribe"} {
		if err := mcp.AddSendingCustomMethod[*anyParams, *anyResult](client, method); err != nil {
			t.Fatal(err)
		}
	}
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp/" + h.made.Key}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	listed, err := mcp.CallCustomMethod[*anyParams, *anyResult](t.Context(), session, "events/list", &anyParams{})
	if err != nil || fmt.Sprint(listed.Events) != "[{handoff.steps [webhook]}]" {
		t.Fatalf("%+v, %v", listed, err)
	}
	params := &anyParams{Name: "handoff.steps", Delivery: map[string]string{"url": h.server.URL + "/lead", "secret": secretOf("a")}}
	if _, err := mcp.CallCustomMethod[*anyParams, *anyResult](t.Context(), session, "events/subscribe", params); err != nil {
		t.Fatal(err)
	}
	h.stalls("A", "ada", "delivered")
	h.hears("lead", "A")
}

func TestOnlyTheWatchServerDeclaresEvents(t *testing.T) {
	s := open(app.Config{Items: env.SQLite(t)})
	const client = `{"name": "host", "version": "1"}`
	for version, call := range map[string][2]string{
		"2025-06-18": {"initialize", `"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": ` + client},
		"2026-07-28": {"server/discover", `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
			"io.modelcontextprotocol/clientCapabilities": {}, "io.modelcontextprotocol/clientInfo": ` + client + "}"},
	} {
		for path, declared := range map[string]bool{"/mcp": true, "/gates/mcp": false} {
			body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, call[0], call[1])
			request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("MCP-Protocol-Version", version)
			request.Header.Set("Mcp-Method", call[0])
			s.handler.ServeHTTP(reply, request)
			capabilities := result[struct {
				Result struct {
					Capabilities map[string]jsontext.Value `json:"capabilities"`
				} `json:"result"`
			}](t, reply).Result.Capabilities
			if capabilities["tools"] == nil || (string(capabilities["events"]) == "{}") != declared {
				t.Errorf("%s at %s: %s", call[0], path, reply.Body)
			}
		}
	}
}
