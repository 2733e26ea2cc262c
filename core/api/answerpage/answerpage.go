// Package answerpage serves the page behind an answer link: one question, and its choices as a plain form.
// The token in the path is the only credential, so the page loads nothing and sends no referrer.
package answerpage

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/text"
)

// maxForm holds the longest note and names, with every character escaped.
const maxForm = 20 << 10

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	page = sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{
			"style":  func() template.CSS { return template.CSS(style) }, //nolint:gosec // It is our own file.
			"line":   text.Line,
			"lines":  func(s string) []string { return strings.Split(s, "\n") },
			"moment": func(t time.Time) string { return t.UTC().Format("Mon 2 Jan, 15:04 UTC") },
		}
		return template.Must(template.New("page").Funcs(functions).Parse(markup))
	})
	policy = sync.OnceValue(func() string {
		sum := sha256.Sum256([]byte(style))
		return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	})
)

// Routes serves GET and POST of /a/<token>. Any origin may post, as ntfy's web app does: the token is no ambient credential.
func Routes(service *answers.Service, now func() time.Time) []rest.Route {
	h := &handler{service: service, now: now}
	const path = delivery.LinkPrefix + "{token...}"
	return []rest.Route{
		{Method: http.MethodGet, Path: path, Handler: http.HandlerFunc(h.show), AnyOrigin: true},
		{Method: http.MethodPost, Path: path, Handler: http.HandlerFunc(h.submit), AnyOrigin: true},
	}
}

type handler struct {
	service *answers.Service
	now     func() time.Time
}

// view is what the template shows.
type view struct {
	// Question is nil if the link could not be read, and Result is nil unless this request answered it.
	Question *answers.Question
	Result   *answers.Result
	Refusal  *fault.Error
	// Form is what was typed, to be shown again beside a refusal.
	Form url.Values
}

// show changes nothing, since chat apps fetch links to preview them.
func (h *handler) show(w http.ResponseWriter, r *http.Request) {
	question, err := h.service.Open(r.Context(), h.now(), r.PathValue("token"))
	render(w, r, view{Question: question}, err)
}

func (h *handler) submit(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := rest.CallContext(r)
	defer cancel()
	w.Header().Set("Access-Control-Allow-Origin", "*")
	form, err := readForm(r.Body)
	if err != nil {
		render(w, r, view{}, err)
		return
	}
	question, result, err := h.service.Submit(ctx, h.now(), r.PathValue("token"), arguments(form))
	render(w, r, view{Question: question, Result: result, Form: form}, err)
}

// readForm does not go by Content-Type, which some notifiers' buttons leave out.
func readForm(body io.Reader) (url.Values, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxForm+1))
	if len(data) > maxForm {
		return nil, fault.New(fault.TooLarge, "The form is larger than %d KiB. Go back, and shorten the note.", maxForm>>10)
	}
	form, parseErr := url.ParseQuery(strings.TrimSpace(string(data)))
	if err != nil || parseErr != nil {
		return nil, fault.New(fault.Invalid, "The form could not be read. Send it URL-encoded, such as choice=mine.")
	}
	return form, nil
}

func arguments(form url.Values) *args.Object {
	object := &args.Object{}
	for _, name := range []string{"choice", "to", "minutes", "note", "by"} {
		for _, value := range form[name] {
			quoted, _ := jsontext.AppendQuote(nil, value) // Bytes that are not UTF-8 are replaced.
			object.Add(name, quoted)
		}
	}
	return object
}

func render(w http.ResponseWriter, r *http.Request, shown view, err error) {
	status := http.StatusOK
	switch {
	case err != nil:
		shown.Refusal = fault.From(err)
		status = rest.Status(shown.Refusal.Code)
		api.TraceOf(r.Context()).Refused(shown.Refusal)
	case shown.Result == nil && shown.Question.State != ladder.QuestionOpen:
		status = http.StatusGone
	}
	var body bytes.Buffer
	if err := page().Execute(&body, shown); err != nil {
		rest.WriteError(w, r, err)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", policy())
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Robots-Tag", "noindex")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // It fails only when the reader has gone.
}

// Open reports whether the question can still be answered.
func (v view) Open() bool { return v.Question != nil && v.Question.State == ladder.QuestionOpen }

// Expired reports whether the link is too old.
func (v view) Expired() bool { return v.Question.State == answers.Expired }

// Outcome completes "They ..." for a question that was answered, and is empty for any other.
func (v view) Outcome() string {
	if v.Question.State != ladder.QuestionAnswered {
		return ""
	}
	return map[ladder.Choice]string{
		ladder.ChoiceMine:   "took the task",
		ladder.ChoiceGive:   "gave the task to " + v.Question.Answer.To,
		ladder.ChoiceNudge:  "had its holder nudged again",
		ladder.ChoiceSnooze: "snoozed the task",
		ladder.ChoiceIgnore: "chose to ignore the task until it moves",
	}[v.Question.Answer.Choice]
}
