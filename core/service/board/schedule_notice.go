package board

import (
	"time"

	"handoffwatch/core/ladder"
)

// Notice is trouble with a board as a whole. It stands for as long as the trouble does, whether or not the person can be told.
type Notice struct {
	Why ladder.Why `json:"why"`
	// At is when the person was told. Zero means not yet: there is no route, or it is outside their hours.
	At time.Time `json:"at,omitzero"`
	// Lost says that it never arrived.
	Lost bool `json:"lost,omitzero"`
	// Since is when the trouble began, and Message its cause. The first release stored neither.
	Since   time.Time `json:"since,omitzero"`
	Message string    `json:"message,omitzero"`
}

// Why the person is told something that is about no task. WhySweepsSlowed is about the account, and
// WhyWatchDown about the store or deployment itself, so no board keeps those.
const (
	WhySourceDown   ladder.Why = "source_down"
	WhyBoardSilent  ladder.Why = "board_silent"
	WhySweepsSlowed ladder.Why = "sweeps_slowed"
	WhyWatchDown    ladder.Why = "watch_down"
)

// RaiseNotice starts a Notice, unless one of this kind stands. Its Message is always the present cause.
func (b *Board) RaiseNotice(why ladder.Why, since time.Time, message string) {
	if b.Notice.Why != why {
		b.Notice = Notice{Why: why}
	}
	if b.Notice.Message == "" {
		b.Notice.Since = since
	}
	b.Notice.Message = message
}

// EndNotice forgets the board's Notice if it has this cause.
func (b *Board) EndNotice(why ladder.Why) {
	if b.Notice.Why == why {
		b.Notice = Notice{}
	}
}

// NoticeStands reports whether a notice that was given at a time is still worth delivering.
func (b *Board) NoticeStands(why ladder.Why, at time.Time) bool {
	switch why {
	case WhySweepsSlowed:
		return b.Schedule != nil
	case ladder.WhyFleetDown:
		return b.Memory.Outage.Down() && b.Memory.Outage.Told.Equal(at)
	default:
		return b.Notice.At.Equal(at)
	}
}
