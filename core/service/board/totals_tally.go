package board

import "time"

// Tally is what a board's record holds for its totals and its page.
type Tally struct {
	// Kept is false on a record that the first release wrote last, which kept no totals.
	Kept bool `json:"kept"`
	// OldUntil is when the first release last changed the board. Its log up to then must be migrated.
	OldUntil time.Time `json:"old_until,omitzero"`
	// Holders is a digest of the day and of who held which task and which were in trouble, as the totals last saw them.
	Holders uint32 `json:"holders,omitzero"`
	// ByCaller lists the shown findings whose last step had no route, and was handed to the caller.
	ByCaller []string `json:"by_caller,omitempty"`

	// unsaved is not nil when this call's list has changed Holders.
	unsaved *sighting
}

// sighting is what a fresh list adds to its day's totals.
type sighting struct {
	// before holds the troubles that were going on when the list came, and present all that it shows.
	before, present []lasting
}

// lasting is a fact that goes on: an agent holds a task, or a task is stalled or failing.
type lasting struct {
	fact          Fact
	taskID, agent string
}

// start takes over a record that is new, or that the first release wrote.
func (t *Tally) start(snapshot *Snapshot) {
	if !t.Kept {
		*t = Tally{Kept: true, OldUntil: snapshot.AsOf}
	}
}
