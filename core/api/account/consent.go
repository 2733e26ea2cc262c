package account

import (
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"sync"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/text"
)

var (
	//go:embed consent.html
	markup string
	//go:embed consent.css
	style string
	//go:embed consent.js
	script string

	consentPage = sync.OnceValue(func() *template.Template { return template.Must(template.New("consent").Parse(markup)) })
)

// view is what the consent page shows. With no Request it shows only the Problem.
type view struct {
	*oauth.Request
	Problem string
	// Public offers a free key, and Made is the one that was just made.
	Public bool
	Made   *accounts.NewKey
	// Key is what the form holds. Worker says that it is a worker key, of which the person is warned.
	Key    string
	Worker bool
}

// Ticket makes the free key of this one form.
func (view) Ticket() string { return rand.Text() }

// Script is the page's own script, which its policy admits by hash.
func (view) Script() template.JS { return template.JS(script) }

// Style is the page's own style sheet, which its policy admits by hash.
func (view) Style() template.CSS { return template.CSS(style) }

// Destination is the host that gets the code, or "" for an app on the person's own device.
func (v view) Destination() string {
	target, err := url.Parse(v.Consent.RedirectURI)
	if err != nil || target.Scheme != "https" {
		return ""
	}
	return target.Host
}

// consent shows the page on GET, and takes its form on POST. The request stays in the query, so both check all of it.
func (s *server) consent(w http.ResponseWriter, r *http.Request) {
	visit := oauth.Visit{Address: rest.Address(r), Submitted: r.Method == http.MethodPost}
	request, err := s.oauth.Begin(r.Context(), s.clock(), s.site(r), visit, r.URL.Query())
	page := view{Request: request, Public: s.accounts.Public()}
	var next string
	switch {
	case request != nil && err != nil:
		_, refusal := explain(w, r, err)
		next = request.Refusal(refusal)
	case request != nil && visit.Submitted:
		next, err = s.decide(r, &page)
	}
	if next != "" {
		w.Header().Set("Location", next)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	status := http.StatusOK
	if err != nil {
		var refusal *oauth.Error
		status, refusal = explain(w, r, err)
		page.Problem = refusal.Description
	}
	show(w, status, page)
}

// decide acts on the form. It returns where to send the browser, or "" to show the page again.
func (s *server) decide(r *http.Request, page *view) (string, error) {
	form, err := readForm(r)
	if err != nil {
		return "", err
	}
	switch choice := form.Get("choice"); {
	case choice == "deny":
		return page.Refusal(&oauth.Error{Code: oauth.AccessDenied, Description: "The person did not allow it."}), nil
	case choice == "free" || form.Get("key") == "" && choice == "" && page.Public:
		// The key is shown before it is used: the client gets only tokens, and the person needs the key for the page.
		made, err := s.accounts.SignUp(r.Context(), s.clock(), rest.Address(r), form.Get("ticket"))
		if err == nil {
			page.Made, page.Key = &made, made.Key
		}
		return "", err
	}
	key := keyInText().FindString(form.Get("key"))
	if key == "" {
		return "", fault.New(fault.Unauthorized, "This is not known as a key. Paste one that begins with hw_, or a connector URL that holds it.")
	}
	owner, err := s.accounts.Identify(r.Context(), s.clock(), key, rest.Address(r))
	if err != nil {
		return "", err
	}
	if owner.Role == tool.Worker && page.Consent.Audience != tool.Gates && form.Get("warned") != accounts.IDOf(key) {
		page.Key, page.Worker = key, true
		return "", nil
	}
	return s.oauth.Allow(r.Context(), s.clock(), page.Request, key)
}

// keyInText finds a key as people paste it: alone, after "Bearer", or in a connector URL or the page's link.
var keyInText = text.Pattern(`hw_[0-9A-Za-z]+`)

// KeyID names the key in the form.
func (v view) KeyID() string { return accounts.IDOf(v.Key) }

// admitted is the source by which a policy admits one inline style sheet or script.
func admitted(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func show(w http.ResponseWriter, status int, page view) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	// There is no form-action: browsers hold the redirect to the client against it too, and any redirect after that.
	header.Set("Content-Security-Policy",
		"default-src 'none'; style-src "+admitted(style)+"; script-src "+admitted(script)+"; img-src data:; base-uri 'none'; "+
			"frame-ancestors 'none'")
	header.Set("X-Frame-Options", "DENY")
	// Under no-referrer the form would be posted with "Origin: null".
	header.Set("Referrer-Policy", "same-origin")
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	_ = consentPage().Execute(w, page) // It fails only when the browser has gone.
}
