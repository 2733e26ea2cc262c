package mcpserver_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api/client"
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/apitest"
)

const opening = `{"jsonrpc":"2.0","id":100,"method":"initialize",` +
	`"params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func local(t testing.TB) mcpserver.Call {
	s := apitest.New(t, accounts.Settings{}, apitest.Tools()...)
	caller, err := s.Accounts.Local(t.Context(), env.Start)
	if err != nil {
		t.Fatal(err)
	}
	return func(ctx context.Context, name string, arguments []byte) (any, error) {
		return s.Table.Call(ctx, caller, name, arguments)
	}
}

// converse sends these lines after the opening, ends the input at once, and returns the lines that came back.
func converse(t *testing.T, run mcpserver.Call, lines ...string) []string {
	t.Helper()
	var out apitest.Lines
	in := strings.NewReader(opening + strings.Join(lines, "\r\n"))
	if err := mcpserver.ServeStdio(t.Context(), in, &out, mcpserver.Stdio{Tools: apitest.Tools(), Call: run}); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(out.Take()), "\n")
}

func byID(t *testing.T, lines []string) map[int]response {
	responses := map[int]response{}
	for _, line := range lines {
		read := apitest.Read[response](t, []byte(line))
		responses[read.ID] = read
	}
	return responses
}

func TestEveryLineIsAnsweredAndNoneEndsTheSession(t *testing.T) {
	lines := converse(t, local(t),
		call(1, "echo", `{"x":"`+strings.Repeat(`\"}`, args.MaxBytes)+`"}`),
		"", `{"jsonrpc": oops`,
		call(2, "echo", nested(100_000)),
		`{"id":3}`,
		call(4, "panics", "{}"),
		call(5, "absent", "{}"),
		call(6, "echo", `{"x":"`+strings.Repeat("x", args.MaxBytes-200)+`"}`),
		call(7, "echo", `{"board":"ops"}`),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`,
		call(8, "echo", `{"board":"ops"}`),
	)
	got := byID(t, lines)
	if len(lines) != 10 || got[0].Error.Code != -32700 || got[3].Error.Code != -32600 || got[5].Error.Code != -32602 {
		t.Fatalf("%d lines: %.300q", len(lines), lines)
	}
	for id, want := range map[int]fault.Code{1: fault.TooLarge, 2: fault.Invalid, 4: fault.Internal, 6: "", 8: ""} {
		if len(got[id].Result.Content) != 1 || got[id].code(t) != want {
			t.Errorf("request %d: %.300v, want %q", id, got[id], want)
		}
	}
}

func TestALinePastALimitIsAnsweredUnderItsIDWhereverThatStands(t *testing.T) {
	sized := func(id, size int) string {
		short := call(id, "echo", `{"x":""}`)
		return strings.Replace(short, `""`, `"`+strings.Repeat("x", size-len(short))+`"`, 1)
	}
	idFirst := `{"id":3,"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo","arguments":%s}}`
	got := byID(t, converse(t, local(t),
		sized(1, args.MaxBytes+1), sized(2, args.MaxBytes+70_000), fmt.Sprintf(idFirst, nested(args.MaxBytes)), sized(4, args.MaxBytes),
	))
	for id, want := range map[int]fault.Code{1: fault.TooLarge, 2: fault.TooLarge, 3: fault.TooLarge, 4: ""} {
		if len(got[id].Result.Content) != 1 || got[id].code(t) != want {
			t.Errorf("request %d: %.300v, want %q", id, got[id], want)
		}
	}
}

func TestTwoValuesOnALineAreNotJSON(t *testing.T) {
	lines := converse(t, local(t), call(1, "echo", "{}")+" "+call(2, "echo", "{}"))
	if len(lines) != 2 || byID(t, lines)[0].Error.Code != -32700 {
		t.Errorf("%.300q", lines)
	}
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	lines := converse(t, local(t), "["+call(1, "echo", "{}")+`,{"jsonrpc":"2.0","method":"notifications/initialized"},7,`+call(2, "echo",
		"{}")+"]")
	if len(lines) != 2 || len(apitest.Read[[]response](t, []byte(lines[1]))) != 3 {
		t.Errorf("%.300q", lines)
	}
}

func TestAProxiedResultIsShrunkAndARefusalKept(t *testing.T) {
	server := httptest.NewServer(newSite(t))
	defer server.Close()
	remote, err := client.New(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	proxy := func(ctx context.Context, name string, arguments []byte) (any, error) {
		return remote.Call(ctx, name, arguments)
	}
	got := byID(t, converse(t, proxy, call(1, "long", `{"count":1000}`), call(2, "long", `{"count":"many"}`)))
	long := apitest.Read[apitest.Echo](t, got[1].Result.Structured)
	if len(got[1].Result.Structured) >= 100_000 || len(long.Entries)+long.Omitted != 1000 {
		t.Errorf("%d entries, %d omitted", len(long.Entries), long.Omitted)
	}
	if code := got[2].code(t); code != fault.Invalid {
		t.Errorf("a bad argument gave %q", code)
	}
}

func TestStdioEndsWithItsContext(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := mcpserver.ServeStdio(ctx, in, io.Discard, mcpserver.Stdio{}); err != nil {
		t.Error(err)
	}
}

func FuzzStdio(f *testing.F) {
	for _, seed := range []string{call(1, "echo", nested(70)), call(100, "list", `{"tasks":[]}`), "[]", "[[],1]", "}{\"", "\ufeff",
		`{"jsonrpc":"2.0","id":1,"result":{}}`} {
		f.Add(seed)
	}
	run := local(f)
	f.Fuzz(func(t *testing.T, line string) {
		lines := converse(t, run, line, `{"jsonrpc":"2.0","id":"the last","method":"ping"}`)
		for _, line := range lines {
			if !jsontext.Value(line).IsValid() {
				t.Fatalf("%q is not JSON", line)
			}
		}
		if !strings.Contains(strings.Join(lines, ""), `"the last"`) {
			t.Fatalf("the session ended early: %.300q", lines)
		}
	})
}
