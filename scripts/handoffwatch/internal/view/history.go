package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Actions prints a page of the log.
func Actions(out *screen.Screen, result *history.Actions) {
	if len(result.Actions) == 0 {
		out.Say("%s", cmp.Or(result.Note, "No steps in the last 35 days."))
		return
	}
	rows := make([][]any, len(result.Actions))
	for i, action := range result.Actions {
		at := strings.TrimSuffix(screen.Moment(action.At), " UTC")
		rows[i] = []any{at, action.Board, screen.Bold(cmp.Or(action.TaskID, "-")), action.Title, deed(action), delivery(action)}
	}
	out.Table([]screen.Column{
		{Name: "When (UTC)"}, {Name: "Board", Min: 10, Max: 30}, taskColumn, titleColumn,
		{Name: "Step", Min: 20}, {Name: "Delivery", Min: 10, Max: 60},
	}, rows)
	if result.NextCursor != "" {
		out.Blank()
		out.Line("For older steps, add: --cursor %s", result.NextCursor)
	}
}

func deed(action history.Action) string {
	if action.Action == board.Answered {
		answer := strings.TrimSpace(cmp.Or(action.By, "you") + " answered " + string(action.Choice) + " " + action.To)
		return strings.TrimSuffix(answer+": "+action.Note, ": ")
	}
	what := step(&board.Step{Action: action.Action, How: action.How, Nudge: action.Nudge, To: action.To, Why: action.Why})
	// A step that goes to the holder alone does not name it.
	switch kind := board.KindOf(action.Action); {
	case kind == nil || kind.AsksPerson || kind.TellsHolder || action.How == ladder.HowLaunch:
	case action.How != "":
		what += " " + action.To
	default:
		what += " to " + action.To
	}
	return what
}

func delivery(action history.Action) screen.Styled {
	text := strings.TrimSuffix(string(action.Delivery)+": "+action.DeliveryError, ": ")
	switch action.Delivery {
	case board.Delivered:
		return screen.Good(text)
	case board.Retrying, board.InInbox:
		return screen.Caution(text)
	case board.Failed:
		return screen.Bad(text)
	case board.ByCaller:
		return screen.Plain("by caller")
	default:
		return screen.Faint(text)
	}
}

// Report prints the period: the sentences to forward, then the figures behind them.
func Report(out *screen.Screen, report *history.Report) {
	out.Text("", report.Text)
	if report.Note != "" && !strings.Contains(report.Text, report.Note) {
		out.Say("%s", report.Note)
	}
	if len(report.NeedsPerson)+len(report.ProEnded) > 0 {
		out.Heading("Needs you")
	}
	if len(report.ProEnded) > 0 {
		out.Say("%s Pro has ended. handoffwatch usage shows how to get it again.", screen.Bad("Nothing is being watched:"))
	}
	if len(report.NeedsPerson) > 0 {
		NeedsPerson(out, report.NeedsPerson, report.To)
	}
	stops(out, report)
	if report.Totals == (history.Totals{}) {
		return
	}
	var days, boards, agents []share
	for _, day := range report.Days {
		days = append(days, share{label: []any{day.Date}, Totals: day.Totals})
	}
	for _, one := range report.Boards {
		boards = append(boards, share{label: []any{one.Board}, Totals: one.Totals})
	}
	for _, one := range report.Agents {
		agents = append(agents, share{label: []any{one.Agent, one.Held}, Totals: one.Totals})
	}
	const shown = 10
	totals(out, days, len(days), screen.Column{Name: "Day (UTC)", Min: 12})
	if len(boards) > 1 {
		totals(out, boards, shown, screen.Column{Name: "Board", Min: 12})
	}
	totals(out, agents, shown, screen.Column{Name: "Agent", Min: 12}, screen.Column{Name: "Held", Right: true})
}

// stops prints the latest work that the gates stopped.
func stops(out *screen.Screen, report *history.Report) {
	const shown = 5
	var rows [][]any
	for _, stop := range report.Gates.Latest[:min(len(report.Gates.Latest), shown)] {
		work := screen.Bold(cmp.Or(stop.TaskID, stop.HandoffID))
		rows = append(rows, []any{stop.Board, work, inWords(strings.Join(stop.Reasons, ", ")), screen.Relative(stop.At, report.To)})
	}
	if len(rows) > 0 {
		out.Heading("Stopped at the gates")
		out.Table([]screen.Column{{Name: "Board", Min: 10}, {Name: "Task or handoff", Min: 15}, {Name: "Why", Min: 10}, {Name: "When"}}, rows)
	}
}

// share is a row of totals after its first cells.
type share struct {
	label []any
	history.Totals
}

// totals prints a table of the first shares that have any figure.
func totals(out *screen.Screen, shares []share, shown int, columns ...screen.Column) {
	var rows [][]any
	for _, s := range shares {
		if s.Totals == (history.Totals{}) {
			continue
		}
		row := slices.Concat(s.label, []any{s.Stalled, s.Failing})
		for _, kind := range board.Kinds {
			row = append(row, *kind.In(&s.StepCounts))
		}
		rows = append(rows, append(row, s.Recovered))
	}
	if len(rows) == 0 {
		return
	}
	figures := []string{"Stalled", "Failing"}
	for _, kind := range board.Kinds {
		figures = append(figures, strings.ToUpper(kind.Key[:1])+kind.Key[1:])
	}
	for _, figure := range append(figures, "Recovered") {
		columns = append(columns, screen.Column{Name: figure, Right: true})
	}
	out.Blank()
	out.Table(columns, rows[:min(len(rows), shown)])
	if len(rows) > shown {
		out.Say("and %d more, which --json shows", len(rows)-shown)
	}
}

// NeedsPerson prints the tasks that wait for the person.
func NeedsPerson(out *screen.Screen, waiting []history.Open, now time.Time) {
	var rows [][]any
	for _, open := range waiting {
		since := screen.Relative(open.Since, now)
		why := screen.Plain(inWords(open.Why))
		if open.Unreached {
			why = screen.Bad(inWords(open.Why) + " (you could not be reached)")
		}
		rows = append(rows, []any{open.Board, screen.Bold(open.TaskID), open.Title, open.Assignee, why, since})
	}
	columns := []screen.Column{{Name: "Board", Min: 10}, taskColumn, titleColumn, holderColumn, {Name: "Why", Min: 10}, {Name: "Since"}}
	out.Table(columns, rows)
	out.Say("Settle one with handoffwatch answer.")
}
