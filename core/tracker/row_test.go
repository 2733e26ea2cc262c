package tracker

import (
	"fmt"
	"strings"
	"testing"

	"handoffwatch/core/task"
)

func TestEveryFieldInAnySpelling(t *testing.T) {
	const want = `T-1 in_progress "Fix" @@Ada/ idle=90 failures=2 backup=bo on=7+T-2 parent=9 until=2027-03-02T08:55:00Z stall=1m30s`
	for _, row := range []string{
		`"id":"T-1","title":"Fix","status":"in_progress","assignedTo":"@Ada/","updatedAt":"$old","failures":2,"backup":"bo",
			"blocked_by":[7,"T-2"],"parent":9,"defer_until":"$new","stall_minutes":1.5`,
		`"ID":" T-1 ","Title":"Fix","STATUS":" In Progress","Assigned To":"@Ada/","idle-minutes":"90","Failures":"2.0",
			"backup":{"name":"bo"},
			"blockedBy":"7, T-2","parent":{"id":9},"Defer Until":"$new","stallMinutes":"1,5","assignee":null,"updated_at":"","_id":"other"`,
	} {
		board := read(t, "[{"+row+"}]", Options{})
		wantTasks(t, board, "plain", want)
		wantWarnings(t, board)
	}
}

func TestRowRules(t *testing.T) {
	board := read(t, `[
		{"id":12345678901234567890}, {"id":1.10},
		{"id":"a","updatedAt":"$old","idle_minutes":30}, {"id":"b","updatedAt":"$old","updated_at":"$new","idle_minutes":30},
		{"id":"c","assignee":" @ ","backup":"/"}, {"id":"d","updatedAt":"2027-03-02T10:00:00Z","stall_minutes":0},
		{"id":"e","title":"\ud83d x","updatedAt":"0001-01-01T00:00:00Z"},
		{"id":"f, g"}, {"id":"h","blocked_by":"f, g"}, {"id":"i","blocked_by":"['a', 'b']"}, {"id":"j","blocked_by":"Task a"}]`, Options{})
	wantTasks(t, board, "plain", "12345678901234567890 open", "1.10 open", "a open idle=30", "b open idle=5", "c open",
		"d open idle=-60 stall=0s", "e open \"\ufffd x\"", "f, g open", "h open on=f, g", "i open on=a+b", "j open on=Task a")
	wantWarnings(t, board)
}

func TestABadFieldMakesOnlyItsRowBad(t *testing.T) {
	long := `"` + strings.Repeat("é", 201) + `"`
	for _, bad := range [][2]string{
		{"Updated At", `"yesterday"`}, {"updatedAt", `true`}, {"updatedAt", `0`}, {"updatedAt", `"0000-12-31T00:00:00Z"`},
		{"updatedAt", `1e300`},
		{"defer_until", `"9999-12-31T23:59:59-05:00"`}, {"idle_minutes", `-1`}, {"idle_minutes", `5260321`}, {"stall_minutes", `"NaN"`},
		{"stall_minutes", `1e999`}, {"stall_minutes", `"1,440"`}, {"failures", `1.5`}, {"failures", `1e12`}, {"failures", `[]`},
		{"assignee", long}, {"assignedTo", `["a"]`}, {"backup", long}, {"backup", `{"x":1}`}, {"title", `{}`},
		{"blocked_by", `[true,true]`}, {"blocked_by", `{"x":1}`}, {"parent", `[1]`}, {"failures", `1,"failures":2`},
	} {
		t.Run(bad[0]+task.Cut(bad[1], 30), func(t *testing.T) {
			board := read(t, fmt.Sprintf(`[{"id":1},{"id":2,%q:%s},{"id":3,"status":"done",%[1]q:%[2]s}]`, bad[0], bad[1]), Options{})
			wantTasks(t, board, "plain", "1 open", "2 open BAD", "3 done BAD")
			wantWarnings(t, board, "tasks[1]."+bad[0], "tasks[2]."+bad[0])
		})
	}
}

func TestRowsWithoutAUsableID(t *testing.T) {
	longest := strings.Repeat("é", 200)
	board := read(t, `[null,[1],{"status":"done","key":"k"},{"ID":true},{"id":"x`+longest+`"},{"id":"`+longest+`"}]`, Options{})
	wantTasks(t, board, "plain", " unknown BAD", " unknown BAD", " unknown BAD", " unknown BAD", " unknown BAD", longest+" open")
	wantWarnings(t, board, "tasks[0]", "tasks[1]", "tasks[2].id", "tasks[3].ID", "tasks[4].id")
}

func TestOfTwoRowsWithOneIDTheNewerIsUsed(t *testing.T) {
	board := read(t, `[{"id":1,"title":"newer","idle_minutes":1},{"id":"1","idle_minutes":2},{"id":1},
		{"id":2,"idle_minutes":3},{"id":2,"title":"later","idle_minutes":3}]`, Options{MaxUnfinished: 2})
	wantTasks(t, board, "plain", `1 open "newer" idle=1`, `2 open "later" idle=3`)
	wantWarnings(t, board, "tasks[1].id", "tasks[2].id", "tasks[4].id")
	same(t, "rows", [2]int{board.Tasks[0].Row, board.Tasks[1].Row}, [2]int{0, 4})
}

func TestStatusWords(t *testing.T) {
	for want, words := range map[task.Status]string{
		task.Open: "open,todo,pending,new,To Do,submitted,ready", task.Blocked: "BLOCKED", task.Failed: "failed,error",
		task.InProgress: "in_progress,In\u00a0Progress,in-progress,claimed,doing,working,started,running,hooked",
		task.NeedReview: "need_review,review,in_review,needs_review,input_required,auth-required",
		task.Deferred:   "deferred,on hold,paused,backlog", task.Done: "done,closed,completed,resolved",
		task.Cancelled: "cancelled,canceled,rejected,duplicate,deleted,tombstone", task.Unknown: "unknown,qa,",
	} {
		for word := range strings.SplitSeq(words, ",") {
			if got, ok := ParseStatus(word); got != want || ok != (want != task.Unknown) {
				t.Errorf("ParseStatus(%q) = %s, %v", word, got, ok)
			}
		}
	}
}

func TestAnUnknownWordIsWarnedOfOnceAndCanBeMapped(t *testing.T) {
	const list = `[{"id":1,"status":"closed"},{"id":2,"Status":"QA"},{"id":3,"status":"q-a"}]`
	board := read(t, list, Options{})
	wantTasks(t, board, "plain", "1 done", "2 unknown", "3 unknown")
	wantWarnings(t, board, "tasks[1].Status")
	same(t, "suggests status_map", strings.Contains(board.Warnings[0].Message, "status_map"), true)
	wantTasks(t, read(t, list, Options{StatusMap: testStatuses}), "plain", "1 failed", "2 need_review", "3 need_review")
}

func TestWarningsAreFewAndShort(t *testing.T) {
	row := `,{"updatedAt":"\u001b` + strings.Repeat("x", 5000) + `"}`
	board := read(t, `[{"id":1}`+strings.Repeat(row, 100)+`]`, Options{})
	same(t, "count", len(problems(board)), maxWarnings+1)
	same(t, "rest", strings.Contains(board.Warnings[maxWarnings].Message, "150 more"), true)
	if message := board.Warnings[1].Message; len(message) > 200 || strings.Contains(message, "\x1b") {
		t.Errorf("the warning is %q", message)
	}
}

func TestAnotherRowSettlesADoubtfulNumber(t *testing.T) {
	for input, want := range map[string]string{
		"id,idle_minutes\n1,\"1,440\"\n2,0.5\n":  "1 open idle=1440",
		"id;idle_minutes\n1;1.440\n2;0,5\n":      "1 open idle=1440",
		"id;idle_minutes\n1;1,250\n2;0,5\n":      "1 open idle=1.25",
		"id;idle_minutes\n1;1.440\n2;5\n":        "1 open BAD",
		"id;idle_minutes\n1;1,440\n2;0,5\n3;0.5": "1 open BAD",
		"id,idle_minutes\n1,1.250\n":             "1 open idle=1.25",
		"id;idle_minutes\n1;1.440,5\n":           "1 open idle=1440.5",
		"id;idle_minutes\n1;1\u202f440\n":        "1 open idle=1440",
		"id,idle_minutes\n1,９０．５\n":              "1 open idle=90.5",
		"id;idle_minutes\n1;1,2,3\n":             "1 open BAD",
	} {
		same(t, input, describe(read(t, input, Options{}))[0], want)
	}
}
