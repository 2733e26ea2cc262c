package project

import (
	"context"
	"fmt"
	"slices"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/task"
)

// OfTask returns the board that has a task, for a command that is run in a project. It is "" if no board has.
// Of several, the project's own comes first, and then "default", unless another file's board has the task too.
func (b *Boards) OfTask(ctx context.Context, p Project, id string) (string, error) {
	boards, err := b.ask(ctx, "task_id", id)
	if err != nil {
		return "", nil //nolint:nilerr // The call that comes next reports a bad id or a store that fails, in its own words.
	}
	return b.choose(p, id, boards)
}

// OfQuestion is OfTask for an answer, which can only be meant for a board on which the task is in trouble.
func (b *Boards) OfQuestion(ctx context.Context, p Project, id string) (string, error) {
	boards, err := b.ask(ctx, "task_id", id)
	if err != nil {
		return "", nil //nolint:nilerr // As in OfTask.
	}
	troubled := slices.DeleteFunc(slices.Clone(boards), func(shown history.Board) bool {
		return shown.Counts.Stalled+shown.Counts.Failing <= len(shown.Findings) &&
			!slices.ContainsFunc(shown.Findings, func(f history.Finding) bool { return task.Means(id, f.ID) }) &&
			!slices.ContainsFunc(shown.SetAside, func(a ladder.Aside) bool { return task.Means(id, a.ID) })
	})
	if len(troubled) > 0 {
		boards = troubled
	}
	return b.choose(p, id, boards)
}

func (b *Boards) choose(p Project, id string, boards []history.Board) (string, error) {
	own, err := b.known(p)
	if err != nil || len(boards) == 0 {
		return "", err
	}
	names := namesOf(boards)
	ofFiles, err := b.ofFiles(names)
	switch {
	case err != nil:
		return "", err
	case len(names) == 1:
		return names[0], nil
	case slices.Contains(names, own):
		return own, nil
	case slices.Contains(names, board.DefaultName) && len(ofFiles) == 0:
		return board.DefaultName, nil
	}
	return "", fmt.Errorf("several boards have a task %q: %s. Name one with --board", id, ladder.List(names, 20))
}

// OfWork returns the board for a verdict on a task that was done in a project: the project's own or that of a watched
// file, whichever has the task. If none has, it is the project's own, if it has one.
// Any other board's task may only happen to have the same id.
func (b *Boards) OfWork(ctx context.Context, p Project, id string) (string, error) {
	own, err := b.known(p)
	if err != nil {
		return "", err
	}
	lists, err := load[list](b, listsFile)
	if err != nil || own == "" && !slices.ContainsFunc(lists, func(l list) bool { return l.Board != board.DefaultName && l.Board != own }) {
		return board.DefaultName, err
	}
	boards, _ := b.ask(ctx, "task_id", id) // A worker's key cannot list boards.
	names := namesOf(boards)
	if slices.Contains(names, own) {
		return own, nil
	}
	for _, l := range lists {
		if l.Store == b.storeID() && slices.Contains(names, l.Board) && Within(l.File, p.Checkout) {
			return l.Board, nil
		}
	}
	if own == "" || slices.Contains(names, board.DefaultName) {
		return board.DefaultName, nil
	}
	return own, nil
}

// OfAgent returns the board for a check-in that is made in a project: its own, if it has one and "default" is not watched.
func (b *Boards) OfAgent(ctx context.Context, p Project) (string, error) {
	own, err := b.known(p)
	if err != nil || own == "" {
		return board.DefaultName, err
	}
	if watched, err := b.ask(ctx, "board", board.DefaultName); err == nil && len(watched) == 0 {
		return own, nil
	}
	return board.DefaultName, nil
}

func namesOf(boards []history.Board) (names []string) {
	for _, shown := range boards {
		names = append(names, shown.Board)
	}
	return names
}

// ofFiles keeps the names that OfFile made.
func (b *Boards) ofFiles(names []string) ([]string, error) {
	lists, err := load[list](b, listsFile)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == board.DefaultName || list{Store: b.storeID()}.indexOf(lists, name) < 0
	}), err
}
