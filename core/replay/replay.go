// Package replay plays a board's git history through the ladder. It needs no store, and writes and sends nothing.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// maxCalls bounds a replay. It is 57 years of half hours, or two years of minutes.
const maxCalls = 1_000_000

// otherStalls are the stall times that are played beside the one given.
var otherStalls = []time.Duration{30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour}

// Options are the rules of a replay.
type Options struct {
	Policy ladder.Policy
	// Reading says how versions are read. Its zone is also the one in which days are counted.
	Reading tracker.Options
	// Every is the time between two calls.
	Every time.Duration
	// Progress, if set, is told how many commits have been played.
	Progress func(done, total int)
}

// version is a parsed blob.
type version struct {
	tracker.Version
	commit
	deleted bool
	err     error
}

// Run plays a history.
func Run(ctx context.Context, h *History, o Options) (*Result, error) {
	first, last := h.commits[0].at, h.commits[len(h.commits)-1].at
	if last.Sub(first)/o.Every > maxCalls {
		return nil, fmt.Errorf("the commits run from %s to %s, which is more than the limit of %d calls; raise --every-minutes",
			first.Format(time.DateOnly), last.Format(time.DateOnly), maxCalls)
	}
	// Each call leaves garbage and little is kept, so the collector can run seldom, up to a limit on memory.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(160 << 20))
	// Reading runs ahead of playing, so that git, the parser and the ladder work at once.
	versions := make(chan version, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(versions)
		series := tracker.NewSeries(o.Reading)
		return h.each(ctx, func(b blob) error {
			next := version{commit: b.commit, deleted: b.deleted, err: b.err}
			if !b.deleted && b.err == nil {
				next.Version, next.err = series.Read(b.data, b.at)
			}
			versions <- next
			return nil
		})
	})
	g, done := newGame(o), 0
	for next := range versions {
		g.advance(next)
		done++
		if o.Progress != nil {
			o.Progress(done, len(h.commits))
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if g.result.Versions == g.result.SkippedVersions {
		return nil, fmt.Errorf("no version of %s can be read as a board: %s", h.Path, cmp.Or(g.result.FirstSkip, "git has none of them"))
	}
	return g.finish(), nil
}

// game is a replay under way.
type game struct {
	Options
	// players has one for each stall time. The first has the given one, and a log.
	players []*player
	// board is the last version that could be read. It is nil before the first, and while the file is deleted.
	board    *tracker.Version
	nextCall time.Time
	spells   spells
	result   Result
}

// player is the ladder under one policy.
type player struct {
	policy ladder.Policy
	memory ladder.Memory
	totals Totals
	log    *log
}

func newGame(o Options) *game {
	g := &game{Options: o, spells: spells{hours: o.Policy.AgentHours}}
	g.players = []*player{{policy: o.Policy, log: newLog(cmp.Or(o.Reading.Zone, time.UTC))}}
	for _, stall := range otherStalls {
		if stall != o.Policy.Stall {
			other := &player{policy: o.Policy}
			other.policy.Stall = stall
			g.players = append(g.players, other)
		}
	}
	return g
}

// advance makes the calls that came before a commit, and then takes its version.
func (g *game) advance(next version) {
	if g.result.From.IsZero() {
		g.result.From, g.nextCall = next.at, next.at
	}
	g.callUntil(next.at)
	g.result.To = next.at
	if next.deleted {
		g.board = nil
		return
	}
	g.result.Versions++
	if next.err != nil {
		g.result.SkippedVersions++
		g.result.FirstSkip = cmp.Or(g.result.FirstSkip, fmt.Sprintf("commit %.12s: %s", next.id, fault.From(next.err).Message))
		return
	}
	g.board, g.result.Format = &next.Version, next.Format
	g.spells.note(next.Tasks, next.at)
}

// callUntil makes each call that is due before end.
func (g *game) callUntil(end time.Time) {
	start := g.nextCall
	for g.nextCall.Before(end) {
		g.nextCall = g.nextCall.Add(g.Every)
	}
	if g.board == nil || g.nextCall.Equal(start) {
		return
	}
	tasks := g.relevant()
	var playing sync.WaitGroup
	for _, p := range g.players {
		playing.Go(func() {
			for now := start; now.Before(end); now = now.Add(g.Every) {
				p.call(activeToday(tasks, g.board.DayEnds, now), now)
			}
		})
	}
	playing.Wait()
}

// relevant leaves out the tasks that cannot change a step: on a board with a past, most are long finished.
func (g *game) relevant() []task.Task {
	remembered := map[string]bool{}
	for _, p := range g.players {
		for id, record := range p.memory.Tasks {
			// When a task was freed is kept while it is absent, and does not change.
			if record.Ladder != nil || len(record.Offers)+len(record.Turns) > 0 || record.Facts != (ladder.Facts{Freed: record.Freed}) {
				remembered[id] = true
			}
		}
	}
	for _, holding := range g.players[0].memory.Roster {
		for _, id := range holding.IDs {
			remembered[id] = true
		}
	}
	// A wait for one of these has an end that only a call can see.
	pending := map[string]bool{}
	for i := range g.board.Tasks {
		t := &g.board.Tasks[i]
		if !t.Status.Finished() || t.UpdatedAt.IsZero() {
			pending[t.ID] = true
		}
		// A child with no time gets that of the first call that sees it with its parent.
		if t.Parent != "" && t.UpdatedAt.IsZero() {
			remembered[t.Parent] = true
		}
	}
	isPending := func(id string) bool { return pending[id] }
	needed := tracker.Needed(g.board.Tasks, func(t *task.Task) bool {
		backlog := t.Status == task.Open && !t.Held() && t.Failures == 0 && !t.UpdatedAt.IsZero() &&
			!t.Waits && !slices.ContainsFunc(t.BlockedBy, isPending)
		return remembered[t.ID] || !t.Status.Finished() && (!backlog || g.Policy.RequireVerification)
	})
	tasks := make([]task.Task, 0, len(remembered))
	for i := range needed {
		if needed[i] {
			tasks = append(tasks, g.board.Tasks[i])
		}
	}
	return tasks
}

// activeToday keeps a task whose last activity is a bare date active until that day ends, as watch does.
func activeToday(tasks []task.Task, dayEnds map[string]time.Time, now time.Time) []task.Task {
	if len(dayEnds) == 0 {
		return tasks
	}
	tasks = slices.Clone(tasks)
	for i := range tasks {
		if end, ok := dayEnds[tasks[i].ID]; ok {
			tasks[i].UpdatedAt = slices.MinFunc([]time.Time{end, now}, time.Time.Compare)
		}
	}
	return tasks
}

func (p *player) call(tasks []task.Task, now time.Time) {
	outcome := ladder.Decide(tasks, p.memory, p.policy, now)
	p.memory = outcome.Memory
	p.totals.add(&outcome)
	if p.log != nil {
		p.log.add(&outcome, now)
	}
}

func (g *game) finish() *Result {
	g.callUntil(g.result.To.Add(time.Nanosecond))
	given, result := g.players[0], &g.result
	result.Totals, result.Steps, result.Days = given.totals, given.log.steps, given.log.days
	result.LongestStalls = given.log.longestStalls()
	for _, p := range g.players {
		result.StallTimes = append(result.StallTimes, StallTime{p.policy.Stall.Minutes(), p.totals.StepCounts})
	}
	slices.SortFunc(result.StallTimes, func(a, b StallTime) int { return cmp.Compare(a.StallMinutes, b.StallMinutes) })
	result.QuietSpells, result.SuggestedStallMinutes = len(g.spells.lengths), g.spells.suggestion()
	return result
}
