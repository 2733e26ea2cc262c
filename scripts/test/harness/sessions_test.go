package harness

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/scripts/test/env"
)

const loopNotice = "same tool call five times"

// installOnAClock installs the hooks, and has them take the time from a file once at has written it.
func (tm *team) installOnAClock(harness string) {
	tm.handoffwatch("hook install " + harness)
	program := filepath.Join(tm.programs, "handoffwatch")
	must(tm.t, os.Remove(program))
	script := fmt.Sprintf("#!/bin/sh\n[ -f ~/now ] && export HANDOFFWATCH_NOW=$(cat ~/now)\nexec %q \"$@\"\n", env.Binary(tm.t))
	must(tm.t, os.WriteFile(program, []byte(script), 0o700))
}

// at moves the hooks' clock so many minutes ahead, and returns that time.
func (tm *team) at(minutes int) string {
	now := time.Now().Add(time.Duration(minutes) * time.Minute).UTC().Format(time.RFC3339Nano)
	tm.write(filepath.Join(tm.home, "now"), now)
	return now
}

// finds checks what one pass of up finds so many minutes ahead, each as "ID STATE/REASON STEP". An id may be cut short.
func (tm *team) finds(minutes int, want ...string) (printed string) {
	tm.t.Helper()
	line := "up --once --json"
	if minutes > 0 {
		line += " --now " + tm.at(minutes)
	}
	printed = tm.handoffwatch(line)
	var result struct {
		Findings []struct{ ID, State, Reason, Action string }
	}
	_, members, _ := strings.Cut(printed, "{") // Notices may come first.
	must(tm.t, json.Unmarshal([]byte("{"+members), &result, json.MatchCaseInsensitiveNames(true)))
	matched := 0
	for _, f := range result.Findings {
		if slices.ContainsFunc(want, func(finding string) bool {
			id, rest, _ := strings.Cut(finding, " ")
			return strings.HasPrefix(f.ID, id) && rest == f.State+"/"+f.Reason+" "+f.Action
		}) {
			matched++
		}
	}
	if matched != len(want) || matched != len(result.Findings) {
		tm.t.Fatalf("after %d minutes, want %q, got %+v in:\n%s", minutes, want, result.Findings, printed)
	}
	return printed
}

// another is the same team, for one more process of the harness.
func (tm *team) another() *team {
	copied := *tm
	return &copied
}

// kill ends the harness as kill -9 does.
func (tm *team) kill() {
	must(tm.t, tm.process.Kill())
	if err := <-tm.ended; err == nil {
		tm.t.Fatal("the harness had ended by itself")
	}
}

// sessionID is one letter many times over.
func sessionID(letter string) string {
	return strings.ReplaceAll("xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx", "x", letter)
}

func (tm *team) awaitSession(letter, state string) {
	tm.t.Helper()
	tm.await(`"session":"` + sessionID(letter) + `","state":"` + state + `"`)
}

func TestThreeSessionsOfClaudeCodeInOneCheckout(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
	tm.installOnAClock("claude")
	claiming := func(letter string, variables ...string) (*team, exchange) {
		session := tm.another()
		session.variables = slices.Concat(tm.variables, variables)
		startSession(session, program, "--session-id", sessionID(letter))
		session.next().answer <- turn{tool: "TaskCreate", input: object{"subject": "Job of " + letter, "description": "Do it."}}
		session.next().answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
		return session, session.next()
	}
	killed, _ := claiming("a")
	idle, last := claiming("b", "HANDOFFWATCH_WAKE_HEADLESS=1")
	last.answer <- turn{}
	busy, pending := claiming("c")
	short := tm.another()
	short.startOneShot(program, "-p", "Work.")
	short.next().answer <- turn{}
	must(t, short.end())
	tm.finds(0)
	tm.awaitSession("b", "idle")

	killed.kill()
	tm.finds(1)
	tm.finds(12, "aaaaaaaa:1 stalled/holder_gone ask_person")

	tm.at(60)
	pending.answer <- turn{tool: "TaskList", input: object{}}
	pending = busy.next()
	tm.finds(65, "aaaaaaaa:1 stalled/holder_gone none", "bbbbbbbb:1 stalled/silent nudge")
	woken := idle.next()
	wantTimes(t, woken.request, `bbbbbbbb:1 \"Job of b`, 1)
	wantTimes(t, woken.request, "Job of c", 0)
	pending.answer <- turn{tool: "TaskList", input: object{}}
	wantTimes(t, busy.next().request, nudge, 0)
}

func TestAnOverloadedAPIIsFoundWithNoTracker(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
	tm.installOnAClock("claude")
	startSession(tm, program, "--session-id", sessionID("a"))
	tm.next().answer <- turn{status: 529}
	tm.awaitRecord(`"state":"errored"`)
	tm.finds(1, "session:aaaaaaaa stalled/errored none")
	wantSome(t, tm.finds(11, "session:aaaaaaaa stalled/errored ask_person"), "server_error")
}

func TestAUsageLimitIsWaitedOutUntilItsReset(t *testing.T) {
	tm, program := claudeWith(t, "CLAUDE_CODE_OAUTH_TOKEN=dummy")
	tm.installOnAClock("claude")
	startSession(tm, program, "--session-id", sessionID("a"))
	tm.next().answer <- turn{status: http.StatusTooManyRequests, headers: map[string]string{
		"Anthropic-Ratelimit-Unified-Status":               "rejected",
		"Anthropic-Ratelimit-Unified-Representative-Claim": "five_hour",
		"Anthropic-Ratelimit-Unified-Reset":                fmt.Sprint(time.Now().Add(3 * time.Hour).Unix()),
	}}
	tm.awaitRecord(`"state":"limited"`)
	tm.finds(170)
	wantSome(t, tm.finds(245, "session:aaaaaaaa stalled/silent nudge"), "five_hour limit")
}

// awaitRecord waits until a hook has recorded something. Until the first pass, "boards" would not show it.
func (tm *team) awaitRecord(part string) {
	tm.t.Helper()
	tm.awaitFile(".local/state/handoffwatch/hooks/*.json", part)
}

// awaitFile waits until one of some files in the home folder holds a text.
func (tm *team) awaitFile(pattern, part string) {
	tm.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		files, err := filepath.Glob(filepath.Join(tm.home, pattern))
		must(tm.t, err)
		for _, file := range files {
			// It may be replaced just now.
			if content, _ := os.ReadFile(file); strings.Contains(string(content), part) {
				return
			}
		}
	}
	tm.t.Fatalf("%s never held %s", pattern, part)
}

func wantSome(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("no %q in: %s", part, text)
	}
}

// TestALoopAShortSecondSessionAndAKill plays one story on each harness, with no tracker.
func TestALoopAShortSecondSessionAndAKill(t *testing.T) {
	for _, c := range []struct {
		harness string
		setUp   func(*testing.T) (*team, string)
		words   []string
		command func(line string) turn
	}{
		{"claude", claude, []string{"-p", "Work.", "--allowedTools", "Bash"}, func(line string) turn {
			return turn{tool: "Bash", input: object{"command": line, "description": time.Now().String()}}
		}},
		{"codex", codex, codexWords, func(line string) turn { return turn{tool: "exec_command", input: object{"cmd": line}} }},
		{
			"gemini", gemini, []string{"--model", "gemini-2.5-flash", "--allowed-tools", "run_shell_command", "--prompt", "Work."},
			func(line string) turn {
				return turn{tool: "run_shell_command", input: object{"command": line, "description": time.Now().String()}}
			},
		},
	} {
		t.Run(c.harness, func(t *testing.T) {
			tm, program := c.setUp(t)
			tm.installOnAClock(c.harness)
			tm.startOneShot(program, c.words...)
			asked := tm.next()
			again := func() string {
				asked.answer <- c.command("false")
				asked = tm.next()
				return asked.request
			}
			for range 4 {
				wantTimes(t, again(), loopNotice, 0)
			}
			wantTimes(t, again(), loopNotice, 1)

			short := tm.another()
			short.startOneShot(program, c.words...)
			short.next().answer <- turn{}
			must(t, short.end())
			tm.finds(11)

			wantTimes(t, again(), loopNotice, 1)
			tm.finds(12, "session: failing/looping nudge")
			asked.answer <- c.command("true")
			wantSome(t, tm.next().request, "has the following for you")
			tm.finds(13)

			tm.kill()
			tm.finds(14)
			tm.finds(80, "session: stalled/holder_gone ask_person")
		})
	}
}

func TestCodexThatFailsHeadlessIsFoundAndItsReviewNeedsNoPerson(t *testing.T) {
	tm, program := codex(t)
	tm.installOnAClock("codex")
	tm.startOneShot(program, append(codexWords, "-c", `approvals_reviewer="auto_review"`, "-c", `approval_policy="on-request"`)...)
	tm.next().answer <- turn{
		tool: "exec_command", input: object{"cmd": "touch x", "sandbox_permissions": "require_escalated", "justification": "It must."},
	}
	review := tm.next()
	tm.finds(11)

	for asked, open := review, true; open; {
		asked.answer <- turn{status: http.StatusInternalServerError}
		select {
		case asked = <-tm.exchanges:
		case err := <-tm.ended:
			if err == nil {
				t.Fatal("Codex did not fail")
			}
			open = false
		case <-time.After(patience):
			t.Fatal("Codex did not end")
		}
	}
	tm.finds(22, "session: stalled/holder_gone ask_person")
}

func TestAnAgentTeamOfClaudeCode(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
	tm.installOnAClock("claude")
	startTerminal(tm, program, "--teammate-mode in-process --session-id "+sessionID("a")+" Lead.")
	const lead, teammate = `"name":"AskUserQuestion"`, "Agent Teammate Communication"
	tm.nextOf(lead).answer <- turn{tool: "TaskCreate", input: object{"subject": "Fix the login", "description": "It fails."}}
	tm.nextOf(lead).answer <- turn{tool: "Agent", input: object{"name": "ada", "description": "Fix", "prompt": "Take task 1."}}
	tm.nextOf(teammate).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	asked := tm.nextOf(teammate)
	tm.finds(0)

	asked.answer <- turn{tool: "Bash", input: object{"command": "touch done"}}
	tm.awaitDialog() // The clock must not pass the time of the notice before the notice has come.
	tm.await(`"agent":"ada","state":"needs_person"`)
	tm.finds(11, "aaaaaaaa:1 stalled/needs_person ask_person")
	tm.confirm()
	asked = tm.nextOf(teammate)
	tm.finds(12)

	// At work, the teammate gets its own nudge.
	tm.finds(75, "aaaaaaaa:1 stalled/silent nudge")
	asked.answer <- turn{tool: "TaskList", input: object{}}
	asked = tm.nextOf(teammate)
	wantTimes(t, asked.request, nudge, 1)
	asked.answer <- turn{words: "Blocked: Postgres or SQLite?"}
	// Claude Code then gives it a turn about its own claim. The lead hears of the two turns' ends in one request, or in two.
	told := tm.nextOf(lead, "Postgres or SQLite?", `\"result\":\"Done.\"`)
	wantTimes(t, told.request, nudge, 0)
	told.answer <- turn{}
	tm.await(`"agent":"claude","state":"idle"`)
	tm.awaitRecord(`"words":"Blocked: Postgres or SQLite?"`)

	// Once it is idle, only its lead can be woken.
	tm.finds(140, "aaaaaaaa:1 stalled/silent nudge")
	wantSome(t, tm.nextOf(lead).request, `for your teammate \"ada\"`)
}

// awaitDialog waits until a permission prompt is on the screen, which its notice shows.
func (tm *team) awaitDialog() { tm.awaitRecord(`"announced":true`) }

// confirm says yes at a permission prompt.
func (tm *team) confirm() {
	tm.awaitDialog()
	tm.send("\r")
}

func TestAnApprovedCommandAndEscAreNoTrouble(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
	tm.installOnAClock("claude")
	startTerminal(tm, program, "Work.")
	tm.next().answer <- turn{tool: "Bash", input: object{"command": "touch begun; sleep 100"}}
	tm.awaitRecord(`"command":"touch begun; sleep 100"`)
	tm.confirm()
	// With no watcher running, the background hook sees that the person has answered.
	tm.awaitRecord(`"state":"working"`)
	tm.finds(30)

	tm.send("\x1b")
	tm.awaitFile(".claude/sessions/*.json", `"status":"idle"`)
	tm.finds(90)
}
