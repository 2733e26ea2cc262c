package harness

import (
	"path/filepath"
	"strconv"
	"strings"

	"handoffwatch/core/machine/process"
)

var codex = &Harness{
	Name: "codex", Title: "Codex", SettingsFile: ".codex/hooks.json",
	Advice:  "Codex skips hooks until you trust them: start it in this project and review them with /hooks.",
	timeout: 3,
	events: []eventKind{
		{name: "SessionStart", kind: Started, carrier: asContext},
		{name: "UserPromptSubmit", kind: Prompted, carrier: asContext},
		{name: "PostToolUse", kind: UsedTool, carrier: asContext},
		{name: "Stop", kind: Stopped, carrier: asBlock},
		{name: "SubagentStop", kind: Stopped, recent: true},
		{name: "Interrupt", kind: Interrupted},
		{name: "PermissionRequest", kind: Asked, decides: true},
		{name: "SessionEnd", kind: Closed},
	},
	read: readCodex, look: lookAtCodex, flags: codexFlags, revival: codexRevival, user: codexUser,
}

// readCodex leaves permission_mode out, since it always says "default".
func readCodex(event *Event, sent object, _ func(string) string) {
	// In a terminal this is a daemon that sessions share. A turn lives as long as that does, whatever becomes of the terminal.
	event.Process = process.Caller()
	event.TurnID = sent.text("turn_id")
	tool, input := sent.text("tool_name"), sent.object("tool_input")

	switch event.name {
	case "SessionStart":
		if sent.text("source") == "compact" {
			event.Kind = Continued
		}
	case "UserPromptSubmit":
		event.Headless = codexIsHeadless(event.Transcript)
	case "PostToolUse":
		// The event has a command's output, and only the transcript says that it failed.
		record := lastLine(event.Transcript, nearEnd, `"id":`+strconv.Quote(sent.text("tool_use_id")))
		failed := record.object("payload").object("item").text("status") == "failed"
		event.Call = newCall(tool, input, failed, sent["tool_response"])
	case "SubagentStop":
		if event.Subagent == "" {
			event.Kind = Nothing
		}
	case "PermissionRequest":
		event.Prompt = permissionPrompt(tool, input)
		// The event is the same when a model reviews the request in place of a person.
		reviewer := lastLine(event.Transcript, wholeTurn, `"turn_context"`).object("payload").text("approvals_reviewer")
		if reviewer != "" && reviewer != "user" {
			event.Kind = Nothing
		}
		// Codex shows no dialog while a hook waits.
		if event.Headless = codexRunsExec(event.Process.Words(), event.Transcript); event.Headless {
			event.Request = wholeRequest(tool, input)
		}
	case "SessionEnd":
		event.Headless = codexIsHeadless(event.Transcript)
		event.Failure = lookAtCodex(event.Whereabouts, event.Session).Failure
	}
}

// codexRunsExec goes by Codex's own command line. A transcript says only how its session began, which may since be in a terminal.
func codexRunsExec(words []string, transcript string) bool {
	if len(words) == 0 || !strings.HasPrefix(filepath.Base(words[0]), "codex") {
		return codexIsHeadless(transcript)
	}
	_, headless := codexFlags.read(words[1:])
	return headless
}

func codexIsHeadless(transcript string) bool {
	return firstLine(transcript).object("payload").text("source") == "exec"
}
