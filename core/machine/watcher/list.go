package watcher

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/service/board"
	"handoffwatch/core/tracker"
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

// List reads the list for a pass.
func (w *Watcher) List(ctx context.Context) (jsontext.Value, error) {
	w.list.Lock()
	defer w.list.Unlock()
	defer w.list.mark(time.Now())
	w.list.unfinished = nil
	return w.Read(ctx)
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
	if w.known.Load() == nil && w.recall(ctx) != nil {
		return nil
	}
	k := w.known.Load()
	options, err := k.settings.Reading(w.Clock(), board.LimitsFor(k.caller))
	if err != nil {
		return nil
	}
	tasks, err := w.Read(ctx)
	if err != nil {
		return nil
	}
	list, err := tracker.Read(tasks, options)
	if err != nil || list.MorePages {
		return nil
	}
	unfinished := map[string]bool{}
	for i := range list.Tasks {
		unfinished[list.Tasks[i].ID] = !list.Tasks[i].Status.Finished()
	}
	return unfinished
}
