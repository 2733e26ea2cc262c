package dispatch

import (
	"testing"
	"time"
)

var now = time.Date(2047, 3, 2, 12, 0, 0, 0, time.UTC)

func window(name string, used float64, resetsIn time.Duration) Window {
	return Window{Name: name, UsedPct: used, ResetsAt: now.Add(resetsIn)}
}

func TestBudget(t *testing.T) {
	full := window("five_hour", 100, time.Hour)
	for name, c := range map[string]struct {
		age      time.Duration
		usage    []Window
		want     Budget
		pauseFor time.Duration
	}{
		"no windows":            {0, nil, BudgetOK, 0},
		"just under":            {0, []Window{window("five_hour", 79.9, time.Hour), window("seven_day", 94.9, time.Hour)}, BudgetOK, 0},
		"at 80":                 {0, []Window{window("five_hour", 80, time.Hour)}, BudgetPause, time.Hour},
		"the week at 95":        {0, []Window{window("seven_day", 95, time.Hour)}, BudgetPause, time.Hour},
		"resets right now":      {0, []Window{window("five_hour", 100, 0)}, BudgetOK, 0},
		"its own higher limit":  {0, []Window{{"five_hour", 90, full.ResetsAt, new(91.0)}}, BudgetOK, 0},
		"its own limit of zero": {0, []Window{{"seven_day", 0, full.ResetsAt, new(0.0)}}, BudgetPause, time.Hour},
		"the latest full one": {0, []Window{window("day", 81, 2*time.Hour), full, window("seven_day", 90, 99*time.Hour)},
			BudgetPause, 2 * time.Hour},
		"a part of a second": {0, []Window{window("day", 81, time.Millisecond)}, BudgetPause, time.Second},
		"ten minutes old":    {MaxAge, []Window{full}, BudgetPause, time.Hour},
		"older":              {MaxAge + time.Millisecond, []Window{full}, BudgetStale, 0},
		"from the future":    {-time.Millisecond, []Window{full}, BudgetStale, 0},
	} {
		got := Check(now, Request{Usage: c.usage, MeasuredAt: now.Add(-c.age)})
		var until time.Time
		if c.pauseFor > 0 {
			until = now.Add(c.pauseFor)
		}
		if got.Budget != c.want || got.Allow == (c.want == BudgetPause) || !got.PausedUntil.Equal(until) ||
			(len(got.Findings) == 0) != (c.want == BudgetOK) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTier(t *testing.T) {
	tiers := &Bindings{Judgment: "opus", Routing: "claude-sonnet-4-5", Mechanical: "haiku"}
	for _, c := range []struct {
		model string
		tier  Tier
		tiers *Bindings
		want  Fit
	}{
		{"claude-opus-4-1", Judgment, tiers, FitOK},
		{"claude-opus-4-1", Mechanical, tiers, FitOK},
		{"opus", Judgment, tiers, FitOK},
		{"claude-sonnet-4-5", Routing, tiers, FitOK},
		{"claude-sonnet-4-5", Judgment, tiers, FitBelow},
		{"claude-3-haiku", Routing, tiers, FitBelow},
		{"claude-sonnet-4", Mechanical, tiers, FitUnbound},
		{"claude-opusx-4", Mechanical, tiers, FitUnbound},
		{"opus-mini", Mechanical, tiers, FitUnbound},
		{"a--b", Mechanical, &Bindings{}, FitUnbound},
		{"claude-opus-4", Judgment, &Bindings{Judgment: "opus", Mechanical: "opus"}, FitOK},
		{"", Judgment, tiers, FitUnknown},
		{"claude-3-haiku", "", tiers, FitUnknown},
		{"claude-3-haiku", Judgment, nil, FitUnknown},
	} {
		// The usage is stale, which must not excuse the model.
		got := Check(now, Request{Model: c.model, Tier: c.tier, Tiers: c.tiers})
		if got.Tier != c.want || got.Allow != (c.want == FitOK || c.want == FitUnknown) {
			t.Errorf("%s at %s: %+v", c.model, c.tier, got)
		}
	}
}
