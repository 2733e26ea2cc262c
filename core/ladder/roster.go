package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
)

const (
	// churnTurns within a day make a task churning.
	churnTurns = 6
	// maxRosterBytes bounds the ids and names of a Roster. Tasks past it are judged without a last list.
	maxRosterBytes = 128 << 10
	// sampleSize is how many ids of other tasks are kept to recognise the list by.
	sampleSize = 32
)

// Holding is the tasks that had one assignee and one status in the last list.
// Grouped like this, a healthy task costs the memory little more than its id.
type Holding struct {
	Assignee string      `json:"assignee,omitzero"`
	Status   task.Status `json:"status"`
	IDs      []string    `json:"ids"`
}

func sameHolding(a, b Holding) bool {
	return a.Assignee == b.Assignee && a.Status == b.Status && slices.Equal(a.IDs, b.IDs)
}

// assignee returns the holder of a task in the last list, as written.
func (m Memory) assignee(id string) (name string, listed bool) {
	for _, holding := range m.Roster {
		if slices.Contains(holding.IDs, id) {
			return holding.Assignee, true
		}
	}
	return "", false
}

// Knows reports whether a task was held in the last list or has a record. A task in the backlog may have neither.
func (m Memory) Knows(id string) bool {
	_, recorded := m.Tasks[id]
	_, listed := m.assignee(id)
	return recorded || listed
}

// missing is a task of the last roster that is not in this list.
type missing struct {
	id  string
	was *Holding
}

// rosterDiff is how a list differs from the last roster.
type rosterDiff struct {
	now     time.Time
	missing []missing
	// unfamiliar says that the two share no id. partial is Policy.Partial.
	unfamiliar, partial bool
	// outdated says that a later call has changed the roster. Two racing callers would otherwise turn a task back and forth.
	outdated bool
}

// compareRoster gives each task its place in the last list, and warns of a list that looks like another board's.
func compareRoster(r *rules, l *list, before *Memory, warn *warnings) rosterDiff {
	diff := rosterDiff{now: r.now, partial: r.policy.Partial, outdated: r.precedes(before.RosterAt)}
	known, shared := len(before.Sample), slices.ContainsFunc(before.Sample, l.has)
	for i := range before.Roster {
		holding := &before.Roster[i]
		known += len(holding.IDs)
		for _, id := range holding.IDs {
			if n := l.byID[id]; n != nil {
				n.was, shared = holding, true
			} else {
				diff.missing = append(diff.missing, missing{id, holding})
			}
		}
	}
	diff.unfamiliar = known > 0 && !shared
	switch {
	case diff.partial || r.policy.NoTracker || !diff.unfamiliar && len(l.nodes) > 0 || !before.climbing(r.now):
	case len(l.nodes) == 0:
		warn.add("tasks", "is empty, although tasks of this board were in trouble. "+
			"If they are not all finished, check the export: a task that is not listed is not watched.")
	default:
		warn.add("tasks", "shares no id with this board's last list, in which tasks were in trouble. "+
			"If two trackers use one board name, give each its own board; otherwise check the export.")
	}
	return diff
}

// has reports whether the caller listed a task.
func (l *list) has(id string) bool { return l.byID[id] != nil && !l.byID[id].gone }

// climbing reports whether any ladder has begun.
func (m Memory) climbing(now time.Time) bool {
	for _, record := range m.Tasks {
		if record.Ladder.begun() && !record.expired(now) {
			return true
		}
	}
	return false
}

func (n *node) status() task.Status { return cmp.Or(n.Status, task.Open) }

// turned reports whether a task was passed on, put back or sent back since the last list.
func (n *node) turned() bool {
	if n.was == nil || n.unreadable() {
		return false
	}
	from, to := n.was.Status, n.status()
	if n.was.Assignee != n.Assignee && n.holder != "" {
		if last := task.NameKey(n.was.Assignee); last != "" && last != n.holder {
			return true
		}
	}
	return from == task.InProgress && to == task.Open || from == task.NeedReview && (to == task.Open || to == task.InProgress)
}

// countTurns keeps each task's latest turns of the last day.
func countTurns(at clock, l *list, roster *rosterDiff) {
	for n := range l.all {
		turns := n.record.Turns
		if n.turned() && !roster.outdated {
			turns = append(turns, at.now)
		}
		for len(turns) > 0 && (n.finished() || len(turns) > churnTurns || !at.within(turns[0], day)) {
			turns = turns[1:]
		}
		n.record.Turns = turns
	}
}

// holding returns where a task belongs in the next roster, and false if it needs no place there.
func (n *node) holding() (assignee string, status task.Status, held bool) {
	if n.unreadable() && n.was != nil && !n.finished() {
		return n.was.Assignee, n.was.Status, true
	}
	return n.Assignee, n.status(), !n.unreadable() && (n.Held() || n.Status == task.NeedReview)
}

// rosterCanWait reports whether a memory from before there were rosters can get its first one with its next
// write, so that an upgrade alone rewrites no board. It can while every held task has a ladder, which notes its holder.
func rosterCanWait(l *list, memory *Memory) bool {
	if !memory.RosterAt.IsZero() {
		return false
	}
	for n := range l.all {
		if _, _, held := n.holding(); held && !n.record.Ladder.begun() {
			return false
		}
	}
	return true
}

// update keeps the old roster where nothing differs, so that a quiet call neither allocates nor writes.
func (d *rosterDiff) update(l *list, next *Memory) {
	changed := len(d.missing) > 0 && !d.partial
	for n := range l.all {
		assignee, status, held := n.holding()
		if held != (n.was != nil) || held && (assignee != n.was.Assignee || status != n.was.Status) {
			changed = true
			break
		}
	}
	if changed && !d.outdated {
		if roster := d.newRoster(l); !slices.EqualFunc(roster, next.Roster, sameHolding) {
			next.Roster, next.RosterAt = roster, d.now
		}
	}
	if len(next.Roster) == 0 && len(next.Tasks) == 0 {
		next.RosterAt = time.Time{}
	}
	if !d.partial {
		next.Sample = newSample(l, next, d.now)
	}
}

func (d *rosterDiff) newRoster(l *list) []Holding {
	type entry struct {
		status       task.Status
		assignee, id string
	}
	var entries []entry
	for n := range l.all {
		if assignee, status, held := n.holding(); held {
			entries = append(entries, entry{status, assignee, n.ID})
		}
	}
	if d.partial {
		for _, absent := range d.missing {
			entries = append(entries, entry{absent.was.Status, absent.was.Assignee, absent.id})
		}
	}
	// By the alphabet, the open tasks come last, and so are the first to be cut.
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.status, b.status), strings.Compare(a.assignee, b.assignee), strings.Compare(a.id, b.id))
	})
	const idOverhead, holdingOverhead = 3, 50
	var roster []Holding
	size := 0
	for i, e := range entries {
		if size > maxRosterBytes {
			break
		}
		if i == 0 || e.status != entries[i-1].status || e.assignee != entries[i-1].assignee {
			roster = append(roster, Holding{Assignee: e.assignee, Status: e.status})
			size += len(e.assignee) + holdingOverhead
		}
		last := &roster[len(roster)-1]
		last.IDs = append(last.IDs, e.id)
		size += len(e.id) + idOverhead
	}
	return roster
}

// newSample keeps the sampled ids that are still listed and adds others, so that the order of a list changes nothing.
func newSample(l *list, memory *Memory, now time.Time) []string {
	if !memory.climbing(now) {
		return nil
	}
	sample := slices.DeleteFunc(slices.Clone(memory.Sample), func(id string) bool { return !l.has(id) })
	for n := range l.all {
		if len(sample) >= sampleSize {
			break
		}
		if !n.gone && !n.Held() && !slices.Contains(sample, n.ID) {
			sample = append(sample, n.ID)
		}
	}
	return sample
}
