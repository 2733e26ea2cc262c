package ladder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// Explanation accounts for one task's state, and for the step or the silence that follows from it.
type Explanation struct {
	ID          string   `json:"id"`
	Title       string   `json:"title,omitzero"`
	Assignee    string   `json:"assignee,omitzero"`
	State       State    `json:"state"`
	Reason      Reason   `json:"reason,omitzero"`
	IdleMinutes *int     `json:"idle_minutes,omitzero"`
	On          []string `json:"on"`
	// Ladder is its place before this call's step, if there is one.
	Ladder Place `json:"ladder"`
	// NextAt is when something next happens if the list stays as it is. Zero means that nothing is due.
	NextAt time.Time `json:"next_at,omitzero"`
	// Text says all of it in English, a topic a line.
	Text string `json:"text"`
}

// explain accounts for the task with this id. It returns nil if there is none.
func (c *climber) explain(id string) *Explanation {
	n := c.list.byID[id]
	if n == nil {
		return nil
	}
	ladder, wait := c.ladderOf(n), n.reason
	if wait == ReasonDeadEnd || wait == ReasonCycle {
		wait = n.waitReason()
	}
	next, at := c.outlook(n, ladder)
	lines := []string{Label(n.ID, n.Title) + " " + c.diagnosis(n)}
	if !n.activity.IsZero() && n.state != Done {
		lines = append(lines, fmt.Sprintf("Idle: %s, since %s (%s). Its stall time is %s.",
			c.idleSpan(n), n.activitySource(), timestamp(n.activity), c.stallTime(n)))
	}
	if n.checkIn != nil {
		lines = append(lines, fmt.Sprintf("Check-in: %s has been %s%s since %s, and last said so at %s%s.",
			n.checkIn.speaker(), n.checkIn.State, inBrackets(n.checkIn.Cause),
			timestamp(n.checkIn.Since), timestamp(n.checkIn.At), agentsNote(n.checkIn)))
	}
	if turns := len(n.record.Turns); turns > 0 {
		lines = append(lines, fmt.Sprintf("Turns: %d within a day. At %d it is churning.", turns, churnTurns))
	}
	if reply := n.record.Reply; reply != nil && !reply.Ended {
		lines = append(lines, fmt.Sprintf("Answer: %s said %s at %s.%s",
			cmp.Or(reply.By, "the person"), strings.TrimSpace(string(reply.Choice)+" "+reply.To), timestamp(reply.At), personsNote(reply.Note)))
	}
	on := n.on(wait)
	if len(on) > 0 {
		lines = append(lines, "Waits on: "+c.list.describe(on)+".")
	}
	lines = append(lines, "Ladder: "+c.progress(n, ladder), "Next: "+next)
	for i := range lines {
		lines[i] = text.Line(lines[i])
	}
	return &Explanation{
		ID: n.ID, Title: task.Cut(n.Title, task.MaxTitle), Assignee: n.Assignee, State: n.state, Reason: n.reason,
		IdleMinutes: n.shownIdle(), On: on, Ladder: ladder.place(n.record.Revival), NextAt: wholeSecond(at), Text: strings.Join(lines, "\n"),
	}
}

func timestamp(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04 UTC") }

func (r *rules) stallTime(n *node) string {
	switch {
	case r.stall(n) == 0:
		return "zero"
	case r.stall(n) > r.agentStall(n):
		return Span(r.stall(n)) + ", since a person holds it"
	default:
		return Span(r.stall(n))
	}
}

func (j judgment) label() string {
	if j.reason == "" {
		return string(j.state)
	}
	return string(j.state) + " (" + string(j.reason) + ")"
}

func (r *rules) diagnosis(n *node) string {
	held := ""
	if n.Assignee != "" {
		held = ", held by " + r.namedHolders(n)
	} else if r.holderOf(n) != "" {
		held = ", with " + r.holderOf(n) + " as its default holder"
	}
	if n.troubled() {
		return "is " + n.label() + held + ": it " + r.symptom(n) + "." + r.rateLimit(n) + gateFindings(n)
	}
	return "is " + n.label() + held + ": " + r.excuse(n) + "." + r.rateLimit(n)
}

var waitExcuses = map[Reason]string{
	ReasonSuccessor:  "its job was handed on",
	ReasonDeferred:   "it is not due yet",
	ReasonSnoozed:    "it was snoozed",
	ReasonReview:     "it waits for a review",
	ReasonBlocker:    "it is blocked by unfinished tasks",
	ReasonChildren:   "work goes on in its children",
	ReasonBudget:     "its holder is out of budget or rate-limited, and could not answer",
	ReasonWithPerson: "a person has taken it",
	ReasonIgnored:    "a person said to ignore it",
}

// excuse says why a task is not in trouble.
func (r *rules) excuse(n *node) string {
	switch {
	case n.state == Done && !n.finished():
		return "its session speaks for another task"
	case n.state == Done:
		return "its status is " + string(n.Status)
	case n.state == Backlog:
		return "nobody holds it, so nobody is late"
	case n.started:
		return "a process that was started for it is at work"
	case n.state == OK && n.isNext():
		return "it is next in its plan, and its agent has been at work within the stall time"
	case n.state == OK && !r.idleFor(n, r.stall(n)):
		return "it was active within its stall time"
	case n.state == OK && r.atWork(n):
		return "its agent says that it is working"
	case n.state == OK:
		return "the tracker shows a live run"
	case n.state == Unknown && n.unreadable():
		return "its status or a field cannot be read, as the warnings say"
	case n.state == Unknown:
		return "it has no time, and without a key none is remembered"
	case n.unseen == n.reason:
		return "it waits for tasks that the list does not show"
	default:
		return waitExcuses[n.reason]
	}
}

func (n *node) activitySource() string {
	at := n.activity.Equal
	switch {
	case at(n.own) && n.gone:
		return "it was closed"
	case n.heard && !at(n.progress) && n.record.Limit == nil:
		return "its agent last worked"
	case at(n.own) && n.isNext():
		return "its plan last changed"
	case at(n.own) && n.record.Print != "":
		return "it was first seen in its present form, as it has no usable time"
	case at(n.own):
		return "its last update"
	case !at(n.progress):
		return "its agent's rate limit ended"
	case at(n.freed):
		return "what it waited for ended"
	case at(n.DeferUntil):
		return "it became due"
	case at(n.record.Snoozed):
		return "its snooze ended"
	default:
		return "the last update of a child"
	}
}

func (l *list) describe(ids []string) string {
	described := slices.Clone(ids)
	for i, id := range ids {
		if other := l.byID[id]; other != nil {
			described[i] += ", which is " + other.label()
		} else {
			described[i] += ", which left the list"
		}
	}
	const shown = 10
	if len(described) > shown {
		described = append(described[:shown], "and "+Count(len(ids)-shown, "other"))
	}
	return strings.Join(described, "; ")
}

func (c *climber) progress(n *node, ladder *Ladder) string {
	var done []string
	if ladder.Nudges > 0 {
		done = append(done, "nudged "+times(ladder.Nudges))
	}
	if ladder.reassigned() {
		done = append(done, "offered to "+ladder.Offered.AssignedTo)
	}
	if ladder.Asked {
		done = append(done, "brought to the person")
	}
	said := "at its foot."
	if len(done) > 0 && c.policy.Mode != Acting && !ladder.HeldOver {
		said = "nothing was sent. On Pro it would have been " + List(done, len(done)) + "."
	} else if len(done) > 0 {
		said = List(done, len(done)) + "." + c.missedSteps(n, ladder)
	}
	said += c.triesSoFar(n)
	if ladder.LostQuestion {
		said += " The last question never arrived."
	}
	if !ladder.Last.At.IsZero() {
		said += " The last step was at " + timestamp(ladder.Last.At) + "."
	}
	if ladder.Restarts > 0 {
		said += " It has started over " + times(ladder.Restarts) + "."
	}
	if tried := c.jobs.tried[c.jobs.find(n.record.Job)]; len(tried) > 0 {
		said += " Tried: " + List(tried, 10) + "."
	}
	return said
}

func (step choice) String() string {
	switch step.action {
	case Revive:
		return string(step.how) + " the session of " + step.to
	case Nudge:
		return "nudge " + step.to
	case Reassign:
		if step.how == HowLaunch {
			return "launch " + step.to + " for it"
		}
		return "offer it to " + step.to
	default:
		return "ask the person (" + string(step.why) + ")"
	}
}

// outlook says what happens next if the list stays as it is, and when.
func (c *climber) outlook(n *node, ladder *Ladder) (string, time.Time) {
	if n.troubled() {
		return c.nextStep(n, ladder)
	}
	at := func(moment time.Time, what string) (string, time.Time) {
		return "at " + timestamp(moment) + " " + what + ".", moment
	}
	switch {
	case n.stop != nil && c.revivesFirst(n, ladder):
		return at(c.policy.AgentHours.Opens(c.reviveAt(n, ladder)), "its session is revived, unless it goes on by itself")
	case n.state == OK:
		step := c.nextRung(n, ladder).String()
		if n.isNext() && !c.atWork(n) {
			step = ask(Why(ReasonWorkLeft)).String()
		}
		return at(c.stallsAt(n), "it is stalled unless it shows activity, and the step is then to "+step)
	case n.state == Backlog && n.awaited && !n.activity.IsZero():
		return at(c.idleAt(n, c.stall(n)), "the person is asked who should take it, since held work waits for it")
	case n.reason == ReasonSnoozed:
		return at(n.record.Snoozed, "the snooze ends, and it has a full stall time")
	case n.reason == ReasonWithPerson:
		return at(n.record.until(), "it is watched again, or sooner if it changes holder")
	case n.reason == ReasonIgnored:
		return "nothing, until the task is updated.", time.Time{}
	case n.reason == ReasonBudget && n.record.Limit != nil && n.record.Limit.Until.After(c.now):
		return at(n.record.Limit.Until, "the rate limit ends, and it has a full stall time")
	case n.reason == ReasonBudget:
		return at(c.policy.Paused[task.NameKey(cmp.Or(n.Assignee, c.defaultHolder(n)))], "the budget resets, and it is watched again")
	case n.reason == ReasonDeferred && n.Status != task.Deferred:
		return at(n.DeferUntil, "it becomes due, and has a full stall time")
	case !c.mayLeadNowhere(n) || n.activity.IsZero():
		return "nothing, until the list changes.", time.Time{}
	}
	limit := c.idleAt(n, c.maxWait(n))
	switch {
	case n.reason == ReasonReview:
		return at(c.policy.PersonHours.Opens(limit), "the person is asked who should review it")
	case limit.After(c.now):
		return at(c.policy.PersonHours.Opens(limit), "the person is asked, unless something that it waits for is still watched")
	default:
		return "nothing, while something that it waits for is watched.", time.Time{}
	}
}

// stallsAt is when a task that is ok becomes stalled, if neither it nor its agent is heard from again.
func (r *rules) stallsAt(n *node) time.Time {
	due := r.idleAt(n, r.stalledAfter(n))
	switch {
	case r.atWork(n):
		return earliest(latest(due, r.policy.AgentHours.add(r.lastWordOn(n, n.checkIn), r.stall(n))), r.idleAt(n, r.maxQuiet(n)))
	case n.checkIn != nil && (n.checkIn.State == AgentNeedsPerson || n.checkIn.State == AgentEnded && !n.isNext()):
		return earliest(due, n.settlesAt(n.checkIn))
	default:
		return due
	}
}

func (c *climber) nextStep(n *node, ladder *Ladder) (string, time.Time) {
	chosen, next := c.choose(n, ladder), c.nextRung(n, ladder).String()
	if c.revivesFirst(n, ladder) || ladder.Asked && !c.reviveAt(n, ladder).IsZero() {
		next = choice{action: Revive, to: n.checkIn.Agent, how: n.stop.how}.String()
	}
	switch {
	case chosen.action != None:
		return "a watch now would " + chosen.String() + ".", c.now
	case chosen.why == WhyRecovering:
		return "nothing while it stays active and fails no more (recovering); otherwise " + next + ".", time.Time{}
	}
	if c.nextRung(n, ladder).why == WhyHolderBusy {
		limit := timestamp(c.idleAt(n, c.policy.MaxWait))
		return "nothing while its holder's other work moves (holder_busy), until " + limit + " at the latest.", time.Time{}
	}
	due := c.nextAt(n, ladder)
	if due.IsZero() {
		return next + ", but that is held back (" + string(chosen.why) + ").", due
	}
	return "at " + timestamp(due) + ", " + next + ". Until then it is held back (" + string(chosen.why) + ").", due
}
