package delivery

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// A channel is one way by which steps reach their recipients: routes, subscriptions, inboxes, the phone or the local command.
type channel interface {
	// reaches reports whether it can carry a step to a recipient.
	reaches(ways Ways, to board.Recipient) bool
	// accept puts a step into the outbox, to be committed with it, and returns the number of its delivery.
	accept(out *outbox, index int, to board.Recipient) int
}

// channels are tried in order, and the first that reaches a recipient carries the step to them.
var channels = []channel{routes{}, subscribers{}, inboxes{}, phones{}, commands{}}

// A pusher is a channel whose recipients do not collect their steps, so that its deliveries are sent, and retried.
type pusher interface {
	channel
	// ready reports whether this process may attempt a delivery now.
	ready(s *Service, p *parcel) bool
	// send makes an attempt, and has Service.record store its outcome. Its error is the store's.
	send(ctx context.Context, s *Service, p *parcel) error
}

var pushers = map[board.Channel]pusher{
	board.ByRoute: routes{}, board.ByEvent: subscribers{}, board.ByPhone: phones{}, board.ByCommand: commands{},
}

// parcel is a delivery that this process holds the lease of, with all that an attempt needs.
type parcel struct {
	board.Delivery
	meta   store.Meta
	now    time.Time
	caller tool.Caller
	entry  *board.Entry
	// first says that the call which took its steps is still under way.
	first bool
	// subscriber is where an event goes, or nil if that has ended. size is about how long the event is.
	subscriber *board.Subscription
	size       int
}

func (p *parcel) take(index int) {
	if !slices.Contains(p.Steps, index) {
		p.Steps = append(p.Steps, index)
	}
}

func (p *parcel) number() int {
	_, number := board.SplitLogKey(p.meta.Key)
	return number
}

// carries reports whether a step's status depends on this delivery. Others only take a copy.
func (p *parcel) carries(step *board.Step) bool { return step.Via == p.number() }

// end takes a delivery out of the due index, and removes its secrets.
func (p *parcel) end(status board.Status) {
	p.Status = status
	p.Route = webhook.Route{}
	p.meta.Due = time.Time{}
}
