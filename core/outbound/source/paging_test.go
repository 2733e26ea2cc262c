package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/outbound/source/spec"
)

// script answers each exact request, written as "METHOD query body", and fails any other.
func script(t *testing.T, replies map[string]string) string {
	t.Helper()
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprintf("%s %s %s", r.Method, r.URL.RawQuery, body)
		if replies[request] == "" || len(body) > 0 && r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("unexpected request: %s", request)
		}
		fmt.Fprint(w, replies[request])
	})
}

func issue(key string) string {
	return `{"key":"` + key + `","fields":{"status":{"name":"In Progress"}}}`
}

func a2aTask(id string) string { return `{"id":"` + id + `","status":{"state":"TASK_STATE_WORKING"}}` }

func TestEachTrackerIsReadToItsEnd(t *testing.T) {
	const rpc = `{"id":1,"jsonrpc":"2.0","method":"ListTasks"`
	node := func(id string) string {
		return `{"identifier":"` + id + `","state":{"type":"started"},"labels":{"pageInfo":{"hasNextPage":true,"endCursor":"no"}}}`
	}
	for name, c := range map[string]struct {
		query, body string
		replies     map[string]string
	}{
		"Jira Cloud": {query: "?jql=a%3Db;c", replies: map[string]string{
			"GET jql=a%3Db;c ":                        "\ufeff" + `{"issues":[` + issue("A") + `],"nextPageToken":"p+2=","isLast":false}`,
			"GET jql=a%3Db;c&nextPageToken=p%2B2%3D ": `{"issues":[],"nextPageToken":"p3","isLast":false}`,
			"GET jql=a%3Db;c&nextPageToken=p3 ":       `{"issues":[` + issue("B") + `],"nextPageToken":"p4","isLast":true}`,
		}},
		"Jira Cloud by POST": {body: `{"jql":"x"}`, replies: map[string]string{
			`POST  {"jql":"x"}`:                      `{"issues":[` + issue("A") + `],"nextPageToken":"p2"}`,
			`POST  {"jql":"x","nextPageToken":"p2"}`: `{"issues":[` + issue("B") + `],"nextPageToken":null}`,
		}},
		"Jira Data Center": {query: "?startAt=0", replies: map[string]string{
			"GET startAt=0 ": `{"startAt":0,"total":2,"issues":[` + issue("A") + `]}`,
			"GET startAt=1 ": `{"startAt":1,"total":2,"issues":[` + issue("B") + `]}`,
		}},
		"Linear": {body: `{"query":"q","variables":{"team":9007199254740993}}`, replies: map[string]string{
			`POST  {"query":"q","variables":{"team":9007199254740993}}`: `{"data":{"team":{"issues":{"nodes":[` + node("A") +
				`],"pageInfo":{"hasNextPage":true,"endCursor":"c1"}}}}}`,
			`POST  {"query":"q","variables":{"after":"c1","team":9007199254740993}}`: `{"data":{"team":{"issues":{"nodes":[` + node("B") +
				`],"pageInfo":{"hasNextPage":false,"endCursor":"c2"}}}}}`,
		}},
		"A2A by JSON-RPC": {body: rpc + `}`, replies: map[string]string{
			`POST  ` + rpc + `}`: `{"jsonrpc":"2.0","id":1,"result":{"tasks":[` + a2aTask("A") + `],"nextPageToken":"t","totalSize":2}}`,
			`POST  ` + rpc + `,"params":{"pageToken":"t"}}`: `{"jsonrpc":"2.0","id":1,"result":{"tasks":[` + a2aTask("B") +
				`],"nextPageToken":"","totalSize":2}}`,
		}},
		"A2A by GET": {replies: map[string]string{
			"GET  ":            `{"tasks":[` + a2aTask("A") + `],"nextPageToken":"t"}`,
			"GET pageToken=t ": `{"tasks":[` + a2aTask("B") + `],"nextPageToken":""}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := spec.Source{URL: script(t, c.replies) + c.query}
			if c.body != "" {
				s.Body = []byte(c.body)
			}
			wantTasks(t, s, "A B")
		})
	}
}

func TestAnIgnoredCursorNeverGivesAWholeList(t *testing.T) {
	linear := `{"data":{"issues":{"nodes":[],"pageInfo":{"hasNextPage":true,"endCursor":"c1"}}}}`
	wantCause(t.Context(), t, spec.Source{URL: serve(t, answer(200, linear)), Body: []byte(`{"query":"q"}`)}, "must declare $after")

	stuck := mcp.CallToolResult{Content: texts("[" + row("A") + "]"), Meta: mcp.Meta{"nextCursor": "c"}}
	for _, s := range []spec.Source{
		{URL: serve(t, answer(200, `{"tasks":[`+row("A")+`],"nextPageToken":"t"}`))},
		{URL: serve(t, answer(200, `{"tasks":[`+row("A")+`],"has_more":true}`))},
		{MCPURL: mcpServer(t, nil, map[string]mcp.CallToolResult{"stuck": stuck}), Tool: "stuck"},
	} {
		if board, err := read(t.Context(), s); err != nil || len(board.Tasks) != 1 || !board.MorePages || len(board.Warnings) == 0 {
			t.Errorf("%s: got %+v, %v", s.Tool, board, err)
		}
	}
}

func TestAnMCPToolIsReadToItsEnd(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	list := &mcp.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object"}`)}
	first := json.RawMessage(`{"tasks":[` + row("A") + `],"nextCursor":"2"}`)
	server.AddTool(list, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return map[string]*mcp.CallToolResult{
			`{"team":"x"}`:              {Content: texts("One."), StructuredContent: first},
			`{"cursor":"2","team":"x"}`: {Content: texts(`{"tasks":[` + row("B") + `],"nextCursor":3}`)},
			`{"cursor":3,"team":"x"}`:   {Content: texts(`{"tasks":[` + row("C") + `],"nextCursor":null}`)},
		}[string(call.Params.Arguments)], nil
	})
	address := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	wantTasks(t, spec.Source{MCPURL: address, Tool: "list", Arguments: []byte(`{"team":"x"}`)}, "A B C")
}

// pagedTool is an MCP source whose tool declares one parameter, and answers each exact set of arguments.
func pagedTool(t *testing.T, parameter string, results map[string]string) spec.Source {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	list := &mcp.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object","properties":{"` + parameter + `":{"type":"string"}}}`)}
	server.AddTool(list, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, known := results[string(call.Params.Arguments)]
		return &mcp.CallToolResult{Content: texts(result), IsError: !known}, nil
	})
	address := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	return spec.Source{MCPURL: address, Tool: "list"}
}

const (
	moreFollow = `"pageInfo":{"hasNextPage":true,"endCursor":"p2"}`
	noneFollow = `"pageInfo":{"hasNextPage":false,"endCursor":"p3"}`
)

func TestEachTrackersMCPToolIsReadToItsEnd(t *testing.T) {
	a, b := `{"issues":[`+row("A")+`],`, `{"issues":[`+row("B")+`],`
	for name, c := range map[string]struct{ declared, taken, first, last string }{
		"Linear":    {"cursor", "cursor", a + `"hasNextPage":true,"cursor":"p2"}`, b + `"hasNextPage":false,"cursor":"p3"}`},
		"an echo":   {"cursor", "cursor", a + `"hasNextPage":true,"cursor":"p2"}`, b + `"cursor":"p2"}`},
		"GitHub":    {"after", "after", a + moreFollow + `,"totalCount":2}`, b + noneFollow + `,"totalCount":2}`},
		"Atlassian": {"nextPageToken", "nextPageToken", a + `"nextPageToken":"p2","isLast":false}`, b + `"nextPageToken":"p3","isLast":true}`},
		"Atlassian's connection": {
			"jql", "nextPageToken", `{"issues":{"nodes":[` + issue("A") + `],"remainingCount":0,` + moreFollow + `}}`,
			`{"issues":{"nodes":[` + issue("B") + `],"remainingCount":0,` + noneFollow + `}}`,
		},
		"a name of its own": {"page_token", "page_token", a + moreFollow + `}`, b + noneFollow + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := pagedTool(t, c.declared, map[string]string{`{}`: c.first, `{"` + c.taken + `":"p2"}`: c.last})
			board, err := read(t.Context(), s)
			if err != nil || len(board.Tasks) != 2 || board.MorePages {
				t.Errorf("got %+v, %v", board, err)
			}
		})
	}
}

// Atlassian leaves rows out of a page, and its cursor then passes over them.
func TestRowsLeftOutOfAnyPageCutTheListShort(t *testing.T) {
	page := func(key string, remaining int, info string) string {
		return fmt.Sprintf(`{"issues":{"nodes":[%s],"remainingCount":%d,%s}}`, issue(key), remaining, info)
	}
	for name, s := range map[string]spec.Source{
		"the only page": pagedTool(t, "nextPageToken", map[string]string{`{}`: page("A", 3, noneFollow)}),
		"the first page": pagedTool(t, "nextPageToken", map[string]string{
			`{}`: page("A", 3, moreFollow), `{"nextPageToken":"p2"}`: page("B", 0, noneFollow),
		}),
		"a URL": {URL: serve(t, answer(200, `{"issues":[`+issue("A")+`],"isLast":true,"remainingCount":3}`))},
	} {
		if board, err := read(t.Context(), s); err != nil || !board.MorePages || len(board.Warnings) == 0 {
			t.Errorf("%s: got %+v, %v", name, board, err)
		}
	}
}

func TestAFailedJiraLoginIsNoEmptyBoard(t *testing.T) {
	const empty = `{"issues":[],"isLast":true}`
	for _, reason := range []string{"AUTHENTICATED_FAILED", "AUTHENTICATION_DENIED", "OUT, AUTHORISATION_FAILED"} {
		wantCause(t.Context(), t, spec.Source{URL: serve(t, answer(200, empty, "X-Seraph-LoginReason", reason))}, "refused the login")
	}
	wantTasks(t, spec.Source{URL: serve(t, answer(200, empty, "X-Seraph-LoginReason", "OUT, OK"))}, "")
}

func TestASourceSaysHowLongToStayAway(t *testing.T) {
	reset := now.Add(10 * time.Minute)
	seconds, milliseconds := strconv.FormatInt(reset.Unix(), 10), strconv.FormatInt(reset.UnixMilli(), 10)
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    time.Duration
	}{
		"Retry-After": {answer(503, "", "Retry-After", "600"), 10 * time.Minute},
		"for ever":    {answer(429, "", "Retry-After", "999999999999"), 24 * time.Hour},
		"GitHub":      {answer(403, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds), 10 * time.Minute},
		"last call":   {answer(200, "[]", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds), 10 * time.Minute},
		"calls left":  {answer(200, "[]", "X-RateLimit-Remaining", "7", "X-RateLimit-Reset", seconds), 0},
		"Jira":        {answer(429, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "2047-03-04T09:10Z"), 10 * time.Minute},
		"Linear":      {answer(400, "", "X-RateLimit-Requests-Remaining", "0", "X-RateLimit-Requests-Reset", milliseconds), 10 * time.Minute},
		"Discord":     {answer(429, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds+".5"), 600500 * time.Millisecond},
		"fractions":   {answer(429, "", "RateLimit-Remaining", "0.0", "RateLimit-Reset", milliseconds+".0"), 10 * time.Minute},
		"skewed clock": {
			answer(429, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds, "X-RateLimit-Reset-After", "1.5"), 1500 * time.Millisecond,
		},
		"past": {answer(429, "", "RateLimit-Remaining", "0", "RateLimit-Reset", "1500000000"), 0},
	} {
		for _, s := range bothKinds(serve(t, c.handler)) {
			var visit spec.Visit
			_, _ = read(spec.WithVisit(t.Context(), &visit), s)
			if visit.Wait != c.want || visit.Requests == 0 {
				t.Errorf("%s %s: got %+v", name, s.Tool, visit)
			}
		}
	}
}

func TestOnlyChangedPagesAreDownloadedAgain(t *testing.T) {
	ids, downloads := map[string]string{"": "A", "page=2": "B"}, []string{}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		id := ids[r.URL.RawQuery]
		if r.Header.Get("If-None-Match") == id {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", "<?page=2>; rel=next")
		}
		downloads = append(downloads, id)
		answer(200, "["+row(id)+"]", "ETag", id)(w, r)
	})
	var cached []spec.Page
	for _, second := range []string{"B", "B", "C", "C"} {
		ids["page=2"] = second
		visit := spec.Visit{Cached: cached}
		board, err := read(spec.WithVisit(t.Context(), &visit), spec.Source{URL: address})
		if err != nil || len(board.Tasks) != 2 || board.Tasks[1].ID != second {
			t.Fatalf("got %+v, %v", board, err)
		}
		cached = visit.Pages
	}
	if !slices.Equal(downloads, []string{"A", "B", "C"}) {
		t.Errorf("downloaded %v", downloads)
	}
}
