package board

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
)

const (
	shownFindings = 20
	shownWarnings = 3
)

// Snapshot is how a board looked when it last changed, or on the first call of the day.
type Snapshot struct {
	// AsOf is zero for a board that was never watched.
	AsOf     time.Time        `json:"as_of"`
	Counts   ladder.Counts    `json:"counts"`
	Findings []ladder.Finding `json:"findings,omitempty"`
	Warnings []fault.Field    `json:"warnings,omitempty"`
	// Format is the tracker whose rows the list had.
	Format string `json:"format,omitzero"`
	// Nudges is how many the ladder had room for.
	Nudges int `json:"nudges"`
	// Digest stands for all findings, whatever their order and idle times.
	Digest []byte `json:"digest"`
}

// Show makes an outcome the board's snapshot, and reports whether it did. It does not if only the clock has moved.
func (b *Board) Show(now time.Time, outcome *ladder.Outcome, warnings []fault.Field, nudges int) bool {
	digest, old := digestOf(outcome.Findings), &b.Snapshot
	sameDay := !old.AsOf.Before(now.Truncate(24 * time.Hour))
	if sameDay && old.Counts == outcome.Counts && old.Nudges == nudges && slices.Equal(old.Digest, digest) && !b.Changed() {
		return false
	}
	findings := slices.Clone(outcome.Findings[:min(len(outcome.Findings), shownFindings)])
	for i := range findings {
		// A call goes to one party, and a reader of the board is not that one.
		findings[i].Call, findings[i].PendingCall, findings[i].Handover = nil, nil, ""
	}
	b.History.Strip = b.stripUntil(now)
	b.Snapshot = Snapshot{
		AsOf: now.Truncate(time.Second), Counts: outcome.Counts, Findings: findings,
		Warnings: slices.Clone(warnings[:min(len(warnings), shownWarnings)]), Nudges: nudges, Digest: digest,
	}
	return true
}

func digestOf(findings []ladder.Finding) []byte {
	var sum uint64
	hash := fnv.New64a()
	for i := range findings {
		found := &findings[i]
		hash.Reset()
		_, _ = io.WriteString(hash, found.ID+"\x00"+found.Title+"\x00"+found.Assignee+"\x00"+string(found.Reason)) // A hash takes every write.
		sum += hash.Sum64()
	}
	return binary.BigEndian.AppendUint64(nil, sum)
}

// TitleOf returns a task's title if the task is among the findings, or "".
func (s *Snapshot) TitleOf(id string) string {
	for i := range s.Findings {
		if s.Findings[i].ID == id {
			return s.Findings[i].Title
		}
	}
	return ""
}
