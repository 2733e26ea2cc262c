package tracker

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// This file finds the tasks of a plan that an agent has laid out as it saw fit: beside other members, in phases, or by their ids.

var (
	// taskNames are what such a plan calls its tasks, and groupNames what it calls their groups.
	taskNames  = []string{"tasks", "features", "stories", "userstories", "items", "todos"}
	groupNames = []string{"phases", "epics", "milestones", "sprints", "categories", "modules", "sections", "groups"}
)

// taskLists returns the members of an object whose rows look like tasks.
func taskLists(o object) (lists []value) {
	for member := range o.members() {
		if holdsTasks(member) {
			lists = append(lists, member)
		}
	}
	return lists
}

// holdsTasks reports whether one of a list's first rows looks like a task. The very first may be a note, since JSON has no comments.
func holdsTasks(list value) bool {
	const firstRows = 3
	seen := 0
	for row := range list.items() {
		if looksLikeTask(row.object()) {
			return true
		}
		if seen++; seen == firstRows {
			break
		}
	}
	return false
}

// givesWay reports whether a member with a known name, such as "issues": [] or "items": ["sword"], is not the tasks, and another is.
// The other must be named as tasks are: an empty list beside "agents" or "archive" is still an empty board.
func givesWay(known field, others []value) bool {
	if !known.isList() || !slices.ContainsFunc(others, func(list value) bool { return isOneOf(list.name(), taskNames...) }) {
		return false
	}
	first := known.first().object()
	return !first.has("id") && !first.has(otherIDs...) && !looksLikeTask(first) && !isReply(first.value) && !isGroup(first)
}

// isPlan reports whether an object with an id of its own is a plan around tasks, and not one task.
func isPlan(o object) bool {
	if !o.has("status", "state", "assignee", "assignedto") {
		return len(taskLists(o)) > 0 || groupsIn(o, field{}, nil).exists()
	}
	// A task may have items of its own.
	return isGroup(o) && !o.has("items") || groupsIn(o, field{}, nil).exists()
}

// tasksOf returns the tasks of a group, if it has some.
func tasksOf(group object) value {
	for _, name := range taskNames {
		if tasks := group.find(name); looksLikeTask(tasks.first().object()) || isKeyed(tasks.value) {
			return tasks.value
		}
	}
	return value{}
}

func isGroup(o object) bool { return tasksOf(o).exists() }

// hasListOfWork reports whether an object has a list under a name for tasks, whatever its rows are.
func hasListOfWork(o object) bool {
	return slices.ContainsFunc(taskNames, func(name string) bool { return o.find(name).first().exists() })
}

// isKeyed reports whether an object maps ids to tasks, as YAML's lists often do.
func isKeyed(v value) bool {
	for member := range v.members() {
		row := member.object()
		_, known := ParseStatus(row.find("status").word())
		return (known || hasTick(row)) && !hasListOfWork(row)
	}
	return false
}

// parts yields the elements of a list or the members of an object.
func (v value) parts() iter.Seq[value] {
	if v.isList() {
		return v.items()
	}
	return v.members()
}

// groupsIn returns the member of a plan that has its tasks in groups or by their ids, unless it has them in a list of their own.
// Inner is what findList picked, and others are the plan's further lists of tasks.
func groupsIn(plan object, inner field, others []value) value {
	namesGroups := func(list value) bool { return isOneOf(list.name(), groupNames...) }
	hasKnownList := inner.first().exists() && isOneOf(inner.name(), listKeys...)
	if hasKnownList || slices.ContainsFunc(others, func(list value) bool { return !namesGroups(list) }) {
		return value{}
	}
	var found []value
	for member := range plan.members() {
		// A list under one of the names for tasks is read as it is, whatever its rows hold.
		if !namesGroups(member) && (!isOneOf(member.name(), taskNames...) || looksLikeTask(member.first().object())) {
			continue
		}
		if !namesGroups(member) && isKeyed(member) || hasGroups(member) {
			found = append(found, member)
		}
	}
	if len(found) != 1 {
		return value{}
	}
	return found[0]
}

// hasGroups reports whether a value holds a group, or a list of tasks under a heading of the plan's own.
func hasGroups(v value) bool {
	for part := range v.parts() {
		isHeading := part.name() != "" && !isOneOf(part.name(), listKeys...)
		if isGroup(part.object()) || isHeading && looksLikeTask(part.first().object()) {
			return true
		}
	}
	return false
}

// addGroups adds the tasks of each group. A group is no task itself, unless it has a status and no tasks.
func (l *listing) addGroups(groups value) error {
	if isOneOf(groups.name(), taskNames...) && isKeyed(groups) {
		return l.addTasks(groups)
	}
	for group := range groups.parts() {
		var err error
		switch fields := group.object(); {
		case group.isList():
			err = l.addTasks(group)
		case isGroup(fields):
			err = l.addTasks(tasksOf(fields))
		case looksLikeTask(fields):
			err = l.add(entry{fields: fields})
		case hasListOfWork(fields):
			l.doubt("has a group under %s whose rows have no status; they are not watched", quote(groups.name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addTasks adds a list of rows, or an object's members with their names as their ids.
func (l *listing) addTasks(tasks value) error {
	if tasks.isList() {
		return l.addParts(tasks, false, 0)
	}
	var rows []byte
	for member := range tasks.members() {
		if row := member.object(); row.keys != 0 && !row.has("id") {
			rows, _ = jsontext.AppendQuote(append(rows, `{"id":`...), member.name()) // It is valid UTF-8.
			rows = append(append(rows, ','), row.json()[len("{"):]...)
		} else {
			rows = append(rows, member.json()...)
		}
		rows = append(rows, '\n')
	}
	values, err := l.parse(rows, true)
	if err != nil {
		return err
	}
	return l.addParts(values, false, 0)
}
