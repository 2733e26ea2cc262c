package tracker

import "testing"

func TestTaskMasterIDsAreQualified(t *testing.T) {
	const tasks = `{"tasks":[{"id":1,"status":"in-progress","assignee":"ada","dependencies":[],"subtasks":[
			{"id":1,"status":"done","dependencies":[]},{"id":2,"status":"pending","dependencies":[1,"2.1"]}]},
		{"id":2,"status":"review","dependencies":[1,"1.2",9],"subtasks":[{"id":1,"updatedAt":"soon"}]}],"metadata":{}}`
	master := []string{"1 in_progress @ada", "1.1 done parent=1", "1.2 open on=1.1+2.1 parent=1", "2 need_review on=1+1.2",
		"2.1 open parent=2 BAD"}
	wantTasks(t, read(t, tasks, Options{}), "task-master", master...)

	board := read(t, `{"master":`+tasks+`,"data":`+tasks+`}`, Options{})
	wantTasks(t, board, "task-master", append(master, "data:1 in_progress @ada", "data:1.1 done parent=data:1",
		"data:1.2 open on=data:1.1+data:2.1 parent=data:1", "data:2 need_review on=data:1+data:1.2", "data:2.1 open parent=data:2 BAD")...)
	wantWarnings(t, board, "tasks[1].subtasks[0].updatedAt", "tasks[3].subtasks[0].updatedAt")
}

func TestTaskMasterTagsWithFewFields(t *testing.T) {
	wantTasks(t, read(t, `{"api":{"tasks":[{"id":1},{"id":2,"dependencies":[1]}]}}`, Options{}), "task-master", "api:1 open",
		"api:2 open on=api:1")
	wantTasks(t, read(t, `{"data":{"tasks":[{"id":1}]},"master":{"tasks":[{"id":1}]}}`, Options{}), "task-master", "data:1 open", "1 open")
}

func TestASubtaskWithNoTimeTakesItsParents(t *testing.T) {
	board := read(t, `{"master":{"tasks":[{"id":1,"updatedAt":"$new","subtasks":[{"id":1},{"id":2,"updatedAt":"$old"}]}]}}`, Options{})
	wantTasks(t, board, "task-master", "1 open idle=5", "1.1 open idle=5 parent=1", "1.2 open idle=90 parent=1")
}

func TestANoteInTheDetailsIsActivity(t *testing.T) {
	board := read(t, `{"master":{"tasks":[
		{"id":1,"updatedAt":"$old","details":"Plan\n<info added on $new>\nHalf done.\n</info added on $new>\n<info added on $old>"},
		{"id":2,"updatedAt":"$old","subtasks":[{"id":1,"details":"\u003cinfo added on 2027-03-02T08:55:00.000Z\u003e"},{"id":2}]},
		{"id":3,"updatedAt":"$new","subtasks":[{"id":1,"details":"<info added on $old>"}]},
		{"id":4,"updatedAt":"$old","details":"Log it as <info added on TIME>, or <info added on $new"}]}}`, Options{})
	wantTasks(t, board, "task-master", "1 open idle=5", "2 open idle=90", "2.1 open idle=5 parent=2", "2.2 open idle=90 parent=2",
		"3 open idle=5", "3.1 open idle=5 parent=3", "4 open idle=90")
	wantWarnings(t, board)
}

func TestANoteIsEnoughToTellTaskMaster(t *testing.T) {
	board := read(t, `[{"id":1,"status":"in-progress","assignee":"ada","updatedAt":"$old","details":"<info added on $new>"}]`, Options{})
	wantTasks(t, board, "task-master", "1 in_progress @ada idle=5")
}
