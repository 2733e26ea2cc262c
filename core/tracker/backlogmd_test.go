package tracker

import (
	"testing"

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

func TestBacklogMDFilesAreRefusedWithTheExportCommand(t *testing.T) {
	const file = "---\nid: TASK-1\ntitle: Fix\n---\n- [ ] #1 It works\n"
	_, err := Files([]File{{Name: "task-1 - Fix.md"}})
	wantRefusal(t, err, fault.Invalid, "backlog task list --json")
	_, err = Read([]byte(file), Options{})
	wantRefusal(t, err, fault.Invalid, "backlog task list --json")
}
