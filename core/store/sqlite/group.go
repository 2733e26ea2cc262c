package sqlite

import (
	"context"
	"slices"
	"sync"
	"time"
)

// change is one call of Commit or Add, waiting for a transaction.
type change struct {
	now time.Time
	// apply returns store.ErrConflict or store.ErrLimit only before it has written
	// anything, so a refusal leaves the rest of the group alone.
	apply      func(context.Context) error
	durability durability
	err        error
	done       chan struct{}
}

// durability is a value of SQLite's setting "synchronous".
type durability string

const (
	// flushed is on disk before its caller is answered.
	flushed durability = "FULL"
	// unflushed outlives the process. A power cut may lose it, until a later write or a checkpoint flushes the log.
	unflushed durability = "NORMAL"
)

// durabilityOf is the most that any change of a group needs.
func durabilityOf(group []*change) durability {
	if slices.ContainsFunc(group, func(c *change) bool { return c.durability == flushed }) {
		return flushed
	}
	return unflushed
}

// queue is a group commit: the calls that arrive during one fsync share the next. It has no goroutine.
// The caller that gets the turn commits for all who wait, so a lone call is not delayed.
type queue struct {
	turn    chan struct{}
	mu      sync.Mutex
	waiting []*change
}

// run returns once apply's work is committed, or has failed.
func (s *Store) run(ctx context.Context, now time.Time, needs durability, apply func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := &change{now: now, apply: apply, durability: needs, done: make(chan struct{})}
	s.queue.add(c)
	select {
	case <-c.done:
	case s.queue.turn <- struct{}{}:
		// The others' writes must not end with this caller's context.
		s.lead(context.WithoutCancel(ctx), c)
	case <-ctx.Done():
		if s.queue.withdraw(c) {
			return ctx.Err()
		}
		<-c.done
	}
	return c.err
}

func (s *Store) lead(ctx context.Context, own *change) {
	defer func() { <-s.queue.turn }()
	select {
	case <-own.done:
		return // The last group took it along.
	default:
	}
	group := s.queue.take()
	err := s.writer.transact(ctx, group)
	for _, c := range group {
		if err != nil {
			c.err = err // A refusal may rest on a neighbour's write that is now undone.
		}
		close(c.done)
	}
}

func (q *queue) add(c *change) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, c)
}

func (q *queue) take() []*change {
	q.mu.Lock()
	defer q.mu.Unlock()
	group := q.waiting
	q.waiting = nil
	return group
}

// withdraw reports whether the change was still waiting.
func (q *queue) withdraw(c *change) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	index := slices.Index(q.waiting, c)
	if index >= 0 {
		q.waiting = slices.Delete(q.waiting, index, index+1)
	}
	return index >= 0
}
