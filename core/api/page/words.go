package page

import (
	"crypto/subtle"
	"net/http"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
)

// Words is what only the page of up shows: what the agents on its machine say about the tasks of its board.
type Words struct {
	// Key is that of up's own link. No other key opens the words, since a worker's may be in other hands.
	Key string
	// Read returns them as the page wants them: {"board": NAME, "tasks": {ID: {"agent", "words", "at", "command"}}}.
	Read func() any
}

// Page is Handler for a page that asks for them.
func (w *Words) Page() http.Handler { return handler("up") }

// Route serves them. It is no tool, so no MCP client or deployment has it.
func (w *Words) Route() rest.Route {
	return rest.Route{Method: http.MethodGet, Path: "/up/words", Handler: http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if key, _ := rest.KeyOf(r); subtle.ConstantTimeCompare([]byte(key), []byte(w.Key)) != 1 {
			rest.WriteError(reply, r, fault.New(fault.Unauthorized, "Only the link that up printed opens this."))
			return
		}
		reply.Header().Set("Cache-Control", "no-store")
		rest.WriteJSON(reply, r, http.StatusOK, w.Read())
	})}
}
