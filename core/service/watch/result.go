package watch

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/text"
)

// The modes of a Result.
const (
	Acting    = "acting"
	WatchOnly = "watch_only"
)

// Result is what watch returns.
type Result struct {
	Board string `json:"board"`
	Mode  string `json:"mode"`
	// Projected says that there was no key, so the rungs were worked out and not remembered.
	Projected bool      `json:"projected,omitzero"`
	Now       time.Time `json:"now"`
	// Format is the tracker whose rows were recognised, and Skipped counts its rows that are not work.
	Format   string           `json:"format"`
	Skipped  int              `json:"skipped"`
	Summary  string           `json:"summary"`
	Counts   ladder.Counts    `json:"counts"`
	Findings []ladder.Finding `json:"findings"`
	// Notices are the steps about the board as a whole.
	Notices     []ladder.Notice     `json:"notices,omitempty"`
	Waiting     []ladder.Wait       `json:"waiting"`
	Warnings    []fault.Field       `json:"warnings"`
	Explanation *ladder.Explanation `json:"explanation,omitzero"`
	// Omitted counts the entries left out for size. None of them carried a step.
	Omitted int `json:"omitted,omitzero"`
}

func resultOf(pass *Pass, outcome *ladder.Outcome) *Result {
	result := &Result{
		Board: pass.Board.Name, Mode: WatchOnly, Projected: pass.Board.Caller.Keyless(), Now: pass.Now.Truncate(time.Second),
		Format: pass.List.Format, Skipped: pass.List.Skipped, Summary: outcome.Summary, Counts: outcome.Counts,
		Findings: outcome.Findings, Notices: outcome.Notices, Waiting: outcome.Waiting, Explanation: outcome.Explanation,
		Warnings: slices.Concat(pass.List.Warnings, pass.Board.Agents.Warnings(), outcome.Warnings),
	}
	if pass.acts() {
		result.Mode = Acting
	}
	return result
}

// saySettings ends an explanation with the settings that it used, and where they came from.
func (r *Result) saySettings(pass *Pass, used *board.Settings) {
	if r.Explanation == nil {
		return
	}
	source := "this call's, and else the defaults"
	if pass.Board.Watched() {
		source = "those of the board's last call, unless this call gave others"
	}
	rules := *used
	rules.Webhooks, rules.Routes, rules.PersonWebhook, rules.PersonRoute = nil, nil, "", webhook.Route{}
	shown, _ := json.Marshal(rules, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.SpaceAfterColon(true),
		jsontext.SpaceAfterComma(true)) // Plain values always encode.
	values := string(shown[1 : len(shown)-1])
	r.Explanation.Text += "\nSettings: " + source + ". " + text.Line(cmp.Or(values, "All are the defaults")) + "."
}

// shown returns the result as a pass asked for it. A brief one keeps only the findings that have a step or a pending call.
func (r *Result) shown(pass *Pass) *Result {
	if r == nil || !pass.Brief {
		return r
	}
	r.Waiting = nil
	r.Findings = slices.DeleteFunc(r.Findings, func(f ladder.Finding) bool {
		return (f.Action == ladder.None || f.Repeat) && f.PendingCall == nil
	})
	return r
}

// Warn adds warnings.
func (r *Result) Warn(warnings ...fault.Field) { r.Warnings = append(r.Warnings, warnings...) }

// Shrink leaves out waits, then all but the first warnings, then findings without a step, each from the end.
func (r *Result) Shrink(excess int) bool {
	const keptWarnings = 10
	steps := 0
	for steps < len(r.Findings) && r.Findings[steps].Action != ladder.None && !r.Findings[steps].Repeat {
		steps++
	}
	omitted := tool.DropLast(&r.Waiting, 0, &excess)
	omitted += tool.DropLast(&r.Warnings, keptWarnings, &excess)
	omitted += tool.DropLast(&r.Findings, steps, &excess)
	r.Omitted += omitted
	return omitted > 0
}
