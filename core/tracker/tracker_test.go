package tracker

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

var now = time.Date(2027, time.March, 2, 9, 0, 0, 0, time.UTC)

// dated fills in times that lie 90 and 5 minutes back.
var dated = strings.NewReplacer("$old", "2027-03-02T07:30:00Z", "$new", "2027-03-02T08:55:00Z").Replace

// read reads a board. It also holds ReadArgument, a Series, and the board's slim form, to the same tasks.
func read(t *testing.T, input string, o Options) Board {
	t.Helper()
	o.Now = now
	data := []byte(dated(input))
	board, err := Read(data, o)
	if err != nil {
		t.Fatalf("refused: %v", err)
	}
	if jsontext.Value(data).IsValid(lenient...) {
		argument, err := ReadArgument(data, o)
		if diff := cmp.Diff(board, argument); err != nil || diff != "" {
			t.Errorf("as an argument: %v (-want +got):\n%s", err, diff)
		}
	}
	series, want := NewSeries(o), board
	want.Tasks = slices.Clone(board.Tasks)
	want.Date(now)
	for range 2 {
		version, err := series.Read(data, now)
		if diff := cmp.Diff(want.Tasks, version.Tasks, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("in a series: %v (-want +got):\n%s", err, diff)
		}
	}
	list := listing{keepsCells: true}
	if err := list.addText(data, 0); err != nil {
		t.Fatal(err)
	}
	var rows [][]byte
	format := recognise(&list)
	for _, row := range list.entries {
		rows = append(rows, list.slim(row, format))
	}
	if len(rows) > 0 {
		slim, err := Read(list.join(rows), o)
		if diff := cmp.Diff(board.Tasks, slim.Tasks, cmpopts.EquateEmpty()); err != nil || diff != "" || slim.Format != board.Format {
			t.Errorf("slim, as %s: %v (-want +got):\n%s", slim.Format, err, diff)
		}
	}
	return board
}

// problems returns the warnings but that of missing columns, which most small fixtures earn and advice_test.go covers.
func problems(board Board) []fault.Field {
	return slices.DeleteFunc(slices.Clone(board.Warnings), func(w fault.Field) bool { return strings.Contains(w.Message, " in any row. ") })
}

// describe gives each task one line, which names only what the task has.
func describe(board Board) []string {
	var lines []string
	for _, t := range board.Tasks {
		line := t.ID + " " + string(t.Status)
		add := func(has bool, format string, value any) {
			if has {
				line += " " + fmt.Sprintf(format, value)
			}
		}
		add(t.Title != "", "%q", t.Title)
		add(t.Assignee != "", "@%s", t.Assignee)
		add(!t.UpdatedAt.IsZero(), "idle=%g", now.Sub(t.UpdatedAt).Minutes())
		add(t.Failures != 0, "failures=%d", t.Failures)
		add(t.Backup != "", "backup=%s", t.Backup)
		add(len(t.BlockedBy) > 0, "on=%s", strings.Join(t.BlockedBy, "+"))
		add(t.Parent != "", "parent=%s", t.Parent)
		add(!t.DeferUntil.IsZero(), "until=%s", t.DeferUntil.Format(time.RFC3339))
		add(t.Stall != nil, "stall=%v", t.Stall)
		add(len(t.Others) > 0, "with=%s", strings.Join(t.Others, "+"))
		add(t.HeldByPerson, "%s", "person")
		add(t.HandedOver, "%s", "handed")
		add(t.Running, "%s", "running")
		add(t.Waits, "%s", "waits")
		add(t.Unreadable, "%s", "BAD")
		lines = append(lines, line)
	}
	return lines
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantTasks(t *testing.T, board Board, format string, tasks ...string) {
	t.Helper()
	same(t, "format", board.Format, format)
	same(t, "tasks", describe(board), tasks)
}

func wantWarnings(t *testing.T, board Board, paths ...string) {
	t.Helper()
	var got []string
	for _, warning := range problems(board) {
		got = append(got, warning.Path)
	}
	if diff := cmp.Diff(paths, got); diff != "" {
		t.Errorf("warnings (-want +got):\n%s%v", diff, board.Warnings)
	}
}

func wantRefusal(t *testing.T, err error, code fault.Code, cause string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), cause) || fault.From(err).Fields[0].Path != "tasks" {
		t.Errorf("got %v, want %s at tasks that says %q", err, code, cause)
	}
}

func TestSampleBoardsAreTwins(t *testing.T) {
	var boards []Board
	for _, name := range []string{"team.json", "team.csv"} {
		data, err := os.ReadFile("../../events/boards/" + name)
		if err != nil {
			t.Fatal(err)
		}
		boards = append(boards, read(t, string(data), Options{}))
		wantWarnings(t, boards[len(boards)-1])
	}
	same(t, "tasks", boards[1].Tasks, boards[0].Tasks)
	same(t, "count", len(boards[0].Tasks), 10)
}

func TestOneBoardInEveryWrapping(t *testing.T) {
	const a, b = `{"id":1,"status":"doing","assignee":"zoë","updated_at":"$old"}`, `{"id":2,"status":"done"}`
	list := "[" + a + "," + b + "]"
	text := func(content string) string { return `{"type":"text","text":` + strconv.Quote(content) + `}` }
	for name, input := range map[string]string{
		"array":              list,
		"tasks":              `{"count":2,"Tasks":` + list + `,"errors":[],"error":null}`,
		"named board":        `{"id":"b1","title":"Sprint","tasks":` + list + `}`,
		"nested":             `{"items":[],"data":{"items":` + list + `}}`,
		"only list":          `{"cards":` + list + `,"meta":{"page":1}}`,
		"only object":        `{"board":{"tasks":` + list + `}}`,
		"JSON-RPC":           `{"jsonrpc":"2.0","id":7,"result":{"content":[` + text(list) + `]}}`,
		"structured content": `{"content":[` + text("Two tasks.") + `],"structuredContent":{"result":` + list + `},"isError":false}`,
		"structured text":    `{"structuredContent":{"result":` + strconv.Quote(list) + `}}`,
		"sentence and list":  `{"content":[` + text("Found 2 tasks.") + `,` + text(list) + `]}`,
		"a block a row":      `[` + text(a) + `,` + text(b) + `]`,
		"GraphQL edges":      `{"data":{"issues":{"edges":[{"node":` + a + `},{"cursor":"c","node":` + b + `}]}}}`,
		"string":             strconv.Quote(list),
		"JSON Lines":         "\n" + a + "\r\n  \r\n" + b + "\r\n",
		"joined files":       "\ufeff" + a + "\n\ufeff" + b + "\n",
		"joined arrays":      "[" + a + "][" + b + "]\n[]",
		"joined replies":     `{"total_count":2,"items":[` + a + `]}{"total_count":2,"items":[` + b + `]}`,
		"slurped pages":      "[[" + a + "],[" + b + "]]",
		"slurped replies":    `[{"items":[` + a + `]},{"items":[` + b + `]}]`,
		"fence":              "```json\r\n" + list + "\r\n```\r\n",
		"fence in prose":     "Here they are:\n\n```\n" + list + "\n```\nAnything else?",
		"fence on one line":  "```json " + list + " ```",
	} {
		t.Run(name, func(t *testing.T) {
			board := read(t, input, Options{})
			wantTasks(t, board, "plain", "1 in_progress @zoë idle=90", "2 done")
			wantWarnings(t, board)
		})
	}
	t.Run("one row alone", func(t *testing.T) {
		wantTasks(t, read(t, `{"id":1,"title":"A","status":"failed","error":"boom","items":[]}`, Options{}), "plain", `1 failed "A"`)
	})
}

func TestEmptyBoards(t *testing.T) {
	for _, input := range []string{
		`[]`, `"[]"`, `{"todos":[]}`, `{"tasks":null}`, `{"data":{"issues":{"nodes":[]}}}`, `{"data":{"team":{"issues":{"nodes":null}}}}`,
		`{"master":{"tasks":[]}}`, `{"total_count":0,"incomplete_results":false,"items":[]}`, `{"message":"ok","data":[]}`,
		`{"content":[{"type":"text","text":"[]"}]}`, "id,title,status\n",
	} {
		t.Run(input, func(t *testing.T) {
			board := read(t, input, Options{})
			same(t, "tasks", len(board.Tasks), 0)
			wantWarnings(t, board)
		})
	}
}

func TestWhatIsNoBoardIsRefusedWithItsCause(t *testing.T) {
	for input, cause := range map[string]string{
		"": "is empty", " \r\n": "is empty", `""`: "is empty", "```\n```": "is empty",
		`{}`: "no list", `null`: "no list", `42`: "no list", `{"count":3}`: "no list", `{"tasks":7}`: "no list", `{"data":{}}`: "no list",
		`{"content":[]}`: "no list", `{"done":[{"id":1,"title":"A"}]}`: "no list",
		`{"message":"Bad credentials","status":"401"}`:                       `error reply, not a list of tasks: "Bad credentials"`,
		`{"id":"unauthorized","message":"Who are you"}`:                      "Who are you",
		`{"id":"r1","title":"Forbidden","status":403}`:                       "error reply",
		`{"errors":[{"message":"Too complex"}],"data":{"issues":[]}}`:        "Too complex",
		`{"errorMessages":["No such project"],"errors":{}}`:                  "No such project",
		`{"isError":true,"content":[{"type":"text","text":"[]"}]}`:           "error reply",
		`{"jsonrpc":"2.0","id":1,"error":{"message":"No such tool"}}`:        "No such tool",
		`{"success":false,"data":[]}`:                                        "error reply",
		`{"code":401,"data":[]}`:                                             "error reply",
		`{"message":"Sign in","data":null}`:                                  "Sign in",
		`[{"id":1}]{"message":"API rate limit exceeded"}`:                    "rate limit",
		`{"content":[{"type":"text","text":"Nothing for you"}]}`:             "neither JSON nor CSV",
		`[{"type":"text","text":"[]"},{"type":"text","text":"[{\"id\":1,"}]`: "cut off",
		`{"tasks":[{"id":1}],"tasks":[{"id":2}]}`:                            "two different lists",
		"<!DOCTYPE html><title>Sign in</title>":                              "HTML",
		`[{"id":1},{"id":`:                                                   "cut off",
		"{\"id\":1}\n{\"id\":2,\"title\":\"Fi\n":                             "cut off",
		"```json\n[]":                                                        "cut off",
		"```\n[]\n```\n```\n[{\"id\":1}]\n```":                               "more than one code fence",
		"[{\"id\":1},\n]":                                                    "comma too many at line 2",
		"[{'id':1}]":                                                         "quote",
		`[{"id":1,"failures":NaN}]`:                                          "NaN",
		"// tasks\n[]":                                                       "comment",
		"{\"id\":1}\n<<<<<<< HEAD\n{\"id\":2}":                               "merge conflict at line 2",
		`[{"title":"A"},3]`:                                                  "no row has an id",
		"PK\x03\x04":                                                         "workbook",
		"\xff\xfe[\x00]":                                                     "cut off",
		"title,status\nA,open\n":                                             "id column",
		"id,title\n1,\"Fix\n2,Ship\n":                                        "line 2 is never closed",
		"id,title\n1,\"Fix\n2,\"Ship\"\n":                                    "line 2 is never closed",
		"id,title,status\n1,Fix,done\n2,Sh":                                  "cut off: line 3",
	} {
		t.Run(input, func(t *testing.T) {
			_, err := Read([]byte(input), Options{Now: now})
			wantRefusal(t, err, fault.Invalid, cause)
		})
	}
}

func TestErrorRepliesDoNotEchoCredentials(t *testing.T) {
	for _, message := range []string{"Bad token hunter", "Refused: Bearer hunter", "No access for hunter2",
		"See https://x.example/hunter", "Unknown hunterABC"} {
		_, err := Read([]byte(`{"error":"`+message+`"}`), Options{})
		wantRefusal(t, err, fault.Invalid, "error reply")
		if strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q is echoed: %v", message, err)
		}
	}
}

func TestMorePages(t *testing.T) {
	for paging, more := range map[string]bool{
		`"nextCursor":"a"`: true, `"nextCursor":null`: false, `"nextPageToken":""`: false, `"has_more":true`: true,
		`"has_more":false`:                false,
		`"pageInfo":{"hasNextPage":true}`: true, `"pageInfo":{"hasNextPage":false,"endCursor":"a"}`: false,
		`"isLast":false`: true, `"isLast":true`: false, `"startAt":0,"total":2`: true, `"startAt":1,"total":2`: false,
		`"total_count":2`: true, `"total_count":1`: false, `"incomplete_results":true`: true,
	} {
		board := read(t, `{"data":{"tasks":[{"id":1}],`+paging+`}}`, Options{})
		same(t, paging, [2]bool{board.MorePages, len(problems(board)) == 1}, [2]bool{more, more})
	}
}

func TestPagesAreOneList(t *testing.T) {
	pages := [][]byte{
		[]byte(`{"nextCursor":"a","tasks":[{"id":1,"updatedAt":"02/03/2027 07:30Z","blocked_by":"2 3"},{"id":2}]}`),
		[]byte(`{"tasks":[{"id":3,"defer_until":"25/03/2027 00:00Z"},{"id":2,"status":"done"}]}`),
	}
	board, err := ReadPages(pages, Options{Now: now})
	if err != nil {
		t.Fatal(err)
	}
	wantTasks(t, board, "plain", "1 open idle=90 on=2+3", "3 open until=2027-03-25T00:00:00Z", "2 done")
	wantWarnings(t, board, "tasks[3].id")
	_, err = ReadPages(pages, Options{MaxRows: 3})
	wantRefusal(t, err, fault.TooLarge, "3 rows")
	_, err = ReadPages(nil, Options{})
	wantRefusal(t, err, fault.Invalid, "is empty")
}

var testStatuses = map[string]task.Status{"Q A": task.NeedReview, "CLOSED": task.Failed, "backlog": task.Open}
