package simulation

import (
	"time"

	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

func (w *world) sawCounter(key store.Key, counter store.Item) {
	if key.Account() == w.key.Account {
		w.spent[key.Sort] = max(w.spent[key.Sort], budget.Cost(counter.Sum))
	}
}

// freeBudgetSpent reports whether a call of the team can have met the free plan's budget. What the day cost on Pro counts.
func (w *world) freeBudgetSpent(op *operation) bool {
	last := w.plans[len(w.plans)-1]
	mayBeFree := last.plan == tool.Free || !last.when.Before(op.began.Add(-lag))
	return op.key == w.key.Key && mayBeFree && w.spent["quota#"+op.clock.Format(time.DateOnly)] >= freeBudget*budget.Unit
}

// judgeQuota counts the calls that were let in, by key and by the day on their own clocks.
func (w *world) judgeQuota() {
	type quota struct {
		key string
		day time.Time
	}
	admitted, tried := map[quota]int{}, map[quota]int{}
	of := func(op *operation) quota { return quota{op.key, op.clock.Truncate(day)} }
	for _, op := range w.operations {
		if op.metered && !op.overQuota {
			tried[of(op)]++
		}
	}
	for _, op := range w.operations {
		limit := w.freeLimit
		if op.key == w.key.Key {
			limit = roomyLimit
		}
		switch {
		case op.overBudget:
			w.seen["a call over the budget"]++
		case op.overQuota:
			w.seen["a call over the quota"]++
			if tried[of(op)] < limit {
				w.breach(withinQuota, "#%d was refused after %d of %d calls", op.id, tried[of(op)], limit)
			}
		case op.metered && (op.succeeded || op.wrote):
			admitted[of(op)]++
			if admitted[of(op)] > limit {
				w.breach(withinQuota, "#%d was call %d of %d", op.id, admitted[of(op)], limit)
			}
		}
	}
}
