package simulation

import (
	"slices"

	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
)

// judgeOtherPlan makes the history's calls again for an account on the other plan: one at a time, with no
// fault, in the order in which they took effect. Each must take the same steps. So this also shows that
// racing and failing calls did nothing that some orderly run would not have done.
func (w *world) judgeOtherPlan() {
	if w.scheduled() || w.unsettled {
		return // Sweeps are Pro's alone.
	}
	plan := tool.Free
	if w.setup == callersOnFree {
		plan = tool.Pro
	}
	clock := w.now
	twin := w.bystander(&clock)
	caller, err := twin.Table.Identify(w.t.Context(), w.createKey(twin, "twin", plan).Key, "")
	if err != nil {
		w.t.Fatal(err)
	}
	caller.Local = true // It is not metered.

	// Routes decide a step only for an agent that has ended, and after a give. Elsewhere they would only take time.
	var carriers hooks
	ended := w.seen["a task "+endsItsSession] + w.seen["a task "+losesItsHolder] + w.seen["a task "+outlivesAShort]
	if ended > 0 || w.seen["an answer of give"] > 0 {
		carriers = w.hooks
	}
	calls := slices.DeleteFunc(slices.Clone(w.operations), func(op *operation) bool {
		tookEffect := op.wroteBoard || op.succeeded && (op.kind == "watch" || op.kind == "snooze")
		return !tookEffect || op.kind != "watch" && op.arguments == nil || w.diverged > 0 && op.place >= w.diverged
	})
	slices.SortFunc(calls, func(a, b *operation) int { return a.place - b.place })
	for _, op := range calls {
		body := w.encode(op.arguments)
		if op.kind == "watch" {
			body = w.watchBody(op, carriers)
		}
		clock = op.clock
		reply, err := twin.Table.Call(w.t.Context(), caller, op.kind, body)
		if err != nil {
			w.breach(freeSaysTheSame, "#%d, a %s, ends on the %s plan in %v", op.id, op.kind, plan, err)
			return
		}
		if result, ok := reply.(*watch.Result); ok {
			w.seen["a step compared with the "+string(plan)+" plan"] += len(op.said)
			if !slices.Equal(saidIn(result), op.said) {
				w.breach(freeSaysTheSame, "#%d took %v, and on the %s plan %v", op.id, op.said, plan, saidIn(result))
				return
			}
		}
	}
}
