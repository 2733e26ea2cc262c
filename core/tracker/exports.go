package tracker

import (
	"cmp"
	"slices"
	"strings"

	"handoffwatch/core/task"
)

// export says how one tracker's CSV differs from any other table.
type export struct {
	// format's marks are headings that the table must all have. Its uses are the further columns that are read.
	format
	// id is the column that stands in where the table has no id.
	id string
}

var exports = []*export{
	{format: format{ // Linear
		marks:  []string{"team", "completed", "canceled"},
		uses:   []string{"started", "archived"},
		status: linearExportStatus,
	}},
	{format: format{ // Jira
		marks:   []string{"issuekey"},
		uses:    []string{"issueid", "statuscategory", "resolved", "parentkey"},
		innerID: "issueid", // Its Parent column holds this number, and not the key.
		status:  jiraExportStatus,
		finish:  func(r *row) { r.task.Parent = cmp.Or(r.fields.find("parentkey").word(), r.task.Parent) },
	}},
	{format: format{ // Asana
		marks:   []string{"taskid", "completedat"},
		uses:    []string{"section/column"},
		innerID: "name",
		status:  asanaStatus,
		finish: func(r *row) {
			// A parent is given by its name, which need not be unique, and stands above its subtasks.
			if nearest := r.known[r.task.Parent]; nearest != "" {
				r.task.Parent = nearest
			}
			r.contextual = true
		},
	}},
	{id: "url", format: format{ // GitHub Projects
		marks:  []string{"url"},
		survey: indexIssues,
		id:     projectItemID,
		linkID: gitHubLink,
		skips:  func(r *row) bool { return issueAt(r.fields.find("url").word()).pull },
		status: projectStatus,
		finish: finishProjectItem,
	}},
}

func isExportHeading(heading string) bool {
	return len(heading) <= maxHeading &&
		slices.ContainsFunc(exports, func(e *export) bool { return isOneOf(heading, e.marks...) || isOneOf(heading, e.uses...) })
}

// adoptExport finds the tracker that wrote the table, and adds those of the extra columns that it reads.
func (h *header) adoptExport(extras []column) {
	index := slices.IndexFunc(exports, func(e *export) bool {
		lacks := func(mark string) bool { return !hasColumn(extras, mark) }
		return !slices.ContainsFunc(e.marks, lacks) && (e.id == "" || !h.has(partID) && h.has(partTitle))
	})
	if index < 0 {
		return
	}
	h.export = exports[index]
	for _, extra := range extras {
		wanted := isOneOf(extra.heading, h.export.marks...) || isOneOf(extra.heading, h.export.uses...)
		if !wanted || hasColumn(h.columns, fold(extra.heading)) {
			continue
		}
		if h.export.id != "" && spells(extra.heading, h.export.id) {
			extra.part = partID
		}
		h.columns = append(h.columns, extra)
	}
	slices.SortFunc(h.columns, func(a, b column) int { return a.index - b.index })
}

// format returns how the table's rows are read.
func (h *header) format() *format {
	var f format
	if h.export != nil {
		f = h.export.format
	}
	f.name, f.commaDecimals = csvName, h.body.separator == ';'
	for _, c := range h.columns {
		if c.part < partCount && !isOneOf(c.heading, plainPaths[c.part]...) {
			f.paths[c.part] = []string{fold(c.heading)}
		}
	}
	return &f
}

// takeKnownStatus takes a status word that the team has mapped or that we know.
func (r *row) takeKnownStatus(word string) bool {
	status, known := r.statuses.parse(word)
	if known {
		r.task.Status = status
	}
	return known
}

// linearExportStatus reads a team's own state from the dates on which the issue entered each type of state.
func linearExportStatus(r *row) {
	name := r.find(partStatus)
	switch {
	case r.takeKnownStatus(name.word()):
	case spells(name.word(), "triage"):
	case r.fields.has("canceled"):
		r.task.Status = task.Cancelled
	case r.fields.has("completed"):
		r.task.Status = task.Done
	case r.fields.has("started") && namesReview(name.word()):
		r.task.Status = task.NeedReview
	case r.fields.has("started"):
		r.task.Status = task.InProgress
	default:
		r.readStatus(name)
	}
	if r.fields.has("archived") && !r.task.Status.Finished() {
		r.task.Status = task.Cancelled
	}
}

// jiraExportStatus takes the status's name where we know the word, and else its category.
func jiraExportStatus(r *row) {
	name := r.find(partStatus)
	switch {
	case r.takeKnownStatus(name.word()), r.takeKnownStatus(r.fields.find("statuscategory").word()):
	case isOneOf(name.word(), "selectedfordevelopment", "reopened"):
	case r.fields.has("resolved"):
		r.task.Status = task.Done
	default:
		r.readStatus(name)
	}
}

// asanaStatus goes by the tick, then by a Status field, then by the section. Sections may be topics, so an unknown one means open.
func asanaStatus(r *row) {
	section := r.fields.find("section/column").word()
	switch {
	case r.fields.has("completedat"):
		r.task.Status = task.Done
	case r.find(partStatus).exists():
		r.readStatus(r.find(partStatus))
	default:
		r.takeKnownStatus(section)
	}
}

func projectStatus(r *row) {
	name := r.find(partStatus)
	if !r.takeOwnStatus(name.word()) && !spells(name.word(), "nostatus") {
		r.readStatus(name)
	}
}

// finishProjectItem splits a cell of several assignees.
func finishProjectItem(r *row) {
	holders := r.task.Assignee
	r.task.Assignee = ""
	for name := range strings.SplitSeq(holders, ",") {
		r.addHolder(strings.TrimSpace(name))
	}
}

// projectItemID names an issue by its number, and a draft, which has no URL, by its title.
func projectItemID(r *row) string {
	url := r.fields.find("url").word()
	title := r.find(partTitle).word()
	if url == "" && title != "" {
		return task.Cut("draft: "+title, task.MaxID)
	}
	return r.issues.id(issueAt(url))
}
