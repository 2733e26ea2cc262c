package project

import (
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

// list is what a board was last given by watch.
type list struct {
	Store string `json:"store,omitzero"`
	Board string `json:"board"`
	// File is "" for a pipe.
	File string `json:"file"`
	// Marks are digests of some tasks, each of an id and its title.
	Marks []string `json:"marks"`
}

// OfFile returns the board of a file that is watched with no board named. That is the board that the file had, else
// one with which it shares a task, else "default" if that is free, else a new one, such as "b/tasks.json".
// A pipe always has "default".
func (b *Boards) OfFile(ctx context.Context, file string, tasks []task.Task) (name string, err error) {
	given := list{Store: b.storeID()}
	if info, err := os.Stat(file); file != "-" && err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		given.File = validText(Real(file))
	}
	for i := range tasks {
		given.Marks = append(given.Marks, mark(tasks[i].ID, tasks[i].Title))
	}
	slices.Sort(given.Marks)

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
		stored = b.occupantOfDefault(ctx, given)
	}
	var isNew bool
	defaultBefore := given.fileOf(lists, board.DefaultName)
	err = update(ctx, b, listsFile, func(lists []list) []list {
		name = given.formerBoard(lists)
		// Another process may have taken "default" since the store was asked.
		now := given.fileOf(lists, board.DefaultName)
		free := now == defaultBefore && (stored == vacant || stored == unknown && now == "")
		if name == "" && (free || stored == sameList) {
			name = board.DefaultName
		}
		if name == "" {
			name = freeName(given.File, 2, func(name string) bool { return claimed(claims, name) || given.indexOf(lists, name) >= 0 })
		}
		isNew = given.indexOf(lists, name) < 0
		return given.saveAs(lists, name)
	})
	if err == nil && isNew && name != board.DefaultName {
		b.Warn("%s shares no task with the list on the board default, so it has a board of its own: %s", file, name)
	}
	return name, err
}

func (b *Boards) storeID() string {
	if b.Store == "" {
		return ""
	}
	return digest(b.Store)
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
		return board.DefaultName
	}
	for _, other := range lists {
		if other.Store == l.Store && other.File == l.File {
			return other.Board
		}
		if other.Store == l.Store && name == "" && slices.ContainsFunc(other.Marks, l.has) {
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

// occupant is what the store shows of the list on "default", which may have come from elsewhere or have been forgotten.
type occupant int

const (
	unknown occupant = iota
	vacant
	sameList
	otherList
)

func (b *Boards) occupantOfDefault(ctx context.Context, given list) occupant {
	boards, err := b.ask(ctx, "board", board.DefaultName)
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
