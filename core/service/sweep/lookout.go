package sweep

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/store"
)

// Lookout watches the store itself, for a server that keeps running. When the store fails, no sweep can even
// read whom to tell, so it remembers the people of the boards that this process has swept.
type Lookout struct {
	records store.Records
	alarm   *delivery.Alarm
	// asking lets one caller of Health probe at a time.
	asking sync.Mutex

	mutex    sync.Mutex
	failures board.Failures
	// cause is what the last probe met, and probed when that was by the real clock.
	cause  error
	probed time.Time
	// swept holds each board by the key of its timer.
	swept map[store.Key]sweptBoard
}

// NewLookout does no I/O.
func NewLookout(records store.Records, alarm *delivery.Alarm) *Lookout {
	return &Lookout{records: records, alarm: alarm, probed: time.Now(), swept: map[store.Key]sweptBoard{}}
}

type sweptBoard struct {
	delivery.Contact
	next time.Time
}

// expect notes that a board was swept, and when it is next due.
func (l *Lookout) expect(b *board.Board, next time.Time) {
	if l == nil || b.Schedule == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	contact := delivery.ContactOf(b.Caller, b.Name, &b.Schedule.Settings)
	l.swept[board.TimerKey(b.Caller.Account, b.Name)] = sweptBoard{contact, next}
	l.alarm.End(contact)
}

// Check probes the store, and is to be called each minute. From the third failure in a row, it tells the people whose
// boards have missed a sweep.
func (l *Lookout) Check(ctx context.Context, now time.Time) error {
	err := l.records.Probe(ctx, now)
	var calls errgroup.Group
	calls.SetLimit(20)
	for _, contact := range l.record(now, err) {
		calls.Go(func() error {
			return l.alarm.Ring(ctx, now, contact, board.WhyWatchDown, "The server that sweeps it cannot use its store.")
		})
	}
	_ = calls.Wait() // A miss is tried again at a later check.
	return err
}

// record counts a probe's outcome, and returns whom to tell.
func (l *Lookout) record(now time.Time, err error) (unwatched []delivery.Contact) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err == nil && l.failures.Count == 0 {
		// A board that a sound store did not bring back is no longer scheduled, or another process sweeps it.
		maps.DeleteFunc(l.swept, func(_ store.Key, b sweptBoard) bool { return now.Sub(b.next) > lease })
	}
	l.cause, l.probed = err, time.Now()
	if err == nil {
		l.failures = board.Failures{}
		return nil
	}
	l.failures.Add(now)
	for _, b := range l.swept {
		if l.failures.Down() && !b.next.After(now) {
			unwatched = append(unwatched, b.Contact)
		}
	}
	return unwatched
}

// Health reports whether the store works. Anyone may ask, so it probes only if the last probe is some seconds old.
func (l *Lookout) Health(ctx context.Context, now time.Time) error {
	const fresh = 5 * time.Second
	l.asking.Lock()
	defer l.asking.Unlock()
	l.mutex.Lock()
	cause, probed := l.cause, l.probed
	l.mutex.Unlock()
	if time.Since(probed) < fresh {
		return cause
	}
	cause = l.records.Probe(context.WithoutCancel(ctx), now)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.cause, l.probed = cause, time.Now()
	return cause
}
