// Package mcpserver serves tools over the Model Context Protocol, on stateless
// HTTP and on standard input and output.
package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/api"
	"handoffwatch/core/api/schema"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

// Call runs a tool. Its result is a pointer to the tool's Result type, or a jsontext.Value from a deployment.
type Call func(ctx context.Context, name string, arguments []byte) (any, error)

// newServer makes the server of those tools that are in a set. who gives the caller, for whom the tool list is cut to fit.
func newServer(set tool.Set, tools []tool.Tool, version string, call Call, who func(context.Context) tool.Caller) *mcp.Server {
	about := introductions[set]
	server := mcp.NewServer(&mcp.Implementation{Name: about.name, Title: about.title, Version: cmp.Or(version, "dev")}, &mcp.ServerOptions{
		Instructions: about.instructions,
		// By default the SDK offers to announce changes, and subscriptions/listen then holds a Lambda until it times out.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		// The tool list depends on the key, so no shared cache may keep it.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	for _, declared := range tools {
		if declared.Set == set {
			// The SDK's typed AddTool would refuse input before our lenient reader saw it.
			server.AddTool(describe(declared), handler(declared, call))
		}
	}
	server.AddReceivingMiddleware(onlyDeclared, onlyCallable(tools, who))
	return server
}

func undeclared(method string) bool {
	return strings.HasPrefix(method, "prompts/") || strings.HasPrefix(method, "resources/")
}

// onlyDeclared refuses the methods of capabilities that the server does not declare, which the SDK would answer.
func onlyDeclared(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if undeclared(method) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "This server has only tools."}
		}
		return next(ctx, method, request)
	}
}

// onlyCallable leaves out of the list the tools that a key may not call. A keyless caller sees all, and so what a key would bring.
func onlyCallable(tools []tool.Tool, who func(context.Context) tool.Caller) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, isList := result.(*mcp.ListToolsResult); isList && err == nil {
				caller := who(ctx)
				list.Tools = slices.DeleteFunc(list.Tools, func(listed *mcp.Tool) bool {
					declared, _ := api.Find(tools, listed.Name)
					return !caller.Keyless() && api.Allow(&declared, caller) != nil
				})
			}
			return result, err
		}
	}
}

func describe(declared tool.Tool) *mcp.Tool {
	// The list is sent with each of an agent's requests, so it names only a result's own members; OpenAPI has the rest.
	output := schema.OfResult(declared.Result).Outline()
	// Clients hold structuredContent against this schema even when isError is set, so it admits the error object.
	output.Properties = append(output.Properties, schema.Property{Name: "error", Schema: &schema.Schema{Type: args.Map}})
	return &mcp.Tool{
		Name:         declared.Name,
		Title:        declared.Title,
		Description:  declared.Description,
		InputSchema:  encodeSchema(declared, schema.OfParams(declared.Params())),
		OutputSchema: encodeSchema(declared, output),
		Annotations: &mcp.ToolAnnotations{
			Title:           declared.Title,
			ReadOnlyHint:    declared.ReadOnly,
			IdempotentHint:  declared.Idempotent || declared.ReadOnly,
			DestructiveHint: &declared.Destructive,
			OpenWorldHint:   &declared.OpenWorld,
		},
	}
}

// encodeSchema panics, as the SDK does, on a declaration that cannot be served.
func encodeSchema(declared tool.Tool, described *schema.Schema) stdjson.RawMessage {
	text, err := api.Marshal(described)
	if err != nil {
		panic(fmt.Sprintf("mcpserver: a schema of %s: %v", declared.Name, fault.From(err).Cause))
	}
	return text
}

func handler(declared tool.Tool, call Call) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		trace := api.TraceOf(ctx)
		trace.Called(declared.Name)
		text, err := run(ctx, declared, call, request.Params.Arguments)
		if err != nil {
			trace.Refused(fault.From(err))
			return toolResult(api.MarshalError(err), true), nil
		}
		return toolResult(text, false), nil
	}
}

func run(ctx context.Context, declared tool.Tool, call Call, arguments []byte) (text []byte, err error) {
	// The SDK runs this on a goroutine of its own, where a panic would end the process.
	defer func() {
		if value := recover(); value != nil {
			err = api.Panicked(value)
		}
	}()
	result, err := call(ctx, declared.Name, arguments)
	if err != nil {
		return nil, err
	}
	// A deployment's REST reply may be far longer than MCP allows, and only the result's own type can shrink it.
	if raw, proxied := result.(jsontext.Value); proxied && api.FitMCP(raw) > 0 {
		if typed, err := api.Decode(declared, raw); err == nil {
			result = typed
		}
	}
	var buffer bytes.Buffer
	err = api.Encode(&buffer, result, api.FitMCP)
	return buffer.Bytes(), err
}

// toolResult carries JSON both as structured content and, for clients that read none, as text.
func toolResult(text []byte, refused bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(text)}},
		StructuredContent: stdjson.RawMessage(text),
		IsError:           refused,
	}
}
