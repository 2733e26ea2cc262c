package sweep

import (
	"context"
	"errors"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// maxSilentWait is the longest that a source's rate limit keeps a board unwatched without the person hearing of it.
const maxSilentWait = time.Hour

// errOutdated ends a sweep whose schedule or list was replaced while it worked.
var errOutdated = errors.New("sweep: the schedule or its list has changed")

// run is one sweep of one board.
type run struct {
	*Service
	now time.Time
	// timer is what will be stored when the sweep ends.
	timer board.Timer
	// lease is the timer as this sweep claimed it.
	lease store.Meta
	// pass is run once for what the sweep sees, and again if the account has slowed down. Its Wake outlasts both.
	pass watch.Pass
	// summary gathers what the sweep's commits did.
	summary Summary
}

// holdFor puts the next sweep off, if its schedule would have it sooner.
func (r *run) holdFor(wait time.Duration) {
	if until := r.now.Add(wait); until.After(nextSweep(r.now, &r.timer)) && wait > 0 {
		r.timer.HeldUntil = until
	}
}

// sweep claims a board's timer, sweeps the board as far as the budget allows, and sets the timer again.
func (s *Service) sweep(ctx context.Context, now time.Time, key store.Key) (Summary, error) {
	held, err := s.claim(ctx, now, key)
	if held == nil {
		return Summary{}, err
	}
	if held.unpaid > 0 {
		s.config.Boards.MeterKeeping(ctx, now, key.Account(), held.Board, held.unpaid)
	}
	if held.Paused {
		return Summary{}, nil
	}
	r := &run{Service: s, now: now, timer: held.Timer, lease: held.meta}
	r.timer.Failures = held.failures
	r.pass = watch.Pass{Now: now, Unattended: true}
	ration, err := r.takeTurn(ctx, held)
	if s.deleted(ctx, now, key.Account(), err) {
		return Summary{}, nil
	}
	if !held.early {
		r.holdFor(ration.Wait)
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
	return r.summary, errors.Join(err, r.release(ctx, held))
}

// takeTurn sweeps the board unless the budget forbids it, and returns what that says of the next sweep.
func (r *run) takeTurn(ctx context.Context, held *claimed) (accounts.Ration, error) {
	people, account := r.config.Accounts, held.caller.Account
	ration, err := people.RationSweep(ctx, r.now, account)
	if ration.Skip {
		r.timer.LastSweep = held.lastSweep
	}
	if err != nil || ration.Skip && !ration.Tell {
		return ration, err
	}
	if ration.Wait > 0 {
		held.caller.RefusedUntil = r.now
	}
	b, err := r.config.Boards.Load(ctx, r.now, held.caller, held.Board)
	if err == nil && !ration.Skip {
		r.config.Lookout.expect(b, nextSweep(r.now, &r.timer))
		err = r.visit(ctx, b)
	}
	// If the payment fails, the bill's closing tries again.
	if err == nil && ration.Wait == 0 && people.PaySweep(ctx, r.now, account) == nil {
		ration, err = people.RationSweep(ctx, r.now, account)
	}
	if err == nil && ration.Tell {
		err = r.tellSlowed(ctx, b)
	}
	return ration, err
}

// deleted reports whether a sweep ended with err because its account is gone. Nothing more may then be stored for it.
func (s *Service) deleted(ctx context.Context, now time.Time, account string, err error) bool {
	if errors.Is(err, errOutdated) {
		_, _, err = s.config.Accounts.Fresh(ctx, now, account)
	}
	return fault.Is(err, fault.Unauthorized)
}

// visit looks at a board, and runs a pass on whatever there is to act on.
func (r *run) visit(ctx context.Context, b *board.Board) error {
	if !scheduled(b, r.timer.Schedule) {
		return errOutdated
	}
	look := r.lookAtSource
	switch {
	case r.timer.HeldUntil.After(r.now):
		look = r.lookAtNotice // It woke for the person's hours, and may not read yet.
	case b.KeepsList():
		look = r.lookAtLastList
	}
	sight, err := look(ctx, b)
	if err != nil || sight == nil {
		return err
	}
	return r.act(ctx, b, *sight)
}

// scheduled reports whether a board is still to be swept under the schedule of this id.
func scheduled(b *board.Board, id string) bool {
	return b.Schedule != nil && b.Schedule.ID == id && b.Caller.Plan == tool.Pro
}

// act runs a pass on a sight, for as long as the board's schedule stands.
func (r *run) act(ctx context.Context, first *board.Board, sight watch.Sight) error {
	r.pass.Board, r.pass.Sight = first, sight
	r.pass.Confirm = func(b *board.Board, batch *store.Batch) error {
		switch {
		case !scheduled(b, r.timer.Schedule):
			return errOutdated
		case sight.Confirm == nil:
			return nil
		}
		return sight.Confirm(b, batch)
	}
	result, err := r.config.Watch.Run(ctx, &r.pass)
	if err == nil {
		r.summary.addResult(first.Name, result)
	}
	return err
}

// tellSlowed tells the person that the account's sweeps have slowed down. The step commits with the
// account's note of it, so that of all the account's boards only one tells them.
func (r *run) tellSlowed(ctx context.Context, first *board.Board) error {
	return r.act(ctx, first, watch.Sight{Confirm: func(b *board.Board, batch *store.Batch) error {
		r.pass.Notices = nil
		if at := r.config.Deliveries.Ways(r.now, b, &b.Schedule.Settings).NextAsk(); !at.Equal(r.now) {
			r.pass.WakeAt(at)
			return nil
		}
		if first, err := r.config.Accounts.NoteTold(ctx, r.now, batch, b.Caller.Account); !first {
			return err
		}
		r.pass.Notices = []board.Step{{
			Action: ladder.AskPerson, Why: board.WhySweepsSlowed,
			Message: "This account has spent its daily budget, so its calls are refused and its boards are swept less often than scheduled. " +
				"The usage tool says when it has room again. Then call less often, raise every_minutes, or mend sources that are slow.",
		}}
		return nil
	}})
}
