package hook

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/task"
)

// What a session's record holds at most.
const (
	maxWords     = 500
	maxCommand   = 2000
	maxTasks     = 20
	maxTeammates = 30
	maxPrompts   = 30
)

// hear brings the record up to date with an event. It reports whether the agent is to be told that it is in a loop.
func (s *Session) hear(event harness.Event, now time.Time) (loops bool) {
	s.Seen = now
	s.Died, s.DiedAtWork = false, false
	s.locate(event)
	if event.Kind == harness.UsedTool || event.Kind == harness.Stopped {
		s.Worked = now
	}
	m := s.admit(event)
	if s.Doing == "" {
		s.Doing = ladder.AgentWorking // The hooks were installed in the middle of its work.
	}
	switch event.Kind {
	case harness.Asked, harness.Announced:
		s.ask(event, now)
		return false
	case harness.Continued:
		return false
	}
	s.closePrompts(event, now)

	switch {
	case event.Subagent == "":
		s.hearOwn(event, now)
	case m != &s.Member:
		m.hearTurn(event, now)
	// How a plain subagent's turn ends is for its parent to deal with. Its work shows only that no limit holds.
	case event.Kind == harness.UsedTool && s.Doing != ladder.AgentEnded:
		s.Doing = ladder.AgentWorking
		if s.Failure.State == ladder.AgentLimited {
			s.Failure = harness.Failure{}
		}
	}
	if event.Kind != harness.UsedTool {
		return false
	}
	s.claim(m, event.Claim)
	return m.Loops.add(event.Subagent, event.Call, now, time.Duration(s.StallMinutes*float64(time.Minute)))
}

// locate keeps what an event says of where the session runs. Not every event says all of it.
func (s *Session) locate(event harness.Event) {
	// A hook may outlive its harness, whose process is then known by its id alone.
	outlived := event.Process.Started == "" && event.Process.ID == s.Process.ID
	if event.Process != (process.Process{}) && event.Process != s.Process && !outlived {
		if s.Process != (process.Process{}) {
			s.leaveProcess()
		}
		event.PermissionMode = cmp.Or(event.PermissionMode, s.PermissionMode) // The first prompt says if it has changed.
		s.Whereabouts = event.Whereabouts
	}
	s.Invocation = cmp.Or(s.Invocation, event.Invocation)
	if s.Resumed == 0 {
		s.Job = cmp.Or(s.Job, event.Job)
	}
	s.Headless = event.Headless || s.Headless && event.Name == ""
	if event.Subagent == "" {
		s.Transcript = cmp.Or(event.Transcript, s.Transcript)
		s.PermissionMode = cmp.Or(event.PermissionMode, s.PermissionMode)
		s.TurnID = cmp.Or(event.TurnID, s.TurnID)
	}
	if s.Lists == nil || event.Name != "" && len(event.Lists) > 0 {
		s.Lists = event.Lists
		for i, id := range s.Tasks {
			s.Tasks[i] = s.taskID(id[strings.LastIndex(id, ":")+1:]) // It may have claimed one before its team was known.
		}
	}
	s.Name = cmp.Or(event.Name, s.Name)
}

// leaveProcess forgets what did not outlive the process from which a session was resumed.
func (s *Session) leaveProcess() {
	s.Prompts = nil
	s.Waiter = ""
	s.Resumed++
	s.Attended = s.Attended || !s.Headless
	s.Rerun = false
	if s.Doing != ladder.AgentEnded && s.Process.Lives() {
		s.Beside = new(s.Whereabouts)
	}
	for i := range s.Teammates {
		s.Teammates[i].Doing = ladder.AgentEnded
	}
}

// succeed takes over what outlasts a session when its process starts the next, as at /clear: a team, and a named list's tasks.
func (s *Session) succeed(former Session) {
	named := len(former.Lists) > 0 && former.Lists[0].Prefix == ""
	if named || len(former.Teammates) > 0 {
		s.Lists, s.Tasks, s.Alias, s.Teammates = former.Lists, former.Tasks, former.Alias, former.Teammates
		s.Claimed = former.Claimed
	}
}

// admit returns the member that an event comes from, and adds it if it is a new teammate.
func (s *Session) admit(event harness.Event) *Member {
	if event.Teammate != "" && !s.Bound && s.teammate(event.Teammate) == nil && len(s.Teammates) < maxTeammates {
		s.Teammates = append(s.Teammates, Teammate{Name: event.Teammate, Member: Member{Doing: ladder.AgentWorking}})
	}
	return s.member(event.Teammate)
}

// hearOwn takes an event of the session's own conversation.
func (s *Session) hearOwn(event harness.Event, now time.Time) {
	if event.Kind != harness.Stopped && event.Kind != harness.Failed {
		s.Waiter = "" // The session is no longer idle, so the background hook can end.
	}
	// A hook that a harness does not wait for may come after the session's end.
	late := s.Doing == ladder.AgentEnded && event.Kind == harness.Failed
	open := s.Began
	if event.Kind == harness.Closed {
		if open.IsZero() {
			event.Failure = harness.Failure{} // It is that of an earlier turn.
		}
		// No harness ends in the middle of a turn unless it has failed, or was told to.
		cutShort := s.Doing == ladder.AgentWorking && !open.IsZero() && event.Failure.State == ""
		s.Interrupted = s.Interrupted || event.ByPerson || cutShort
	} else {
		s.Interrupted = event.Kind == harness.Interrupted || s.Interrupted && event.Kind == harness.Started
		s.Stopped = time.Time{}
	}

	event.Waits = event.Waits || event.TeamSize > 0 && s.teamWorks(event.TeamSize)
	s.hearTurn(event, now)
	// A session that is resumed to finish a turn has not done so yet, and may fail before its prompt.
	if event.Kind == harness.Started && s.Headless {
		s.Began = open
	}

	if event.Kind == harness.Closed || late {
		s.Doing = ladder.AgentEnded
		s.Prompts = nil
		s.Failure = cmp.Or(event.Failure, s.Failure)
		// A person who closes a session has seen how it ended. Nobody has seen a headless one fail.
		if !s.Headless || s.Interrupted {
			s.Began = time.Time{}
		}
	}
}

// teamWorks reports whether any of so many teammates is at work. One that has sent no event yet is taken to be.
func (s *Session) teamWorks(size int) bool {
	return size > len(s.Teammates) || slices.ContainsFunc(s.Teammates, func(t Teammate) bool { return t.Doing == ladder.AgentWorking })
}

// hearTurn follows a member's turns.
func (m *Member) hearTurn(event harness.Event, now time.Time) {
	if event.Kind == harness.Closed {
		return
	}
	// A prompt does not show that a limit is over, since its request may be refused too.
	limited := m.Failure.State == ladder.AgentLimited && (m.Failure.Until.IsZero() || m.Failure.Until.After(now))
	if !limited || event.Kind == harness.UsedTool || event.Kind == harness.Stopped {
		m.Failure = harness.Failure{}
	}
	if event.Kind != harness.UsedTool {
		m.Loops.rest(event.Kind == harness.Prompted)
	}

	m.Doing = ladder.AgentIdle
	switch event.Kind {
	case harness.Prompted:
		m.Doing = ladder.AgentWorking
		m.Began = now
	case harness.UsedTool:
		m.Doing = ladder.AgentWorking
		m.Began = cmp.Or(m.Began, now)
	case harness.Failed:
		m.Failure = event.Failure
		if !m.Failure.Until.After(now) {
			m.Failure.Until = time.Time{} // It is that of an earlier limit.
		}
		m.Began = cmp.Or(m.Began, now)
	default:
		m.Began = time.Time{}
	}
	if event.Waits {
		m.Doing = ladder.AgentWorking
	}
	if words := strings.TrimSpace(event.Words); event.Kind == harness.Stopped && m.Answering && words != "" {
		m.Words = string(last([]rune(words), maxWords))
		m.WordsAt = now
		m.Answering = false
	}
}

// claim notes who holds a task after a member has changed it.
func (s *Session) claim(by *Member, claim harness.Claim) {
	if claim.Task == "" || !claim.Takes && !claim.Drops && claim.Owner == "" {
		return
	}
	id := s.taskID(claim.Task)
	inProgress := claim.Takes
	for _, m := range s.members() {
		inProgress = inProgress || !claim.Drops && slices.Contains(m.Tasks, id)
		m.Tasks = slices.DeleteFunc(m.Tasks, func(held string) bool { return held == id })
	}
	if holder := s.holder(by, claim); inProgress && holder != nil {
		holder.Tasks = last(append(holder.Tasks, id), maxTasks)
		holder.Claimed = true
	}
	if len(s.Tasks) == 0 {
		s.Alias = ""
	}
}

// holder returns the member whom a claim names, or nil if the task was given to somebody outside this session.
func (s *Session) holder(by *Member, claim harness.Claim) *Member {
	owner := task.NameKey(claim.Owner)
	switch {
	case owner == "":
		return by
	case s.teammate(owner) != nil:
		return s.member(owner)
	case claim.AsLead && s.Name == "":
		s.Alias = claim.Owner
		return &s.Member
	// A teammate in a process of its own may not have been named yet. So one with no team that starts a task holds it.
	case owner == task.NameKey(s.Agent) || owner == task.NameKey(s.Name) || claim.Takes && s.Name == "" && len(s.Teammates) == 0:
		return &s.Member
	default:
		return nil
	}
}

func (s *Session) taskID(id string) string {
	if len(s.Lists) > 0 {
		id = s.Lists[0].TaskID(id)
	}
	return task.Cut(id, task.MaxID)
}

func last[Item any](items []Item, count int) []Item { return items[max(len(items)-count, 0):] }
