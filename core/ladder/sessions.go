package ladder

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/task"
)

// Hold says that a session has named a task as its own. Only that session then speaks for the task.
type Hold struct {
	TaskID, Agent, Session string
	// At is when it named the task. Of two sessions, the later holds it.
	At time.Time
}

// precedence is the order in which the states of an agent's sessions count.
var precedence = []AgentState{AgentNeedsPerson, AgentLooping, AgentWorking, AgentLimited, AgentErrored, AgentSilent, AgentIdle, AgentEnded}

// Rank orders the states of an agent's sessions: the lowest is the agent's own. So an agent has ended only when all have.
func (s AgentState) Rank() int { return slices.Index(precedence, s) }

// sessions are those of one agent.
type sessions struct {
	all []*CheckIn
	// voices are the ones that may speak for a task that no session holds.
	voices []*CheckIn
	alive  bool
	// holding has the sessions that have claimed a task.
	holding map[*CheckIn]bool
	// free is nil until it is needed.
	free *free
}

// checkIns holds each agent's sessions, by NameKey.
type checkIns map[string]*sessions

// of returns the latest check-in of each of an agent's sessions.
func (c checkIns) of(agent string) []*CheckIn {
	if found := c[task.NameKey(agent)]; found != nil {
		return found.all
	}
	return nil
}

// holdsWork reports whether a session has claimed a task.
func (c checkIns) holdsWork(session *CheckIn) bool {
	return c[task.NameKey(session.Agent)].holding[session]
}

type sessionID struct{ agent, session string }

// latestCheckIns keeps each session's latest, and gives each task its holding session.
// One from a wrong clock is left out, since it would stay fresh for as long as it is ahead.
func latestCheckIns(r *rules, l *list, warn *warnings) checkIns {
	if len(r.policy.CheckIns) == 0 {
		return nil
	}
	bySession := make(map[sessionID]*CheckIn, len(r.policy.CheckIns))
	for _, checkIn := range r.policy.CheckIns {
		if r.ahead(checkIn.At) {
			warn.add("board", "has a check-in of %s that is %s ahead of our clock. It does not count.",
				checkIn.Agent, Span(checkIn.At.Sub(r.now)))
			continue
		}
		if checkIn.Since.IsZero() || checkIn.Since.After(checkIn.At) {
			checkIn.Since = checkIn.At
		}
		checkIn.State = cmp.Or(checkIn.State, AgentWorking)
		id := sessionID{task.NameKey(checkIn.Agent), checkIn.Session}
		bySession[id] = newer(bySession[id], &checkIn)
	}
	byAgent := checkIns{}
	for id, checkIn := range bySession {
		if byAgent[id.agent] == nil {
			byAgent[id.agent] = &sessions{}
		}
		byAgent[id.agent].all = append(byAgent[id.agent].all, checkIn)
	}
	holding := r.assignHolds(l, bySession)
	for _, agent := range byAgent {
		agent.chooseVoices(holding)
	}
	return byAgent
}

// assignHolds sets each task's heldBy, and returns the sessions that hold one.
func (r *rules) assignHolds(l *list, bySession map[sessionID]*CheckIn) map[*CheckIn]bool {
	namedAt := map[*node]time.Time{}
	name := func(checkIn *CheckIn, id string, at time.Time) {
		n := l.byID[id]
		if checkIn == nil || n == nil || !r.mayHold(checkIn, n) {
			return
		}
		if at.After(namedAt[n]) || at.Equal(namedAt[n]) && newer(n.heldBy, checkIn) == checkIn {
			n.heldBy, namedAt[n] = checkIn, at
		}
	}
	for _, hold := range r.policy.Holds {
		name(bySession[sessionID{task.NameKey(hold.Agent), hold.Session}], hold.TaskID, hold.At)
	}
	for _, checkIn := range bySession {
		name(checkIn, checkIn.TaskID, checkIn.At)
	}
	holding := make(map[*CheckIn]bool, len(namedAt))
	for n := range namedAt {
		holding[n.heldBy] = true
	}
	return holding
}

// mayHold reports whether a session that has named a task can still be its holder.
func (r *rules) mayHold(checkIn *CheckIn, n *node) bool {
	// A task that moves after its session has gone is in other hands.
	gone := checkIn.State == AgentEnded || !r.within(checkIn.At, day)
	if n.finished() || gone && r.passed(n.UpdatedAt).After(checkIn.At) {
		return false
	}
	// One that names a task with no assignee is taken at its word.
	agent := task.NameKey(checkIn.Agent)
	isAgent := func(other string) bool { return task.NameKey(other) == agent }
	return n.holder == "" || n.holder == agent || slices.ContainsFunc(n.Others, isAgent)
}

// chooseVoices takes the live sessions that hold no task, else all.
func (s *sessions) chooseVoices(holding map[*CheckIn]bool) {
	s.holding = holding
	s.alive = slices.ContainsFunc(s.all, func(c *CheckIn) bool { return c.State != AgentEnded })
	unfree := func(c *CheckIn) bool { return holding[c] || c.State == AgentEnded || c.forOneTask() }
	candidates := slices.DeleteFunc(slices.Clone(s.all), unfree)
	if len(candidates) == 0 {
		candidates = s.all
	}
	// Of most states only the newest can count. Dropping the others keeps many sessions from slowing a long list.
	newest := map[AgentState]*CheckIn{}
	for _, checkIn := range candidates {
		switch {
		case checkIn.forOneTask() || checkIn.State == AgentEnded && s.alive:
		case checkIn.State == AgentNeedsPerson || checkIn.State == AgentErrored:
			s.voices = append(s.voices, checkIn)
		default:
			newest[checkIn.State] = newer(newest[checkIn.State], checkIn)
		}
	}
	for _, checkIn := range newest {
		s.voices = append(s.voices, checkIn)
	}
}

// forOneTask reports whether a check-in names a task and no session, and so speaks for that task alone.
func (c *CheckIn) forOneTask() bool { return c.Session == "" && c.TaskID != "" }

// newer breaks a tie by name, so that the order of a map decides nothing.
func newer(a, b *CheckIn) *CheckIn {
	if a == nil || b != nil && cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Session, b.Session)) > 0 {
		return b
	}
	return a
}

// speakingFor returns the check-in that speaks for a task, or nil.
func (r *rules) speakingFor(n *node, c checkIns) *CheckIn {
	if c == nil {
		return nil
	}
	found := n.heldBy
	if found == nil && !n.ownedBySession() {
		for _, name := range append([]string{cmp.Or(n.Assignee, r.policy.DefaultHolder)}, n.Others...) {
			if agent := c[task.NameKey(name)]; agent != nil {
				found = r.foremost(n, found, agent.voices)
			}
		}
	}
	// A holder's prompt lasts until it goes on, whoever edits the task meanwhile.
	if found != nil && found == n.heldBy && found.Session != "" && found.State == AgentNeedsPerson {
		return found
	}
	if found == nil || r.lastWordOn(n, found).Before(n.own) || found.forOneTask() && found.TaskID != n.ID {
		return nil
	}
	return found
}

// foremost returns the check-in that counts for a task, of first (which may be nil) and others.
func (r *rules) foremost(n *node, first *CheckIn, others []*CheckIn) *CheckIn {
	for _, other := range others {
		if first == nil || r.countsBefore(n, other, first) {
			first = other
		}
	}
	return first
}

func (r *rules) countsBefore(n *node, a, b *CheckIn) bool {
	state, other := r.countsAs(n, a), r.countsAs(n, b)
	switch {
	case state != other:
		return state.Rank() < other.Rank()
	// Each prompt has its turn.
	case state == AgentNeedsPerson && n.record.Ladder.askedAbout(a) != n.record.Ladder.askedAbout(b):
		return n.record.Ladder.askedAbout(b)
	// These are timed from their start, which a later one must not put off.
	case (state == AgentNeedsPerson || state == AgentErrored) && !a.Since.Equal(b.Since):
		return a.Since.Before(b.Since)
	default:
		return newer(a, b) == a
	}
}

// countsAs is the state by which a session ranks. What is no longer so, or too young to count, must not hide another session's news.
func (r *rules) countsAs(n *node, c *CheckIn) AgentState {
	counts := true
	switch c.State {
	case AgentEnded:
		return AgentEnded
	case AgentWorking, AgentLooping:
		counts = r.lately(r.lastWordOn(n, c), r.stall(n))
	case AgentLimited:
		counts = r.limitEnd(n, c).After(r.now)
	case AgentNeedsPerson:
		counts = r.settled(n, c) && r.within(c.At, day)
	case AgentErrored:
		counts = r.within(c.At, day)
	default:
	}
	if !counts || r.lastWordOn(n, c).Before(n.own) {
		return AgentIdle
	}
	return c.State
}
