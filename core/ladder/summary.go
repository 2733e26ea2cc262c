package ladder

import "fmt"

// summary is the whole outcome in a sentence or two.
func (o *Outcome) summary(acts, fleetDown bool) string {
	counts := o.Counts
	total, troubled := counts.Total(), counts.Stalled+counts.Failing
	text := fmt.Sprintf("%d of %s need attention", troubled, Count(total, "task"))
	switch {
	case total == 0:
		return "The list has no tasks."
	case troubled == 0:
		text = "Nothing needs attention among " + Count(total, "task")
	case troubled == 1:
		text = "1 of " + Count(total, "task") + " needs attention"
	}
	switch {
	case troubled == 0:
	case o.steps == 0:
		text += "; no step is due now"
	case acts:
		text += ": " + o.describeSteps("revived", "nudged", "offered", "asked")
	default:
		text += ": would " + o.describeSteps("revive", "nudge", "offer", "ask")
	}
	if fleetDown {
		text += ". The fleet is down"
	}
	if counts.Unknown > 0 {
		text += ". " + Count(counts.Unknown, "task") + " could not be judged"
	}
	return text + "."
}

// describeSteps names a few steps one by one, and counts many.
func (o *Outcome) describeSteps(revive, nudge, offer, ask string) string {
	const named = 3
	var each []string
	counts := map[Action]int{}
	forms := map[Action]string{
		Revive: revive + " the agents of %s",
		Nudge:  nudge + " the holders of %s", Reassign: offer + " %s to a backup", AskPerson: ask + " the person about %s",
	}
	for _, step := range o.Steps() {
		rung := step.Action.Rung()
		counts[rung]++
		switch {
		case o.steps > named:
		case rung == Revive:
			each = append(each, revive+" "+step.To+" for "+step.ID)
		case rung == Nudge:
			each = append(each, nudge+" "+step.To+" about "+step.ID)
		case rung == Reassign:
			each = append(each, offer+" "+step.ID+" to "+step.To)
		default:
			each = append(each, ask+" the person about "+step.ID)
		}
	}
	if o.steps <= named {
		return List(each, named)
	}
	for _, rung := range []Action{Revive, Nudge, Reassign, AskPerson} {
		if counts[rung] > 0 {
			each = append(each, fmt.Sprintf(forms[rung], Count(counts[rung], "task")))
		}
	}
	return List(each, len(each))
}
