package watcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// readLists adds the task lists of the project's sessions. One that is old is history, unless it had work under way when it was not.
func (l *look) readLists(ctx context.Context) {
	before, err := l.Boards.Followed(l.board)
	if err != nil {
		l.missed(furtherLists, err)
	}
	var followed []project.Followed
	seen := map[string]bool{"": true, project.Real(l.Source.Path()): l.Source.Path() != ""}
	for _, list := range l.candidates(before) {
		changed, err := lastChange(list.Folder)
		if changed.IsZero() && err == nil || seen[project.Real(list.Folder)] {
			continue
		}
		seen[project.Real(list.Folder)] = true
		follows := slices.ContainsFunc(before, func(f project.Followed) bool { return f.Folder == list.Folder })
		if err == nil && !follows && !changed.After(l.since) {
			continue
		}
		l.paths = append(l.paths, list.Folder)
		name := task.Cut(filepath.Base(list.Folder), task.MaxName)
		tasks, err := l.readList(ctx, list)
		if err != nil {
			l.missed(list.Folder, fmt.Errorf("the task list %s of %s: %s", name, harness.Claude.Title, withoutPath(err, list.Folder, name)))
		} else {
			follows = slices.ContainsFunc(tasks, func(t task.Task) bool { return t.Held() })
			l.add(task.List{Name: name, Changed: changed, Agent: list.Agent, Session: list.Session}, tasks)
		}
		if follows {
			followed = append(followed, list)
		}
	}
	if err := l.Boards.Follow(ctx, l.board, followed); err != nil {
		l.missed(furtherLists, err)
	}
}

// candidates lists the folders that may hold a list of this board. Of two entries for one folder, the first knows more. Many do not exist.
func (l *look) candidates(followed []project.Followed) (lists []project.Followed) {
	add := func(list harness.TaskList, agent, session string) {
		// A list that a user named, or that of a teammate's lead, is not this session's own.
		if session == "" || list.Prefix != harness.ShortID(session) {
			agent, session = "", ""
		}
		lists = append(lists, project.Followed{Folder: list.Folder, Prefix: list.Prefix, Agent: agent, Session: session})
	}
	whole := l.Source.WholeProject() && harness.ClaudeFolder(l.Getenv) != ""
	for _, named := range harness.ClaudeLists(l.Getenv, "") {
		if whole {
			add(named, "", "")
		}
	}
	for i := range l.sessions {
		for _, list := range l.sessions[i].Lists {
			add(list, l.sessions[i].Agent, l.sessions[i].ID)
			if l.sessions[i].State != ladder.AgentEnded {
				l.paths = append(l.paths, list.Folder)
			}
		}
	}
	lists = append(lists, slices.DeleteFunc(slices.Clone(followed), func(f project.Followed) bool { return f.Guessed })...)
	if !whole {
		return ownersFirst(lists)
	}
	// These sessions ran with no hook, or before it was installed.
	for _, folder := range l.Project.Folders() {
		if !l.Boards.SameBoard(l.Project, l.projectOf(folder)) {
			continue
		}
		for id, own := range harness.ClaudePastLists(l.Getenv, folder) {
			for _, list := range own {
				add(list, "", id)
			}
		}
		if named := harness.ClaudeList(l.Getenv, filepath.Base(folder)); l.mayGuess(named.Folder) {
			lists = append(lists, project.Followed{Folder: named.Folder, Guessed: true})
		}
	}
	return ownersFirst(lists)
}

// ownersFirst puts first the entries that name a session. The order is the same at each pass, so that ids are.
func ownersFirst(lists []project.Followed) []project.Followed {
	shared := slices.DeleteFunc(slices.Clone(lists), func(f project.Followed) bool { return f.Session != "" })
	owned := slices.DeleteFunc(lists, func(f project.Followed) bool { return f.Session == "" })
	for _, some := range [][]project.Followed{owned, shared} {
		slices.SortStableFunc(some, func(a, b project.Followed) int { return strings.Compare(a.Folder, b.Folder) })
	}
	return append(owned, shared...)
}

// mayGuess reports whether a list that is named after one of the project's folders can be taken for the project's.
// Of several projects with one name only the first can, and not if another is known to use the list.
func (l *look) mayGuess(folder string) bool {
	if _, err := os.Stat(folder); err != nil {
		return false
	}
	namesakes, first, err := l.Boards.Namesakes(l.Project)
	return err == nil && first && !slices.ContainsFunc(namesakes, func(board string) bool {
		sessions, _ := hook.Sessions(l.Boards, board) // What cannot be read is not known.
		followed, _ := l.Boards.Followed(board)
		return slices.ContainsFunc(followed, func(f project.Followed) bool { return f.Folder == folder && !f.Guessed }) ||
			slices.ContainsFunc(sessions, func(s hook.Session) bool { return slices.Contains(s.Lists, harness.TaskList{Folder: folder}) })
	})
}

// lastChange is the time of a list's newest task, or zero if it has none. The harness makes the folder with the first, and may delete it.
func lastChange(folder string) (last time.Time, err error) {
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return last, nil
	}
	for _, file := range files {
		if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == ".json" && info.ModTime().After(last) {
			last = info.ModTime().UTC()
		}
	}
	return last, err
}

// readList gives the tasks their ids on the board.
func (l *look) readList(ctx context.Context, list project.Followed) ([]task.Task, error) {
	text, err := boardfile.Read(ctx, nil, list.Folder)
	if err != nil {
		return nil, err
	}
	read, err := tracker.Read(text, l.options)
	if err != nil {
		return nil, err
	}
	return renamed(read.Tasks, func(own string) string {
		id := harness.TaskList{Prefix: list.Prefix}.TaskID(own)
		// Two lists with bare ids each begin at 1, and neither's task may hide the other's.
		if l.ids[id] {
			id = harness.TaskList{Prefix: filepath.Base(list.Folder)}.TaskID(own)
		}
		return id
	}), nil
}

// renamed gives a list's tasks other ids, in their links too. It leaves out those with none.
func renamed(tasks []task.Task, rename func(id string) string) []task.Task {
	tasks = slices.DeleteFunc(tasks, func(t task.Task) bool { return t.ID == "" })
	ids := map[string]string{}
	for i := range tasks {
		ids[tasks[i].ID] = task.Cut(rename(tasks[i].ID), task.MaxID)
	}
	for i := range tasks {
		t := &tasks[i]
		t.ID, t.Parent = ids[t.ID], ids[t.Parent]
		// A link to a task that the list lacks would find another list's.
		t.BlockedBy = slices.DeleteFunc(t.BlockedBy, func(id string) bool { return ids[id] == "" })
		for j, id := range t.BlockedBy {
			t.BlockedBy[j] = ids[id]
		}
	}
	return tasks
}
