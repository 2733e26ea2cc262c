package ladder

import (
	"cmp"
	"time"

	"handoffwatch/core/task"
)

const (
	// errorPause and restPause are how long a session is left to go on by itself: after an error, and after a reset or its turn's end.
	errorPause = time.Minute
	restPause  = 2 * time.Minute
)

// stop is a session that has stopped on a task, in a way that a revive or a backup can mend.
type stop struct {
	reason Reason
	// how is empty if the session itself is not to be revived.
	how How
	// since is when it stopped, and due the earliest that it is revived.
	since, due time.Time
	// passes says that its cause may pass by itself, as an error or a limit does.
	passes bool
}

// processOf returns what the machine knows of a session, or nil.
func (r *rules) processOf(c *CheckIn) *Process {
	if c == nil {
		return nil
	}
	return r.processes[c.Session]
}

// brokeOff reports whether a session is known to have ended in the middle of its work, and not by a person's hand.
func (r *rules) brokeOff(c *CheckIn) bool { return r.endedMidWork(c) && r.processOf(c).Gone }

// endedMidWork is brokeOff for a session whose process may live, as one does that has been resumed and has yet to check in.
func (r *rules) endedMidWork(c *CheckIn) bool {
	p := r.processOf(c)
	return p != nil && c.State == AgentEnded && !p.ByPerson && (p.MidTurn || p.Headless && p.Failure != "")
}

// resumable reports whether a session can be started again with no risk of a second copy. One that a person closed never is.
func (r *rules) resumable(c *CheckIn) bool {
	p := r.processOf(c)
	return p != nil && c.State == AgentEnded && p.Gone && p.Resumes && !p.ByPerson
}

// wakeable reports whether a message would start a turn in a session that waits.
func (r *rules) wakeable(c *CheckIn) bool {
	if sweep := r.policy.Sweep; sweep != nil && (sweep.Reaches == nil || !sweep.Reaches(c.Agent)) {
		return false
	}
	p := r.processOf(c)
	return r.routed(c.Agent) || r.within(c.At, day) && (p == nil || p.Wakes)
}

func (r *rules) routed(agent string) bool { return r.policy.Routed != nil && r.policy.Routed(agent) }

// asLimited returns a session's check-in if a rate limit holds it, else nil. One that broke off on a limit is still held by it.
func (r *rules) asLimited(c *CheckIn) *CheckIn {
	if c == nil || c.State == AgentLimited {
		return c
	}
	p := r.processOf(c)
	if !r.policy.KeepGoing || !r.brokeOff(c) || p.Failure != AgentLimited {
		return nil
	}
	limited := *c
	limited.State, limited.Cause, limited.Until = AgentLimited, task.Cut(p.Cause, maxFailure), p.Until
	return &limited
}

// stopOf is the table of revives. It returns nil for a session that is at work, that a person has stopped, or that nothing can reach.
func (r *rules) stopOf(n *node, checkIns checkIns) *stop {
	c, p := n.checkIn, r.processOf(n.checkIn)
	if c == nil || c.State.Busy() || p != nil && p.ByPerson || n.HeldByPerson || r.people[n.holder] {
		return nil
	}
	found := stop{how: HowWake, since: c.Since}
	if p != nil && !p.Stopped.IsZero() && p.Stopped.Before(c.Since) && !p.Stopped.Before(c.workBegan()) {
		found.since = p.Stopped
	}
	pause := errorPause
	switch {
	case c.State == AgentErrored:
		found.reason, found.passes = ReasonErrored, true
	case c.State == AgentLimited:
		found.reason, found.passes = ReasonLimited, true
	case !r.policy.KeepGoing:
		return nil
	case r.brokeOff(c):
		found.reason, found.passes = ReasonHolderGone, p.Failure != ""
		if !found.passes {
			pause = 0
		}
	case r.rests(n, checkIns):
		found.reason, pause = ReasonWorkLeft, restPause
	default:
		return nil
	}
	if c.State == AgentEnded {
		found.how = HowResume
	}
	if found.how == HowResume && !r.resumable(c) || found.how == HowWake && !r.wakeable(c) {
		return nil
	}
	found.due = found.since.Add(pause)
	if reset := n.reset(); reset.After(r.now) {
		return nil
	} else if reset.After(found.since) {
		found.due = reset.Add(restPause)
	}
	return &found
}

// reset is the known end of the rate limit that a task's session last met, or zero.
func (n *node) reset() time.Time {
	if n.record.Limit == nil {
		return time.Time{}
	}
	return n.record.Limit.Reset
}

// rests reports whether a task's session has ended its turn in good order, and no other may be at work on the task.
func (r *rules) rests(n *node, checkIns checkIns) bool {
	c, p := n.checkIn, r.processOf(n.checkIn)
	finished := c.State == AgentEnded && p != nil && p.Headless
	oldList := r.policy.Sweep != nil && r.policy.Sweep.ListAge > 0
	if c.State != AgentIdle && !finished || n.isTurn() || oldList {
		return false
	}
	if n.heldBy != nil {
		return true
	}
	free := r.freeOf(checkIns, c.Agent)
	// A person who has closed the session that last had the task may have meant the work to stop.
	closed := finished && !free.closed.IsZero() && !free.closed.Before(earliest(n.own, c.lastWork()))
	return !closed && !r.lately(free.busy, r.stall(n))
}

// free sums up the sessions of an agent that hold no task.
type free struct {
	// crashed and idle are the ones of their kind that worked last, or nil.
	crashed, idle *CheckIn
	// finished are the headless ones that ended by themselves.
	finished []*CheckIn
	// busy is when one last said that it works or waits at a prompt, and closed the last work of one that a person stopped.
	busy, closed time.Time
}

func (r *rules) freeOf(checkIns checkIns, name string) *free {
	agent := checkIns[task.NameKey(name)]
	if agent.free != nil {
		return agent.free
	}
	f := &free{}
	for _, c := range agent.all {
		p := r.processOf(c)
		if p != nil && p.ByPerson {
			f.closed = latest(f.closed, c.lastWork())
		}
		switch {
		case agent.holding[c] || c.forOneTask():
		case c.State.Busy() || c.State == AgentNeedsPerson:
			f.busy = latest(f.busy, c.At)
		case c.State == AgentIdle && r.within(c.At, day):
			f.idle = workedLast(f.idle, c)
		case r.brokeOff(c):
			f.crashed = workedLast(f.crashed, c)
		case c.State == AgentEnded && p != nil && p.Headless && !p.ByPerson:
			f.finished = append(f.finished, c)
		}
	}
	agent.free = f
	return f
}

func workedLast(a, b *CheckIn) *CheckIn {
	if a == nil || b.lastWork().After(a.lastWork()) || b.lastWork().Equal(a.lastWork()) && newer(a, b) == b {
		return b
	}
	return a
}

// likeliest returns the session whose work a task was, given the one that speaks for it. They differ only where no session
// holds the task and none is at work: the one that was heard from last may have been a short one, about something else.
func (r *rules) likeliest(n *node, speaker *CheckIn, checkIns checkIns) *CheckIn {
	if speaker == nil || n.heldBy != nil || speaker.forOneTask() ||
		speaker.State != AgentEnded && (speaker.State != AgentIdle || !r.policy.KeepGoing) {
		return speaker
	}
	f := r.freeOf(checkIns, speaker.Agent)
	crashed := f.crashed != nil && !f.crashed.At.Before(n.own)
	if speaker.State == AgentIdle {
		speaker = cmp.Or(f.idle, speaker)
		crashed = crashed && !speaker.lastWork().After(f.crashed.lastWork())
	}
	if crashed {
		return f.crashed
	}
	if speaker.State == AgentEnded && r.policy.KeepGoing {
		return cmp.Or(r.firstBegun(n, f.finished), speaker)
	}
	return speaker
}

// firstBegun returns the oldest of the sessions that have worked since a task last moved, or nil.
func (r *rules) firstBegun(n *node, sessions []*CheckIn) (first *CheckIn) {
	for _, c := range sessions {
		if c.lastWork().Before(n.own) {
			continue
		}
		if first == nil || r.processOf(c).Began.Before(r.processOf(first).Began) {
			first = c
		} else if r.processOf(c).Began.Equal(r.processOf(first).Began) {
			first = workedLast(first, c)
		}
	}
	return first
}

// hearStop looks once more at a task whose check-in has been heard, for what a revive or a handover changes.
func (r *rules) hearStop(n *node, checkIns checkIns) {
	r.restartCountByWork(n)
	if r.startedWorks(n, checkIns) {
		n.state, n.reason, n.started = OK, "", true
		return
	}
	// A task may have stood still for hours while its session was stopped. That is not yet work that gets nowhere.
	revived := n.record.Revival != nil && r.within(n.record.Revival.Last, day)
	if n.reason == ReasonBusyNoProgress && revived && r.lately(n.checkIn.workBegan(), steadyWork) {
		n.state, n.reason = OK, ""
	}
	// The trouble of a session that holds another task is that task's.
	if n.checkIn == nil || n.isNext() && n.heldBy == nil && checkIns.holdsWork(n.checkIn) && n.checkIn.State != AgentIdle {
		return
	}
	r.takeBack(n, checkIns)
	n.stop = r.stopOf(n, checkIns)
	if !n.record.takenFrom(n.checkIn.Agent) {
		if n.stop != nil && n.stop.counts(r.now) {
			n.state, n.reason = Stalled, n.stop.reason
		}
		return
	}
	// Its old holder is not revived. Until the offer is taken up the task stays in trouble, so that somebody follows it up.
	switch ladder := n.record.Ladder; {
	case ladder == nil || !ladder.reassigned():
	case n.stop != nil:
		n.state, n.reason = Stalled, n.stop.reason
	case r.asLimited(n.checkIn) != nil, n.reason == ReasonBudget:
		n.state, n.reason = Stalled, ReasonLimited
	}
	n.stop = nil
}

// counts reports whether a stop is trouble yet. An error or a crash is at once, and a rest only when it has lasted.
func (s *stop) counts(now time.Time) bool {
	return s.reason == ReasonErrored || s.reason == ReasonHolderGone || !s.due.After(now)
}

// startedWorks reports whether a process that was started for a task is taken to be at work on it,
// although its holder's check-in does not say so.
func (r *rules) startedWorks(n *node, checkIns checkIns) bool {
	if offer := n.record.launched(); offer != nil {
		works := r.startOf(n.ID, offer.Launched).Running
		for _, c := range checkIns.of(offer.To) {
			works = works || c.State == AgentWorking && !c.workBegan().Before(offer.Launched) && r.lately(c.At, r.stall(n))
		}
		return works && r.lately(latest(offer.Launched, n.own), r.maxQuiet(n))
	}
	return r.resumeRuns(n) && r.lately(n.record.Revival.Last, max(r.stall(n), answerTime))
}

// resumeRuns reports whether a task's session has been started again, and has yet to check in.
func (r *rules) resumeRuns(n *node) bool {
	revival := n.record.Revival
	return revival != nil && n.checkIn != nil && n.checkIn.State == AgentEnded && n.checkIn.Since.Before(revival.Last.Add(time.Second)) &&
		r.startOf(cmp.Or(revival.With, n.ID), revival.Last).Running
}

// startOf returns what the machine says of the process that a step started, if anything.
func (r *rules) startOf(id string, at time.Time) Start {
	if start := r.starts[id]; wholeSecond(start.At).Equal(wholeSecond(at)) {
		return start
	}
	return Start{}
}

// workBegan is the start of a session's latest spell of work.
func (c *CheckIn) workBegan() time.Time {
	if c.State.Busy() {
		return cmp.Or(c.WorkBegan, c.Since)
	}
	return cmp.Or(c.WorkBegan, c.Worked)
}
