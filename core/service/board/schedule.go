package board

import (
	"context"
	"time"

	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// TimerKind is the kind of a schedule's Timer.
const TimerKind = "timer"

// Schedule is what the schedule tool saved. It is part of the board's Record, so watch finds its defaults in the same read.
type Schedule struct {
	// ID is new each time it is saved, which tells a sweep under way that it is out of date.
	ID           string `json:"id"`
	EveryMinutes int    `json:"every_minutes"`
	// Paused says that it was saved only for its source and settings, and is not swept.
	Paused bool `json:"paused,omitzero"`
	// Source is nil where sweeps use the last list.
	Source             *spec.Source `json:"source,omitzero"`
	SilentAfterMinutes *float64     `json:"silent_after_minutes,omitzero"`
	Settings           Settings     `json:"settings"`
}

// SilentAfter is the age at which the last list means that its caller has gone quiet.
func (s *Schedule) SilentAfter() time.Duration {
	if s.SilentAfterMinutes != nil {
		return Minutes(*s.SilentAfterMinutes)
	}
	return max(2*s.Settings.Policy().Stall, time.Minute)
}

// Timer is the small record that every sweep writes. It is in the due index unless its account lost Pro.
// A Paused one is due once a day, only so that its board's keeping is charged.
type Timer struct {
	Board        string    `json:"board"`
	Schedule     string    `json:"schedule"`
	EveryMinutes int       `json:"every_minutes"`
	LastSweep    time.Time `json:"last_sweep,omitzero"`
	LastError    string    `json:"last_error,omitzero"`
	// Failures counts the reads of the source that failed in a row.
	Failures Failures `json:",embed"`
	// HeldUntil puts the next sweep off: for the source's rate limit, or for the account's budget.
	HeldUntil time.Time `json:"held_until,omitzero"`
	Paused    bool      `json:"paused,omitzero"`
}

// TimerKey names a board's Timer.
func TimerKey(account, name string) store.Key {
	return store.AccountKey(account, TimerKind, store.Digest(name))
}

// scheduleKeys names the records that a board has besides its own while it is scheduled.
func scheduleKeys(account, name string) []store.Key {
	arrival, list := listKeys(account, name)
	return []store.Key{TimerKey(account, name), arrival, list, pagesKey(account, name)}
}

// EachTimer calls visit with each Timer of an account.
func (s *Boards) EachTimer(ctx context.Context, now time.Time, account string, visit func(Timer, store.Meta) error) error {
	return s.records.Each(ctx, now, ofKind(account, TimerKind), func(item store.Item) (bool, error) {
		var timer Timer
		meta, err := s.records.Open(ctx, now, item, &timer)
		if err != nil {
			return false, err
		}
		return true, visit(timer, meta)
	})
}

// MeterKeeping counts the keeping of a scheduled board and its last list for a time. They never expire, so no write pays for that.
func (s *Boards) MeterKeeping(ctx context.Context, now time.Time, account, name string, span time.Duration) {
	_, list := listKeys(account, name)
	for _, kept := range []store.Key{key(account, name), list} {
		_, _ = s.records.Load(ctx, now, kept, nil) // The meter notes its size. One that cannot be read must not stop a sweep.
	}
	store.MeterKeeping(ctx, span)
}

// Unschedule removes a board's schedule, and adds the removal of its other records to a batch.
func (s *Boards) Unschedule(ctx context.Context, now time.Time, batch *store.Batch, board *Board) error {
	board.Schedule, board.Notice = nil, Notice{}
	return s.remove(ctx, now, batch, scheduleKeys(board.Caller.Account, board.Name)...)
}

// ShownSchedule is a schedule as callers see it, with its secrets masked.
type ShownSchedule struct {
	Board string `json:"board"`
	// EveryMinutes is zero for a schedule that was removed.
	EveryMinutes       int          `json:"every_minutes"`
	Source             *spec.Source `json:"source,omitzero"`
	SilentAfterMinutes float64      `json:"silent_after_minutes,omitzero"`
	Settings
	// Paused says that it was saved so, or that the account is not on Pro.
	Paused      bool      `json:"paused,omitzero"`
	NextSweepAt time.Time `json:"next_sweep_at,omitzero"`
}

// Shown returns the schedule of a board whose next sweep is at due.
func (s *Schedule) Shown(name string, plan tool.Plan, due time.Time) ShownSchedule {
	shown := ShownSchedule{Board: name, EveryMinutes: s.EveryMinutes, Settings: s.Settings.Masked(), Paused: s.Paused || plan != tool.Pro}
	if s.Source != nil {
		shown.Source = new(s.Source.Masked())
	} else {
		shown.SilentAfterMinutes = s.SilentAfter().Minutes()
	}
	if !shown.Paused {
		shown.NextSweepAt = due.UTC().Truncate(time.Second)
	}
	return shown
}
