package board

import (
	"slices"
	"time"

	"handoffwatch/core/ladder"
)

// keptRevives is how many of a night's revives the page can mark.
const keptRevives = 30

// History is what a board's record holds for its totals and its page.
type History struct {
	// Kept is false on a record that the first release wrote last, which kept no totals.
	Kept bool `json:"kept"`
	// OldUntil is when the first release last changed the board. Its log up to then must be migrated.
	OldUntil time.Time `json:"old_until,omitzero"`
	// ListDigest stands for the day and the last Sighting on it.
	ListDigest uint32 `json:"holders,omitzero"`
	// ByCaller lists the shown findings whose last step had no route, and was handed to the caller.
	ByCaller []string `json:"by_caller,omitempty"`
	// Strip is how its tasks did up to the Snapshot, and Revives are the latest of the same hours.
	Strip   Strip    `json:"strip,omitzero"`
	Revives []Revive `json:"revives,omitempty"`
}

// Revive is when a session was revived.
type Revive struct {
	At      time.Time `json:"at"`
	Session string    `json:"session,omitzero"`
}

// noteRevives brings History.Revives up to date.
func (b *Board) noteRevives(entry *Entry) {
	for i := range entry.Steps {
		if step := &entry.Steps[i]; step.Action == ladder.Revive {
			recent := slices.DeleteFunc(slices.Clone(b.History.Revives), func(r Revive) bool { return entry.At.Sub(r.At) > StripSlots*StripSlot })
			recent = append(recent, Revive{At: entry.At.Truncate(time.Second), Session: step.Session})
			b.History.Revives = recent[max(len(recent)-keptRevives, 0):]
		}
	}
}

// start takes over a record that is new, or that the first release wrote.
func (h *History) start(snapshot *Snapshot) {
	if !h.Kept {
		*h = History{Kept: true, OldUntil: snapshot.AsOf}
	}
}

// noteCarriers brings History.ByCaller up to date.
func (b *Board) noteCarriers(steps []Step) {
	if len(steps) == 0 {
		return
	}
	byCaller := map[string]bool{}
	for _, id := range b.History.ByCaller {
		byCaller[id] = true
	}
	for i := range steps {
		if kind := KindOf(steps[i].Action); kind != nil && kind.Action == steps[i].Action {
			byCaller[steps[i].TaskID] = steps[i].Via == 0 && !steps[i].StartsProcess()
		}
	}
	b.History.ByCaller = nil
	for i := range b.Snapshot.Findings {
		if id := b.Snapshot.Findings[i].ID; byCaller[id] {
			b.History.ByCaller = append(b.History.ByCaller, id)
		}
	}
}
