package tracker

import "testing"

func TestLinearGraphQL(t *testing.T) {
	board := read(t, `{"data":{"issues":{"pageInfo":{"hasNextPage":false},"nodes":[
		{"id":"u1","identifier":"E-1","title":"Fix","state":{"name":"Cooking","type":"started"},"assignee":{"name":"ada"},
			"delegate":{"name":"bot"},"updatedAt":"$old"},
		{"id":"u2","identifier":"E-2","state":{"name":"Code Review","type":"started"},"assignee":{"name":"bo"},"delegate":null,
			"parent":{"id":"u1"}},
		{"id":"u3","identifier":"E-3","state":{"name":"Review later","type":"backlog"},"snoozedUntilAt":"$new"},
		{"id":"u4","identifier":"E-4","state":{"type":"triage"},"inverseRelations":{"nodes":[
			{"type":"blocks","issue":{"identifier":"E-1"}},{"type":"blocks","issue":{"id":"u2"}},{"type":"related",
				"issue":{"identifier":"E-3"}}]}},
		{"id":"u5","identifier":"E-5","state":{"name":"In Preview","type":"started"}}]}}}`, Options{})
	wantTasks(t, board, "linear", `E-1 in_progress "Fix" @bot idle=90`, "E-2 need_review @bo parent=E-1",
		"E-3 deferred until=2027-03-02T08:55:00Z", "E-4 open on=E-1+E-2", "E-5 in_progress")
	wantWarnings(t, board, "tasks[1]", "tasks[4]")
}

func TestLinearMCP(t *testing.T) {
	board := read(t, `{"issues":[{"id":"E-1","status":"QA","statusType":"started","assignee":"ada"},
		{"id":"E-2","status":"Icebox","statusType":"backlog","parentId":"E-1"},{"id":"E-3","status":"Next","statusType":"unstarted"},
		{"id":"E-4","status":"In Review","statusType":"started"}]}`, Options{StatusMap: testStatuses})
	wantTasks(t, board, "linear", "E-1 need_review @ada", "E-2 open parent=E-1", "E-3 open", "E-4 need_review")
}
