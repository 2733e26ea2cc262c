package tracker

// paperclip reads a company's issues from Paperclip's API.
var paperclip = format{
	name:  "paperclip",
	marks: []string{"assigneeagentid", "assigneeuserid", "lastactivityat"},
	provenBy: func(o object) bool {
		return o.mentions("assigneeagentid", "assigneeuserid") || o.has("identifier")
	},
	refutedBy: func(o object) bool { return o.has("assignee") && !o.has("assigneeagentid", "assigneeuserid") },
	paths: paths{
		partID: {"identifier"}, partHolder: {"assigneeagentid", "assigneeuserid"},
		partUpdated: {"lastactivityat"}, partParent: {"parentid"},
	},
	uses:       []string{"monitornextcheckat", "activerun", "finishedat"},
	innerID:    "id",
	silentCaps: []int{500, 1000}, // Its default limit, and the largest that it grants.
	finish: func(r *row) {
		if check := r.timeOf(r.fields.find("monitornextcheckat")).at; check.After(r.task.DeferUntil) {
			r.task.DeferUntil = check
		}
		run := r.fields.find("activerun")
		r.task.Running = run.isObject() && !run.has("finishedat")
		r.task.HeldByPerson = r.fields.has("assigneeuserid") && !r.fields.has("assigneeagentid")
	},
}
