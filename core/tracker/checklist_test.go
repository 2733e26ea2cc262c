package tracker

import (
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

const cartPlan = `# Cart

Fields: name, id, status

- [x] 1. Add the table
- [ ] 2. Add totals
  - Keep the id, title, status of each line
  - [-] 2.1 Round them @ada
  - [ ]* 2.2 Fuzz them
    - _Requirements: 1.1_
- [ ] **T003** [P] Show the page

## Notes

- [P] tasks = different files
- [Story] labels, [x](https://example.invalid) and [1] notes

~~~md
- [ ] Only an example
~~~
<!--
- [ ] Left out
-->
`

func TestAChecklistHoweverItIsSaved(t *testing.T) {
	for name, input := range map[string]string{
		"plain": cartPlan, "Windows": byteOrderMark + strings.ReplaceAll(cartPlan, "\n", "\r\n"), "old Mac": strings.ReplaceAll(cartPlan, "\n", "\r"),
		"stars": strings.ReplaceAll(cartPlan, "- [", "* ["), "tabs": strings.ReplaceAll(cartPlan, "  ", "\t"),
		"indented too far": strings.ReplaceAll(cartPlan, "\n  - [", "\n        - ["), "formatted": strings.ReplaceAll(cartPlan, "]*", `]\*`),
		"front matter": "---\nid: cart\nstatus: draft\n---\n" + cartPlan, "a comment first": "<!-- generated -->\n" + cartPlan,
		"a badge first": "[![CI](ci.svg)](ci)\n" + cartPlan, "a field first": "Status: draft\n\n" + cartPlan,
		"folded": "<details>\n<summary>Plan</summary>\n" + cartPlan, "quoted": "> " + strings.ReplaceAll(cartPlan, "\n", "\n> "),
		"beside JSON": cartPlan + "```json\n[{\"id\":1}]\n```\n", "beside a table": "| ID | Title |\n|--|--|\n| R1 | Fast |\n\n" + cartPlan,
	} {
		t.Run(name, func(t *testing.T) {
			board := read(t, input, Options{})
			wantTasks(t, board, "checklist", `1 done "Add the table"`, `2 open "Add totals"`, `2.1 in_progress "Round them" @ada parent=2`,
				`2.2 deferred "Fuzz them" parent=2`, `T003 open "[P] Show the page"`)
			same(t, "warnings", board.Warnings, nil)
		})
	}
}

func TestAnItemsStatusIDAndHolder(t *testing.T) {
	for item, want := range map[string]string{
		"[X] Ship it":                            `ship-it done "Ship it"`,
		"[~] **Ship** it ✅":                      `ship-it in_progress "Ship it ✅"`,
		"[/] _2.1_ Ship":                         `2.1 in_progress "Ship"`,
		"[] 3) Ship":                             `3 open "Ship"`,
		"[x]* 4.2 Ship":                          `4.2 done "Ship"`,
		"[ ]*Ship*":                              `ship open "Ship"`,
		"[ ] **T012a: Ship it @ada**":            `T012a open "Ship it" @ada`,
		"[ ] `US-7` - Ship (@bo.b)":              `US-7 open "Ship" @bo.b`,
		"[ ] **#8** Ship":                        `8 open "Ship"`,
		"[ ] S3 bucket":                          `s3-bucket open "S3 bucket"`,
		"[ ] 404 page":                           `404-page open "404 page"`,
		"[ ] Add @types/node":                    `add-types-node open "Add @types/node"`,
		"[ ] Ask @ada first":                     `ask-ada-first open "Ask @ada first"`,
		"[ ] Ship\n  it @ada":                    `ship-it open "Ship it" @ada`,
		"[ ] T1 Ship @ada\n  Soon":               `T1 open "Ship Soon" @ada`,
		"[ ] Ship @ada <!-- id: 7 -->":           `ship open "Ship" @ada`,
		"[ ] 添加 购物车":                             `添加-购物车 open "添加 购物车"`,
		"[ ] ~~Ship~~":                           `ship cancelled "Ship"`,
		"[-] ~~T5 Ship~~ (not needed after all)": `T5 cancelled "Ship (not needed after all)"`,
		"[ ] T5 [P] ~~Ship~~ @ada":               `T5 cancelled "[P] Ship" @ada`,
		"[ ] ~~T5~~ Ship":                        `T5 cancelled "Ship"`,
		"~~[ ] Ship~~":                           `ship cancelled "Ship"`,
		"[ ] ~~MySQL~~ SQLite schema":            `mysql-sqlite-schema open "MySQL SQLite schema"`,
		"[ ] Drop ~~MySQL~~":                     `drop-mysql open "Drop MySQL"`,
		"[ ]":                                    `item open`,
	} {
		same(t, item, describe(read(t, "- "+item, Options{})), []string{want})
	}
}

func TestItemsAreFoundWhereCommonMarkWouldLoseThem(t *testing.T) {
	wantTasks(t, read(t, "**Phase 2**\n5. [ ] a\n6. [x] b\n\n## Later\n    - [ ] c\n      - [ ] d\n    - [ ] e\n\nLike this:\n\n    - [ ] f\n", Options{}),
		"checklist", `a open "a"`, `b done "b"`, `c open "c"`, `d open "d" parent=c`, `e open "e"`)
	wantTasks(t, read(t, "- Phase 1\n  - [ ] a\n    - Steps\n      - [ ] b\n", Options{}), "checklist", `a open "a"`, `b open "b" parent=a`)
	wantTasks(t, read(t, "```markdown\n- [ ] a\n```\n", Options{}), "checklist", `a open "a"`)
}

func TestAnotherMarkIsUnknownUntilItIsMapped(t *testing.T) {
	const plan = "- [?] 1. Ask\n- [ ] 2. Do\n"
	board := read(t, plan, Options{})
	wantTasks(t, board, "checklist", `1 unknown "Ask"`, `2 open "Do"`)
	wantWarnings(t, board, "tasks[0].status")
	wantTasks(t, read(t, plan, Options{StatusMap: map[string]task.Status{"[?]": task.Blocked}}), "checklist", `1 blocked "Ask"`, `2 open "Do"`)
}

func TestIDsOutlastTickingAndReorderingAndStayApart(t *testing.T) {
	long := strings.Repeat("very ", 60)
	ids := func(items ...string) []string {
		var ids []string
		for _, each := range read(t, strings.Join(items, "\n"), Options{}).Tasks {
			ids = append(ids, each.ID)
		}
		slices.Sort(ids)
		return slices.Compact(ids)
	}
	before := ids("- [ ] T1 a", "- [ ] T1 b", "- [ ] T1 c", "- [ ] "+long+"a", "- [ ] "+long+"b", "- [ ] Test", "- [ ] Test", "- [ ] Test")
	after := ids("- [ ] Test", "- [x] "+long+"b @ada", "- [x] T1 a", "- [-] T1 c", "- [x] Test", "- [ ] T1 b", "- [ ] "+long+"a", "- [ ] Test")
	same(t, "count", len(before), 8)
	same(t, "ids", after, before)
}

func TestMarkdownWithNoTasksIsRefused(t *testing.T) {
	for input, cause := range map[string]string{
		"# Ideas\n\n- Coupons\n- Gifts\n":        "checklist with items",
		"Tasks:\n":                               "checklist with items",
		"# How to\n\n```md\n- [ ] Example\n```":  "code blocks or comments",
		"<!--\n- [ ] Later\n-->\n":               "code blocks or comments",
		"# Notes\n\n- Keep the name, id, status": "checklist with items",
		"<html><body>\n- [ ] a\n</body></html>":  "HTML",
	} {
		_, err := Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, cause)
	}
}

func TestWhatAPlanHidesOrLacksIsSaid(t *testing.T) {
	wantAdvice(t, read(t, "- [ ] a\n\n```sh\nmake\n- [ ] b\n", Options{}), "line 3 that is never closed")
	wantAdvice(t, read(t, "- [-] a\n", Options{}), "names no holder")
	wantAdvice(t, read(t, "- [-] a @ada\n", Options{Forgetful: true}), "has no times")
}

func TestBoxesInACellOrInYAMLTextAreNoTasks(t *testing.T) {
	wantTasks(t, read(t, "id,status,notes\n1,done,\"Steps:\n- [ ] a\n- [ ] b\"\n", Options{}), "csv", "1 done")
	wantTasks(t, read(t, "- id: 1\n  status: done\n  notes: |\n    - [ ] a\n", Options{}), "plain", "1 done")
	_, err := Read([]byte("- id: 1\n  notes: |\n    - [ ] a\n  title: a: b\n"), Options{})
	wantRefusal(t, err, fault.Invalid, "not valid YAML: at line 4")
}

func TestAMarkdownTableIsReadToItsEnd(t *testing.T) {
	const head = "| **ID** | Title | Status | Owner |\n|:--|---|---|---|\n"
	board := read(t, strings.Repeat("Prose.\n\n", 40)+"```\n"+head+"| T0 | Example | todo | |\n```\n"+head+
		"| [T1](t1.md) | \"Quick\" a\\|b | **DONE** | ada |\n| `T2` | _Totals_ | 🔄 *In Progress* | bo |\nA note.\n\n"+
		"| Idea | Size |\n|---|---|\n| Coupons | big |\n\n## Phase 2\n\n"+head+"| T3 | Page | Backlog | |\n", Options{})
	wantTasks(t, board, "csv", `T1 done "\"Quick\" a|b" @ada`, `T2 in_progress "Totals" @bo`, `T3 deferred "Page"`)
	wantWarnings(t, board)
	wantTasks(t, read(t, "Task | Status\n--- | ---\nAdd totals | ✅\n1.2 Page | [ ]\n", Options{}), "csv",
		`add-totals done "Add totals"`, `1.2 open "1.2 Page"`)

	const small = "| ID | Status |\n|--|--|\n| R1 | done |\n\n"
	same(t, "two tables", problems(read(t, small+head+"| T1 | a | done | |\n", Options{}))[0].Message,
		"has tables of tasks with different columns on lines 5 and 1; only the one on line 5 is watched")
	wantAdvice(t, read(t, small+"- [ ] a\n- [ ] b\n", Options{}), "only the checklist is watched")
	wantAdvice(t, read(t, head+"| T1 | a | done | |\n\n- [ ] a\n- [ ] b\n", Options{}), "only the table is watched")
}
