package tracker

import "testing"

func TestA2A(t *testing.T) {
	board := read(t, `{"jsonrpc":"2.0","id":1,"result":{"nextPageToken":"","tasks":[
		{"id":"1","status":{"state":"TASK_STATE_WORKING","timestamp":"$old"}}, {"id":"2","status":{"state":"input-required"}},
		{"id":"3","status":{"state":"TASK_STATE_CANCELED"}}, {"id":"4","status":{"state":"TASK_STATE_UNSPECIFIED"}},
		{"id":"5","status":{"state":"TASK_STATE_QA","timestamp":"soon"}}]}}`, Options{StatusMap: testStatuses})
	wantTasks(t, board, "a2a", "1 in_progress idle=90", "2 need_review", "3 cancelled", "4 unknown", "5 need_review BAD")
	wantWarnings(t, board, "tasks[3].status.state", "tasks[4].status.timestamp", "tasks[1]")
}

func TestSubmittedA2AWorkWasHandedOver(t *testing.T) {
	board := read(t, `[{"id":"1","status":{"state":"submitted"}},{"id":"2","status":{"state":"TASK_STATE_SUBMITTED"}}]`, Options{})
	wantTasks(t, board, "a2a", "1 open handed", "2 open handed")
}
