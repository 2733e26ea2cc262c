package tracker

import "handoffwatch/core/task"

// jira reads the result of Jira's issue search.
var jira = format{
	name:  "jira",
	marks: []string{"fields"},
	provenBy: func(o object) bool {
		return o.has("key") && o.has("fields.summary", "fields.status", "fields.updated", "fields.assignee")
	},
	refutedBy: func(o object) bool { return o.has("status", "title") },
	paths: paths{
		partID: {"key"}, partTitle: {"fields.summary"}, partStatus: {"fields.status.name", "fields.status"},
		partHolder: {"fields.assignee.displayname", "fields.assignee"}, partUpdated: {"fields.updated"}, partParent: {"fields.parent"},
	},
	uses:   []string{"issuelinks", "type", "inward", "inwardissue", "statuscategory"},
	status: jiraStatus,
	finish: func(r *row) {
		// A link that names an inwardIssue reads "this issue is blocked by that one".
		for link := range r.linksAt("fields.issuelinks") {
			if spells(link.get("type.name").word(), "blocks") || spells(link.get("type.inward").word(), "isblockedby") {
				r.waitFor(link.descend("inwardissue"))
			}
		}
	},
}

// jiraStatus takes the status's name where we know the word, and else its category.
func jiraStatus(r *row) {
	name, category := r.find(partStatus), r.fields.find("fields.status.statuscategory.key")
	switch _, known := r.statuses.parse(name.word()); {
	case known:
		r.readStatus(name)
	case r.takeOwnStatus(category.word()):
	case spells(category.word(), "indeterminate"):
		r.task.Status = task.InProgress
	case isOneOf(category.word(), "new", "done"):
		r.readStatus(category)
	default:
		r.readStatus(name)
	}
}
