package harness

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ClaudeIsHeadless reports whether Claude Code runs with -p or under its SDK. There a waiting hook is in the way: a one-shot
// run waits for the hook for ever, and a session that takes a stream of prompts waits 30 seconds before it exits.
func ClaudeIsHeadless(getenv func(string) string) bool {
	return getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" || strings.HasPrefix(getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
}

// ClaudeIsGone reports whether Claude Code has died with no SessionEnd, as when it is killed.
func ClaudeIsGone(getenv func(string) string) bool {
	pid, err := strconv.Atoi(getenv("CLAUDE_PID"))
	if err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }() // It was only looked at.
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// InheritedModel is Claude Code's name for the model of the parent session, which a hook event does not carry.
const InheritedModel = "inherit"

// SubagentModel reads the model that a subagent will run on from an event's tool_input. It is "" if none is asked for.
// A fork runs on its parent's model, whatever it asks for.
func SubagentModel(toolInput jsontext.Value) (string, error) {
	var input struct {
		Model string `json:"model"`
		Type  string `json:"subagent_type"`
	}
	if toolInput != nil && json.Unmarshal(toolInput, &input, jsontext.AllowInvalidUTF8(true)) != nil {
		return "", errors.New("the hook event's tool_input must be an object, and its model text")
	}
	if input.Type == "fork" || strings.EqualFold(input.Model, InheritedModel) {
		return InheritedModel, nil
	}
	return input.Model, nil
}

// UsageWindows turns the rate_limits of Claude Code's status line into the usage of check_dispatch.
func UsageWindows(rateLimits jsontext.Value) ([]map[string]any, error) {
	var limits map[string]map[string]any
	if rateLimits != nil && json.Unmarshal(rateLimits, &limits) != nil {
		return nil, errors.New("rate_limits must map each window to its used_percentage and resets_at")
	}
	var windows []map[string]any
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if limit := limits[name]; limit != nil {
			windows = append(windows, map[string]any{"window": name, "used_pct": limit["used_percentage"], "resets_at": limit["resets_at"]})
		}
	}
	return windows, nil
}
