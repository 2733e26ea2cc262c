package functions_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/service/accounts"
)

// The steps share one deployment, since the last ones judge all that the others made it do.
func TestADeploymentUnderTheEmulator(t *testing.T) {
	d := deploy(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"each tool has its routes", d.checkRoutes},
		{"every sample event", d.runSamples},
		{"every tool over MCP", d.runSamplesOverMCP},
		{"a free key pays, acts and cancels", d.payAndCancel},
		{"keyless callers are told apart by the gateway's address", d.countByAddress},
		{"the guard refuses loopback", d.refuseLoopback},
		{"sweeps", d.runSweeps},
		{"sources, deliveries and retries, in this process", d.deliverInProcess},
		{"an agent checks in and gets its nudge", d.nudgeThroughAnInbox},
		{"the person answers by a link", d.answerByLink},
		{"a client signs in", d.signIn},
		{"rarer writes", d.writeTheRest},
		{"the roles allow all that was done", d.checkRoles},
		{"logs are JSON with no secret", d.checkLogs},
	} {
		t.Run(step.name, step.run)
	}
}

type sampleEvent struct{ name, want string }

// samples lists every sample event: those of the story, and then the rest, which need only succeed.
func samples(t *testing.T) []sampleEvent {
	files, err := filepath.Glob(samplesDir + "*.json")
	must(t, err)
	all := slices.Clone(story)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		if !slices.ContainsFunc(story, func(s sampleEvent) bool { return s.name == name }) {
			all = append(all, sampleEvent{name: name})
		}
	}
	return all
}

// story puts samples in an order that makes sense, each with a text of its answer.
var story = []sampleEvent{
	{"health", `"status":"ok"`}, {"openapi", `"/v1/verify_done"`}, {"page", "<html"}, {"keys", `"key":"hw_`},
	{"stripe", "applied"}, {"usage", `"plan":"pro"`},
	{"check_ready", `"route":"ask"`}, {"save_contract", `"leaf_order":["importer"]`}, {"find_contract", `"request_id":"R-1"`},
	{"check_dispatch", `"budget":"STALE"`}, {"route_question", `"to":"lead"`}, {"stamp_stage", `"stage":"scope"`},
	{"watch-bare-list", `"action":"would_nudge"`}, {"watch", `"action":"nudge"`}, {"mcp", `"action":"nudge"`},
	{"gates-mcp", `"name":"verify_done"`},
	{"actions", `"to":"builder"`}, {"report", `"nudges":`}, {"check_in", `"messages":[`},
	{"answer", `"choice":"mine"`}, {"answer-link", "<html"}, {"oauth-metadata", `"issuer":"` + apiURL}, {"oauth-register", `"client_id"`},
	{"snooze", `"until":"20`}, {"schedule", `"every_minutes":5`}, {"watch_source", "has no source"},
	{"sweep", `{"queued":`}, {"worker", noFailures}, {"boards", `"board":"release"`},
	{"check_evidence", `"decision":"draft"`}, {"verify_done", `"verdict":"verified"`}, {"forget", `"forgotten":true`},
}

// notFound are the samples that need a real link or a tracker. Other steps make those calls succeed.
var notFound = map[string]bool{"answer-link": true, "watch_source": true}

func sampleFor(t *testing.T, name string, key accounts.NewKey) []byte {
	t.Helper()
	return []byte(strings.NewReplacer("hw_YOUR_KEY", key.Key, "YOUR_ACCOUNT", key.Account).Replace(string(sample(t, name))))
}

func (d *deployment) runSamples(t *testing.T) {
	key := d.newKey(t)
	for _, s := range samples(t) {
		event := sampleFor(t, s.name, key)
		var r request
		must(t, json.Unmarshal(event, &r))
		if r.RouteKey == "" {
			contains(t, string(d.functions[s.name].Invoke(t, event)), s.want)
			continue
		}
		if d.template.Routes()[r.RouteKey] != d.route(r.RequestContext.HTTP.Method, r.RawPath) {
			t.Errorf("%s names the route %s", s.name, r.RouteKey)
		}
		if s.name == "stripe" {
			r = signed(r, stripeSecret)
		}
		if got := d.send(t, r); (got.StatusCode/100 == 2) == notFound[s.name] || !strings.Contains(got.Body, s.want) {
			t.Errorf("%s: want %s, got %d %.1000s", s.name, s.want, got.StatusCode, got.Body)
		}
	}
	d.aws.Drain()
}

// runSamplesOverMCP repeats the tools' samples on a new account, since the mcp function has a role of its own.
func (d *deployment) runSamplesOverMCP(t *testing.T) {
	key, tools := d.newKey(t), declaredTools()
	for _, s := range samples(t) {
		declared, ok := tools[s.name]
		if !ok {
			continue
		}
		var r request
		must(t, json.Unmarshal(sampleFor(t, s.name, key), &r))
		if r.Body == "" {
			arguments := map[string]string{}
			for pair := range strings.FieldsFuncSeq(r.RawQueryString, func(c rune) bool { return c == '&' }) {
				name, value, _ := strings.Cut(pair, "=")
				arguments[name] = value
			}
			r.Body = string(marshal(t, arguments))
		}
		path := mcpPaths[declared.Set]
		call := newRequest("POST", path, key.Key,
			fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, s.name, r.Body))
		call.Headers["content-type"] = "application/json"
		if got := d.send(t, call).expect(t, 200, s.want); strings.Contains(got.Body, `"isError":true`) != notFound[s.name] {
			t.Errorf("%s: %.1000s", s.name, got.Body)
		}
		if !notFound[s.name] {
			d.called[d.route("POST", path)+" "+s.name] = true
		}
	}
}

func (d *deployment) payAndCancel(t *testing.T) {
	var key accounts.NewKey
	must(t, json.Unmarshal([]byte(d.send(t, newRequest("POST", "/v1/keys", "", "")).Body), &key))
	d.secrets = append(d.secrets, key.Key, key.SigningSecret)
	watch := func(board, want string) {
		t.Helper()
		// A function remembers a plan for up to 30 seconds, and has no clock to move. A new process stands for the wait.
		env := "TABLE_NAME=" + d.deployed.Replace("${Table}")
		event := marshal(t, newRequest("POST", "/v1/watch", key.Key, `{"board": "`+board+`", "tasks": `+stalled+`}`))
		decodeReply(t, launch(t, d.aws, "watch", env).Invoke(t, event)).expect(t, 200, want)
	}
	stripe := func(secret, kind, object string) reply {
		event := fmt.Sprintf(`{"id": "evt_2", "type": %q, "created": %d, "data": {"object": %s}}`, kind, time.Now().Unix(), object)
		return d.send(t, signed(newRequest("POST", "/v1/billing/stripe", "", event), secret))
	}
	checkout := `{"client_reference_id": "` + key.Account +
		`", "payment_link": "plink_sample", "payment_status": "paid", "subscription": "sub_2"}`

	d.call(t, key.Key, "usage", "{}", "https://buy.stripe.com/sample?client_reference_id="+key.Account)
	stripe("whsec_of_a_stranger", "checkout.session.completed", checkout).expect(t, 400)
	watch("before", `"action":"would_nudge"`)
	stripe(stripeSecret, "checkout.session.completed", checkout).expect(t, 200, "applied")
	watch("during", `"action":"nudge"`)
	stripe(stripeSecret, "customer.subscription.deleted", `{"id": "sub_2", "status": "canceled"}`).expect(t, 200, "applied")
	watch("after", `"action":"would_nudge"`)
}

func (d *deployment) countByAddress(t *testing.T) {
	from := func(address, tool, body string) reply {
		r := newRequest("POST", "/v1/"+tool, "", body)
		r.RequestContext.HTTP.SourceIP, r.Headers["x-forwarded-for"] = address, "198.51.100.99"
		return d.send(t, r)
	}
	from("198.51.100.1", "watch", `{"tasks": []}`).expect(t, 200)
	from("198.51.100.1", "usage", "").expect(t, 200, `"used":1`, `"url":"`+apiURL+`/"`)
	from("198.51.100.2", "usage", "").expect(t, 200, `"used":0`)
}

func (d *deployment) refuseLoopback(t *testing.T) {
	var connections atomic.Int32
	receiver := httptest.NewUnstartedServer(http.NotFoundHandler())
	receiver.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	receiver.StartTLS()
	defer receiver.Close()
	key, url := d.newKey(t).Key, receiver.URL+"/secret-path"
	d.secrets = append(d.secrets, "secret-path")

	d.call(t, key, "watch", `{"tasks": `+stalled+`, "webhooks": {"ada": "`+url+`"}}`, `"delivery":"failed"`)
	d.send(t, newRequest("POST", "/v1/schedule", key, `{"board": "b", "every_minutes": 5, "source": {"url": "`+url+`"}}`)).expect(t, 400,
		"loopback")

	// The worker meets the guard when it nudges from a last list.
	d.call(t, key, "schedule", `{"board": "silent", "every_minutes": 1, "silent_after_minutes": 1, "webhooks": {"ada": "`+url+
		`"}, "person_webhook": "`+url+`"}`)
	d.watchedLongAgo(t, key, "silent")
	d.sweep(t)
	d.call(t, key, "actions", `{"board": "silent"}`, "board_silent", `"delivery":"failed"`)
	if connections.Load() > 0 {
		t.Error("a function connected to loopback")
	}
}

// watchedLongAgo has the watch handler, on a clock three hours slow, store a list that was healthy then.
func (d *deployment) watchedLongAgo(t *testing.T, key, board string) {
	t.Helper()
	past := d.newInProcess(t, "watch", func() time.Time { return time.Now().Add(-3 * time.Hour) }, nil)
	past.call(t, key, "watch", `{"board": "`+board+`", "tasks": `+strings.Replace(stalled, "90", "0", 1)+`}`)
}

func (d *deployment) runSweeps(t *testing.T) {
	d.sweep(t)
	key := d.newKey(t)
	for n := range 12 {
		d.call(t, key.Key, "schedule", fmt.Sprintf(`{"board": "b%d", "every_minutes": 60}`, n))
	}
	d.functions["sweep"].Invoke(t, sample(t, "sweep"))
	mine := d.drain(key.Account)
	if len(mine) != 12 {
		t.Fatalf("queued %v", mine)
	}
	// SQS may deliver a message twice, and anything may be put on a queue.
	answer := d.functions["worker"].Invoke(t, sqsEvent(t, slices.Concat([]string{"junk"}, mine, mine[:3])))
	contains(t, string(answer), `{"batchItemFailures":[{"itemIdentifier":"m0"}]}`)
	d.functions["sweep"].Invoke(t, sample(t, "sweep"))
	if left := d.drain(key.Account); len(left) > 0 {
		t.Errorf("still due:\n%s", left)
	}
}

// writeTheRest reaches the store requests that the samples do not, for checkRoles.
func (d *deployment) writeTheRest(t *testing.T) {
	key, now := d.newKey(t).Key, time.Now().UTC()
	d.call(t, key, "check_dispatch",
		fmt.Sprintf(`{"agent": "bo", "measured_at": %q, "usage": [{"window": "five_hour", "used_pct": 99, "resets_at": %q}]}`,
			now.Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339)), `"budget":"PAUSE"`)
	d.call(t, key, "watch", `{"tasks": `+stalled+`, "nudges_before_reassign": 0, "backup_agent": "cy", "require_verification": true}`,
		`"action":"reassign"`)
	d.call(t, key, "schedule", `{"board": "default", "every_minutes": 5}`)
	d.call(t, key, "watch", `{"tasks": [{"id": "A", "status": "done"}], "require_verification": true}`, "unverified")
	d.call(t, key, "schedule", `{"board": "default", "every_minutes": 0}`)

	free, err := d.accounts.CreateKey(t.Context(), now, accounts.KeyRequest{})
	must(t, err)
	for n, status := range []int{200, 200, 200, 200, 200, 413} {
		d.send(t, newRequest("POST", "/v1/watch", free.Key, fmt.Sprintf(`{"board": "b%d", "tasks": []}`, n))).expect(t, status)
	}
}

func (d *deployment) checkLogs(t *testing.T) {
	id := d.send(t, newRequest("GET", "/v1/usage", "hw_wrong", "")).expect(t, 401).Headers["x-request-id"]
	contains(t, d.functions["usage"].Log(t), "START RequestId: "+id, `"request_id":"`+id+`"`, `"Function":"usage"`)
	contains(t, d.functions["sweep"].Log(t), `"Function":"sweep"`, `"Sweeps":1`)
	for name, function := range d.functions {
		for line := range strings.Lines(function.Log(t)) {
			if slices.ContainsFunc(d.secrets, func(secret string) bool { return strings.Contains(line, secret) }) {
				t.Errorf("%s logged a secret: %s", name, line)
			}
			var fields map[string]any
			word, _, _ := strings.Cut(line, " RequestId: ")
			switch {
			case word == "START", word == "END", word == "REPORT":
			case json.Unmarshal([]byte(line), &fields) != nil, fields["request_id"] == nil && fields["_aws"] == nil:
				t.Errorf("%s logged: %s", name, line)
			}
		}
	}
}
