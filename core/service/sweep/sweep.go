package sweep

import (
	"context"
	"errors"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/sweep/allowance"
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
	now  time.Time
	bill *bill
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
	r.pass = watch.Pass{Now: now, Unattended: true}
	b, err := s.config.Boards.Load(ctx, now, held.caller, held.Board)
	if err == nil {
		s.config.Lookout.expect(b, nextSweep(now, &r.timer))
		err = r.visit(ctx, b)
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
// balance's Told, so that of all the account's boards only one tells them.
func (r *run) tellSlowed(ctx context.Context, first *board.Board) error {
	defer r.turns.take(first.Caller.Account)()
	return r.act(ctx, first, watch.Sight{Confirm: func(b *board.Board, batch *store.Batch) error {
		r.pass.Notices = nil
		if at := r.config.Deliveries.Ways(r.now, b, &b.Schedule.Settings).NextAsk(); !at.Equal(r.now) {
			r.pass.WakeAt(at)
			return nil
		}
		balance, err := r.balance(ctx, r.now, b.Caller.Account)
		if err != nil || balance.Told {
			return err
		}
		balance.Told = true
		balance.Put(batch)
		r.pass.Notices = []board.Step{{
			Action: ladder.AskPerson, Why: board.WhySweepsSlowed,
			Message: "This account's sweeps cost more than its allowance, so all of its boards are now swept less often than scheduled. " +
				"To catch up, raise every_minutes, remove schedules, or mend sources that are slow. The usage tool shows what is left.",
		}}
		return nil
	}})
}
