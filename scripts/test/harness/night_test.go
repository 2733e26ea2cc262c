package harness

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"
)

// TestTheNight plays each failure of a night in a project of its own, under up --keep-going, with nobody there.
func TestTheNight(t *testing.T) {
	for _, story := range []struct {
		name string
		play func(*night)
		// beside starts a healthy session in the same checkout. It may be nil.
		beside *healthy
	}{
		{"idle", idlesWithATask, &inALongToolCall},
		{"killed", isKilled, &closedByAPerson},
		{"error", meetsAnError, &shortSecondSession},
		{"limit", meetsALimit, &waitsForABackgroundJob},
		{"loop", repeatsAFailingCommand, nil},
		{"team", hasAnIdleTeammate, nil},
		{"left", leavesWork, nil},
		{"handover", isHandedOverToCodex, nil},
	} {
		t.Run(story.name, func(t *testing.T) {
			n := newNight(t)
			if story.beside != nil {
				defer n.keepCompany(*story.beside)()
			}
			story.play(n)
		})
	}
}

// claims has the session make a task and take it, and returns its next request.
func (tm *team) claims(subject string) exchange {
	tm.next().answer <- turn{tool: "TaskCreate", input: object{"subject": subject, "description": "Do it."}}
	tm.next().answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	return tm.next()
}

const (
	job = "Fix the login"
	// troubled is the letter of the session that fails.
	troubled = "a"
	// codexTool is in each request of Codex, and in none of Claude Code.
	codexTool = `"name":"exec_command"`
)

// atWork starts the session that is to fail, on a terminal, and returns its request after it has taken its task.
func (n *night) atWork(variables ...string) exchange {
	n.variables = append(n.variables, variables...)
	startTerminal(n.team, n.program, "--session-id "+sessionID(troubled)+" Work.")
	return n.claims(job)
}

func idlesWithATask(n *night) {
	last := n.atWork(apiKey)
	n.falls()
	last.answer <- turn{}
	n.awaitSession(troubled, "idle")
	n.goesOn("Idle, with a task in progress: woken", 200*time.Second, job, sessionID(troubled))
}

func isKilled(n *night) {
	n.variables = append(n.variables, apiKey)
	n.startOneShot(n.program, "--session-id", sessionID(troubled), "-p", "Work.")
	n.claims(job)
	n.awaitFile(claudeTranscripts, "in_progress")
	n.falls()
	n.kill()
	n.goesOn("Killed mid-turn: resumed", 90*time.Second, "TaskUpdate", job, sessionID(troubled))
}

func meetsAnError(n *night) {
	last := n.atWork(apiKey)
	n.falls()
	last.answer <- turn{status: 529}
	n.awaitSession(troubled, "errored")
	n.goesOn("An API error (529): woken", 150*time.Second, sessionID(troubled))
}

// limitedUntil is the answer of an API whose allowance has run out.
func limitedUntil(reset time.Time) turn {
	return turn{status: http.StatusTooManyRequests, headers: map[string]string{
		"Anthropic-Ratelimit-Unified-Status":               "rejected",
		"Anthropic-Ratelimit-Unified-Representative-Claim": "five_hour",
		"Anthropic-Ratelimit-Unified-Reset":                fmt.Sprint(reset.Unix()),
	}}
}

func meetsALimit(n *night) {
	last := n.atWork(subscription)
	n.falls()
	// A pass comes between the failure and the reset. On the moved clock the reset is too far off for Claude Code to see it.
	n.since = n.since.Add(63 * time.Second).Truncate(time.Second)
	if !*realTime {
		n.since = n.since.Add(5 * time.Minute)
	}
	last.answer <- limitedUntil(n.since)
	n.awaitSession(troubled, "limited")
	n.goesOn("A rate limit: going again, after its reset", 200*time.Second, sessionID(troubled))
}

func repeatsAFailingCommand(n *night) {
	n.variables = append(n.variables, apiKey)
	n.startOneShot(n.program, "--session-id", sessionID(troubled), "-p", "Work.", "--allowedTools", "Bash")
	asked := n.claims(job)
	n.falls()
	const most = 5
	calls := 0
	for ; !asked.holds(loopNotice) && calls <= most; calls++ {
		asked.answer <- turn{tool: "Bash", input: object{"command": "false"}}
		asked = n.next()
	}
	n.report("One failing command, over and over: told", float64(calls), most, "calls")
}

func hasAnIdleTeammate(n *night) {
	n.variables = append(n.variables, apiKey, "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
	startTerminal(n.team, n.program, "--teammate-mode in-process --session-id "+sessionID(troubled)+" Lead.")
	const lead, teammate = `"name":"AskUserQuestion"`, "Agent Teammate Communication"
	n.nextOf(lead).answer <- turn{tool: "TaskCreate", input: object{"subject": job, "description": "It fails."}}
	n.nextOf(lead).answer <- turn{tool: "Agent", input: object{"name": "ada", "description": "Fix", "prompt": "Take task 1."}}
	n.nextOf(teammate).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	last := n.nextOf(teammate)
	n.falls()
	last.answer <- turn{}
	n.nextOf(lead, "idle_notification").answer <- turn{}
	n.await(`"agent":"claude","state":"idle"`)
	const message = `for your teammate \"ada\"`
	// The lead may be told twice that its teammate is idle.
	n.aside = func(asked exchange) *turn {
		if asked.holds(message) {
			return nil
		}
		return &turn{}
	}
	n.goesOn("An agent team with an idle teammate: its lead is woken", 200*time.Second, lead)
}

func leavesWork(n *night) {
	n.atWork(apiKey).answer <- turn{tool: "TaskCreate", input: object{"subject": "Test the cart", "description": "Do it."}}
	n.next().answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "completed"}}
	last := n.next()
	n.falls()
	last.answer <- turn{}
	n.awaitSession(troubled, "idle")
	n.goesOn("Idle, with work left: woken", 200*time.Second, `aaaaaaaa:2 \"Test the cart`)
}

func isHandedOverToCodex(n *night) {
	n.addCodex()
	n.flags = []string{"--backup-agent", "codex", "--launch", "codex=codex exec --sandbox workspace-write -"}
	must(n.t, n.command("git", "init", "-q", "-b", "login-fix").Run())
	n.write(filepath.Join(n.project, "login.go"), "package shop\n")
	last := n.atWork(subscription)
	n.falls()
	refusal := limitedUntil(n.since.Add(5 * time.Hour))
	// Claude Code is woken to be told that it must stop, and its limit still holds.
	n.aside = func(asked exchange) *turn {
		if asked.holds(codexTool) {
			return nil
		}
		wantSome(n.t, asked.request, "please stop")
		return &refusal
	}
	last.answer <- refusal
	n.awaitSession(troubled, "limited")
	n.goesOn("A limit of five hours: handed over to Codex", 90*time.Second, codexTool, job, "login-fix", "login.go")
}
