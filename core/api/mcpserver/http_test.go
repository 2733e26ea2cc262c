package mcpserver_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/api/metrics"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/apitest"
)

type site struct {
	*apitest.Service
	http.Handler
	metrics apitest.Lines
}

func newSite(t *testing.T, more ...tool.Tool) *site {
	s := &site{Service: apitest.New(t, accounts.Settings{Public: true}, append(apitest.Tools(), more...)...)}
	s.Handler = rest.Handler(rest.Options{Log: s.Log, Metrics: metrics.New(&s.metrics, "mcp")},
		append(mcpserver.Routes(s.Table, tool.Watch, ""), rest.ToolRoutes(s.Table)...)...)
	return s
}

func (s *site) post(path, body string, headers ...string) *httptest.ResponseRecorder {
	return apitest.Send(s, "POST", path, strings.NewReader(body), headers...)
}

// call writes the id last, as the TypeScript SDK does.
func call(id int, name, arguments string) string {
	return fmt.Sprintf(`{"method":"tools/call","params":{"name":%q,"arguments":%s},"jsonrpc":"2.0","id":%d}`, name, arguments, id)
}

// nested is arguments that nest to this depth.
func nested(depth int) string {
	return `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

type response struct {
	ID     int `json:"id"`
	Result struct {
		Structured jsontext.Value `json:"structuredContent"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	} `json:"result"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`
}

// code is that of the tool's refusal, or "".
func (r response) code(t *testing.T) fault.Code {
	t.Helper()
	if !r.Result.IsError {
		return ""
	}
	return apitest.Read[api.Refusal](t, []byte(r.Result.Content[0].Text)).Error.Code
}

func TestStatuses(t *testing.T) {
	s := newSite(t)
	usage := call(1, "usage", "{}")
	for name, test := range map[string]struct {
		reply  *httptest.ResponseRecorder
		status int
	}{
		"no Accept or Content-Type": {s.post("/mcp", usage), 200},
		"JSON-only Accept":          {s.post("/mcp/", usage, "Accept", "application/json"), 200},
		"notification":              {s.post("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`), 202},
		"GET":                       {apitest.Send(s, "GET", "/mcp", nil), 405},
		"DELETE":                    {apitest.Send(s, "DELETE", "/mcp/hw_key", nil), 405},
		"foreign Origin":            {s.post("/mcp", usage, "Origin", "https://elsewhere.example"), 403},
		"wrong key in the path":     {s.post("/mcp/hw_wrong", usage), 401},
		"wrong key in a header":     {s.post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "X-API-Key", "hw_wrong"), 401},
		"too large":                 {s.post("/mcp", call(1, "echo", `{"x":"`+strings.Repeat("x", args.MaxBytes)+`"}`)), 413},
		"not JSON":                  {s.post("/mcp", `{"jsonrpc"`), 400},
		"empty":                     {s.post("/mcp", ``), 400},
		"not JSON-RPC":              {s.post("/mcp", `{"tasks": []}`), 400},
		"unknown version":           {s.post("/mcp", usage, "MCP-Protocol-Version", "2020-01-01"), 400},
	} {
		reply := test.reply
		if reply.Code != test.status || reply.Header().Get("Cache-Control") != "no-store" || reply.Code != 202 &&
			!jsontext.Value(reply.Body.Bytes()).IsValid() {
			t.Errorf("%s: %d %v %s", name, reply.Code, reply.Header(), reply.Body)
		}
	}
}

func TestAnUnknownMethodIsAJSONRPCError(t *testing.T) {
	reply := newSite(t).post("/mcp", `{"jsonrpc":"2.0","id":7,"method":"tools/juggle"}`)
	if got := apitest.Read[response](t, reply.Body.Bytes()); reply.Code != 200 || got.ID != 7 || got.Error.Code != -32601 {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
}

func TestAKeyInThePathIsUsedAndNeverLogged(t *testing.T) {
	s := newSite(t)
	key := s.Key(t, tool.Pro, tool.Supervisor)
	s.post("/mcp/"+key, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	s.post("/mcp/"+key, call(2, "echo", "{}"))
	got := apitest.Read[response](t, s.post("/mcp/"+key+"/", call(3, "usage", "null")).Body.Bytes())
	if usage := apitest.Read[accounts.Usage](t, got.Result.Structured); usage.Plan != tool.Pro || usage.Used != 1 {
		t.Errorf("%+v", usage)
	}
	if logged := s.Logged.Take(); strings.Contains(logged, key) || !strings.Contains(logged, `"tool":"echo"`) {
		t.Error(logged)
	}
}

func TestNestingIsCountedFromTheArguments(t *testing.T) {
	s := newSite(t)
	for depth, want := range map[int]fault.Code{64: "", 65: fault.Invalid, 66: fault.Invalid, 100_000: fault.Invalid} {
		reply := s.post("/mcp", call(5, "echo", nested(depth)))
		if got := apitest.Read[response](t, reply.Body.Bytes()); got.ID != 5 || got.Error.Code != 0 || got.code(t) != want {
			t.Errorf("depth %d: %.300s", depth, reply.Body)
		}
	}
}

func TestAToolsFailureIsLoggedAndCountedThoughItsStatusIs200(t *testing.T) {
	s := newSite(t)
	for name, want := range map[string]fault.Code{"broken": fault.Unavailable, "panics": fault.Internal} {
		reply := s.post("/mcp", call(1, name, "{}"))
		if apitest.Read[response](t, reply.Body.Bytes()).code(t) != want || strings.Contains(reply.Body.String(), apitest.Cause) {
			t.Errorf("%s: %s", name, reply.Body)
		}
		logged, counted := s.Logged.Take(), s.metrics.Take()
		if strings.Count(logged, "\n") != 1 || !strings.Contains(logged, apitest.Cause) || !strings.Contains(counted, `"ServerErrors":1`) {
			t.Errorf("%s: logged %s, counted %s", name, logged, counted)
		}
	}
}

func TestALongResultIsShrunk(t *testing.T) {
	got := apitest.Read[response](t, newSite(t).post("/mcp", call(1, "long", `{"count": 1000}`)).Body.Bytes())
	text := got.Result.Content[0].Text
	long := apitest.Read[apitest.Echo](t, []byte(text))
	if len(text) >= 100_000 || len(long.Entries) == 0 || len(long.Entries)+long.Omitted != 1000 || text != string(got.Result.Structured) {
		t.Errorf("%d characters, %d entries, %d omitted", len(text), len(long.Entries), long.Omitted)
	}
}

func TestListenReturns(t *testing.T) {
	body := `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}}}`
	reply := newSite(t).post("/mcp", body, "MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen")
	if reply.Code != 200 || !strings.Contains(reply.Body.String(), `"id":1,"result"`) {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
}

func TestAToolKeepsTheRequestsDeadline(t *testing.T) {
	var seen time.Time
	spec := tool.Spec{Name: "probe", Set: tool.Watch}
	probe := tool.New(spec, func(ctx context.Context, _ tool.Call, _ *struct{}) (*apitest.Echo, error) {
		seen, _ = ctx.Deadline()
		return &apitest.Echo{}, nil
	})
	deadline := time.Now().Add(time.Hour)
	ctx, cancel := context.WithDeadline(t.Context(), deadline)
	defer cancel()
	newSite(t, probe).ServeHTTP(httptest.NewRecorder(),
		httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(call(1, "probe", "{}"))))
	if !seen.Equal(deadline) {
		t.Errorf("the tool saw the deadline %v", seen)
	}
}

func TestWhatIsNotDeclaredIsNotFound(t *testing.T) {
	s := newSite(t)
	for _, method := range []string{"prompts/list", "prompts/get", "resources/list", "resources/read", "resources/templates/list"} {
		for _, params := range []string{"", `,"params":{"name":"a","uri":"a:b"}`} {
			reply := s.post("/mcp", `{"jsonrpc":"2.0","id":7,"method":"`+method+`"`+params+`}`)
			if got := apitest.Read[response](t, reply.Body.Bytes()); got.ID != 7 || got.Error.Code != -32601 {
				t.Errorf("%s%s: %s", method, params, reply.Body)
			}
		}
	}
}

func TestOnlyAValidKeyAdmitsAForeignOrigin(t *testing.T) {
	s := newSite(t)
	key := s.Key(t, tool.Free, tool.Worker)
	for path, status := range map[string]int{
		"/mcp/" + key: 200, "/mcp": 403, "/mcp/hw_wrong": 403, "/v1/usage": 403,
		// These two must be able to start a sign-in and a refresh.
		"/mcp/signin": 401, "/mcp/hwa_0123456789abcdef_EXPIRED": 401,
	} {
		if reply := s.post(path, call(1, "usage", "{}"), "Origin", "https://client.example"); reply.Code != status {
			t.Errorf("%.40s: %d, want %d", path, reply.Code, status)
		}
	}
}

func TestABatchIsBounded(t *testing.T) {
	s := newSite(t)
	for count, status := range map[int]int{10: 200, 11: 400} {
		calls := make([]string, count)
		for id := range calls {
			calls[id] = call(id, "usage", `{"a":"],\\"}`)
		}
		if reply := s.post("/mcp", "["+strings.Join(calls, ",")+"]"); reply.Code != status {
			t.Errorf("%d calls: %d %.200s", count, reply.Code, reply.Body)
		}
	}
}

func TestABatchHasOneListing(t *testing.T) {
	s := newSite(t)
	const list = `{"jsonrpc":"2.0","id":"a","method":"tools/list"}`
	for other, status := range map[string]int{
		call(1, "usage", `{"method":"tools/list"}`):                         200,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`:                    400,
		`{"jsonrpc":"2.0","id":1,"method":"tools\/l\u0069st"}`:              400,
		`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}`:    400,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"a":[1]}}`: 400,
	} {
		if reply := s.post("/mcp", "["+list+","+other+"]"); reply.Code != status {
			t.Errorf("beside %s: %d %.200s", other, reply.Code, reply.Body)
		}
	}
}
