package stories

import (
	"context"
	"errors"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/tracker"
)

type readFunc func() error

func (read readFunc) Read(context.Context, spec.Source, tracker.Options) (tracker.Board, error) {
	return tracker.Board{}, read()
}

func TestASweepThatWasOvertakenByAGoodReadCallsNoSourceDown(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.source(), object{"every_minutes": 1, "person_webhook": w.url("person"), "stall_minutes": 600})
	healthy, reads := r.rival(), 0
	r.reading(func() error {
		reads++
		if reads == 3 {
			same(t, healthy.sweep(4).Swept, 1) // The lease has run out.
		}
		return errTimeout
	})
	r.sweepEvery(1, 0, 2)
	same(t, []int{reads, len(w.to("person"))}, []int{3, 0})
}

// reading gives the rig's process a source of its own.
func (r *rig) reading(read readFunc) {
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, Source: read})
}

var errTimeout = errors.New("it timed out")

func TestASlowGoodReadEndsARowOfFailures(t *testing.T) {
	// The good read lasts past the next tick, or past its whole lease.
	for _, nextTick := range []float64{3, 4} {
		r, w := onSQLite(t), newWorld(t)
		r.schedule(0, w.source(), object{"every_minutes": 1, "person_webhook": w.url("person")})
		failing := r.rival()
		failing.reading(func() error { return errTimeout })
		failing.sweepEvery(1, 0, 1)
		failures := 0
		r.reading(func() error {
			failures += failing.sweep(nextTick).Swept
			return nil
		})
		r.sweep(2)
		for minute := 5.0; minute < 20 && failures < 3; minute++ {
			same(t, w.heard("person"), nil)
			failures += failing.sweep(minute).Swept
		}
		same(t, w.heard("person"), []string{"source_down"})
	}
}

func TestASourceWhoseFailuresAreSlowIsStillCalledDown(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.source(), object{"every_minutes": 1, "person_webhook": w.url("person")})
	quick, minute := r.rival(), 0.0
	quick.reading(func() error { return errTimeout })
	r.reading(func() error {
		quick.sweep(minute + 1)
		return errTimeout
	})
	for ; minute <= 4; minute += 2 {
		r.sweep(minute)
	}
	same(t, w.heard("person"), []string{"source_down"})
}

func TestAGoodReadByWatchSourceEndsARowOfFailuresAndItsNotice(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.source(), object{"person_webhook": w.url("person")})
	failing := r.rival()
	failing.reading(func() error { return errTimeout })
	failing.sweepEvery(10, 0, 10)
	call[watch.Result](r, 11, "watch_source")
	failing.sweepEvery(10, 20, 30)
	same(t, w.heard("person"), nil)
	failing.sweep(40)
	call[watch.Result](r, 41, "watch_source")
	failing.sweepEvery(10, 50, 70)
	same(t, w.heard("person"), []string{"source_down", "source_down"})
}
