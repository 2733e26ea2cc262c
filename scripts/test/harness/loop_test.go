package harness

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"handoffwatch/scripts/test/env"
)

const (
	nudge     = "Please post a status"
	inInbox   = `"delivery":"inbox"`
	delivered = `"delivery":"delivered"`
)

// claude sets a team up for Claude Code with a named task list, and returns its program.
func claude(t *testing.T) (*team, string) {
	return claudeWith(t, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_TASK_LIST_ID=shop")
}

func claudeWith(t *testing.T, variables ...string) (*team, string) {
	// With no install script, the program stays in the package for this platform.
	programs, err := filepath.Glob(filepath.Join(install(t, claudePackage), "@anthropic-ai", "claude-code-*", "claude"))
	if err != nil || len(programs) == 0 {
		t.Fatalf("npm installed no program of Claude Code: %v", err)
	}
	tm := newTeam(t)
	tm.variables = append(tm.variables, "ANTHROPIC_BASE_URL="+tm.model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1")
	tm.variables = append(tm.variables, variables...)
	return tm, tm.onPath("claude", programs[0])
}

// startSession starts a Claude Code that stays until its input is closed.
func startSession(tm *team, program string, words ...string) {
	tm.start(program, append(words, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")...)
	tm.send(`{"type": "user", "message": {"role": "user", "content": "Work."}}` + "\n")
}

func TestAnIdleClaudeCodeIsWokenWhenItsOwnTaskStalls(t *testing.T) {
	tm, program := claude(t)
	tm.variables = append(tm.variables, "HANDOFFWATCH_WAKE_HEADLESS=1")
	tm.handoffwatch("hook install claude")
	startSession(tm, program)
	tm.next().answer <- turn{tool: "TaskCreate", input: object{"subject": "Fix the login", "description": "It fails."}}
	tm.next().answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	tm.next().answer <- turn{}
	const up = "up --default-holder claude --once --json"
	wantTimes(t, tm.handoffwatch(up), `"findings":[]`, 1)
	tm.awaitState("idle")

	// A task's time is that of its file, so this is 90 minutes of silence.
	past := time.Now().Add(-90 * time.Minute)
	must(t, os.Chtimes(filepath.Join(tm.home, ".claude", "tasks", "shop", "1.json"), past, past))
	wantTimes(t, tm.handoffwatch(up), inInbox, 1)
	woken := tm.next()
	wantTimes(t, woken.request, nudge, 1)
	wantTimes(t, tm.handoffwatch("actions --json"), delivered, 1)
}

// startTerminal starts Claude Code on a terminal, past its first questions. The words are for a shell.
func startTerminal(tm *team, program, words string) {
	t := tm.t
	terminal, err := exec.LookPath("script")
	if err != nil || runtime.GOOS != "linux" {
		env.Missing(t, "util-linux's script, to give Claude Code a terminal")
	}
	tm.write(filepath.Join(tm.home, ".claude.json"), encode(object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{"dummy"}},
		"projects":               object{tm.project: object{"hasTrustDialogAccepted": true}},
	}))
	tm.variables = append(tm.variables, "TERM=xterm", "PROGRAM="+program)
	tm.start(terminal, "-qec", `exec "$PROGRAM" --permission-mode default `+words, os.DevNull)
}

func TestClaudeCodeInATerminalWaitsForThePersonAndIsWoken(t *testing.T) {
	tm, program := claude(t)
	tm.handoffwatch("hook install claude --agent ada")
	tm.watchEmptyBoard()
	startTerminal(tm, program, "Work.")
	tm.next().answer <- turn{tool: "Bash", input: object{"command": "touch done"}}
	tm.awaitState("needs_person")
	tm.confirm()
	tm.next().answer <- turn{}
	tm.awaitState("idle")

	tm.write(filepath.Join(tm.project, "tasks.csv"), "id,status,assignee,idle_minutes\nT-1,doing,ada,90\n")
	wantTimes(t, tm.handoffwatch("up --once --json"), inInbox, 1)
	wantTimes(t, tm.next().request, nudge, 1)
	wantTimes(t, tm.handoffwatch("actions --json"), delivered, 1)
}

// nudgedAtWork checks both ways of handing a message to a running harness: after a tool call, and at the end of a turn.
func nudgedAtWork(tm *team, tool turn) {
	t := tm.t
	board := ""
	stall := func(id string) {
		// Five hours is past max_quiet_minutes, so being at work is no excuse.
		board += fmt.Sprintf(`{"id": %q, "title": "Job", "status": "in_progress", "assignee": "ada", "updated_at": %q}`+"\n",
			id, time.Now().Add(-5*time.Hour).Format(time.RFC3339))
		tm.write(filepath.Join(tm.project, ".beads", "issues.jsonl"), board)
		wantTimes(t, tm.handoffwatch("up --once --json"), inInbox, 1)
	}

	first := tm.next()
	wantTimes(t, first.request, nudge, 0)
	stall("bd-1")
	wantTimes(t, tm.handoffwatch("boards --json"), `"agent":"ada","state":"working"`, 1)
	first.answer <- tool

	afterTool := tm.next()
	wantTimes(t, afterTool.request, nudge, 1)
	stall("bd-2")
	afterTool.answer <- turn{}

	afterStop := tm.next()
	wantTimes(t, afterStop.request, `bd-1 \"Job`, 1)
	// Claude Code puts the reason of a blocked stop into its request twice, so this one is not counted.
	if !strings.Contains(afterStop.request, `bd-2 \"Job`) {
		t.Fatal("the second nudge is not in the request")
	}
	afterStop.answer <- turn{}
	must(t, tm.end())
	wantTimes(t, tm.handoffwatch("actions --json"), delivered, 2)
	tm.awaitState("ended")
}

func TestClaudeCodeIsNudgedAtWork(t *testing.T) {
	tm, program := claude(t)
	tm.handoffwatch("hook install claude --agent ada")
	tm.startOneShot(program, "-p", "Work.")
	nudgedAtWork(tm, turn{tool: "Read", input: object{"file_path": filepath.Join(tm.project, ".claude", "settings.local.json")}})
}

func TestClaudeCodeSaysWhenItIsRateLimited(t *testing.T) {
	tm, program := claude(t)
	tm.handoffwatch("hook install claude")
	tm.watchEmptyBoard()
	startSession(tm, program)
	tm.next().answer <- turn{status: http.StatusTooManyRequests}
	tm.awaitState("limited")
}

func TestClaudeCodeWorksAsBeforeWithTheServiceDown(t *testing.T) {
	tm, program := claude(t)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(down.Close)
	tm.handoffwatch("hook install claude --agent ada --url " + down.URL)
	tm.startOneShot(program, "-p", "Work.")
	only := tm.next()
	wantTimes(t, only.request, "No answer from", 0)
	only.answer <- turn{}
	must(t, tm.end())
}

// codex sets a team up for Codex, and returns its own program, which npm's starts as a child.
func codex(t *testing.T) (*team, string) {
	install(t, codexPackage)
	tm := newTeam(t)
	return tm, tm.addCodex()
}

// addCodex lets a team use Codex too.
func (tm *team) addCodex() string {
	t := tm.t
	programs, err := filepath.Glob(filepath.Join(install(t, codexPackage), "@openai", "codex-*", "vendor", "*", "bin", "codex"))
	if err != nil || len(programs) == 0 {
		t.Fatalf("npm installed no program of Codex: %v", err)
	}
	tm.write(filepath.Join(tm.home, ".codex", "config.toml"), fmt.Sprintf(`model = "stand-in"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.stand-in = {name = "stand-in", base_url = "%s/v1", wire_api = "responses", request_max_retries = 0, stream_max_retries = 0}
projects.%q.trust_level = "trusted"
`, tm.model, tm.project))
	return tm.onPath("codex", programs[0])
}

// The last flag stands for a user's review with /hooks. The only hooks here are those that the test has just installed.
var codexWords = []string{"exec", "Work.", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"}

func TestCodexIsNudgedAtWork(t *testing.T) {
	tm, program := codex(t)
	tm.handoffwatch("hook install codex --agent ada")
	tm.startOneShot(program, codexWords...)
	nudgedAtWork(tm, turn{tool: "exec_command", input: object{"cmd": "true"}})
}

// gemini sets a team up for Gemini CLI, and returns its program.
func gemini(t *testing.T) (*team, string) {
	program := filepath.Join(install(t, geminiPackage), ".bin", "gemini")
	tm := newTeam(t)
	tm.write(filepath.Join(tm.home, ".gemini", "settings.json"), `{"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`)
	tm.variables = append(tm.variables, "GOOGLE_GEMINI_BASE_URL="+tm.model, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_SYSTEM_SETTINGS_PATH="+filepath.Join(tm.home, "none.json"))
	return tm, tm.onPath("gemini", program)
}

func TestGeminiCLIIsNudgedAtWork(t *testing.T) {
	tm, program := gemini(t)
	tm.handoffwatch("hook install gemini --agent ada")
	tm.startOneShot(program, "--model", "gemini-2.5-flash", "--prompt", "Work.")
	nudgedAtWork(tm, turn{tool: "list_directory", input: object{"dir_path": "."}})
}

// In GitHub Actions, Gemini CLI gives a hook only a few variables, and those that begin with its own name.
func TestGeminiCLIPassesOnOnlyTheKeyWithItsPrefix(t *testing.T) {
	tm, program := gemini(t)
	keys := make(chan string, 100)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Authorization")
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "{}")
	}))
	t.Cleanup(service.Close)
	tm.handoffwatch("hook install gemini --url " + service.URL)
	tm.variables = append(tm.variables, "GITHUB_SHA=0", "HANDOFFWATCH_KEY=hw_stripped", "GEMINI_CLI_HANDOFFWATCH_KEY=hw_kept")
	tm.startOneShot(program, "--model", "gemini-2.5-flash", "--prompt", "Work.")
	tm.next().answer <- turn{}
	must(t, tm.end())
	if len(keys) == 0 {
		t.Fatal("the hook never called")
	}
	wantTimes(t, <-keys, "hw_kept", 1)
}

func TestClaudeCodeInAWorktreeIsOneAgentOfTheProject(t *testing.T) {
	for _, c := range []struct{ inMain, inWorktree, want string }{{"ada", "", "ada"}, {"", "bo", "bo"}, {"ada", "bo", "bo"}} {
		t.Run(c.inMain+"-"+c.inWorktree, func(t *testing.T) {
			tm, program := claude(t)
			side := filepath.Join(t.TempDir(), "side")
			must(t, tm.command("sh", "-c", `git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Start &&
				git worktree add -q "$0"`, side).Run())
			tm.watchEmptyBoard()
			if c.inMain != "" {
				tm.handoffwatch("hook install claude --agent " + c.inMain)
			}
			tm.project = side
			if c.inWorktree != "" {
				tm.handoffwatch("hook install claude --agent " + c.inWorktree)
			}
			tm.startOneShot(program, "-p", "Work.")
			tm.next().answer <- turn{}
			must(t, tm.end())
			shown := tm.handoffwatch("boards shop --json")
			wantTimes(t, shown, `"agent":"`+c.want+`"`, 1)
			wantTimes(t, shown, `"agent":`, 1)
		})
	}
}
