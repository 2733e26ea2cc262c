package tracker

import (
	"fmt"
	"strings"
	"testing"
)

// wantAdvice wants exactly one warning, about the list, that says each of the parts.
func wantAdvice(t *testing.T, board Board, parts ...string) {
	t.Helper()
	if len(board.Warnings) != 1 || board.Warnings[0].Path != "tasks" {
		t.Fatalf("got %v, want one warning about the list", board.Warnings)
	}
	for _, part := range parts {
		if !strings.Contains(board.Warnings[0].Message, part) {
			t.Errorf("no %q in %q", part, board.Warnings[0].Message)
		}
	}
}

func TestAMissingColumnIsWarnedOfWithThoseThatAreThere(t *testing.T) {
	for input, parts := range map[string][]string{
		"id,status,assignee,Touched\n1,doing,ada,$old\n": {"has no time in any row",
			`"id", "status", "assignee", "Touched"`},
		`[{"id":1,"Phase":"doing","assignee":"ada","idle_minutes":5}]`:    {"has no status in any row", `"Phase"`},
		`[{"id":1,"status":"doing","idle_minutes":5},{"id":2,"who":"a"}]`: {"has no holder in any row", "default_holder", `"who"`},
		`[{"number":1,"state":"open","updatedAt":"$old"}]`:                {"has no holder in any row"},
		`[{"id":1,"issue_type":"bug","status":"hooked"}]`:                 {"has no holder and no time in any row"},
		`[{"id":1,"https://x.example/secret":1}]`:                         {"no status and no holder and no time", `"id", "(a URL)".`},
		`[{"id":1,` + numbered(40, `"c%d":1`, ",") + `}]`:                 {`"c28", and more.`},
	} {
		t.Run(input, func(t *testing.T) { wantAdvice(t, read(t, input, Options{}), parts...) })
	}
}

func TestAColumnThatIsOnlyEmptyIsNotMissing(t *testing.T) {
	for _, input := range []string{
		"id,status,assignee,updated\n1,,,\n", `[{"id":1,"status":null,"assignee":null,"updatedAt":""}]`, `[{"id":1,"status":"done"}]`,
		`[{"number":1,"state":"open","assignees":[],"updatedAt":"$old"}]`,
		`[{"key":"J-1","fields":{"status":{"name":"To Do"},"assignee":null,"updated":"$old"}}]`,
		`[{"id":1,"issue_type":"bug","status":"open","updated_at":"$old"}]`,
	} {
		same(t, input, read(t, input, Options{}).Warnings, nil)
	}
	for _, input := range []string{`[{"id":1,"status":"doing","idle_minutes":5}]`, "id,status,idle_minutes\n1,doing,5\n"} {
		same(t, "with a default holder", read(t, input, Options{DefaultHolder: "crew"}).Warnings, nil)
	}
}

func TestARowThatLacksTheTimeOfTheOthersIsNamed(t *testing.T) {
	const plain = `[{"id":1,"status":"doing","assignee":"ada","updatedAt":"$old"},{"id":2,"status":"doing"%s}]`
	const table = "id,status,assignee,updated\n1,doing,ada,$old\n2,doing,bo,%s\n"
	inputs := []string{
		`[{"id":1,"status":"doing","assignee":"ada","idle_minutes":5,"blocked_by":[2]},{"id":2,"status":"open"}]`,
		`[{"id":1,"issue_type":"bug","updated_at":"$old"},{"id":2,"status":"blocked"}]`,
		`[{"number":1,"state":"open","updated_at":"$old"},{"number":2,"state":"open","assignees":["bo"],"updated_at":null}]`,
		`[{"key":"1","fields":{"updated":"$old"}},{"key":"2","fields":{"assignee":{"displayName":"Bo"},"updated":null}}]`,
		`[{"id":1,"status":{"state":"working","timestamp":"$old"}},{"id":2,"status":{"state":"submitted"}}]`,
		`{"master":{"tasks":[{"id":1,"updatedAt":"$old"},{"id":5,"subtasks":[{"id":2,"status":"in-progress","assignee":"bo"}]}]}}`,
	}
	for _, time := range []string{"", `,"updatedAt":null`, `,"updatedAt":" "`, `,"updatedAt":"0001-01-01T00:00:00Z"`, `,"idle_minutes":""`} {
		inputs = append(inputs, fmt.Sprintf(plain, time))
	}
	for _, cell := range []string{"", "n/a", "null", "-"} {
		inputs = append(inputs, fmt.Sprintf(table, cell))
	}
	for _, input := range inputs {
		t.Run(input, func(t *testing.T) {
			board := read(t, input, Options{})
			wantWarnings(t, board, "tasks[1]")
			same(t, "names the task", strings.Contains(board.Warnings[0].Message, `2", although`), true)
		})
	}
	wantWarnings(t, read(t, fmt.Sprintf(plain, `,"updatedAt":"n/a"`), Options{}), "tasks[1].updatedAt")
}

func TestARowWhoseTimeDoesNotCountMayLackIt(t *testing.T) {
	board := read(t, `[{"id":1,"status":"doing","assignee":"ada","updatedAt":"$old"},{"id":2,"status":"done","assignee":"bo"},
		{"id":3,"status":"deferred","assignee":"bo"},{"id":4,"status":"open","blocked_by":[5]},{"id":5}]`, Options{})
	same(t, "warnings", board.Warnings, nil)
}

func TestDependenciesThatAreOnlyCounted(t *testing.T) {
	const row = `{"id":1,"issue_type":"bug","updated_at":"$old",`
	wantAdvice(t, read(t, row+`"status":"open","dependency_count":2}`, Options{}), "does not name them", "bd export")
	for _, rest := range []string{
		`"status":"open","dependency_count":0}`, `"status":"closed","dependency_count":2}`,
		`"status":"open","dependency_count":1,"dependencies":[{"depends_on_id":"2","type":"related"}]}`,
	} {
		same(t, rest, read(t, row+rest, Options{}).Warnings, nil)
	}
}

func TestAListAsLongAsASilentCap(t *testing.T) {
	list := func(count int) string {
		return "[" + numbered(count, `{"identifier":"P-%d","status":"todo","assigneeAgentId":null,"updatedAt":"$old"}`, ",") + "]"
	}
	wantAdvice(t, read(t, list(500), Options{}), "exactly 500 rows", "offset")
	same(t, "one more", read(t, list(501), Options{}).Warnings, nil)
}

func TestWarningsUseTheRowsOwnSpelling(t *testing.T) {
	board := read(t, "Issue key,Summary,Last Updated\n,Fix,\nJ-2,Ship,2027-03-03T00:00:00Z\nJ-2,Ship,$old\n", Options{})
	wantWarnings(t, board, "tasks[0].Issue key", "tasks[2].Issue key")
	same(t, "a time ahead", board.Tasks[1].TimeField, "Last Updated")
	board = read(t, `{"master":{"tasks":[{"id":1,"subtasks":[{"id":1,"updated_at":"2027-03-03T00:00:00Z"}]}]}}`, Options{})
	same(t, "nested", board.Tasks[1].TimeField, "subtasks[0].updated_at")
}
