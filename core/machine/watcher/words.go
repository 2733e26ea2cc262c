package watcher

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/task"
)

// Said is what a session has to say about a task. It is for a person at this machine, and goes to no route, deployment or tool result.
type Said struct {
	Agent string `json:"agent"`
	// Words are the end of the agent's reply to a message, at At.
	Words string    `json:"words,omitzero"`
	At    time.Time `json:"at,omitzero"`
	// Command is what a prompt that waits for the person asks about.
	Command string `json:"command,omitzero"`
}

// Said returns, by task id, what the sessions say about the unfinished tasks of the last pass.
func (w *Watcher) Said() map[string]Said {
	view := w.view.Load()
	if view == nil {
		return nil
	}
	var members []member
	for i := range view.sessions {
		s := &view.sessions[i]
		members = append(members, member{&s.Member, s.Agent, s.ID})
		for j := range s.Teammates {
			members = append(members, member{&s.Teammates[j].Member, s.Teammates[j].Name, s.ID})
		}
	}
	if !slices.ContainsFunc(members, func(m member) bool { return m.Words+m.Command != "" }) {
		return nil
	}
	all := map[string]Said{}
	for i := range view.tasks {
		t := &view.tasks[i]
		if t.Status.Finished() || !t.Held() && t.List == nil {
			continue
		}
		if said := saidAbout(t, members); said != (Said{}) {
			all[t.ID] = said
		}
	}
	return all
}

// member is a session's own agent, or one of its teammates.
type member struct {
	*hook.Member
	agent, session string
}

func saidAbout(t *task.Task, members []member) (said Said) {
	moved := t.UpdatedAt
	if moved.IsZero() && t.List != nil {
		moved = t.List.Changed
	}
	for _, m := range speakers(t, members) {
		// Words from before the task last moved are about something else.
		if m.Words != "" && m.WordsAt.After(said.At) && !m.WordsAt.Before(moved) {
			said.Agent, said.Words, said.At = m.agent, m.Words, m.WordsAt
		}
		if m.State == ladder.AgentNeedsPerson && m.Command != "" {
			said.Agent, said.Command = cmp.Or(said.Agent, m.agent), m.Command
		}
	}
	return said
}

// speakers are those who may have been sent a task's messages: whoever holds it, else its list's session, else its agent's free sessions.
func speakers(t *task.Task, members []member) []member {
	turn := t.List != nil && t.List.Turn
	ofAgent := func(m member) bool {
		return t.Assignee == "" || m.agent == "" || task.NameKey(m.agent) == task.NameKey(t.Assignee)
	}
	for _, speaks := range []func(member) bool{
		func(m member) bool { return ofAgent(m) && slices.Contains(m.Tasks, t.ID) },
		func(m member) bool { return t.List != nil && m.session == t.List.Session && (turn || ofAgent(m)) },
		func(m member) bool { return ofAgent(m) && len(m.Tasks) == 0 && (t.List == nil || t.List.Session == "") },
		func(m member) bool { return ofAgent(m) && (t.List == nil || t.List.Session == "") },
	} {
		if found := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !speaks(m) }); len(found) > 0 {
			return found
		}
	}
	return nil
}
