package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// LongestWait is the furthest ahead that a retry is ever put: a week for the person's hours, and a day to spare.
// A delivery that is due later than that was written by a wrong clock, and counts as due.
const LongestWait = 8 * 24 * time.Hour

// Retry attempts a delivery if it is due and nobody else claims it first.
// It returns the delivery as it then stands, or one with no Status if there was nothing to do.
func (s *Service) Retry(ctx context.Context, now time.Time, key store.Key) (board.Delivery, error) {
	var (
		pending leased
		err     error
	)
	pending.meta, err = s.Records.Load(ctx, now, key, &pending.Delivery)
	if err != nil || pending.meta.Due.IsZero() || pending.meta.Due.After(now) && pending.meta.Due.Sub(now) <= LongestWait {
		return board.Delivery{}, err
	}
	if s.Command != nil && s.Command.has(key) {
		return board.Delivery{}, nil
	}
	b, entry, err := s.subject(ctx, now, &pending)
	if err != nil {
		return board.Delivery{}, err
	}
	if b == nil || !pending.stillWanted(b, entry) {
		pending.end(board.Dropped)
		if err := s.save(ctx, now, &pending); err != nil {
			return board.Delivery{}, store.IgnoreConflict(err)
		}
		return pending.Delivery, nil
	}
	if pending.Kind == commandKind && !s.Command.serves(key.Account(), b.Name) {
		return board.Delivery{}, nil // It is left to the process that has the command.
	}
	opens := pending.opens(now, b, entry)
	pending.meta.Due = now.Add(lease)
	if opens.After(now) {
		pending.meta.Due = opens
	}
	if err := s.save(ctx, now, &pending); err != nil || opens.After(now) {
		return board.Delivery{}, store.IgnoreConflict(err)
	}
	err = s.dispatch(ctx, now, b.Caller, entry, &pending, false)
	if s.Command != nil && s.Command.has(key) {
		return board.Delivery{}, err // Its outcome is not known yet.
	}
	return pending.Delivery, err
}

// subject reads a delivery's board and entry. The board is nil if the account is gone or no longer on Pro.
func (s *Service) subject(ctx context.Context, now time.Time, pending *leased) (*board.Board, *board.Entry, error) {
	account := pending.meta.Account()
	// Retries are rare, and a stale plan or secret would drop or spoil one.
	caller, _, err := s.Accounts.Fresh(ctx, now, account)
	if fault.Is(err, fault.Unauthorized) || err == nil && caller.Plan != tool.Pro {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	var entry board.Entry
	id, _ := board.SplitLogKey(pending.meta.Key)
	if meta, err := s.Records.Load(ctx, now, board.EntryKey(account, id), &entry); err != nil || !meta.Found() {
		return nil, nil, err
	}
	if slices.ContainsFunc(pending.Steps, func(index int) bool { return index < 0 || index >= len(entry.Steps) }) {
		return nil, nil, store.Damaged(pending.meta.Key, errors.New("it names a step that its entry lacks"))
	}
	b, err := s.Boards.Load(ctx, now, caller, entry.Board)
	return b, &entry, err
}

// stillWanted reports whether any step that has not arrived still matters.
func (l *leased) stillWanted(b *board.Board, entry *board.Entry) bool {
	return slices.ContainsFunc(l.Steps, func(index int) bool { return l.Owes(index) && stands(b, entry, &entry.Steps[index]) })
}

// stands reports whether a step still belongs to its task's ladder, or to the board's notice.
func stands(b *board.Board, entry *board.Entry, step *board.Step) bool {
	if step.TaskID == "" {
		return b.NoticeStands(step.Why, entry.At)
	}
	return b.Memory.Stands(step.TaskID, entry.At)
}

// opens returns when a retry may be made: a question waits for the person's hours, as a new one would.
func (l *leased) opens(now time.Time, b *board.Board, entry *board.Entry) time.Time {
	asks := func(index int) bool {
		return entry.Steps[index].Action == ladder.AskPerson && l.Owes(index)
	}
	if !slices.ContainsFunc(l.Steps, asks) {
		return now
	}
	var settings board.Settings
	if !entry.Sweep {
		settings = b.LastSettings
	}
	settings = settings.Over(&b.Record)
	return settings.Policy().PersonHours.Opens(now)
}

// Waiting lists the pending deliveries of a board's latest entries: after an error, those that it could read.
// An older one is rarely still pending, and is dropped when it falls due.
func (s *Service) Waiting(ctx context.Context, now time.Time, account, name string) ([]store.Key, error) {
	const latestEntries = 10
	var keys []store.Key
	read := 0
	err := s.Boards.ReadLog(ctx, now, account, board.Span{Board: name}, func(logged *board.Logged) bool {
		for number, delivery := range logged.Deliveries {
			if delivery.Status == board.Retrying {
				keys = append(keys, board.DeliveryKey(account, logged.ID, number))
			}
		}
		read++
		return read < latestEntries
	})
	return keys, err
}

// Drop ends those of these deliveries that are still pending.
func (s *Service) Drop(ctx context.Context, now time.Time, keys []store.Key) (err error) {
	for _, key := range keys {
		err = errors.Join(err, store.Retry(ctx, func() (err error) {
			var pending leased
			if pending.meta, err = s.Records.Load(ctx, now, key, &pending.Delivery); err != nil || pending.Status != board.Retrying {
				return err
			}
			pending.end(board.Dropped)
			return s.save(ctx, now, &pending)
		}))
	}
	return err
}
