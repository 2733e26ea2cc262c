package ladder

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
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
	fleet    *fleet
	// offers and jobs gain each reassign as it is taken.
	offers offers
	jobs   jobs
	// askedBefore is as the call found it, and asked includes its own questions.
	askedBefore, asked lastAsked
	keepsTitles        bool
	// worded counts the pending questions that have their words.
	worded int

	// lastWork holds when each agent was last seen working, and tries those of each session. These three are nil until they are needed.
	backups  *backups
	tries    map[string]*sessionTries
	lastWork map[string]time.Time
}

// lastAsked is when the person last got a question, a reminder and a weekly round of reminders, about any task.
type lastAsked struct{ question, reminder, round time.Time }

func newClimber(r *rules, l *list, fleet *fleet, offers offers, past *recalled) climber {
	asked := lastAsked{past.AskedAt, past.RemindedAt, past.RoundAt}
	return climber{
		rules: r, list: l, checkIns: fleet.checkIns, fleet: fleet, offers: offers, jobs: past.jobs,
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
	slices.SortFunc(turns, func(a, b turn) int {
		return cmp.Or(a.n.record.lastStep().Compare(b.n.record.lastStep()), byIdle(a.n, b.n))
	})
	for i := range turns {
		t := &turns[i]
		t.chosen = c.choose(t.n, t.ladder)
		switch {
		// The person may answer about such a task, although no question names it.
		case t.chosen.why == WhyFleetDown && c.resumable(t.n.checkIn):
			c.keep(t.n, t.ladder)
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

// keep stores a task's ladder, with what an answer needs to know.
func (c *climber) keep(n *node, ladder *Ladder) {
	n.record.Ladder = ladder
	c.noteDefaultHolder(n, ladder)
	c.noteSession(n, ladder)
	if c.keepsTitles {
		ladder.Title = task.Cut(n.Title, task.MaxTitle)
	}
}

// take records a step.
func (c *climber) take(n *node, ladder *Ladder, step choice) {
	c.fleet.noteStep(n)
	if step.action == Revive {
		c.keep(n, ladder)
		c.takeTry(n, step.how)
		return
	}
	n.record.Earlier = c.realSteps(n)
	n.record.endStreak(c.now)
	c.keep(n, ladder)
	if n.record.Job == "" {
		n.record.Job = fingerprint(n.ID)
	}
	c.jobs.add(n.record.Job, task.NameKey(c.holderOf(n)))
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
	ladder.Last = Step{At: c.now, Action: step.action, To: step.to, Why: step.why, How: step.how}
	ladder.Last.Ordered = step.action == Nudge && c.nudgeOrdered(n)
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
		c.takeOffer(n, ladder, step)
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

// takeOffer records a reassign. Where the person has made the offer already, only its launch is new.
func (c *climber) takeOffer(n *node, ladder *Ladder, step choice) {
	if !ladder.reassigned() {
		marker := newMarker(n.ID, step.to, c.now, func(marker string) bool { return c.offers[marker].record != nil })
		offer := Offer{Marker: marker, From: n.holder, DefaultHolder: task.NameKey(ladder.DefaultHolder), At: c.now}
		n.record.Offers = append(n.record.Offers, offer)
		c.offers[marker] = offerOf{n.ID, &n.record, len(n.record.Offers) - 1}
		c.jobs.add(n.record.Job, task.NameKey(step.to))
		c.noteOffer(step)
		ladder.Offered = NewTask{Title: markedTitle(n.ID, n.Title, marker), AssignedTo: step.to, Notes: c.notes(n, ladder)}
	}
	if step.how == HowLaunch {
		offer := &n.record.Offers[len(n.record.Offers)-1]
		offer.Launched, offer.To = c.now, step.to
		c.knownBackups().launching[task.NameKey(step.to)] = true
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
	revival := n.record.Revival
	triedLast := n.stop != nil && revival != nil && revival.With == "" && revival.Last.After(ladder.Last.At)
	found.Repeat = chosen.action == None && c.policy.Mode == Shadow && (ladder.begun() || triedLast) && !ladder.HeldOver
	switch {
	case chosen.action == Revive:
		c.showTry(n, chosen.how, &found)
	case found.Repeat && triedLast:
		c.showTry(n, n.stop.how, &found)
	case chosen.action != None || found.Repeat:
		c.showRung(n, ladder, &found)
	}
	if found.Action != None && !c.policy.acts() {
		found.Action = would + found.Action
	}
	if c.policy.acts() && ladder.reassigned() && (n.reason != ReasonUnverified || n.record.answered(ChoiceGive)) {
		offer := &Call{Tool: addTask, Arguments: ladder.Offered}
		if chosen.action == Reassign && n.record.Offers[len(n.record.Offers)-1].At.Equal(c.now) {
			found.Call = offer
		} else if !n.record.callIsWithAgent() {
			found.PendingCall = offer
		}
	}
	return found
}

func (c *climber) showTry(n *node, how How, found *Finding) {
	found.Action, found.How, found.Why = Revive, how, ""
	found.To, found.Session, found.Message = n.checkIn.Agent, n.checkIn.Session, text.Line(c.reviveMessage(n, how))
}

// showRung puts a ladder's last step into its finding. A reassign that starts its backup is shown as a revive.
func (c *climber) showRung(n *node, ladder *Ladder, found *Finding) {
	step := ladder.Last
	found.Action, found.How, found.Why, found.Message = step.Action, step.How, step.Why, c.message(n, ladder)
	if step.Action != AskPerson {
		found.To = step.To
	}
	if step.Action == Nudge {
		found.Nudge = ladder.Nudges
	}
	if step.Action == Reassign && c.policy.acts() {
		found.Handover = c.handover(n, ladder)
	}
	if step.Action == Reassign && n.checkIn != nil {
		found.Session = n.checkIn.Session
	}
	if step.How == HowLaunch {
		found.Action = Revive
	}
}
