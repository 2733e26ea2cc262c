// Package rest serves tools over HTTP, and holds what every route shares: the
// Origin check, the key, the body limit, the error object and the log line.
package rest

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"

	"handoffwatch/core/api/metrics"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
)

// Route is one method of one path.
type Route struct {
	// Method is the only one that the route takes, but GET also takes HEAD.
	Method string
	// Path is a pattern of http.ServeMux with no method, such as "/healthz", "/assets/" or "/{$}".
	Path    string
	Handler http.Handler
	// AnyOrigin lifts the Origin check, for a route whose requests carry their own proof or whose handler makes the check itself.
	AnyOrigin bool
	// CORS is AnyOrigin, and also lets another site's scripts read the reply.
	CORS bool
}

// OwnKeysPath is where a user holds their account's keys.
const OwnKeysPath = "/v1/account/keys"

// Options are the settings of a Handler. The zero value is usable.
type Options struct {
	// Log takes one line a request. Nil means no log.
	Log *slog.Logger
	// Metrics takes each request that is refused or fails. Nil means none.
	Metrics *metrics.Emitter
	// Hosts are names, besides localhost, by which a server on loopback may be reached, as through a proxy or tunnel.
	Hosts []string
	// PublicURL is the service's address, with no slash at its end. Empty means the one that each request was sent to.
	PublicURL string
	// Runner prices the time that requests take.
	Runner budget.Runner
	// OnlyFailures leaves requests that succeed out of Log, for a service behind a gateway that logs them itself.
	OnlyFailures bool
}

// Handler serves these routes, and answers anything else with the error object.
func Handler(options Options, routes ...Route) http.Handler {
	paths := map[string]methods{"/": {}}
	for _, route := range routes {
		if route.Method == http.MethodGet && IsDocument(route.Path) {
			route.Handler = document(route.Handler)
		}
		if paths[route.Path] == nil {
			paths[route.Path] = methods{}
		}
		paths[route.Path][route.Method] = route
		if route.Method == http.MethodGet {
			paths[route.Path][http.MethodHead] = route
		}
		if route.CORS {
			paths[route.Path][http.MethodOptions] = Route{Handler: preflight(route.Method), CORS: true}
		}
	}
	mux := http.NewServeMux()
	for path, handlers := range paths {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			err := checkHost(r, &options)
			switch route := handlers[r.Method]; {
			case err != nil:
			case route.CORS:
				allowEveryOrigin(w)
			case !route.AnyOrigin:
				err = CheckOrigin(r)
			}
			if err != nil {
				WriteError(w, r, err)
				return
			}
			handlers.serve(w, r)
		})
	}
	return observed(&options, mux)
}

// methods are the handlers of one path.
type methods map[string]Route

func (m methods) serve(w http.ResponseWriter, r *http.Request) {
	if route, ok := m[r.Method]; ok {
		route.Handler.ServeHTTP(w, r)
		return
	}
	if len(m) == 0 {
		// The path is not quoted, since it can hold a key.
		WriteError(w, r, fault.New(fault.NotFound, "There is no such route. Tools are at /v1/<tool>, and /openapi.json lists them."))
		return
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	writeRefusal(w, r, http.StatusMethodNotAllowed, fault.New(fault.Invalid, "This route takes only %s.", allowed))
}

// Health is the result of GET /healthz.
type Health struct {
	Status string `json:"status"`
}

// HealthRoute is GET /healthz. It needs no key, so its checks must be cheap. The first that fails is its answer.
func HealthRoute(checks ...func(context.Context) error) Route {
	return Route{Method: http.MethodGet, Path: "/healthz", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, check := range checks {
			if err := check(r.Context()); err != nil {
				WriteError(w, r, err)
				return
			}
		}
		WriteJSON(w, r, http.StatusOK, Health{Status: "ok"})
	})}
}
