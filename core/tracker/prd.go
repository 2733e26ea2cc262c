package tracker

import (
	"slices"
	"time"

	"handoffwatch/core/task"
)

// prd reads the userStories of a prd.json and a feature_list.json, which agent loops such as Ralph work through.
var prd = format{
	name:        "prd",
	marks:       []string{"passes"},
	provenBy:    func(o object) bool { return o.find("passes").isTrue() || o.find("passes").isFalse() },
	refutedBy:   func(o object) bool { return !o.has("passes") && !hasTick(o) || o.has("status") },
	paths:       paths{partStatus: {"passes"}, partBlockedBy: {"dependson"}},
	uses:        ticks,
	omitsHolder: true,
	status:      statusOrTicks,
	finish:      takeWords,
	readsWords:  true,
}

// ticks are the fields, true or false, by which a row with no status says how far it has come: done, or else begun.
var (
	doneTicks  = []string{"passes", "passing", "passed", "complete", "completed", "done"}
	begunTicks = []string{"started", "inprogress"}
	ticks      = slices.Concat(doneTicks, begunTicks)
)

func hasTick(o object) bool {
	return slices.ContainsFunc(ticks, func(name string) bool { return o.find(name).isTrue() || o.find(name).isFalse() })
}

// statusOrTicks goes by a status that we know, and else by the ticks. A loop sets "passes" and may leave the status as it was,
// so a tick also overrules open and in progress.
func statusOrTicks(r *row) {
	status := r.find(partStatus)
	if status.isTrue() || status.isFalse() {
		status = r.fields.find("status")
	}
	known, _ := r.statuses.parse(status.word())
	// A time says when it happened.
	isSet := func(name string) bool {
		tick := r.fields.find(name)
		return tick.isTrue() || len(tick.word()) >= len(time.DateOnly) && isDigit(tick.word()[0])
	}
	switch {
	case known != task.Open && known != task.InProgress && known != task.Unknown:
		r.task.Status = known
	case slices.ContainsFunc(doneTicks, isSet):
		r.task.Status = task.Done
	case slices.ContainsFunc(begunTicks, isSet):
		r.task.Status = task.InProgress
	default:
		r.readStatus(status)
	}
}
