package tracker

import (
	"cmp"
	"strings"
)

// backlogMD reads `backlog task list --json`, and the rows of Backlog.md's web API,
// which name their list of holders "assignee" and their time "updatedDate".
var backlogMD = format{
	name:  "backlog-md",
	marks: []string{"assignees", "parenttaskid", "createddate"},
	provenBy: func(o object) bool {
		return o.find("assignees").isList() || o.find("assignee").isList() || o.has("parenttaskid")
	},
	refutedBy: func(o object) bool { return o.find("assignee").isString() },
	paths: paths{
		partHolder: {"assignees"}, partUpdated: {"updateddate"}, partBlockedBy: {"dependencies"}, partParent: {"parenttaskid"},
	},
	uses:         []string{"isready", "createdat"},
	listsHolders: true,
	finish: func(r *row) {
		if r.task.UpdatedAt.IsZero() { // A task has no update until it is first edited.
			r.takeActivity(cmp.Or(r.fields.find("createdat"), r.fields.find("createddate")))
		}
		if !r.judged() {
			return
		}
		r.readLabels()
		r.task.Waits = r.fields.find("isready").isFalse()
		r.unnamedBlockers = r.task.Waits && len(r.task.BlockedBy) == 0
	},
	nameBlockers: "pass the output of `backlog task view ID --json` for each task in place of the list",
}

// isBacklogFile knows its tasks by their names, and the folder above them by the one that holds them.
func isBacklogFile(file File) bool {
	name := strings.ToLower(file.Name)
	return name == "tasks" || strings.HasSuffix(name, ".md") && (strings.HasPrefix(name, "task-") || strings.Contains(name, " - "))
}

func errBacklogFiles() error {
	return invalid("is Backlog.md's Markdown, which we do not read; export it: backlog task list --json | handoffwatch watch -")
}
