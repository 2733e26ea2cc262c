package ladder

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"handoffwatch/core/text"
)

// Outage is a time in which most of a board's sessions have failed together. It has one cause, so it gets one notice.
type Outage struct {
	// Since is the first failure, Tipped the one that brought the fleet down, and Found when a call saw that.
	Since  time.Time `json:"since"`
	Tipped time.Time `json:"tipped,omitzero"`
	Found  time.Time `json:"found"`
	// Sessions stand for those that failed, sorted.
	Sessions []string `json:"sessions,omitempty"`
	// Lifted is when one of them worked again. Failures before it make no new outage.
	Lifted time.Time `json:"lifted,omitzero"`
	// Tries counts the sessions that were tried, one at a time, and Tried is when the last was.
	Tries int       `json:"tries,omitzero"`
	Tried time.Time `json:"tried,omitzero"`
	// Message is set once it has lasted long enough to tell the person. Told is when they were, and Lost says that it never arrived.
	Message string    `json:"message,omitzero"`
	Told    time.Time `json:"told,omitzero"`
	Lost    bool      `json:"lost,omitzero"`
}

// Down reports whether the outage goes on. A nil one does not.
func (o *Outage) Down() bool { return o != nil && o.Lifted.IsZero() }

func sameOutage(a, b *Outage) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.EqualFunc(a.moments(), b.moments(), func(one, other *time.Time) bool { return one.Equal(*other) }) &&
		a.Tries == b.Tries && a.Message == b.Message && a.Lost == b.Lost && slices.Equal(a.Sessions, b.Sessions)
}

func (o *Outage) moments() []*time.Time {
	return []*time.Time{&o.Since, &o.Tipped, &o.Found, &o.Lifted, &o.Tried, &o.Told}
}

// NoticeLost notes that the notice of an outage, given at a time, never arrived. It is given again after an hour.
func (m Memory) NoticeLost(at time.Time) Memory {
	if m.Outage != nil && m.Outage.Told.Equal(at) {
		m.Outage = copyOf(m.Outage)
		m.Outage.Lost = true
	}
	return m
}

// Notice is a step about the board as a whole.
type Notice struct {
	Action  Action `json:"action"`
	Why     Why    `json:"why"`
	Message string `json:"message"`
	// Delivery is for whoever carries the step to fill in.
	Delivery string `json:"delivery,omitzero"`
}

// announce returns the outage's notice, if the person is to get it now.
func (f *fleet) announce(l *list) []Notice {
	o := f.outage
	if !o.Down() || f.onTrial > 0 || f.within(o.Tipped, fleetWindow) || !o.Told.IsZero() && (!o.Lost || f.within(o.Told, time.Hour)) {
		return nil
	}
	tells := f.personAwake && (f.policy.Sweep == nil || f.policy.Sweep.Person)
	if tells || o.Message == "" {
		o.Message = f.describe(l)
	}
	if !tells {
		return nil
	}
	o.Told, o.Lost = f.now, false
	if !f.policy.acts() {
		return []Notice{{Action: would + AskPerson, Why: WhyFleetDown, Message: "The person would be told: " + o.Message}}
	}
	return []Notice{{Action: AskPerson, Why: WhyFleetDown, Message: o.Message}}
}

func (f *fleet) describe(l *list) string {
	failures, counts := f.failedMembers(), map[string]int{}
	for _, failed := range failures {
		counts[failed.cause]++
	}
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	said := "The fleet is down: " + Count(len(failures), "session") + " stopped together at " + timestamp(f.outage.Since) +
		", by " + List(causes, 3) + "."
	var ids []string
	tried, resumable := false, false
	for n := range l.all {
		if n.troubled() && f.covers(n) {
			ids = append(ids, n.ID)
			tried = tried || n.stop != nil
			resumable = resumable || n.stop == nil && f.resumable(n.checkIn)
		}
	}
	if len(ids) > 0 {
		said += " That holds up " + List(ids, 5) + "."
	}
	if tried {
		said += " One session is tried at a time, and the others follow when it works."
	}
	if resumable {
		said += " Answer resume about a task to start its session again."
	}
	return text.Line(said + " Meanwhile nothing is reassigned, and no question about these tasks is sent.")
}
