package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"handoffwatch/core/text"
)

// permissionPrompt is the prompt of a PermissionRequest.
func permissionPrompt(tool string, input object) Prompt {
	return Prompt{Note: permissionNote, Command: text.Visible(commandOf(tool, input)), Digest: newCall(tool, input, false).Digest}
}

// wholeRequest is all that a tool would be run with, for a person who is to allow it.
func wholeRequest(tool string, input object) string {
	lines, rest := []string{tool}, maps.Clone(input)
	if command := input.text("command"); tool == "Bash" && command != "" {
		lines = []string{command}
		// The description is the model's own account of the command, which nothing holds it to.
		for _, name := range []string{"command", "description", "timeout"} {
			delete(rest, name)
		}
	}
	// A file's path is then read before its content.
	shortestFirst := func(a, b string) int { return cmp.Or(len(rest[a])-len(rest[b]), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(rest), shortestFirst) {
		lines = append(lines, name+": "+string(rest[name]))
	}
	return strings.Join(lines, "\n")
}

// Allowed is the hook's output that grants a Request, for this once. Claude Code and Codex take the same JSON.
func (e Event) Allowed() any { return e.decided(map[string]string{"behavior": "allow"}) }

// Denied is the output that refuses it. The agent reads the message.
func (e Event) Denied(message string) any {
	return e.decided(map[string]string{"behavior": "deny", "message": message})
}

func (e Event) decided(decision map[string]string) any {
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": e.name, "decision": decision}}
}
