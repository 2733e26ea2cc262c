package simulation

import (
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

// rule is something that must hold on any history.
type rule string

const (
	oneStepPerCooldown rule = "no task gets two steps within a cooldown"
	noFalseAlarm       rule = "a healthy team gets no step"
	reachesAPerson     rule = "a held task that stays stuck reaches a person"
	offeredOnce        rule = "nobody is offered one job twice"
	freeSaysTheSame    rule = "the free plan says what Pro would have done"
	accountedFor       rule = "a committed step is delivered, or shown as failed or dropped"
	noNeedlessCopy     rule = "a second copy has the same id, and a cause"
	onlyCommitted      rule = "nothing is sent that was not committed"
	withinQuota        rule = "the quota is never exceeded"
	sweepsKeepBounds   rule = "a sweep takes only the steps that it may"
	neverLost          rule = "a message is acknowledged, dropped or still waits"
	oneSession         rule = "a message is for one session"
	answeredOnce       rule = "an answer takes effect once"
	withinHours        rule = "nobody is addressed outside their hours"
	checkInsEnd        rule = "an agent that only checks in still reaches the person"
	neverTwoOnAJob     rule = "no live session is resumed, and no job gets two agents"
	personsWill        rule = "nothing is revived that a person stopped, or that needs keep_going"
	withinBudget       rule = "no task passes its budget of revives"
	triedFirst         rule = "the revives come before the backup and the person"
	revivesEnd         rule = "a task that no revive helps reaches the person"
	oneNotice          rule = "an outage gives one notice, and no reassign"
	fewOffers          rule = "a backup has at most 10 open offers"
	comesToRest        rule = "a history comes to rest"
	clearErrors        rule = "an error has a cause"
)

// lag is how long after a change a process may still act on what was before: its cache, and the length of a call.
const lag = 90 * time.Second

// since reports whether one of these times is late enough to have had its effect after a moment.
func since(times []time.Time, moment time.Time) bool {
	return len(times) > 0 && !times[len(times)-1].Before(moment.Add(-lag))
}

// remembered returns, newest first, the earlier steps that the ladders must still know of.
func (w *world) remembered(keep func(*taken) bool) []*taken {
	var steps []*taken
	for _, step := range slices.Backward(w.steps) {
		if since(w.resets, step.when) {
			break
		}
		if keep(step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// judgeStep holds a step, as it is committed, against all that came before.
func (w *world) judgeStep(step *taken) {
	w.judgeMode(step)
	if w.night != nil {
		w.night.judge(step)
		return
	}
	if step.given() {
		return // The person's reassign is bound by none of the ladder's rules.
	}
	w.judgeHours(step, "taken")
	earlier := w.remembered(func(other *taken) bool { return other.TaskID == step.TaskID })
	if step.sweep {
		w.judgeSweep(step)
	}
	if step.TaskID == "" {
		w.judgeNotice(step, earlier)
		return
	}
	step.ordered = w.judgeAnswered(step)
	w.judgeCause(step)
	if step.ordered {
		return
	}
	if step.revives() {
		w.judgeWake(step, earlier)
		return
	}
	// A revive has a clock of its own, and is no rung.
	earlier = slices.DeleteFunc(earlier, (*taken).revives)
	w.judgeCooldown(step, earlier)
	switch step.Action.Rung() {
	case ladder.Nudge:
		w.judgeNudge(step, earlier)
	case ladder.Reassign:
		w.judgeOffer(step)
	default:
		w.judgeQuestion(step, earlier)
	}
}

// judgeCooldown allows one early step for each time that the ladders were dropped, and no more.
func (w *world) judgeCooldown(step *taken, earlier []*taken) {
	early, drops, cooldown := 0, 0, w.rules.cooldown()
	if step.urgent = w.isNews(step, earlier) || w.isPastReviving(step); step.urgent {
		cooldown = min(cooldown, time.Minute)
	}
	next := step
	for _, other := range slices.Backward(w.steps) {
		gap := step.at.Sub(other.at)
		if other.TaskID != step.TaskID || other.revives() || gap >= cooldown*99/100 {
			continue
		}
		// An urgent step that kept its own pause has used up no drop.
		kept := next != step && next.urgent && next.at.Sub(other.at) >= time.Minute*99/100
		early, drops, next = early+1, drops+count(!kept), other
		if !since(w.resets[:max(len(w.resets)-drops+1, 0)], other.when) {
			w.breach(oneStepPerCooldown, "%s got %d steps in %v", step.TaskID, early+1, gap)
			return
		}
		if other.given() || other.ordered {
			return // It was itself early, by the person's order.
		}
	}
}

func (w *world) judgeMode(step *taken) {
	last := w.plans[len(w.plans)-1]
	if w.now.Sub(last.when) > lag && step.acted() != (last.plan == tool.Pro) {
		w.breach(freeSaysTheSame, "%s got %s on the %s plan", step.TaskID, step.Action, last.plan)
	}
}

// judgeCause holds a step against the truth about its task.
func (w *world) judgeCause(step *taken) {
	rows, old := step.op.rows, step.op.rows == nil
	if old && w.kept != nil {
		rows = w.kept.rows
	}
	at := slices.IndexFunc(rows, func(r row) bool { return r.ID == step.TaskID })
	if at < 0 {
		w.breach(noFalseAlarm, "%s got a step, and is not in the list", step.TaskID)
		return
	}
	task, snoozed := rows[at], w.snoozed[step.TaskID]
	quiet := min(step.at.Sub(task.UpdatedAt), step.at.Sub(snoozed))
	// These rest on what the agent said, and not on idle time.
	byCheckIn := slices.Contains([]ladder.Reason{
		ladder.ReasonNeedsPerson, ladder.ReasonHolderGone, ladder.ReasonErrored, ladder.ReasonLimited,
	}, step.Reason)
	w.judgeCheckIn(step, task)
	switch {
	case task.Assignee == "pat" && !step.asks() && !step.ordered:
		w.breach(noFalseAlarm, "%s, which a person holds, got %s", task.ID, step.Action)
	case old && !strings.Contains(step.Message, "from a task list that is"):
		w.breach(noFalseAlarm, "%s got %s from an old list, and was not told so", task.ID, step.Action)
	// With the caller gone, the silence is real: nothing has been heard of any task for two stall times.
	case !w.team.inTrouble(task) && !old:
		w.breach(noFalseAlarm, "%s, which %s, got %s for %s", task.ID, w.team.find(task.ID).plot.name, step.Action, step.Reason)
	case step.at.Before(snoozed):
		w.breach(noFalseAlarm, "%s got a step while it was snoozed", task.ID)
	case step.State == ladder.Stalled && !byCheckIn && quiet < w.rules.stall():
		w.breach(noFalseAlarm, "%s was called stalled after %v", task.ID, quiet)
	}
}

// judgeTwoAgents holds the warning that a task's old holder works on after it was handed on.
func (w *world) judgeTwoAgents(op *operation, id string) {
	original := w.team.find(id)
	active := op.rows[slices.IndexFunc(op.rows, func(r row) bool { return r.ID == id })].UpdatedAt
	offeredBefore := func(step *taken) bool {
		return step.TaskID == id && step.Action == ladder.Reassign && step.at.Before(active)
	}
	if !slices.ContainsFunc(w.steps, offeredBefore) || !slices.ContainsFunc(w.team.jobs, func(j *job) bool { return j.original == original }) {
		w.breach(noFalseAlarm, "#%d was warned of two agents on %s, which has not moved since it was handed on", op.id, id)
	}
}

// movedSince reports whether anything has happened that could restart a step's ladder. Any list is news after an old one.
func (w *world) movedSince(step *taken) bool {
	return step.op.rows == nil || step.Late || !w.team.find(step.TaskID).plot.changed.Before(step.op.listed.Add(-lag))
}

// judgeNudge allows three ladders' worth of nudges before the person hears. A quiet day starts the count again.
func (w *world) judgeNudge(step *taken, earlier []*taken) {
	if len(earlier) > 0 && !w.movedSince(earlier[0]) && earlier[0].status() != board.Failed && step.Nudge != earlier[0].Nudge+1 {
		w.breach(reachesAPerson, "%s is back at nudge %d, though nothing happened to it", step.TaskID, step.Nudge)
	}
	nudges, next := 1, step
	for _, other := range earlier {
		given := w.lastAnswer(step.TaskID)
		if other.asks() || next.at.Sub(other.at) > day || given != nil && given.when.After(other.when) {
			break
		}
		next = other
		if other.Action.Rung() == ladder.Nudge {
			nudges++
		}
	}
	if nudges > 3*w.rules.Nudges {
		w.breach(reachesAPerson, "%s has had %d nudges and no question", step.TaskID, nudges)
	}
}

// jobOf follows successors back to their original, as far as the board has not been forgotten since.
func (w *world) jobOf(id string) *job {
	j := w.team.find(id)
	for j.original != nil && !since(w.forgets, j.offered) {
		j = j.original
	}
	return j
}

func (w *world) judgeOffer(step *taken) {
	job := w.jobOf(step.TaskID)
	sameJob := w.remembered(func(other *taken) bool { return other.TaskID != "" && w.jobOf(other.TaskID) == job })
	had := func(other *taken) bool { return other.To == step.To || other.holder() == step.To && !other.given() }
	if step.To == step.holder() || slices.ContainsFunc(sameJob, had) {
		w.breach(offeredOnce, "%s was offered to %s, who has had that job", step.TaskID, step.To)
	}
}

func (w *world) judgeQuestion(step *taken, earlier []*taken) {
	at := slices.IndexFunc(earlier, func(other *taken) bool { return other.asks() && other.status() != board.Failed })
	arrived := slices.DeleteFunc(slices.Clone(earlier), func(other *taken) bool { return other.status() == board.Failed })
	newPrompt := step.Reason == ladder.ReasonNeedsPerson && w.isNews(step, arrived)
	if newPrompt && at >= 0 {
		w.seen["a question about a further prompt"]++
	}
	// A question about a new prompt may come within a day of one that arrived. If it fails, so may the one that takes its place.
	lastFailed := slices.IndexFunc(earlier, (*taken).asks) != at
	switch {
	case at >= 0 && step.at.Sub(earlier[at].at) < day && !newPrompt && !lastFailed:
		w.breach(oneStepPerCooldown, "the person was asked about %s twice in %v", step.TaskID, step.at.Sub(earlier[at].at))
	case at < 0 && step.Why == ladder.WhyReminder && len(w.resets) == 0:
		w.breach(reachesAPerson, "the person was reminded of %s, and no question about it had arrived", step.TaskID)
	}
}

func (j *job) String() string { return j.base.ID + ", which " + j.plot.name }

// unheard names what the person has yet to hear of.
func (w *world) unheard() []string {
	switch {
	case w.blackout && w.hasSource():
		lastRead := time.Time{}
		for _, read := range w.reads {
			if read.ok && read.op.succeeded && read.op.kind != "schedule" {
				lastRead = read.op.listed
			}
		}
		if !w.scheduledSince.IsZero() && !w.noticed.After(lastRead) {
			return []string{"a source that is down"}
		}
		return nil
	case w.blackout:
		if !w.scheduledSince.IsZero() && w.answered != nil && w.answered.began.After(w.scheduledSince) &&
			!w.noticed.After(w.answered.began) {
			return []string{"a caller that has stopped"}
		}
		return nil
	}
	var plots []string
	for _, j := range w.team.jobs {
		if j.plot.stuck && !j.plot.heard {
			plots = append(plots, j.String())
		}
	}
	return plots
}

// settled reports whether the history has nothing left to wait for.
func (w *world) settled() bool {
	if n := w.night; n != nil {
		return w.now.After(n.dawn) && w.pending == 0 && len(n.unheard()) == 0
	}
	return w.errands == 0 && w.pending == 0 && len(w.unheard()) == 0
}

// judge checks what can be known only at the end.
func (w *world) judge() {
	w.judgeLog()
	w.judgeCopies()
	w.judgeQuota()
	if w.night != nil {
		w.night.judgeMorning()
		return
	}
	for _, missed := range w.unheard() {
		broken := reachesAPerson
		if slices.ContainsFunc(w.team.speakers, func(s *speaker) bool { return s.job.plot.onlyChecksIn && missed == s.job.String() }) {
			broken = checkInsEnd
		}
		w.breach(broken, "the person never heard of %s", missed)
	}
	w.judgeOtherPlan()
}
