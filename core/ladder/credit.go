package ladder

import (
	"slices"
	"time"
)

// maxEarlier bounds Record.Earlier.
const maxEarlier = 20

// Steps returns the latest steps of a task's present trouble, oldest first, from a Memory that was made in Acting mode.
// They are the ones to look up for Policy.Unarrived.
func (m Memory) Steps(id string) []Step {
	record := m.Tasks[id]
	return record.steps()
}

// steps is Earlier with the ladder's last step, if that belongs to the present trouble.
func (r *Record) steps() []Step {
	if r.Ladder == nil || r.Trouble.State == "" || r.Ladder.Last.At.Before(r.Trouble.Since) {
		return r.Earlier
	}
	if slices.ContainsFunc(r.Earlier, r.Ladder.Last.is) {
		return r.Earlier
	}
	steps := append(slices.Clone(r.Earlier), r.Ladder.LastStep())
	return steps[max(len(steps)-maxEarlier, 0):]
}

// LastStep returns Last, completed from the climb where an earlier release did not store its Nudge or Lost.
func (l *Ladder) LastStep() Step {
	last := l.Last
	switch last.Action {
	case Nudge:
		last.Nudge = max(last.Nudge, l.Nudges)
		last.Lost = last.Lost || l.Nudges > 0 && l.LostNudges >= l.Nudges
	case Revive:
	case Reassign:
		last.Lost = last.Lost || l.LostOffer
	default:
		last.Lost = last.Lost || l.LostQuestion
	}
	return last
}

// is reports whether two values stand for the same step of a task.
func (s Step) is(other Step) bool { return s.At.Equal(other.At) && s.Action == other.Action }

// realSteps leaves out the step that shadow mode only described.
func (r *rules) realSteps(n *node) []Step {
	if r.policy.Mode != Acting {
		return n.record.Earlier
	}
	return n.record.steps()
}

// onItsWay reports whether a step has neither arrived nor been reported lost.
func (r *rules) onItsWay(n *node, step Step) bool {
	return !step.Lost && slices.ContainsFunc(r.policy.Unarrived[n.ID], step.is)
}

// credit names what brought a task back: the last step that arrived, or an answer after it.
func (r *rules) credit(n *node) string {
	credit, at := "nothing", time.Time{}
	missedNudges := 0
	for _, step := range r.realSteps(n) {
		if step.Nudge == 1 {
			missedNudges = 0
		}
		if step.Lost || r.onItsWay(n, step) {
			if step.Action == Nudge {
				missedNudges++
			}
			continue
		}
		credit, at = step.Credit(missedNudges), step.At
	}
	reply := n.record.Reply
	if reply != nil && reply.At.After(at) && !reply.At.Before(n.record.Trouble.Since) {
		return "person"
	}
	return credit
}

// Credit is the Change.After of a recovery that follows this step, when some nudges before it on its ladder did not arrive.
func (s Step) Credit(missedNudges int) string {
	switch {
	case s.How != "":
		return "revive"
	case s.Action == Reassign:
		return "reassign"
	case s.Action == AskPerson:
		return "person"
	case s.Nudge-missedNudges > 1:
		return "nudge_2"
	default:
		return "nudge_1"
	}
}

// awaited counts the steps of one kind on a ladder's present climb that are still on their way.
func (r *rules) awaited(n *node, ladder *Ladder, action Action) (count int) {
	for _, step := range r.realSteps(n) {
		if step.Action == action && !step.At.Before(ladder.Began) && r.onItsWay(n, step) {
			count++
		}
	}
	return count
}

// missedSteps says which steps of a climb did not reach their recipient, so that nobody is blamed for ignoring them.
func (r *rules) missedSteps(n *node, ladder *Ladder) string {
	said := ""
	if ladder.LostNudges > 0 {
		said += " " + Count(ladder.LostNudges, "earlier nudge") + " never arrived."
	}
	if awaited := r.awaited(n, ladder, Nudge); awaited > 0 {
		said += " Still undelivered: " + Count(awaited, "earlier nudge") + "."
	}
	if ladder.LostOffer {
		said += " The offer to " + ladder.Offered.AssignedTo + " never arrived."
	} else if r.awaited(n, ladder, Reassign) > 0 {
		said += " Still undelivered: the offer to " + ladder.Offered.AssignedTo + "."
	}
	return said
}
