package hook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/task"
)

// maxChanged is how many changed files a handover names.
const maxChanged = 30

// Past is what its harness needs to go on with a session.
func (s *Session) Past() harness.Past {
	return harness.Past{ID: s.ID, Whereabouts: s.Whereabouts, Lists: s.Lists}
}

// Facts are what the ladder needs to know of a session to revive it. They name no process or path.
func (s *Session) Facts() ladder.Process {
	facts := ladder.Process{
		Session: s.ID, Began: s.First, Stopped: s.Stopped, MidTurn: !s.Began.IsZero(), Headless: s.Headless,
		Failure: s.Failure.State, Cause: s.Failure.Cause, Until: s.Failure.Until,
	}
	h, err := harness.Named(s.Harness)
	if err != nil {
		return facts
	}
	ended := s.State == ladder.AgentEnded
	facts.ByPerson = s.Interrupted || ended && !s.Died && !s.Headless
	facts.Gone = ended && h.Gone(s.Whereabouts, s.ID)
	// A headless session takes no further prompt, unless the background hook was told to wait in it.
	facts.Wakes = h.Wakes() && (!s.Headless || s.Waiter != "")
	if _, err := h.Resume(s.Past(), ""); err != nil {
		facts.Obstacle = err.Error()
	}
	facts.Resumes = facts.Obstacle == ""
	return facts
}

// Holder returns the session from which a task is handed over: the one of an id, else its agent's latest. It may be nil.
func Holder(sessions []Session, id, agent string) *Session {
	i := slices.IndexFunc(sessions, func(s Session) bool {
		return s.ID == id && id != "" || id == "" && agent != "" && task.NameKey(s.Agent) == task.NameKey(agent)
	})
	if i < 0 {
		return nil
	}
	return &sessions[i]
}

// Standing says where the work in a folder stands, on one line. It is only for agents on this machine. holder may be nil.
func Standing(ctx context.Context, folder string, holder *Session) string {
	words := fmt.Sprintf("The work so far is in the folder %q.", folder)
	repo := gitrepo.Inert(ctx, folder)
	if branch, err := repo.Branch(ctx); err == nil {
		words += fmt.Sprintf(" Its branch is %q.", branch)
	}
	switch changed, err := repo.Uncommitted(ctx); {
	case err != nil: // It is no repository.
	case len(changed) == 0:
		words += " All of it is committed."
	default:
		var names []string
		for _, name := range changed[:min(len(changed), maxChanged)] {
			names = append(names, strconv.Quote(task.Cut(name, 120)))
		}
		if len(changed) > maxChanged {
			names = append(names, fmt.Sprintf("and %d more", len(changed)-maxChanged))
		}
		words += " Changed and not committed: " + strings.Join(names, ", ") + "."
	}
	switch {
	case holder == nil:
	case holder.Failure.Cause != "":
		words += fmt.Sprintf(" The last error of its session was %q.", holder.Failure.Cause)
	case holder.Died:
		words += " The process of its session is gone, and a command that it began may still be running."
	}
	return words
}

// addStanding tells a backup what only this machine knows of the task that it is handed.
func (b *Inbox) addStanding(ctx context.Context, messages []message) {
	known := map[string]string{}
	for i := range messages {
		m := &messages[i]
		if m.From == "" && m.FromSession == "" {
			continue
		}
		sessions, _ := Sessions(b.Boards, b.Board) // The message is of use without it.
		holder := Holder(sessions, m.FromSession, m.From)
		if holder == nil {
			continue
		}
		if known[holder.path] == "" {
			// Git must leave the hook the time to acknowledge.
			limited, cancel := context.WithTimeout(ctx, CallLimit/2)
			known[holder.path] = Standing(limited, holder.Folder, holder)
			cancel()
		}
		m.Message += " " + known[holder.path]
	}
}
