package rest_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/test/env/apitest"
)

const (
	rowA = `{"id": "A", "assignee": "zoë", "stall_minutes": 5}`
	rowB = `{"id": "B", "assignee": "bo"}`
	rows = "[" + rowA + "," + rowB + "]"
	csv  = "id,status,assignee\r\nA,open,zoë\r\nB,open,bo\r\n"
)

func utf16LE(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

var lists = map[string]string{
	"arguments":           `{"tasks": ` + rows + `}`,
	"the same board":      `{"board": "ops", "flag": true, "tasks": ` + rows + `}`,
	"arguments in UTF-16": utf16LE("\ufeff" + `{"tasks": ` + rows + `}`),
	"array":               "\n " + rows,
	"byte-order mark":     "\ufeff" + rows,
	"UTF-16":              utf16LE("\ufeff" + rows),
	"JSON Lines":          rowA + "\n\n" + rowB + "\n",
	"a tracker's reply":   `{"todos": ` + rows + `, "total": 2}`,
	"a reply with tasks":  `{"tasks": ` + rows + `, "nextPageToken": "", "pageSize": 50, "kind": "list"}`,
	"CSV":                 csv,
	"Windows-1252":        strings.Replace(csv, "ë", "\xeb", 1),
	"code fence":          "```json\n" + rows + "\n```",
}

func TestEveryFormOfAListGivesOneResult(t *testing.T) {
	s := newSite(t, public)
	for name, body := range lists {
		reply := apitest.Send(s, "POST", "/v1/list?Board=ops&flag", strings.NewReader(body), "Content-Type",
			"application/x-www-form-urlencoded")
		got := apitest.Read[apitest.Echo](t, reply.Body.Bytes())
		if !slices.Equal(got.Entries, []string{"A zoë", "B bo"}) || got.Board != "ops" || !got.Flag || len(got.Warnings) > 0 {
			t.Errorf("%s: %s", name, reply.Body)
		}
	}
}

func TestASingleRowIsAList(t *testing.T) {
	reply := apitest.Send(newSite(t, public), "POST", "/v1/list", strings.NewReader(`{"id": "A", "status": "open", "board": "its own"}`))
	if got := apitest.Read[apitest.Echo](t, reply.Body.Bytes()); len(got.Entries) != 1 || got.Board != "" {
		t.Error(reply.Body)
	}
}

func TestABodyThatIsNoListIsRefused(t *testing.T) {
	s := newSite(t, public)
	for body, says := range map[string]string{
		``:                                       "tasks: is required",
		`{}`:                                     "tasks: is required",
		`{"board": "x"}`:                         "tasks: is required",
		`{"tasks": null}`:                        "tasks: is required",
		`{"board": "x", "taks": ` + rows + `}`:   "tasks: is required",
		`{"tasks": [`:                            "cut off",
		`[` + rowA:                               "cut off",
		`{"tasks": []} {"tasks": []}`:            "more follows",
		rows + `, "board": "x"`:                  "tasks",
		`{"colour": "red"}`:                      "tasks",
		`{"tasks": [], "error": "rate limited"}`: "error reply",
		utf16LE(rows):                            "save it as UTF-8",
		`hello`:                                  "tasks",
		strings.Repeat("[", 100_000):             "64",
		`[{"id": "A", "x": ` + nested(63) + `}]`: "64",
	} {
		wantRefusal(t, apitest.Send(s, "POST", "/v1/list", strings.NewReader(body)), 400, fault.Invalid, says)
	}
	wantRefusal(t, apitest.Send(s, "POST", "/v1/echo", strings.NewReader(rows)), 400, fault.Invalid, "JSON object")
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestABareListMayReachEachLimit(t *testing.T) {
	s := newSite(t, public)
	filled := func(before, filler, after string) string {
		return before + strings.Repeat(filler, (args.MaxBytes-len(before)-len(after))/len(filler)) + after
	}
	for name, body := range map[string]string{
		"depth":                 `[{"id": "A", "x": ` + nested(62) + `}]`,
		"size":                  filled(`[{"id": "A", "x": "`, "x", `"}]`),
		"size, before escaping": filled("id,status,notes\nA,open,\"", `""`, "\"\n"),
	} {
		if reply := apitest.Send(s, "POST", "/v1/list?board=ops", strings.NewReader(body)); reply.Code != 200 {
			t.Errorf("%s: %s", name, reply.Body)
		}
	}
}

func TestTheQueryJoinsTheBody(t *testing.T) {
	s := newSite(t, public)
	// A strict tool coerces nothing, so it shows that each argument of a query gets its JSON type.
	strict := rest.Handler(rest.Options{}, rest.ToolRoutes(apitest.New(t, public, apitest.Exact()).Table)...)
	for _, test := range []struct{ query, body, want string }{
		{"board=007&flag=false", ``, `{"board":"007","entries":[]}`},
		{"entries=a+b&&board=%22&entries=c;d", ` { } `, `{"board":"\"","entries":["a b","c;d"]}`},
		{"entries=%5B%22a%22%5D", `{"flag": true}`, `{"flag":true,"entries":["a"]}`},
	} {
		for path, site := range map[string]http.Handler{"/v1/echo?": s, "/v1/exact?": strict} {
			reply := apitest.Send(site, "POST", path+test.query, strings.NewReader(test.body))
			if strings.TrimSpace(reply.Body.String()) != test.want {
				t.Errorf("%s%s: %s", path, test.query, reply.Body)
			}
		}
	}
	if reply := apitest.Send(s, "POST", "/v1/echo?flag=&board=", strings.NewReader("null")); reply.Code != 200 {
		t.Errorf("empty arguments: %s", reply.Body)
	}
	wantRefusal(t, apitest.Send(strict, "POST", "/v1/exact?flag=&board=", strings.NewReader("null")), 400, fault.Invalid,
		"board: must not be blank; flag: must be true or false")
	wantRefusal(t, apitest.Send(strict, "POST", "/v1/exact?board=a", strings.NewReader(`{"board": "a"}`)), 400, fault.Invalid,
		"board: is given twice")
	wantRefusal(t, apitest.Send(s, "POST", "/v1/echo?board=a", strings.NewReader(`{"board": "b"}`)), 400, fault.Invalid,
		"board: is given twice")
	wantRefusal(t, apitest.Send(s, "GET", "/v1/echo?board=a&board=b", nil), 400, fault.Invalid, "board: is given twice")
	wantRefusal(t, apitest.Send(s, "GET", "/v1/echo?flag=perhaps", nil), 400, fault.Invalid, "flag")
	wantRefusal(t, apitest.Send(s, "GET", "/v1/echo?board=100%", nil), 400, fault.Invalid, "escape")
}

func FuzzRequest(f *testing.F) {
	for _, body := range lists {
		f.Add("board=a&entries=b&entries=c&flag", body)
	}
	// With no store write in each round, the fuzzer spends its time in the readers.
	s := newSite(f, accounts.Settings{Public: true, FreeLimit: new(1)})
	f.Fuzz(func(t *testing.T, query, body string) {
		for _, path := range []string{"/v1/list", "/v1/echo"} {
			request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
			request.URL.RawQuery = query
			s.ServeHTTP(reply, request)
			s.metrics.Take()
			// Echo quotes its call, which may give an argument twice with one value.
			quoted := jsontext.AllowDuplicateNames(path == "/v1/echo")
			if logged := s.Logged.Take(); reply.Code >= 500 || !jsontext.Value(reply.Body.Bytes()).IsValid(quoted) {
				t.Fatalf("%d %s %s", reply.Code, reply.Body, logged)
			}
		}
	})
}

func TestArgumentsInACodeFenceAreAllRead(t *testing.T) {
	body := "```json\n" + `{"board": "ops", "flag": true, "tasks": [{"id": "A", "assignee": "ada"}]}` + "\n```\n"
	reply := apitest.Send(newSite(t, public), "POST", "/v1/list", strings.NewReader(body))
	if got := apitest.Read[apitest.Echo](t, reply.Body.Bytes()); got.Board != "ops" || !got.Flag || len(got.Entries) != 1 {
		t.Error(reply.Body)
	}
}
