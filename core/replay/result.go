package replay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

// maxLongest is how many stalls a Result names.
const maxLongest = 5

// Result is what watch would have done.
type Result struct {
	// Versions counts the skipped ones too. FirstSkip says why the first of those could not be read.
	Versions        int         `json:"versions"`
	SkippedVersions int         `json:"skipped_versions"`
	FirstSkip       string      `json:"first_skip,omitzero"`
	Format          string      `json:"format"`
	From            time.Time   `json:"from"`
	To              time.Time   `json:"to"`
	Totals          Totals      `json:"totals"`
	Steps           []Step      `json:"steps"`
	Days            []Day       `json:"days"`
	LongestStalls   []Stall     `json:"longest_stalls"`
	StallTimes      []StallTime `json:"stall_times"`
	QuietSpells     int         `json:"quiet_spells"`
	// SuggestedStallMinutes is zero where there are too few quiet spells to tell.
	SuggestedStallMinutes int `json:"suggested_stall_minutes,omitzero"`
}

// Totals counts troubles that began, steps, and troubles that ended well.
type Totals struct {
	Stalled int `json:"stalled"`
	Failing int `json:"failing"`
	board.StepCounts
	Recovered int `json:"recovered"`
}

// Step is one step up a ladder.
type Step struct {
	At     time.Time     `json:"at"`
	TaskID string        `json:"task_id"`
	Action ladder.Action `json:"action"`
	To     string        `json:"to,omitzero"`
	Reason ladder.Reason `json:"reason"`
	Why    ladder.Why    `json:"why,omitzero"`
}

// Day is a day with steps.
type Day struct {
	Date string `json:"date"`
	board.StepCounts
	// Messages counts the calls that asked the person anything: one call's questions go out together.
	Messages int `json:"messages"`
}

// Stall is a run of calls that all found one task stalled or failing.
type Stall struct {
	TaskID   string        `json:"task_id"`
	Title    string        `json:"title,omitzero"`
	Assignee string        `json:"assignee,omitzero"`
	Reason   ladder.Reason `json:"reason"`
	From     time.Time     `json:"from"`
	To       time.Time     `json:"to"`
	// Ongoing says that the last call still found it.
	Ongoing bool `json:"ongoing"`
}

// StallTime is what one stall time would have done.
type StallTime struct {
	StallMinutes float64 `json:"stall_minutes"`
	board.StepCounts
}

func (t *Totals) add(outcome *ladder.Outcome) {
	for _, change := range outcome.Changes {
		switch {
		case change.Kind == ladder.Recovered && !change.Cancelled:
			t.Recovered++
		case change.Kind == ladder.Opened && change.State == ladder.Stalled:
			t.Stalled++
		case change.Kind == ladder.Opened:
			t.Failing++
		}
	}
	for _, step := range outcome.Steps() {
		*board.KindOf(step.Action).In(&t.StepCounts)++
	}
}

// log is the detail of one player's calls.
type log struct {
	zone  *time.Location
	steps []Step
	days  []Day
	// open holds the stalls that the last call found, and ended the longest of the others.
	open  map[string]*Stall
	ended []Stall
}

func newLog(zone *time.Location) *log { return &log{zone: zone, open: map[string]*Stall{}} }

func (l *log) add(outcome *ladder.Outcome, now time.Time) {
	for i := range outcome.Findings {
		f := &outcome.Findings[i]
		if l.open[f.ID] == nil {
			l.open[f.ID] = &Stall{TaskID: f.ID, Title: f.Title, Assignee: f.Assignee, Reason: f.Reason, From: now}
		}
		l.open[f.ID].To = now
	}
	for id, stall := range l.open {
		if stall.To.Before(now) {
			stall.To = now
			l.ended = longest(append(l.ended, *stall))
			delete(l.open, id)
		}
	}
	if len(outcome.Steps()) == 0 {
		return
	}
	for _, f := range outcome.Steps() {
		// The copies let go of the row that the id and the name were cut from.
		l.steps = append(l.steps, Step{now, strings.Clone(f.ID), f.Action, strings.Clone(f.To), f.Reason, f.Why})
	}
	date := now.In(l.zone).Format(time.DateOnly)
	if len(l.days) == 0 || l.days[len(l.days)-1].Date != date {
		l.days = append(l.days, Day{Date: date})
	}
	var call Totals
	call.add(outcome)
	day := &l.days[len(l.days)-1]
	day.Add(call.StepCounts)
	day.Messages += min(call.Asked, 1)
}

func (l *log) longestStalls() []Stall {
	all := slices.Clone(l.ended)
	for _, stall := range l.open {
		stall.Ongoing = true
		all = append(all, *stall)
	}
	return longest(all)
}

func longest(stalls []Stall) []Stall {
	slices.SortFunc(stalls, func(a, b Stall) int {
		return cmp.Or(cmp.Compare(b.To.Sub(b.From), a.To.Sub(a.From)), a.From.Compare(b.From), strings.Compare(a.TaskID, b.TaskID))
	})
	return stalls[:min(len(stalls), maxLongest)]
}
