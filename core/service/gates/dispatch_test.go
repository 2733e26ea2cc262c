package gates

import (
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/dispatch"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

var reset = env.Start.Add(2 * time.Hour)

func usage(usedPct float64, measuredAt time.Time) object {
	return object{"agent": "@Ada", "measured_at": measuredAt,
		"usage": []object{{"window": "five_hour", "used_pct": usedPct, "resets_at": reset}}}
}

func TestASupervisorRecordsOnlyChangesOfBudget(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		f := newFixture(t, items)
		for i, step := range []struct {
			used    float64
			age     time.Duration
			until   time.Time
			commits int32
		}{
			{10, 0, time.Time{}, 0},
			{105, 0, reset, 1},
			{90, 0, reset, 1},
			{10, 11 * time.Minute, reset, 1}, // Stale.
			{10, 5 * time.Minute, reset, 1},  // Measured before the pause was.
			{10, 0, time.Time{}, 2},
		} {
			f.now = f.now.Add(time.Minute)
			call[Dispatch](f, "check_dispatch", usage(step.used, f.now.Add(-step.age)))
			account, _, err := f.accounts.Fresh(t.Context(), f.now, f.caller.Account)
			f.must(err)
			if !account.Paused["ada"].Equal(step.until) || f.items.commits.Load() != step.commits {
				t.Fatalf("step %d: paused %v after %d commits", i, account.Paused, f.items.commits.Load())
			}
		}
	})
}

func TestWorkersAndStrangersAreJudgedButNotRecorded(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	f.signIn(accounts.KeyRequest{Role: tool.Worker})
	for _, f.caller = range []tool.Caller{f.caller, {Role: tool.Supervisor}} {
		got := call[Dispatch](f, "check_dispatch", usage(80, f.now))
		if got.Allow || got.Budget != dispatch.BudgetPause || len(got.Warnings) != 1 || f.items.commits.Load() != 0 {
			t.Errorf("%+v after %d commits", got, f.items.commits.Load())
		}
	}
}

func TestABudgetThatCannotBeStoredIsAnError(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	f.items.beforeCommit = storeDown
	f.refuses("check_dispatch", usage(80, f.now), fault.Unavailable)
}

func TestCheckDispatchReadsItsArguments(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	got := call[Dispatch](f, "check_dispatch", object{"usage": []object{}, "measured_at": f.now,
		"model": "claude-haiku-4", "tier": "Routing", "tiers": object{"Mechanical": "haiku"}})
	if got.Allow || got.Tier != dispatch.FitBelow {
		t.Errorf("%+v", got)
	}
	f.refuses("check_dispatch", object{"agent": "@", "usage": []object{{"used_pct": -1, "resets_at": "soon", "pause_at_pct": 101}},
		"tier": "top", "tiers": object{"judgement": "opus"}},
		fault.Invalid, "agent", "measured_at", "usage[0].window", "usage[0].used_pct", "usage[0].resets_at", "usage[0].pause_at_pct",
		"tier", "tiers.judgement")
}
