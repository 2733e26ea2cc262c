package tracker

import (
	"cmp"
	"strings"
	"time"

	"handoffwatch/core/task"
)

// taskMaster reads .taskmaster/tasks/tasks.json, with tags or from before them.
var taskMaster = format{
	name:  "task-master",
	marks: []string{"subtasks", "teststrategy"},
	provenBy: func(o object) bool {
		return o.find("dependencies").isList() || o.find("subtasks.0.dependencies").isList()
	},
	hints:       func(o object) bool { return len(progressNotes(o.find("details").value)) > 0 && o.has("id") },
	refutedBy:   func(o object) bool { return o.mentions("assignees") }, // Backlog.md has subtasks and dependencies too.
	paths:       paths{partBlockedBy: {"dependencies"}},
	nested:      "subtasks",
	omitsHolder: true,
	finish: func(r *row) {
		qualifyIDs(r)
		if r.parent != nil && r.task.UpdatedAt.IsZero() {
			r.task.UpdatedAt, r.task.TimeField = r.parent.task.UpdatedAt, r.parent.task.TimeField
		}
		details := r.fields.find("details")
		for _, at := range progressNotes(details.value) {
			r.activeAt(at, details)
		}
	},
}

// noteStart begins each note that Task Master appends to a task's details: <info added on 2026-03-02T12:00:00.000Z>.
const noteStart = "<info added on "

// progressNotes returns the times of the notes in a task's details. Details are free text, so what is no time is passed over.
func progressNotes(details value) []time.Time {
	var times []time.Time
	_, rest, found := strings.Cut(details.text(), noteStart)
	if !found {
		return nil
	}
	for note := range strings.SplitSeq(rest, noteStart) {
		written, _, closed := strings.Cut(note, ">")
		if at, err := time.Parse(time.RFC3339, written); closed && err == nil && inYears(at) {
			times = append(times, at)
		}
	}
	return times
}

// taskMasterTags returns the tags of {"<tag>": {"tasks": [...]}}.
func taskMasterTags(reply object) []value {
	var tags []value
	for member := range reply.members() {
		if isOneOf(member.name(), listKeys...) && !member.has("metadata") && !reply.find(defaultTag+".tasks").isList() {
			return nil // An ordinary reply, such as {"data": {"tasks": [...]}}.
		}
		if member.get("tasks").isList() {
			tags = append(tags, member)
		}
	}
	// {"board": {"tasks": [...]}} is a wrapper too, unless its rows are Task Master's.
	if len(tags) == 1 && tags[0].name() != defaultTag && !hasTaskMasterRow(tags[0].get("tasks")) {
		return nil
	}
	return tags
}

// hasTaskMasterRow asks every row, because the first task seldom depends on another.
func hasTaskMasterRow(list value) bool {
	for item := range list.items() {
		if item.has("dependencies") || item.has("subtasks") {
			return true
		}
	}
	return false
}

func (l *listing) addTags(tags []value) error {
	l.format = &taskMaster
	for _, tag := range tags {
		name := tag.name()
		if longer(name, task.MaxID) {
			return invalid("has a tag of more than %d characters", task.MaxID)
		}
		for item := range tag.get("tasks").items() {
			if err := l.add(entry{fields: item.object(), tag: name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// defaultTag is the tag that every project has. Its ids stay bare, so they survive the move to tags.
const defaultTag = "master"

// qualifyIDs makes ids unique: subtask 2 of task 5 is "5.2", and under the tag "api" it is "api:5.2".
// Links go the same way; among subtasks, a bare number names a sibling.
func qualifyIDs(r *row) {
	tag, parent := "", ""
	if r.tag != "" && r.tag != defaultTag {
		tag = r.tag + ":"
	}
	if r.parent != nil {
		parent = r.parent.task.ID
		if parent == "" {
			r.task.ID = ""
			r.fail(field{}, "is a subtask of a task that has no id")
		}
	}
	r.qualify = func(id string) string {
		switch {
		case id == "":
			return ""
		case parent != "" && !strings.Contains(id, "."):
			return parent + "." + id
		}
		return tag + id
	}
	r.setID(r.qualify(r.task.ID))
	r.task.Parent = cmp.Or(parent, r.qualify(r.task.Parent))
}
