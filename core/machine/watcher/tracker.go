package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// trackerCopy is a tracker as one worktree has it.
type trackerCopy struct {
	tracker.Board
	// changed is the time of its file, where its rows have none.
	changed       time.Time
	isFeatureList bool
}

// isPlan reports whether a list is meant to be worked through, as a backlog is not.
func (c *trackerCopy) isPlan() bool {
	return c.isFeatureList || slices.Contains([]string{"prd", "claude-code", "checklist", "bmad"}, c.Format)
}

// readTracker returns the tracker's own rows, and adds a list of those that a worktree has newer, or of all if they are a plan.
func (l *look) readTracker(ctx context.Context) tracker.Board {
	own, text, err := l.readCopy(ctx, l.Source)
	if err == nil {
		text, err = boardfile.Argument(text)
	}
	if errors.Is(err, boardfile.ErrNoTracker) {
		err = cmp.Or(l.checkNoneWasLost(ctx), err)
	}
	switch {
	case errors.Is(err, boardfile.ErrNoTracker):
		l.Machine.NoTracker = true
	case err != nil:
		// A worktree's copy alone would bring back tasks that have been finished since it was made.
		l.missed(mainList, err)
		return tracker.Board{}
	default:
		l.Tracker = text
		if own.Timeless() {
			l.Machine.FileTime = own.changed
		}
	}
	copies := l.readWorktrees(ctx)
	if len(copies) == 0 && !own.isPlan() {
		return own.Board
	}
	all, newer := newest(own, copies)
	var plan task.List
	for _, c := range append(copies, own) {
		if c.isPlan() && c.changed.After(plan.Changed) {
			plan.Changed, newer = c.changed, all
		}
	}
	l.add(plan, newer)
	return own.Board
}

// checkNoneWasLost tells a project that needs no tracker from one whose tracker has gone, and would go unwatched in silence.
func (l *look) checkNoneWasLost(ctx context.Context) error {
	lost, err := l.Boards.LostTracker(ctx, l.board)
	if err != nil || lost == "" {
		return err
	}
	return fmt.Errorf("%s is gone, and had unfinished tasks. Put it back or, if that was meant, run handoffwatch forget on the board %q",
		filepath.Base(lost), l.board)
}

func (l *look) readCopy(ctx context.Context, source *boardfile.Source) (read trackerCopy, text []byte, err error) {
	if text, err = source.Read(ctx); err != nil {
		return read, nil, err
	}
	if read.Board, err = tracker.Read(text, l.options); err != nil {
		return read, nil, err
	}
	read.changed, read.isFeatureList = lastUpdate(read.Tasks), filepath.Base(source.Path()) == boardfile.FeatureList
	if read.Timeless() {
		read.changed = boardfile.Time(ctx, source.Path())
		read.Date(read.changed)
	}
	return read, text, nil
}

// checkouts lists the worktrees in which a session works.
func (l *look) checkouts() (checkouts []string) {
	for i := range l.sessions {
		if theirs := l.projectOf(l.sessions[i].Folder); theirs.Root == l.Project.Root {
			checkouts = append(checkouts, theirs.Checkout)
		}
	}
	slices.Sort(checkouts)
	return slices.Compact(checkouts)
}

// readWorktrees reads the tracker in each other worktree in which a session works.
func (l *look) readWorktrees(ctx context.Context) (copies []trackerCopy) {
	kept := map[string]trackerCopy{}
	for _, checkout := range l.checkouts() {
		source := l.Source.In(l.Project, checkout)
		if source == nil {
			continue
		}
		l.paths = append(l.paths, source.Signs()...)
		read, _, err := l.readCopy(ctx, source)
		if err != nil {
			// As in the midst of a merge. Without its last good read, its tasks would fall back to older rows.
			l.missed(checkout, fmt.Errorf("in the worktree %s: %s", filepath.Base(checkout), withoutPath(err, checkout, ".")))
			read = l.copies[checkout]
		}
		kept[checkout], copies = read, append(copies, read)
	}
	l.copies = kept
	return copies
}

// newest returns each task's newest row, and those among them that are not own's.
func newest(own trackerCopy, copies []trackerCopy) (all, newer []task.Task) {
	type pick struct {
		row  *task.Task
		from *trackerCopy
	}
	var ids []string
	picks := map[string]pick{}
	consider := func(from *trackerCopy) {
		for i := range from.Tasks {
			row := &from.Tasks[i]
			rival, listed := picks[row.ID]
			if !listed {
				ids = append(ids, row.ID)
			}
			if !listed || isNewer(row, from.changed, rival.row, rival.from.changed) {
				picks[row.ID] = pick{row, from}
			}
		}
	}
	consider(&own)
	for i := range copies {
		consider(&copies[i])
	}
	for _, id := range ids {
		all = append(all, *picks[id].row)
		if picks[id].from != &own {
			newer = append(newer, *picks[id].row)
		}
	}
	return all, newer
}

// isNewer compares two rows of one task, each with the time of its file. That time is only the latest of any row's: two
// worktrees may each have finished another story. So where the rows' own times do not decide, finished work stays finished.
func isNewer(row *task.Task, file time.Time, rival *task.Task, rivalFile time.Time) bool {
	switch {
	case row.Unreadable || row.Status == task.Unknown:
		return false
	case !row.UpdatedAt.Equal(rival.UpdatedAt):
		return cmp.Or(row.UpdatedAt, file).After(cmp.Or(rival.UpdatedAt, rivalFile))
	case row.Status.Finished() != rival.Status.Finished():
		return row.Status.Finished()
	default:
		return (row.Status != rival.Status || row.Assignee != rival.Assignee) && file.After(rivalFile)
	}
}

func lastUpdate(tasks []task.Task) (last time.Time) {
	for i := range tasks {
		if tasks[i].UpdatedAt.After(last) {
			last = tasks[i].UpdatedAt
		}
	}
	return last
}
