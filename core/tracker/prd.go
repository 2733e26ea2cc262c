package tracker

import "handoffwatch/core/task"

// prd reads the userStories of a prd.json, which agent loops such as Ralph work through.
var prd = format{
	name:        "prd",
	marks:       []string{"passes"},
	provenBy:    func(o object) bool { return o.find("passes").isTrue() || o.find("passes").isFalse() },
	refutedBy:   func(o object) bool { return !o.has("passes") || o.has("status") },
	paths:       paths{partStatus: {"passes"}, partBlockedBy: {"dependson"}},
	omitsHolder: true,
	status: func(r *row) {
		switch passes := r.find(partStatus); {
		case passes.isTrue():
			r.task.Status = task.Done
		case !passes.isFalse():
			r.readStatus(passes)
		}
	},
}
