package page

import (
	"context"
	"crypto/subtle"
	"net/http"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

// Local is what only the page of a watcher on this machine has: the agents' own words, and their permission prompts.
// None of it is a tool, so no MCP client, command or deployment has it.
type Local struct {
	// Key is that of the watcher's own link. No other key opens this, since a worker's may be in other hands.
	Key string
	// Read returns a watcher.Live for each board, by name. prompting names the boards on which a session waits at a prompt.
	Read func(prompting []string) any
	// Decide answers one permission request, once, and returns what the answer tool would.
	Decide func(context.Context, Decision) (any, error)
}

// Decision is the person's answer to a permission request.
type Decision struct {
	Board   string `json:"board" arg:"required,name"`
	Request string `json:"request" arg:"required,id"`
	// Choice is allow or deny.
	Choice string `json:"choice" arg:"required,name"`
	Note   string `json:"note" arg:"max=1000"`
	By     string `json:"by" arg:"name"`
}

// Check refuses any other choice, which must never be taken for either.
func (d *Decision) Check(c *args.Checker) {
	if d.Choice != "allow" && d.Choice != "deny" {
		c.Field(&d.Choice).Fail("must be allow or deny")
	}
}

// Page is Handler for a page that asks for all this.
func (l *Local) Page() http.Handler { return handler("up") }

// Routes serves it.
func (l *Local) Routes() []rest.Route {
	return []rest.Route{
		l.route(http.MethodGet, "/up/live", func(r *http.Request) (any, error) { return l.Read(r.URL.Query()["prompting"]), nil }),
		l.route(http.MethodPost, "/up/decide", l.decide),
	}
}

func (l *Local) route(method, path string, serve func(*http.Request) (any, error)) rest.Route {
	return rest.Route{Method: method, Path: path, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key, _ := rest.KeyOf(r); key == "" || subtle.ConstantTimeCompare([]byte(key), []byte(l.Key)) != 1 {
			rest.WriteError(w, r, fault.New(fault.Forbidden, "Only the watcher's own link opens this."))
			return
		}
		result, err := serve(r)
		if err != nil {
			rest.WriteError(w, r, err)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		rest.WriteJSON(w, r, http.StatusOK, result)
	})}
}

func (l *Local) decide(r *http.Request) (any, error) {
	body, err := rest.ReadBody(r)
	if err != nil {
		return nil, err
	}
	given, err := args.Parse(body)
	if err != nil {
		return nil, err
	}
	decision, check := args.Decode[Decision](given, args.Options{})
	if err := check.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := rest.CallContext(r)
	defer cancel()
	return l.Decide(ctx, *decision)
}
