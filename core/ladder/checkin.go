package ladder

import (
	"cmp"
	"time"

	"handoffwatch/core/task"
)

// settleTime is how long an agent must have needed the person, or been gone, before it counts.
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
)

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
	// Until is when a rate limit ends.
	Until time.Time `json:"until,omitzero"`
	// TaskID is the one task that it speaks for. Empty means all of the agent's tasks in progress.
	TaskID string `json:"task_id,omitzero"`
	Note   string `json:"note,omitzero"`
}

// Limit is the rate limits that a task has waited out since it last moved. It outlasts the check-in
// that told of it, so that an agent that is back at work has a full stall time.
type Limit struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// checkIns holds each agent's latest, by NameKey.
type checkIns map[string]*CheckIn

// latestCheckIns keeps each agent's latest. One from a wrong clock is left out, since it would stay fresh for as long as it is ahead.
func latestCheckIns(r *rules, l *list, warn *warnings) checkIns {
	if len(r.policy.CheckIns) == 0 {
		return nil
	}
	byAgent := make(checkIns, len(r.policy.CheckIns))
	for _, checkIn := range r.policy.CheckIns {
		key := task.NameKey(checkIn.Agent)
		if r.ahead(checkIn.At) {
			warn.add("board", "has a check-in of %s that is %s ahead of our clock. It does not count.",
				checkIn.Agent, Span(checkIn.At.Sub(r.now)))
			continue
		}
		if checkIn.Since.IsZero() || checkIn.Since.After(checkIn.At) {
			checkIn.Since = checkIn.At
		}
		checkIn.State = cmp.Or(checkIn.State, AgentWorking)
		byAgent[key] = newer(byAgent[key], &checkIn)
	}
	// An agent that names a task with no holder is taken at its word.
	for _, checkIn := range byAgent {
		if n := l.byID[checkIn.TaskID]; n != nil && n.holder == "" {
			n.checkIn = newer(n.checkIn, checkIn)
		}
	}
	return byAgent
}

// newer breaks a tie by name, so that the order of a map decides nothing.
func newer(a, b *CheckIn) *CheckIn {
	if a == nil || b != nil && cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Agent, b.Agent)) > 0 {
		return b
	}
	return a
}

// speakingFor returns the check-in that speaks for a task, or nil.
func (c checkIns) speakingFor(n *node, defaultHolder string) *CheckIn {
	if c == nil {
		return nil
	}
	found := n.checkIn
	for _, name := range append([]string{cmp.Or(n.Assignee, defaultHolder)}, n.Others...) {
		checkIn := c[task.NameKey(name)]
		if checkIn != nil && (checkIn.TaskID == "" || checkIn.TaskID == n.ID) {
			found = newer(found, checkIn)
		}
	}
	if found == nil || found.At.Before(n.own) {
		return nil
	}
	return found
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
	settled := r.now.Sub(n.checkIn.Since) >= settleTime
	switch {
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

// atWork reports whether a task's agent said within its stall time that it is working.
func (r *rules) atWork(n *node) bool {
	return n.checkIn != nil && n.checkIn.State == AgentWorking && r.lately(n.checkIn.At, r.stall(n))
}

// noteLimit brings a task's Limit up to date. All limits together last MaxWait at most, so that
// an agent that only ever reports limits still reaches the person.
func (r *rules) noteLimit(n *node) {
	checkIn, limit := n.checkIn, n.record.Limit
	switch {
	case checkIn == nil:
	case checkIn.State == AgentLimited:
		if limit == nil {
			limit = &Limit{From: latest(checkIn.Since, n.own).UTC()}
		}
		until := checkIn.Until
		if until.IsZero() {
			until = checkIn.Since.Add(r.stall(n))
		}
		limit.Until = earliest(until, limit.From.Add(r.policy.MaxWait)).UTC()
		n.record.Limit = limit
	// Only work ends a limit early: a session that stops or closes meanwhile is still limited.
	case checkIn.State == AgentWorking && limit != nil && checkIn.Since.After(limit.From):
		limit.Until = earliest(limit.Until, checkIn.Since).UTC()
	}
}

// away reports whether an agent's latest check-in says that it could not take up an offer.
func (c *climber) away(agent string) bool {
	checkIn := c.checkIns[task.NameKey(agent)]
	switch {
	case checkIn == nil:
		return false
	case checkIn.State == AgentLimited:
		// A limit with no known end lasts until the agent says otherwise.
		return checkIn.Until.IsZero() || checkIn.Until.After(c.now)
	case checkIn.State == AgentEnded:
		return c.policy.Routed == nil || !c.policy.Routed(agent)
	default:
		return false
	}
}
