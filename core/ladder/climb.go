package ladder

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/task"
)

const (
	addTask = "add_task"
	// maxTitles is the number of records up to which a ladder keeps its task's title.
	maxTitles = 500
)

// climber chooses, takes and words the steps for tasks that have been judged.
type climber struct {
	*rules
	list     *list
	checkIns checkIns
	// offers and jobs gain each reassign as it is taken.
	offers offers
	jobs   jobs
	// askedBefore is as the call found it, and asked includes its own questions.
	askedBefore, asked lastAsked
	keepsTitles        bool
	// worded counts the pending questions that have their words.
	worded int

	// stuck holds the agents that are no backup, and lastWork when each was last seen working. Each is nil until it is needed.
	stuck    map[string]bool
	lastWork map[string]time.Time
}

// lastAsked is when the person last got a question, a reminder and a weekly round of reminders, about any task.
type lastAsked struct{ question, reminder, round time.Time }

func newClimber(r *rules, l *list, checkIns checkIns, offers offers, past *recalled) climber {
	asked := lastAsked{past.AskedAt, past.RemindedAt, past.RoundAt}
	return climber{
		rules: r, list: l, checkIns: checkIns, offers: offers, jobs: past.jobs,
		askedBefore: asked, asked: asked, keepsTitles: len(past.Tasks) < maxTitles,
	}
}

// climb takes this call's steps. It returns a finding for each task in trouble, those with a step first.
func (c *climber) climb(counts Counts) (findings []Finding, steps int) {
	type turn struct {
		n      *node
		ladder *Ladder
		chosen choice
	}
	turns := make([]turn, 0, counts.Stalled+counts.Failing)
	for n := range c.list.all {
		if n.troubled() {
			turns = append(turns, turn{n: n, ladder: c.ladderOf(n)})
		}
	}
	// Whoever has waited longest goes first, so that nobody starves past the step limit.
	// Each step is taken before the next is chosen, since two tasks can be one job.
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(a.ladder.Last.At.Compare(b.ladder.Last.At), byIdle(a.n, b.n)) })
	for i := range turns {
		t := &turns[i]
		t.chosen = c.choose(t.n, t.ladder)
		switch {
		case t.chosen.action == None:
		case steps == MaxSteps:
			t.chosen = none(WhyStepLimit)
		default:
			c.take(t.n, t.ladder, t.chosen)
			steps++
		}
		c.notePending(t.n, t.ladder, t.chosen)
	}
	rank := func(t turn) int {
		if t.chosen.action == None {
			return 1
		}
		return 0
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(rank(a)-rank(b), byIdle(a.n, b.n)) })
	findings = make([]Finding, len(turns))
	for i, t := range turns {
		findings[i] = c.finding(t.n, t.ladder, t.chosen)
	}
	return findings, steps
}

// take records a step.
func (c *climber) take(n *node, ladder *Ladder, step choice) {
	n.record.Earlier = c.realSteps(n)
	n.record.Ladder = ladder
	if n.record.Job == "" {
		n.record.Job = fingerprint(n.ID)
	}
	c.jobs.add(n.record.Job, task.NameKey(c.holderOf(n)))
	c.noteDefaultHolder(n, ladder)
	if c.keepsTitles {
		ladder.Title = task.Cut(n.Title, task.MaxTitle)
	}
	// One that makes up for a missed round does not put off the next.
	makesUp := c.askedBefore.missedRound(ladder) && c.askedBefore.round.Add(week).After(c.now)
	if ladder.reminded() && step.why == WhyReminder && !makesUp {
		c.asked.round = c.now
	}
	if !ladder.begun() {
		ladder.Began = c.now
	}
	// askedAbout may go by the last step, which is about to be replaced.
	if n.reason == ReasonNeedsPerson && (step.action == AskPerson || ladder.askedAbout(n.checkIn)) {
		ladder.Prompt = latest(ladder.Prompt, n.checkIn.Since).UTC()
	}
	ladder.Last = Step{At: c.now, Action: step.action, To: step.to, Why: step.why, Ordered: step.action == Nudge && c.nudgeOrdered(n)}
	ladder.Failures, ladder.Moved, ladder.LostQuestion = n.failures(), false, false
	ladder.Busy = ladder.Busy || n.reason == ReasonBusyNoProgress
	if n.record.Reply != nil {
		n.record.Reply.Ended = true
	}
	switch step.action {
	case Nudge:
		ladder.Nudges++
		ladder.Last.Nudge = ladder.Nudges
	case Reassign:
		marker := newMarker(n.ID, step.to, c.now, func(marker string) bool { return c.offers[marker].record != nil })
		n.record.Offers = append(n.record.Offers, Offer{Marker: marker, From: n.holder, At: c.now})
		c.offers[marker] = offerOf{n.ID, &n.record, len(n.record.Offers) - 1}
		c.jobs.add(n.record.Job, task.NameKey(step.to))
		ladder.Offered = NewTask{Title: markedTitle(n.ID, n.Title, marker), AssignedTo: step.to, Notes: c.notes(n, ladder)}
	default:
		ladder.Asked, ladder.AskedAt = true, c.now
		// Prompts wait for no batch, so they start none: a stream of them would keep every other question from the person.
		if step.why != Why(ReasonNeedsPerson) {
			c.asked.question = c.now
		}
		switch step.why {
		case WhyReminder:
			c.asked.reminder = c.now
		case WhyNoProgress:
			ladder.Restarts = 0
		default:
		}
	}
}

func (c *climber) finding(n *node, ladder *Ladder, chosen choice) Finding {
	found := Finding{
		ID: n.ID, Title: task.Cut(n.Title, task.MaxTitle), Assignee: n.Assignee, State: n.state, Reason: n.reason,
		Holder: c.holderOf(n), IdleMinutes: n.shownIdle(), Action: None, Why: chosen.why,
	}
	if n.heldBy != nil {
		found.Session = n.heldBy.Session
	}
	if chosen.action == Nudge {
		found.Holder = chosen.to
	}
	if chosen.why != WhyRecovering {
		found.NextAt = c.nextAt(n, ladder)
	}
	found.Repeat = chosen.action == None && c.policy.Mode == Shadow && ladder.begun() && !ladder.HeldOver
	if chosen.action != None || found.Repeat {
		step := ladder.Last
		found.Action, found.Why, found.Message = step.Action, step.Why, c.message(n, ladder)
		if step.Action != AskPerson {
			found.To = step.To
		}
		if step.Action == Nudge {
			found.Nudge = ladder.Nudges
		}
		if !c.policy.acts() {
			found.Action = would + step.Action
		}
	}
	if c.policy.acts() && ladder.reassigned() && (n.reason != ReasonUnverified || n.record.answered(ChoiceGive)) {
		offer := &Call{Tool: addTask, Arguments: ladder.Offered}
		if chosen.action == Reassign {
			found.Call = offer
		} else if !n.record.callIsWithAgent() {
			found.PendingCall = offer
		}
	}
	return found
}
