package tracker

import (
	"strings"

	"handoffwatch/core/task"
)

// a2a reads the tasks of the A2A protocol: 0.3 writes "input-required", and 1 "TASK_STATE_INPUT_REQUIRED".
var a2a = format{
	name:        "a2a",
	marks:       []string{"status"},
	provenBy:    func(o object) bool { return o.has("status.state") },
	refutedBy:   func(o object) bool { return o.find("status").isString() },
	paths:       paths{partStatus: {"status.state"}, partUpdated: {"status.timestamp"}},
	omitsHolder: true,
	finish: func(r *row) {
		r.task.HandedOver = r.task.Status == task.Open && strings.HasSuffix(fold(r.find(partStatus).word()), "submitted")
	},
	status: func(r *row) {
		state := r.find(partStatus)
		if r.takeOwnStatus(state.word()) {
			return
		}
		if status, ok := r.statuses.parse(strings.TrimPrefix(fold(state.word()), "taskstate")); ok {
			r.task.Status = status
			return
		}
		r.readStatus(state)
	},
}
