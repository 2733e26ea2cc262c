package board

import "time"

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
			byCaller[steps[i].TaskID] = steps[i].Via == 0
		}
	}
	b.History.ByCaller = nil
	for i := range b.Snapshot.Findings {
		if id := b.Snapshot.Findings[i].ID; byCaller[id] {
			b.History.ByCaller = append(b.History.ByCaller, id)
		}
	}
}
