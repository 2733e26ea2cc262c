package hook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/task"
)

const (
	// maxChanged is how many changed files a handover names.
	maxChanged = 30
	// loopPause is how long the shell that ran a headless session has to run it again, before that session counts as gone.
	loopPause = 10 * time.Second
)

// Past is what its harness needs to go on with a session.
func (s *Session) Past() harness.Past {
	return harness.Past{ID: s.ID, Whereabouts: s.Whereabouts, Lists: s.Lists, Attended: s.Attended || !s.Headless}
}

// Facts are what the ladder needs to know of a session to revive it. They name no process or path.
func (s *Session) Facts(now time.Time) ladder.Process {
	facts := ladder.Process{
		Session: s.ID, Began: s.First, Stopped: s.Stopped, MidTurn: !s.Began.IsZero() || s.DiedAtWork,
		Headless: s.Headless && !s.Rerun, // The work that it has left is its rerun's.
		Failure:  s.Failure.State, Cause: s.Failure.Cause, Until: s.Failure.Until,
	}
	h, err := harness.Named(s.Harness)
	if err != nil {
		return facts
	}
	ended := s.State == ladder.AgentEnded
	facts.ByPerson = s.Interrupted || ended && !s.Died && !s.Headless
	loops := s.Resumed == 0 && now.Sub(s.Seen) < loopPause && s.Job.Shell.Lives()
	facts.Gone = ended && !loops && h.Gone(s.Whereabouts, s.ID) && (s.Beside == nil || s.Beside.Process.Gone())
	// A headless session takes no further prompt, unless the background hook was told to wait in it.
	facts.Wakes = h.Wakes() && (!s.Headless || s.Waiter != "")
	if _, err := h.Resume(s.Past(), ""); err != nil {
		facts.Obstacle = err.Error()
	}
	if s.Rerun {
		facts.Obstacle = "the same command has been run again since"
	}
	facts.Resumes = facts.Obstacle == ""
	return facts
}

// findRerun notes that an ended session's job has been started again, as by a loop in a script. A resume would put two on it.
// Once a rerun has got to work, the turn that this session left open is nobody's trouble.
func (s *Session) findRerun(all []Session) (changed bool) {
	// A task is its holder's own, and another session with the same prompt may be a colleague.
	colleagues := len(s.Tasks) > 0 && s.Job.Shell.ID == 0
	if s.Job.Digest == "" || s.Doing != ladder.AgentEnded || colleagues || s.Rerun && s.Began.IsZero() {
		return false
	}
	for i := range all {
		later := &all[i]
		if later.Job.Digest != s.Job.Digest || later.ID == s.ID || !later.First.After(s.First) || later.First.Before(s.Worked) {
			continue
		}
		changed = changed || !s.Rerun
		s.Rerun = true
		if !later.Worked.IsZero() {
			s.Began, s.DiedAtWork, s.Failure = time.Time{}, false, harness.Failure{}
			return true
		}
	}
	return changed
}

// OpenTwice reports whether a person has the session open while a headless process runs it too.
func (s *Session) OpenTwice() bool {
	return s.Beside != nil && s.Beside.Headless != s.Headless && s.Beside.Process.Lives() && s.Process.Lives()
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
