package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// closeTimeout bounds the request that ends a session.
const closeTimeout = time.Second

// callTool calls the source's tool in one session, once for each page.
func (r *reading) callTool(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wire := &wire{read: ctx, guarded: r.client, headers: r.source.Headers, now: r.now}
	defer wire.report(r.visit)
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	client := mcp.NewClient(&mcp.Implementation{Name: "handoffwatch", Version: "1"}, options)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: r.source.MCPURL, HTTPClient: wire.client(), DisableStandaloneSSE: true, MaxRetries: 2,
	}, nil)
	if err != nil {
		return wire.explain("it did not answer as an MCP server (Streamable HTTP)")
	}
	defer func() {
		defer time.AfterFunc(closeTimeout, cancel).Stop()
		_ = session.Close() // A failed close does not affect the list.
	}()
	parameters := sync.OnceValue(func() map[string]any { return parametersOf(ctx, session, r.source.Tool) })
	for arguments := r.source.Arguments; ; {
		page, next, err := r.toolPage(ctx, session, wire, json.RawMessage(arguments))
		if err != nil {
			return err
		}
		if r.repeats(next) {
			r.cutShort = true
			return nil
		}
		if err := r.add(page, next.name != ""); err != nil || next.name == "" {
			return err
		}
		if next.name != "cursor" { // MCP's own convention needs no look-up.
			next = next.namedBy(parameters())
		}
		arguments = next.in(arguments)
	}
}

func (r *reading) toolPage(ctx context.Context, session *mcp.ClientSession, wire *wire, arguments json.RawMessage) ([]byte, cursor, error) {
	params := &mcp.CallToolParams{Name: r.source.Tool}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	result, err := call(ctx, session, params)
	if code := rpcCode(err); code == jsonrpc.CodeInvalidParams || code == jsonrpc.CodeMethodNotFound {
		return nil, cursor{}, failure("it has no tool of that name, or refused its arguments (JSON-RPC error %d)", code)
	}
	if err != nil {
		return nil, cursor{}, wire.explain("the call of its tool failed, or the reply was cut off")
	}
	page, err := listOf(result)
	return page, nextOf(result, page), err
}

// nextOf looks for a cursor beside the list, then in a text block of its own, then in _meta.
func nextOf(result *mcp.CallToolResult, list []byte) cursor {
	next := nextInToolResult(list)
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok && next.name == "" {
			next = nextInToolResult([]byte(block.Text))
		}
	}
	meta, _ := json.Marshal(result.Meta) // It was decoded from JSON.
	return cmp.Or(next, nextInToolResult(meta))
}

// call makes a tool call. A server may want some arguments repeated as headers, which the SDK
// adds only for a tool that it has seen listed. Most want none, so the list is read only after a refusal.
func call(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	result, err := session.CallTool(ctx, params)
	if rpcCode(err) != mcp.CodeHeaderMismatch {
		return result, err
	}
	if _, err := findTool(ctx, session, params.Name); err != nil {
		return nil, err
	}
	return session.CallTool(ctx, params)
}

// findTool reads the server's list of tools as far as the one with this name. It is nil if it is not listed.
func findTool(ctx context.Context, session *mcp.ClientSession, name string) (*mcp.Tool, error) {
	// The SDK keeps every page, so a list without end must not be followed.
	const maxListPages = 10
	for page, after := 0, ""; page < maxListPages; page++ {
		listed, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: after})
		if err != nil {
			return nil, err
		}
		for _, tool := range listed.Tools {
			if tool.Name == name {
				return tool, nil
			}
		}
		if after = listed.NextCursor; after == "" {
			break
		}
	}
	return nil, nil
}

// parametersOf returns a tool's parameters by name, or none if the server does not list it.
func parametersOf(ctx context.Context, session *mcp.ClientSession, name string) map[string]any {
	tool, err := findTool(ctx, session, name)
	if err != nil || tool == nil {
		return nil
	}
	schema, _ := tool.InputSchema.(map[string]any)
	parameters, _ := schema["properties"].(map[string]any)
	return parameters
}

func rpcCode(err error) int64 {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// listOf returns the part of a result that holds the tasks. It uses the JSON package that the SDK's types are written for.
func listOf(result *mcp.CallToolResult) ([]byte, error) {
	var list []byte
	var err error
	text, only := onlyText(result)
	switch {
	case result.IsError:
		// The server's message is not shown: it may echo a secret.
		return nil, failure("its tool reported an error; check the tool's name and arguments, and the source's headers")
	case only && (result.StructuredContent == nil || sameJSON(text, result.StructuredContent)):
		list = text // Here an id of 19 digits is still exact. In the SDK's structured copy it is a float.
	case result.StructuredContent != nil:
		list, err = json.Marshal(result.StructuredContent)
	case len(result.Content) == 0:
		return nil, failure("its tool's result is empty; a board with no tasks is written []")
	default:
		list, err = json.Marshal(map[string]any{"content": result.Content})
	}
	if err != nil {
		return nil, failure("its tool's result cannot be read")
	}
	return list, nil
}

func onlyText(result *mcp.CallToolResult) ([]byte, bool) {
	if len(result.Content) == 1 {
		if block, ok := result.Content[0].(*mcp.TextContent); ok {
			return []byte(block.Text), true
		}
	}
	return nil, false
}

func sameJSON(text []byte, value any) bool {
	var parsed any
	return json.Unmarshal(text, &parsed) == nil && reflect.DeepEqual(parsed, value)
}
