package hook

import (
	"context"
	"crypto/rand"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
)

// pollEvery is how often a waiting session is looked at. A deployment is called only when a check-in is due.
const pollEvery = 5 * time.Second

// Waiter is the background hook of a session that waits.
type Waiter struct {
	// Wake gives the agent a message.
	Wake func(message string) error
	// PollLimit is how long one poll may hold the inbox, and so keep the session's next event waiting.
	PollLimit time.Duration
}

// Wait follows a session while it sends no events. After a turn or its failure, it polls until it has woken the session, or a later
// event or waiter has taken its place. At a prompt, it polls until that is over, since a long command may follow the answer.
func (b *Inbox) Wait(ctx context.Context, event harness.Event, waiter Waiter) (woken bool, err error) {
	self := rand.Text()
	waits := func() bool { return b.session.Waiter == self }
	job := errand{alive: true, handOver: func(message string) error {
		err := waiter.Wake(message)
		woken = err == nil
		return err
	}}
	switch {
	case event.Kind == harness.Failed && event.Subagent != "":
		return false, nil // The session's own turn goes on.
	case event.Kind == harness.Stopped || event.Kind == harness.Failed:
		event.Words = "" // They are for the hook that runs beside this one, which may be handing over a message by now.
		_, err = b.hear(ctx, event, func(s *Session) { s.Waiter = self })
	default:
		b.locate(event)
		waits = func() bool { return len(b.session.Prompts) > 0 }
		job = errand{}
	}
	if err != nil || b.forgetful {
		return false, err
	}

	// The first pause lets the hook that runs beside this one have the messages that are already there.
	for pause := Limit; ; pause = pollEvery {
		select {
		case <-ctx.Done():
			return false, nil
		case <-time.After(pause):
		}
		if b.session = readSession(b.session.path); !waits() {
			return false, nil
		}
		b.poll(ctx, job, waiter.PollLimit)
		if woken || b.session.State == ladder.AgentEnded {
			return woken, nil
		}
	}
}

// poll leaves a failure to the next poll. It is not printed, since all of standard error would reach the agent.
func (b *Inbox) poll(ctx context.Context, job errand, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = b.change(ctx, func(s *Session) { s.observe(b.Now()) })
	if b.session.State == ladder.AgentEnded {
		job = errand{}
	}
	_ = b.checkIn(ctx, job)
}
