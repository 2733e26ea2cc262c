package functions_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/scripts/test/env/apitest"
)

func (d *deployment) nudgeThroughAnInbox(t *testing.T) {
	lead := d.newKey(t)
	ada, err := d.accounts.CreateKey(t.Context(), time.Now(), accounts.KeyRequest{Account: lead.Account, Role: "worker", Agent: "ada"})
	must(t, err)
	d.call(t, ada.Key, "check_in", `{"session": "one", "state": "idle", "task_id": "A"}`, `"messages":[]`)
	d.send(t, newRequest("POST", "/v1/check_in", ada.Key, `{"agent": "bo"}`)).expect(t, 403)
	d.call(t, lead.Key, "watch", `{"tasks": `+stalled+`}`, `"delivery":"inbox"`)

	d.call(t, ada.Key, "check_in", `{"session": "two", "state": "errored", "cause": "server_error"}`, `"messages":[]`)
	var inbox agents.Result
	must(t, json.Unmarshal([]byte(d.call(t, ada.Key, "check_in", `{"session": "one"}`, `"action":"nudge"`).Body), &inbox))
	d.call(t, ada.Key, "check_in", `{"session": "one", "ack": ["`+inbox.Messages[0].ID+`"]}`, `"messages":[]`)
	d.call(t, lead.Key, "actions", `{}`, `"delivery":"delivered"`)
	d.call(t, lead.Key, "boards", `{}`, `"agent":"ada"`, `"task_ids":["A"]`, `"cause":"server_error"`)
	d.call(t, lead.Key, "forget", `{"board": "default"}`, `"forgotten":true`)
	d.call(t, lead.Key, "watch", `{"tasks": `+stalled+`}`, `"delivery":"caller"`)
}

// answerByLink asks in this process, since only there can a question reach loopback. The emulated function takes the answer.
func (d *deployment) answerByLink(t *testing.T) {
	key := d.newKey(t)
	team := newTeam(t, key.SigningSecret)
	d.newInProcess(t, "watch", time.Now, team.Client()).call(t, key.Key, "watch",
		`{"tasks": `+strings.Replace(stalled, `"ada"`, "null", 1)+`, "person_webhook": "`+team.URL+`/person"}`, `"delivery":"delivered"`)
	link := regexp.MustCompile(regexp.QuoteMeta(apiURL) + `(/a/([^"\s\\]+))`).FindStringSubmatch(team.lastBody())
	if link == nil {
		t.Fatalf("no answer link in %s", team.lastBody())
	}
	path := link[1]
	d.secrets = append(d.secrets, link[2])
	d.send(t, newRequest("GET", path, "", "")).expect(t, 200, "Ship it")
	d.send(t, newRequest("POST", path, "", "choice=give&to=cy&by=Sam")).expect(t, 200)
	d.send(t, newRequest("POST", path, "", "choice=mine")).expect(t, 410, "Sam")
	d.call(t, key.Key, "actions", `{}`, `"choice":"give"`, `"to":"cy"`)
}

// signIn gets a token from one function, and spends it at two others.
func (d *deployment) signIn(t *testing.T) {
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	challenge := d.send(t, newRequest("POST", "/mcp/signin", "", list)).expect(t, 401).Headers["www-authenticate"]
	_, metadata, _ := strings.Cut(challenge, `resource_metadata="`+apiURL)
	metadata, _, _ = strings.Cut(metadata, `"`)
	d.send(t, newRequest("GET", metadata, "", "")).expect(t, 200, `"authorization_servers":["`+apiURL+`"]`)

	key := d.newKey(t)
	session, err := apitest.SignIn(d.gateway(t), apiURL, key.Key)
	must(t, err)
	d.secrets = append(d.secrets, session.AccessToken, session.RefreshToken)
	must(t, session.Refresh())
	d.send(t, newRequest("POST", "/mcp/signin", session.AccessToken, list)).expect(t, 200, `"name":"watch"`)
	d.call(t, session.AccessToken, "watch", `{"tasks": `+stalled+`}`, `"action":"nudge"`)

	const keys = "/v1/account/keys"
	d.send(t, newRequest("GET", keys, key.Key, "")).expect(t, 200, `"id":"grant_`)
	d.send(t, newRequest("POST", "/oauth/revoke", "", "token="+session.RefreshToken)).expect(t, 200)
	d.send(t, newRequest("GET", keys, key.Key, "")).expect(t, 200, `"grants":[]`)
	d.send(t, newRequest("POST", keys, key.Key, `{"role": "worker"}`)).expect(t, 200, `"key":"hw_`)
	d.send(t, newRequest("POST", "/mcp", key.Key, `{"jsonrpc": "2.0", "id": 1, "method": "events/list"}`)).expect(t, 200, "handoff.steps")
	d.send(t, newRequest("DELETE", keys+"/"+key.ID, key.Key, "")).expect(t, 200, `"revoked":true`)
}

// gateway is the deployment as an http.Handler.
func (d *deployment) gateway(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		must(t, err)
		event := newRequest(r.Method, r.URL.Path, "", string(body))
		event.RawQueryString, event.Headers["content-type"] = r.URL.RawQuery, r.Header.Get("Content-Type")
		got := d.send(t, event)
		for name, value := range got.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(got.StatusCode)
		_, err = io.WriteString(w, got.Body)
		must(t, err)
	}
}
