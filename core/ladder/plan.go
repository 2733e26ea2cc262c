package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
)

// findNext marks the next task of each live plan that has nothing in progress: its first ready one, if an agent has worked since
// the plan changed. A backlog is no plan, so nobody is woken to take the next of its tasks, except under KeepGoing.
func findNext(r *rules, l *list, checkIns checkIns) {
	if checkIns == nil {
		return
	}
	var settled map[task.List]bool
	settle := func(n *node) {
		if settled == nil {
			settled = map[task.List]bool{}
		}
		settled[n.plan()] = true
	}
	var hasChildren map[*node]bool
	for n := range l.all {
		if !r.inLivePlan(n) {
			continue
		}
		if n.Status == task.InProgress {
			settle(n)
		}
		if n.parent != nil && !n.finished() {
			if hasChildren == nil {
				hasChildren = map[*node]bool{}
			}
			hasChildren[n.parent] = true
		}
	}
	for n := range l.all {
		if r.inLivePlan(n) && !settled[n.plan()] && r.ready(n) && !hasChildren[n] {
			settle(n)
			n.workers = r.workersOn(n, checkIns)
		}
	}
}

// inRestingPlan reports whether a task that is not listed is one of a plan that is no longer live.
func (r *rules) inRestingPlan(id string) bool {
	name, _, inList := strings.Cut(id, ":")
	return inList && slices.Contains(r.policy.RestingPlans, name)
}

// noteResting marks the ladders of such tasks, so that their questions stay open.
func noteResting(r *rules, l *list, absent map[string]*Record) {
	for n := range l.all {
		if ladder := n.record.Ladder; ladder != nil {
			ladder.Resting = false
		}
	}
	for id, record := range absent {
		if ladder := record.Ladder; ladder != nil && !r.policy.Partial {
			ladder.Resting = record.Gone == "" && r.inRestingPlan(id)
		}
	}
}

// plan stands for the list that a task is in. The tracker's is the zero List.
func (n *node) plan() task.List {
	if n.List == nil {
		return task.List{}
	}
	return *n.List
}

func (r *rules) inLivePlan(n *node) bool {
	if r.policy.KeepGoing {
		return !n.isTurn()
	}
	return n.List != nil && r.within(n.List.Changed, r.policy.MaxWait) && !r.ahead(n.List.Changed)
}

func (r *rules) ready(n *node) bool {
	return n.status() == task.Open && !n.unreadable() && !r.deferred(n) && len(n.blockers) == 0 && !n.Waits &&
		!n.HeldByPerson && !r.people[n.holder]
}

// workersOn returns the sessions that are to go on with a plan's first ready task, or nil if none has worked since the plan changed.
func (r *rules) workersOn(n *node, checkIns checkIns) []*CheckIn {
	workers, since := checkIns.of(cmp.Or(n.Assignee, r.policy.DefaultHolder)), n.plan().Changed
	// Work that is added while the agents rest is theirs too.
	if recently := r.now.Add(-r.policy.MaxWait); r.policy.KeepGoing && (since.IsZero() || since.After(recently)) {
		since = recently
	}
	switch {
	case n.heldBy != nil:
		workers = []*CheckIn{n.heldBy}
	case n.ownedBySession():
		return nil
	case n.Assignee == "" && lastWork(workers).Before(since):
		for _, agent := range checkIns {
			if cmp.Or(lastWork(agent.all).Compare(lastWork(workers)), cmp.Compare(nameOf(agent.all), nameOf(workers))) > 0 {
				workers = agent.all
			}
		}
	}
	if lastWork(workers).Before(since) {
		return nil
	}
	return workers
}

func lastWork(sessions []*CheckIn) (last time.Time) {
	for _, checkIn := range sessions {
		last = latest(last, checkIn.lastWork())
	}
	return last
}

func (c *CheckIn) lastWork() time.Time {
	if c.State.Busy() {
		return c.At
	}
	return c.Worked
}

func nameOf(sessions []*CheckIn) string {
	if len(sessions) == 0 {
		return ""
	}
	return task.NameKey(sessions[0].Agent)
}

// isNext reports whether a task is the next one of a plan.
func (n *node) isNext() bool { return n.workers != nil }

// hearWorkers judges a plan's next task by the sessions that are to go on with it.
func (r *rules) hearWorkers(n *node, checkIns checkIns) {
	n.checkIn = r.likeliest(n, r.foremost(n, nil, n.workers), checkIns)
	n.state, n.reason = OK, ""
	switch state := n.checkIn.State; {
	case (state == AgentIdle || state == AgentEnded) && r.asLimited(n.checkIn) == nil:
		// Starting a session is no work, so one that is started again and again hides nothing.
		n.activity = latest(n.activity, lastWork(n.workers))
		if r.idleFor(n, r.stall(n)) {
			n.state, n.reason = Stalled, ReasonWorkLeft
		}
	// The trouble of a session that holds another task is that task's.
	case state == AgentWorking && r.atWork(n) || !checkIns.holdsWork(n.checkIn):
		n.state, n.reason = r.stateByIdleTime(n)
		r.hear(n)
	}
}
