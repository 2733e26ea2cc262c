package ladder

import (
	"time"

	"handoffwatch/core/task"
)

// reminderGap is the least time from a question to a reminder of the weekly round.
const reminderGap = 3 * day

// choice is the next step on a ladder, or why there is none.
type choice struct {
	action Action
	to     string
	why    Why
	how    How
}

func none(why Why) choice { return choice{action: None, why: why} }
func ask(why Why) choice  { return choice{action: AskPerson, why: why} }

// choose decides what this call does about a task in trouble.
func (c *climber) choose(n *node, ladder *Ladder) choice {
	return c.fleet.allow(n, c.reviveOrClimb(n, ladder))
}

// reviveOrClimb puts a revive before the rungs. Once the tries are spent, the rungs come first.
func (c *climber) reviveOrClimb(n *node, ladder *Ladder) choice {
	switch {
	case c.resumeOrdered(n):
		return c.try(n, HowResume, c.now)
	case c.launchOwed(n, ladder) && c.agentsAwake:
		return choice{action: Reassign, to: ladder.Offered.AssignedTo, how: HowLaunch}
	case c.revivesFirst(n, ladder):
		return c.try(n, n.stop.how, c.reviveAt(n, ladder))
	case c.lastTryShows(n).After(c.now):
		return none(WhyReviving)
	}
	step := c.chooseRung(n, ladder)
	if due := c.reviveAt(n, ladder); step.action == None && !due.IsZero() {
		if late := c.try(n, n.stop.how, due); late.action != None {
			return late
		}
	}
	return step
}

// chooseRung takes the ladder's next rung, unless something holds it back.
func (c *climber) chooseRung(n *node, ladder *Ladder) choice {
	cooling := c.within(c.afterSleep(ladder.Last.At), almost(c.pause(n, ladder)))
	switch {
	case c.nudgeOrdered(n):
	case ladder.HeldOver && c.policy.Mode == Shadow: // A reminder that is only described must not put off the next real one.
		return none(WhyPersonAsked)
	case c.errorSettlesAt(n).After(c.now):
		return none(WhySettling)
	case cooling:
		return none(WhyCooldown)
	case c.recovering(n, ladder):
		return none(WhyRecovering)
	}
	next := c.nextRung(n, ladder)
	switch {
	case next.action == None:
		return next
	case next.action != AskPerson && !c.agentsAwake:
		return none(WhyOffHours)
	}
	next = c.carried(next)
	switch {
	case next.action != AskPerson:
		return next
	case cooling: // Only the nudge that the person ordered may come early, and not a question in its place.
		return none(WhyCooldown)
	case c.within(ladder.AskedAt, day) && !n.newPrompt(ladder):
		return none(WhyPersonAsked)
	case c.askedBefore.batchDue(ladder, next.why, almost(c.batchPause(n))).After(c.now):
		return none(WhyBatched)
	case !c.personAwake:
		return none(WhyOffHours)
	}
	return next
}

// pause is the least time from a task's last step to its next. That is the cooldown, but for news which the last step cannot mend:
// a new prompt, an error since, tries that are spent, or a backup that has quit.
// Those wait only so long that two calls at once take one step.
func (r *rules) pause(n *node, ladder *Ladder) time.Duration {
	newError := n.reason == ReasonErrored && ladder.Last.Action != AskPerson && n.checkIn.Since.After(ladder.Last.At)
	_, quit := r.launchEnded(n)
	spent := r.pastReviving(n) && !ladder.Asked && !ladder.LostQuestion && !ladder.reassigned()
	if newError && !ladder.reassigned() || n.newPrompt(ladder) || spent || quit && ladder.Last.How == HowLaunch {
		return min(r.cooldown(n), time.Minute)
	}
	return r.cooldown(n)
}

// batchPause is the least time between two batches of questions. A person who has asked for a resume hears at once that it failed.
func (r *rules) batchPause(n *node) time.Duration {
	if revival := n.record.Revival; revival != nil && revival.Ordered {
		return 0
	}
	return r.policy.cooldownFor(r.policy.Stall)
}

// batchDue is when the board's next batch takes a question. The person gets questions together,
// first reminders once a day, and later ones in a weekly round.
func (a lastAsked) batchDue(ladder *Ladder, why Why, cooldown time.Duration) time.Time {
	if why == Why(ReasonNeedsPerson) {
		return time.Time{} // An agent is waiting at a prompt.
	}
	due := a.question.Add(cooldown)
	if why == WhyReminder {
		due = latest(due, a.reminder.Add(day))
		if ladder.reminded() && !a.missedRound(ladder) {
			due = latest(due, ladder.AskedAt.Add(reminderGap), a.round.Add(week))
		}
	}
	return due
}

// missedRound reports whether a reminder was due at the last weekly round and was not in it, as when its task was then
// waiting out a rate limit. It does not wait for the next round, which it might miss again.
func (a lastAsked) missedRound(ladder *Ladder) bool {
	return !ladder.AskedAt.Add(reminderGap).After(a.round)
}

// nudgeOrdered reports whether the person has answered "nudge", and that nudge is still to come.
func (r *rules) nudgeOrdered(n *node) bool {
	return n.record.answered(ChoiceNudge) && r.holderOf(n) != ""
}

// recovering spares an agent that failed before, but is now at work and has not failed since our last step.
func (r *rules) recovering(n *node, ladder *Ladder) bool {
	atWork := n.Status == task.InProgress || n.status() == task.Open
	noNewFailure := !ladder.Last.At.IsZero() && n.failures() <= ladder.Failures
	return n.reason == ReasonFailed && atWork && noNewFailure && r.lately(n.activity, r.stall(n))
}

// nextRung is the ladder itself: the first case that matches.
func (c *climber) nextRung(n *node, ladder *Ladder) choice {
	holder := c.holderOf(n)
	switch {
	case c.nudgeOrdered(n):
		return choice{action: Nudge, to: holder}
	case ladder.Asked && !n.newPrompt(ladder):
		return ask(WhyReminder)
	case (n.stop != nil || c.pastReviving(n)) && !ladder.reassigned():
		return c.afterRevives(n)
	case n.reason == ReasonNeedsPerson, n.reason == ReasonErrored && !ladder.reassigned():
		return ask(Why(n.reason))
	case ladder.reassigned():
		return ask(WhyNotPickedUp)
	case n.reason == ReasonReviewOverdue, n.reason == ReasonChurning, n.reason == ReasonWorkLeft:
		return ask(Why(n.reason))
	case n.record.needsReview():
		return ask(WhyNeedsReview)
	case holder == "":
		return ask(WhyNoAssignee)
	// No agent can mend these by working harder.
	case n.reason == ReasonCycle, n.reason == ReasonDeadEnd:
		return ask(Why(n.reason))
	case n.HeldByPerson || c.people[task.NameKey(holder)]:
		return ask(WhyHeldByPerson)
	default:
		return c.agentsRung(n, ladder, holder)
	}
}

// agentsRung goes on with the ladder, for a task that an agent could move.
func (c *climber) agentsRung(n *node, ladder *Ladder, holder string) choice {
	queued := c.queued(n)
	// Nobody would read a nudge to an agent that has ended, unless its route starts it again.
	listens := n.reason != ReasonHolderGone && !c.gone(holder) || c.routed(holder)
	switch {
	case queued && c.policy.Mode == Projected:
		return choice{action: Nudge, to: holder}
	case queued && ladder.Nudges >= min(c.policy.Nudges, 1):
		return none(WhyHolderBusy)
	// An agent that answers every nudge and then stalls again would otherwise be nudged for ever.
	case ladder.Nudges == 0 && ladder.Restarts >= restartLimit:
		return ask(WhyNoProgress)
	case ladder.Nudges < c.policy.Nudges && listens:
		return choice{action: Nudge, to: holder}
	}
	if offer := c.offer(n); offer.action != None {
		return offer
	}
	return ask(WhyNoBackup)
}

// queued reports whether an untouched task only waits its turn: its holder is getting on with other work.
func (c *climber) queued(n *node) bool {
	if n.reason != ReasonUntouched || n.holder == "" || c.idleFor(n, c.policy.MaxWait) {
		return false
	}
	if c.lastWork == nil {
		c.lastWork = map[string]time.Time{}
		for other := range c.list.all {
			if other.Status != task.InProgress && other.Status != task.Done || c.ahead(other.UpdatedAt) || other.gone {
				continue
			}
			c.lastWork[other.holder] = latest(c.lastWork[other.holder], other.own)
			if other.state == OK && c.atWork(other) {
				c.lastWork[other.holder] = latest(c.lastWork[other.holder], other.checkIn.At)
			}
		}
	}
	return c.lately(c.lastWork[n.holder], c.stall(n))
}

// carried stops a sweep from using up a rung whose message could not be delivered.
func (r *rules) carried(next choice) choice {
	sweep := r.policy.Sweep
	if sweep == nil {
		return next
	}
	reaches := next.action != AskPerson && sweep.Reaches != nil && sweep.Reaches(next.to)
	switch {
	case sweep.ListAge > 0 && (next.action != Nudge || !reaches):
		return none(WhyLeftToCaller)
	case reaches:
		return next
	case !sweep.Person:
		return none(WhyLeftToCaller)
	case next.action == AskPerson:
		return next
	}
	return choice{action: AskPerson, to: next.to, why: WhyUnreachable}
}

// ladderOf returns a task's ladder, or the one that it starts from.
func (c *climber) ladderOf(n *node) *Ladder {
	if n.record.Ladder != nil {
		return n.record.Ladder
	}
	ladder := &Ladder{Holder: n.holder}
	if c.policy.Mode == Projected && !n.activity.IsZero() && !c.queued(n) {
		overdue := c.idle(n)
		if n.state == Stalled {
			overdue -= c.stalledAfter(n)
		}
		ladder.Nudges = min(int(max(overdue, 0)/c.cooldown(n)), c.policy.Nudges)
	}
	return ladder
}

// nextAt is when a task's next step is due if nothing changes, or zero if it is not the clock that holds it back.
func (c *climber) nextAt(n *node, ladder *Ladder) time.Time {
	if ladder.HeldOver && c.policy.Mode == Shadow {
		return time.Time{}
	}
	due, hours := latest(c.now, c.lastTryShows(n)), c.policy.AgentHours
	late := c.reviveAt(n, ladder)
	switch {
	case c.fleet.covers(n):
		return time.Time{}
	case c.revivesFirst(n, ladder), ladder.Asked && !late.IsZero():
		return c.ifLater(hours.Opens(latest(c.now, late)))
	}
	cooled := c.afterSleep(ladder.Last.At).Add(c.pause(n, ladder))
	if !c.nudgeOrdered(n) {
		due = latest(due, cooled, c.errorSettlesAt(n))
	}
	next := c.nextRung(n, ladder)
	if next.action == None {
		return time.Time{}
	}
	if carried := c.carried(next); carried.action == AskPerson && c.agentsAwake {
		next = carried
	}
	if next.action == AskPerson {
		batch := c.asked.batchDue(ladder, next.why, c.batchPause(n))
		due, hours = latest(due, cooled, batch), c.policy.PersonHours
		if !n.newPrompt(ladder) {
			due = latest(due, ladder.AskedAt.Add(day))
		}
	}
	return c.ifLater(hours.Opens(due))
}

// ifLater returns a moment that is still to come, as a result shows it, else the zero time.
func (c clock) ifLater(moment time.Time) time.Time {
	if !moment.After(c.now) {
		return time.Time{}
	}
	return wholeSecond(moment)
}
