package ladder

import (
	"cmp"
	"strings"
	"unicode"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// shownTitle is how many characters of a title or a name a sentence has.
const shownTitle = 60

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote shows users' text as data: on one line, between quotes that it cannot close.
func quote(words string, limit int) string {
	return `"` + quoteEscaper.Replace(strings.Join(strings.Fields(text.Line(task.Cut(words, limit))), " ")) + `"`
}

// Label names a task in a sentence, on one line.
func Label(id, title string) string {
	title = strings.TrimSpace(title)
	if title == "" || title == id {
		return word(id)
	}
	return word(id) + " " + quote(title, shownTitle)
}

// word shows an id or a name from a task list. One of several words could pass for a sentence of ours, so it is quoted.
func word(name string) string {
	if line := text.Line(name); !strings.ContainsFunc(line, unicode.IsSpace) {
		return line
	}
	return quote(name, task.MaxID)
}

// message is what the recipient of a ladder's last step reads. Where the call does not act, it says what would be done.
func (c *climber) message(n *node, ladder *Ladder) string {
	said, acts := Label(n.ID, n.Title), c.policy.acts()
	if n.Assignee != "" && (ladder.Last.Action != Nudge || len(n.Others) > 0) {
		said += ", held by " + c.namedHolders(n) + ","
	}
	said += " " + c.symptom(n) + "." + c.rateLimit(n) + gateFindings(n) + c.triesSoFar(n) + c.missedSteps(n, ladder)
	switch ladder.Last.Action {
	case Nudge:
		said += c.listAge() + orderedNudge(n, ladder)
		// It asks, and never orders a retry: a re-run can destroy work in progress.
		switch {
		case !acts:
			said += " " + ladder.Last.To + " would be asked for a status. "
		case n.reason == ReasonWorkLeft:
			said += " Please go on with it, or say what is in the way. "
		default:
			said += " Please post a status: what has been done, and what is in the way? "
		}
		said += c.warning(n, ladder)
	case Reassign:
		said += handOver(c.holderOf(n), ladder.Last.To, acts)
	default:
		if !acts {
			said += " The person would be told:"
		}
		said += " " + c.question(n, ladder) + c.waysOn(n)
	}
	return text.Line(said)
}

func handOver(holder, backup string, acts bool) string {
	switch {
	case !acts:
		return " It would be offered to " + backup + "."
	case holder == "":
		return " It is now offered to " + backup + "."
	default:
		return " It is now offered to " + backup + ". " + holder + ": please stop, and hand over what you have."
	}
}

// symptom completes a sentence that begins with the task's name.
func (r *rules) symptom(n *node) string {
	quiet, lately := "", ""
	if !n.activity.IsZero() {
		quiet = r.idleSpan(n)
		lately = " (last activity " + Span(r.now.Sub(n.activity)) + " ago)"
	}
	switch n.reason {
	case ReasonSilent:
		return "has been quiet for " + quiet
	case ReasonUntouched:
		return "is not in progress and has been quiet for " + quiet
	case ReasonUnownedBlocker:
		return "holds up other work and has been quiet for " + quiet
	case ReasonReviewOverdue:
		return "has waited for review for " + quiet
	case ReasonDeadEnd:
		if on := n.on(n.waitReason()); len(on) > 0 {
			return "has waited " + quiet + " for " + List(on, 3) + ", which nobody is moving"
		}
		return "has waited " + quiet + " for tasks that the list does not show"
	case ReasonCycle:
		return "waits for " + List(n.on(ReasonBlocker), 3) + " in a loop that leads back to itself"
	case ReasonBlocked:
		return "is marked blocked, but by no open task" + lately
	case ReasonChurning:
		if n.retries != nil {
			title := quote(n.retries[0].Title, shownTitle)
			return "has had " + Count(len(n.retries), "task") + " titled " + title + " cancelled or failed within a day"
		}
		return "has changed hands or been sent back " + times(len(n.record.Turns)) + " within a day"
	case ReasonLimited:
		return "is held up"
	case ReasonWorkLeft:
		if !n.isNext() {
			return "is still in progress, but " + n.checkIn.speaker() + " stopped " + Span(r.now.Sub(n.checkIn.Since)) + " ago"
		}
		return "is next in its plan, but " + r.holderOf(n) + " stopped " + Span(r.now.Sub(lastWork(n.workers))) + " ago"
	case ReasonBusyNoProgress:
		return "has not moved for " + quiet + ", although its agent says that it is working"
	case ReasonNeedsPerson, ReasonHolderGone, ReasonErrored, ReasonLooping:
		return r.sessionSymptom(n)
	case ReasonUnverified:
		return unverifiedSymptom(n) + lately
	default:
		if n.record.Refusals > n.Failures {
			return "was refused by the gates " + times(n.record.Refusals) + lately
		}
		return "has failed " + times(max(n.Failures, 1)) + lately
	}
}

func (r *rules) sessionSymptom(n *node) string {
	checkIn := n.checkIn
	who, span, cause := checkIn.speaker(), Span(r.now.Sub(checkIn.Since)), inBrackets(checkIn.Cause)
	switch checkIn.State {
	case AgentNeedsPerson:
		return "is held up: " + who + " has waited " + span + " for a person" + cause + agentsNote(checkIn)
	case AgentErrored:
		return "is held up: an error" + cause + " stopped " + who + " " + span + " ago"
	case AgentLooping:
		return "is getting nowhere: " + who + " keeps making one call with one result" + cause
	default:
		if checkIn.Session == "" {
			who = "the session of " + who
		}
		if p := r.processOf(checkIn); p != nil && p.Cause != "" && p.Cause != checkIn.Cause {
			cause += ", after an error" + inBrackets(p.Cause)
		}
		if n.isNext() {
			return "is next in its plan, but " + who + " ended " + span + " ago" + cause
		}
		return "is still in progress, but " + who + " ended " + span + " ago" + cause
	}
}

// speaker names a session in a sentence.
func (c *CheckIn) speaker() string {
	if c.Session == "" {
		return c.Agent
	}
	return "session " + quote(c.Session, shownTitle) + " of " + c.Agent
}

func inBrackets(cause string) string {
	if strings.TrimSpace(cause) == "" {
		return ""
	}
	return " (" + quote(cause, MaxNote) + ")"
}

// rateLimit names the limit that a task has waited out since it last moved, so that nobody takes the wait for neglect.
func (r *rules) rateLimit(n *node) string {
	limit := n.record.Limit
	if limit == nil {
		return ""
	}
	said := " Its agent hit a rate limit" + inBrackets(limit.Cause)
	if n.checkIn == nil || n.checkIn.State != AgentLimited {
		return said + " " + Span(r.now.Sub(limit.From)) + " ago."
	}
	said += " " + Span(r.now.Sub(n.checkIn.Since)) + " ago"
	if n.checkIn.Until.After(r.now) {
		return said + ", which ends in " + Span(n.checkIn.Until.Sub(r.now)) + "."
	}
	return said + ", and has not gone on."
}

func unverifiedSymptom(n *node) string {
	closed := "is marked done"
	if n.gone {
		closed = "has left the list"
	}
	switch {
	case n.record.needsReview():
		return closed + ", but its latest check needs a review"
	case n.record.Refusals > 0, n.record.Gate != nil && n.record.Gate.Findings != "":
		return closed + ", but its latest check refused it"
	case n.record.Gate != nil && !n.record.Gate.At.IsZero():
		return closed + ", but has passed no check since it was reopened"
	default:
		return closed + ", but has passed no check"
	}
}

// idleSpan says a task's idle time, which under agent hours is less than the time that has passed.
func (r *rules) idleSpan(n *node) string {
	idle := r.idle(n)
	if idle < r.now.Sub(n.activity) {
		return Span(idle) + " of working time"
	}
	return Span(idle)
}

func agentsNote(checkIn *CheckIn) string {
	if strings.TrimSpace(checkIn.Note) == "" {
		return ""
	}
	return ", and says " + quote(checkIn.Note, MaxNote)
}

func personsNote(note string) string {
	if note == "" {
		return ""
	}
	return " Their note: " + quote(note, MaxNote) + "."
}

// orderedNudge says that a ladder's last nudge is the one that the person asked for.
func orderedNudge(n *node, ladder *Ladder) string {
	if !ladder.Last.Ordered || n.record.Reply == nil || n.record.Reply.Choice != ChoiceNudge {
		return ""
	}
	return " A person asked for this nudge." + personsNote(n.record.Reply.Note)
}

// gateFindings tells the agent what to mend, and the person what to review.
func gateFindings(n *node) string {
	relevant := n.reason == ReasonUnverified || n.reason == ReasonFailed || n.record.needsReview()
	if !relevant || n.record.Gate == nil || n.record.Gate.Findings == "" {
		return ""
	}
	return " The last check found " + n.record.Gate.Findings + "."
}

// waitReason is the wait behind a dead end.
func (n *node) waitReason() Reason {
	switch {
	case len(n.successors) > 0:
		return ReasonSuccessor
	case len(n.blockers) > 0 || n.unseen == ReasonBlocker:
		return ReasonBlocker
	default:
		return ReasonChildren
	}
}

func (r *rules) listAge() string {
	if sweep := r.policy.Sweep; sweep != nil && sweep.ListAge > 0 {
		return " This is from a task list that is " + Span(sweep.ListAge) + " old."
	}
	return ""
}

// warning tells a nudged agent what happens next.
func (c *climber) warning(n *node, ladder *Ladder) string {
	next, wait := c.nextRung(n, ladder), c.cooldown(n)
	if due := c.nextAt(n, ladder); due.Sub(ladder.Last.At) > wait {
		wait = due.Sub(wholeSecond(ladder.Last.At))
	}
	is, follows, in := "is", "follows", " in "+Span(wait)+"."
	if !c.policy.acts() {
		is, follows = "would be", "would follow"
	}
	switch {
	case c.queued(n):
		return "It " + is + " left with its holder while their other work moves, for up to " + Span(c.policy.MaxWait) + " in all."
	case c.revivesFirst(n, ladder):
		return "If nothing changes, it " + is + " told again to go on."
	case next.action == Nudge:
		return "If nothing changes, another nudge " + follows + in
	case c.listAge() != "":
		return "This is the last nudge until a new list arrives."
	case next.action == Reassign:
		return "If nothing changes, it " + is + " offered to " + next.to + in
	default:
		return "If nothing changes, a person " + is + " asked" + in
	}
}

// questions are those that need no detail.
var questions = map[Why]string{
	WhyReminder:              "This is a reminder: it still needs you. Snooze it if it can wait.",
	WhyNoAssignee:            "Nobody holds it. Who should take it?",
	WhyHeldByPerson:          "A person holds it, so no agent is nudged. Is it still being worked on?",
	WhyNeedsReview:           "Please review the change. If it is sound, accept it with verify --accept; if not, send it back.",
	Why(ReasonCycle):         "Which dependency should go?",
	Why(ReasonDeadEnd):       "Should that be picked up, or this task be closed?",
	Why(ReasonReviewOverdue): "Who should review it?",
	Why(ReasonChurning):      "It is going round in circles. Who should settle it?",
	Why(ReasonNeedsPerson):   "Please answer it in its session.",
	Why(ReasonWorkLeft):      "Should it go on? Answer nudge to tell it to.",
	Why(ReasonErrored):       "It will not go on by itself. Please tell it to, in its session.",
}

// question tells the person why it came to them, and what they can do.
func (c *climber) question(n *node, ladder *Ladder) string {
	// A dry run follows real steps. Shadow mode and a keyless call follow none.
	why, sent := ladder.Last.Why, c.policy.Mode == Acting
	start, quit := c.launchEnded(n)
	switch {
	case why == WhyNotPickedUp && start.Failure != "":
		return "It was to go to " + ladder.Offered.AssignedTo + ", but that failed: " + quote(start.Failure, maxFailure) + ". Who should take it?"
	case why == WhyNotPickedUp && quit:
		return ladder.Offered.AssignedTo + " was started for it and has ended, but the task has not moved. Is it done, or who should take it?"
	case questions[why] != "":
		return questions[why]
	case why == WhyNotPickedUp && (ladder.LostOffer || c.awaited(n, ladder, Reassign) > 0):
		return "Who should take it?"
	case why == WhyNotPickedUp && sent:
		return "It was offered to " + ladder.Offered.AssignedTo + ", but no task for it has appeared. Who should take it?"
	case why == WhyNotPickedUp:
		return "It would have been offered to " + ladder.Offered.AssignedTo + " by now, and no task for it has appeared. Who should take it?"
	case why == WhyNoProgress:
		return "It keeps recovering and getting stuck again. Please take a look."
	case why == WhyUnreachable:
		return "No webhook reaches " + ladder.Last.To + ". Please check on it, or add one."
	}
	tried, arrived := "", ladder.Nudges-ladder.LostNudges-c.awaited(n, ladder, Nudge)
	if arrived > 0 && sent {
		tried = Count(arrived, "nudge") + " did not help. "
	} else if arrived > 0 {
		tried = Count(arrived, "nudge") + " would have been sent by now. "
	}
	if n.isTurn() {
		return tried + "Please look at that session."
	}
	if n.reason == ReasonUnverified {
		return tried + "Please verify the work, or reopen the task."
	}
	if full := c.fullBackup(n); full != "" {
		tried += full + " already has " + Count(maxOpenOffers, "open offer") + ". "
	}
	return tried + "No backup can take it. Who should?"
}

// notes brief the backup.
func (r *rules) notes(n *node, ladder *Ladder) string {
	cause := "Taken over from " + r.holderOf(n) + ": " + n.ID + " " + r.symptom(n) + "."
	cause += r.rateLimit(n) + gateFindings(n) + r.triesSoFar(n) + r.missedSteps(n, ladder)
	return brief(cause, r.policy.Criteria[n.ID])
}

// givenNotes brief the agent that the person chose.
func givenNotes(id, holder string, answer Answer) string {
	return brief("Taken over from "+cmp.Or(holder, "nobody")+": a person gave you "+id+"."+personsNote(answer.Note), answer.Criteria)
}

func brief(cause, criteria string) string {
	notes := text.Line(cause) + " Look at what was already done before you start, and keep the marker in this task's title."
	if criteria != "" {
		notes += "\n\nDone criteria:\n" + criteria
	}
	return notes
}
