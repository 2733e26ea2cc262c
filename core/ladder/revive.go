package ladder

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/task"
)

const (
	maxTries = 3
	// answerTime is how long a try has to show an effect before anything else is done.
	answerTime = 5 * time.Minute
	// lateTry is the time between the tries that go on once the count is spent.
	lateTry = time.Hour
	// steadyWork is how long a session must have worked for its next failure to be a new one.
	steadyWork = 30 * time.Minute
	// After maxStreak tries in a row with no spell of briefWork between them, a task's moves no longer start its count again.
	maxStreak  = 10
	briefWork  = 5 * time.Minute
	maxFailure = 200
)

// tryPause is the time from a failure to the next try, by the number of tries so far. The first goes by the failure's kind.
var tryPause = [maxTries]time.Duration{0, 5 * time.Minute, 15 * time.Minute}

// Revival is the tries to get a task's session going since the task last moved. They are no rungs, so they start no cooldown.
type Revival struct {
	// Tries counts up to maxTries. Wakes and Resumes count the later ones too.
	Tries   int `json:"tries"`
	Wakes   int `json:"wakes,omitzero"`
	Resumes int `json:"resumes,omitzero"`
	// Began is the time from which a move of the task starts the count again. Spent is that of the third try, and Last that of the latest.
	Began time.Time `json:"began"`
	Spent time.Time `json:"spent,omitzero"`
	Last  time.Time `json:"last"`
	// Session stands for the one that was last tried. With is the task that had that step, if it was another of the session's.
	Session string `json:"session"`
	With    string `json:"with,omitzero"`
	// Ordered says that the person asked for the last try, and Failure why it came to nothing, if that is known.
	Ordered bool   `json:"ordered,omitzero"`
	Failure string `json:"failure,omitzero"`
	// Credited says that the last try has been counted as a recovery with no person.
	Credited bool `json:"credited,omitzero"`
}

func (v *Revival) spent() bool { return v != nil && v.Tries >= maxTries }

// Streak is the tries in a row that led to no real work, whether or not the task moved.
// An agent that only touches its task and stops again would otherwise be revived for ever.
type Streak struct {
	Tries int       `json:"tries"`
	Last  time.Time `json:"last"`
}

// endStreak follows a rung. From then on a move starts the count again, since it may be the person's.
func (r *Record) endStreak(now time.Time) {
	if r.Streak.Tries >= maxStreak && r.Revival != nil {
		r.Revival.Began = now
	}
	r.Streak = Streak{}
}

// followRevival starts the count again for a task that has moved, and notes a try that could not start.
func (r *rules) followRevival(n *node) {
	revival := n.record.Revival
	if n.unreadable() || r.precedes(n.record.Streak.Last) {
		return
	}
	passedOn := n.finished() || n.record.Ladder != nil && n.record.Ladder.Holder != n.holder
	if passedOn {
		n.record.Streak = Streak{}
	}
	if revival == nil || r.precedes(revival.Last) {
		return
	}
	moved := passedOn || n.own.After(revival.Began) && n.record.Streak.Tries < maxStreak
	// Each try begins a new turn, so only one that was brought to its end counts.
	if n.isTurn() {
		moved = n.finished() && (n.heldBy == nil || !n.heldBy.lastWork().Before(revival.Last))
	}
	if moved {
		n.record.Revival = nil
	} else if failure := r.startOf(cmp.Or(revival.With, n.ID), revival.Last).Failure; failure != "" {
		revival.Failure = task.Cut(failure, maxFailure)
	}
}

// restartCountByWork starts the count again for a session that has worked steadily since the last try.
func (r *rules) restartCountByWork(n *node) {
	if streak := n.record.Streak; streak.Tries > 0 && r.workSince(n.checkIn, streak.Last) >= briefWork {
		n.record.Streak = Streak{}
		r.followRevival(n)
	}
	if revival := n.record.Revival; revival != nil && r.workSince(n.checkIn, revival.Last) >= steadyWork {
		n.record.Revival = nil
	}
}

// workSince is how much of a session's latest spell of work came after a moment. A loop is no work.
func (r *rules) workSince(c *CheckIn, moment time.Time) time.Duration {
	if c == nil || c.State == AgentLooping || !c.lastWork().After(moment) {
		return 0
	}
	return r.policy.AgentHours.Between(latest(c.workBegan(), moment), c.lastWork())
}

// sessionKey stands for a session. Teammates in one process die and are resumed together, but each has its own messages.
func (r *rules) sessionKey(c *CheckIn) string {
	if c.State == AgentEnded && r.processOf(c) != nil {
		return fingerprint(c.Session)
	}
	return fingerprint(task.NameKey(c.Agent), c.Session)
}

// sessionTries is what the tasks of one session share, since one try serves them all.
type sessionTries struct {
	last  time.Time
	tasks []*node
}

// triesOf returns those of a task's session.
func (c *climber) triesOf(n *node) *sessionTries {
	if c.tries == nil {
		c.tries = map[string]*sessionTries{}
		of := func(key string) *sessionTries {
			if c.tries[key] == nil {
				c.tries[key] = &sessionTries{}
			}
			return c.tries[key]
		}
		for other := range c.list.all {
			if revival := other.record.Revival; revival != nil {
				of(revival.Session).last = latest(of(revival.Session).last, revival.Last)
			}
			if other.troubled() && (other.stop != nil || c.resumeOrdered(other)) {
				tries := of(c.sessionKey(other.checkIn))
				tries.tasks = append(tries.tasks, other)
			}
		}
	}
	return cmp.Or(c.tries[c.sessionKey(n.checkIn)], &sessionTries{})
}

// resumeOrdered reports whether the person has asked for a resume that is still to come.
// Their nudge is one too, for a session that would be resumed anyway: it could read no message.
func (r *rules) resumeOrdered(n *node) bool {
	nudged := n.record.answered(ChoiceNudge) && n.stop != nil
	return (nudged || n.record.answered(ChoiceResume)) && r.resumable(n.checkIn)
}

// reviveAt is when a task's next try is due, or zero if none is to come.
func (c *climber) reviveAt(n *node, ladder *Ladder) time.Time {
	if n.stop == nil || n.stop.how == "" {
		return time.Time{}
	}
	due := n.stop.due
	// A message that came since it stopped, about whichever task, has its time to work.
	told := c.triesOf(n).last
	if ladder.Last.Action == Nudge {
		told = latest(told, ladder.Last.At)
	}
	if !told.Before(n.stop.since) {
		due = latest(due, told.Add(answerTime))
	}
	revival := n.record.Revival
	switch {
	case revival == nil:
		return due
	case !c.triesLate(n):
		return latest(due, latest(n.stop.since, revival.Last).Add(tryPause[revival.Tries]))
	}
	due = latest(due, revival.Last.Add(lateTry), ladder.Last.At.Add(time.Minute))
	if revival.spent() && (!n.stop.passes || latest(due, c.now).Sub(revival.Spent) > c.policy.MaxWait) {
		return time.Time{}
	}
	return due
}

// triesLate reports whether a task's tries come by the hour, and do not count.
// An outage leaves each task its last try, for when it is over.
func (c *climber) triesLate(n *node) bool {
	revival := n.record.Revival
	return revival.spent() || revival != nil && revival.Tries == maxTries-1 && c.fleet.covers(n)
}

// revivesFirst reports whether a task's next step is a try, so that the rungs wait.
func (c *climber) revivesFirst(n *node, ladder *Ladder) bool {
	if c.nudgeOrdered(n) || c.reviveAt(n, ladder).IsZero() {
		return false
	}
	// Tries that failed in an outage say nothing of the task.
	return !n.record.Revival.spent() || c.fleet.covers(n) || c.fleet.spoiled(n.record.Revival.Last)
}

// lastTryShows is when a task whose tries are spent goes on to the rungs, or zero if that is now.
func (c *climber) lastTryShows(n *node) time.Time {
	revival := n.record.Revival
	switch {
	case !c.pastReviving(n) || revival == nil || c.nudgeOrdered(n):
		return time.Time{}
	case n.stop != nil && n.stop.reason == ReasonWorkLeft && n.stop.due.After(c.now):
		return n.stop.due
	case revival.Failure != "" || n.checkIn.Since.After(revival.Last):
		return time.Time{}
	default:
		return revival.Last.Add(answerTime)
	}
}

// pastReviving reports whether it is the backup's or the person's turn, because no try has helped or none can.
func (r *rules) pastReviving(n *node) bool {
	revival := n.record.Revival
	if n.stop != nil {
		return revival.spent() || n.stop.how == ""
	}
	return revival != nil && revival.Ordered && n.checkIn != nil && n.checkIn.State == AgentEnded
}

// try is a revive of a task's session, if it is due.
func (c *climber) try(n *node, how How, due time.Time) choice {
	switch {
	case due.After(c.now) && n.record.Revival == nil:
		return none(WhySettling)
	case due.After(c.now), c.triesOf(n).last.Equal(c.now):
		return none(WhyReviving)
	case !c.agentsAwake:
		return none(WhyOffHours)
	default:
		return choice{action: Revive, to: n.checkIn.Agent, how: how}
	}
}

// afterRevives is the rung of a task that is pastReviving.
func (c *climber) afterRevives(n *node) choice {
	if offer := c.offer(n); offer.action != None && n.stop != nil {
		return offer
	}
	if n.stop != nil && n.stop.how == "" {
		return none(WhySettling) // Its backup has just taken another task, and the limit will end by itself.
	}
	return ask(WhyRevivesSpent)
}

// takeTry records a revive, on each task that its session has stopped on.
func (c *climber) takeTry(n *node, how How) {
	tries := c.triesOf(n)
	tries.last = c.now
	c.charge(n, how, "")
	for _, other := range tries.tasks {
		if other != n {
			c.charge(other, how, n.ID)
		}
	}
}

func (c *climber) charge(n *node, how How, with string) {
	revival := cmp.Or(n.record.Revival, &Revival{Began: c.now})
	if !c.triesLate(n) {
		revival.Tries++
	}
	if revival.spent() {
		revival.Spent = cmp.Or(revival.Spent, c.now)
	}
	if how == HowWake {
		revival.Wakes++
	} else {
		revival.Resumes++
	}
	revival.Last, revival.Session, revival.With = c.now, c.sessionKey(n.checkIn), with
	revival.Ordered, revival.Failure = c.resumeOrdered(n), ""
	n.record.Revival = revival
	n.record.Streak = Streak{Tries: n.record.Streak.Tries + 1, Last: c.now}
	if revival.Ordered {
		n.record.Reply.Ended = true
	}
	if c.policy.Mode != Acting {
		return
	}
	// Only the latest of several tries in a row can have helped.
	steps := c.realSteps(n)
	if last := len(steps) - 1; last >= 0 && steps[last].Action == Revive {
		steps = steps[:last:last]
	}
	steps = append(steps, Step{At: c.now, Action: Revive, To: n.checkIn.Agent, How: how})
	n.record.Earlier = steps[max(len(steps)-maxEarlier, 0):]
}

// TryStands reports whether a revive that was taken at a time is a task's latest, and its trouble has not ended since.
func (m Memory) TryStands(id string, at time.Time) bool {
	record := m.Tasks[id]
	return record.Revival != nil && record.Revival.Last.Equal(at) && record.Trouble.Active() && !record.Trouble.Since.After(at)
}

// reviveMessage is what a session reads when it is woken or resumed.
func (c *climber) reviveMessage(n *node, how How) string {
	said, revival := Label(n.ID, n.Title)+" "+c.symptom(n)+"."+c.rateLimit(n)+c.listAge(), n.record.Revival
	if !c.policy.acts() {
		return said + " " + n.checkIn.Agent + " would be " + map[How]string{HowWake: "woken", HowResume: "resumed"}[how] + "."
	}
	if revival.Ordered && n.record.Reply != nil {
		said += " A person asked for this." + personsNote(n.record.Reply.Note)
	}
	if n.cameBack() {
		said += " It was offered to another agent, but is yours again."
	}
	if n.isTurn() {
		said += " Please go on with what you were doing, unless you were told to hand it over."
	} else {
		said += " Please go on with it, or say what is in the way."
	}
	if n.reason != ReasonWorkLeft {
		said += " Look first at what was done: your last command may have finished, or may still be running."
	}
	if tries := revival.Wakes + revival.Resumes; tries > 1 {
		said += " This is try " + strconv.Itoa(tries) + "."
	}
	return said
}

// triesSoFar says what was tried on a task's session, and what came of it.
func (r *rules) triesSoFar(n *node) string {
	revival := n.record.Revival
	if revival == nil {
		return ""
	}
	var tried []string
	if revival.Wakes > 0 {
		tried = append(tried, "woken "+times(revival.Wakes))
	}
	if revival.Resumes > 0 {
		tried = append(tried, "resumed "+times(revival.Resumes))
	}
	what := List(tried, 2) + ", last " + Span(r.now.Sub(revival.Last)) + " ago"
	switch {
	case r.policy.Mode != Acting:
		return " Its session would have been " + what + "."
	case revival.Failure != "":
		return " Its session was to be " + what + ", but that failed: " + quote(revival.Failure, maxFailure) + "."
	case n.checkIn == nil || n.checkIn.State.Busy():
		return " Its session was " + what + "."
	case n.checkIn.Since.After(revival.Last) || n.checkIn.Until.After(revival.Last):
		return " Its session was " + what + ", and stopped again."
	case r.onItsWay(n, Step{At: revival.Last, Action: Revive}):
		return " Its session was to be " + what + ", but has not fetched that message."
	default:
		return " Its session was " + what + ", and did not go on."
	}
}

// offerOfResume ends a question about a session that can be started again.
const offerOfResume = " Answer resume to start its session again."

// AsItStands words a question that was asked earlier for the choices that it has now. A dead session is forgotten after a day.
func AsItStands(message string, choices []Choice) string {
	if slices.Contains(choices, ChoiceResume) {
		return message
	}
	return strings.TrimSuffix(message, offerOfResume)
}

// waysOn tells the person what may still get a task's session going.
func (r *rules) waysOn(n *node) (said string) {
	if revival := n.record.Revival; n.stop != nil && n.stop.passes && revival.spent() && r.within(revival.Spent, r.policy.MaxWait-lateTry) {
		said = " It is tried again each hour."
	}
	switch p := r.processOf(n.checkIn); {
	case r.resumable(n.checkIn):
		return said + offerOfResume
	case n.reason == ReasonLimited && n.record.takenFrom(n.checkIn.Agent):
		return said + " Answer nudge to give it back to " + n.checkIn.Agent + "."
	case p != nil && p.Obstacle != "" && !p.ByPerson && n.checkIn.State == AgentEnded:
		return said + " Its session cannot be resumed: " + quote(p.Obstacle, maxFailure) + "."
	default:
		return said
	}
}
