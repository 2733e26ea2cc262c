package harness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// maxEvent is generous because an event holds a tool's whole output.
const maxEvent = 64 << 20

// Kind is what an event says of a session, whatever the harness calls it.
type Kind int

// The kinds of event.
const (
	// Nothing is an event that says nothing of the session.
	Nothing Kind = iota
	Started
	// Continued is a session that goes on as it was, with its context compacted.
	Continued
	Prompted
	UsedTool
	// Asked is a request for a person's permission or answer.
	Asked
	// Announced is the harness's notice that a person is needed. It may follow an Asked.
	Announced
	// Stopped, Interrupted and Failed end a turn.
	Stopped
	Interrupted
	Failed
	Closed
)

// Event is what is read from a harness's event. Of a finished tool call it has only a digest.
type Event struct {
	Kind    Kind
	Session string
	// Subagent is the id of the subagent that the event comes from, and Teammate its name if it is one of a team.
	Subagent, Teammate string
	// Name is the session's own name, if it is a teammate in another session's team.
	Name string
	// Succeeds says that a session which has Started takes the place of another in its process.
	Succeeds bool
	// Folder is the agent's working directory.
	Folder string
	Whereabouts
	Lists []TaskList

	// Job is that of a headless session's Prompted.
	Job Job
	// Call and Claim are those of UsedTool.
	Call  Call
	Claim Claim
	// Prompt is that of Asked and Announced.
	Prompt Prompt
	// Request is all that an Asked is about, if a hook may wait to decide it. Decides says that this is that hook.
	Request string
	Decides bool
	// Failure is that of Failed, and of a Closed that a failure caused.
	Failure Failure
	// ByPerson says that a Closed is known to be a person's doing.
	ByPerson bool
	// Words are the last of a turn that Stopped.
	Words string
	// Waits says that the turn has left a job or a timer that will start the next. TeamSize is how many teammates it has left.
	Waits    bool
	TeamSize int

	name    string
	carrier carrier
	// doubt is that of the Invocation, where the command line does not show it.
	doubt string
}

// Whereabouts say where and how a session runs. They stay on this machine.
type Whereabouts struct {
	Process    process.Process `json:"process,omitzero"`
	Transcript string          `json:"transcript,omitzero"`
	// StatusFile is where the harness says what the session is doing.
	StatusFile     string `json:"status_file,omitzero"`
	PermissionMode string `json:"permission_mode,omitzero"`
	// Headless says that no person sits at the session.
	Headless   bool        `json:"headless,omitzero"`
	Invocation *Invocation `json:"invocation,omitzero"`
	// TurnID finds the latest turn in the transcript.
	TurnID string `json:"turn_id,omitzero"`
}

// Call is a tool call with its result.
type Call struct {
	// Digest is the same for the same tool, input and result. It is "" if the event names no tool.
	Digest string
	Failed bool
	// Asked is the Digest of a Prompt about this call, where the harness may have several open at once.
	Asked string
}

// Claim is a change to a task of the harness's own list.
type Claim struct {
	// Task is the id in that list, and Owner the name that the task was given, if any.
	Task, Owner string
	// AsLead says that Owner is the harness's word for the lead of a team.
	AsLead bool
	// Takes and Drops say that the task is now in progress, or is no longer.
	Takes, Drops bool
}

// Prompt is what a session waits for.
type Prompt struct {
	// Note is one of this package's own sentences, and so may leave the machine. Command may not.
	Note    string `json:"note"`
	Command string `json:"command,omitzero"`
	// Digest is the same for the same tool and input.
	Digest string `json:"digest,omitzero"`
	// OnTask says that a teammate asks, and that the harness's list has a task in progress under its name.
	OnTask bool `json:"on_task,omitzero"`
}

// Failure is why a turn could not go on. It holds no wording of the harness, which may quote a command.
type Failure struct {
	State ladder.AgentState `json:"state"`
	Cause string            `json:"cause"`
	Note  string            `json:"note,omitzero"`
	// Until is when a limit ends, if that is known.
	Until time.Time `json:"until,omitzero"`
}

const (
	permissionNote = "It is waiting at a permission prompt."
	questionNote   = "It is waiting for the answer to a question."
	signInNote     = "It has to be signed in again."
	billingNote    = "Its account cannot pay for another request."
	refusedNote    = "Its model's API refuses the request, and would do so again."
)

// Sighting is what a session was seen to do between two events. The zero value says that nothing is known.
type Sighting struct {
	Busy, Idle bool
	// AtDialog says that at least one is open.
	AtDialog bool
	// Failure has ended its turn.
	Failure Failure
	Since   time.Time
}

// Look finds out what a session is doing, where the harness shows that.
func (h *Harness) Look(at Whereabouts, session string) Sighting {
	if h.look == nil {
		return Sighting{}
	}
	return h.look(at, session)
}

// Limit reads the limit that a session has hit from its transcript, where the harness says that.
func (h *Harness) Limit(transcript string) Failure {
	if h.limit == nil {
		return Failure{}
	}
	return h.limit(transcript)
}

// ReadEvent reads the JSON that the harness gives a hook, and what the hook's environment adds to it.
func (h *Harness) ReadEvent(input io.Reader, getenv func(string) string) (Event, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxEvent+1))
	if err != nil {
		return Event{}, fmt.Errorf("cannot read the event: %w", err)
	}
	if len(data) > maxEvent {
		return Event{}, errors.New("the event is larger than 64 MiB")
	}
	var sent object
	if err := json.Unmarshal(text.UTF8(data), &sent, lenient); err != nil {
		return Event{}, fmt.Errorf("standard input is not an event of %s: %s", h.Title, args.SyntaxCause(err))
	}
	name := sent.text("hook_event_name")
	// Word that a person has stopped a session counts from any harness. To miss it would be to revive that session.
	known := append(slices.Clip(h.events), eventKind{name: "Interrupt", kind: Interrupted})
	i := slices.IndexFunc(known, func(kind eventKind) bool { return kind.name == name })
	if i < 0 {
		return Event{}, fmt.Errorf("hook_event_name %s is not an event that is used from %s", args.ShowKey(name), h.Title)
	}

	event := Event{
		Kind: known[i].kind, Session: sent.text("session_id"), Subagent: sent.text("agent_id"), Folder: sent.text("cwd"),
		Whereabouts: Whereabouts{Transcript: sent.text("transcript_path")}, Words: sent.text("last_assistant_message"),
		name: name, carrier: known[i].carrier,
	}
	if event.carrier == asBlock && sent.flag("stop_hook_active") {
		event.carrier = none // Blocking twice in a row could keep the agent from ever stopping.
	}
	h.read(&event, sent, getenv)
	h.readInvocation(&event, sent.text("prompt"), getenv)
	// The service refuses a longer name, and up would then fail for every session of the board.
	for _, name := range []*string{&event.Session, &event.Teammate, &event.Name} {
		*name = task.Cut(*name, task.MaxName)
	}
	return event, nil
}

// announce gives a notice its note. One with none needs no person.
func (e *Event) announce(note string) {
	e.Prompt.Note = note
	if note == "" {
		e.Kind = Nothing
	}
}

func newCall(tool string, input object, failed bool, results ...[]byte) Call {
	if tool == "" {
		return Call{}
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", tool)
	_ = json.MarshalWrite(digest, input, lenient, json.Deterministic(true)) // It was JSON, and a digest takes all that it is given.
	for _, result := range results {
		digest.Write(result)
	}
	return Call{Digest: fmt.Sprintf("%.8x", digest.Sum(nil)), Failed: failed}
}

const unknownError = "unknown"

// errorCode lets only a plain code leave the machine, and never a sentence.
func errorCode(code string) string {
	const longest = 40
	if code == "" || len(code) > longest || strings.Trim(code, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return unknownError
	}
	return code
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
