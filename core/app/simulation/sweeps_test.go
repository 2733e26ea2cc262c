package simulation

import (
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

func (w *world) judgeSweep(step *taken) {
	if w.recipient(step) == "" && !step.Inbox {
		w.breach(sweepsKeepBounds, "a sweep took %s for %q, which nothing can carry", step.Action, step.TaskID)
	}
	switch {
	case w.hasSource():
		if step.TaskID != "" && step.op.rows == nil {
			w.breach(sweepsKeepBounds, "a sweep that read nothing took a step for %s", step.TaskID)
		}
	case w.kept == nil || step.at.Sub(w.kept.clock) < 2*w.rules.stall():
		w.breach(sweepsKeepBounds, "a sweep second-guessed a live caller with %s for %q", step.Action, step.TaskID)
	case step.TaskID != "" && step.Action != ladder.Nudge && step.How != ladder.HowWake:
		w.breach(sweepsKeepBounds, "a sweep took %s for %s from an old list", step.Action, step.TaskID)
	default:
		w.seen["a step from an old list"]++
	}
}

// judgeRead allows one sweep to a tick, however many workers got it.
func (w *world) judgeRead(read reading) {
	for _, other := range w.reads {
		sameTick := other.clock.Truncate(time.Minute).Equal(read.clock.Truncate(time.Minute)) && other.op.kind != "schedule" &&
			read.op.kind != "schedule"
		if sameTick && w.scheduledAt.Before(other.op.began.Add(-lag)) && !since(w.resets, other.op.began) {
			w.breach(sweepsKeepBounds, "#%d and #%d both swept the board", other.op.id, read.op.id)
		}
	}
}

// failuresUntil counts the reads that failed in a row, in the order in which their sweeps began, up to the sweep of a moment.
func (w *world) failuresUntil(moment time.Time) (failures int) {
	for _, read := range slices.SortedStableFunc(slices.Values(w.reads), func(a, b reading) int { return a.clock.Compare(b.clock) }) {
		switch {
		case read.op.kind == "schedule" || read.clock.After(moment):
		case read.ok:
			failures = 0
		default:
			failures++
		}
	}
	return failures
}

// judgeNotice allows one notice for each outage, and another only if that one failed.
func (w *world) judgeNotice(step *taken, earlier []*taken) {
	if failures := w.failuresUntil(step.at); step.Why == board.WhySourceDown && failures < 3 {
		w.breach(noFalseAlarm, "the source was called down after %d failed reads", failures)
	}
	if len(earlier) > 0 && earlier[0].status() != board.Failed && !w.revivedSince(earlier[0]) {
		w.breach(sweepsKeepBounds, "the person was told of %s twice", step.Why)
	}
}

// revivedSince reports whether what a notice was about has ended since.
func (w *world) revivedSince(notice *taken) bool {
	if !w.scheduledAt.Before(notice.when) {
		return true
	}
	return slices.ContainsFunc(w.operations, func(op *operation) bool {
		return op.rows != nil && op.wrote && (op.kind == "watch") != w.hasSource() && !op.listed.Before(notice.when.Add(-lag))
	})
}
