package watcher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/service/board"
)

// lastList is the latest read of the list, by a pass or for a step that has waited. Its lock keeps the two apart.
type lastList struct {
	sync.Mutex
	// freshUntil is by the real clock, as the commands' times are.
	freshUntil time.Time
	// unfinished holds the ids that were still to do. It is nil if the board knows as much, or if they are not known.
	unfinished map[string]bool
}

// mark keeps a read fresh for a second at least, and so long that a slow source is read for a tenth of the time at most.
func (l *lastList) mark(began time.Time) {
	l.freshUntil = time.Now().Add(max(time.Second, 10*time.Since(began)))
}

// Look reads the project for a pass. It first reports as ended the sessions whose processes have gone.
func (w *Watcher) Look(ctx context.Context) (*View, error) {
	w.list.Lock()
	defer w.list.Unlock()
	defer w.list.mark(time.Now())
	w.list.unfinished = nil
	if w.DryRun {
		return w.read(ctx, hook.Sessions)
	}
	return w.read(ctx, func(boards *project.Boards, board string) ([]hook.Session, error) {
		return hook.Review(ctx, boards, board, w.Clock())
	})
}

func (w *Watcher) read(ctx context.Context, listSessions func(*project.Boards, string) ([]hook.Session, error)) (*View, error) {
	sessions, err := listSessions(w.Survey.Boards, w.Board)
	if err != nil {
		w.Warn("some sessions could not be looked after", err)
	}
	if w.Local != nil && w.known.Load() == nil {
		_ = w.recall(ctx) // The call of watch reports a store that fails.
	}
	settings := w.Settings.OnBoard(&board.Record{})
	if k := w.known.Load(); k != nil {
		settings = k.settings
	}
	view, err := w.Survey.read(ctx, w.Board, sessions, &settings, w.Clock())
	if err != nil {
		return view, err
	}
	if err := w.addStarts(view); err != nil {
		w.Warn("no session can be resumed", err)
	}
	last := w.view.Swap(view)
	for _, n := range view.notes {
		if last == nil || !slices.Contains(last.notes, n) {
			w.Warn(n.what, errors.New(n.cause))
		}
	}
	return view, nil
}

// finished reports whether a task has been finished or removed since the last pass. In doubt it has not.
func (w *Watcher) finished(ctx context.Context, taskID string) bool {
	w.list.Lock()
	defer w.list.Unlock()
	if began := time.Now(); began.After(w.list.freshUntil) {
		w.list.unfinished = w.readUnfinished(ctx)
		w.list.mark(began)
	}
	return w.list.unfinished != nil && !w.list.unfinished[taskID]
}

// readUnfinished is nil if the whole list cannot be read. The next pass then says why.
func (w *Watcher) readUnfinished(ctx context.Context) map[string]bool {
	view, err := w.read(ctx, hook.Sessions)
	if err != nil || view.partial {
		return nil
	}
	unfinished := map[string]bool{}
	for i := range view.tasks {
		unfinished[view.tasks[i].ID] = !view.tasks[i].Status.Finished()
	}
	return unfinished
}
