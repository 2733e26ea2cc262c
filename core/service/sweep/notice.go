package sweep

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// retellAfter spaces the attempts to tell a person whose route keeps failing.
const retellAfter = time.Hour

// nextAsk is the first moment from now at which the person can be told something. Zero means that nothing reaches them.
func (s *Service) nextAsk(now time.Time, b *board.Board, settings *board.Settings) time.Time {
	if !s.config.Deliveries.Ways(now, b, settings).Person() {
		return time.Time{}
	}
	return settings.Policy().PersonHours.Opens(now)
}

// announce returns the step that tells the person of the board's Notice, if one is owed, and notes it there.
// If it is owed outside their hours, it returns when those begin.
func (s *Service) announce(now time.Time, b *board.Board, settings *board.Settings) (steps []board.Step, later time.Time) {
	n := &b.Notice
	owed := n.At.IsZero() || n.Lost && now.Sub(n.At).Abs() >= retellAfter
	if n.Why == "" || !owed {
		return nil, time.Time{}
	}
	if at := s.nextAsk(now, b, settings); !at.Equal(now) {
		return nil, at
	}
	n.At, n.Lost, b.Dirty = now, false, true
	message := fmt.Sprintf("Board %s is not being watched. %s", b.Name, n.Message)
	if n.Why == board.WhyBoardSilent {
		message = fmt.Sprintf("Board %s has sent no task list for %s. %s", b.Name, ladder.Span(now.Sub(n.Since)), n.Message)
	}
	return []board.Step{{Action: ladder.AskPerson, Why: n.Why, Message: message}}, time.Time{}
}

// tell commits a board with steps that are about no task, and sends them. A clean board with no steps is left alone.
func (s *Service) tell(
	ctx context.Context, now time.Time, batch *store.Batch, b *board.Board, settings *board.Settings, steps []board.Step,
) (*watch.Result, error) {
	if !b.Dirty && len(steps) == 0 {
		return &watch.Result{}, nil
	}
	entry := board.NewEntry(now, b.Name)
	entry.Sweep = true
	entry.Steps = steps
	sent, err := s.config.Deliveries.Commit(ctx, batch, b, entry, settings)
	return &watch.Result{Warnings: delivery.Misses(entry, sent)}, err
}

// tellNotice tells the person of the board's Notice, where there is no list to judge.
func (r *run) tellNotice(ctx context.Context, b *board.Board) (*watch.Result, error) {
	steps, later := r.announce(r.now, b, &b.Schedule.Settings)
	r.wakeAt(later)
	return r.tell(ctx, r.now, &store.Batch{}, b, &b.Schedule.Settings, steps)
}

// tellSlowed tells the person that the account's sweeps have slowed down. The step commits with the
// balance's Told, so that of all the account's boards only one tells them.
func (r *run) tellSlowed(ctx context.Context, b *board.Board) (*watch.Result, error) {
	settings := &b.Schedule.Settings
	if at := r.nextAsk(r.now, b, settings); !at.Equal(r.now) {
		r.wakeAt(at)
		return &watch.Result{}, nil
	}
	defer r.turns.take(b.Caller.Account)()
	balance, err := r.balance(ctx, r.now, b.Caller.Account)
	if err != nil || balance.Told {
		return &watch.Result{}, err
	}
	var batch store.Batch
	balance.Told = true
	balance.Put(&batch)
	return r.tell(ctx, r.now, &batch, b, settings, []board.Step{{
		Action: ladder.AskPerson, Why: board.WhySweepsSlowed,
		Message: "This account's sweeps cost more than its allowance, so all of its boards are now swept less often than scheduled. " +
			"To catch up, raise every_minutes, remove schedules, or mend sources that are slow. The usage tool shows what is left.",
	}})
}

// Unreadable records that a caller who reads a board's list for itself could not, and tells the person once.
// message is safe to show. The caller's next watch ends the notice.
func (s *Service) Unreadable(
	ctx context.Context, now time.Time, caller tool.Caller, name string, given board.Settings, since time.Time, message string,
) error {
	first, err := s.config.Boards.Load(ctx, now, caller, name)
	if err != nil {
		return err
	}
	return s.config.Boards.Retry(ctx, now, first, func(b *board.Board) error {
		settings := given.Over(&b.Record)
		b.RaiseNotice(board.WhySourceDown, since, message)
		var steps []board.Step
		if b.Caller.Plan == tool.Pro {
			steps, _ = s.announce(now, b, &settings) // Outside the person's hours, a later call tells them.
		}
		_, err := s.tell(ctx, now, &store.Batch{}, b, &settings, steps)
		return err
	})
}
