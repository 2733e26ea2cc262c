package ladder

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"handoffwatch/core/task"
)

// wordedPending is how many pending questions keep their words. It bounds the memory of a board that stalls all at once.
const wordedPending = 100

// Pending is a question that waits for the person while no message may carry it, as in their quiet hours.
type Pending struct {
	// Since is when it came up. It stays when the question is sent after all, and the rest is cleared.
	Since   time.Time `json:"since"`
	Why     Why       `json:"why,omitzero"`
	Message string    `json:"message,omitzero"`
}

// OpenQuestion is something that waits for the person now, whether or not they were sent it.
type OpenQuestion struct {
	TaskID, Title, Assignee string
	// Holder is the Assignee, or else whom the ladder treats as the holder.
	Holder string
	// Opened tells it from the task's earlier and later questions. Since is when its trouble began.
	Opened, Since time.Time
	// AskedAt is the time of the step that last asked it. Where there is none, Why and Message say what it is about.
	AskedAt time.Time
	Why     Why
	Message string
	// Choices are the answers that fit it. A prompt that holds up no task has none.
	Choices []Choice
	// Prompt is the session that waits at a prompt, if the question is about one.
	Prompt *CheckIn
}

// OpenQuestions lists what waits for the person, by task id. Of the policy it reads the check-ins, the holds and the
// default holder: a prompt is listed from its check-in on, and no longer, with no call of Decide in between.
func (m Memory) OpenQuestions(policy *Policy, now time.Time) []OpenQuestion {
	open := m.promptQuestions(policy, now)
	for _, id := range m.NeedPerson() {
		record := m.Tasks[id]
		if _, prompted := open[id]; prompted || !record.Prompted.IsZero() {
			continue
		}
		ladder := record.Ladder
		question := m.questionAbout(id, ladder.opened())
		question.Why, question.Message = ladder.Pending.Why, ladder.Pending.Message
		if question.Why == "" {
			question.AskedAt = ladder.lastAsked()
		}
		open[id] = question
	}
	if question, asked := m.fleetQuestion(now); asked {
		open[FleetID] = question
	}
	return slices.SortedFunc(maps.Values(open), func(a, b OpenQuestion) int { return cmp.Compare(a.TaskID, b.TaskID) })
}

// questionAbout fills in what the memory knows of a task whose question came up at a time.
func (m Memory) questionAbout(id string, opened time.Time) OpenQuestion {
	record := m.Tasks[id]
	question := OpenQuestion{TaskID: id, Opened: opened, Since: record.Trouble.Since}
	// A question that outlasts an answer is a new one.
	if record.Reply != nil {
		question.Opened = latest(opened, record.Reply.At.Add(time.Millisecond))
	}
	question.Assignee, _ = m.assignee(id)
	question.Holder = question.Assignee
	if record.Ladder != nil {
		question.Title, question.Assignee = record.Ladder.Title, m.assigneeOf(id)
		question.Holder = cmp.Or(question.Assignee, record.Ladder.DefaultHolder)
	}
	question.Choices = record.choices(question.Holder)
	return question
}

// choices lists the answers that a question about the task offers.
func (r *Record) choices(holder string) []Choice {
	canNudge := holder != "" && (r.Ladder == nil || !r.Ladder.Resting)
	choices := slices.DeleteFunc(Choices(), func(choice Choice) bool { return choice == ChoiceNudge && !canNudge })
	if r.Ladder != nil && r.Ladder.Resumable {
		return append([]Choice{ChoiceResume}, choices...)
	}
	return choices
}

// opened is when the ladder's present question came up, or a time before that on the same climb.
func (l *Ladder) opened() time.Time {
	if l.Pending.Since.IsZero() || l.begun() && l.Began.Before(l.Pending.Since) {
		return l.Began
	}
	return l.Pending.Since
}

// lastAsked is the time of the ladder's latest question, also of one that never arrived.
func (l *Ladder) lastAsked() time.Time {
	if l.Last.Action.Rung() == AskPerson {
		return l.Last.At
	}
	return l.AskedAt
}

// notePending keeps a question that was held back on its task's ladder, and drops one that has been sent or is no longer due.
func (c *climber) notePending(n *node, ladder *Ladder, chosen choice) {
	next := c.heldBack(n, ladder, chosen)
	switch {
	case next.action == None && (ladder.Asked || ladder.LostQuestion):
		ladder.Pending = Pending{Since: ladder.Pending.Since}
		return
	case next.action == None:
		ladder.Pending = Pending{}
		return
	}
	c.keep(n, ladder)
	if ladder.Pending.Why != next.why {
		ladder.Pending = Pending{Since: cmp.Or(ladder.Pending.Since, c.now), Why: next.why}
	}
	if ladder.Pending.Message == "" && c.worded < wordedPending {
		c.worded++
		asking := *ladder
		asking.Last = Step{At: c.now, Action: AskPerson, To: next.to, Why: next.why}
		ladder.Title, ladder.Pending.Message = task.Cut(n.Title, task.MaxTitle), c.message(n, &asking)
	}
}

// heldBack returns the question that a task would get but for the rules on when the person is told, or no step.
func (c *climber) heldBack(n *node, ladder *Ladder, chosen choice) choice {
	// The cooldown after any other step is its agent's time to act.
	waits := chosen.why == WhyCooldown && ladder.Last.Action == AskPerson ||
		slices.Contains([]Why{WhyBatched, WhyOffHours, WhyPersonAsked, WhyStepLimit, WhyLeftToCaller}, chosen.why)
	// What was sent about a prompt says nothing of the trouble that has outlasted it.
	sent := (ladder.Asked || ladder.LostQuestion) && ladder.Last.Why != Why(ReasonNeedsPerson)
	if !waits || sent || n.reason == ReasonNeedsPerson {
		return none("")
	}
	next := c.nextRung(n, ladder)
	if c.revivesFirst(n, ladder) || c.resumeOrdered(n) {
		return none("")
	}
	if next.action != None && next.action != AskPerson && c.agentsAwake {
		next = c.carried(next)
	}
	if next.action != AskPerson {
		return none("")
	}
	return next
}

// trackQuestions notes what makes a question or a snooze moot, and counts the pending questions that have their words.
func trackQuestions(r *rules, l *list, absent map[string]*Record) (worded int) {
	for n := range l.all {
		record := &n.record
		if n.state == Unknown || r.precedes(record.lastStep()) || r.precedes(record.Trouble.Since) {
			continue
		}
		record.Prompted = time.Time{}
		if n.reason == ReasonNeedsPerson {
			record.Prompted = n.checkIn.Since.UTC()
		}
		record.noteGone(GoneFinished, n.state == Done, n.was != nil, r.now)
		if reply := record.Reply; reply != nil && (reply.Ended || n.own.After(reply.At) || n.holder != reply.Holder) {
			reply.Undo = Climb{}
		}
		switch {
		case record.Ladder == nil:
		case !n.troubled():
			record.Ladder.Pending = Pending{}
		case record.Ladder.Pending.Message != "":
			worded++
		}
	}
	for _, record := range absent {
		if record.questionOutlastsRow() {
			record.Ladder.Resumable = record.Ladder.Resumable && r.policy.Partial
		} else if !r.policy.Partial && record.Gone == "" && !r.precedes(record.lastStep()) && !r.precedes(record.SnoozedAt) {
			record.noteGone(GoneLeft, true, false, r.now)
		}
	}
	return worded
}

// noteGone sets Gone, but only on a task that the person may still be shown, so that no other record is written or kept for it.
func (r *Record) noteGone(how Gone, gone, wasHeld bool, now time.Time) {
	if gone && (r.aside(now) != "" || r.Ladder != nil && (wasHeld || r.Gone != "" || r.Trouble.State != "")) {
		r.Gone = how
	} else {
		r.Gone = ""
	}
}
