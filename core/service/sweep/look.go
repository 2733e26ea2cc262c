package sweep

import (
	"cmp"
	"context"
	"fmt"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// These are the sources of a sweep's pass. Each returns nil if there is nothing to act on.

// lookAtSource reads the schedule's source. A read that fails is worth a pass only if the source stays down.
func (r *run) lookAtSource(ctx context.Context, b *board.Board) (*watch.Sight, error) {
	r.summary.Swept = 1
	list, wait, err := r.readCached(ctx, r.now, b, true)
	if err == nil {
		r.holdFor(min(wait, maxSilentWait))
		r.timer.Failures, r.timer.LastError = board.Failures{}, ""
		return &watch.Sight{List: &list, FromSource: true}, nil
	}
	// Our own shutdown is not the source's fault.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.holdFor(wait)
	r.timer.Failures.Add(r.now)
	r.timer.LastError = err.Error()
	r.summary.addProblem(b.Name, r.timer.LastError)
	if !r.timer.Failures.Down() && wait <= maxSilentWait {
		return nil, nil
	}
	sight := watch.Unreadable(r.timer.Failures.Since, "Its source cannot be read: "+r.timer.LastError)
	sight.Confirm = func(*board.Board, *store.Batch) error {
		// A later sweep may have taken the timer while this one waited, and read the source well.
		timer, err := r.config.Records.Load(ctx, r.now, r.lease.Key, nil)
		if err != nil || timer.Version != r.lease.Version {
			return cmp.Or(err, errOutdated)
		}
		return nil
	}
	return &sight, nil
}

// lookAtLastList takes the last list that a caller passed, once that caller has gone quiet with work under way.
func (r *run) lookAtLastList(ctx context.Context, first *board.Board) (*watch.Sight, error) {
	r.summary.Swept, r.timer.LastError = 1, ""
	boards := r.config.Boards
	arrival, meta, err := boards.Arrival(ctx, r.now, first)
	age := r.now.Sub(arrival.At)
	switch {
	case err != nil || !meta.Found():
		return nil, err
	case age < -5*board.TimerSkew:
		// A caller's clock was ahead. Left alone, the list would not grow old for as long.
		var batch store.Batch
		arrival.At = r.now
		batch.Put(meta, arrival)
		return nil, store.IgnoreConflict(r.config.Records.Commit(ctx, r.now, &batch))
	case age < first.Schedule.SilentAfter():
		return nil, nil // While its caller is alive, a board is left to that caller.
	case r.now.Sub(first.Caller.RefusedUntil) < first.Schedule.SilentAfter() && age < day && first.Notice.Why != board.WhyBoardSilent:
		return nil, nil // The silence is ours, and the person has been told that calls are refused.
	}
	tasks, err := boards.LastList(ctx, r.now, first)
	held := 0
	for i := range tasks {
		if tasks[i].ID != "" && tasks[i].Held() {
			held++
		}
	}
	if err != nil || held == 0 {
		return nil, err
	}
	message := fmt.Sprintf("Its last list had %s under way. Whatever calls watch may have stopped. Please check on it.",
		ladder.Count(held, "task"))
	return &watch.Sight{
		List: &tracker.Board{Tasks: tasks, MorePages: arrival.Partial}, ListAge: age,
		Trouble: board.Notice{Why: board.WhyBoardSilent, Since: arrival.At, Message: message},
		Confirm: func(b *board.Board, batch *store.Batch) error {
			batch.Check(meta)
			if b == first {
				return nil
			}
			_, latest, err := boards.Arrival(ctx, r.now, b)
			if err != nil || latest.Version != meta.Version {
				return cmp.Or(err, errOutdated)
			}
			return nil
		},
	}, nil
}

// lookAtNotice sees only the trouble that the board already has, if any, so that the person is told of it.
func (r *run) lookAtNotice(context.Context, *board.Board) (*watch.Sight, error) {
	return &watch.Sight{Confirm: func(b *board.Board, _ *store.Batch) error {
		r.pass.Trouble = b.Notice
		return nil
	}}, nil
}
