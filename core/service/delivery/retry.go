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
	p, err := s.load(ctx, now, key)
	if err != nil || p.meta.Due.IsZero() || p.meta.Due.After(now) && p.meta.Due.Sub(now) <= LongestWait {
		return board.Delivery{}, err
	}
	b, err := s.subject(ctx, p)
	if err != nil {
		return board.Delivery{}, err
	}
	way, known := pushers[p.Channel]
	switch {
	case !known:
		return board.Delivery{}, store.Damaged(key, errors.New("it names no channel that sends"))
	case s.Command.has(key):
		return board.Delivery{}, nil // An attempt is under way, which drops what is no longer wanted.
	case b != nil && !p.stillWanted(b) && p.tellsOfOutage():
		// An outage that comes back soon is the same one, so it must learn that its notice never arrived.
		p.end(board.Dropped)
		return p.Delivery, s.recordFailed(ctx, p)
	case b == nil || !p.stillWanted(b):
		p.end(board.Dropped)
		if err := s.save(ctx, p); err != nil {
			return board.Delivery{}, store.IgnoreConflict(err)
		}
		return p.Delivery, nil
	case b.Caller.Plan != tool.Pro:
		// A question outlasts the loss of Pro, so its ladder must learn that it never arrived.
		p.end(board.Dropped)
		return p.Delivery, s.recordFailed(ctx, p)
	case !way.ready(s, p):
		return board.Delivery{}, nil // It is left to a process that is.
	}
	opens := p.opens(b)
	p.meta.Due = now.Add(lease)
	if opens.After(now) {
		p.meta.Due = opens
	}
	if err := s.save(ctx, p); err != nil || opens.After(now) {
		return board.Delivery{}, store.IgnoreConflict(err)
	}
	attempts := p.Attempts
	if err = way.send(ctx, s, p); err == nil && p.Attempts == attempts {
		return board.Delivery{}, nil // Its outcome is not known yet.
	}
	return p.Delivery, err
}

func (s *Service) load(ctx context.Context, now time.Time, key store.Key) (p *parcel, err error) {
	p = &parcel{now: now}
	p.meta, err = s.Records.Load(ctx, now, key, &p.Delivery)
	p.Upgrade()
	return p, err
}

// subject reads a delivery's entry into it, and returns its board. That is nil if the account or the entry is gone.
func (s *Service) subject(ctx context.Context, p *parcel) (*board.Board, error) {
	account, now := p.meta.Account(), p.now
	// Retries are rare, and a stale plan or secret would drop or spoil one.
	caller, _, err := s.Accounts.Fresh(ctx, now, account)
	if fault.Is(err, fault.Unauthorized) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entry board.Entry
	id, _ := board.SplitLogKey(p.meta.Key)
	if meta, err := s.Records.Load(ctx, now, board.EntryKey(account, id), &entry); err != nil || !meta.Found() {
		return nil, err
	}
	if slices.ContainsFunc(p.Steps, func(index int) bool { return index < 0 || index >= len(entry.Steps) }) {
		return nil, store.Damaged(p.meta.Key, errors.New("it names a step that its entry lacks"))
	}
	b, err := s.Boards.Load(ctx, now, caller, entry.Board)
	if err != nil {
		return nil, err
	}
	p.caller, p.entry = b.Caller, &entry
	return b, s.findSubscriber(ctx, p, b)
}

// stillWanted reports whether any step that has not arrived still matters.
func (p *parcel) stillWanted(b *board.Board) bool {
	return slices.ContainsFunc(p.Steps, func(index int) bool { return p.Owes(index) && b.Stands(&p.entry.Steps[index], p.entry.At) })
}

func (p *parcel) tellsOfOutage() bool {
	return slices.ContainsFunc(p.Steps, func(index int) bool { return p.Owes(index) && p.entry.Steps[index].Why == ladder.WhyFleetDown })
}

// opens returns when a retry may be made: a question waits for the person's hours, as a new one would.
func (p *parcel) opens(b *board.Board) time.Time {
	asks := func(index int) bool { return p.entry.Steps[index].IsQuestion() && p.Owes(index) }
	if !slices.ContainsFunc(p.Steps, asks) {
		return p.now
	}
	var settings board.Settings
	if !p.entry.Sweep {
		settings = b.LastSettings
	}
	settings = settings.OnBoard(&b.Record)
	return settings.Policy().PersonHours.Opens(p.now)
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
		err = errors.Join(err, store.Retry(ctx, func() error {
			p, err := s.load(ctx, now, key)
			if err != nil || p.Status != board.Retrying {
				return err
			}
			p.end(board.Dropped)
			return s.save(ctx, p)
		}))
	}
	return err
}
