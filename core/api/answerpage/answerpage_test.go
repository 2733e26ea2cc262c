package answerpage_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

// asked is a service that has asked the person about one task.
type asked struct {
	t     *testing.T
	app   *app.App
	clock env.Clock
	log   bytes.Buffer
	watch func(idleMinutes string)
	path  string
	key   string
}

func ask(t *testing.T) *asked {
	a := &asked{t: t}
	heard := make(chan []byte, 1)
	person := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard <- body
	}))
	t.Cleanup(person.Close)
	a.app = app.New(app.Config{
		Items: env.SQLite(t), Clock: a.clock.Now, AllowLocalURLs: true, PublicURL: "https://watch.example",
		Log: slog.New(slog.NewTextHandler(&a.log, nil)),
	})
	key, err := a.app.Accounts.CreateKey(t.Context(), a.clock.Now(), accounts.KeyRequest{Plan: tool.Pro})
	if err != nil {
		t.Fatal(err)
	}
	a.key = key.Key
	a.watch = func(idleMinutes string) {
		a.want(http.StatusOK, http.MethodPost, "/v1/watch", `{"nudges_before_reassign": 0, "person_webhook": "`+person.URL+`", "tasks": [
			{"id": "A", "title": "<script>x</script>\u202e", "assignee": "ada", "status": "in_progress", "idle_minutes": `+idleMinutes+`}]}`,
			"Authorization", "Bearer "+key.Key)
	}
	a.watch("95")
	a.path = string(regexp.MustCompile(`/a/[\w-]+`).Find(<-heard))
	return a
}

// want makes a request with one header or none, and checks its status.
func (a *asked) want(status int, method, path, body string, header ...string) *httptest.ResponseRecorder {
	a.t.Helper()
	request := httptest.NewRequestWithContext(context.Background(), method, path, strings.NewReader(body))
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	reply := httptest.NewRecorder()
	a.app.Handler().ServeHTTP(reply, request)
	if reply.Code != status {
		a.t.Fatalf("%s %.20s: got %d, want %d\n%s", method, body, reply.Code, status, reply.Body)
	}
	return reply
}

func shows(t *testing.T, reply *httptest.ResponseRecorder, parts ...string) {
	t.Helper()
	body := reply.Body.String()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("%q is missing from:\n%s", part, body)
		}
	}
	if strings.Count(body, "<script") != 1 || strings.Contains(body, "\u202e") {
		t.Errorf("a user's text is not text in:\n%s", body)
	}
}

func TestOnlyAGoodPostAnswersAndOnlyOnce(t *testing.T) {
	a := ask(t)
	a.want(http.StatusOK, http.MethodHead, a.path, "")
	page := a.want(http.StatusOK, http.MethodGet, a.path+"?choice=mine", "")
	shows(t, page, "&lt;script&gt;x", "Nudge <bdi>ada</bdi> again")
	if got := page.Header().Get("Referrer-Policy") + " " + page.Header().Get("Cache-Control"); got != "no-referrer no-store" {
		t.Errorf("the token may be passed on or kept: %s", got)
	}
	for form, cause := range map[string]string{
		"":                           "choice",
		"choice=maybe&by=<script>":   "mine",
		"choice=give&note=<script>":  "Name the agent",
		"choice=snooze&minutes=soon": "must be a number",
		"choice=mine&choice=ignore":  "given twice",
		"choice=%zz":                 "could not be read",
	} {
		shows(t, a.want(http.StatusBadRequest, http.MethodPost, a.path, form), cause)
	}
	a.want(http.StatusRequestEntityTooLarge, http.MethodPost, a.path, "choice=mine&note="+strings.Repeat("x", 30_000))

	// This is how ntfy's web app posts.
	done := a.want(http.StatusOK, http.MethodPost, a.path, "choice=mine&by=<script>pat&note=On+it%FF", "Origin", "https://ntfy.example")
	shows(t, done, "is yours")
	if done.Header().Get("Access-Control-Allow-Origin") != "*" {
		t.Error("ntfy's web app would report a failure")
	}
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		shows(t, a.want(http.StatusGone, method, a.path, "choice=ignore"), "&lt;script&gt;pat</bdi> took the task", "On it")
	}
	if log := a.log.String(); !strings.Contains(log, "/a/") || strings.Contains(log, a.path) {
		t.Errorf("the log should name the route and not the token:\n%s", log)
	}
}

func TestALinkUndoesItsOwnAnswerAndSaysWhenItsTaskIsGone(t *testing.T) {
	a := ask(t)
	shows(t, a.want(http.StatusOK, http.MethodPost, a.path, "choice=undo"), "Give it to")
	shows(t, a.want(http.StatusOK, http.MethodPost, a.path, "choice=ignore"), "Undo")
	a.watch("95")
	shows(t, a.want(http.StatusGone, http.MethodGet, a.path, ""), "Undo")
	shows(t, a.want(http.StatusOK, http.MethodPost, a.path, "choice=undo"), "Undone")
	a.want(http.StatusOK, http.MethodGet, a.path, "")

	for words, tasks := range map[string]string{"has left its list": `[]`, "is finished": `[{"id": "A", "status": "done"}]`} {
		a := ask(t)
		a.want(http.StatusOK, http.MethodPost, "/v1/watch", tasks, "Authorization", "Bearer "+a.key)
		shows(t, a.want(http.StatusGone, http.MethodPost, a.path, "choice=mine"), "The task "+words)
	}
}

func TestALinkThatDoesNotWorkSaysWhy(t *testing.T) {
	a := ask(t)
	for _, path := range []string{"/a/", "/a/x", a.path[:len(a.path)-2], a.path + "/more"} {
		shows(t, a.want(http.StatusNotFound, http.MethodGet, path, ""), "not an answer link")
		a.want(http.StatusNotFound, http.MethodPost, path, "choice=mine")
	}
	a.clock.Advance(time.Hour)
	a.watch("1")
	shows(t, a.want(http.StatusGone, http.MethodPost, a.path, "choice=mine"), "has moved on")
	a.clock.Advance(7 * 24 * time.Hour)
	shows(t, a.want(http.StatusGone, http.MethodGet, a.path, ""), "expired")
}
