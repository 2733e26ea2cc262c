package ladder

import (
	"cmp"
	"time"
)

// settleTime is how long a session must have needed the person, been gone or been stopped by an error, before it counts.
const settleTime = 10 * time.Minute

// AgentState is what an agent says of itself.
type AgentState string

// The states of an agent. The zero AgentState reads as AgentWorking.
const (
	AgentWorking     AgentState = "working"
	AgentIdle        AgentState = "idle"
	AgentNeedsPerson AgentState = "needs_person"
	AgentEnded       AgentState = "ended"
	AgentLimited     AgentState = "limited"
	// AgentErrored is alive, but an error of its model's API ended its turn.
	AgentErrored AgentState = "errored"
	// AgentLooping keeps making one call with one result.
	AgentLooping AgentState = "looping"
	// AgentSilent is how a session is shown that was at work when last heard from, over a stall time ago. No check-in says it.
	AgentSilent AgentState = "silent"
)

// Busy reports whether a session in this state is using tools.
func (s AgentState) Busy() bool { return s == AgentWorking || s == AgentLooping }

// CheckIn is the latest report of one session of an agent.
type CheckIn struct {
	Agent string `json:"agent"`
	// Session is empty for the agent's unnamed session.
	Session string     `json:"session,omitzero"`
	State   AgentState `json:"state"`
	// Cause says in a few words what led to the state, such as an error's code or a limit's name.
	Cause string `json:"cause,omitzero"`
	// Since is when the agent entered this state, and At is when it last said so.
	Since time.Time `json:"since"`
	At    time.Time `json:"at"`
	// Worked is when the session stopped work, if it has ever worked and is not Busy.
	Worked time.Time `json:"worked,omitzero"`
	// WorkBegan is when its latest spell of work began, if that is known.
	WorkBegan time.Time `json:"work_began,omitzero"`
	// Until is when a rate limit ends.
	Until time.Time `json:"until,omitzero"`
	// TaskID is a task that the session holds. With no Session it is the only one that it speaks for.
	TaskID string `json:"task_id,omitzero"`
	Note   string `json:"note,omitzero"`
}

// Limit is the rate limits that a task has waited out since it last moved. It outlasts the check-in
// that told of it, so that an agent that is back at work has a full stall time.
type Limit struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Cause names the latest, and Reset is its end where that is known and no work has come since.
	Cause string    `json:"cause,omitzero"`
	Reset time.Time `json:"reset,omitzero"`
}

// hear looks again at a task in progress that the table found ok or silent, in the light of its agent's check-in.
func (r *rules) hear(n *node) {
	r.noteLimit(n)
	if limit := n.record.Limit; limit != nil {
		if limit.Until.After(r.now) {
			n.state, n.reason = Waiting, ReasonBudget
			return
		}
		n.activity = latest(n.activity, limit.Until)
		n.state, n.reason = r.stateByIdleTime(n)
	}
	if n.checkIn == nil {
		return
	}
	settled := r.settled(n, n.checkIn)
	switch {
	case n.checkIn.State == AgentLooping && r.lately(n.checkIn.At, r.stall(n)):
		n.state, n.reason = Failing, ReasonLooping
	case n.checkIn.State == AgentErrored:
		n.state, n.reason = Stalled, ReasonErrored
	case r.atWork(n) && r.idleFor(n, r.maxQuiet(n)):
		n.state, n.reason = Stalled, ReasonBusyNoProgress
	case r.atWork(n):
		n.state, n.reason = OK, ""
	case n.checkIn.State == AgentNeedsPerson && settled:
		n.state, n.reason = Stalled, ReasonNeedsPerson
	case n.checkIn.State == AgentEnded && settled:
		n.state, n.reason = Stalled, ReasonHolderGone
	}
}

func (r *rules) settled(n *node, checkIn *CheckIn) bool { return !r.now.Before(n.settlesAt(checkIn)) }

// settlesAt is when a session's state begins to count for a task.
func (n *node) settlesAt(checkIn *CheckIn) time.Time {
	if checkIn.State == AgentNeedsPerson && n.record.awayAt(checkIn.Since) {
		return checkIn.Since.Add(awaySettleTime)
	}
	return checkIn.Since.Add(settleTime)
}

// noteError keeps the time since which every call has found a task stopped by an error.
func (r *rules) noteError(n *node) {
	switch {
	case r.precedes(n.record.Errored):
	case n.reason != ReasonErrored:
		n.record.Errored = time.Time{}
	case n.record.Errored.IsZero():
		n.record.Errored = r.now
	}
}

// errorSettlesAt is when the person may hear of a task's error, or zero if it has none. A session that is started again
// and again, only to meet a new error, gets no more time than one that only says that it is working.
func (r *rules) errorSettlesAt(n *node) time.Time {
	switch {
	case n.reason != ReasonErrored || n.stop != nil:
		return time.Time{}
	case r.idleFor(n, r.maxQuiet(n)):
		return earliest(n.checkIn.Since, n.record.Errored).Add(settleTime)
	default:
		return n.checkIn.Since.Add(settleTime)
	}
}

// askedAbout reports whether the person has been asked about the prompt at which a session waits.
func (l *Ladder) askedAbout(prompt *CheckIn) bool {
	if l == nil {
		return false
	}
	// Formats 1 and 2 stored only when the question was asked.
	if l.Prompt.IsZero() && (l.Last.Why == Why(ReasonNeedsPerson) || l.Last.Why == WhyReminder) {
		return !prompt.Since.After(l.Last.At)
	}
	return !prompt.Since.After(l.Prompt)
}

// newPrompt reports whether a task waits at a prompt that the person has not been asked about.
func (n *node) newPrompt(ladder *Ladder) bool {
	return n.reason == ReasonNeedsPerson && !ladder.askedAbout(n.checkIn)
}

// atWork reports whether a task's agent said within its stall time that it is working.
func (r *rules) atWork(n *node) bool {
	return n.checkIn != nil && n.checkIn.State == AgentWorking && r.lately(r.lastWordOn(n, n.checkIn), r.stall(n))
}

// lastWord is when a session counts as last heard from. One that was at work when check-ins began to be refused
// is taken to have gone on, for a day at most: its silence is ours.
func (r *rules) lastWord(c *CheckIn) time.Time {
	if c.State == AgentWorking && r.policy.RefusedUntil.After(c.At) && r.within(c.At, day) {
		return r.policy.RefusedUntil
	}
	return c.At
}

// lastWordOn is lastWord for one task. Refusals do not end a trouble that the session's silence had caused already.
func (r *rules) lastWordOn(n *node, c *CheckIn) time.Time {
	if ladder := n.record.Ladder; n.record.Trouble.Since.After(c.At) && (ladder == nil || !ladder.Busy) {
		return c.At
	}
	return r.lastWord(c)
}

// noteLimit brings a task's Limit up to date. All limits together last MaxWait at most, so that
// an agent that only ever reports limits still reaches the person.
func (r *rules) noteLimit(n *node) {
	checkIn, limit := cmp.Or(r.asLimited(n.checkIn), n.checkIn), n.record.Limit
	switch {
	case checkIn == nil:
	case checkIn.State == AgentLimited:
		if limit == nil {
			limit = &Limit{From: latest(checkIn.Since, n.own).UTC()}
		}
		limit.Until = earliest(r.limitEnd(n, checkIn), limit.From.Add(r.policy.MaxWait)).UTC()
		limit.Cause, limit.Reset = checkIn.Cause, checkIn.Until.UTC()
		n.record.Limit = limit
	// Only work ends a limit early: a session that stops or closes meanwhile is still limited.
	case limit == nil || !checkIn.State.Busy():
	case checkIn.Since.After(limit.From):
		r.endLimit(limit, checkIn.Since)
	case checkIn.At.After(limit.From): // Another session was at work before the limit, and has been since.
		r.endLimit(limit, checkIn.At)
	}
}

// endLimit is for work that was heard of. That has happened, even if the clock that timed it is ahead of ours.
func (r *rules) endLimit(limit *Limit, worked time.Time) {
	limit.Until, limit.Reset = earliest(limit.Until, earliest(worked, r.now)).UTC(), time.Time{}
}

// limitEnd is when a session's rate limit ends. One with no known end lasts a stall time.
func (r *rules) limitEnd(n *node, checkIn *CheckIn) time.Time {
	if checkIn.Until.IsZero() {
		return checkIn.Since.Add(r.stall(n))
	}
	return checkIn.Until
}
