package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// shortRun is enough histories for everything in expected to occur.
const shortRun = 400

var (
	histories  = flag.Int("histories", shortRun, "how many histories to run")
	firstSeed  = flag.Uint64("first", 1, "the seed of the first history")
	oneSeed    = flag.Uint64("seed", 0, "replay only this seed, and print each of its steps")
	onlyNights = flag.Bool("nights", false, "of those histories, run only the nights")
	onSQLite   = flag.Bool("sqlite", false, "run on SQLite, which takes several times as long")
)

func TestMain(m *testing.M) {
	// The live heap is tiny, so the default would collect many times in each history.
	debug.SetGCPercent(1000)
	m.Run()
}

// expected names all that a run must have met to mean anything.
func expected() []string {
	names := []string{
		"post throttled", "post gone", "an event delivered twice", "a second copy", "a dry run", "a pending_call", "a call over the quota",
		"a step from an old list", "a step compared with the free plan", "a step compared with the pro plan",
		"an ordered nudge", "a give that waited for a pass", "a question about a further prompt",
		"an outage of the fleet", "a tenth open offer", "an hourly try", "a resume that cannot start", "a resume that the person ordered",
		"a session that was got going",
	}
	each := func(prefix string, endings ...string) {
		for _, ending := range endings {
			names = append(names, prefix+" "+ending)
		}
	}
	for _, kind := range []string{"get", "commit", "add", "due", postStep, readStep} {
		each(kind, string(fine), string(refused), string(replyLost), string(diesBefore), string(diesAfter))
	}
	each("get", string(throttled))
	each("commit", string(throttled))
	each("add", string(throttled))
	each("due", string(throttled))
	each("query", string(fine))
	each("operation", "watch", "snooze", "schedule", "forget", "plan", "tick", "work", "run due", "check_in", "answer")
	each("an answer", "of mine", "of give", "of nudge", "of snooze", "of ignore", "by link", "that was repeated")
	each("a message shown as", "inbox", "delivered", "dropped")
	each("reason", "busy_no_progress", "holder_gone", "errored", "looping", "limited", "work_left")
	each("a revive by", "wake", "resume", "launch")
	each("lost a race for a", "board", "timer", "log", "arrival")
	each("step", "nudge", "reassign", "ask_person", "revive", "would_nudge", "would_reassign", "would_ask_person")
	each("why", "reminder", "not_picked_up", "no_assignee", "dependency_cycle", "dead_end", "review_overdue", "no_progress", "no_backup",
		"unreachable", "source_down", "board_silent", "churning", "held_by_person", "needs_person", "revives_spent", "fleet_down")
	each("shown as", "delivered", "failed", "dropped", "caller")
	each("a successor", "is done", "stalls", "is cancelled")
	for _, c := range slices.Concat(healthy, troubled, checkingIn) {
		each("a task", c.name)
	}
	for _, kind := range slices.Concat(soundShifts, failingShifts) {
		each("a session", kind.name)
	}
	for _, kind := range setups {
		names = append(names, string(kind))
	}
	return names
}

func TestHistories(t *testing.T) {
	first, count, how := *firstSeed, *histories, run{onSQLite: *onSQLite, onlyNights: *onlyNights}
	if *oneSeed != 0 {
		first, count = *oneSeed, 1
		how.traced, how.show = true, func(line string) { fmt.Println(line) }
	}
	seen, span := map[string]int{}, 0.0
	for seed := first; seed < first+uint64(count); seed++ {
		result := simulate(t, seed, how)
		for name, times := range result.seen {
			seen[name] += times
		}
		span += float64(result.span) / float64(24*time.Hour)
		if len(result.broken) > 0 {
			t.Errorf("seed %d broke %q: %s\n\treplay: go test ./core/app/simulation -run TestHistories -v -seed %d",
				seed, result.broken[0].rule, result.broken[0].detail, seed)
		}
	}
	t.Logf("%d histories, %.0f days in all", count, span)
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[name], name)
	}
	for _, name := range expected() {
		if seen[name] == 0 && count >= shortRun && !*onlyNights {
			t.Errorf("no history had this: %s", name)
		}
	}
}

// The second run is on SQLite, so this also shows that memoryStore changes no history.
func TestASeedReplaysExactly(t *testing.T) {
	traces := map[uint64]bool{}
	for seed := uint64(1); seed <= 40; seed++ {
		first, second := simulate(t, seed, run{traced: true}), simulate(t, seed, run{traced: true, onSQLite: true})
		if first.trace != second.trace || traces[first.trace] {
			t.Errorf("seed %d left the traces %x and %x, and those before it %v", seed, first.trace, second.trace, traces)
		}
		traces[first.trace] = true
	}
}
