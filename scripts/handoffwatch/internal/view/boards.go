package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/sweep"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Boards prints each board as it was last seen.
func Boards(out *screen.Screen, list *history.BoardList, now time.Time) {
	if len(list.Boards) == 0 {
		out.Say("%s", cmp.Or(list.Note, "No boards. One appears when it is first watched or scheduled."))
	}
	for i := range list.Boards {
		if i > 0 {
			out.Blank()
		}
		oneBoard(out, &list.Boards[i], now)
	}
	if list.Omitted > 0 {
		out.Blank()
		out.Say("The deployment left out %d entries to fit its reply. Name one board to see its own.", list.Omitted)
	}
	if list.NextCursor != "" {
		out.Blank()
		out.Line("For more boards, add: --cursor=%s", list.NextCursor)
	}
}

func oneBoard(out *screen.Screen, b *history.Board, now time.Time) {
	if b.AsOf.IsZero() {
		out.Say("%s: not watched yet.", screen.Bold(b.Board))
	} else {
		out.Say("%s: %s, as of %s.", screen.Bold(b.Board), counts(b.Counts), screen.Moment(b.AsOf))
	}
	if b.Schedule != nil {
		lastError := b.LastError
		if b.Problem != nil && strings.Contains(b.Problem.Message, lastError) {
			lastError = "" // It is said below.
		}
		out.Fields(
			screen.Field{Label: "Sweeps", Value: cadence(b.Schedule, now)},
			screen.Field{Label: "From", Value: origin(b.Schedule)},
			screen.Field{Label: "Last sweep", Value: screen.Relative(b.LastSweep, now)},
			screen.Field{Label: "Last error", Value: screen.Bad(lastError)},
		)
	}
	if p := b.Problem; p != nil {
		since := ""
		if !p.Since.IsZero() {
			since = " since " + screen.Moment(p.Since)
		}
		out.Say("%s%s. %s", screen.Bad("Needs you: "+inWords(p.Why)), since, p.Message)
	}
	if len(b.Findings) > 0 {
		shown := make([]ladder.Finding, len(b.Findings))
		for i, finding := range b.Findings {
			shown[i] = finding.Finding
		}
		out.Blank()
		findings(out, shown, now)
		if more := b.Counts.Stalled + b.Counts.Failing - len(shown); more > 0 {
			out.Say("and %d more", more)
		}
	}
	setAside(out, b.SetAside)
	agentStates(out, b.Agents, now)
	Warnings(out, b.Warnings)
}

func setAside(out *screen.Screen, tasks []ladder.Aside) {
	var rows [][]any
	for _, aside := range tasks {
		until := "it moves"
		if !aside.Until.IsZero() {
			until = screen.Moment(aside.Until)
		}
		rows = append(rows, []any{screen.Bold(aside.ID), aside.Title, inWords(aside.Reason), until, aside.By})
	}
	if len(rows) > 0 {
		out.Blank()
		out.Table([]screen.Column{taskColumn, titleColumn, {Name: "Set aside"}, {Name: "Until"}, {Name: "By", Min: 10}}, rows)
	}
}

// agentStates prints a row for each session.
func agentStates(out *screen.Screen, agents []history.Agent, now time.Time) {
	// A harness's ids differ in their first characters, and its tasks' ids begin with as many.
	const shownID = 8
	columns := []screen.Column{
		{Name: "Agent", Min: 15}, {Name: "Session", Min: shownID, Max: 20, Cut: true}, {Name: "Holds", Min: 10, Max: 30, Cut: true},
		{Name: "State"}, {Name: "Since"}, {Name: "Last check-in"}, {Name: "Note", Min: 10, Max: 60, Cut: true},
	}
	var rows [][]any
	for _, a := range agents {
		for _, s := range a.Sessions {
			since, last := screen.Relative(s.Since, now), screen.Relative(s.LastCheckIn, now)
			holds, note := strings.Join(s.TaskIDs, ", "), cmp.Or(s.Note, s.Cause)
			rows = append(rows, []any{screen.Bold(a.Agent), s.Session, holds, inWords(s.State), since, last, note})
		}
	}
	if len(rows) > 0 {
		out.Blank()
		out.Table(columns, rows)
	}
}

// Schedule prints a schedule as it was saved. The tool has masked its secrets.
func Schedule(out *screen.Screen, saved *sweep.Saved, now time.Time) {
	if saved.EveryMinutes == 0 {
		out.Say("Board %s has no schedule now.", screen.Bold(saved.Board))
		return
	}
	fields := []screen.Field{
		{Label: "Board", Value: screen.Bold(saved.Board)},
		{Label: "Sweeps", Value: cadence(&saved.ShownSchedule, now)},
		{Label: "From", Value: origin(&saved.ShownSchedule)},
		{Label: "Stalled after", Value: ladder.Span(saved.Policy().Stall)},
		{Label: "Backup", Value: saved.BackupAgent},
		{Label: "Reaches you", Value: saved.PersonWebhook},
	}
	for _, agent := range slices.Sorted(maps.Keys(saved.Webhooks)) {
		fields = append(fields, screen.Field{Label: "Wakes", Value: agent + " at " + saved.Webhooks[agent]})
	}
	out.Fields(fields...)
	Warnings(out, saved.Warnings)
}

func cadence(schedule *board.ShownSchedule, now time.Time) string {
	text := "every " + screen.Span(schedule.EveryMinutes)
	switch {
	case schedule.Paused:
		return text + ", paused until the account is on Pro again"
	case now.Sub(schedule.NextSweepAt) > 2*time.Minute:
		return text + "; the next was due " + screen.Relative(schedule.NextSweepAt, now) + ", so nothing is sweeping"
	case schedule.NextSweepAt.After(now):
		return text + "; the next is due " + screen.Relative(schedule.NextSweepAt, now)
	default:
		return text + "; the next is due now"
	}
}

func origin(schedule *board.ShownSchedule) string {
	source := schedule.Source
	if source == nil {
		return fmt.Sprintf("the list of the last watch, once it is %s old", ladder.Span(board.Minutes(schedule.SilentAfterMinutes)))
	}
	text := source.URL
	if source.MCPURL != "" {
		text = source.Tool + " at " + source.MCPURL
	}
	if len(source.Headers) > 0 {
		text += ", with " + strings.Join(slices.Sorted(maps.Keys(source.Headers)), ", ")
	}
	return text
}
