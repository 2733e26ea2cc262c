package ladder

import (
	"slices"
	"time"

	"handoffwatch/core/task"
)

// Offer is one reassign of a task.
type Offer struct {
	Marker string `json:"marker"`
	// From is the NameKey of the holder at the time.
	From string `json:"from,omitzero"`
	// DefaultHolder is the NameKey of whom the ladder took for the holder, where the task named nobody.
	DefaultHolder string    `json:"default_holder,omitzero"`
	At            time.Time `json:"at"`
	// Launched is when the agent To was started for it, if it was.
	Launched time.Time `json:"launched,omitzero"`
	To       string    `json:"to,omitzero"`
	// SentBack says that the old holder is to go on after all: the person said so, or the offer never arrived.
	SentBack bool `json:"sent_back,omitzero"`
	// CallSent says that its call went to the new agent, so that no caller is asked to make it too.
	CallSent bool `json:"call_sent,omitzero"`
	// Closed says that the original no longer waits for it. Its marker then only shares the tried agents.
	Closed     bool        `json:"closed,omitzero"`
	Successors []Successor `json:"successors,omitempty"`
}

// Successor is a task whose title carried an offer's marker, as it was last seen.
type Successor struct {
	ID   string `json:"id"`
	Done bool   `json:"done,omitzero"`
	// HandedOn says that a successor of its own, or of that one, was done.
	HandedOn bool `json:"handed_on,omitzero"`
}

func sameOffer(a, b Offer) bool {
	return a.Marker == b.Marker && a.From == b.From && a.At.Equal(b.At) && a.CallSent == b.CallSent && a.Closed == b.Closed &&
		a.DefaultHolder == b.DefaultHolder && a.Launched.Equal(b.Launched) && a.To == b.To && a.SentBack == b.SentBack &&
		slices.Equal(a.Successors, b.Successors)
}

// SendCall notes that the call of a task's latest offer is on its way to the new agent.
func (m Memory) SendCall(id string, now time.Time) Memory {
	if len(m.Tasks[id].Offers) == 0 {
		return m
	}
	return m.amend(id, now, func(record *Record) { record.Offers[len(record.Offers)-1].CallSent = true })
}

// callIsWithAgent reports whether the call of the latest offer went to the new agent, and is not known to be lost.
func (r *Record) callIsWithAgent() bool {
	return len(r.Offers) > 0 && r.Offers[len(r.Offers)-1].CallSent && !r.Ladder.LostOffer
}

// offerOf is an offer with the task that it was made for.
type offerOf struct {
	id     string
	record *Record
	index  int
}

// offers holds every remembered offer, by its marker.
type offers map[string]offerOf

func (o offerOf) offer() *Offer { return &o.record.Offers[o.index] }

// successors yields those that a task waits for.
func (r *Record) successors(yield func(*Successor) bool) {
	for i := range r.Offers {
		for j := range r.Offers[i].Successors {
			if !yield(&r.Offers[i].Successors[j]) {
				return
			}
		}
	}
}

func (r *Record) handedOn() bool {
	return slices.ContainsFunc(r.Offers, func(offer Offer) bool { return len(offer.Successors) > 0 })
}

func (r *Record) jobDone() bool {
	for successor := range r.successors {
		if successor.Done || successor.HandedOn {
			return true
		}
	}
	return false
}

// followSuccessors brings every remembered offer up to date with the list, also those of originals that left it.
func followSuccessors(at clock, l *list, past *recalled) offers {
	byMarker := offers{}
	for id, record := range past.records(l) {
		for i := range record.Offers {
			byMarker[record.Offers[i].Marker] = offerOf{id, record, i}
		}
	}
	if len(byMarker) == 0 {
		return byMarker
	}
	carriers := byMarker.findCarriers(l, &past.jobs)
	for marker, made := range byMarker {
		made.update(at, l, carriers[marker])
	}
	spreadDone(l, past)
	for n := range l.all {
		for successor := range n.record.successors {
			n.successors = append(n.successors, successor.ID)
		}
		slices.Sort(n.successors)
		n.successors = slices.Compact(n.successors)
	}
	return byMarker
}

// findCarriers lists the tasks that carry each marker, and has them share their original's tried agents.
func (o offers) findCarriers(l *list, jobs *jobs) map[string][]string {
	carriers := map[string][]string{}
	for n := range l.all {
		for _, marker := range markersIn(n.Title) {
			made, known := o[marker]
			if !known || made.id == n.ID {
				continue
			}
			carriers[marker] = append(carriers[marker], n.ID)
			if !n.finished() || n.record.Job != "" {
				n.record.Job = jobs.join(made.record.Job, n.record.Job)
			}
		}
	}
	return carriers
}

// update brings an offer's successors up to date, given the tasks that carry its marker.
func (o offerOf) update(at clock, l *list, carriers []string) {
	offer := o.offer()
	original := l.byID[o.id]
	if original != nil && !original.unreadable() && original.holder != offer.From && !at.precedes(offer.At) {
		offer.Closed, offer.Successors = true, nil
	}
	if offer.Closed {
		return
	}
	known := make(map[string]bool, len(offer.Successors))
	for _, successor := range offer.Successors {
		known[successor.ID] = true
	}
	for _, id := range carriers {
		if !known[id] {
			known[id] = true
			offer.Successors = append(offer.Successors, Successor{ID: id})
		}
	}
	live := offer.Successors[:0]
	for _, successor := range offer.Successors {
		seen := l.byID[successor.ID]
		if seen != nil && seen.Status == task.Cancelled {
			continue
		}
		if seen != nil && seen.Status != task.Unknown {
			successor.Done = seen.Status == task.Done
		}
		live = append(live, successor)
	}
	offer.Successors = live
	// A caller that repeats add_task makes two successors. The job comes back only when the last is cancelled.
	if len(known) > 0 && len(live) == 0 {
		offer.Closed, offer.Successors = true, nil
		// The person may have given the job away again since. That later offer stands.
		if ladder := o.record.Ladder; !ladder.begun() || !ladder.Began.After(offer.At) {
			ladder.restart()
			o.record.endReply(ChoiceGive)
		}
	}
}

// spreadDone sets HandedOn along each chain of successors that ends in a done task.
// The flag is stored on each link, so it survives when the records in between expire.
func spreadDone(l *list, past *recalled) {
	type link struct {
		original  string
		successor *Successor
	}
	links := map[string][]link{}
	for id, record := range past.records(l) {
		for successor := range record.successors {
			links[successor.ID] = append(links[successor.ID], link{id, successor})
		}
	}
	for id, record := range past.records(l) {
		if len(record.Offers) > 0 {
			for _, to := range links[id] {
				to.successor.HandedOn = false
			}
		}
	}
	var queue []string
	for id, record := range past.records(l) {
		if record.jobDone() {
			queue = append(queue, id)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, to := range links[queue[i]] {
			if !to.successor.HandedOn {
				to.successor.HandedOn = true
				queue = append(queue, to.original)
			}
		}
	}
}

// warnOfTwoAgents looks only at the original's own time, since a successor may be its child.
func warnOfTwoAgents(l *list, n *node, warn *warnings) {
	if len(n.successors) == 0 || n.finished() || warn.full() {
		return
	}
	for _, offer := range n.record.Offers {
		for _, successor := range offer.Successors {
			if other := l.byID[successor.ID]; other != nil && !other.finished() && n.own.After(offer.At) {
				warn.addAbout(n, "", "%s shows activity although it was handed on to %s: two agents may be on one job. Cancel one of them.",
					n.ID, other.ID)
				return
			}
		}
	}
}
