package simulation

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
)

// maxOperations is far more than any sound history has. It ends one that a fault has sent round in circles.
const maxOperations = 4000

// world is one history: the service, all that is around it, and the record of what happened.
type world struct {
	*scheduler
	scenario
	ledger
	t       *testing.T
	weather *weather
	team    *team
	// night is nil unless the setup is upAtNight.
	night *night
	// items is the real store, with no step before it.
	items     store.Items
	plant     func(*app.Config)
	mislead   func(*watch.Machine)
	processes []*process
	// key is the team's, and crowdKey that of a free account which only spends its quota.
	key, crowdKey accounts.NewKey
	// quietFrom and quietUntil bound the time in which the team's caller makes no call.
	quietFrom, quietUntil time.Time
	nextTick, nextRound   time.Time
	// errands counts the changes of plan and schedule that have yet to succeed.
	errands int
}

// verdict is all that is kept of a history.
type verdict struct {
	broken []breach
	seen   map[string]int
	trace  uint64
	span   time.Duration
}

// run is how a history is run.
type run struct {
	// onSQLite uses the real store, and not memoryStore.
	onSQLite bool
	// onlyNights leaves out each history of another setup.
	onlyNights bool
	// until, if not empty, ends the history once that rule is broken.
	until rule
	// plant, if not nil, spoils each process.
	plant func(*app.Config)
	// mislead, if not nil, spoils what a night's machine reports.
	mislead func(*watch.Machine)
	// traced keeps a digest of every step, and show, if not nil, gets each as a line.
	traced bool
	show   func(string)
}

func simulate(t *testing.T, seed uint64, how run) (result verdict) {
	t.Helper()
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(t *testing.T) {
		s := &scheduler{rng: rand.New(rand.NewPCG(seed, 0)), now: env.Start, seen: map[string]int{}, print: how.show}
		s.jobs = make(chan func())
		defer close(s.jobs)
		if how.traced {
			s.trace = fnv.New64a()
		}
		w := &world{scheduler: s, scenario: drawScenario(s), ledger: newLedger(), t: t, items: &memoryStore{}}
		w.plant, w.mislead = how.plant, how.mislead
		if how.onlyNights && w.setup != upAtNight {
			return
		}
		if how.onSQLite {
			w.items = openSQLite(t)
		}
		w.note("%+v", w.scenario)
		w.populate()
		if w.setup == upAtNight {
			w.fall()
		} else {
			w.cast()
			w.direct()
		}
		deadline := w.weather.calm.Add(w.patience())
		cutOff := func() bool {
			return len(w.operations) >= maxOperations || how.until != "" && breaks(w.broken, how.until)
		}
		for w.running > 0 || w.now.Before(deadline) && !cutOff() && (w.weather.stormy() || !w.settled()) {
			w.next()
		}
		if len(w.operations) >= maxOperations {
			w.breach(comesToRest, "it was cut off after %d operations", len(w.operations))
		}
		w.judge()
		result = verdict{broken: w.broken, seen: w.seen, span: w.now.Sub(env.Start)}
		if how.traced {
			result.trace = w.trace.Sum64()
		}
	})
	return result
}

// openSQLite makes a store for one history, so that a seed replays alone as it ran among others.
// Durability is not what is tested here, so it goes in memory where the system has a place for that.
func openSQLite(t *testing.T) store.Items {
	dir, err := os.MkdirTemp("/dev/shm", "handoffwatch-simulation-") //nolint:usetesting // t.TempDir cannot choose the file system.
	if err != nil {
		dir = t.TempDir()
	}
	items, err := sqlite.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := items.Close(); err != nil {
			t.Error(err)
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return items
}

func (w *world) newProcess() *process {
	p := &process{skew: w.between(-maxSkew, maxSkew)}
	config := app.Config{
		Items: seams{w}, Sender: seams{w}, Source: seams{w}, Clock: func() time.Time { return w.now.Add(p.skew) },
		PublicURL: publicURL,
		Accounts:  accounts.Settings{Public: true, FreeLimit: new(w.freeLimit), ProLimit: new(roomyLimit), FreeBudget: new(freeBudget)},
	}
	if w.plant != nil {
		w.plant(&config)
	}
	p.app, p.items = app.New(config), config.Items
	return p
}

// bystander is a process outside the history: nothing delays or breaks it.
func (w *world) bystander(clock *time.Time) *app.App {
	delivered := func(context.Context, time.Time, webhook.Message) webhook.Outcome {
		return webhook.Outcome{Delivered: true}
	}
	return app.New(app.Config{Items: w.items, Sender: sendFunc(delivered), Source: seams{w}, Clock: func() time.Time { return *clock }})
}

func (w *world) populate() {
	w.seen[string(w.setup)]++
	w.weather = &weather{scheduler: w.scheduler, calm: w.now.Add(w.storm), rate: pick(w.scheduler, 0.005, 0.02, 0.04)}
	w.plan = w.weather.forecast
	w.onDeath = func(dead *process) { w.processes[slices.Index(w.processes, dead)] = w.newProcess() }
	w.processes = []*process{w.newProcess(), w.newProcess(), w.newProcess()}

	plan, operator := tool.Pro, w.bystander(&w.now)
	if w.setup == callersOnFree {
		plan = tool.Free
	}
	w.key, w.crowdKey = w.createKey(operator, "team", plan), w.createKey(operator, "crowd", tool.Free)
	w.plans = []planChange{{plan: plan}}

	w.team = &team{scheduler: w.scheduler, stall: w.rules.stall(), maxWait: minutes(w.rules.MaxWaitMinutes), pace: w.pace}
}

// cast begins the team's plots, and the outages of its receivers.
func (w *world) cast() {
	w.team.work(w.team.add(&plot{name: "works"}, ""))
	for range w.plots {
		cast := pick(w.scheduler, healthy, checkingIn, troubled, troubled, troubled)
		if w.healthy {
			cast = healthy
		}
		w.after(w.between(0, w.storm/4), func() { w.team.begin(pick(w.scheduler, cast...)) })
	}

	targets := []string{agentsURL + "ada", agentsURL + "bo", agentsURL + "di", agentsURL + "*", personURL, personURL, sourceURL}
	for range w.plots {
		trouble := pick(w.scheduler, refused, refused, replyLost, gone)
		w.addOutage(pick(w.scheduler, targets...), w.between(10*time.Minute, 8*time.Hour), trouble)
	}
	if w.hasSource() && w.chance(0.4) {
		w.addOutage(sourceURL, 4*w.pace, refused)
	}
}

func (w *world) createKey(operator *app.App, account string, plan tool.Plan) accounts.NewKey {
	key, err := operator.Accounts.CreateKey(w.t.Context(), w.now, accounts.KeyRequest{Account: account, Plan: plan})
	if err != nil {
		w.t.Fatal(err)
	}
	return key
}

// inStorm draws a wait from the history's start that ends before the calm.
func (w *world) inStorm() time.Duration { return w.between(0, w.weather.calm.Sub(w.now)) }

func (w *world) addOutage(target string, span time.Duration, trouble mishap) {
	from := w.now.Add(w.inStorm())
	w.weather.outages = append(w.weather.outages, outage{target, from, from.Add(min(span, w.weather.calm.Sub(from))), trouble})
}

// breach is a rule that a history broke.
type breach struct {
	rule   rule
	detail string
}

func breaks(broken []breach, wanted rule) bool {
	return slices.ContainsFunc(broken, func(b breach) bool { return b.rule == wanted })
}

func (w *world) breach(broken rule, format string, values ...any) {
	detail := w.now.Format("Jan 2 15:04:05: ") + fmt.Sprintf(format, values...)
	w.note("BROKEN: %s: %s", broken, detail)
	w.broken = append(w.broken, breach{broken, detail})
}
