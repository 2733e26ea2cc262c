package harness

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/text"
)

// maxEvent is generous because an event holds a tool's whole output.
const maxEvent = 64 << 20

// Event is all that is kept of a harness's event. It holds no prompt, tool input or output.
type Event struct {
	// State is "" for an event that says nothing of the agent's state.
	State string
	// Note is one of this package's own sentences, since a harness's wording may quote a command.
	Note string
	// Folder is the agent's working directory.
	Folder string

	name    string
	carrier carrier
}

const (
	permissionNote = "It is waiting at a permission prompt."
	questionNote   = "It is waiting for the answer to a question."
)

// promptNotes has the types of Notification that mean that the agent cannot go on without a person.
var promptNotes = map[string]string{
	"permission_prompt":      permissionNote,
	"ToolPermission":         permissionNote,
	"elicitation_dialog":     questionNote,
	"elicitation_url_dialog": questionNote,
}

// ReadEvent reads the JSON that the harness gives a hook.
func (h *Harness) ReadEvent(input io.Reader) (Event, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxEvent+1))
	if err != nil {
		return Event{}, fmt.Errorf("cannot read the event: %w", err)
	}
	if len(data) > maxEvent {
		return Event{}, errors.New("the event is larger than 64 MiB")
	}
	var sent struct {
		Name             string `json:"hook_event_name"`
		Folder           string `json:"cwd"`
		Subagent         string `json:"agent_id"`
		StopHookActive   bool   `json:"stop_hook_active"`
		NotificationType string `json:"notification_type"`
		Error            any    `json:"error"`
	}
	// A tool's output may have been cut in the middle of a character.
	err = json.Unmarshal(text.UTF8(data), &sent, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return Event{}, fmt.Errorf("standard input is not an event of %s: %s", h.Title, args.SyntaxCause(err))
	}
	i := slices.IndexFunc(h.events, func(kind eventKind) bool { return kind.name == sent.Name })
	if i < 0 {
		return Event{}, fmt.Errorf("hook_event_name %s is not an event that is used from %s", args.ShowKey(sent.Name), h.Title)
	}

	event := Event{State: h.events[i].state, Folder: sent.Folder, name: sent.Name, carrier: h.events[i].carrier}
	switch {
	case sent.Name == "Notification":
		event.Note = promptNotes[sent.NotificationType]
		if event.Note == "" {
			event.State = ""
		}
	case sent.Name == "PermissionRequest":
		event.Note = permissionNote
	case sent.Name == "StopFailure" && sent.Error == "rate_limit":
		event.State = Limited
	case sent.StopHookActive && event.carrier == asBlock:
		event.carrier = none // Blocking twice in a row could keep the agent from ever stopping.
	case sent.Subagent != "":
		event.carrier = none // A subagent's context is thrown away, and the task is not its own.
	}
	return event, nil
}

// Carries reports whether the reply to this event can bring the agent a message.
func (e Event) Carries() bool { return e.carrier != none }

// Reply is the hook's output that gives the agent a message. All three harnesses take the same JSON.
func (e Event) Reply(message string) any {
	if e.carrier == asBlock {
		return map[string]string{"decision": "block", "reason": message}
	}
	return map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": e.name, "additionalContext": message}}
}
