package rest

import (
	"net/http"

	"handoffwatch/core/api"
	"handoffwatch/core/service/tool"
)

// MCPPaths are where each set of tools is served over MCP.
var MCPPaths = map[tool.Set]string{tool.Watch: "/mcp", tool.Gates: "/gates/mcp"}

const (
	// SignInSuffix follows an MCP path, for the endpoint that refuses keyless calls on a public deployment too.
	SignInSuffix = "/signin"
	// ResourceMetadataPath goes before a resource's path, and tells an OAuth client where to sign in (RFC 9728).
	ResourceMetadataPath = "/.well-known/oauth-protected-resource"
)

// ToolPath is where a tool is served.
func ToolPath(name string) string { return "/v1/" + name }

// ToolRoutes are POST /v1/<tool> for each of a table's tools, and GET too for the read-only ones.
func ToolRoutes(table *api.Table) []Route {
	var routes []Route
	for _, declared := range table.Tools() {
		handler := &toolHandler{table: table, tool: declared}
		routes = append(routes, Route{Method: http.MethodPost, Path: ToolPath(declared.Name), Handler: handler})
		if declared.ReadOnly {
			routes = append(routes, Route{Method: http.MethodGet, Path: ToolPath(declared.Name), Handler: handler})
		}
	}
	return routes
}

type toolHandler struct {
	table *api.Table
	tool  tool.Tool
}

func (h *toolHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api.TraceOf(r.Context()).Called(h.tool.Name)
	result, err := h.call(r)
	if err != nil {
		WriteError(w, r, err)
		return
	}
	WriteJSON(w, r, http.StatusOK, result)
}

func (h *toolHandler) call(r *http.Request) (any, error) {
	caller, err := Identify(r, h.table, "")
	if err != nil {
		return nil, err
	}
	body, err := ReadBody(r)
	if err != nil {
		return nil, err
	}
	given, err := readArguments(&h.tool, r.URL.RawQuery, body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := CallContext(r)
	defer cancel()
	return h.table.CallParsed(ctx, caller, h.tool.Name, given)
}
