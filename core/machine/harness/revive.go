package harness

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/text"
)

// revival is what a harness offers to get a session going again.
type revival struct {
	// resume returns the words that go on with a session whose process is gone, with no more rights than it had.
	resume func(past Past, prompt string) (Command, error)
	// attach are the words that open a session in a terminal, before its id.
	attach []string
	// queue, if the harness has it, returns the words that give a live session a prompt.
	queue func(session, prompt string) []string
	// elsewhere, if the harness has it, reports whether a process that the hooks have not heard from runs a session.
	elsewhere func(at Whereabouts, session string) bool
}

// Past is what is known of a session that is to go on.
type Past struct {
	ID string
	Whereabouts
	Lists []TaskList
	// Attended says that it has had a terminal, in this process or an earlier one.
	Attended bool
}

// Command runs a harness. No shell reads it.
type Command struct {
	// Words begin with the program.
	Words []string
	// Variables are set, or removed if they are "".
	Variables map[string]string
}

// sessionID cannot be taken for a flag, or for a word such as "latest".
var sessionID = text.Pattern(`^[0-9A-Za-z][\w-]{7,}$`)

// Resume returns the command that goes on with a session. Its error says why there is none, and may leave the machine.
func (h *Harness) Resume(past Past, prompt string) (Command, error) {
	switch started := past.Invocation; {
	case !sessionID().MatchString(past.ID):
		return Command{}, errors.New("its id is not one that can be resumed")
	case started == nil || started.Folder == "":
		return Command{}, errors.New("it is not known how it was started")
	case started.Doubt != "":
		return Command{}, errors.New(started.Doubt)
	case started.Confined && !process.Confined():
		return Command{}, errors.New("it ran in a sandbox that the watcher is not in")
	}
	command, err := h.revival.resume(past, prompt)
	command.Words = append([]string{h.Name}, command.Words...)
	return command, err
}

// Gone reports whether it is certain that no process runs a session.
func (h *Harness) Gone(at Whereabouts, session string) bool {
	return at.Process.Gone() && (h.revival.elsewhere == nil || !h.revival.elsewhere(at, session))
}

// Queue returns the command that starts a turn in a waiting session, or nil if the harness has none.
func (h *Harness) Queue(session, prompt string) []string {
	if h.revival.queue == nil || !sessionID().MatchString(session) {
		return nil
	}
	return append([]string{h.Name}, h.revival.queue(session, prompt)...)
}

// Wakes reports whether a message can start a turn in a session that has a terminal.
func (h *Harness) Wakes() bool {
	return h.revival.queue != nil || slices.ContainsFunc(h.events, func(event eventKind) bool { return event.waits })
}

// Attach is the line of the shell with which a person takes over a session.
func (h *Harness) Attach(folder, session string) string {
	return "cd " + Quote(folder) + " && " + h.Name + " " + strings.Join(h.revival.attach, " ") + " " + Quote(session)
}

// AsPrompt keeps users' text from being read as more than that: in a prompt, "@path" would attach that file.
func AsPrompt(words string) string { return strings.ReplaceAll(words, "@", `\@`) }

// failureOfStatus is for a harness that has only the HTTP status of a request that failed.
func failureOfStatus(status int) Failure {
	cause := "http_" + strconv.Itoa(status)
	switch status {
	case http.StatusTooManyRequests:
		return Failure{State: ladder.AgentLimited, Cause: "rate_limit"}
	case http.StatusUnauthorized, http.StatusForbidden:
		return Failure{State: ladder.AgentNeedsPerson, Cause: cause, Note: signInNote}
	case http.StatusPaymentRequired:
		return Failure{State: ladder.AgentNeedsPerson, Cause: cause, Note: billingNote}
	case http.StatusBadRequest, http.StatusNotFound:
		return Failure{State: ladder.AgentNeedsPerson, Cause: cause, Note: refusedNote}
	default:
		return Failure{State: ladder.AgentErrored, Cause: cause}
	}
}
