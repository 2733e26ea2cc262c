package ladder

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"handoffwatch/core/fault"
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
	// Stranded are the tasks whose dead sessions only the person can have resumed.
	Stranded []string `json:"stranded,omitempty"`
}

// FleetID stands for a task's id in the one question of an outage: whether to resume its dead sessions.
const FleetID = "fleet:down"

// Down reports whether the outage goes on. A nil one does not.
func (o *Outage) Down() bool { return o != nil && o.Lifted.IsZero() }

func sameOutage(a, b *Outage) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.EqualFunc(a.moments(), b.moments(), func(one, other *time.Time) bool { return one.Equal(*other) }) &&
		a.Tries == b.Tries && a.Message == b.Message && a.Lost == b.Lost && slices.Equal(a.Sessions, b.Sessions) &&
		slices.Equal(a.Stranded, b.Stranded)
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
	// Resumable says that FleetID can be answered.
	Resumable bool `json:"resumable,omitzero"`
	// Delivery is for whoever carries the step to fill in.
	Delivery string `json:"delivery,omitzero"`
}

// announce returns the outage's notice, if the person is to get it now.
func (f *fleet) announce(l *list) []Notice {
	o := f.outage
	if o.Down() && f.policy.Sweep == nil { // A sweep cannot see the machine.
		o.Stranded = f.findStranded(l)
	}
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
	return []Notice{{Action: AskPerson, Why: WhyFleetDown, Message: o.Message, Resumable: len(o.Stranded) > 0}}
}

// findStranded leaves out a task that has its own question, because the resume that the person ordered has failed.
func (f *fleet) findStranded(l *list) (ids []string) {
	for n := range l.all {
		ordered := n.record.Revival != nil && n.record.Revival.Ordered
		if n.troubled() && f.covers(n) && n.stop == nil && f.resumable(n.checkIn) && !ordered && !n.record.takenFrom(n.checkIn.Agent) {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// stranded lists the tasks that an answer about FleetID would resume. Some may have been answered or set aside since the last call.
func (m Memory) stranded(now time.Time) []string {
	if !m.Outage.Down() || m.Outage.Message == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Outage.Stranded), func(id string) bool {
		record := m.Tasks[id]
		settled := record.Reply != nil && !record.Reply.Ended || record.aside(now) != ""
		return settled || !record.answerable(now) || !record.Ladder.Resumable
	})
}

// fleetQuestion returns the question about FleetID, if that is open.
func (m Memory) fleetQuestion(now time.Time) (OpenQuestion, bool) {
	ids := m.stranded(now)
	if len(ids) == 0 {
		return OpenQuestion{}, false
	}
	return OpenQuestion{
		TaskID: FleetID, Title: "The sessions that died together", Opened: m.Outage.Since, Since: m.Outage.Since, Why: WhyFleetDown,
		Message: text.Line("Answer resume to start the sessions of " + List(ids, 5) + " again."), Choices: []Choice{ChoiceResume},
	}, true
}

// answerFleet gives the answer resume about each stranded task.
func (m Memory) answerFleet(answer Answer, now time.Time) (Memory, Answered, error) {
	ids := m.stranded(now)
	switch {
	case len(ids) == 0:
		return m, Answered{}, fault.New(fault.Conflict, "No outage has left sessions that wait to be resumed, so there is nothing to answer.")
	case answer.Choice != ChoiceResume:
		return m, Answered{}, fault.At(fault.Invalid, "choice", "must be resume. Any other answer is about one task")
	}
	for _, id := range ids {
		m = m.apply(id, answer, &Answered{}, now.UTC())
	}
	said := "The sessions of " + List(ids, 5) + " are resumed at the next pass. You hear again if that fails."
	if answer.Shadow {
		said = "The sessions of " + List(ids, 5) + " would be resumed at the next pass."
	}
	return m, Answered{Message: text.Line(said)}, nil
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
	tried := false
	for n := range l.all {
		if n.troubled() && f.covers(n) {
			ids = append(ids, n.ID)
			tried = tried || n.stop != nil
		}
	}
	if len(ids) > 0 {
		said += " That holds up " + List(ids, 5) + "."
	}
	if tried {
		said += " One session is tried at a time, and the others follow when it works."
	}
	if len(f.outage.Stranded) > 0 {
		said += " Answer resume about " + FleetID + " to start them all again, or about one task."
	}
	return text.Line(said + " Meanwhile nothing is reassigned, and no question about these tasks is sent.")
}
