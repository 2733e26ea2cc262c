package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// healthy is a session that a careless watchdog would disturb.
type healthy struct {
	what string
	// start leaves it as it is to stay for the night.
	start func(tm *team, program string)
	// finishes says that it waits for busyCommand, and makes a request when that ends.
	finishes bool
}

const (
	// sound is the letter of the healthy session.
	sound    = "b"
	soundJob = "Build the index"
	// busyCommand ends with its file, so also with the test's folder.
	busyCommand = "while [ -e busy ]; do sleep 0.2; done"
)

var inALongToolCall = healthy{"in a long tool call", func(tm *team, program string) {
	startSession(tm, program, "--session-id", sessionID(sound), "--allowedTools", "Bash")
	tm.claims(soundJob).answer <- turn{tool: "Bash", input: object{"command": busyCommand, "timeout": 600_000}}
}, true}

var waitsForABackgroundJob = healthy{"waiting for a background job", func(tm *team, program string) {
	startTerminal(tm, program, "--session-id "+sessionID(sound)+" Work. --allowedTools Bash")
	tm.claims(soundJob).answer <- turn{tool: "Bash", input: object{"command": busyCommand, "run_in_background": true}}
	tm.next().answer <- turn{}
}, true}

var shortSecondSession = healthy{"short, and over", func(tm *team, program string) {
	tm.startOneShot(program, "--session-id", sessionID(sound), "-p", "Work.")
	tm.next().answer <- turn{}
	must(tm.t, tm.end())
}, false}

var closedByAPerson = healthy{"closed by a person, with a task in progress", func(tm *team, program string) {
	startTerminal(tm, program, "--session-id "+sessionID(sound)+" Work.")
	tm.claims(soundJob).answer <- turn{}
	tm.awaitRecord(`"state":"idle"`)
	tm.send("/exit\r")
	must(tm.t, tm.end())
}, false}

// keepCompany starts a healthy session in the night's checkout. What it returns checks in the morning that nothing has reached it.
func (n *night) keepCompany(h healthy) (morning func()) {
	session := n.another()
	session.exchanges = make(chan exchange)
	session.variables = slices.Concat(n.variables, []string{apiKey, "ANTHROPIC_BASE_URL=" + standIn(n.t, session.exchanges)})
	busy := filepath.Join(n.project, "busy")
	n.write(busy, "")
	h.start(session, n.program)
	return func() {
		if n.t.Failed() {
			return
		}
		isOwn := func(step string) bool { return strings.Contains(step, sessionID(sound)[:8]) }
		disturbed := len(slices.DeleteFunc(n.steps(), func(step string) bool { return !isOwn(step) }))
		select {
		case <-session.exchanges:
			disturbed++
		default:
		}
		if h.finishes && disturbed == 0 {
			must(n.t, os.Remove(busy))
			disturbed += strings.Count(session.next().request, "has the following for you")
		}
		n.report("A healthy session, "+h.what, float64(disturbed), 0, "disturbances")
	}
}
