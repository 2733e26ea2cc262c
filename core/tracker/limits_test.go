package tracker

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

func numbered(count int, format, separator string) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(rows, separator)
}

func TestRowLimitsHoldInEveryForm(t *testing.T) {
	for name, form := range map[string]func(int) string{
		"array":          func(n int) string { return "[" + numbered(n, `{"id":%d}`, ",") + "]" },
		"JSON Lines":     func(n int) string { return numbered(n, `{"id":%d}`, "\n") },
		"CSV":            func(n int) string { return "id,title\n" + numbered(n, "%d,A", "\n\n") },
		"checklist":      func(n int) string { return numbered(n, "- [ ] Item %d", "\n") },
		"YAML":           func(n int) string { return numbered(n, "- id: %d", "\n") },
		"BMAD":           func(n int) string { return "development_status:\n" + numbered(n, "  1-%d: drafted", "\n") },
		"Markdown table": func(n int) string { return "id|title\n--|--\n" + numbered(n, "%d|A", "\n") },
		"by their ids":   func(n int) string { return "tasks:\n" + numbered(n, "  t%d: {status: new}", "\n") },
		"phases":         func(n int) string { return "phases:\n" + numbered(n, "- tasks: [{id: %d, status: new}]", "\n") },
		"subtasks": func(n int) string {
			return `{"master":{"tasks":[{"id":1,"subtasks":[` + numbered(n-1, `{"id":%d}`, ",") + `]}]}}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, "at the limits", len(read(t, form(20), Options{MaxRows: 20, MaxUnfinished: 20}).Tasks), 20)
			_, err := Read([]byte(form(21)), Options{MaxRows: 20})
			wantRefusal(t, err, fault.TooLarge, "limit of 20 rows")
			_, err = Read([]byte(form(21)), Options{MaxUnfinished: 20})
			wantRefusal(t, err, fault.TooLarge, "21 unfinished tasks, more than the limit of 20")
		})
	}
	same(t, "finished tasks are free", len(read(t, `[{"id":1,"status":"done"},{"id":2}]`, Options{MaxUnfinished: 1}).Tasks), 2)
}

func TestSizeAndDepth(t *testing.T) {
	full := "[" + strings.Repeat(" ", args.MaxBytes-2) + "]"
	read(t, full, Options{})
	_, err := Read([]byte(full+" "), Options{})
	wantRefusal(t, err, fault.TooLarge, "4 MiB")

	nested := func(depth int) string {
		return `[{"id":1,"x":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}]`
	}
	read(t, strconv.Quote(nested(args.MaxDepth)), Options{})
	for _, input := range []string{nested(args.MaxDepth + 1), strconv.Quote(nested(args.MaxDepth + 1))} {
		_, err = Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, "64 levels")
		_, err = ReadArgument([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, "64 levels")
	}
}

func TestMemoryStaysInProportionToTheInput(t *testing.T) {
	const size, timesInput = 1 << 19, 64
	fill := func(before, piece, after string) string {
		return before + strings.Repeat(piece, size/len(piece)) + after
	}
	for name, input := range map[string]string{
		"rows": fill("[", "0,", "0]"), "lines": fill("", "{}\n", ""), "pages": fill("", "[]", ""), "brackets": fill("", "[", ""),
		"fields": fill(`[{"id":1`, `,"":0`, "}]"), "links": fill(`[{"id":1,"blocked_by":[`, "1,", "1]}]"),
		"typed links": fill(`[{"id":1,"blocked_by":"`, "1,", `"}]`), "one field again": fill(`[{"id":"1`+strings.Repeat(" ",
			size)+`"`, `,"id":1`, "}]"),
		"groups": fill(`{"phases":[`, "0,", `{"tasks":[{"id":1,"status":"new"}]}]}`), "one item": fill("- [ ] ", "a ", ""),
		"emphasis": fill("- [ ] ", "*[~~", ""), "an item's notes": fill("- [ ] a\n", "\n  A note on how to do it.\n", ""),
		"cells": fill("id,title\n1", ",", "\n"), "headings": fill("", "id,", "\n1\n"), "empty lines": fill("id,title\n", "\n", ""),
	} {
		// Read or refused: either must be cheap.
		if used := allocatedBy(func() { _, _ = Read([]byte(input), Options{MaxRows: 10_000}) }); used > timesInput*size {
			t.Errorf("%s: allocated %d times the input", name, used/size)
		}
	}
}

// allocatedBy counts all the memory that a function asks for, so it bounds the peak, and the work too.
func allocatedBy(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAPlanPastALimitIsRefusedCheaply(t *testing.T) {
	const size, maxMemory = 3 << 20, 64 << 20
	fill := func(before, piece string) string { return before + strings.Repeat(piece, size/len(piece)) }
	// Each level names the one before it nine times, in a list or to be merged.
	levels := func(first, form string) string {
		text := "l0: &l0 " + first + "\n"
		for level := 1; level < 30; level++ {
			text += fmt.Sprintf("l%d: &l%[1]d "+form+"\n", level, strings.Repeat(fmt.Sprintf("*l%d, ", level-1), 9))
		}
		return text
	}
	var stairs strings.Builder
	for level := range 1000 {
		stairs.WriteString(strings.Repeat("  ", level) + "- [ ] a\n")
	}
	for name, each := range map[string]struct{ input, cause string }{
		"items":              {fill("", "- [ ] a\n"), "10000 rows"},
		"rows of a table":    {fill("id|status\n-|-\n", "1|in progress\n"), "10000 rows"},
		"nested items":       {stairs.String(), "64 levels"},
		"lists on one line":  {fill("", "- ") + "[ ] a", "64 levels"},
		"quotes":             {fill("", ">") + " - [ ] a", "64 levels"},
		"lines":              {fill("- [ ] a\n", "\n") + "b", "lines of Markdown"},
		"YAML's rows":        {fill("", "- id: 1\n"), "10000 rows"},
		"YAML's values":      {fill("tasks: [", "a,"), "names and values in YAML"},
		"YAML's brackets":    {"tasks: " + strings.Repeat("[", 100_000), "64 levels"},
		"YAML's indents":     {"tasks:\n" + strings.Repeat("- ", 100_000), "64 levels"},
		"aliases":            {levels("[a]", "[%s]"), "YAML aliases"},
		"merges":             {levels("{a: 1}", "{<<: [%s]}"), "YAML aliases"},
		"aliases of a text":  {"a: &a " + strings.Repeat("a", 1<<18) + "\ntasks: [" + strings.Repeat("*a, ", 10_000) + "]", "YAML aliases"},
		"front matter":       {"---\nid: task-1\n" + levels("[a]", "[%s]") + "---\n", "YAML aliases"},
		"directives of YAML": {strings.Repeat("%TAG !a! b\n", 1000) + "---\ntasks: []", "%TAG directives"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			input := []byte(each.input)
			if used := allocatedBy(func() { _, err = Read(input, Options{MaxRows: 10_000}) }); used > maxMemory {
				t.Errorf("allocated %d MiB", used>>20)
			}
			if err == nil || !strings.Contains(err.Error(), each.cause) {
				t.Errorf("got %v, want %q", err, each.cause)
			}
		})
	}
}

// FuzzRead checks what callers rely on, whatever the input.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		cleanCSV, "Title\n\"id\";\"status\"\r\n\"a\"\"\";done", "```\n{\"id\":1}\n{\"id\":1,\"idle_minutes\":\"1,5\"}\n```",
		"\xff\xfe[\x00]\x00",
		`{"content":[{"type":"text","text":"{\"todos\":[{\"id\":1,\"blocked_by\":\"1 2\"}],\"total\":2}"}]}`,
		`{"errors":[{"message":"No"}]}`,
		`{"a":{"tasks":[{"id":1,"dependencies":"1,2","subtasks":[{"id":1},3]}]}}`,
		`[[{"number":1,"state":"open","labels":["blocked"],"assignees":[{"login":"a"}]}]]`,
		`[{"key":"J","fields":{"status":{"name":"x"},"issuelinks":[{"type":{"name":"Blocks"},"inwardIssue":{"key":"J"}}]}}]`,
		`[{"id":"u","identifier":"E","state":{"type":"started"},"parentId":"u","updatedAt":"3/4/27 1:00 pm"}]`,
		cartPlan, "a\n5. [ ] b\n\t\t- [?] ~~c~~ @d\n> - [x]", "|id|status|\n|-|-|\n|1|**x**|\n\n|2|", "- &a {name: a, passes: true}\n- <<: *a",
		"development_status:\n epic-1: done\n 1-1: [a]", "---\nid: task-1\nassignee: [@a]\n---\n",
		`{"id":1,"issue_type":"bug","dependencies":[{"depends_on_id":2,"type":"blocks"}]}`,
	} {
		f.Add([]byte(dated(seed)))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if list, err := Files([]File{{Name: "1.json", Data: input, ModTime: now}}); err == nil &&
			!jsontext.Value(list).IsValid(lenient...) && args.CheckLimits(list) == nil {
			t.Fatalf("Files made %q", list)
		}
		board, err := Read(input, Options{Now: now, MaxRows: 100})
		if err != nil {
			if refusal := fault.From(err); refusal.Code == fault.Internal || !utf8.ValidString(refusal.Message) {
				t.Fatalf("refused with %q", err)
			}
			return
		}
		ids := map[string]bool{}
		for _, each := range board.Tasks {
			texts := strings.Join(append([]string{each.ID, each.Title, each.Assignee, each.Backup, each.Parent}, each.BlockedBy...), " ")
			switch {
			case ids[each.ID], longer(each.ID, task.MaxID), longer(each.Assignee, task.MaxName), !utf8.ValidString(texts),
				each.Failures < 0, !inYears(each.UpdatedAt), !inYears(each.DeferUntil), each.ID == "" && !each.Unreadable:
				t.Fatalf("read %+v", each)
			case (each.Unreadable || each.Status == task.Unknown) && len(board.Warnings) == 0:
				t.Fatalf("no warning for %+v", each)
			}
			ids[each.ID] = each.ID != ""
		}
	})
}
