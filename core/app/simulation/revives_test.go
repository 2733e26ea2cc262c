package simulation

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/agents"
)

// The documented bounds of recovery.
const (
	maxOffers      = 10
	workThatCounts = 30 * time.Minute
	// However often a task is touched, it gets maxInARow tries at most, hourly ones aside, with no briefWork or rung between them.
	maxInARow = 13
	briefWork = 5 * time.Minute
	// restTime is how long a session is left alone after its turn, or after a limit's reset.
	restTime = 2 * time.Minute
)

// tryWaits are the waits of the three tries after their failures.
var tryWaits = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute}

// account is what a task has been given.
type account struct {
	// tries are its wakes and resumes since the count may last have started again, which was at restarted. ever counts all of them.
	tries     []*taken
	restarted time.Time
	ever      int
	// inARow counts those since its last rung or spell of work, and tried is the time of the last.
	inARow int
	tried  time.Time
	// busySince is when its session told the store that it is at work, or zero if it has since said otherwise.
	busySince time.Time
	// handedOver says that it was offered to the spare, or that the spare was launched for it.
	handedOver bool
	// offer is the step that did so, and launchFailed says that the spare could not start.
	offer        *taken
	launchFailed bool
	// ordered says that the person has had it resumed, and so may hear at once that this failed.
	ordered bool
	// child is the start that runs it, if any.
	child *ladder.Start
}

func (a *account) restart(now time.Time) { a.tries, a.restarted = nil, now }

// timeWork measures a spell of work between its check-ins, since that is all that the service can know of it.
func (a *account) timeWork(checkIn *operation, now time.Time) {
	if checkIn.phase.state.Busy() {
		a.busySince = cmp.Or(a.busySince, checkIn.began)
		return
	}
	spell := now.Sub(cmp.Or(a.busySince, now))
	a.busySince = time.Time{}
	if spell >= workThatCounts-lag {
		a.restart(now)
	}
	if spell >= briefWork-lag {
		a.inARow = 0
	}
}

// early allows for two clocks that are off, and for the 1% by which a wait may be cut short.
func early(waited, wait time.Duration) bool { return waited < wait*99/100-2*maxSkew }

// sawPhase is for a check-in that the store has taken.
func (n *night) sawPhase(op *operation) {
	if op.phase.told.IsZero() {
		op.phase.told = n.now
	}
	for _, p := range op.shift.phases[:slices.Index(op.shift.phases, op.phase)] {
		// One state that is told twice in a row is one spell to the service, which never heard of what lay between.
		if p.over.IsZero() && (p.told.IsZero() || p.state != op.phase.state) {
			p.over = n.now
		}
	}
	n.noteSeemingWork()
	op.shift.heard = op.phase
	op.shift.timeWork(op, n.now)
	n.sawAcks(op)
}

// mayHaveSeen returns the earliest phase of a kind that a step's pass can have taken for the present one, or nil.
func (s *shift) mayHaveSeen(step *taken, wanted func(*phase) bool) *phase {
	for _, p := range s.phases {
		if (p.over.IsZero() || !p.over.Before(step.op.began)) && wanted(p) {
			return p
		}
	}
	return nil
}

func (p *phase) stopped() bool  { return !p.state.Busy() }
func (p *phase) troubled() bool { return p.state != ladder.AgentWorking }

// unable reports whether it is gone, limited or stopped by an error.
func (p *phase) unable() bool { return p.state == ladder.AgentEnded || p.process.Failure != "" }

// firstWait is how long it must be left alone.
func (p *phase) firstWait() time.Duration {
	switch {
	case !p.process.Until.IsZero():
		return p.process.Until.Sub(p.from) + restTime
	case p.process.Failure != "":
		return tryWaits[0]
	case p.process.MidTurn:
		return 0
	default:
		return restTime
	}
}

// revivable reports whether the design gives a way to get it going with no person.
func (p *phase) revivable(keepGoing bool) bool {
	if p.state == ladder.AgentEnded {
		return keepGoing && p.process.Gone && p.process.Resumes && !p.process.ByPerson
	}
	return p.stopped() && p.process.Wakes && !p.process.ByPerson && (keepGoing || p.process.Failure != "")
}

// judge holds a step, as it is committed, against the truth about the sessions.
func (n *night) judge(step *taken) {
	n.stir()
	if step.TaskID == "" {
		n.judgeFleetNotice(step)
		return
	}
	s := n.shiftOf(step.TaskID)
	if step.Action == ladder.Reassign || step.How == ladder.HowLaunch {
		n.judgeOpenOffers(step)
	}
	if s == nil {
		return
	}
	n.judgeTrouble(s, step)
	n.judgeOutage(s, step)
	if !step.revives() {
		s.inARow = 0
	}
	switch {
	case step.How == ladder.HowLaunch:
		n.judgeLaunch(s, step)
	case step.Action == ladder.Revive:
		n.judgeRevive(s, step)
	case step.Action != ladder.Nudge:
		n.judgeGivingUp(s, step)
	}
	if step.Action == ladder.Reassign || step.How == ladder.HowLaunch {
		s.handedOver, s.offer = true, step
	}
	// Each session that waits has a hook that looks into the inbox.
	for _, other := range n.shifts {
		if other.agent == s.agent && !step.asks() && other.listens() {
			n.after(n.between(time.Second, 5*time.Second), other.checkIn)
		}
	}
}

func (n *night) judgeTrouble(s *shift, step *taken) {
	quiet := step.at.Sub(s.job.base.UpdatedAt)
	switch {
	case step.Reason == ladder.ReasonBusyNoProgress && !early(quiet, 4*time.Hour):
	// An offer that nobody takes leaves a task stuck, whatever its old holder does.
	case s.handedOver && step.asks():
	case s.mayHaveSeen(step, (*phase).troubled) == nil, s.job.base.Status == "done" && s.job.base.UpdatedAt.Before(step.op.began.Add(-lag)):
		n.breach(noFalseAlarm, "%s got %s for %s, and nothing is wrong with it", s.job, step.Action, step.Reason)
	}
}

// mayBeTakenBack reports whether its offer never reached the spare, and a limit of its own has since been reset.
func (s *shift) mayBeTakenBack(step *taken) bool {
	reset := func(p *phase) bool {
		return p.process.Until.After(s.offer.at.Add(-lag)) && p.process.Until.Before(step.at.Add(restTime+lag))
	}
	return (s.launchFailed || s.offer.Action == ladder.Reassign && s.offer.lost()) && slices.ContainsFunc(s.phases, reset)
}

func (n *night) judgeRevive(s *shift, step *taken) {
	given := n.lastAnswer(step.TaskID)
	ordered := given != nil && !given.spent && step.How == ladder.HowResume
	if ordered {
		given.spent = true
		s.restart(n.now)
		s.handedOver, s.ordered = false, true
		n.seen["a resume that the person ordered"]++
	}
	if s.handedOver && s.mayBeTakenBack(step) {
		s.handedOver = false
		n.seen["a revive after an offer that never arrived"]++
	}
	p := s.mayHaveSeen(step, func(p *phase) bool {
		return p.revivable(n.rules.KeepGoing) && (p.state == ladder.AgentEnded) == (step.How == ladder.HowResume)
	})
	// An outage keeps a task's last try for when it is over. Until then it is tried by the hour.
	probes := len(s.tries) == len(tryWaits)-1 && n.mayBeDown() && !early(step.at.Sub(s.tried), time.Hour)
	n.seen["an hourly try in an outage"] += count(probes)
	switch {
	case step.How == ladder.HowResume && !s.process.Gone:
		n.breach(neverTwoOnAJob, "%s was resumed, and its process lives", s.job)
	case ordered:
	case s.process.ByPerson && s.current().from.Before(step.op.began):
		n.breach(personsWill, "%s got a %s", s.job, step.How)
	case s.handedOver:
		n.breach(neverTwoOnAJob, "%s got a %s after it was handed over", s.job, step.How)
	case p == nil:
		n.breach(personsWill, "%s got a %s while %s, with keep_going %v", s.job, step.How, s.current().state, n.rules.KeepGoing)
	default:
		n.judgeBudget(s, step, p)
	}
	s.ever, s.tried = s.ever+1, step.at
	// A pass that began before the count started again may not know of that.
	if !s.restarted.After(step.op.began) && !probes || ordered {
		s.tries = append(s.tries, step)
	}
}

func (n *night) judgeBudget(s *shift, step *taken, failure *phase) {
	waited := step.at.Sub(failure.from)
	if early(waited, failure.firstWait()) {
		n.breach(withinBudget, "%s was revived %v after it stopped, not %v", s.job, waited, failure.firstWait())
	}
	s.inARow += count(s.inARow == 0 || early(step.at.Sub(s.tried), time.Hour))
	if s.inARow > maxInARow {
		n.breach(withinBudget, "%s got %d tries in a row", s.job, s.inARow)
	}
	n.judgeTry(step, s.tries, waited, failure.process.Failure != "")
}

// judgeTry holds a revive against the earlier ones of its count. It comes so long after a failure, which may be one that passes by itself.
func (w *world) judgeTry(step *taken, tries []*taken, waited time.Duration, passes bool) {
	number := len(tries)
	if number == 0 {
		return
	}
	sinceLast := step.at.Sub(tries[number-1].at)
	if number < len(tryWaits) {
		if waited = min(waited, sinceLast); early(waited, tryWaits[number]) {
			w.breach(withinBudget, "%s got try %d after %v, not %v", step.TaskID, number+1, waited, tryWaits[number])
		}
		return
	}
	w.seen["an hourly try"]++
	tooLong := step.at.Sub(tries[len(tryWaits)-1].at) > minutes(w.rules.MaxWaitMinutes)+lag
	if !passes || early(sinceLast, time.Hour) || tooLong {
		w.breach(withinBudget, "%s got try %d, %v after the last", step.TaskID, number+1, sinceLast)
	}
}

// judgeWake is for a revive outside a night. With no machine and no keep_going, that is a wake after an error or a limit.
func (w *world) judgeWake(step *taken, earlier []*taken) {
	if step.How != ladder.HowWake || step.Reason != ladder.ReasonErrored && step.Reason != ladder.ReasonLimited {
		w.breach(personsWill, "%s got a %s for %s", step.TaskID, step.How, step.Reason)
	}
	tries := slices.DeleteFunc(slices.Clone(earlier), func(other *taken) bool { return !other.revives() || w.movedSince(other) })
	slices.Reverse(tries)
	w.judgeTry(step, tries, forever, true)
}

func (n *night) judgeLaunch(s *shift, step *taken) {
	start := n.starts[step.TaskID]
	switch {
	case !n.rules.KeepGoing || !n.launchable || step.To != spare:
		n.breach(personsWill, "%s was launched for %s, which nobody allowed", step.To, s.job)
	case s.mayHaveSeen(step, (*phase).unable) == nil, start != nil && start.Running && s.child != start:
		n.breach(neverTwoOnAJob, "%s was launched for %s, on which somebody works", step.To, s.job)
	case s.child != nil && s.child.Running && s.child.At.Before(step.op.began.Add(-lag)):
		n.breach(neverTwoOnAJob, "%s was launched for %s, whose resumed session runs", step.To, s.job)
	}
	n.judgeGivingUp(s, step)
}

// judgeGivingUp wants the tries to come before the backup and the person. A long limit may go to the backup at once.
func (n *night) judgeGivingUp(s *shift, step *taken) {
	hopeless := s.mayHaveSeen(step, func(p *phase) bool {
		return !p.revivable(n.rules.KeepGoing) || s.outwaited(p, step) || !step.asks() && !early(p.process.Until.Sub(step.at), n.rules.stall())
	})
	// Only the service knows that a resume was lost with its reply, or that a session is slow to start.
	if s.ever < len(tryWaits) && !s.handedOver && !s.ordered && (hopeless == nil || step.Why == ladder.WhyRevivesSpent) {
		n.breach(triedFirst, "%s got %s (%s) after %d tries", s.job, step.Action, step.Why, s.ever)
	}
}

// outwaited reports whether a phase is a limit that has yet to reset, so that no try can help, and its task is stalled all the same:
// the limits since it last moved have had their max_wait_minutes, and its session has ended or a stall time has passed.
func (s *shift) outwaited(p *phase, step *taken) bool {
	first := slices.IndexFunc(s.phases, func(other *phase) bool {
		return other.process.Failure == ladder.AgentLimited && other.from.After(s.job.base.UpdatedAt)
	})
	allowed := minutes(s.n.rules.MaxWaitMinutes)
	if p.state != ladder.AgentEnded {
		allowed += s.n.rules.stall()
	}
	return p.process.Until.After(step.at) && first >= 0 && step.at.Sub(s.phases[first].from) >= allowed-2*maxSkew
}

// judgeOpenOffers counts the offers to a backup whose tasks it had not taken when the step's list was read.
func (n *night) judgeOpenOffers(step *taken) {
	open := 1
	for _, other := range n.steps {
		untaken := func(r row) bool { return r.ID == other.TaskID && r.Assignee != step.To && r.Status != "done" }
		if other.Action == ladder.Reassign && other.To == step.To && slices.ContainsFunc(step.op.rows, untaken) {
			open++
		}
	}
	n.seen["a tenth open offer"] += count(open == maxOffers)
	if open > maxOffers {
		n.breach(fewOffers, "%s has %d open offers", step.To, open)
	}
}

// judgeMessage holds that a wake goes to the session that stopped, and to no other of its agent.
func (n *night) judgeMessage(s *shift, message agents.Message) {
	at := slices.IndexFunc(n.steps, func(step *taken) bool {
		return step.TaskID == message.TaskID && step.at.Truncate(time.Second).Equal(message.At) && step.says(message.Message)
	})
	switch {
	case at < 0:
		n.breach(onlyCommitted, "%s was handed %s for %s, which is not in the log", s.agent, message.Action, message.TaskID)
	case n.steps[at].How == ladder.HowResume, n.steps[at].How == ladder.HowWake && message.TaskID != s.job.base.ID:
		n.breach(oneSession, "the %s of %s went to the inbox of %s", n.steps[at].How, message.TaskID, s.process.Session)
	case n.steps[at].To == s.agent:
		n.steps[at].mailID = message.ID
	}
}

// unheard names the tasks that are stuck, and of which the person knows nothing. The notice of an outage serves while that lasts.
func (n *night) unheard() (stuck []string) {
	notified := !n.noticed.IsZero() || n.hooks.Person == "" && len(n.notices()) > 0
	for _, j := range n.team.jobs {
		s := n.shiftOf(j.base.ID)
		switch {
		case j.plot.heard || j.base.Status == "done" || s != nil && s.mishap == nil:
		case s != nil && s.failing() && notified && n.mostlyFailing():
		default:
			stuck = append(stuck, j.String())
		}
	}
	return stuck
}

// judgeMorning checks what can be known only at the end.
func (n *night) judgeMorning() {
	for _, missed := range n.unheard() {
		n.breach(revivesEnd, "the person never heard of %s", missed)
	}
}
