package tracker

import "testing"

func TestJira(t *testing.T) {
	board := read(t, `{"isLast":true,"issues":[
		{"id":"901","key":"J-1","fields":{"summary":"Fix","status":{"name":"Cooking","statusCategory":{"key":"indeterminate"}},
			"assignee":{"name":"al","displayName":"Ada L"},"updated":"2027-03-02T08:30:00.000+0100"}},
		{"id":"902","key":"J-2","fields":{"status":{"name":"In Review","statusCategory":{"key":"indeterminate"}},"assignee":null,
			"parent":{"id":"901","key":"J-1"}}},
		{"id":"903","key":"J-3","fields":{"status":{"name":"Selected","statusCategory":{"key":"new"}},"issuelinks":[
			{"type":{"name":"Blocks"},"inwardIssue":{"id":"901","key":"J-1"}},{"type":{"name":"Blocks"},"outwardIssue":{"key":"J-2"}},
			{"type":{"name":"Relates"},"inwardIssue":{"key":"J-4"}}]}},
		{"id":"904","key":"J-4","fields":{"status":{"name":"Shipped","statusCategory":{"key":"done"}}}},
		{"id":"905","key":"J-5","fields":{"status":{"name":"QA","statusCategory":{"key":"done"}}}},
		{"id":"906","key":"J-6","fields":{"status":{"name":"Odd","statusCategory":{"key":"undefined"}}}}]}`,
		Options{StatusMap: testStatuses})
	wantTasks(t, board, "jira", `J-1 in_progress "Fix" @Ada L idle=90`, "J-2 need_review parent=J-1", "J-3 open on=J-1", "J-4 done",
		"J-5 need_review", "J-6 unknown")
	wantWarnings(t, board, "tasks[5].fields.status.name", "tasks[1]", "tasks[4]")
}
