package ladder

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/task"
)

// isTurn reports whether a task only stands for a session's turn.
func (n *node) isTurn() bool { return n.List != nil && n.List.Turn }

// ownedBySession reports whether a task is one session's, by the list that it is in, even if that session is not known.
// In a team's list, a task may name a teammate that has a session of its own.
func (n *node) ownedBySession() bool {
	return n.List != nil && n.List.Session != "" && (n.holder == "" || n.holder == task.NameKey(n.List.Agent))
}

// tieToLists gives each task that nobody has claimed to the session whose own list it is in. So a new session hides no old one's task.
func tieToLists(l *list, checkIns checkIns) {
	var bySession map[string][]*CheckIn
	for n := range l.all {
		if n.List == nil || n.List.Session == "" || n.heldBy != nil || n.finished() {
			continue
		}
		if bySession == nil {
			bySession = map[string][]*CheckIn{}
			for _, agent := range checkIns {
				for _, checkIn := range agent.all {
					bySession[checkIn.Session] = append(bySession[checkIn.Session], checkIn)
				}
			}
		}
		// Teammates in one process share their lead's session.
		agent := cmp.Or(n.holder, task.NameKey(n.List.Agent))
		for _, checkIn := range bySession[n.List.Session] {
			if agent == "" || agent == task.NameKey(checkIn.Agent) {
				n.heldBy = newer(n.heldBy, checkIn)
			}
		}
	}
}

// hearTurn judges a turn. It has no row that could move, so its session's work is its activity.
func (r *rules) hearTurn(n *node) {
	n.checkIn = n.heldBy
	if n.checkIn != nil {
		n.activity = latest(n.activity, r.atMostNow(n.checkIn.lastWork()))
		if n.checkIn.State == AgentWorking {
			n.activity = latest(n.activity, r.atMostNow(r.lastWordOn(n, n.checkIn)))
		}
	}
	n.state, n.reason = r.stateByIdleTime(n)
	r.hear(n)
}

// dropSpokenFor makes Done each turn whose session speaks for another task. Its trouble is then that task's, and is told once.
func dropSpokenFor(r *rules, l *list, checkIns checkIns) {
	var turns []*node
	for n := range l.all {
		if n.isTurn() && !n.finished() && n.heldBy != nil {
			turns = append(turns, n)
		} else {
			n.record.Told = time.Time{}
		}
	}
	if len(turns) == 0 {
		return
	}
	bySession, byAgent := r.speakingUntil(l)
	prompting := promptingSessions(l)
	speakers, losses := speakersOf(l), r.lossesOf(l)
	for _, n := range turns {
		session := n.heldBy
		until := bySession[session]
		// A lead repeats the prompt of a teammate in its process, unless its hook knows that the teammate has a task.
		if session.State == AgentNeedsPerson && prompting[session.Session] {
			until = r.now
		}
		stopped := session.State == AgentEnded || session.State == AgentErrored || session.State == AgentLimited
		rival, outspoken := speakers.rivalOf(session, checkIns, !byAgent[task.NameKey(session.Agent)].IsZero())
		switch {
		case checkIns.holdsWork(session):
		// To go on with its turn would be to go on with what is now another's.
		case stopped && losses.of(session, checkIns).After(session.lastWork()):
			until = r.now
		// Another session speaks for the agent's task, so this one's trouble would be nobody's.
		case stopped && outspoken && !speakers.all[session]:
			// One that began work since may have taken its place. Whether both should run is then for the person to say.
			if n.stop != nil && rival.After(session.lastWork()) {
				n.stop = nil
				r.hearTurn(n)
			}
		default:
			until = latest(until, byAgent[task.NameKey(session.Agent)])
		}
		// A crash is no news again once its task has been closed, or taken over.
		if !stopped || n.record.Told.Before(session.lastWork()) || n.record.Told.Before(n.own) {
			n.record.Told = time.Time{}
		}
		if until.Before(n.own) && n.record.Told.IsZero() {
			continue
		}
		n.state, n.reason, n.checkIn, n.stop = Done, "", nil, nil
		if stopped && n.record.Told.IsZero() {
			n.record.Told = r.now
		}
	}
}

// losses say when a task was last taken from a session that had claimed it and, in this call, from an agent.
type losses struct {
	bySession map[sessionID]time.Time
	byAgent   map[string]time.Time
}

func (r *rules) lossesOf(l *list) losses {
	found := losses{bySession: map[sessionID]time.Time{}, byAgent: map[string]time.Time{}}
	for n := range l.all {
		if n.was != nil && n.was.Status == task.InProgress && (n.turned() || n.Status == task.Cancelled) {
			agent := task.NameKey(n.was.Assignee)
			found.byAgent[agent] = latest(found.byAgent[agent], n.own)
		}
	}
	claimed := map[string]time.Time{}
	for _, hold := range r.policy.Holds {
		claimed[hold.TaskID] = latest(claimed[hold.TaskID], hold.At)
	}
	for _, hold := range r.policy.Holds {
		n, id := l.byID[hold.TaskID], sessionID{task.NameKey(hold.Agent), hold.Session}
		switch {
		case n == nil || n.Status == task.Done:
		case claimed[n.ID].After(hold.At):
			found.bySession[id] = latest(found.bySession[id], claimed[n.ID])
		case n.heldBy == nil && (n.was == nil || n.turned() || n.finished()):
			found.bySession[id] = latest(found.bySession[id], n.own)
		}
	}
	return found
}

// of is when a session last lost a task. One that its agent lost may have been any other live session's.
func (s losses) of(session *CheckIn, checkIns checkIns) time.Time {
	agent := task.NameKey(session.Agent)
	lost := s.bySession[sessionID{agent, session.Session}]
	lives := func(other *CheckIn) bool { return other != session && other.State != AgentEnded }
	if s.byAgent[agent].IsZero() || slices.ContainsFunc(checkIns.of(agent), lives) {
		return lost
	}
	return latest(lost, s.byAgent[agent])
}

// speakers are the sessions that speak for a task that none holds.
type speakers struct {
	all map[*CheckIn]bool
	// began is when one of each agent's last began work, by NameKey.
	began map[string]time.Time
}

func speakersOf(l *list) speakers {
	found := speakers{all: map[*CheckIn]bool{}, began: map[string]time.Time{}}
	for n := range l.all {
		if !n.isTurn() && n.heldBy == nil && n.checkIn != nil && !found.all[n.checkIn] {
			agent := task.NameKey(n.checkIn.Agent)
			found.all[n.checkIn], found.began[agent] = true, latest(found.began[agent], n.checkIn.workBegan())
		}
	}
	return found
}

// rivalOf reports whether some session speaks for the tasks of a session's agent, and when such a one last began work.
func (s speakers) rivalOf(session *CheckIn, checkIns checkIns, hasTask bool) (began time.Time, speaks bool) {
	name := task.NameKey(session.Agent)
	began, speaks = s.began[name]
	if speaks || session.State != AgentEnded || !checkIns[name].alive {
		return began, speaks
	}
	// One that has ended speaks for nothing while another lives, even if that other's word is older than the task's.
	for _, voice := range checkIns[name].voices {
		began = latest(began, voice.workBegan())
	}
	return began, hasTask
}

// promptingSessions has the ids of the sessions in which a prompt holds up a task.
func promptingSessions(l *list) map[string]bool {
	prompting := map[string]bool{}
	for n := range l.all {
		if !n.isTurn() && n.heard && n.checkIn != nil && n.checkIn.State == AgentNeedsPerson {
			prompting[n.checkIn.Session] = true
		}
	}
	return prompting
}

// speakingUntil says until when each session, and the free sessions of each agent, spoke for some task.
// That is now for a task that is judged by its check-ins. For one that waits it is when it last had a step, or was set aside.
func (r *rules) speakingUntil(l *list) (bySession map[*CheckIn]time.Time, byAgent map[string]time.Time) {
	bySession, byAgent = map[*CheckIn]time.Time{}, map[string]time.Time{}
	for n := range l.all {
		if n.isTurn() || n.Status != task.InProgress && !n.isNext() {
			continue
		}
		until := r.now
		if !n.heard {
			until = latest(n.record.lastStep(), n.record.SnoozedAt)
		}
		switch {
		case n.heldBy != nil:
			bySession[n.heldBy] = latest(bySession[n.heldBy], until)
		case !n.ownedBySession():
			for _, name := range append([]string{cmp.Or(n.Assignee, r.defaultHolder(n))}, n.Others...) {
				byAgent[task.NameKey(name)] = latest(byAgent[task.NameKey(name)], until)
			}
		}
	}
	return bySession, byAgent
}

// defaultHolder is whose a task is if it names nobody.
func (r *rules) defaultHolder(n *node) string {
	switch {
	case n.isNext():
		return n.workers[0].Agent
	case r.policy.DefaultHolder != "" && !n.isTurn():
		return r.policy.DefaultHolder
	case n.heldBy != nil && n.heldBy.Session != "":
		return n.heldBy.Agent
	case n.List != nil:
		return n.List.Agent
	default:
		return ""
	}
}
