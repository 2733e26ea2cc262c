// Package apitest gives the tests of REST and MCP a table of small tools, on real accounts and SQLite.
package apitest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
	"handoffwatch/scripts/test/env"
)

// Cause is what the "broken" tool fails with. Only the log may show it.
const Cause = "the disk is on fire"

// Echo is the result of every tool here.
type Echo struct {
	Board   string         `json:"board,omitzero"`
	Flag    bool           `json:"flag,omitzero"`
	Entries []string       `json:"entries"`
	Omitted int            `json:"omitted,omitzero"`
	Raw     jsontext.Value `json:"raw,omitzero"`
	tool.Warned
}

// Shrink leaves out the last entries.
func (e *Echo) Shrink(excess int) bool {
	before := e.Omitted
	for last := len(e.Entries) - 1; excess > 0 && last >= 0; last-- {
		excess -= len(e.Entries[last]) + strings.Count(e.Entries[last], `"`) + len(`"",`)
		e.Entries, e.Omitted = e.Entries[:last], e.Omitted+1
	}
	return e.Omitted > before
}

// Common are the arguments that every tool here has.
type Common struct {
	Board string `json:"board" arg:"max=100"`
	Flag  bool   `json:"flag"`
}

func (c *Common) echo(entries ...string) *Echo {
	return &Echo{Board: c.Board, Flag: c.Flag, Entries: entries}
}

// Declare returns a tool of the watch set that answers with what read makes of its call, before the call is metered.
func Declare[A any](name string, read func(tool.Call, *A) (*Echo, error)) tool.Tool {
	spec := tool.Spec{Name: name, Title: name, Description: name, Set: tool.Watch}
	return tool.Prepared(spec, func(_ context.Context, call tool.Call, arguments *A) (tool.Work[Echo], error) {
		echo, err := read(call, arguments)
		return func(context.Context) (*Echo, error) { return echo, nil }, err
	})
}

type echoArgs struct {
	Entries []string `json:"entries" arg:"entries=10,max=100"`
	Common
}

type listArgs struct {
	Tasks jsontext.Value `json:"tasks" arg:"required"`
	Common
}

type longArgs struct {
	Count int `json:"count" arg:"max=100000"`
	Common
}

// Tools are "list", whose entries are the ids and holders of its tasks; "echo", which is read-only and
// returns its entries; "long", with count entries of quotation marks; "broken" and "panics".
func Tools() []tool.Tool {
	echo := Declare("echo", func(_ tool.Call, a *echoArgs) (*Echo, error) { return a.echo(a.Entries...), nil })
	echo.ReadOnly = true
	return []tool.Tool{
		Declare("list", readList),
		echo,
		Declare("long", func(_ tool.Call, a *longArgs) (*Echo, error) {
			return a.echo(slices.Repeat([]string{strings.Repeat(`"`, 100)}, a.Count)...), nil
		}),
		Declare("broken", func(tool.Call, *Common) (*Echo, error) {
			return nil, &fault.Error{Code: fault.Unavailable, Message: "Call again.", Cause: errors.New(Cause)}
		}),
		Declare("panics", func(tool.Call, *Common) (*Echo, error) { panic(Cause) }),
	}
}

// Exact is "echo" with its arguments read strictly.
func Exact() tool.Tool {
	spec := tool.Spec{Name: "exact", Set: tool.Watch, Strict: true}
	return tool.New(spec, func(_ context.Context, _ tool.Call, a *echoArgs) (*Echo, error) { return a.echo(a.Entries...), nil })
}

func readList(call tool.Call, a *listArgs) (*Echo, error) {
	board, err := tracker.Read(a.Tasks, tracker.Options{Now: call.Now, MaxRows: 10_000, MaxUnfinished: 10_000})
	list := a.echo()
	for _, row := range board.Tasks {
		list.Entries = append(list.Entries, row.ID+" "+row.Assignee)
	}
	return list, err
}

// Lines is a log that a server may write while a test reads it.
type Lines struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (l *Lines) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(data)
}

// Take returns what was written since it was last called.
func (l *Lines) Take() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return string(l.text.Next(l.text.Len()))
}

// Service is a table with "usage" beside the given tools, at env.Start.
type Service struct {
	Table    *api.Table
	Accounts *accounts.Service
	Log      *slog.Logger
	Logged   Lines
}

// New makes a Service on an empty store.
func New(t testing.TB, settings accounts.Settings, tools ...tool.Tool) *Service {
	s := &Service{Accounts: accounts.New(store.Records{Items: env.SQLite(t)}, settings)}
	s.Log = slog.New(slog.NewJSONHandler(&s.Logged, nil))
	s.Table = api.NewTable(api.Config{Accounts: s.Accounts, Clock: new(env.Clock).Now, Log: s.Log}, append(tools, s.Accounts.Tools()...)...)
	return s
}

// Key makes a key of a new account.
func (s *Service) Key(t testing.TB, plan tool.Plan, role tool.Role) string {
	t.Helper()
	made, err := s.Accounts.CreateKey(t.Context(), env.Start, accounts.KeyRequest{Plan: plan, Role: role})
	if err != nil {
		t.Fatal(err)
	}
	return made.Key
}

// Send has a handler answer one request. headers are names and values by turns.
func Send(handler http.Handler, method, target string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

// Read decodes JSON, or fails the test.
func Read[T any](t testing.TB, text []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}
