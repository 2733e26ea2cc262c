package app_test

import (
	"context"
	"io"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/app"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/test/env"
)

type transport func(t *testing.T, s *site, key string, set tool.Set) mcp.Transport

func overHTTP(t *testing.T, s *site, key string, set tool.Set) mcp.Transport {
	server := httptest.NewServer(s.handler)
	t.Cleanup(server.Close)
	return &mcp.StreamableClientTransport{Endpoint: server.URL +
		map[tool.Set]string{tool.Watch: "/mcp/", tool.Gates: "/gates/mcp/"}[set] + key}
}

func overStdio(t *testing.T, s *site, key string, set tool.Set) mcp.Transport {
	caller, err := s.Table.Identify(t.Context(), key, "")
	if err != nil {
		t.Fatal(err)
	}
	call := func(ctx context.Context, name string, arguments []byte) (any, error) {
		return s.Table.Call(ctx, caller, name, arguments)
	}
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() {
		out.CloseWithError(mcpserver.ServeStdio(t.Context(), in, out, mcpserver.Stdio{Tools: s.Table.Tools(), Set: set, Call: call}))
	}()
	return &mcp.IOTransport{Reader: fromServer, Writer: toServer}
}

func connect(t *testing.T, over mcp.Transport, version string) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), over,
		&mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	opened := session.InitializeResult()
	if opened.ProtocolVersion != version || opened.Instructions == "" || opened.Capabilities.Tools.ListChanged {
		t.Fatalf("the session opened with %+v", opened)
	}
	return session
}

// refusedByClients matches type unions, references, closed objects and boolean schemas.
var refusedByClients = regexp.MustCompile(`"type":\[|"\$ref"|"(any|one|all)Of"|"(additionalProperties|items)":(true|false)`)

// fits holds a value against a schema as it was served.
func fits(t *testing.T, name string, served, value any) {
	t.Helper()
	text, err := json.Marshal(served)
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(text); err != nil || schema.Type != "object" || refusedByClients.Match(text) {
		t.Fatalf("%s: error %v in the schema %s", name, err, text)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryToolThroughTheRealClientOnEveryVersion(t *testing.T) {
	for name, over := range map[string]transport{"http": overHTTP, "stdio": overStdio} {
		for _, version := range []string{"2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
			t.Run(name+" "+version, func(t *testing.T) { callEveryTool(t, over, version) })
		}
	}
}

func callEveryTool(t *testing.T, over transport, version string) {
	s := open(app.Config{Items: env.SQLite(t)})
	key := s.key(t, pro).Key
	sessions, listed := map[string]*mcp.ClientSession{}, map[string]*mcp.Tool{}
	for _, set := range []tool.Set{tool.Watch, tool.Gates} {
		session := connect(t, over(t, s, key, set), version)
		list, err := session.ListTools(t.Context(), nil)
		want := slices.DeleteFunc(app.Declarations(), func(declared tool.Tool) bool { return declared.Set != set })
		if err != nil || len(list.Tools) != len(want) {
			t.Fatalf("%s: %v, %v", set, list, err)
		}
		for _, served := range list.Tools {
			sessions[served.Name], listed[served.Name] = session, served
		}
	}
	for _, declared := range app.Declarations() {
		hints := listed[declared.Name].Annotations
		if hints.ReadOnlyHint != declared.ReadOnly || *hints.DestructiveHint != declared.Destructive ||
			*hints.OpenWorldHint != declared.OpenWorld {
			t.Errorf("%s has the hints %+v", declared.Name, hints)
		}
	}
	refused := sample{"watch", `{"tasks": [], "board": "` + strings.Repeat("x", 101) + `"}`}
	for _, call := range append(samples(t, "ops", "Fix <b>login</b> for zoë"), refused) {
		got, err := sessions[call.tool].CallTool(t.Context(),
			&mcp.CallToolParams{Name: call.tool, Arguments: jsontext.Value(call.arguments)})
		if err != nil || got.IsError != (call == refused) {
			t.Fatalf("%s: %+v, %v", call.tool, got, err)
		}
		fits(t, call.tool+"'s arguments", listed[call.tool].InputSchema, decode(t, call.arguments))
		fits(t, call.tool+"'s result", listed[call.tool].OutputSchema, got.StructuredContent)
		if text, ok := got.Content[0].(*mcp.TextContent); !ok || !cmp.Equal(decode(t, text.Text), got.StructuredContent) {
			t.Errorf("%s: the text is %+v", call.tool, got.Content[0])
		}
		if call == refused || listed[call.tool].Annotations.ReadOnlyHint {
			overREST := decode(t, s.post("/v1/"+call.tool, key, call.arguments).Body.String())
			eachCallSpends := cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return name == "budget" })
			if diff := cmp.Diff(overREST, got.StructuredContent, eachCallSpends); diff != "" {
				t.Errorf("%s differs from REST: %s", call.tool, diff)
			}
		}
	}
}

func TestALargeBoardKeepsEveryStepOverMCP(t *testing.T) {
	s := open(app.Config{Items: env.SQLite(t)})
	session := connect(t, overHTTP(t, s, s.key(t, pro).Key, tool.Watch), "2025-06-18")
	got, err := session.CallTool(t.Context(),
		&mcp.CallToolParams{Name: "watch", Arguments: jsontext.Value(`{"tasks":` + board(2000, 1, "in_progress") + `}`)})
	if err != nil {
		t.Fatal(err)
	}
	var watched watch.Result
	text, ok := got.Content[0].(*mcp.TextContent)
	if !ok || json.Unmarshal([]byte(text.Text), &watched) != nil {
		t.Fatalf("%+v", got.Content[0])
	}
	steps := strings.Count(text.Text, `"action":"nudge"`)
	if len(text.Text) >= 100_000 || steps != 200 || len(watched.Findings)+watched.Omitted != 2000 {
		t.Errorf("%d bytes, %d steps, %d findings, %d omitted", len(text.Text), steps, len(watched.Findings), watched.Omitted)
	}
}
