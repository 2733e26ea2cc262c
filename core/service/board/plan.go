package board

import (
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
)

// memoryAfterPlanChange starts the ladders afresh, and keeps the questions that were really asked.
func (r *Record) memoryAfterPlanChange() ladder.Memory {
	if r.Plan == tool.Pro {
		return r.Memory.LeavingMode(ladder.Acting)
	}
	return r.Memory.LeavingMode(ladder.Shadow)
}

// ReliesOnPro reports whether the person has reason to think that the board is watched for them:
// it has a schedule that they did not pause, or a question that they were sent is open.
func (r *Record) ReliesOnPro() bool {
	if r.Schedule != nil && !r.Schedule.Paused {
		return true
	}
	for _, id := range r.Memory.NeedPerson() {
		if r.Memory.Tasks[id].Ladder.HeldOver {
			return true
		}
	}
	return false
}
