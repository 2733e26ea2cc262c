package tracker

import "testing"

func TestMCPTasks(t *testing.T) {
	board := read(t, `{"tasks":[{"taskId":"a","status":"working","statusMessage":"Indexing","lastUpdatedAt":"$old","ttl":null},
		{"taskId":"b","status":"input_required"}]}`, Options{})
	wantTasks(t, board, "mcp-tasks", `a in_progress "Indexing" idle=90`, "b need_review")
	wantWarnings(t, board, "tasks[1]")
}
