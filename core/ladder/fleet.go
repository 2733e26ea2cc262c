package ladder

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/task"
)

const (
	// The fleet is down when fleetSize sessions or more, and over half of the board's, fail within fleetWindow.
	fleetSize   = 3
	fleetWindow = 10 * time.Minute
	// relapseTime is how soon after an outage another is the same one. A session that only retries looks at work for some minutes.
	relapseTime = 30 * time.Minute
	// trialTime is how long a session that is tried must be at work to count as working. It says so before its first request is refused.
	trialTime = 30 * time.Second
)

// silence is the cause of a session that has stopped with no word.
const silence = "silence"

// failure is when and why a session stopped working.
type failure struct {
	at    time.Time
	cause string
}

// fleet is a board's sessions as one call sees them.
type fleet struct {
	*rules
	checkIns checkIns
	// outage is the call's own copy, or nil.
	outage *Outage
	// failed has the sessions that are in a failure, by memberKey, and size counts those with the ones that are alive.
	failed map[string]failure
	size   int
	// onTrial counts those of the outage that have only just begun work.
	onTrial int
}

// memberKey stands for a session. Teammates in one process count once.
func (f *fleet) memberKey(c *CheckIn) string {
	if f.processOf(c) != nil {
		return fingerprint(c.Session)
	}
	return fingerprint(task.NameKey(c.Agent), c.Session)
}

// failureOf reports whether a session has failed or fallen silent. A limit with a known end is a wait, and no failure.
func (f *fleet) failureOf(c *CheckIn) (failure, bool) {
	switch limited := f.asLimited(c); {
	case limited != nil:
		return failure{c.Since, "a rate limit" + inBrackets(limited.Cause)}, limited.Until.IsZero()
	case c.State == AgentErrored, c.State == AgentNeedsPerson && c.Cause != "":
		return failure{c.Since, "an error" + inBrackets(c.Cause)}, true
	case f.endedMidWork(c) && f.processOf(c).Failure != "":
		return failure{c.Since, "an error" + inBrackets(f.processOf(c).Cause)}, f.brokeOff(c) || f.processOf(c).Until.IsZero()
	case f.endedMidWork(c):
		return failure{c.Since, "a crash"}, true
	default:
		// When the first is silent for a stall time, the others that stopped with it are up to a window short of that.
		quiet := max(f.policy.Stall-fleetWindow, f.policy.Stall/2, time.Minute)
		heard := f.lastWord(c)
		if f.outage.Down() && f.isMember(c) {
			heard = c.At // Refusals lift no outage.
		}
		return failure{c.At, silence}, c.State == AgentWorking && !f.lately(heard, quiet)
	}
}

// followFleet brings a board's outage up to date.
func followFleet(r *rules, l *list, checkIns checkIns, past *Outage) fleet {
	f := fleet{rules: r, checkIns: checkIns, outage: copyOf(past)}
	if past == nil && len(r.policy.CheckIns) < fleetSize {
		return f
	}
	if o := f.outage; o != nil {
		(&corrector{clock: r.clock}).correct(o.moments()...)
	}
	works := f.survey()
	if o := f.outage; o != nil && r.precedes(latest(o.Found, o.Lifted, o.Tried)) {
		return f
	}
	f.followOutage(works)
	if len(f.failed) >= fleetSize {
		f.admit(l)
	}
	return f
}

// survey finds the sessions that have failed, and reports whether one of the outage's has worked since it was found.
func (f *fleet) survey() (works bool) {
	var alive []*CheckIn
	for _, agent := range f.checkIns {
		for _, c := range agent.all {
			failed, fails := f.failureOf(c)
			switch {
			case fails:
				f.noteFailure(f.memberKey(c), failed)
			case f.outage.Down() && c.State.Busy() && f.within(c.workBegan(), trialTime) && f.isMember(c):
				f.onTrial++
			case f.outage != nil && c.lastWork().After(f.outage.Found) && f.isMember(c):
				works = works || f.processOf(c) == nil || !f.processOf(c).ByPerson
			}
			if (fails || c.State != AgentEnded) && f.within(c.At, day) {
				alive = append(alive, c)
			}
		}
	}
	if len(f.failed) >= fleetSize {
		keys := map[string]bool{}
		for _, c := range alive {
			keys[f.memberKey(c)] = true
		}
		f.size = len(keys)
	}
	return works
}

func (f *fleet) noteFailure(key string, failed failure) {
	if f.failed == nil {
		f.failed = map[string]failure{}
	}
	if other := f.failed[key]; cmp.Or(failed.at.Compare(other.at), cmp.Compare(failed.cause, other.cause)) > 0 {
		f.failed[key] = failed
	}
}

func (f *fleet) isMember(c *CheckIn) bool {
	_, found := slices.BinarySearch(f.outage.Sessions, f.memberKey(c))
	return found
}

// failedMembers returns the failures of the outage's sessions.
func (f *fleet) failedMembers() (failures []failure) {
	for _, key := range f.outage.Sessions {
		if failed, fails := f.failed[key]; fails {
			failures = append(failures, failed)
		}
	}
	return failures
}

// followOutage lifts an outage when one of its sessions works, and brings it back if that soon fails again.
func (f *fleet) followOutage(works bool) {
	o := f.outage
	switch {
	case o == nil:
	case !o.Down() && !f.within(o.Lifted, day):
		f.outage = nil
	// No outage keeps a task from the person for ever.
	case o.Down() && !f.within(o.Found, f.policy.MaxWait):
		o.Lifted, o.Sessions = f.now, nil
	case !o.Down() && !f.within(o.Lifted, relapseTime):
		o.Sessions = nil
	case works || len(f.failedMembers())+f.onTrial < fleetSize:
		o.Lifted = cmp.Or(o.Lifted, f.now)
	default:
		o.Lifted = time.Time{}
	}
}

// admit begins an outage if enough sessions have failed together, and adds to one that goes on those that have failed since.
func (f *fleet) admit(l *list) {
	fresh, onTask := f.freshFailures(l)
	o := f.outage
	if !o.Down() {
		fresh = f.densest(fresh)
		enough := max(fleetSize, f.size/2+1)
		if len(fresh) < enough || !slices.ContainsFunc(fresh, func(key string) bool { return onTask[key] }) {
			return
		}
		if o == nil || len(o.Sessions) == 0 {
			o = &Outage{Since: f.failed[fresh[0]].at.UTC(), Tipped: f.knownAt(f.failed[fresh[enough-1]])}
		}
		o.Found, o.Lifted, o.Sessions = f.now, time.Time{}, nil
		f.outage = o
	}
	fresh = slices.DeleteFunc(fresh, func(key string) bool { return f.failed[key].at.Before(o.Since) })
	o.Sessions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.Sessions, fresh))))
}

// knownAt is when a failure became one. A session has not fallen silent until a stall time has passed.
func (f *fleet) knownAt(failed failure) time.Time {
	if failed.cause == silence {
		return earliest(failed.at.Add(f.policy.Stall), f.now).UTC()
	}
	return failed.at.UTC()
}

// freshFailures lists, oldest first, the sessions whose failure may belong to a new outage. It also says which sessions are on a task.
// A session that is silent with nothing to do has not failed.
func (f *fleet) freshFailures(l *list) (fresh []string, onTask map[string]bool) {
	speakers, anySilent := map[*CheckIn]bool{}, false
	for n := range l.all {
		if c := f.sessionOf(n); c != nil && n.heard && n.state != Done {
			speakers[c] = true
			anySilent = anySilent || n.reason == ReasonSilent && c.State == AgentWorking
		}
	}
	onTask, silent := map[string]bool{}, map[string]bool{}
	for c := range speakers {
		onTask[f.memberKey(c)] = true
		silent[f.memberKey(c)] = anySilent
	}
	for key, failed := range f.failed {
		over := f.outage != nil && !failed.at.After(f.outage.Lifted)
		if !over && f.within(failed.at, day) && (failed.cause != silence || silent[key]) {
			fresh = append(fresh, key)
		}
	}
	slices.SortFunc(fresh, func(a, b string) int { return cmp.Or(f.failed[a].at.Compare(f.failed[b].at), cmp.Compare(a, b)) })
	return fresh, onTask
}

// densest returns the longest run of sorted failures that lies within the window.
func (f *fleet) densest(keys []string) (run []string) {
	from := 0
	for to, key := range keys {
		for f.failed[key].at.Sub(f.failed[keys[from]].at) > fleetWindow {
			from++
		}
		if to+1-from >= len(run) {
			run = keys[from : to+1]
		}
	}
	return run
}

// sessionOf returns the session on which a task depends, even if its check-in does not speak for the task, or nil.
func (f *fleet) sessionOf(n *node) *CheckIn {
	if c := cmp.Or(n.checkIn, n.heldBy); c != nil || n.ownedBySession() {
		return c
	}
	if agent := f.checkIns[task.NameKey(f.holderOf(n))]; agent != nil {
		return f.foremost(n, nil, agent.voices)
	}
	return nil
}

// covers reports whether a task's trouble is that of an outage which goes on.
func (f *fleet) covers(n *node) bool {
	return f.outage.Down() && f.caused(n)
}

// caused reports whether a task is in trouble because one of the outage's sessions has stopped.
func (f *fleet) caused(n *node) bool {
	if !n.holderAtFault() && n.reason != ReasonWorkLeft {
		return false
	}
	c := f.sessionOf(n)
	return c != nil && f.isMember(c)
}

// spoiled reports whether a moment lay in an outage that is over.
func (f *fleet) spoiled(moment time.Time) bool {
	return f.outage != nil && !moment.Before(f.outage.Since) && moment.Before(f.outage.Lifted)
}

// allow holds back what an outage makes pointless: every reassign, the questions about its tasks, and all but one try at a time.
func (f *fleet) allow(n *node, step choice) choice {
	switch {
	case f.outage == nil || f.nudgeOrdered(n) || f.resumeOrdered(n):
		return step
	// The person who ordered a resume was promised to hear if it fails.
	case step.why == WhyRevivesSpent && n.record.Revival != nil && n.record.Revival.Ordered:
		return step
	case !f.outage.Down():
		// The session that lifted it may only be retrying, so nobody else is troubled yet.
		if step.action != AskPerson && step.action != Reassign || !f.within(f.outage.Lifted, answerTime) || !f.caused(n) {
			return step
		}
	case step.action == Reassign:
	case !f.covers(n):
		return step
	case (step.action == Revive || step.action == Nudge) && !f.nextTry().After(f.now):
		return step
	}
	return none(WhyFleetDown)
}

// nextTry is when the outage's next session may be tried.
func (f *fleet) nextTry() time.Time {
	return f.outage.Tried.Add(tryPause[min(f.outage.Tries, maxTries-1)])
}

// noteStep counts a step that tries one of the outage's sessions.
func (f *fleet) noteStep(n *node) {
	if f.covers(n) {
		f.outage.Tries, f.outage.Tried = f.outage.Tries+1, f.now
	}
}
