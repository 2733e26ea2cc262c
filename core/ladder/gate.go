package ladder

import (
	"maps"
	"slices"
	"time"

	"handoffwatch/core/task"
)

// GateVerdict is what a gate made of a task's work.
type GateVerdict struct {
	Passed bool
	// NeedsReview marks a refusal that a person may overrule. It counts as no failure.
	NeedsReview bool
	// Vacuous marks a pass that checked nothing. It changes nothing.
	Vacuous bool
	// Findings say what was wrong, a short line each. Messages name the first few.
	Findings []string
}

// Gate is what is remembered of a task's latest verdict, and of how the task was closed.
type Gate struct {
	// At is the time of the verdict. Zero means none, or one from the first release.
	At          time.Time `json:"at,omitzero"`
	NeedsReview bool      `json:"needs_review,omitzero"`
	Findings    string    `json:"findings,omitzero"`
	// ClosedAt is when the task was first seen finished or missing, since it was last open or judged.
	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Missing says that it was never seen finished: it left the list.
	Missing bool `json:"missing,omitzero"`
	// Owed says that it was closed without passing, while Assignee held it. It is then judged even when it is not listed.
	Owed     bool   `json:"owed,omitzero"`
	Assignee string `json:"assignee,omitzero"`
	// Doubtful says that the whole list left with it, which is more often a broken export than finished work.
	Doubtful bool `json:"doubtful,omitzero"`
}

// gate returns a record's Gate, which it makes if there is none.
func (r *Record) gate() *Gate {
	if r.Gate == nil {
		r.Gate = &Gate{}
	}
	return r.Gate
}

// verified reports whether the latest verdict was a pass.
func (r *Record) verified() bool { return r.Passed && r.Refusals == 0 }

func (r *Record) needsReview() bool { return r.Gate != nil && r.Gate.NeedsReview }

// Verdict notes that a task's work passed a gate or was refused. It is the short form of Judged.
func (m Memory) Verdict(id string, passed bool, now time.Time) Memory {
	return m.Judged(id, GateVerdict{Passed: passed}, now)
}

// Judged notes a gate's verdict on a task. Only the latest counts. Refusals count as failures until one passes.
func (m Memory) Judged(id string, verdict GateVerdict, now time.Time) Memory {
	if verdict.Passed && verdict.Vacuous {
		return m
	}
	return m.amend(id, now, func(record *Record) {
		gate := record.gate()
		gate.At, gate.NeedsReview, gate.Findings = now.UTC(), false, ""
		record.Passed = verdict.Passed
		if verdict.Passed {
			record.Refusals = 0
			return
		}
		gate.NeedsReview, gate.Findings = verdict.NeedsReview, firstFindings(verdict.Findings)
		if !verdict.NeedsReview {
			record.Refusals++
		}
	})
}

func firstFindings(findings []string) string {
	const named, length = 3, 120
	shown := slices.Clone(findings)
	for i := range min(len(shown), named) {
		shown[i] = quote(shown[i], length)
	}
	return List(shown, named)
}

// unverified spares tasks that were already done when first seen: nobody promised to verify those.
func (r *rules) unverified(n *node) bool {
	if !r.policy.RequireVerification || n.Status != task.Done || n.record.verified() || n.isTurn() {
		return false
	}
	return n.gone || n.record.Unfinished || n.record.Trouble.State != ""
}

// followVerdict notes when a task is closed, and voids a verdict from before it was reopened.
func (r *rules) followVerdict(n *node) {
	record := &n.record
	switch {
	case n.gone || n.Status == task.Unknown || record.Gate != nil && r.precedes(record.Gate.ClosedAt):
		return
	case !n.finished():
		record.Unfinished = record.Unfinished || r.policy.RequireVerification && !n.isTurn()
		record.reopen(n.own)
		return
	case n.Status == task.Cancelled:
		record.Unfinished = false
	}
	owed := r.unverified(n)
	if record.Passed || record.Gate != nil || owed {
		gate := record.gate()
		if gate.ClosedAt.IsZero() || gate.ClosedAt.Before(gate.At) {
			gate.ClosedAt = r.now
		}
		gate.Missing, gate.Owed, gate.Doubtful, gate.Assignee = false, owed, false, ""
		if owed {
			gate.Assignee = n.Assignee
		}
	}
}

// reopen is for a task that is seen unfinished. If it was closed, then it was reopened at its own time at the latest.
func (r *Record) reopen(own time.Time) {
	gate := r.Gate
	if gate == nil || gate.ClosedAt.IsZero() {
		return
	}
	judgedSince := gate.At.After(gate.ClosedAt) && !gate.At.Before(own)
	onlyMissed := gate.Missing && !own.After(gate.ClosedAt)
	if !judgedSince && !onlyMissed {
		r.Passed, gate.NeedsReview = false, false
	}
	*gate = Gate{At: gate.At, NeedsReview: gate.NeedsReview, Findings: gate.Findings}
	if *gate == (Gate{}) {
		r.Gate = nil
	}
}

// noteDepartures remembers the tasks that left the list with no pass, since most lists drop what is done.
func noteDepartures(r *rules, roster *rosterDiff, absent map[string]*Record) {
	if roster.partial || roster.outdated {
		return
	}
	leave := func(record *Record, assignee string, owed bool) {
		gate := record.gate()
		if gate.ClosedAt.IsZero() {
			gate.ClosedAt, gate.Missing = r.now, true
		}
		if owed {
			gate.Owed, gate.Assignee, gate.Doubtful = true, assignee, roster.unfamiliar && len(roster.missing) > 1
		}
	}
	for _, left := range roster.missing {
		record := absent[left.id]
		atWork := left.was.Status == task.InProgress || left.was.Status == task.NeedReview
		switch {
		case record == nil, r.inRestingPlan(left.id):
		case record.verified():
			leave(record, "", false)
		case r.policy.RequireVerification && record.Unfinished && atWork && !record.handedOn():
			leave(record, left.was.Assignee, true)
		}
	}
}

// spareNodes is how many tasks relistUnverified may add to the list.
func (r *rules) spareNodes(memory Memory) int {
	if !r.policy.RequireVerification {
		return 0
	}
	return len(memory.Tasks)
}

// relistUnverified moves the tasks that left unverified back into the list, as done.
func relistUnverified(r *rules, l *list, absent map[string]*Record) {
	if !r.policy.RequireVerification {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(absent)) {
		record := absent[id]
		gate := record.Gate
		if gate == nil || !gate.Owed || gate.Doubtful && r.within(gate.ClosedAt, r.policy.Stall) {
			continue
		}
		row := &task.Task{ID: id, Status: task.Done, Assignee: gate.Assignee, UpdatedAt: gate.ClosedAt}
		if record.Ladder != nil {
			row.Title = record.Ladder.Title
		}
		// A pass ends it, with one more turn in the list so that its recovery is noted.
		gate.Owed = !record.verified()
		if gate.Owed || record.Trouble.State != "" {
			n := l.add(row)
			n.record, n.gone = *record, true
			delete(absent, id)
		}
	}
}
