package tracker

import (
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

func TestYAMLIsReadAsItsJSON(t *testing.T) {
	const rows = `- &usual {id: 1.10, title: "A: b", status: doing, assignee: ada, updated_at: $old}
- <<: *usual
  id: 007
  title: >-
    Keep the name, id, status
    of each
  assignee: ~
  blocked_by: [1.10]
  stall_minutes: 1.500
`
	for _, input := range []string{rows, "# Board\n---\ntasks:\n" + rows, "version: 2\nowners: [ada]\nwork:\n" + rows + "...\n"} {
		wantTasks(t, read(t, input, Options{}), "plain", `1.10 in_progress "A: b" @ada idle=90`,
			`007 in_progress "Keep the name, id, status of each" idle=90 on=1.10 stall=1m30s`)
	}
	wantTasks(t, read(t, "---\nid: 1\nstatus: done\n---\nid: 2\nstatus: new\n", Options{}), "plain", "1 done", "2 open")
	wantTasks(t, read(t, "userStories:\n- {id: A, passes: True}\n- {id: B, passes: no}\n", Options{}), "prd", "A done", "B open")
	wantTasks(t, read(t, "tasks:\u00a0\n\u00a0\u00a0- id:\u00a01\n", Options{}), "plain", "1 open")
	wantTasks(t, read(t, "tasks: []\n", Options{}), "plain")
}

func TestYAMLThatIsNoBoardIsRefused(t *testing.T) {
	for input, cause := range map[string]string{
		"services:\n  web:\n    ports: [name, id, title]\n": "holds no list",
		"- name: Install\n  apt: {name: git}\n":             "no row has an id",
		"tasks:\n  - id: 1\n   title: a\n":                  "not valid YAML: at line 3",
		"tasks:\n  - id: 1\n    title: \"cut o":             "not valid YAML",
		"tasks:\n\t- id: 1\n":                               "line 2 is indented with a tab",
		"tasks:\n  - *gone\n":                               "unknown anchor",
		"tasks: &a\n  - *a\n":                               "64 levels",
		"tasks:\n  - &a {id: 1, <<: *a}\n":                  "64 levels",
		"project: shop\ndevelopment_status:\n":              "holds no list",
	} {
		_, err := Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, cause)
	}
}

func TestBMAD(t *testing.T) {
	const statuses = `development_status:
  epic-1: in-progress
  1-1-table: done # merged
  epic-2: in-progress
  2-1-totals: in-progress
  2-2a-page: ready-for-dev
  2-3-tax: {status: review}
  2-4-gifts: backlog
  epic-2-retrospective: optional
  epic-3: in-progress
action_items:
  - {id: A1, status: open}
`
	for _, start := range []string{"project: shop\n", "last_updated: today (story 2.1: begun)\n"} {
		wantTasks(t, read(t, start+statuses, Options{}), "bmad", "epic-1 deferred", "1-1-table done parent=epic-1", "epic-2 open",
			"2-1-totals in_progress parent=epic-2", "2-2a-page open parent=epic-2", "2-3-tax need_review parent=epic-2",
			"2-4-gifts deferred parent=epic-2", "epic-2-retrospective deferred parent=epic-2", "epic-3 in_progress")
	}
	wantTasks(t, read(t, "development_status:\n  epic-01: in-progress\n  e-01-1-a: review\n  e-01-1-a: done\n"+
		"  epic-2:\n    status: in-progress\n    stories:\n      cart: in-progress\n", Options{}), "bmad",
		"epic-01 open", "e-01-1-a done parent=epic-01", "epic-2 open", "cart in_progress parent=epic-2")
	wantTasks(t, read(t, "development_status:\n  1-1-a: drafted\n", Options{StatusMap: map[string]task.Status{"drafted": task.Deferred}}),
		"bmad", "1-1-a deferred")
}

// FuzzYAML holds all that is taken to sound JSON, within the limit of nesting.
func FuzzYAML(f *testing.F) {
	for _, seed := range []string{"- &a {id: 0x1, n: .inf, t: True}\n- <<: [*a, *a]\n", "? [a]\n: !!int x\n---\n- |\n  a\n", "a: &a [*a]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		json, err := yamlToJSON(input, 100)
		if err == nil {
			_, err = parse(json, nil)
		} else if !fault.Is(err, fault.Internal) {
			return
		}
		if err != nil {
			t.Fatalf("wrote %q: %v", json, err)
		}
	})
}
