package hook

import (
	"context"
	"crypto/rand"
	"time"

	"handoffwatch/core/machine/harness"
)

// pollEvery is how often an idle agent's inbox is looked at. A deployment is called only when a check-in is due.
const pollEvery = 5 * time.Second

// Waiter is the background hook of an idle agent.
type Waiter struct {
	// Gone reports whether the harness has died.
	Gone func() bool
	// Wake gives the agent a message.
	Wake func(message string) error
	// PollLimit is how long one poll may hold the inbox, and so keep the agent's next event waiting.
	PollLimit time.Duration
}

// Wait polls until it has woken the agent, or a later event or waiter has taken its place.
func (b *Inbox) Wait(ctx context.Context, waiter Waiter) (woken bool, err error) {
	self := rand.Text()
	err = b.locked(ctx, func() error {
		b.memory.Waiter = self
		return nil
	})
	if err != nil {
		return false, err
	}
	// The first pause lets the Stop hook, which runs beside this one, have the messages that are already there.
	for pause := Limit; ; pause = pollEvery {
		select {
		case <-ctx.Done():
			return false, nil
		case <-time.After(pause):
		}
		if woken, over := b.poll(ctx, self, waiter); over {
			return woken, nil
		}
	}
}

func (b *Inbox) poll(ctx context.Context, self string, waiter Waiter) (woken, over bool) {
	ctx, cancel := context.WithTimeout(ctx, waiter.PollLimit)
	defer cancel()
	// A failure is tried again at the next poll. It is not printed, since all of standard error would reach the agent.
	_ = b.locked(ctx, func() error {
		if b.memory.Waiter != self || b.memory.path == "" {
			over = true
			return nil
		}
		if waiter.Gone() {
			over = true
			return b.checkIn(ctx, harness.Ended, "", nil)
		}
		return b.checkIn(ctx, harness.Idle, "", func(message string) error {
			err := waiter.Wake(message)
			woken, over = err == nil, true
			return err
		})
	})
	return woken, over
}
