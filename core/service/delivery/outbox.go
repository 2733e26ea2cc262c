package delivery

import (
	"slices"

	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

// outbox gathers what the channels store for the steps of one entry.
type outbox struct {
	Ways
	entry   *board.Entry
	parcels []*parcel
	// numbers counts the entry's deliveries.
	numbers int
	// questions are the board's open ones, once a channel has needed them.
	questions []board.Question
}

// plan finds a channel for each recipient of an entry's steps, and
// adds their deliveries to a batch and their messages to the inbox.
// It sets each step's Via, so it comes before the entry is logged.
func plan(batch *store.Batch, ways Ways, entry *board.Entry) []*parcel {
	out := outbox{Ways: ways, entry: entry}
	for i := range entry.Steps {
		out.add(i)
	}
	for _, p := range out.parcels {
		p.meta = batch.Put(p.meta, p.Delivery)
	}
	return out.parcels
}

func (o *outbox) add(index int) {
	step := &o.entry.Steps[index]
	recipients := step.Recipients()
	for _, to := range recipients {
		way := o.channelTo(to)
		if way == nil {
			continue
		}
		number := way.accept(o, index, to)
		if step.Via == 0 && !to.Copy {
			step.Via = number
		}
		if phone := (phones{}); way != phone && phone.reaches(o.Ways, to) {
			phone.accept(o, index, to)
		}
	}
	if step.Via == 0 && len(recipients) > 0 && !step.IsCopy() && o.subscribed(supervisor) {
		step.Via = subscribers{}.accept(o, index, board.Recipient{Agent: supervisor})
	}
	if o.entry.CarriesCall(step) {
		o.board.Memory = o.board.Memory.SendCall(step.TaskID, o.entry.At)
	}
}

func (o *outbox) nextNumber() int {
	o.numbers++
	return o.numbers
}

// push adds a step to the delivery for a pusher and a route, and returns that delivery.
func (o *outbox) push(index int, by board.Channel, route webhook.Route) *parcel {
	at := slices.IndexFunc(o.parcels, func(p *parcel) bool { return p.Channel == by && p.Equal(route) })
	if at < 0 {
		at = len(o.parcels)
		o.open(by, route)
	}
	o.parcels[at].take(index)
	return o.parcels[at]
}

// open adds a delivery that has no step yet.
func (o *outbox) open(by board.Channel, route webhook.Route) *parcel {
	now, key := o.entry.At, board.DeliveryKey(o.board.Caller.Account, o.entry.ID, o.nextNumber())
	p := &parcel{
		Delivery: board.Delivery{Board: o.entry.Board, Status: board.Retrying, Channel: by, Route: route},
		meta:     store.Meta{Key: key, Expires: now.Add(board.Keep), Due: now.Add(lease)},
		now:      now, caller: o.board.Caller, entry: o.entry, first: true,
	}
	o.parcels = append(o.parcels, p)
	return p
}
