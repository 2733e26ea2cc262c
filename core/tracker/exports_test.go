package tracker

import (
	"testing"
	"time"

	"handoffwatch/core/fault"
)

func TestLinearCSV(t *testing.T) {
	board := read(t, `ID,Team,Title,Status,Assignee,Updated,Started,Completed,Canceled,Archived,Parent issue,Blocked by
"E-1","Eng","Fix","Cooking","ada","Tue Mar 02 2027 07:30:00 GMT+0000 (GMT+00:00)","$old","","","","","E-2, E-3"
"E-2","Eng","","Backlog","","","","","","","E-1",""
"E-3","Eng","","Code Review","","","$old","","","","",""
"E-4","Eng","","Shipped","","","$old","$new","","$new","",""
"E-5","Eng","","Won't do","","","","","$new","","",""
"E-6","Eng","","Triage","","","","","","","",""
"E-7","Eng","","In Progress","","","$old","","","$new","",""
`, Options{})
	wantTasks(t, board, "csv", `E-1 in_progress "Fix" @ada idle=90 on=E-2+E-3`, "E-2 deferred parent=E-1", "E-3 need_review", "E-4 done",
		"E-5 cancelled", "E-6 open", "E-7 cancelled")
	wantWarnings(t, board, "tasks[2]")
	same(t, "warnings", len(board.Warnings), 1)
}

func TestJiraCSV(t *testing.T) {
	board := read(t,
		`Summary,Issue key,Issue id,Status,Assignee,Updated,Inward issue link (Blocks),Inward issue link (Blocks),Parent,Status Category
Fix,J-1,10001,Cooking,Ada L,02/Mar/27 7:30 AM,J-2,J-3,10002,In Progress
Epic,J-2,10002,Groomed,,,,,,To Do
Ship,J-3,10003,Live,,,,,,Done
Plan,J-4,10004,Selected for Development,,,,,,
`, Options{Zone: time.UTC})
	wantTasks(t, board, "csv", `J-1 in_progress "Fix" @Ada L idle=90 on=J-2+J-3 parent=J-2`, `J-2 open "Epic"`, `J-3 done "Ship"`,
		`J-4 open "Plan"`)
	wantWarnings(t, board, "tasks[1]")
	same(t, "warnings", len(board.Warnings), 1)
}

func TestJirasParentKeyBeatsItsNumber(t *testing.T) {
	wantTasks(t, read(t, "Issue key,Parent,Parent key\nJ-1,1.0E+04,J-2\n", Options{}), "csv", "J-1 open parent=J-2")
}

func TestAsanaCSV(t *testing.T) {
	board := read(t, `Task ID,Created At,Completed At,Last Modified,Name,Section/Column,Assignee,Parent task,Blocked By (Dependencies)
11,2027-02-01,,2027-03-02,Launch,Doing,Ada,,"13, Book a hall"
12,2027-02-01,,,Copy,,,Launch,
13,2027-02-01,2027-02-05,,Launch,Doing,,,
14,2027-02-01,,,Book a hall,Marketing,,Launch,
`, Options{Zone: time.UTC})
	wantTasks(t, board, "csv", `11 in_progress "Launch" @Ada idle=0 on=13+14`, `12 open "Copy" parent=11`, `13 done "Launch"`,
		`14 open "Book a hall" parent=13`)
	wantWarnings(t, board, "tasks[3]")
	same(t, "warnings", len(board.Warnings), 1)
}

func TestGitHubProjectsTSV(t *testing.T) {
	board := read(t, "Title\tURL\tAssignees\tStatus\tParent issue\n"+
		"Fix\thttps://github.com/acme/app/issues/1\tada, bo\tIn Progress\t\n"+
		"Port\thttps://github.com/acme/web/issues/1\t\tBacklog\t\n"+
		"Test\thttps://github.com/acme/app/issues/2\t\tTodo\thttps://github.com/acme/app/issues/1\n"+
		"Patch\thttps://github.com/acme/app/pull/2\tada\tIn review\t\n"+
		"Idea\t\t\tTodo\t\n", Options{})
	wantTasks(t, board, "csv", `acme/app#1 in_progress "Fix" @ada with=bo`, `acme/web#1 deferred "Port"`, `2 open "Test" parent=acme/app#1`,
		`draft: Idea open "Idea"`)
	wantAdvice(t, board, "has no time in any row")
	same(t, "skipped", board.Skipped, 1)
}

func TestUserStories(t *testing.T) {
	board := read(t, `{"project":"App","qualityGates":["make test"],"userStories":[{"id":"US-1","title":"Fix","passes":true},
		{"id":"US-2","title":"Ship","passes":false,"dependsOn":["US-1"]}]}`, Options{})
	wantTasks(t, board, "prd", `US-1 done "Fix"`, `US-2 open "Ship" on=US-1`)
	wantAdvice(t, board, "has no time in any row")
}

func TestWhatWeDoNotReadIsRefusedByName(t *testing.T) {
	for input, name := range map[string]string{
		`{"id":"b","name":"Board","cards":[{"id":"c","name":"Fix"}],"lists":[{"id":"l"}]}`: "Trello export",
		"Card ID,Card Name,List Name\nc,Fix,Doing\n":                                       "Trello export",
	} {
		_, err := Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, name)
	}
}
