package watch

import (
	"slices"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/task"
)

// takeGives takes from the board the waiting gives that this pass is to deliver, and drops those that are no longer wanted.
// One that the pass cannot deliver waits for another, for a cooldown at most.
func (p *Pass) takeGives(ways delivery.Ways, policy *ladder.Policy) (steps []board.Step) {
	b := p.Board
	if len(b.Gives) == 0 || p.ListAge > 0 {
		return nil
	}
	var waiting []board.Give
	for _, give := range b.Gives {
		step := give.Step
		if !p.stillGiven(&step) {
			continue
		}
		// The new agent cannot be late to pick up what it has not heard of.
		if !step.IsCopy() {
			b.Memory = b.Memory.RenewOffer(step.TaskID, p.Now)
		}
		if !ways.ReachAll(&step) && p.Now.Sub(give.At).Abs() < max(policy.Stall, policy.Cooldown) {
			waiting = append(waiting, give)
			continue
		}
		if p.trackerShows(&step) {
			step.Call = nil
		}
		steps = append(steps, step)
	}
	b.Gives = waiting
	return steps
}

// stillGiven reports whether a given task has yet to be done, and is with its old holder or its new one.
func (p *Pass) stillGiven(step *board.Step) bool {
	at := slices.IndexFunc(p.List.Tasks, func(t task.Task) bool { return t.ID == step.TaskID })
	if gate := p.Board.Memory.Tasks[step.TaskID].Gate; gate != nil && gate.Owed {
		return true // It was closed without passing, so its work is not over.
	}
	if at < 0 {
		return p.List.MorePages
	}
	row := &p.List.Tasks[at]
	holder := task.NameKey(row.Assignee)
	return !row.Status.Finished() && (holder == "" || holder == task.NameKey(step.Assignee) || holder == task.NameKey(step.To))
}

// trackerShows reports whether the new agent already has the job in the tracker, so that the call would add it twice.
func (p *Pass) trackerShows(step *board.Step) bool {
	return step.Call != nil && slices.ContainsFunc(p.List.Tasks, func(t task.Task) bool {
		return t.Title == step.Call.Arguments.Title || t.ID == step.TaskID && task.NameKey(t.Assignee) == task.NameKey(step.To)
	})
}

// withholdGivenCalls keeps from the caller each call that a give takes to its new agent, in this pass or a later one.
func withholdGivenCalls(findings []ladder.Finding, delivered []board.Step, waiting []board.Give) {
	withhold := func(step *board.Step) {
		at := slices.IndexFunc(findings, func(f ladder.Finding) bool { return f.ID == step.TaskID })
		if at >= 0 && step.Call != nil {
			findings[at].PendingCall = nil
		}
	}
	for i := range delivered {
		if delivered[i].Via != 0 {
			withhold(&delivered[i])
		}
	}
	for i := range waiting {
		withhold(&waiting[i].Step)
	}
}
