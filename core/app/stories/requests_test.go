package stories

import (
	"fmt"
	"testing"

	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

// These tests count what DynamoDB Local itself reports, through a proxy. docs/performance.md gives their figures.

// meteredRig is a rig on DynamoDB, behind a meter.
type meteredRig struct {
	*rig
	meter *env.Meter
}

func newMeteredRig(t *testing.T) meteredRig {
	items, meter := env.MeteredDynamoDB(t)
	return meteredRig{newRig(t, items, tool.Pro), meter}
}

// cost is the requests of some work, and the units that they read and write.
type cost struct{ Requests, IndexQueries, Reads, Writes float64 }

func (r meteredRig) costOf(work func()) cost {
	r.t.Helper()
	_, err := r.meter.Take()
	same(r.t, err, nil)
	work()
	seen, err := r.meter.Take()
	same(r.t, err, nil)
	return cost{seen.Requests, seen.IndexQueries, seen.ReadUnits, seen.WriteUnits}
}

// usualBoard is 200 tasks under way at a minute, of which 20 are stalled.
func usualBoard(minute float64) object {
	tasks := make([]object, 200)
	for i := range tasks {
		since := minute
		if i%10 == 0 {
			since = -120
		}
		tasks[i] = job(fmt.Sprintf("T-%04d", i), fmt.Sprint("agent-", i/10), since)
	}
	return list(tasks...)
}

func TestWhatAQuietWatchAndACheckInCostOnDynamoDB(t *testing.T) {
	r := newMeteredRig(t)
	r.checkIn(0, "ada", "working")
	r.watch(0, usualBoard(0))
	same(t, r.costOf(func() { r.watch(0.1, usualBoard(0.1)) }), cost{Requests: 2, Reads: 1, Writes: 1})
	same(t, r.costOf(func() { r.checkIn(0.2, "ada", "idle") }).Requests, 3)
	uncached := r.rival()
	same(t, r.costOf(func() { uncached.watch(0.3, usualBoard(0.3)) }), cost{Requests: 4, Reads: 2, Writes: 1})
}

func TestAViewReadsNoMoreInAnAccountOfMoreBoards(t *testing.T) {
	r := newMeteredRig(t)
	boards := 0
	readsAmong := func(size int) (reads []float64) {
		for ; boards < size; boards++ {
			r.watch(0, stalled, object{"board": fmt.Sprintf("board-%03d", boards)})
		}
		for _, view := range []struct {
			tool      string
			arguments object
		}{
			{"actions", object{"limit": 1}}, {"boards", object{"limit": 20}}, {"forget", object{"board": fmt.Sprintf("board-%03d", size-1)}},
		} {
			reads = append(reads, r.costOf(func() {
				_, err := r.try(0, view.tool, view.arguments)
				same(t, err, nil)
			}).Reads)
		}
		return reads
	}
	few, many := readsAmong(50), readsAmong(150)
	for i := range few {
		if many[i] > 1.5*few[i] {
			t.Fatalf("actions, boards and forget read %v units among 50 boards, and %v among 150", few, many)
		}
	}
}

func TestASweepCostsTheSameHoweverManyBoardsAreNotDue(t *testing.T) {
	r, w := newMeteredRig(t), newWorld(t)
	sweep := func(minute float64) cost {
		w.change(func() { w.tasks = usualBoard(minute) })
		return r.costOf(func() { same(t, r.sweep(minute).Swept, 1) })
	}
	for i := range 40 {
		r.schedule(0, w.hooks(), object{"board": fmt.Sprint(i), "every_minutes": day})
	}
	r.sweep(0)
	r.schedule(0, w.hooks(), w.source(), object{"every_minutes": 5})
	sweep(0)
	idle := r.costOf(func() { same(t, r.sweep(2).Swept, 0) })
	amongMany := sweep(5)
	for i := range 40 {
		_, err := r.try(6, "forget", object{"board": fmt.Sprint(i)})
		same(t, err, nil)
	}
	alone := sweep(10)
	same(t, amongMany, alone)
	same(t, []float64{idle.IndexQueries, alone.IndexQueries}, []float64{16, 16})
	if alone.Requests-idle.Requests > 7 || alone.Reads-idle.Reads > 5.5 || alone.Writes-idle.Writes > 4 {
		t.Errorf("a sweep of no board cost %+v, and of one %+v", idle, alone)
	}
}
