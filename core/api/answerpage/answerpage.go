// Package answerpage serves the page behind an answer link: one question, and its choices as a plain form.
// The token in the path is the only credential, so the page loads nothing and sends no referrer.
package answerpage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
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
	//go:embed page.js
	script string

	page = sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{
			"style":  func() template.CSS { return template.CSS(style) }, //nolint:gosec // It is our own file.
			"script": func() template.JS { return template.JS(script) },  //nolint:gosec // It is our own file.
			"deed":   answers.Deed,
			"stamp":  func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
			"line":   text.Line,
			"lines":  func(s string) []string { return strings.Split(s, "\n") },
			"moment": func(t time.Time) string { return t.UTC().Format("Mon 2 Jan, 15:04 UTC") },
		}
		return template.Must(template.New("page").Funcs(functions).Parse(markup))
	})
	policy = sync.OnceValue(func() string {
		only := func(content string) string {
			sum := sha256.Sum256([]byte(content))
			return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
		}
		return "default-src 'none'; style-src " + only(style) + "; script-src " + only(script) + "; " +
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
	if form.Get("choice") == pressedEnter {
		form.Set("choice", string(meantByEnter(form)))
	}
	question, result, err := h.service.Post(ctx, h.now(), r.PathValue("token"), form)
	render(w, r, view{Question: question, Result: result, Form: form}, err)
}

// pressedEnter is the choice that Enter in a field sends.
const pressedEnter = "enter"

// meantByEnter goes by what was typed: an agent to give it to, else a note for its holder. With neither it is the first button.
func meantByEnter(form url.Values) ladder.Choice {
	switch {
	case strings.TrimSpace(form.Get("to")) != "":
		return ladder.ChoiceGive
	case strings.TrimSpace(form.Get("note")) != "" && form.Has("held"):
		return ladder.ChoiceNudge
	default:
		return ladder.ChoiceMine
	}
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

// Offers reports whether a choice fits the question.
func (v view) Offers(choice ladder.Choice) bool { return slices.Contains(v.Question.Choices, choice) }

// Undoable reports whether the task is set aside by the answer to this question.
func (v view) Undoable() bool {
	if v.Result != nil {
		return slices.Contains([]ladder.Choice{ladder.ChoiceMine, ladder.ChoiceSnooze, ladder.ChoiceIgnore}, v.Result.Choice)
	}
	return v.Question.Undoable
}

// Snoozes are the lengths that the form offers, in minutes and in words.
func (view) Snoozes() [][2]string {
	return [][2]string{{"60", "an hour"}, {"240", "4 hours"}, {"1440", "a day"}, {"4320", "3 days"}, {"10080", "a week"}}
}

// Mistake words a refusal for a person, who sees the form's labels and not its names.
func (v view) Mistake() string {
	labels := map[string]string{"choice": "The answer", "to": "That agent", "minutes": "The snooze", "note": "The note", "by": "Your name"}
	var sentences []string
	for _, field := range v.Refusal.Fields {
		switch {
		case field.Path == "to" && strings.TrimSpace(v.Form.Get("to")) == "":
			sentences = append(sentences, "Name the agent that should take the task.")
		case labels[field.Path] != "":
			sentences = append(sentences, labels[field.Path]+" "+field.Message+".")
		}
	}
	return cmp.Or(strings.Join(sentences, " "), v.Refusal.Message)
}
