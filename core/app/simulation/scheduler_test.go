package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/store"
)

// longestPause is longer than the service ever sleeps between two steps. Those sleeps are
// random, so the scheduler sits them out, and they take none of the history's time.
const longestPause = 101 * time.Millisecond

var errDead = errors.New("the process is dead")

// process is one copy of the service, with its own caches and clock.
type process struct {
	app   *app.App
	items store.Items
	skew  time.Duration
	dead  bool
}

// operation is one request to a process: a tool call, a tick or a piece of due work.
type operation struct {
	id      int
	kind    string
	process *process
	began   time.Time
	// refusals counts its store steps that ended in an injected error. died says that its process died under it.
	refusals int
	died     bool
	facts
}

type operationKey struct{}

// step is a store or network request whose goroutine waits for the scheduler.
type step struct {
	op *operation
	// target is the key or URL, and orders the steps that an operation makes at once.
	kind, target string
	// work orders those with one target: each piece of due work reads and charges the same account.
	work string
	// do makes the request happen, as far as the mishap lets it, and returns what its maker hears.
	do   func(*operation, mishap) error
	done chan error
}

type event struct {
	at time.Time
	do func()
}

// scheduler runs one goroutine at a time, from one request to its next, in an order that only the seed decides.
// It lives in a synctest bubble, which tells it when every goroutine is blocked.
type scheduler struct {
	rng    *rand.Rand
	now    time.Time
	events []event
	// plan chooses what goes wrong with a step, and how long it takes. onDeath replaces a process.
	plan    func(*step) (mishap, time.Duration)
	onDeath func(*process)

	operations []*operation
	running    int
	// seen counts what occurred, by name. trace is a digest of all of it, in order, or nil.
	seen  map[string]int
	trace hash.Hash64
	print func(string)

	// jobs reaches the goroutines whose operations have ended.
	jobs chan func()

	mutex   sync.Mutex
	arrived []*step
	ended   []func()
}

func (s *scheduler) note(format string, values ...any) {
	if s.trace == nil {
		return
	}
	line := s.now.Format("Jan 2 15:04:05.000 ") + fmt.Sprintf(format, values...)
	_, _ = s.trace.Write([]byte(line)) // A hash takes every write.
	if s.print != nil {
		s.print(line)
	}
}

func (s *scheduler) chance(probability float64) bool { return s.rng.Float64() < probability }

// between draws a whole number of milliseconds.
func (s *scheduler) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(s.rng.Int64N(int64(high-low)+1))).Truncate(time.Millisecond)
}

func pick[T any](s *scheduler, choices ...T) T { return choices[s.rng.IntN(len(choices))] }

// after queues an event behind the others of its moment.
func (s *scheduler) after(wait time.Duration, do func()) {
	at := s.now.Add(max(wait, 0))
	place, _ := slices.BinarySearchFunc(s.events, at, func(e event, at time.Time) int { return cmp.Or(e.at.Compare(at), -1) })
	s.events = slices.Insert(s.events, place, event{at, do})
}

// next runs the earliest event.
func (s *scheduler) next() {
	first := s.events[0]
	s.events, s.now = s.events[1:], first.at
	first.do()
}

// start runs an operation up to its first step. then gets its result, or errDead, on the scheduler's goroutine.
func (s *scheduler) start(op *operation, run func(context.Context) (any, error), then func(any, error)) {
	op.id, op.began = len(s.operations), s.now
	s.operations = append(s.operations, op)
	s.running++
	s.seen["operation "+op.kind]++
	s.note("#%d starts %s, clock off by %v", op.id, op.kind, op.process.skew)
	s.spawn(func() {
		result, err := run(context.WithValue(context.Background(), operationKey{}, op))
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.ended = append(s.ended, func() {
			s.running--
			if op.process.dead {
				op.died, result, err = true, nil, errDead
			}
			s.note("#%d ends: %v", op.id, err)
			then(result, err)
		})
	})
	s.settle()
}

// spawn runs a job on a goroutine of its own. It takes one that is idle if it can, since growing a new stack is a large part of a call.
func (s *scheduler) spawn(job func()) {
	select {
	case s.jobs <- job:
	default:
		go func() {
			job()
			for next := range s.jobs {
				next()
			}
		}()
	}
}

// wait parks the calling goroutine until the scheduler has made its request, or broken it.
func (s *scheduler) wait(ctx context.Context, kind, target string, do func(*operation, mishap) error) error {
	op, _ := ctx.Value(operationKey{}).(*operation)
	parked := &step{op: op, kind: kind, target: target, do: do, done: make(chan error, 1)}
	if bill := budget.Of(ctx); bill != nil {
		parked.work = bill.Due.Sort
	}
	s.mutex.Lock()
	s.arrived = append(s.arrived, parked)
	s.mutex.Unlock()
	return <-parked.done
}

// settle lets the goroutines come to rest, and queues the steps at which they did.
func (s *scheduler) settle() {
	time.Sleep(longestPause)
	synctest.Wait()
	arrived, ended := s.arrived, s.ended
	s.arrived, s.ended = nil, nil
	slices.SortFunc(arrived, func(a, b *step) int {
		return cmp.Or(a.op.id-b.op.id, strings.Compare(a.target, b.target), strings.Compare(a.work, b.work))
	})
	for _, parked := range arrived {
		trouble, latency := s.plan(parked)
		s.after(latency, func() {
			parked.done <- s.perform(parked, trouble)
			s.settle()
		})
	}
	for _, end := range ended {
		end()
	}
}

// perform makes a step. A dead process's goroutines run on to their end, but reach nothing.
func (s *scheduler) perform(parked *step, trouble mishap) error {
	op := parked.op
	if op.process.dead {
		return errDead
	}
	s.seen[parked.kind+" "+string(trouble)]++
	var err error
	if trouble != diesBefore {
		err = parked.do(op, trouble)
	}
	s.note("#%d %s %s: %s, %v", op.id, parked.kind, parked.target, trouble, err)
	if trouble == diesBefore || trouble == diesAfter {
		op.process.dead = true
		s.onDeath(op.process)
		return errDead
	}
	return err
}
