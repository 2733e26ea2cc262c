// Package dispatch decides whether work may be given to an agent now: whether it
// has budget left, and whether its model is strong enough. It is pure.
package dispatch

import (
	"fmt"
	"time"

	"handoffwatch/core/args"
)

const (
	// MaxAge is how old a measurement may be and still count.
	MaxAge = 10 * time.Minute
	// DefaultLimit is the percentage at which a window pauses work.
	DefaultLimit = 80
	// SevenDayLimit is higher, since a pause of that window can last for days.
	SevenDayLimit = 95
)

// Budget is the verdict on an agent's usage.
type Budget string

// The budgets. Only BudgetPause blocks: a broken meter must not stop a team.
const (
	BudgetOK    Budget = "OK"
	BudgetPause Budget = "PAUSE"
	BudgetStale Budget = "STALE"
)

// Window is the use of one rate-limit window.
type Window struct {
	Name string `json:"window" arg:"required,name" doc:"The window's name, such as five_hour or seven_day."`
	// UsedPct may be above 100 because meters do overshoot, and that must pause, not fail.
	UsedPct    float64   `json:"used_pct" arg:"required,max=1000" doc:"How much of it is used, in percent."`
	ResetsAt   time.Time `json:"resets_at" arg:"required" doc:"When it resets, with a zone."`
	PauseAtPct *float64  `json:"pause_at_pct" arg:"max=100" doc:"The percentage at which to pause: by default 80, or 95 for seven_day."`
}

func (w Window) limit() float64 {
	switch {
	case w.PauseAtPct != nil:
		return *w.PauseAtPct
	case args.Fold(w.Name) == "sevenday":
		return SevenDayLimit
	default:
		return DefaultLimit
	}
}

func (d *Decision) judgeBudget(now, measuredAt time.Time, usage []Window) {
	switch {
	case measuredAt.After(now):
		d.Budget = BudgetStale
		d.explain("measured_in_future", false, "The usage is dated in the future, so it was not judged.")
		return
	case now.Sub(measuredAt) > MaxAge:
		d.Budget = BudgetStale
		d.explain("measured_long_ago", false, fmt.Sprintf("The usage is more than %g minutes old, so it was not judged.", MaxAge.Minutes()))
		return
	}
	d.Budget = BudgetOK
	for _, window := range usage {
		if !window.ResetsAt.After(now) || window.UsedPct < window.limit() {
			continue
		}
		// Rounding up keeps a pause from ending before its window does.
		reset := window.ResetsAt.Add(time.Second - 1).Truncate(time.Second).UTC()
		if reset.Year() > 9999 {
			reset = reset.Add(-time.Second) // JSON has no later time.
		}
		d.Budget = BudgetPause
		if reset.After(d.PausedUntil) {
			d.PausedUntil = reset
		}
		d.explain("window_at_limit", true, fmt.Sprintf("The %s window is at %g%%, and its limit is %g%%. It resets at %s.",
			window.Name, window.UsedPct, window.limit(), reset.Format(time.RFC3339)))
	}
}
