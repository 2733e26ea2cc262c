package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/sweep/allowance"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

const (
	// downAfter is how many failed reads in a row are worth the person's attention.
	downAfter = 3
	// patience is the longest that a source's rate limit keeps a board unwatched without the person hearing of it.
	patience = time.Hour
)

// errOutdated ends a sweep whose schedule or list was replaced while it worked.
var errOutdated = errors.New("sweep: the schedule or its list has changed")

// run is one sweep of one board.
type run struct {
	*Service
	now  time.Time
	bill *bill
	// timer is what will be stored when the sweep ends.
	timer board.Timer
	// lease is the timer as this sweep claimed it.
	lease store.Meta
	// wake is when something that waits for its hours can go on. Zero means that nothing waits.
	wake time.Time
	// summary gathers what the sweep's commits did.
	summary Summary
}

func (r *run) wakeAt(moment time.Time) {
	if moment.After(r.now) && (r.wake.IsZero() || moment.Before(r.wake)) {
		r.wake = moment
	}
}

// holdFor puts the next sweep off, if its schedule would have it sooner.
func (r *run) holdFor(wait time.Duration) {
	if until := r.now.Add(wait); until.After(nextSweep(r.now, &r.timer)) && wait > 0 {
		r.timer.HeldUntil = until
	}
}

// sweep claims a board's timer, sweeps the board, charges the account and sets the timer again.
func (s *Service) sweep(ctx context.Context, now time.Time, key store.Key) (Summary, error) {
	// The timer's release comes after the charge, so its three write units are counted here.
	ctx, bill := openBill(ctx, now, key.Account(), allowance.Work{Messages: 1, WriteUnits: 3})
	held, err := s.claim(ctx, now, key)
	if held == nil {
		return Summary{}, err
	}
	r := &run{Service: s, now: now, bill: bill, timer: held.Timer, lease: held.meta}
	r.timer.Failures = held.failures
	b, err := s.config.Boards.Load(ctx, now, held.caller, held.Board)
	if err == nil {
		s.config.Lookout.expect(b, nextSweep(now, &r.timer))
		err = r.judge(ctx, b)
	}
	if s.deleted(ctx, now, key.Account(), err) {
		return Summary{}, nil
	}
	balance, chargeErr := s.charge(ctx, bill)
	if err == nil && balance.Slowed && !balance.Told {
		err = r.tellSlowed(ctx, b)
	}
	if !held.early {
		r.holdFor(balance.Wait())
	}
	switch {
	case errors.Is(err, errOutdated):
		err = nil
	case ctx.Err() != nil, fault.Is(err, fault.Unavailable):
		return Summary{}, errors.Join(err, ctx.Err()) // It is due again when the lease ends.
	case err != nil:
		r.timer.LastError = fault.From(err).Message
		r.summary = Summary{}
	}
	return r.summary, errors.Join(err, chargeErr, r.release(ctx, held))
}

// deleted reports whether a sweep ended with err because its account is gone. Nothing more may then be stored for it.
func (s *Service) deleted(ctx context.Context, now time.Time, account string, err error) bool {
	if errors.Is(err, errOutdated) {
		_, _, err = s.config.Accounts.Fresh(ctx, now, account)
	}
	return fault.Is(err, fault.Unauthorized)
}

func (r *run) judge(ctx context.Context, b *board.Board) error {
	switch {
	case !scheduled(b, r.timer.Schedule):
		return errOutdated
	case r.timer.HeldUntil.After(r.now):
		// It woke for the person's hours, and may not read yet.
		return r.tell(ctx, b, func(b *board.Board, _ *store.Batch) ([]board.Step, error) { return r.owedNotice(b), nil })
	}
	r.summary.Swept = 1
	if b.KeepsList() {
		r.timer.LastError = ""
		return r.fromLastList(ctx, b)
	}
	return r.fromSource(ctx, b)
}

// scheduled reports whether a board is still to be swept under the schedule of this id.
func scheduled(b *board.Board, id string) bool {
	return b.Schedule != nil && b.Schedule.ID == id && b.Caller.Plan == tool.Pro
}

// pass is Watch.Run for as long as the board's schedule stands.
func (r *run) pass(ctx context.Context, pass *watch.Pass, prepare func(*board.Board, *store.Batch) error) error {
	result, err := r.config.Watch.Run(ctx, pass, func(b *board.Board, batch *store.Batch) error {
		if !scheduled(b, r.timer.Schedule) {
			return errOutdated
		}
		return prepare(b, batch)
	})
	if err != nil {
		return err
	}
	r.summary.addResult(pass.Board.Name, result)
	for i := range result.Findings {
		// A board that is swept only at night would otherwise never take these steps.
		if finding := &result.Findings[i]; finding.Why == ladder.WhyOffHours {
			r.wakeAt(finding.NextAt)
		}
	}
	return nil
}

func (r *run) fromSource(ctx context.Context, first *board.Board) error {
	list, wait, err := r.readCached(ctx, r.bill, first, true)
	if err != nil {
		return r.sourceFailed(ctx, first, err, wait)
	}
	r.holdFor(min(wait, patience))
	r.timer.Failures, r.timer.FailingSince, r.timer.LastError = 0, time.Time{}, ""
	return r.pass(ctx, &watch.Pass{Now: r.now, Board: first, List: list, Unattended: true}, func(b *board.Board, _ *store.Batch) error {
		b.EndNotice(b.Notice.Why)
		return nil
	})
}

// sourceFailed takes no step for any task. If the source stays down, it raises the board's notice.
func (r *run) sourceFailed(ctx context.Context, first *board.Board, cause error, wait time.Duration) error {
	// Our own shutdown is not the source's fault.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.holdFor(wait)
	if r.timer.Failures == 0 || r.timer.FailingSince.IsZero() {
		r.timer.FailingSince = r.now
	}
	r.timer.Failures++
	r.timer.LastError = cause.Error()
	r.summary.addProblem(first.Name, r.timer.LastError)
	message := "Its source cannot be read: " + r.timer.LastError
	if r.timer.Failures < downAfter && wait <= patience {
		return nil
	}
	return r.tell(ctx, first, func(b *board.Board, _ *store.Batch) ([]board.Step, error) {
		// A later sweep may have taken the timer while this one waited, and read the source well.
		timer, err := r.config.Records.Load(ctx, r.now, r.lease.Key, nil)
		if err != nil || timer.Version != r.lease.Version {
			return nil, cmp.Or(err, errOutdated)
		}
		b.RaiseNotice(board.WhySourceDown, r.timer.FailingSince, message)
		return r.owedNotice(b), nil
	})
}

func (r *run) fromLastList(ctx context.Context, first *board.Board) error {
	boards := r.config.Boards
	arrival, meta, err := boards.Arrival(ctx, r.now, first)
	age := r.now.Sub(arrival.At)
	switch {
	case err != nil || !meta.Found():
		return err
	case age < -5*board.TimerSkew:
		// A caller's clock was ahead. Left alone, the list would not grow old for as long.
		var batch store.Batch
		arrival.At = r.now
		batch.Put(meta, arrival)
		return store.IgnoreConflict(r.config.Records.Commit(ctx, r.now, &batch))
	case age < first.Schedule.SilentAfter():
		return nil // While its caller is alive, a board is left to that caller.
	}
	tasks, err := boards.LastList(ctx, r.now, first)
	held := 0
	for i := range tasks {
		if tasks[i].ID != "" && tasks[i].Held() {
			held++
		}
	}
	if err != nil || held == 0 {
		return err
	}
	message := fmt.Sprintf("Its last list had %s under way. Whatever calls watch may have stopped. Please check on it.",
		ladder.Count(held, "task"))
	pass := &watch.Pass{Now: r.now, Board: first, ListAge: age, Unattended: true}
	pass.List.Tasks, pass.List.MorePages = tasks, arrival.Partial
	return r.pass(ctx, pass, func(b *board.Board, batch *store.Batch) error {
		if b != first {
			_, latest, err := boards.Arrival(ctx, r.now, b)
			if err != nil || latest.Version != meta.Version {
				return cmp.Or(err, errOutdated)
			}
		}
		b.RaiseNotice(board.WhyBoardSilent, arrival.At, message)
		pass.Notices = r.owedNotice(b)
		batch.Check(meta)
		return nil
	})
}
