package hook

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/machine/harness"
)

const (
	twinsEnding = ".twins"
	// A harness starts an event's hooks together, so a twin comes within a hook's own time limit, and before many other events.
	twinWait = 30 * time.Second
	maxTwins = 32
)

// Arrival is an event as one hook got it.
type Arrival struct {
	// Digest is the same for the same input to the same subcommand.
	Digest string `json:"digest"`
	// User says that the hook is of the user's own settings, and not of a project's.
	User bool      `json:"user,omitzero"`
	At   time.Time `json:"at"`
}

// Twin reports whether the session's other set of hooks has taken this event. Whichever comes first takes it, since the
// harness may run only one set, and each arrival excuses one twin, since a loop sends the very same event again.
func (b *Inbox) Twin(ctx context.Context, event harness.Event, own Arrival) (taken bool, err error) {
	b.locate(event)
	var waiting []Arrival
	err = edit(ctx, b, twinsEnding, &waiting, func(func()) {
		waiting = slices.DeleteFunc(waiting, func(a Arrival) bool { return own.At.Sub(a.At).Abs() > twinWait })
		i := slices.IndexFunc(waiting, func(a Arrival) bool { return a.Digest == own.Digest && a.User != own.User })
		if taken = i >= 0; taken {
			waiting = slices.Delete(waiting, i, i+1)
		} else {
			waiting = append(waiting[max(len(waiting)-maxTwins, 0):], own)
		}
	})
	return taken, err
}
