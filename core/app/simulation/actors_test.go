package simulation

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
)

const forever = 100 * 365 * day

type object = map[string]any

// direct queues all that the history's people and machines set out to do.
func (w *world) direct() {
	if w.setup == lastList || w.setup == sourceRaced {
		w.quietFrom = w.now.Add(w.inStorm())
		w.quietUntil = w.quietFrom.Add(min(w.between(0, 5*w.rules.stall()), w.weather.calm.Sub(w.quietFrom)))
	}
	switch {
	case w.blackout && w.setup == lastList:
		w.quietUntil = w.now.Add(forever)
	case w.blackout:
		w.weather.outages = append(w.weather.outages, outage{sourceURL, w.weather.calm, w.now.Add(forever), refused})
	}
	if w.scheduled() {
		w.schedule(w.pace, func() {})
		if w.chance(0.2) {
			w.after(w.inStorm(), w.hurry)
		}
	}
	if w.freeLimit == crowdLimit {
		// Around midnight, so that the clocks disagree about the day.
		w.after(w.now.Truncate(day).Add(day-w.between(0, 2*maxSkew)).Sub(w.now), w.crowd)
	}
	w.round()
}

// round is the team's callers, who share a cron and so race. Other business falls among their calls.
func (w *world) round() {
	// Rounds start on the minute, as ticks do, so that callers race the sweeps too.
	w.after(w.pace, w.round)
	w.nextRound = w.now.Add(w.pace)
	for _, s := range w.team.speakers {
		for _, one := range s.sessions {
			w.after(w.soon(), func() { w.checkIn(s, one) })
		}
	}
	callers := 1
	if w.weather.stormy() {
		callers = pick(w.scheduler, 1, 2, 2, 3)
		w.meddle()
	}
	for range callers {
		w.after(w.soon(), w.watch)
	}
	if w.weather.stormy() && w.chance(0.15) {
		w.after(w.between(0, pick(w.scheduler, 5*time.Minute, w.pace)), w.watch)
	}
}

// soon is mostly within the time that a call takes.
func (w *world) soon() time.Duration {
	return w.between(0, pick(w.scheduler, 20*time.Millisecond, 100*time.Millisecond, 5*time.Second))
}

func (w *world) meddle() {
	if w.chance(0.15) {
		w.after(w.soon(), w.snooze)
	}
	w.unsettle(0.2)
}

// unsettle may forget the board, or take Pro away for a while.
func (w *world) unsettle(probability float64) {
	if !w.unsettled || !w.weather.stormy() || w.errands > 0 || !w.chance(probability) {
		return
	}
	if w.chance(0.3) {
		w.after(w.soon(), w.forget)
		return
	}
	w.errands++
	w.after(pick(w.scheduler, w.soon(), time.Minute), func() {
		w.setPlan(tool.Free, func() {
			w.after(w.between(time.Second, pick(w.scheduler, time.Minute, 20*time.Minute, 2*w.pace)), func() {
				w.setPlan(tool.Pro, func() { w.errands-- })
			})
		})
	})
}

func (w *world) operation(kind string) *operation {
	return &operation{kind: kind, process: pick(w.scheduler, w.processes...)}
}

// encode makes one JSON object of several.
func (w *world) encode(parts ...any) []byte {
	whole := object{}
	for _, part := range parts {
		if fields, plain := part.(object); plain {
			maps.Copy(whole, fields)
			continue
		}
		text, err := json.Marshal(part)
		if err = errors.Join(err, json.Unmarshal(text, &whole)); err != nil {
			w.t.Fatal(err)
		}
	}
	text, err := json.Marshal(whole, json.Deterministic(true))
	if err != nil {
		w.t.Fatal(err)
	}
	return text
}

// call makes the tool call that an operation is named for.
func (w *world) call(op *operation, key string, body []byte, then func(any, error)) {
	op.metered, op.key = true, key
	w.start(op, func(ctx context.Context) (any, error) {
		caller, err := op.process.app.Table.Identify(ctx, key, "192.0.2.1")
		if err != nil {
			return nil, err
		}
		op.clock = op.process.app.Table.Now()
		return op.process.app.Table.Call(ctx, caller, op.kind, body)
	}, func(result any, err error) {
		w.sawEnd(op, err)
		then(result, err)
	})
}

// watchArguments is encoded in one go, since most of a history's calls are these.
type watchArguments struct {
	Tasks   []row          `json:"tasks"`
	DryRun  bool           `json:"dry_run,omitzero"`
	Machine *watch.Machine `json:"machine,omitzero"`
	rules
	hooks
}

func (w *world) watchBody(op *operation, carriers hooks) []byte {
	text, err := json.Marshal(watchArguments{op.rows, op.dryRun, nil, w.rules, carriers}, json.Deterministic(true))
	if err != nil {
		w.t.Fatal(err)
	}
	return text
}

func (w *world) watch() {
	if w.setup == sourceAlone || !w.now.Before(w.quietFrom) && w.now.Before(w.quietUntil) {
		return
	}
	op := w.operation("watch")
	op.rows, op.listed, op.dryRun = w.team.list(), w.now, w.weather.stormy() && w.chance(0.05)
	w.call(op, w.key.Key, w.watchBody(op, w.hooks), func(reply any, err error) {
		result, answered := reply.(*watch.Result)
		if !answered || err != nil {
			return
		}
		w.sawReply(op, result)
		for _, finding := range result.Findings {
			switch {
			case finding.Call != nil:
				w.team.offer(finding.ID, finding.Call, w.now)
			case finding.PendingCall != nil:
				w.seen["a pending_call"]++
				w.team.offer(finding.ID, finding.PendingCall, w.lastOffer(finding.ID))
			case finding.Action == "nudge" && finding.Delivery == "caller":
				w.team.nudged(finding.ID)
			}
		}
	})
}

func (w *world) snooze() {
	op := w.operation("snooze")
	op.snoozes, op.snoozeFor = pick(w.scheduler, w.team.jobs...).base.ID, pick(w.scheduler, 0, 30, 200, 400)
	op.arguments = object{"task_id": op.snoozes, "minutes": op.snoozeFor}
	w.call(op, w.key.Key, w.encode(op.arguments), func(any, error) {})
}

// insist tries something until it succeeds, as a person would.
func (w *world) insist(try func(ended func(any, error)), then func()) {
	w.errands++
	try(func(_ any, err error) {
		if err == nil {
			w.errands--
			then()
			return
		}
		wait := time.Minute
		if !fault.Is(err, fault.Unavailable) && !errors.Is(err, errDead) {
			wait = w.pace / 2
		}
		w.after(wait, func() {
			w.errands--
			w.insist(try, then)
		})
	})
}

func (w *world) schedule(every time.Duration, then func()) {
	arguments := object{"every_minutes": every.Minutes()}
	if w.hasSource() {
		arguments["source"] = object{"url": sourceURL}
	}
	w.insist(func(ended func(any, error)) {
		// A source that is down for good would be refused for ever.
		if w.blackout && w.hasSource() && !w.weather.stormy() {
			ended(nil, nil)
			return
		}
		w.call(w.operation("schedule"), w.key.Key, w.encode(arguments, w.rules, w.hooks), ended)
	}, then)
}

// hurry sweeps every minute for a while, since a short interval is leased in another way. The source is flaky meanwhile.
func (w *world) hurry() {
	const span = 12 * time.Minute
	w.schedule(time.Minute, func() {
		w.weather.flakyUntil = w.now.Add(span)
		w.after(span, func() { w.schedule(w.pace, func() {}) })
	})
}

func (w *world) forget() {
	w.insist(func(ended func(any, error)) {
		w.call(w.operation("forget"), w.key.Key, w.encode(object{"board": "default"}), ended)
	}, func() {
		if w.scheduled() {
			w.schedule(w.pace, func() {})
		}
	})
}

// setPlan changes the plan among calls, so that some processes have the old one in their caches.
func (w *world) setPlan(plan tool.Plan, then func()) {
	if w.chance(0.5) {
		w.watch()
		for range 3 {
			w.after(w.between(0, 20*time.Second), w.watch)
		}
	}
	w.insist(func(ended func(any, error)) {
		op := w.operation("plan")
		op.plan = plan
		w.start(op, func(ctx context.Context) (any, error) {
			return op.process.app.Accounts.SetPlan(ctx, op.process.app.Table.Now(), w.key.Account, plan)
		}, ended)
	}, then)
}

// crowd presses on one quota, of a free key or of an address, with more calls at once than it allows.
func (w *world) crowd() {
	key := pick(w.scheduler, w.crowdKey.Key, "")
	for range 2*crowdLimit + 1 {
		w.after(w.between(0, 40*time.Millisecond), func() { w.call(w.operation("boards"), key, []byte("{}"), func(any, error) {}) })
	}
}
