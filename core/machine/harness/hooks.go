package harness

import (
	"strings"
	"time"

	"handoffwatch/core/text"
)

// LongestWait is how long a hook waits for a message or a decision. An inbox lasts as long after a check-in.
const LongestWait = 24 * time.Hour

// Install says which hooks to put into a settings file. The zero value is none.
type Install struct {
	// Program is the command's name or path.
	Program string
	// Shared are the flags that choose the store and the board, and Agent those that name the agent.
	Shared, Agent []string
	// Verify adds the hook that verifies a completed task.
	Verify bool
}

// handler is one hook, as all three settings files have it.
type handler struct {
	Type        string `json:"type"`
	Command     string `json:"command"`
	Timeout     int    `json:"timeout"`
	AsyncRewake bool   `json:"asyncRewake,omitzero"`
	// If names the one tool for which Claude Code runs the hook.
	If string `json:"if,omitzero"`
}

// handlers returns the hooks of an install by event, and the events in order.
func (h *Harness) handlers(install Install) (events []string, byEvent map[string][]handler) {
	if install.Program == "" {
		return nil, nil
	}
	byEvent = map[string][]handler{}
	add := func(event, subcommand string, hook handler, flags ...[]string) {
		hook.Type = "command"
		hook.Command = Quote(install.Program) + " " + subcommand
		for _, words := range flags {
			for _, word := range words {
				hook.Command += " " + Quote(word)
			}
		}
		if byEvent[event] == nil {
			events = append(events, event)
		}
		byEvent[event] = append(byEvent[event], hook)
	}
	for _, event := range h.events {
		add(event.name, "hook --harness "+h.Name, handler{Timeout: h.timeout}, install.Agent, install.Shared)
		if event.waits {
			add(event.name, "hook wait", handler{Timeout: int(LongestWait.Seconds()), AsyncRewake: true}, install.Agent, install.Shared)
		}
		if event.decides {
			add(event.name, "hook ask --harness "+h.Name, handler{Timeout: int(LongestWait.Seconds())}, install.Agent, install.Shared)
		}
	}
	if install.Verify {
		add("PreToolUse", "verify --hook", handler{Timeout: h.timeout, If: "TaskUpdate"}, install.Shared)
		add("TaskCompleted", "verify --hook", handler{Timeout: 1800}, install.Shared)
	}
	return events, byEvent
}

var plainWord = text.Pattern(`^[\w@%+=:,./-]+$`)

// Quote makes text one word of a POSIX shell.
func Quote(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// shellWord is a word as Quote writes it. It has no operator, so a user's pipeline is never taken for one of our hooks.
const shellWord = `(?:'[^']*'|\\'|[^\s';&|<>])+`
