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
	n.At, n.Lost = now, false
	message := fmt.Sprintf("Board %s is not being watched. %s", b.Name, n.Message)
	if n.Why == board.WhyBoardSilent {
		message = fmt.Sprintf("Board %s has sent no task list for %s. %s", b.Name, ladder.Span(now.Sub(n.Since)), n.Message)
	}
	return []board.Step{{Action: ladder.AskPerson, Why: n.Why, Message: message}}, time.Time{}
}

// notices is the events of a change whose only steps are about no task.
func notices(now time.Time, b *board.Board, steps []board.Step) *board.Entry {
	entry := board.NewEntry(now, b.Name)
	entry.Sweep = true
	entry.Steps = steps
	return entry
}

// tell sends the steps that a change takes about no task, if the board's schedule still stands.
func (r *run) tell(ctx context.Context, first *board.Board, change func(*board.Board, *store.Batch) ([]board.Step, error)) error {
	sent, err := r.config.Deliveries.Update(ctx, r.now, first, func(b *board.Board, batch *store.Batch) (*board.Entry, *board.Settings, error) {
		if !scheduled(b, r.timer.Schedule) {
			return nil, nil, errOutdated
		}
		steps, err := change(b, batch)
		return notices(r.now, b, steps), &b.Schedule.Settings, err
	})
	r.summary.addResult(first.Name, &watch.Result{Warnings: delivery.Misses(sent)})
	return err
}

// owedNotice returns the step that tells the person of the board's Notice, if that is due, and else wakes the sweep for it.
func (r *run) owedNotice(b *board.Board) []board.Step {
	steps, later := r.announce(r.now, b, &b.Schedule.Settings)
	r.wakeAt(later)
	return steps
}

// tellSlowed tells the person that the account's sweeps have slowed down. The step commits with the
// balance's Told, so that of all the account's boards only one tells them.
func (r *run) tellSlowed(ctx context.Context, first *board.Board) error {
	defer r.turns.take(first.Caller.Account)()
	return r.tell(ctx, first, func(b *board.Board, batch *store.Batch) ([]board.Step, error) {
		if at := r.nextAsk(r.now, b, &b.Schedule.Settings); !at.Equal(r.now) {
			r.wakeAt(at)
			return nil, nil
		}
		balance, err := r.balance(ctx, r.now, b.Caller.Account)
		if err != nil || balance.Told {
			return nil, err
		}
		balance.Told = true
		balance.Put(batch)
		return []board.Step{{
			Action: ladder.AskPerson, Why: board.WhySweepsSlowed,
			Message: "This account's sweeps cost more than its allowance, so all of its boards are now swept less often than scheduled. " +
				"To catch up, raise every_minutes, remove schedules, or mend sources that are slow. The usage tool shows what is left.",
		}}, nil
	})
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
	_, err = s.config.Deliveries.Update(ctx, now, first, func(b *board.Board, _ *store.Batch) (*board.Entry, *board.Settings, error) {
		settings := given.Over(&b.Record)
		b.RaiseNotice(board.WhySourceDown, since, message)
		var steps []board.Step
		if b.Caller.Plan == tool.Pro {
			steps, _ = s.announce(now, b, &settings) // Outside the person's hours, a later call tells them.
		}
		return notices(now, b, steps), &settings, nil
	})
	return err
}
