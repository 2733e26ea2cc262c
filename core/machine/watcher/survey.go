package watcher

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// Survey reads all that a project has to watch: its tracker and live plans in each worktree, its sessions' task lists,
// and the sessions themselves. Set its fields before the first call.
type Survey struct {
	Source  *boardfile.Source
	Boards  *project.Boards
	Project project.Project
	Getenv  func(string) string

	// copies holds the last good read of the tracker in each other worktree.
	copies map[string]trackerCopy
}

// View is a project at one moment.
type View struct {
	// Tracker and Machine are the arguments of watch.
	Tracker jsontext.Value
	Machine watch.Machine
	// Unread says why some lists are missing, if any are.
	Unread error

	// tasks are those of all the lists together.
	tasks    []task.Task
	notes    []note
	partial  bool
	sessions []hook.Session
	started  []keeper.Run
	// paths are those of the lists, the plans and the worktrees' trackers, and where a live session's list would be.
	paths []string
}

// Empty reports whether there is no tracker, no task list and no session.
func (v *View) Empty() bool { return v.Machine.NoTracker && len(v.Machine.Lists)+len(v.sessions) == 0 }

// look is one reading of a project.
type look struct {
	*Survey
	*View
	board   string
	options tracker.Options
	// since is the time before which an untouched list is history.
	since time.Time
	// ids are those that some list has taken.
	ids    map[string]bool
	misses misses
}

// read returns an error only if there is nothing to watch in spite of it.
func (s *Survey) read(ctx context.Context, name string, sessions []hook.Session, settings *board.Settings, now time.Time) (*View, error) {
	options, err := settings.Reading(now, board.Limits{Bytes: tracker.LocalMaxBytes, Rows: tracker.LocalMaxRows})
	if err != nil {
		return nil, err
	}
	l := &look{
		Survey: s, View: &View{Tracker: jsontext.Value("[]"), sessions: sessions},
		board: name, options: options, since: now.Add(-settings.Policy().MaxWait), ids: map[string]bool{},
	}
	all := l.readTracker(ctx)
	for i := range all.Tasks {
		l.ids[all.Tasks[i].ID] = true
	}
	l.readLists(ctx)
	l.readPlans(ctx, all.Tasks)
	l.addTurns()
	l.Machine.Partial = l.Unread != nil
	if l.Unread != nil && len(all.Tasks)+len(l.Machine.Lists) == 0 {
		return nil, l.Unread
	}
	err = l.Machine.Join(&all, options)
	l.tasks, l.partial = all.Tasks, all.MorePages
	return l.View, err
}

// missed notes a list that cannot be read.
func (l *look) missed(list string, cause error) {
	l.misses = append(l.misses, miss{list, cause})
	l.Unread = l.misses
}

func (l *look) add(of task.List, tasks []task.Task) {
	switch {
	case len(tasks) == 0:
		return
	case len(l.Machine.Lists) == watch.MaxLists:
		l.missed(furtherLists, errors.New("the project has too many sessions and task lists to watch them all"))
		return
	}
	for i := range tasks {
		l.ids[tasks[i].ID] = true
	}
	l.Machine.Lists = append(l.Machine.Lists, watch.ListOf(of, tasks))
}

// addTurns makes a task of each session. One that is between turns is done, so that its trouble ends as a recovery.
func (l *look) addTurns() {
	for i := range l.sessions {
		s := &l.sessions[i]
		// The board forgets a session a day after it has ended.
		forgotten := s.State == ladder.AgentEnded && l.options.Now.Sub(s.Seen) >= 24*time.Hour
		if s.ID == "" || forgotten || l.ids[s.OwnTaskID()] {
			continue
		}
		turn := task.Task{ID: s.OwnTaskID(), Title: "A session of " + titleOf(s.Harness), Status: task.Done, Assignee: s.Agent}
		if !s.Turn.IsZero() {
			turn.Status, turn.UpdatedAt = task.InProgress, s.Turn
		}
		l.add(task.List{Name: turn.ID, Agent: s.Agent, Session: s.ID, Turn: true}, []task.Task{turn})
	}
}

func titleOf(name string) string {
	if h, err := harness.Named(name); err == nil {
		return h.Title
	}
	return name
}

func (s *Survey) projectOf(folder string) project.Project {
	return project.Of(folder, cmp.Or(s.Getenv("HOME"), s.Getenv("USERPROFILE")))
}

// withoutFolders makes the project's paths relative, in a message that may leave this machine.
func (s *Survey) withoutFolders(message string) string {
	for _, folder := range []string{s.Project.Folder, s.Project.Checkout, s.Project.Root} {
		if filepath.IsAbs(folder) {
			message = strings.ReplaceAll(message, folder+string(filepath.Separator), "")
		}
	}
	return message
}

// withoutPath words why a list cannot be read, for a message that may leave this machine.
func withoutPath(err error, path, name string) string {
	cause := err.Error()
	if failed, ok := errors.AsType[*script.RunError](err); ok {
		cause = failed.What
	} else if refusal, ok := errors.AsType[*fault.Error](err); ok && len(refusal.Fields) > 0 {
		cause = refusal.Fields[0].Message
	}
	return strings.ReplaceAll(cause, path, name)
}
