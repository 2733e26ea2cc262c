package replaying

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/replay"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// progress is a line on a terminal that is rewritten at each percent.
type progress struct {
	out            io.Writer
	percent, width int
}

func (p *progress) show(done, total int) {
	if percent := 100 * done / total; percent > p.percent {
		p.percent = percent
		p.width, _ = fmt.Fprintf(p.out, "\rReplaying version %d of %d", done, total)
	}
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.width, "")
	}
}

func show(out *screen.Screen, path string, o replay.Options, r *replay.Result) {
	zone := cmp.Or(o.Reading.Zone, time.UTC)
	out.Say("Replayed %s of %s, from %s to %s (%s), with a call every %s.", screen.Count(r.Versions, "version"), path,
		r.From.In(zone).Format(time.DateOnly), r.To.In(zone).Format(time.DateOnly), zone.String(), span(o.Every))
	if r.SkippedVersions > 0 {
		out.Say("%s %s that could not be read, first %s", screen.Caution("Skipped"), screen.Count(r.SkippedVersions, "version"),
			r.FirstSkip)
	}
	showTotals(out, r)
	showDays(out, r.Days)
	showStalls(out, r.LongestStalls, zone)
	showStallTimes(out, r, o.Policy.Stall)
	out.Blank()
	if slices.ContainsFunc(r.Steps, func(step replay.Step) bool { return step.Why == ladder.WhyNoAssignee }) &&
		o.Policy.DefaultHolder == "" {
		out.Say("Some questions were about tasks that name nobody. " +
			"With --default-holder NAME, an agent is nudged first for work in progress.")
	}
	out.Say("%s", screen.Faint("Commits lag a tracker, and the past could not answer a nudge, so a live board sees fewer steps."))
}

func span(d time.Duration) string { return screen.Span(int(d.Minutes())) }

func showTotals(out *screen.Screen, r *replay.Result) {
	t := r.Totals
	if t.Stalled+t.Failing == 0 {
		out.Say("%s", screen.Good("No call found a task stalled or failing."))
		return
	}
	messages := 0
	for _, day := range r.Days {
		messages += day.Messages
	}
	out.Say("Tasks stalled %s, failed %s and recovered %s.",
		screen.Count(t.Stalled, "time"), screen.Count(t.Failing, "time"), screen.Count(t.Recovered, "time"))
	out.Say("It would have sent %s and %s, and asked you %s in %s.", screen.Bold(screen.Count(t.Nudges, "nudge")),
		screen.Bold(screen.Count(t.Reassigns, "reassign")), screen.Bold(screen.Count(t.Asked, "question")), screen.Count(messages,
			"message"))
}

func numbers(names ...string) (columns []screen.Column) {
	for _, name := range names {
		columns = append(columns, screen.Column{Name: name, Right: true})
	}
	return columns
}

func showDays(out *screen.Screen, days []replay.Day) {
	if len(days) == 0 {
		return
	}
	var rows [][]any
	for _, day := range days {
		rows = append(rows, []any{day.Date, day.Nudges, day.Reassigns, day.Asked, day.Messages})
	}
	out.Heading("Steps by day")
	out.Table(append([]screen.Column{{Name: "day"}}, numbers("nudges", "reassigns", "questions", "messages")...), rows)
}

func showStalls(out *screen.Screen, stalls []replay.Stall, zone *time.Location) {
	if len(stalls) == 0 {
		return
	}
	var rows [][]any
	for _, stall := range stalls {
		lasted := span(stall.To.Sub(stall.From))
		if stall.Ongoing {
			lasted += ", to the end"
		}
		rows = append(rows, []any{stall.TaskID, stall.Assignee, string(stall.Reason), stall.From.In(zone).Format(time.DateOnly),
			lasted, stall.Title})
	}
	out.Heading("Longest stalls")
	out.Table([]screen.Column{
		{Name: "task", Min: 12, Max: 40}, {Name: "holder", Min: 8, Max: 24, Cut: true}, {Name: "reason"}, {Name: "from"}, {Name: "lasted"},
		{Name: "title", Max: 40, Cut: true, Spare: true},
	}, rows)
}

func showStallTimes(out *screen.Screen, r *replay.Result, given time.Duration) {
	var rows [][]any
	for _, other := range r.StallTimes {
		note := ""
		if other.StallMinutes == given.Minutes() {
			note = "this replay"
		}
		rows = append(rows, []any{other.StallMinutes, other.Nudges, other.Reassigns, other.Asked, screen.Faint(note)})
	}
	out.Heading("Other stall times")
	out.Table(append(numbers("minutes", "nudges", "reassigns", "questions"), screen.Column{}), rows)
	out.Blank()
	if r.SuggestedStallMinutes == 0 {
		out.Say("A held task moved again after %s. It takes %d to suggest a stall time.", screen.Count(r.QuietSpells, "quiet spell"),
			replay.MinSpells)
		return
	}
	out.Say("Of %d quiet spells after which a held task moved again, %d%% ended within %s. Try --stall-minutes %d.",
		r.QuietSpells, replay.Covered, screen.Span(r.SuggestedStallMinutes), r.SuggestedStallMinutes)
}
