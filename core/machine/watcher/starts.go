package watcher

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/service/board"
)

// Starter is what a Watcher needs to start agents. With the zero value it starts none.
type Starter struct {
	// Keeper is the command that calls keeper.Keep.
	Keeper []string
	// Environ is the watcher's environment, and Store the variables that lead a hook to its store.
	Environ, Store []string
	// Launch has the line of the shell that starts an agent, by that agent's name.
	Launch map[string]string
}

const ownPrefix = "HANDOFFWATCH_"

// hookVariables are the only ones of our own that an agent gets from the watcher. Others hold the URLs of routes.
var hookVariables = []string{ownPrefix + "KEY", ownPrefix + "NOW"}

// environ is the watcher's environment, for an agent whose hooks are to check in under a name on this board.
func (w *Watcher) environ(agent string, variables map[string]string) (environ []string) {
	for _, variable := range w.Starter.Environ {
		name, value, _ := strings.Cut(variable, "=")
		name = strings.ToUpper(name)
		_, replaced := variables[name]
		switch plain := harness.PlainName(name); {
		case name == "PATH":
			environ = append(environ, script.FixedPath(filepath.SplitList(value))...)
		case replaced, harness.OfSession(name):
		case !strings.HasPrefix(plain, ownPrefix) || slices.Contains(hookVariables, plain):
			environ = append(environ, variable)
		}
	}
	for name, value := range variables {
		if value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	if agent != "" {
		environ = append(environ, ownPrefix+"AGENT="+agent)
	}
	return slices.Concat(environ, w.Starter.Store, []string{ownPrefix + "BOARD=" + w.Board})
}

func (w *Watcher) runs() keeper.Runs { return keeper.Runs{Data: w.Survey.Boards.Data} }

// addStarts tells the ladder what only this machine knows: which sessions can be revived, and what became of the last tries.
func (w *Watcher) addStarts(view *View) (err error) {
	if view.started, err = w.runs().List(); err != nil {
		return err
	}
	m := &view.Machine
	m.Processes, m.Launchable = factsOf(view.sessions, view.started, w.Clock()), slices.Sorted(maps.Keys(w.Starter.Launch))
	listed := map[string]bool{}
	for i := range view.started {
		run := &view.started[i]
		if !strings.EqualFold(run.Board, w.Board) || listed[run.Task] || len(m.Starts) == board.MaxSessions {
			continue
		}
		listed[run.Task] = true
		start := ladder.Start{TaskID: run.Task, At: run.At, Running: run.Running(), Failure: run.Failure, ByPerson: run.Stopped}
		if s := hook.Holder(view.sessions, run.Session, ""); s != nil && s.Resumed == run.Resumed && !start.Running {
			start.Failure = cmp.Or(start.Failure, "it ended with no word from the session's hooks")
		}
		m.Starts = append(m.Starts, start)
	}
	return nil
}

// factsOf has one entry for each session's id, from its latest record. It has gone only if it has under each of its names.
func factsOf(sessions []hook.Session, runs []keeper.Run, now time.Time) (all []ladder.Process) {
	places := map[string]int{}
	for i := range sessions {
		s := &sessions[i]
		if place, listed := places[s.ID]; listed {
			all[place].Gone = all[place].Gone && s.Process.Gone()
		} else if s.ID != "" && len(all) < board.MaxSessions {
			places[s.ID], all = len(all), append(all, s.Facts(now))
		}
	}
	for i := range runs {
		run := &runs[i]
		place, listed := places[run.Session]
		if !listed {
			continue
		}
		facts := &all[place]
		facts.Gone = facts.Gone && !run.Running()
		// Not every harness tells its hooks that it was asked to end.
		if run.Stopped && hook.Holder(sessions, run.Session, "").Resumed <= run.Resumed+1 {
			facts.ByPerson = true
		}
	}
	return all
}

// runOf returns the run by which a session was resumed, or else launched. It may be nil.
func (w *Watcher) runOf(s *hook.Session, runs []keeper.Run) *keeper.Run {
	i := slices.IndexFunc(runs, func(run keeper.Run) bool {
		if run.Session == "" {
			return w.launches(&run, s.Agent) && s.Headless && !s.First.Before(run.At)
		}
		return run.Session == s.ID && run.Child.ID > 0
	})
	if i < 0 {
		return nil
	}
	return &runs[i]
}

// attachLine is how a person takes over a session that was resumed. It first ends our process, so that there are never two.
func attachLine(run *keeper.Run, sessions []hook.Session) string {
	s := hook.Holder(sessions, run.Session, "")
	if s == nil || s.Invocation == nil || run.Child.ID == 0 {
		return ""
	}
	h, err := harness.Named(s.Harness)
	if err != nil {
		return ""
	}
	line := h.Attach(s.Invocation.Folder, s.ID)
	switch {
	case run.Running():
		return fmt.Sprintf(script.KillFormat, run.Living()) + line
	case s.State == ladder.AgentEnded:
		return line
	default:
		return "" // Somebody has taken it over.
	}
}
