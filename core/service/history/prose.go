package history

import (
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/text"
)

// named is how many boards or tasks a sentence names.
const named = 5

// text says the period in plain sentences, and leaves out those with nothing to say.
func (r *reporting) text() string {
	sentences := []string{
		r.lapse(), r.silence(), r.trouble(), r.comparison(), r.weakestAgent(), r.sent(), r.handedOver(), r.shadowed(),
		r.misses(), r.recovery(), r.remedies(), r.relapses(), r.unaided(), r.departures(), r.stops(), r.needs(),
	}
	return text.Line(strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " "))
}

func pick(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

// counted is a number and the words for it. Those with a number of zero are left out of a sentence.
type counted struct {
	number int
	words  string
}

// sentence puts a list of the parts that count anything into a format, or returns "" if none does.
func sentence(format string, parts ...counted) string {
	var words []string
	for _, part := range parts {
		if part.number > 0 {
			words = append(words, part.words)
		}
	}
	if len(words) == 0 {
		return ""
	}
	return fmt.Sprintf(format, ladder.List(words, len(words)))
}

func things(number int, noun, after string) counted {
	return counted{number, ladder.Count(number, noun) + after}
}

// span is "day" or "7 days".
func (r *reporting) span() string { return pick(r.days, "day", ladder.Count(r.days, "day")) }

func (r *reporting) lapse() string {
	if len(r.ProEnded) == 0 {
		return ""
	}
	return "Pro has ended, so nothing is being watched for you on " + ladder.List(r.ProEnded, named) + "."
}

func (r *reporting) silence() string {
	var boards []string
	for _, b := range r.SilentBoards {
		boards = append(boards, b.Board+" (since "+b.Since.Format("2 January")+")")
	}
	count := len(boards)
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%s not being watched, so stalls there go unseen: %s.",
		ladder.Count(count, "board")+pick(count, " is", " are"), ladder.List(boards, named))
}

func (r *reporting) trouble() string {
	last := "the last " + r.span()
	where := "across " + ladder.Count(len(r.Boards), "board")
	switch {
	case len(r.Boards) == 0 && r.only != "":
		return "The " + r.only + " board was not watched in " + last + "."
	case len(r.Boards) == 0:
		return "No board was watched in " + last + "."
	case len(r.Boards) == 1:
		where = "on the " + r.Boards[0].Board + " board"
	}
	stalled, failing := r.Totals.Stalled, r.Totals.Failing
	what := sentence("%s", things(stalled, "task", " stalled"), things(failing, "task", pick(failing, " was", " were")+" failing"))
	switch {
	case what != "":
		return "In " + last + ", " + what + " " + where + "."
	case len(r.SilentBoards) > 0:
		return "In the lists that did arrive in " + last + ", no trouble was seen."
	}
	return "In " + last + " nothing stalled or failed " + where + "."
}

func (r *reporting) comparison() string {
	if r.Previous == nil || len(r.Boards) == 0 {
		return ""
	}
	now, before := r.Totals.Stalled+r.Totals.Failing, r.Previous.Stalled+r.Previous.Failing
	switch {
	case now > before:
		return fmt.Sprintf("That is up from %d in the %s before.", before, r.span())
	case now < before:
		return fmt.Sprintf("That is down from %d in the %s before.", before, r.span())
	}
	return "That is the same as in the " + r.span() + " before."
}

// weakestAgent goes by the share of an agent's tasks that were in trouble. By their number it would name the busiest.
func (r *reporting) weakestAgent() string {
	const most = 3
	if len(r.Agents) == 0 {
		return ""
	}
	byShare := func(a, b AgentTotals) int { return a.Troubled*max(b.Held, 1) - b.Troubled*max(a.Held, 1) }
	top := slices.MaxFunc(r.Agents, byShare)
	var names []string
	for _, agent := range r.Agents {
		if byShare(agent, top) == 0 {
			names = append(names, fmt.Sprintf("%s (%d of %s)", agent.Agent, agent.Troubled, ladder.Count(agent.Held, "task")))
		}
	}
	if len(names) == len(r.Agents) {
		return ""
	}
	return "The largest share of trouble was with " + ladder.List(names, most) + "."
}

func deeds(format string, steps board.StepCounts) string {
	var parts []counted
	for _, kind := range board.Kinds {
		count := *kind.In(&steps)
		parts = append(parts, counted{count, kind.Deed(count)})
	}
	return sentence(format, parts...)
}

func (r *reporting) sent() string { return deeds("Handoff Watch %s.", r.Carried.Sent) }

func (r *reporting) shadowed() string {
	return deeds("On the free plan no step is taken; Pro would have %s.", r.Carried.Shadow)
}

func (r *reporting) handedOver() string {
	var parts []counted
	total := 0
	for _, kind := range board.Kinds {
		count := *kind.In(&r.Carried.ByCaller)
		parts = append(parts, things(count, kind.Noun, ""))
		total += count
	}
	return sentence("%s had no route, and "+pick(total, "was", "were")+" handed to the caller.", parts...)
}

func (r *reporting) misses() string {
	return sentence("%s could not be delivered, so check the routes.", things(r.Carried.Undelivered, "message", ""))
}

func (r *reporting) recovery() string {
	took := r.current.recoveries
	count := len(took)
	if count == 0 {
		return ""
	}
	slices.Sort(took)
	median := ladder.Span((took[(count-1)/2] + took[count/2]) / 2)
	typically := pick(count, "", "typically ")
	return ladder.Count(r.Totals.Recovered, "task") + " recovered, " + typically + median + " after the trouble was noticed."
}

func (r *reporting) remedies() string {
	after := r.RecoveredAfter
	part := func(number int, words string) counted { return counted{number, fmt.Sprintf("%d %s", number, words)} }
	return sentence("Of the recoveries, %s.", part(after.Revive, "came after a revive"), part(after.Nudge1, "came after one nudge"),
		part(after.Nudge2, "took more nudges"), part(after.Reassign, "took a reassign"),
		part(after.Person, "took a person"), part(after.Nothing, "needed no step"))
}

func (r *reporting) relapses() string {
	return sentence("%s did not last.", things(r.Relapses, "revive", ""))
}

func (r *reporting) unaided() string {
	if r.WithoutPerson == nil {
		return ""
	}
	return fmt.Sprintf("So %d%% of the trouble that ended did so with no person.", r.WithoutPerson.Percent)
}

func (r *reporting) departures() string {
	cancelled, left := r.Totals.Cancelled, r.current.left
	return sentence("%s.", things(cancelled, "task", pick(cancelled, " was", " were")+" cancelled while in trouble"),
		things(left, "task", " left the list before "+pick(left, "it was", "they were")+" seen to recover"))
}

func (r *reporting) stops() string {
	gates := &r.Gates
	if gates.Stopped == 0 {
		return sentence("The gates passed %s and stopped none.", things(gates.Passed, "handoff", ""))
	}
	said := fmt.Sprintf("The gates stopped %d of %s", gates.Stopped, ladder.Count(gates.Stopped+gates.Passed, "handoff"))
	if len(gates.Reasons) > 0 {
		said += ", " + pick(len(gates.Reasons), "for ", "most often for ") + inWords(gates.Reasons[0].Reason)
	}
	return said + "."
}

// inWords completes "stopped for ..." with a gate's reason.
func inWords(reason string) string {
	switch reason {
	case "gate_with_code":
		return "changing a gate along with the code"
	case "self_exemption":
		return "exempting its own files from a gate"
	case "missing_suite":
		return "a missing test suite"
	case "new_failure":
		return "a test that no longer passes"
	default:
		return strings.ReplaceAll(strings.ToLower(reason), "_", " ")
	}
}

func (r *reporting) needs() string {
	var sentences []string
	if r.open > 0 {
		sentences = append(sentences, ladder.Count(r.open, "task")+pick(r.open, " still needs", " still need")+" a person: "+r.openLabels()+".")
	}
	if len(r.noticed) > 0 {
		sentences = append(sentences, "No fresh task list is arriving for "+ladder.List(r.noticed, named)+", which needs a look.")
	}
	if len(r.down) > 0 {
		sentences = append(sentences, "The fleet is down on "+ladder.List(r.down, named)+", which needs a look.")
	}
	switch {
	case r.stuck > 0 && r.open > 0:
		sentences = append(sentences, fmt.Sprintf("%d more %s still stuck.", r.stuck, pick(r.stuck, "is", "are")))
	case r.stuck > 0 && len(r.down) > 0:
		sentences = append(sentences, ladder.Count(r.stuck, "task")+pick(r.stuck, " is", " are")+" still stuck.")
	case r.stuck > 0:
		verb := pick(r.stuck, " is still stuck, but does", " are still stuck, but do")
		sentences = append(sentences, ladder.Count(r.stuck, "task")+verb+" not need a person now.")
	case len(sentences) == 0 && len(r.SilentBoards)+len(r.ProEnded) == 0 && len(r.Boards) > 0:
		return "Nothing needs a person now."
	}
	return strings.Join(sentences, " ")
}

func (r *reporting) openLabels() string {
	// The list counts the labels that it does not show, so those can stay empty.
	labels := make([]string, r.open)
	for i, open := range r.NeedsPerson[:min(len(r.NeedsPerson), named)] {
		labels[i] = ladder.Label(open.TaskID, open.Title)
		if r.known > 1 {
			labels[i] += " on " + open.Board
		}
	}
	return ladder.List(labels, named)
}
