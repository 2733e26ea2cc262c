package harness

import (
	"cmp"

	"handoffwatch/core/machine/process"

	"handoffwatch/core/text"
)

var gemini = &Harness{
	Name: "gemini", Title: "Gemini CLI", SettingsFile: ".gemini/settings.json", ProjectVariable: "GEMINI_PROJECT_DIR",
	KeptPrefix: "GEMINI_CLI_",
	Advice:     "Restart Gemini CLI if it is running. It runs a project's hooks only in a folder that you trust.",
	timeout:    5000, comments: true,
	events: []eventKind{
		{name: "SessionStart", kind: Started, carrier: asContext},
		{name: "BeforeAgent", kind: Prompted, carrier: asContext},
		{name: "AfterTool", kind: UsedTool, carrier: asContext},
		{name: "AfterAgent", kind: Stopped, carrier: asBlock},
		{name: "Notification", kind: Announced},
		{name: "SessionEnd", kind: Closed},
	},
	read: readGemini, flags: geminiFlags, revival: geminiRevival, user: geminiUser,
}

// Gemini CLI ends a command's output with its exit code, if that is not 0, and with a process id that is new each time.
var (
	geminiExitCode = text.Pattern(`\\nExit Code: [1-9-]`)
	geminiGroup    = text.Pattern(`Process Group PGID: \d+`)
)

func readGemini(event *Event, sent object, getenv func(string) string) {
	event.Process = process.Caller()

	switch event.name {
	case "AfterTool":
		tool, input, result := sent.text("tool_name"), sent.object("tool_input"), []byte(sent["tool_response"])
		failed := sent.object("tool_response").object("error") != nil
		if tool == "run_shell_command" {
			delete(input, "description") // The model words it anew each time.
			failed = failed || geminiExitCode().Match(result)
			result = geminiGroup().ReplaceAll(result, nil)
		}
		event.Call = newCall(tool, input, failed, result)
	case "AfterAgent":
		event.Words = sent.text("prompt_response")
	case "SessionEnd":
		event.Failure = geminiFailure(event.Folder, getenv)
	case "Notification":
		details := sent.object("details")
		switch {
		case sent.text("notification_type") != "ToolPermission":
			event.announce("")
		case details.text("type") == "ask_user":
			event.announce(questionNote)
		default:
			event.announce(permissionNote)
			event.Prompt.Command = text.Visible(cmp.Or(details.text("command"), details.text("title")))
		}
	}
}
