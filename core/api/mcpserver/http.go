package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
)

// Routes serve a table's tools of one set: at /mcp or /gates/mcp, and the same followed by a key or by /signin.
// Nothing is built until the first request. version is the release that the server reports.
// With events, the methods that subscribe and unsubscribe, the server has MCP Events too.
func Routes(table *api.Table, set tool.Set, version string, events ...tool.Tool) []rest.Route {
	e := &endpoint{table: table.With(events...), set: set}
	e.sdk = sync.OnceValue(func() http.Handler {
		server := newServer(set, table.Tools(), version, e.call, callerOf)
		if len(events) > 0 {
			addEvents(server, e.call)
		}
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless:    true,
			JSONResponse: true,
			// rest.Handler makes this check on every route, and knows the operator's own host names.
			DisableLocalhostProtection: true,
		})
	})
	var routes []rest.Route
	for _, suffix := range []string{"", rest.SignInSuffix, "/{key...}"} {
		routes = append(routes, rest.Route{Method: http.MethodPost, Path: rest.MCPPaths[set] + suffix, Handler: e, CORS: true})
	}
	return routes
}

type endpoint struct {
	table *api.Table
	set   tool.Set
	sdk   func() http.Handler
}

// visit is what a tool call needs from its HTTP request. The SDK passes on a context's values, but not its deadline.
type visit struct {
	caller  tool.Caller
	request *http.Request
	// turn has a batch's calls run one at a time. Side by side they would take each other's locks, and each lost commit is billed.
	turn *sync.Mutex
}

type visitKey struct{}

func callerOf(ctx context.Context) tool.Caller {
	from, _ := ctx.Value(visitKey{}).(visit)
	return from.caller
}

func (e *endpoint) call(ctx context.Context, name string, arguments []byte) (any, error) {
	from, ok := ctx.Value(visitKey{}).(visit)
	if !ok {
		return nil, errors.New("mcpserver: the SDK did not pass on the request's context")
	}
	from.turn.Lock()
	defer from.turn.Unlock()
	ctx, cancel := rest.CallContext(from.request)
	defer cancel()
	return e.table.Call(ctx, from.caller, name, arguments)
}

// admit identifies the caller and applies the Origin rule. A browser never adds a key or a token by itself,
// so a request with a valid one may come from any origin.
func (e *endpoint) admit(w http.ResponseWriter, r *http.Request) (tool.Caller, error) {
	resource := rest.MCPPaths[e.set]
	alwaysAsks := strings.TrimSuffix(r.URL.Path, "/") == resource+rest.SignInSuffix
	if alwaysAsks {
		resource += rest.SignInSuffix
		r.SetPathValue("key", "") // With a slash at its end, the path matched the route for keys.
	}
	credential, _ := rest.KeyOf(r) // Identify reports the error.
	caller, err := rest.Identify(r, e.table, e.set)
	switch {
	case err == nil && !caller.Keyless():
		return caller, nil
	case err != nil && !fault.Is(err, fault.Unauthorized):
		return caller, err
	case err == nil && alwaysAsks:
		err = fault.New(fault.Unauthorized, "Sign in with OAuth, or send a key as \"Authorization: Bearer KEY\".")
	}
	// A client needs the 401 to start a sign-in or a refresh, whatever its origin.
	if foreign := rest.CheckOrigin(r); foreign != nil && !alwaysAsks && !accounts.IsAccessToken(credential) {
		return caller, foreign
	}
	if err != nil {
		challenge := fmt.Sprintf("Bearer resource_metadata=%q", rest.BaseURL(r)+rest.ResourceMetadataPath+resource)
		if credential != "" {
			challenge += `, error="invalid_token"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	}
	return caller, err
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	caller, err := e.admit(w, r)
	if err != nil {
		rest.WriteError(w, r, err)
		return
	}
	body, err := rest.ReadBody(r)
	if err != nil {
		rest.WriteError(w, r, err)
		return
	}
	if refused := screen(body); refused != nil {
		api.TraceOf(r.Context()).Refused(refused.cause)
		status := http.StatusBadRequest
		if refused.Result != nil {
			status = http.StatusOK
		}
		rest.WriteJSON(w, r, status, refused)
		return
	}
	inner := r.Clone(context.WithValue(r.Context(), visitKey{}, visit{caller, r, new(sync.Mutex)}))
	inner.Body = io.NopCloser(bytes.NewReader(trimmed(body)))
	// The SDK refuses a missing or JSON-only Accept, which real clients send, and curl's default Content-Type.
	inner.Header.Set("Accept", "application/json, text/event-stream")
	inner.Header.Set("Content-Type", "application/json")
	e.sdk().ServeHTTP(&sdkWriter{ResponseWriter: w, request: r, message: body, keyless: caller.Keyless()}, inner)
}

// sdkWriter marks the SDK's replies no-store, and turns its plain-text errors into JSON-RPC errors.
type sdkWriter struct {
	http.ResponseWriter
	request *http.Request
	message []byte
	keyless bool
	begun   bool
	// refusedWith is the status of a plain-text refusal whose text is still to come.
	refusedWith int
}

func (w *sdkWriter) WriteHeader(status int) {
	w.begun = true
	w.Header().Set("Cache-Control", "no-store")
	if status >= http.StatusBadRequest && w.Header().Get("Content-Type") != "application/json" {
		w.refusedWith = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *sdkWriter) Write(data []byte) (int, error) {
	if !w.begun {
		w.WriteHeader(http.StatusOK)
	}
	if w.refusedWith == 0 {
		_, err := w.ResponseWriter.Write(bounded(data, w.keyless))
		return len(data), err
	}
	id, method := envelope(w.message)
	status, code := w.refusedWith, int64(jsonrpc.CodeInvalidRequest)
	// Clients take an HTTP error for a broken server, though probing for a method is ordinary.
	if id != nil && (undeclared(method) || bytes.Contains(data, []byte("JSON RPC not handled"))) {
		status, code = http.StatusOK, jsonrpc.CodeMethodNotFound
	}
	rest.WriteJSON(w.ResponseWriter, w.request, status, protocolError(id, code, string(bytes.TrimSpace(data))))
	return len(data), nil
}
