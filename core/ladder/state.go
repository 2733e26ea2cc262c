package ladder

import (
	"cmp"

	"handoffwatch/core/task"
)

// judge gives every task its state.
func judge(r *rules, l *list, checkIns checkIns) {
	for n := range l.all {
		r.followVerdict(n)
		r.followReply(n)
		r.followRevival(n)
		n.state, n.reason = r.stateOf(n)
		r.listen(n, checkIns)
		r.noteError(n)
	}
	dropSpokenFor(r, l, checkIns)
	r.surfaceDeadEnds(l)
	for n := range l.all {
		// An agent that is out of budget cannot answer, so a nudge would only be noise.
		if n.troubled() && r.paused(task.NameKey(r.holderOf(n))) {
			n.state, n.reason = Waiting, ReasonBudget
		}
	}
}

// count counts the tasks that have been judged, and the idle time of those that are shown.
func count(r *rules, l *list, warn *warnings) (counts Counts) {
	for n := range l.all {
		if n.troubled() || n.state == Waiting || n.ID == r.policy.Explain {
			r.countIdleMinutes(n)
		}
		warnOfTwoAgents(l, n, warn)
		if !n.isTurn() || n.state != Done {
			counts.add(n.state)
		}
	}
	return counts
}

// listen looks again at a task that only time could have put in trouble, in the light of its sessions.
func (r *rules) listen(n *node, checkIns checkIns) {
	running := n.Status == task.InProgress && (n.state == OK || n.reason == ReasonSilent)
	n.heard = running || n.isNext() && (n.state == OK || n.state == Backlog || n.state == Stalled)
	switch {
	case !n.heard:
		return
	case n.isNext():
		r.hearWorkers(n, checkIns)
	case n.isTurn():
		r.hearTurn(n)
	default:
		n.checkIn = r.likeliest(n, r.speakingFor(n, checkIns), checkIns)
		r.hear(n)
	}
	r.hearStop(n, checkIns)
}

// stateOf is the table of states: the first case that matches decides.
func (r *rules) stateOf(n *node) (State, Reason) {
	unverified, aside := r.unverified(n), n.record.aside(r.now)
	switch {
	case unverified && aside != "":
		return Waiting, aside
	case unverified && n.record.answered(ChoiceGive) && len(n.successors) > 0:
		return Waiting, ReasonSuccessor
	case unverified:
		return Failing, ReasonUnverified
	case n.finished():
		return Done, ""
	case n.unreadable():
		return Unknown, ""
	case aside == ReasonWithPerson || aside == ReasonIgnored:
		return Waiting, aside
	case len(n.successors) > 0:
		return Waiting, ReasonSuccessor
	case r.deferred(n):
		return Waiting, ReasonDeferred
	case aside != "":
		return Waiting, aside
	case len(n.record.Turns) >= churnTurns, n.retries != nil:
		return Failing, ReasonChurning
	default:
		return r.stateByWork(n)
	}
}

// stateByWork goes on with the table, for a task that nobody has set aside.
func (r *rules) stateByWork(n *node) (State, Reason) {
	hasChildren := len(n.working) > 0 || n.unseen == ReasonChildren
	switch {
	case n.Status == task.NeedReview:
		return Waiting, ReasonReview
	case n.onLoop && n.Held():
		return Failing, ReasonCycle
	case n.failures() >= max(r.policy.FailLimit, 1), n.Status == task.Failed && n.Failures == 0:
		return Failing, ReasonFailed
	case len(n.blockers) > 0 || n.unseen == ReasonBlocker:
		return Waiting, ReasonBlocker
	case n.Status == task.Blocked && !hasChildren && !r.lately(n.freed, r.stall(n)):
		return Failing, ReasonBlocked
	case hasChildren:
		return Waiting, ReasonChildren
	case !n.Held() && n.awaited && r.idleFor(n, r.stall(n)):
		return Stalled, ReasonUnownedBlocker
	case !n.Held():
		return Backlog, ""
	default:
		return r.stateByIdleTime(n)
	}
}

// stateByIdleTime ends the table, for a held task that waits for nothing.
func (r *rules) stateByIdleTime(n *node) (State, Reason) {
	switch {
	case n.activity.IsZero():
		return Unknown, ""
	case !r.idleFor(n, r.stalledAfter(n)):
		return OK, ""
	case n.Status == task.InProgress, n.isNext():
		return Stalled, ReasonSilent
	default:
		return Stalled, ReasonUntouched
	}
}

func (r *rules) deferred(n *node) bool { return n.Status == task.Deferred || n.DeferUntil.After(r.now) }

// holderOf names whom the ladder treats as a task's holder: its assignee or, for work that somebody has begun, the default holder.
func (r *rules) holderOf(n *node) string {
	if n.holder != "" {
		return n.Assignee
	}
	switch n.reason {
	case ReasonSilent, ReasonBlocked, ReasonFailed, ReasonBusyNoProgress, ReasonNeedsPerson, ReasonHolderGone, ReasonErrored, ReasonLooping,
		ReasonLimited, ReasonWorkLeft:
		return r.defaultHolder(n)
	default:
	}
	// A healthy task would be silent next. The person's nudge goes to the default holder whatever the reason.
	if n.state == OK && n.Status == task.InProgress || n.isNext() || n.record.answered(ChoiceNudge) {
		return r.defaultHolder(n)
	}
	return ""
}

// namedHolders names everybody who holds a task, for a sentence.
func (r *rules) namedHolders(n *node) string {
	if n.Assignee == "" || len(n.Others) == 0 {
		return cmp.Or(n.Assignee, r.holderOf(n))
	}
	const named = 10
	return List(append([]string{n.Assignee}, n.Others...), named)
}
