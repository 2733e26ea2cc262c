package tracker

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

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
		"plain": cartPlan, "Windows": byteOrderMark + strings.ReplaceAll(cartPlan, "\n", "\r\n"),
		"old Mac": strings.ReplaceAll(cartPlan, "\n", "\r"),
		"stars":   strings.ReplaceAll(cartPlan, "- [", "* ["), "tabs": strings.ReplaceAll(cartPlan, "  ", "\t"),
		"indented too far": strings.ReplaceAll(cartPlan, "\n  - [", "\n        - ["), "formatted": strings.ReplaceAll(cartPlan, "]*", `]\*`),
		"front matter": "---\nid: cart\nstatus: draft\n---\n" + cartPlan, "a comment first": "<!-- generated -->\n" + cartPlan,
		"a badge first": "[![CI](ci.svg)](ci)\n" + cartPlan, "a field first": "Status: draft\n\n" + cartPlan,
		"saved in a fence":   "```markdown\n" + strings.NewReplacer("# Cart", "```sh\nmake\n```", "~~~", "```").Replace(cartPlan) + "```\n",
		"after an example":   "```md\n- [ ] Like this\n```\n" + cartPlan + "```sh\nmake\n```\n",
		"copied from a page": strings.ReplaceAll(cartPlan, " ", "\u00a0"), "contents first": "[[_TOC_]]\n\n" + cartPlan,
		"front matter with a holder": "---\nid: cart\nassignee: ada\n---\n" + cartPlan,
		"folded":                     "<details>\n<summary>Plan</summary>\n" + cartPlan,
		"quoted":                     "> " + strings.ReplaceAll(cartPlan, "\n", "\n> "),
		"beside JSON":                cartPlan + "```json\n[{\"id\":1}]\n```\n",
		"beside a table":             "| ID | Title |\n|--|--|\n| R1 | Fast |\n\n" + cartPlan,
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
		"[ ] [P] T006 Ship":                      `T006 open "[P] Ship"`,
		`\[x\] Ship`:                             `ship done "Ship"`,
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
	const plan = "**Phase 2**\n5. [ ] a\n6. [x] b\n\n## Later\n    - [ ] c\n      - [ ] d\n    - [ ] e\n\nLike this:\n\n    - [ ] f\n"
	wantTasks(t, read(t, plan, Options{}),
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
		"# Ideas\n\n- Coupons\n- Gifts\n":                                       "checklist with items",
		"## Plan\n\n### [x] T1 Table\n\n```sh\nmake\n```\n\n```sh\nmake\n```\n": "is Markdown with no tasks",
		"## Plan\n\n```json\n[{\"id\": 1},]\n```\n":                             "a comma too many",
		"## Options\n\n| Key | Name |\n|--|--|\n| a | b |\n":                    "is Markdown with no tasks",
		"[ ] Add totals\n[x] Add the table\n":                                   "boxes that are in no list",
		"Tasks:\n":                                                              "checklist with items",
		"# How to\n\n```md\n- [ ] Example\n```":                                 "code blocks or comments",
		"<!--\n- [ ] Later\n-->\n":                                              "code blocks or comments",
		"# Notes\n\n- Keep the name, id, status":                                "checklist with items",
		"<html><body>\n- [ ] a\n</body></html>":                                 "HTML",
	} {
		_, err := Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, cause)
	}
}

func TestWhatAPlanHidesOrLacksIsSaid(t *testing.T) {
	wantAdvice(t, read(t, "- [ ] a\n\n```sh\nmake\n- [ ] b\n", Options{}), "line 3 that is never closed")
	wantAdvice(t, read(t, "- [ ] a\n-[ ] b\n", Options{}), "a box on line 2 that is in no list")
	wantAdvice(t, read(t, "# Plan\n<<<<<<< HEAD\n- [x] a\n=======\n- [ ] a\n>>>>>>> other\n", Options{}), "a merge conflict")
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
	wantTasks(t, read(t, "Task | Status\n--- | ---\nAdd totals | ✅\n1.2 Page | [ ]\nTax | Done (PR 4)\n", Options{}), "csv",
		`add-totals done "Add totals"`, `1.2 open "1.2 Page"`, `tax done "Tax"`)

	const small = "| ID | Status |\n|--|--|\n| R1 | done |\n\n"
	same(t, "two tables", problems(read(t, small+head+"| T1 | a | done | |\n", Options{}))[0].Message,
		"has tables of tasks with different columns on lines 5 and 1; only the one on line 5 is watched")
	wantAdvice(t, read(t, small+"- [ ] a\n- [ ] b\n", Options{}), "only the checklist is watched")
	wantAdvice(t, read(t, head+"| R1 | a | done | |\n| R2 | b | done | |\n\n- [ ] T1 a\n", Options{}), "only the checklist is watched")
	wantAdvice(t, read(t, head+"| T1 | a | done | |\n\n- [ ] a\n- [ ] b\n", Options{}), "only the table is watched")
}

func TestTheOpenStepsOfAnOptionalOrDroppedTaskAreSoToo(t *testing.T) {
	wantTasks(t, read(t, "- [ ]* a\n  - [ ] b\n    - [ ] c\n  - [x] d\n- [ ] ~~e~~\n  - [ ] f\n- [x] g\n  - [ ] h\n", Options{}), "checklist",
		`a deferred "a"`, `b deferred "b" parent=a`, `c deferred "c" parent=b`, `d done "d" parent=a`,
		`e cancelled "e"`, `f cancelled "f" parent=e`, `g done "g"`, `h open "h" parent=g`)
}

// FuzzChecklist puts any words into the middle item of three. Whatever they are, ticking it changes no id, and the others stay whole.
func FuzzChecklist(f *testing.F) {
	for _, words := range []string{"2.1 Round @ada", "**T1: ~~a~~**", "[P] first", "<!-- a", "```", "| id | status |", "\u00a0@"} {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		if !utf8.ValidString(words) || strings.ContainsFunc(words, unicode.IsControl) {
			t.Skip("not one line of text")
		}
		var ids [2][]string
		for i, box := range []string{"[ ]", "[x]"} {
			board, err := Read([]byte("- [x] First\n- "+box+" "+words+"\n- [ ] Last\n"), Options{})
			if err != nil || len(board.Tasks) != 3 || board.Tasks[0].Status != task.Done || board.Tasks[2].Title != "Last" {
				t.Fatalf("read %q, %v", describe(board), err)
			}
			ids[i] = []string{board.Tasks[0].ID, board.Tasks[1].ID, board.Tasks[2].ID}
		}
		same(t, "ids", ids[1], ids[0])
	})
}

func TestWhatFollowsAnItemHidesAndRenamesNone(t *testing.T) {
	const code = "  ```js\ncode()\n\n  - [ ] An example\n  ```\n"
	wantTasks(t, read(t, "- [ ] 1. A\n"+code+"- [ ] 2. B\n"+code+"- [ ] 3. C\n  ```\n- [x] 4. D\n", Options{}), "checklist",
		`1 open "A"`, `2 open "B"`, `3 open "C"`, `4 done "D"`)
	wantTasks(t, read(t, "<details>\n\n- [ ] Docs\n</details>\n", Options{}), "checklist", `docs open "Docs"`)
}

func TestATableOfFeaturesNeedsNoIDOrTitle(t *testing.T) {
	wantTasks(t, read(t, "| Feature | Status |\n|-|-|\n| Cart | DONE - PR 4 |\n| Tax | In progress: rates |\n", Options{}), "csv",
		`cart done "Cart"`, `tax in_progress "Tax"`)
}
