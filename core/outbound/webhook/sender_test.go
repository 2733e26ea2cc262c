package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/outbound"
)

var now = time.Date(2047, time.March, 4, 9, 0, 0, 0, time.UTC)

func secret(key string) string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(key)) }

func message(url string) Message {
	return Message{
		ID: "msg_1", Route: RouteTo(url), Secrets: []string{secret("new"), secret("old")},
		At: now.Add(time.Millisecond).In(time.FixedZone("east", 3600)), Board: "ops", Text: "2 steps",
		Steps: []Step{
			{TaskID: "A", Title: "Fix <it>\xff", Action: "nudge", To: "ada", Nudge: 1, Reason: "silent", Message: "Status?"},
			{TaskID: "B", Action: "reassign", To: "cy", Why: "nudges", Message: "Take it.", Call: []byte(`{"tool": "add_task"}`)},
		},
	}
}

func receiver(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/s3cret"
}

func send(ctx context.Context, at time.Time, m Message) Outcome {
	return NewSender(outbound.NewClient(true)).Send(ctx, at, m)
}

func TestEachAttemptHasTheSameIDAndBodyAndAFreshSignaturePerSecret(t *testing.T) {
	const body = `{"type":"handoff.steps","timestamp":"2047-03-04T09:00:00Z","data":{"board":"ops","text":"2 steps","steps":[` +
		`{"task_id":"A","title":"Fix <it>` + "\ufffd" + `","action":"nudge","to":"ada","nudge":1,` +
		`"reason":"silent","why":"","message":"Status?"},` +
		`{"task_id":"B","title":"","action":"reassign","to":"cy","nudge":0,"reason":"","why":"nudges",` +
		`"message":"Take it.","call":{"tool":"add_task"}}]}}`
	posts := make(chan string, 1)
	url := receiver(t, func(_ http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		posts <- fmt.Sprintf("%s %s %s.%s.%s %s", r.Method, r.Header.Get("Content-Type"),
			r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), got, r.Header.Get("Webhook-Signature"))
	})
	for _, at := range []time.Time{now, now.Add(time.Minute)} {
		if outcome := send(t.Context(), at, message(url)); outcome != (Outcome{Delivered: true}) {
			t.Fatal(outcome)
		}
		signed := fmt.Sprintf("msg_1.%d.%s", at.Unix(), body)
		want := "POST application/json " + signed
		for _, key := range []string{"new", "old"} {
			mac := hmac.New(sha256.New, []byte(key))
			mac.Write([]byte(signed))
			want += " v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
		}
		if got := <-posts; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheStatusDecides(t *testing.T) {
	const busy = "it answered HTTP 429 Too Many Requests"
	for _, c := range []struct {
		status     int
		retryAfter string
		want       Outcome
	}{
		{204, "5", Outcome{Delivered: true}},
		{307, "", Outcome{Cause: "it answered HTTP 307 Temporary Redirect, and redirects are not followed"}},
		{404, "", Outcome{Cause: "it answered HTTP 404 Not Found", Class: "http_4xx"}},
		{410, "5", Outcome{Permanent: true, Cause: "it answered HTTP 410 Gone", Class: "http_4xx"}},
		{599, "600", Outcome{RetryAfter: 10 * time.Minute, Cause: "it answered HTTP 599", Class: "http_5xx"}},
		{429, "1.5", Outcome{RetryAfter: 1500 * time.Millisecond, Cause: busy, Class: "http_4xx"}},
		{429, "Mon, 04 Mar 2047 09:07:00 GMT", Outcome{RetryAfter: 7 * time.Minute, Cause: busy, Class: "http_4xx"}},
		{429, "Mon, 04 Mar 2047 08:00:00 GMT", Outcome{Cause: busy, Class: "http_4xx"}},
		{429, "99999999999999999999", Outcome{RetryAfter: outbound.MaxWait, Cause: busy, Class: "http_4xx"}},
		{429, "-5", Outcome{Cause: busy, Class: "http_4xx"}},
		{429, "NaN", Outcome{Cause: busy, Class: "http_4xx"}},
	} {
		url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/moved" {
				w.Header().Set("Location", "/moved")
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.status)
			}
		})
		if got := send(t.Context(), now, message(url)); got != c.want {
			t.Errorf("%d, Retry-After %q: got %+v, want %+v", c.status, c.retryAfter, got, c.want)
		}
	}
}

func TestAReceiverThatNeverFinishes(t *testing.T) {
	for name, c := range map[string]struct {
		start func(http.ResponseWriter)
		want  Outcome
	}{
		"silent":  {func(http.ResponseWriter) {}, Outcome{Cause: "it did not answer in time", Class: "timeout"}},
		"stalled": {func(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }, Outcome{Delivered: true}},
		"endless": {func(w http.ResponseWriter) { _, _ = io.Copy(w, rand.Reader) }, Outcome{Delivered: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				c.start(w)
				<-r.Context().Done()
			})
			if got := send(t.Context(), now, message(url)); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestWhatCanNeverBeSentIsPermanent(t *testing.T) {
	url := receiver(t, func(http.ResponseWriter, *http.Request) { t.Error("something was sent") })
	unsigned, badSecret := message(url), message(url)
	unsigned.Secrets, badSecret.Secrets = nil, []string{"whsec_s3cret!"}
	guarded := NewSender(outbound.NewClient(false))
	for i, got := range []Outcome{
		guarded.Send(t.Context(), now, message(url)),
		guarded.Send(t.Context(), now, message(strings.Replace(url, "http:", "https:", 1))),
		send(t.Context(), now, message(url+"%")),
		send(t.Context(), now, unsigned),
		send(t.Context(), now, badSecret),
	} {
		if !got.Permanent || got.Delivered || got.Cause == "" || strings.Contains(got.Cause, "s3cret") || strings.Contains(got.Cause, "127.") {
			t.Errorf("case %d: %+v", i, got)
		}
	}
}

func TestAFailureInsideA200IsNoDelivery(t *testing.T) {
	for body, cause := range map[string]string{
		"Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 429 with ContextId s3cret": "HTTP 429",

		"Webhook message delivery failed with error: s3cret": "did not take",
		`{"ok":false,"error":"s3cret"}`:                      "refused",
		`{"success":false}`:                                  "refused",
		"\n<!DOCTYPE html><title>Sign in</title>":            "HTML page",

		"": "", "1": "", "ok": "", `{"ok":true}`: "", `{"success":true}`: "",
		// Discord and ntfy echo the message, and a task may have any title.
		`{"id":"1","content":"Fix: Microsoft Teams endpoint returned HTTP error 429"}`:                   "",
		`{"content":"Webhook message delivery failed","more":"` + strings.Repeat("x", replyBytes) + `"}`: "",
	} {
		m := message(receiver(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		if got := send(t.Context(), now, m); !got.Delivered {
			t.Errorf("a signed webhook that answers %.60q: %+v", body, got)
		}
		for _, m.Kind = range []Kind{Teams, Slack, Discord, Ntfy, Text, GitHub} {
			got := send(t.Context(), now, m)
			if got.Delivered != (cause == "") || got.Permanent || !strings.Contains(got.Cause, cause) || strings.Contains(got.Cause, "s3cret") {
				t.Errorf("%s that answers %.60q: %+v", m.Kind, body, got)
			}
		}
	}
}

func TestDiscordsLimitOfTwoSecondsIsTwoSeconds(t *testing.T) {
	url := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "2")
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", fmt.Sprintf("%d.250", now.Unix()+2))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	if got := send(t.Context(), now, message(url)); got.RetryAfter != 2250*time.Millisecond {
		t.Errorf("got %+v", got)
	}
}
