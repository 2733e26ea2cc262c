// Package view prints the watch tools' results for people.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Waits and warnings are truncated to these counts. Findings and messages to pass on never are.
const (
	waitsShown    = 4
	warningsShown = 10
)

// Watch prints a call's result: what needs attention first, then what the reader has to do.
func Watch(out *screen.Screen, result *watch.Result) {
	out.Say("%s", screen.Bold(result.Summary))
	out.Say("%s", screen.Faint(overview(result)))
	if len(result.Findings) > 0 {
		out.Blank()
		findings(out, result.Findings, result.Now)
	}
	waits(out, result.Waiting)
	Warnings(out, slices.DeleteFunc(slices.Clone(result.Warnings), AboutDelivery))
	LeftToCaller(out, result)
	if result.Omitted > 0 {
		out.Blank()
		out.Say("The deployment left out %d entries that carry no step, to fit its reply.", result.Omitted)
	}
}

// LeftToCaller prints the messages and tracker calls that reach nobody unless the reader carries them.
func LeftToCaller(out *screen.Screen, result *watch.Result) {
	messages(out, result)
	calls(out, result.Findings)
}

func overview(result *watch.Result) string {
	if result.Mode == "" { // The result is a brief one.
		return counts(result.Counts) + "."
	}
	text := "Board " + result.Board + ": " + counts(result.Counts) + "."
	if result.Format != "" && result.Format != "plain" {
		text += " Read as " + result.Format + "."
	}
	if result.Skipped > 0 {
		text += " Skipped as not work: " + screen.Count(result.Skipped, "row") + "."
	}
	if result.Mode != watch.Acting {
		text += " Watch only: nothing was sent."
	}
	return text
}

func counts(c ladder.Counts) string {
	var parts []string
	add := func(number int, state ladder.State) {
		if number > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", number, state))
		}
	}
	add(c.Failing, ladder.Failing)
	add(c.Stalled, ladder.Stalled)
	add(c.Unknown, ladder.Unknown)
	add(c.OK, ladder.OK)
	add(c.Waiting, ladder.Waiting)
	add(c.Backlog, ladder.Backlog)
	add(c.Done, ladder.Done)
	return cmp.Or(strings.Join(parts, ", "), "no tasks")
}

// waits gives a line to each reason, since a real board has hundreds of tasks that wait.
func waits(out *screen.Screen, waiting []ladder.Wait) {
	if len(waiting) == 0 {
		return
	}
	var reasons []ladder.Reason
	tasks := map[ladder.Reason][]string{}
	for _, wait := range waiting {
		if !slices.Contains(reasons, wait.Reason) {
			reasons = append(reasons, wait.Reason)
		}
		name := wait.ID
		if len(wait.On) > 0 {
			name += " (on " + ladder.List(wait.On, 2) + ")"
		}
		tasks[wait.Reason] = append(tasks[wait.Reason], name)
	}
	out.Heading("Waiting")
	for _, reason := range reasons {
		out.Item("%s: %s", inWords(reason), ladder.List(tasks[reason], waitsShown))
	}
}

// AboutDelivery reports whether a warning says why a webhook failed. Watch leaves those to standard error.
func AboutDelivery(warning fault.Field) bool {
	return warning.Path == "webhooks" || warning.Path == "person_webhook"
}

// Warnings prints a result's warnings, if it has any.
func Warnings(out *screen.Screen, warnings []fault.Field) {
	if len(warnings) == 0 {
		return
	}
	out.Heading("Warnings")
	for _, warning := range warnings[:min(len(warnings), warningsShown)] {
		out.Item("%s: %s", screen.Caution(warning.Path), warning.Message)
	}
	if len(warnings) > warningsShown {
		out.Item("and %d more, which --json shows", len(warnings)-warningsShown)
	}
}

// messages prints the steps that reach nobody unless the reader carries them.
func messages(out *screen.Screen, result *watch.Result) {
	headed := false
	passOn := func(delivery, whom, message string) {
		status := board.Status(delivery)
		if result.Mode == watch.WatchOnly || status != board.ByCaller && status != board.Failed {
			return
		}
		if !headed {
			out.Heading("Pass these on: no webhook carried them")
			headed = true
		}
		out.Item("%s %s", screen.Bold("To "+whom+":"), message)
	}
	for _, notice := range result.Notices {
		passOn(notice.Delivery, "you", notice.Message)
	}
	for _, f := range result.Findings {
		switch {
		case (&board.Step{How: f.How}).StartsProcess():
		case f.Handover != "":
			passOn(f.Delivery, f.To, f.Handover)
			passOn(f.Delivery, cmp.Or(f.Assignee, "its holder"), f.Message)
		default:
			passOn(f.Delivery, recipients(f), f.Message)
		}
	}
}

func calls(out *screen.Screen, all []ladder.Finding) {
	headed := false
	for _, finding := range all {
		call := cmp.Or(finding.Call, finding.PendingCall)
		if call == nil {
			continue
		}
		if !headed {
			out.Heading("Add these to your tracker, with the marker in the title")
			headed = true
		}
		if finding.Call != nil {
			out.Item("To hand %s to %s:", finding.ID, call.Arguments.AssignedTo)
		} else {
			out.Item("To hand %s to %s, unless you have already:", finding.ID, call.Arguments.AssignedTo)
		}
		trackerCall(out, call)
	}
}

func trackerCall(out *screen.Screen, call *ladder.Call) {
	arguments, _ := json.Marshal(call.Arguments, jsontext.AllowInvalidUTF8(true)) // Three strings always encode.
	out.Line("    %s %s", call.Tool, arguments)
}

// Explanation prints why one task is in its state. Its first line is the verdict, and each other is "Topic: text".
func Explanation(out *screen.Screen, explanation *ladder.Explanation) {
	verdict, rest, _ := strings.Cut(explanation.Text, "\n")
	out.Say("%s", screen.Bold(verdict))
	out.Blank()
	var fields []screen.Field
	for line := range strings.SplitSeq(rest, "\n") {
		topic, text, found := strings.Cut(line, ": ")
		if !found {
			topic, text = "", line
		}
		fields = append(fields, screen.Field{Label: topic, Value: text})
	}
	out.Fields(fields...)
}
