// Package ladder decides which tasks of a board are in trouble, and takes at most
// one step up each one's ladder: revive its session, nudge, nudge again, then a backup agent or the person.
//
// It is offered to users, and is pure: [Decide] is a function of the tasks, the
// memory of earlier calls, a policy and the time. Store [Outcome.Memory] before
// acting on [Outcome.Steps], and pass it to the next call.
package ladder

import (
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// Outcome is all that one call decided.
type Outcome struct {
	Summary string
	Counts  Counts
	// Findings holds every stalled and failing task, those with a step first.
	Findings []Finding
	// Notices are the steps about the board as a whole.
	Notices  []Notice
	Waiting  []Wait
	Warnings []fault.Field
	// Explanation is set when Policy.Explain names a task of the list.
	Explanation *Explanation

	// Memory is what the next call needs. Changed says whether it differs from the one passed in.
	Memory  Memory
	Changed bool
	// Changes lists the troubles that opened or ended.
	Changes []Change

	steps int
}

// Steps returns the findings for which this call took a step. They are the start of Findings, not copies.
func (o *Outcome) Steps() []Finding { return o.Findings[:o.steps] }

// Decide judges a list of tasks at a time. It changes none of its arguments.
func Decide(tasks []task.Task, memory Memory, policy Policy, now time.Time) Outcome {
	if policy.Mode == Projected {
		memory = Memory{}
	}
	var (
		out  Outcome
		warn warnings
	)
	rules := newRules(policy, now.UTC())
	rules.policy.AgentHours.slept = JoinSleeps(memory.Slept, now)
	list, unnamed := newList(tasks, rules.spareNodes(memory))
	defer list.release()

	// Join the list with what is remembered.
	past := recall(rules.clock, list, memory, &warn)
	roster := compareRoster(&rules, list, &past.Memory, &warn)
	noteDepartures(&rules, &roster, past.absent)
	relistUnverified(&rules, list, past.absent)
	noteResting(&rules, list, past.absent)
	countTurns(rules.clock, list, &roster)
	checkIns := latestCheckIns(&rules, list, &warn)
	tieToLists(list, checkIns)
	offers := followSuccessors(rules.clock, list, &past)

	// Work out how each task is doing. Each stage fills in one part of every node, and reads those before it.
	list.link()
	findNext(&rules, list, checkIns)
	measure(&rules, list, &warn)
	findRetries(rules.clock, list)
	judge(&rules, list, checkIns)
	fleet := followFleet(&rules, list, checkIns, past.Outage)
	climber := newClimber(&rules, list, &fleet, offers, &past)
	climber.findLongLimits()
	out.Counts = count(&rules, list, &warn)
	out.Counts.Unknown += unnamed
	out.Waiting = listWaiting(list, out.Counts)
	changes := trackTrouble(&rules, list, past.absent)

	// Move the ladders. An explanation comes before the steps, so that it shows a ladder as the caller left it.
	restartLadders(&rules, list)
	climber.worded = trackQuestions(&rules, list, past.absent)
	past.Overtaken = overtakenPrompts(&rules, list, &roster, past.Overtaken)
	out.Explanation = climber.explain(policy.Explain)
	out.Findings, out.steps = climber.climb(out.Counts)
	out.Notices = fleet.announce(list)
	past.jobs, past.Outage = climber.jobs, fleet.outage

	out.Warnings = warn
	out.Summary = text.Line(out.summary(policy.acts(), fleet.outage.Down()))
	if policy.Mode != Projected {
		out.Changes = changes
		out.Memory, out.Changed = remember(list, &past, &roster, climber.asked, &memory)
	}
	return out
}
