package tracker

import "testing"

func TestPaperclip(t *testing.T) {
	const list = `[{"id":"u1","identifier":"P-1","title":"Fix","status":"backlog","parentId":"u2"},
		{"id":"u2","identifier":"P-2","status":"in_progress","assigneeAgentId":"agent-1","assigneeUserId":null,
			"lastActivityAt":"$new","updatedAt":"$old"},
		{"id":"u3","identifier":"P-3","status":"in_review","assigneeAgentId":null,"assigneeUserId":"user-1","blockedBy":[{"id":"u2",
			"identifier":"P-2"}]}]`
	board := read(t, list, Options{})
	wantTasks(t, board, "paperclip", `P-1 deferred "Fix" parent=P-2`, "P-2 in_progress @agent-1 idle=5",
		"P-3 need_review @user-1 on=P-2 person")
	wantWarnings(t, board, "tasks[2]")
	same(t, "mapped", describe(read(t, list, Options{StatusMap: testStatuses}))[0], `P-1 open "Fix" parent=P-2`)
}

func TestPaperclipMonitorsAndRuns(t *testing.T) {
	board := read(t, `[{"identifier":"P-1","assigneeAgentId":"ada","monitorNextCheckAt":"2027-03-03T00:00:00Z","activeRun":null},
		{"identifier":"P-2","assigneeAgentId":"ada","assigneeUserId":"pat","activeRun":{"status":"running","finishedAt":null}},
		{"identifier":"P-3","assigneeAgentId":"ada","activeRun":{"status":"failed","finishedAt":"$old"}}]`, Options{})
	wantTasks(t, board, "paperclip", "P-1 open @ada until=2027-03-03T00:00:00Z", "P-2 open @ada running", "P-3 open @ada")
}
