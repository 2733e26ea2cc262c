// Package harness knows the hooks of the programs that run coding agents: their events, replies and settings files.
package harness

import (
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/machine/project"
)

// The states of check_in.
const (
	Working     = "working"
	Idle        = "idle"
	NeedsPerson = "needs_person"
	Limited     = "limited"
	Ended       = "ended"
)

// Harness is one program that runs an agent.
type Harness struct {
	Name, Title string
	// SettingsFile is where a project keeps its hooks, relative to the project's folder.
	SettingsFile string
	// TeamFile, if there is one, is the harness's tracked settings file. SettingsFile is then for one checkout, and kept out of git.
	TeamFile string
	// KeptPrefix begins the names of the variables that always reach a hook, if the harness may strip others.
	KeptPrefix string
	// ProjectVariable names the project's folder in a hook's environment.
	ProjectVariable string
	// Advice is what the user still has to do after an install.
	Advice string

	// timeout is a hook's time limit, in the harness's own unit.
	timeout int
	// comments says that the harness reads a settings file that has comments.
	comments bool
	events   []eventKind
}

// eventKind says what an event means for the agent's state, and how the event can carry a message.
type eventKind struct {
	name, state string
	carrier     carrier
}

type carrier int

const (
	none carrier = iota
	// asContext adds the message to the agent's next request.
	asContext
	// asBlock refuses the end of the turn, with the message as the reason.
	asBlock
)

// Claude is Claude Code, the one harness that can wake an idle agent and verify a completed task.
var Claude = &Harness{
	Name: "claude", Title: "Claude Code", ProjectVariable: "CLAUDE_PROJECT_DIR",
	SettingsFile: ".claude/settings.local.json", TeamFile: ".claude/settings.json",
	Advice:  "Restart Claude Code if it is running.",
	timeout: 5,
	events: []eventKind{
		{"SessionStart", Working, asContext},
		{"UserPromptSubmit", Working, asContext},
		{"PostToolUse", Working, asContext},
		{"PostToolUseFailure", Working, none},
		{"Stop", Idle, asBlock},
		{"Notification", NeedsPerson, none},
		{"StopFailure", Ended, none},
		{"SessionEnd", Ended, none},
	},
}

var all = []*Harness{
	Claude,
	{
		Name: "codex", Title: "Codex", SettingsFile: ".codex/hooks.json",
		Advice:  "Codex skips hooks until you trust them: start it in this project and review them with /hooks.",
		timeout: 3,
		events: []eventKind{
			{"SessionStart", Working, asContext},
			{"UserPromptSubmit", Working, asContext},
			{"PostToolUse", Working, asContext},
			{"Stop", Idle, asBlock},
			{"Interrupt", Idle, none},
			{"PermissionRequest", NeedsPerson, none},
			{"SessionEnd", Ended, none},
		},
	},
	{
		Name: "gemini", Title: "Gemini CLI", SettingsFile: ".gemini/settings.json", ProjectVariable: "GEMINI_PROJECT_DIR",
		KeptPrefix: "GEMINI_CLI_",
		Advice:     "Restart Gemini CLI if it is running. It runs a project's hooks only in a folder that you trust.",
		timeout:    5000, comments: true,
		events: []eventKind{
			{"SessionStart", Working, asContext},
			{"BeforeAgent", Working, asContext},
			{"AfterTool", Working, asContext},
			{"AfterAgent", Idle, asBlock},
			{"Notification", NeedsPerson, none},
			{"SessionEnd", Ended, none},
		},
	},
}

// Names lists the harnesses.
func Names() (names []string) {
	for _, h := range all {
		names = append(names, h.Name)
	}
	return names
}

// Named finds a harness.
func Named(name string) (*Harness, error) {
	i := slices.Index(Names(), strings.ToLower(name))
	if i < 0 {
		return nil, fmt.Errorf("the harness must be one of %s", strings.Join(Names(), ", "))
	}
	return all[i], nil
}

// Variable reads one of our variables, or else the copy of it that a harness does not strip, such as GEMINI_CLI_HANDOFFWATCH_KEY.
func Variable(getenv func(string) string, name string) string {
	value := getenv(name)
	for _, h := range all {
		if value == "" && h.KeptPrefix != "" {
			value = getenv(h.KeptPrefix + name)
		}
	}
	return value
}

// SessionFolder is the folder that says in which project an agent works: its working directory, or where the session
// began if it has only moved down from there. What lies below may be a submodule, or in no repository at all.
func (h *Harness) SessionFolder(workingDirectory string, getenv func(string) string) string {
	began := getenv(h.ProjectVariable)
	if began != "" && (workingDirectory == "" || project.Within(project.Real(workingDirectory), project.Real(began))) {
		return began
	}
	return workingDirectory
}
