package project

import (
	"cmp"
	"context"
	"os"
	"slices"

	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
)

const (
	listsFile = "lists.json"
	// maxMarks is how many tasks of a list are enough to know it again.
	maxMarks = 500
)

// list is what a board was last given.
type list struct {
	Store string `json:"store,omitzero"`
	Board string `json:"board"`
	// Project is the project's board if up watched the list, and "" if watch did.
	Project string `json:"project,omitzero"`
	// File is "" for a pipe.
	File string `json:"file"`
	// Marks are digests of some tasks, each of an id and its title.
	Marks []string `json:"marks"`
	// Unfinished says that it is a project's own tracker, and had work left to do.
	Unfinished bool `json:"unfinished,omitzero"`
}

// OfFile returns the board of a file that is watched with no board named. That is the board that the file had, else
// one with which it shares a task, else "default" if that is free, else a new one, such as "b/tasks.json".
// A pipe always has "default".
func (b *Boards) OfFile(ctx context.Context, file string, tasks []task.Task) (name string, err error) {
	return b.ofFile(ctx, list{Store: b.storeID()}, file, tasks)
}

// OfProjectFile is OfFile for a file that up watches in a project. The project's board stands in for "default".
func (b *Boards) OfProjectFile(ctx context.Context, project, file string, tasks []task.Task) (string, error) {
	return b.ofFile(ctx, list{Store: b.storeID(), Project: project}, file, tasks)
}

// KeepForTracker notes that a project's board has the project's own tracker, so that no other list gets it.
func (b *Boards) KeepForTracker(ctx context.Context, project, path string, tasks []task.Task) error {
	own := list{Store: b.storeID(), Project: project, File: validText(Real(path)), Marks: marksOf(tasks)}
	own.Unfinished = slices.ContainsFunc(tasks, func(t task.Task) bool { return !t.Status.Finished() })
	return update(ctx, b, listsFile, func(lists []list) []list {
		if i := own.indexOf(lists, project); i >= 0 && lists[i].File != own.File {
			lists[i].Marks = nil // They are another list's.
		}
		return own.saveAs(lists, project)
	})
}

// LostTracker returns the file of a project's tracker if it has gone with work unfinished, and otherwise "".
// Forgetting the board says that it was meant to go.
func (b *Boards) LostTracker(ctx context.Context, project string) (string, error) {
	own := list{Store: b.storeID(), Project: project}
	lists, err := load[list](b, listsFile)
	i := own.indexOf(lists, project)
	if err != nil || i < 0 || !lists[i].Unfinished || exists(lists[i].File) {
		return "", err
	}
	if watched, err := b.ask(ctx, "board", project); err != nil || len(watched) > 0 {
		return lists[i].File, err
	}
	return "", b.KeepForTracker(ctx, project, lists[i].File, nil)
}

func (b *Boards) ofFile(ctx context.Context, given list, file string, tasks []task.Task) (name string, err error) {
	usual := given.usualBoard()
	if info, err := os.Stat(file); file != "-" && err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		given.File = validText(Real(file))
	}
	given.Marks = marksOf(tasks)

	lists, err := load[list](b, listsFile)
	if err != nil {
		return "", err
	}
	claims, err := load[claim](b, projectsFile)
	if err != nil {
		return "", err
	}
	var stored occupant
	if given.formerBoard(lists) == "" {
		stored = b.occupantOfUsual(ctx, given)
	}
	var isNew bool
	before := given.fileOf(lists, usual)
	err = update(ctx, b, listsFile, func(lists []list) []list {
		name = given.formerBoard(lists)
		// Another process may have taken that board since the store was asked.
		now := given.fileOf(lists, usual)
		free := now == before && (stored == vacant || stored == unknown && now == "")
		// A project's hooks check in on its board, so that is not kept for a file that has gone.
		replaces := given.Project != "" && now != "" && !exists(now)
		if name == "" && (free || replaces || stored == sameList) {
			name = usual
		}
		if name == "" {
			name = freeName(given.File, 2, func(name string) bool { return claimed(claims, name) || given.indexOf(lists, name) >= 0 })
		}
		isNew = given.indexOf(lists, name) < 0
		return given.saveAs(lists, name)
	})
	if err == nil && isNew && name != usual {
		b.Warn("%s shares no task with the list on the board %s, so it has a board of its own: %s", file, usual, name)
	}
	return name, err
}

func (l list) usualBoard() string { return cmp.Or(l.Project, board.DefaultName) }

func (b *Boards) storeID() string {
	if b.Store == "" {
		return ""
	}
	return digest(b.Store)
}

func marksOf(tasks []task.Task) (marks []string) {
	for i := range tasks {
		marks = append(marks, mark(tasks[i].ID, tasks[i].Title))
	}
	slices.Sort(marks)
	return marks
}

func mark(id, title string) string { return digest(id, task.Cut(title, task.MaxTitle)) }

func (l list) has(mark string) bool {
	_, found := slices.BinarySearch(l.Marks, mark)
	return found
}

func (l list) indexOf(lists []list, name string) int {
	return slices.IndexFunc(lists, func(other list) bool { return other.Store == l.Store && other.Board == name })
}

// fileOf says what last fed a board: a file, "-" for a pipe, or "" for nothing.
func (l list) fileOf(lists []list, name string) string {
	i := l.indexOf(lists, name)
	switch {
	case i < 0:
		return ""
	case lists[i].File == "":
		return "-"
	}
	return lists[i].File
}

// formerBoard is the board that this file had, else the first with which it shares a task, else "".
func (l list) formerBoard(lists []list) (name string) {
	if l.File == "" {
		return l.usualBoard()
	}
	for _, other := range lists {
		if other.Store != l.Store || other.Project != l.Project {
			continue
		}
		if other.File == l.File {
			return other.Board
		}
		if name == "" && slices.ContainsFunc(other.Marks, l.has) {
			name = other.Board
		}
	}
	return name
}

func (l list) saveAs(lists []list, name string) []list {
	l.Board, l.Marks = name, l.Marks[:min(len(l.Marks), maxMarks)]
	i := l.indexOf(lists, name)
	if i < 0 {
		return append(lists, l)
	}
	if len(l.Marks) == 0 {
		l.Marks = lists[i].Marks // An empty export says nothing of which list this is.
	}
	lists[i] = l
	return lists
}

// occupant is what the store shows of the list on the usual board, which may have come from elsewhere or have been forgotten.
type occupant int

const (
	unknown occupant = iota
	vacant
	sameList
	otherList
)

func (b *Boards) occupantOfUsual(ctx context.Context, given list) occupant {
	boards, err := b.ask(ctx, "board", given.usualBoard())
	if err != nil {
		return unknown // The call of watch, which comes next, reports what is wrong.
	}
	if len(boards) == 0 {
		return vacant
	}
	for _, finding := range boards[0].Findings {
		if given.has(mark(finding.ID, finding.Title)) {
			return sameList
		}
	}
	if len(boards[0].Findings) == 0 {
		return unknown
	}
	return otherList
}
