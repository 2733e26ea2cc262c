package tracker

import "testing"

func TestBeads(t *testing.T) {
	board := read(t, `{"id":"b-1","status":"open","owner":"human@example.com","updated_at":"$old"}
{"id":"b-2","status":"hooked","issue_type":"task","assignee":"rig/ada","defer_until":"$new","dependencies":[
  {"depends_on_id":"b-1","type":"blocks"},{"depends_on_id":"b-3","type":"parent-child"},{"depends_on_id":"b-4","type":"related"},
  {"depends_on_id":"b-5","type":"waits-for"},{"depends_on_id":"b-6","type":"conditional-blocks"},{"depends_on_id":"b-7",
	"type":"blocked-by"}]}
{"id":"b-3","_type":"issue","type":"epic","status":"closed","pinned":false,"dependencies":[{"id":"b-1","dependency_type":"blocks"}]}
{"id":"b-4","dependencies":"b-1"}
{"id":"s-1","pinned":true} {"id":"s-2","status":"pinned"} {"id":"s-3","is_template":true} {"_type":"memory","key":"k"}
{"id":"s-5","issue_type":"agent"} {"id":"s-6","issue_type":"role"} {"id":"s-7","issue_type":"rig"}
{"id":"s-8","issue_type":"message"} {"id":"s-9","issue_type":"event"}`, Options{})
	wantTasks(t, board, "beads", "b-1 open idle=90",
		"b-2 in_progress @rig/ada on=b-1+b-5+b-6+b-7 parent=b-3 until=2027-03-02T08:55:00Z", "b-3 done on=b-1", "b-4 open BAD")
	wantWarnings(t, board, "tasks[3].dependencies", "tasks[1]")
	same(t, "skipped", board.Skipped, 9)
}

func TestABoardOfRowsThatAreNotWorkIsEmpty(t *testing.T) {
	board := read(t, `{"data":[{"id":"s-1","issue_type":"agent"}]}`, Options{})
	wantTasks(t, board, "beads")
	same(t, "skipped", board.Skipped, 1)
}

func TestARowThatIsNotWorkIsEnoughToTellBeads(t *testing.T) {
	for _, row := range []string{`{"id":"s","status":"pinned"}`, `{"id":"s","pinned":true,"updated_at":"$old"}`, `{"_type":"header"}`} {
		board := read(t, `[{"id":"b","status":"open","updated_at":"$old"},`+row+`]`, Options{})
		wantTasks(t, board, "beads", "b open idle=90")
		same(t, row, board.Skipped, 1)
	}
}

func TestBeadsHeartbeatsAndCommentsAreActivity(t *testing.T) {
	board := read(t, `{"id":"1","issue_type":"task","updated_at":"$old","heartbeat_at":"$new"}
{"id":"2","issue_type":"task","updated_at":"$old","comments":[{"text":"Going","created_at":"$new"},{"created_at":"$old"}]}
{"id":"3","issue_type":"task","updated_at":"$new","heartbeat_at":"$old","comments":[{"created_at":"$old"}]}`, Options{})
	wantTasks(t, board, "beads", "1 open idle=5", "2 open idle=5", "3 open idle=5")
}
