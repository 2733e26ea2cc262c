package view

import (
	"cmp"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

var (
	taskColumn   = screen.Column{Name: "Task", Min: 20}
	titleColumn  = screen.Column{Name: "Title", Min: 10, Max: 44, Cut: true}
	holderColumn = screen.Column{Name: "Holder", Min: 15}
)

func findings(out *screen.Screen, all []ladder.Finding, now time.Time) {
	rows := make([][]any, len(all))
	for i, f := range all {
		idle, next := "", screen.Relative(f.NextAt, now)
		if f.IdleMinutes != nil {
			idle = screen.Span(*f.IdleMinutes)
		}
		if !f.NextAt.IsZero() && f.NextAt.Before(now) {
			next = "due"
		}
		state, reason := trouble(f, string(f.State)), trouble(f, inWords(f.Reason))
		rows[i] = []any{screen.Bold(f.ID), f.Title, cmp.Or(f.Assignee, "-"), state, reason, idle, findingStep(f), next}
	}
	out.Table([]screen.Column{
		taskColumn, titleColumn, holderColumn, {Name: "State", Spare: true}, {Name: "Why", Min: 10},
		{Name: "Idle", Right: true}, {Name: "Step", Min: 11}, {Name: "Next"},
	}, rows)
}

// trouble colours words by the finding's state.
func trouble(f ladder.Finding, words string) screen.Styled {
	if f.State == ladder.Failing {
		return screen.Bad(words)
	}
	return screen.Caution(words)
}

func findingStep(f ladder.Finding) screen.Styled {
	text := step(&board.Step{Action: f.Action, How: f.How, Nudge: f.Nudge, To: f.To, Why: f.Why})
	status := board.Status(f.Delivery)
	switch {
	case f.Repeat:
		return screen.Faint(text + " (as before)")
	case f.Action == ladder.None:
		return screen.Faint(text)
	case status == board.Failed:
		return screen.Bad(text + " (not delivered)")
	case status == board.Retrying:
		return screen.Caution(text + " (retrying)")
	case status == board.InInbox:
		return screen.Plain(text + " (in its inbox)")
	case status == board.Delivered:
		return screen.Good(text + " (sent)")
	default:
		return screen.Plain(text)
	}
}

// step says an action in a few words. A nudge goes to the holder, whom tables show apart.
func step(taken *board.Step) string {
	action, why := taken.Action, taken.Why
	kind := board.KindOf(action)
	switch {
	case action == ladder.None:
		return cmp.Or(holds[why], inWords(why))
	case kind == nil:
		return inWords(action) // A deployment of a later release took it.
	}
	text := kind.Short(taken)
	if action != kind.Action {
		return "would " + text
	}
	return text
}

// holds says why no step was taken, where the name alone would not.
var holds = map[ladder.Why]string{
	ladder.WhyCooldown:    "cooling down",
	ladder.WhyReviving:    "between tries",
	ladder.WhyPersonAsked: "you were asked",
	ladder.WhyBatched:     "ask you later",
	ladder.WhyOffHours:    "outside the hours",
	ladder.WhyHolderBusy:  "in its holder's queue",
}

// recipients names the holder of a reassigned task too, so that two agents are not on one job.
func recipients(f ladder.Finding) string {
	if kind := board.KindOf(f.Action); kind != nil && kind.TellsHolder && f.Assignee != "" {
		return f.To + " and " + f.Assignee
	}
	return cmp.Or(f.To, "you")
}

func inWords[Name ~string](name Name) string { return strings.ReplaceAll(string(name), "_", " ") }
