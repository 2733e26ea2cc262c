package replay

import (
	"math"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

const (
	// MinSpells is the fewest quiet spells from which a stall time is suggested.
	MinSpells = 20
	// Covered is the percentage of them that the suggestion covers.
	Covered = 95
)

// spells measures how long held tasks were quiet before they moved again.
type spells struct {
	// hours are the agents' own. Time outside them is not idle time.
	hours ladder.Hours
	// quiet holds the tasks that the stall time applied to in the last version.
	quiet   map[string]sighting
	lengths []time.Duration
}

type sighting struct {
	since    time.Time
	status   task.Status
	assignee string
}

// note takes the next version, which was committed at now.
func (s *spells) note(tasks []task.Task, now time.Time) {
	unfinished, hasWorkingChild := map[string]bool{}, map[string]bool{}
	for i := range tasks {
		if t := &tasks[i]; !t.Status.Finished() {
			unfinished[t.ID] = true
			hasWorkingChild[t.Parent] = hasWorkingChild[t.Parent] || t.Held()
		}
	}
	quiet := make(map[string]sighting, len(s.quiet))
	for i := range tasks {
		t := &tasks[i]
		last, wasQuiet := s.quiet[t.ID]
		seen := sighting{t.UpdatedAt, t.Status, t.Assignee}
		// A row with no usable time moves when its status or holder does.
		if t.UpdatedAt.IsZero() || t.UpdatedAt.After(now) {
			seen.since = now
			if wasQuiet && last.status == t.Status && last.assignee == t.Assignee {
				seen.since = last.since
			}
		}
		if wasQuiet && seen.since.After(last.since) {
			s.lengths = append(s.lengths, s.hours.Between(last.since, seen.since))
		}
		if !t.Held() || t.Unreadable || t.Status != task.Open && t.Status != task.InProgress {
			continue
		}
		blocked := t.Waits || slices.ContainsFunc(t.BlockedBy, func(id string) bool { return unfinished[id] })
		if !blocked && !hasWorkingChild[t.ID] && !t.DeferUntil.After(now) {
			quiet[t.ID] = seen
		}
	}
	s.quiet = quiet
}

// suggestion is the nearest-rank percentile of the spells in whole minutes, or zero where they are too few.
func (s *spells) suggestion() int {
	if len(s.lengths) < MinSpells {
		return 0
	}
	slices.Sort(s.lengths)
	rank := (len(s.lengths)*Covered + 99) / 100
	return max(int(math.Ceil(s.lengths[rank-1].Minutes())), 1)
}
