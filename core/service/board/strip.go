package board

import (
	"strings"
	"time"

	"handoffwatch/core/ladder"
)

const (
	// StripSlot is the time that one letter of a Strip stands for.
	StripSlot = 10 * time.Minute
	// StripSlots of them reach from midday back to the evening before.
	StripSlots = 96
)

// The letters of a Strip. Where two fall into one slot, the later in stripRanks shows.
const (
	stripNothing = '.'
	stripIdle    = 'i'
	stripPrompt  = 'p'
	stripWork    = 'w'
	stripStall   = 's'
	stripRanks   = ".ipws"
)

// Strip is how the last hours went for a session or a board, small enough to ride along in its record.
type Strip struct {
	// End is the number of the last slot, counted from 1970.
	End     int64  `json:"end"`
	Letters string `json:"letters"`
}

func slotOf(moment time.Time) int64 { return moment.Unix() / int64(StripSlot/time.Second) }

// endingAt returns all the slots up to one.
func (s Strip) endingAt(end int64) []byte {
	letters := []byte(strings.Repeat(string(stripNothing), StripSlots))
	for i := range letters {
		if at := int64(len(s.Letters)-StripSlots+i) + end - s.End; at >= 0 && at < int64(len(s.Letters)) {
			letters[i] = s.Letters[at]
		}
	}
	return letters
}

// painted has a letter from one moment to another, and ends there.
func (s Strip) painted(letter byte, from, to time.Time) Strip {
	end := slotOf(to)
	letters := s.endingAt(end)
	for i := max(slotOf(from)-end+StripSlots-1, 0); i < StripSlots; i++ {
		if strings.IndexByte(stripRanks, letter) > strings.IndexByte(stripRanks, letters[i]) {
			letters[i] = letter
		}
	}
	if shown := strings.TrimLeft(string(letters), string(stripNothing)); shown != "" {
		return Strip{End: end, Letters: shown}
	}
	return Strip{}
}

// stripUntil is the session's Strip if it has stayed as it last said, up to a moment.
func (s *Session) stripUntil(moment time.Time) Strip {
	switch s.State {
	case ladder.AgentWorking:
		silent := s.At.Add(ladder.DefaultPolicy().Stall)
		if moment.Before(silent) {
			return s.Strip.painted(stripWork, s.At, moment)
		}
		return s.Strip.painted(stripWork, s.At, silent).painted(stripStall, silent, moment)
	case ladder.AgentIdle:
		return s.Strip.painted(stripIdle, s.At, moment)
	case ladder.AgentNeedsPerson:
		return s.Strip.painted(stripPrompt, s.At, moment)
	case ladder.AgentErrored, ladder.AgentLimited, ladder.AgentLooping:
		return s.Strip.painted(stripStall, s.At, moment)
	default:
		return s.Strip
	}
}

// Night returns a letter for each slot up to now: w for work, s for a stall, p for a prompt, i for idle, and a dot for nothing.
func (s *Session) Night(now time.Time) string { return string(s.stripUntil(now).endingAt(slotOf(now))) }

// stripUntil is the board's Strip if its tasks have stayed as they were last seen, up to a moment.
func (r *Record) stripUntil(moment time.Time) Strip {
	seen := &r.Snapshot
	switch {
	case seen.Counts.Stalled+seen.Counts.Failing > 0:
		return r.History.Strip.painted(stripStall, seen.AsOf, moment)
	case seen.Counts.OK > 0:
		return r.History.Strip.painted(stripWork, seen.AsOf, moment)
	default:
		return r.History.Strip
	}
}

// Night is Session.Night for a board's tasks: s while any was stuck, else w while any was on track.
func (r *Record) Night(now time.Time) string { return string(r.stripUntil(now).endingAt(slotOf(now))) }
