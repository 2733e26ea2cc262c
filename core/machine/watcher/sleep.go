package watcher

import (
	"time"

	"handoffwatch/core/ladder"
)

const (
	// pause is the time between two passes.
	pause = time.Minute
	// shortestSleep is more than a busy machine is ever late by.
	shortestSleep = time.Minute
)

// pulse finds the times for which the machine slept, as gaps in a watcher's own passes.
type pulse struct {
	// last is by the watcher's clock. running is the same moment by the one that stands still while the machine sleeps.
	last, running time.Time
	slept         []ladder.Sleep
}

// beat notes the time. No more than expected of what has passed since the last beat can have been spent awake.
func (p *pulse) beat(now time.Time, expected time.Duration) {
	if !p.last.IsZero() && now.Sub(p.last)-expected > shortestSleep {
		p.slept = append(p.slept, ladder.Sleep{From: p.last, To: now})
	}
	p.last, p.running, p.slept = now, time.Now(), ladder.JoinSleeps(p.slept, now)
}

// afterPause is the beat at the start of a pass.
func (p *pulse) afterPause(now time.Time) { p.beat(now, pause) }

// afterWork is a beat within a pass. A slow source is no sleep, however long it takes.
func (p *pulse) afterWork(now time.Time) { p.beat(now, time.Since(p.running)) }
