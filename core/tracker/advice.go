package tracker

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

// maxNamedColumns is how many of a list's columns a warning names.
const maxNamedColumns = 30

// advise warns of a list that was read, but may give a wrong picture of the board.
func (r *reading) advise(list *listing) {
	for t := range untimed(r.board.Tasks) {
		r.warnAt(t.Row, "", "has no time for the task %s, although other rows have one. "+
			"Its idle time counts only from when we see it change, which takes a key or the local command.", quote(t.ID))
	}
	if r.unshown > 0 {
		r.warnOfList("has %d more problems like these, which are not shown", r.unshown)
	}
	for _, doubt := range list.doubts {
		r.warnOfList("%s", doubt)
	}
	if list.more {
		r.warnOfList("the reply says that it has more pages; tasks on those are not watched, so ask for all pages or a larger one")
	}
	if !list.paged && slices.Contains(r.format.silentCaps, len(list.entries)) {
		r.warnOfList("has exactly %d rows, where this tracker cuts a list off without saying so, and any further tasks are not watched; "+
			"ask only for unfinished tasks, or fetch the rest with offset", len(list.entries))
	}
	if r.unnamedWaits > 0 {
		r.warnOfList("says that tasks have dependencies (%d of those unfinished) and does not name them, "+
			"so what they wait for cannot be judged; %s",
			r.unnamedWaits, r.format.nameBlockers)
	}
	r.warnOfMissingColumns(list)
}

// untimed yields the tasks that lack a time while others have one, and whose verdict depends on it.
// A backlog that nobody has begun or waits for often has no times, and needs none.
func untimed(tasks []task.Task) iter.Seq[*task.Task] {
	return func(yield func(*task.Task) bool) {
		timed := 0
		for i := range tasks {
			if !tasks[i].UpdatedAt.IsZero() {
				timed++
			}
		}
		if timed == 0 || timed == len(tasks) {
			return
		}
		awaited := awaitedIDs(tasks)
		for i := range tasks {
			t := &tasks[i]
			judged := !t.Unreadable && !t.Status.Finished() && t.Status != task.Unknown && t.Status != task.Deferred
			begun := t.Held() || t.Status != task.Open
			if t.UpdatedAt.IsZero() && judged && (begun || awaited[t.ID]) && !yield(t) {
				return
			}
		}
	}
}

// awaitedIDs returns the ids of the blockers of the tasks that somebody holds.
func awaitedIDs(tasks []task.Task) map[string]bool {
	awaited := map[string]bool{}
	for i := range tasks {
		if tasks[i].Held() {
			for _, id := range tasks[i].BlockedBy {
				awaited[id] = true
			}
		}
	}
	return awaited
}

func (r *reading) warnOfList(format string, values ...any) {
	r.board.Warnings = append(r.board.Warnings, fault.Field{Path: argument, Message: fmt.Sprintf(format, values...)})
}

func (r *reading) warnOfMissingColumns(list *listing) {
	anyTask := func(is func(*task.Task) bool) bool {
		for i := range r.board.Tasks {
			if is(&r.board.Tasks[i]) {
				return true
			}
		}
		return false
	}
	if !anyTask(func(t *task.Task) bool { return !t.Status.Finished() }) {
		return
	}
	if r.format.derived {
		r.warnOfPlan(anyTask)
		return
	}
	var missing, effects []string
	note := func(what, effect string) { missing, effects = append(missing, "no "+what), append(effects, effect) }
	if !anyTask(func(t *task.Task) bool { return t.Status != task.Open }) && !r.mentioned(list, partStatus) {
		note("status", "Every task counts as open until a column is named status.")
	}
	needsHolder := r.DefaultHolder == "" && (!r.format.omitsHolder || anyTask((*task.Task).Held))
	if needsHolder && !anyTask(func(t *task.Task) bool { return t.Assignee != "" }) && !r.mentioned(list, partHolder) {
		note("holder", "No agent can be nudged until a column is named assignee, or default_holder is set.")
	}
	if !anyTask(func(t *task.Task) bool { return !t.UpdatedAt.IsZero() }) && !r.mentioned(list, partUpdated, partIdle) {
		note("time", "Idle time counts only from when we see a row or its file change, which takes a key or the local command, "+
			"until a column is named updated_at.")
	}
	if len(missing) > 0 {
		r.warnOfList("has %s in any row. %s Its columns are %s.", strings.Join(missing, " and "), strings.Join(effects, " "),
			columnsOf(list))
	}
}

// warnOfPlan says what a plan lacks, where that makes a difference.
func (r *reading) warnOfPlan(anyTask func(func(*task.Task) bool) bool) {
	if !anyTask((*task.Task).Held) {
		return
	}
	if r.DefaultHolder == "" && !anyTask(func(t *task.Task) bool { return t.Assignee != "" }) {
		r.warnOfList("names no holder, so no agent can be nudged until default_holder is set, or a checklist's item ends with @name")
	}
	if r.Forgetful {
		r.warnOfList("has no times, so idle time counts only from when we see an item change, which takes a key or the local command")
	}
}

// mentioned reports whether the list has a column for any of the parts, even an empty one.
func (r *reading) mentioned(list *listing, parts ...part) bool {
	if list.header != nil {
		return slices.ContainsFunc(parts, list.header.has) || parts[0] == partStatus && hasColumn(list.header.columns, "completedat")
	}
	for _, entry := range list.entries {
		if slices.ContainsFunc(parts, func(p part) bool { return r.format.mention(entry.fields, p).exists() }) {
			return true
		}
	}
	return false
}

// columnsOf names the list's columns as it spells them.
func columnsOf(list *listing) string {
	var names []string
	add := func(name string) {
		if len(names) <= maxNamedColumns && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if list.header != nil {
		names = slices.Clone(list.header.headings)
	} else {
		for _, entry := range list.entries {
			for member := range entry.fields.members() {
				add(member.name())
			}
		}
	}
	for i, name := range names {
		names[i] = quote(name)
	}
	if len(names) > maxNamedColumns {
		names[maxNamedColumns] = "and more"
	}
	return strings.Join(names, ", ")
}
