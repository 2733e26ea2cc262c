package tracker

import (
	"testing"
	"time"

	"handoffwatch/core/fault"
)

func TestBacklogMD(t *testing.T) {
	board := read(t, `{"schemaVersion":1,"kind":"task-list","tasks":[
		{"id":"TASK-1","title":"Fix","status":"To Do","assignees":[],"parentTaskId":null,"updatedAt":null},
		{"id":"TASK-2","status":"In Progress","assignees":["@ada","@bo"],"parentTaskId":"TASK-3","dependencies":["TASK-1"],
			"updatedAt":"$old"}]}`, Options{})
	wantTasks(t, board, "backlog-md", `TASK-1 open "Fix"`, "TASK-2 in_progress @@ada idle=90 on=TASK-1 parent=TASK-3 with=@bo")
	wantWarnings(t, board, "tasks[0]")
}

func TestBacklogMDViewsOneAfterAnother(t *testing.T) {
	board := read(t, `{"kind":"task-view","task":{"id":"TASK-1","status":"Done","assignees":[],"dependencies":[],
		"subtasks":[{"id":"TASK-2","title":"B"}]}}
		{"kind":"task-view","task":{"id":"TASK-2","status":"To Do","assignees":["bo"],"dependencies":["TASK-1"],"subtasks":[]}}`, Options{})
	wantTasks(t, board, "backlog-md", "TASK-1 done", "TASK-2 open @bo on=TASK-1")
}

func TestBacklogMDReadinessLabelsAndCreation(t *testing.T) {
	board := read(t, `{"tasks":[{"id":"1","status":"To Do","assignees":[],"isReady":false,"createdAt":"$old","updatedAt":null},
		{"id":"2","status":"In Progress","assignees":[],"isReady":true,"labels":["ui","Blocked"],"createdAt":"$new","updatedAt":"$old"},
		{"id":"3","status":"Done","assignees":[],"isReady":false,"labels":["blocked"]}]}`, Options{})
	wantTasks(t, board, "backlog-md", "1 open idle=90 waits", "2 blocked idle=90", "3 done")
	wantAdvice(t, board, "(1 of those unfinished) and does not name them", "backlog task view")
}

func TestBacklogMDFiles(t *testing.T) {
	const criteria = "---\n\n## Acceptance Criteria\n- [ ] #1 It works\n"
	second := "---\r\nid: TASK-2\r\nstatus: In Progress\r\nassignee: [@ada, @bo]\r\ncreated_date: '2027-01-01'\r\n" +
		"updated_date: 2027-03-02 07:30\r\ndependencies:\r\n  - task-1\r\nparent_task_id: TASK-10\r\n" + criteria
	list, err := Files([]File{
		{Name: "task-10 - A.md", Data: []byte("---\nid: task-10\ntitle: Mail @cy\nstatus: To Do\nassignee: @cy\n" + criteria), ModTime: now},
		{Name: "task-2 - Add-totals.md", Data: []byte(second), ModTime: now},
		{Name: "task-1 - Fix.md", Data: []byte("---\nid: TASK-1\nstatus: Done\nassignee:\n  - @ada\n" + criteria)},
		{Name: "task-11 - Broken.md", Data: []byte("---\nid: task-11\ntitle: a: b\n" + criteria), ModTime: now},
		{Name: "readme.md", Data: []byte("- [ ] No task\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Its times are in UTC, wherever it runs.
	board := read(t, string(list), Options{Zone: time.FixedZone("far", 9*60*60)})
	wantTasks(t, board, "backlog-md", "TASK-1 done @@ada", "TASK-2 in_progress @@ada idle=90 on=TASK-1 parent=task-10 with=@bo",
		`task-10 open "Mail @cy" @@cy idle=0`, "task-11 open idle=0 BAD")
	wantWarnings(t, board, "tasks[3]")
	wantTasks(t, read(t, second, Options{}), "backlog-md", "TASK-2 in_progress @@ada idle=90 on=task-1 parent=TASK-10 with=@bo")
	wantTasks(t, read(t, `[{"id":"CART-1","assignees":[]},{"id":"CART-1.1","assignees":[],"parent_task_id":"task-1"}]`, Options{}),
		"backlog-md", "CART-1 open", "CART-1.1 open parent=CART-1")
	_, err = Files([]File{{Name: "notes.md", Data: []byte("# Notes")}})
	wantRefusal(t, err, fault.Invalid, "no Markdown files with a task")
}
