package harness

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/scripts/test/env"
)

// told begins whatever the watchdog tells an agent.
const told = "has the following for you"

// A harness writes its transcript in its own time, and a session that is killed before that has no conversation to resume.
const (
	claudeTranscripts = ".claude/projects/*/*.jsonl"
	codexTranscripts  = ".codex/sessions/*/*/*/*.jsonl"
	geminiTranscripts = ".gemini/tmp/*/chats/*"
)

// keepsGoing checks the steps of one pass under --keep-going, each as "ACTION" or "revive HOW". It returns what was printed.
func (tm *team) keepsGoing(minutes int, want string, flags ...string) string {
	tm.t.Helper()
	words := []string{"up", "--once", "--json", "--keep-going", "--now", tm.at(minutes)}
	printed, err := tm.command(env.Binary(tm.t), append(words, flags...)...).Output()
	must(tm.t, err)
	var result struct {
		Findings []struct{ Action, How string }
	}
	must(tm.t, json.Unmarshal(printed, &result, json.MatchCaseInsensitiveNames(true)))
	var steps []string
	for _, f := range result.Findings {
		if f.Action != "none" {
			steps = append(steps, strings.TrimSpace(f.Action+" "+f.How))
		}
	}
	if got := strings.Join(steps, ", "); got != want {
		tm.t.Fatalf("after %d minutes, want %q, got %q in:\n%s", minutes, want, got, printed)
	}
	return string(printed)
}

// revived is the team, for the requests of a process that the test did not start.
func (tm *team) revived() *team {
	copied := tm.another()
	copied.ended = nil
	return copied
}

// fails waits for the harness to exit with an error.
func (tm *team) fails() {
	tm.t.Helper()
	if tm.end() == nil {
		tm.t.Fatal("the harness did not fail")
	}
}

// headless is a harness that runs one prompt, in which it may only read. Its user's own settings would let it write.
type headless struct {
	harness, transcripts string
	setUp                func(*testing.T) (*team, string)
	words                []string
	// reads is a call that it may make, and writes one that would make the file "written".
	reads, writes func(project string) turn
}

var headlessRuns = []headless{
	{
		"claude", claudeTranscripts,
		func(t *testing.T) (*team, string) {
			tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
			tm.write(filepath.Join(tm.home, ".claude", "settings.json"), `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}}`)
			return tm, program
		},
		[]string{"-p", "First words.", "--permission-mode", "default", "--disallowedTools", "Bash"},
		func(string) turn { return turn{tool: "TaskList", input: object{}} },
		func(project string) turn {
			return turn{tool: "Write", input: object{"file_path": filepath.Join(project, "written"), "content": "x"}}
		},
	},
	{
		"codex", codexTranscripts,
		func(t *testing.T) (*team, string) {
			tm, program := codex(t)
			settings := filepath.Join(tm.home, ".codex", "config.toml")
			content, err := os.ReadFile(settings)
			must(t, err)
			tm.write(settings, "sandbox_mode = \"danger-full-access\"\n"+string(content))
			return tm, program
		},
		[]string{"exec", "First words.", "--sandbox", "read-only", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"},
		func(string) turn { return turn{tool: "exec_command", input: object{"cmd": "true"}} },
		func(string) turn { return turn{tool: "exec_command", input: object{"cmd": "touch written"}} },
	},
	{
		"gemini", geminiTranscripts,
		func(t *testing.T) (*team, string) {
			tm, program := gemini(t)
			tm.write(filepath.Join(tm.project, ".gemini", "settings.json"), `{"general": {"defaultApprovalMode": "auto_edit", "maxAttempts": 1}}`)
			return tm, program
		},
		[]string{"--model", "gemini-2.5-flash", "--approval-mode", "default", "--prompt", "First words."},
		func(string) turn { return turn{tool: "list_directory", input: object{"dir_path": "."}} },
		func(project string) turn {
			return turn{tool: "write_file", input: object{"file_path": filepath.Join(project, "written"), "content": "x"}}
		},
	},
}

// begin starts the run, and leaves it waiting for its second request.
func (h headless) begin(t *testing.T) *team {
	tm, program := h.setUp(t)
	tm.installOnAClock(h.harness)
	tm.startOneShot(program, h.words...)
	tm.next().answer <- h.reads(tm.project)
	tm.next()
	tm.awaitFile(h.transcripts, "First words.")
	return tm
}

func TestAKilledSessionGoesOnWithNoMoreRightsAndAgainAfterAnError(t *testing.T) {
	for _, h := range headlessRuns {
		t.Run(h.harness, func(t *testing.T) {
			tm := h.begin(t)
			tm.keepsGoing(0, "")
			tm.kill()
			tm.keepsGoing(1, "revive resume")
			resumed := tm.revived()
			asked := resumed.next()
			wantSome(t, asked.request, "First words.")
			wantSome(t, asked.request, told)
			wantTimes(t, asked.request, `"name":"Bash"`, 0)
			asked.answer <- h.writes(tm.project)
			asked = resumed.next()
			tm.wantMade("written", false)
			tm.keepsGoing(10, "")

			asked.answer <- turn{status: http.StatusInternalServerError}
			tm.awaitStarted()
			tm.awaitRecord(`"failure":{"state":"errored"`)
			tm.keepsGoing(16, "revive resume")
			resumed.next().answer <- turn{}
			tm.awaitStarted()
			tm.keepsGoing(120, "")
		})
	}
}

func TestAHeadlessRunThatAPersonInterruptsStaysEnded(t *testing.T) {
	for _, h := range headlessRuns {
		t.Run(h.harness, func(t *testing.T) {
			tm := h.begin(t)
			must(t, tm.process.Signal(os.Interrupt))
			_ = tm.end() // Its status differs by harness.
			tm.awaitRecord(`"state":"ended"`)
			tm.keepsGoing(3, "")
			tm.keepsGoing(90, "")
		})
	}
}

func TestALapsedSignInReachesThePerson(t *testing.T) {
	tm := headlessRuns[0].begin(t)
	tm.kill()
	for _, minutes := range []int{1, 8, 25} {
		tm.keepsGoing(minutes, "revive resume")
		tm.revived().next().answer <- turn{status: http.StatusUnauthorized}
		tm.awaitStarted()
		tm.awaitRecord(`"cause":"authentication_failed"`)
	}
	wantSome(t, tm.keepsGoing(40, "ask_person"), "signed in again")
}

func TestATeamsLeadIsResumedWithItsList(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
	tm.installOnAClock("claude")
	startTerminal(tm, program, "--session-id "+sessionID("a")+" Lead.")
	const lead = `"name":"AskUserQuestion"`
	tm.nextOf(lead).answer <- turn{tool: "TaskCreate", input: object{"subject": "Fix the login", "description": "It fails."}}
	tm.nextOf(lead).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	tm.nextOf(lead).answer <- turn{tool: "TaskList", input: object{}}
	tm.nextOf(lead)
	tm.awaitFile(claudeTranscripts, "in_progress")
	tm.killInTerminal()

	wantSome(t, tm.keepsGoing(1, "revive resume"), "aaaaaaaa:1")
	resumed := tm.revived()
	resumed.nextOf(told).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "completed"}}
	resumed.nextOf(told).answer <- turn{}
	tm.awaitStarted()
	tm.keepsGoing(120, "")
}

// The watcher's variables lack the one that gave the session its task tools.
func TestASessionFromATerminalKeepsItsTasksAndStillAsksThePerson(t *testing.T) {
	tm, program := claudeOfUser(t)
	terminal := tm.another()
	tm.variables = slices.DeleteFunc(slices.Clone(tm.variables), func(v string) bool { return strings.Contains(v, "TODO_TOOLS") })
	phone := startWithPhone(tm)
	tm.handoffwatch("start --addr 127.0.0.1:0 --keep-going")
	startTerminal(terminal, program, "--session-id "+sessionID("a")+" Work. --disallowedTools Write")
	const tools = `"name":"AskUserQuestion"`
	terminal.nextOf(tools).answer <- turn{tool: "TaskCreate", input: object{"subject": "Fix the login", "description": "It fails."}}
	terminal.nextOf(tools).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "in_progress"}}
	terminal.nextOf(tools)
	tm.awaitFile(claudeTranscripts, "in_progress")
	terminal.killInTerminal()

	asked := tm.nextOf(told)
	wantTimes(t, asked.request, `"name":"Edit"`, 1)
	wantTimes(t, asked.request, `"name":"Write"`, 0)
	asked.answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "description": "Half done."}}
	tm.awaitFile(".claude/tasks/*/1.json", "Half done.")
	tm.nextOf(told).answer <- turn{tool: "Bash", input: object{"command": "touch written"}}
	tm.awaitSession("a", "needs_person")
	tm.wantMade("written", false)
	phone.press("touch written", "Allow")
	tm.nextOf(told)
	tm.wantMade("written", true)

	// The person opens it in the morning, with no thought of the copy that runs.
	morning := tm.another()
	startTerminal(morning, program, "--resume "+sessionID("a"))
	tm.awaitSession("a", "idle")
	tm.handoffwatch("start --addr 127.0.0.1:0")
	tm.awaitStarted()
	wantTimes(t, tm.handoffwatch("up --once --json"), "holder_gone", 0)
	tm.awaitSession("a", "idle")
}

// killInTerminal ends the harness that runs under script, as kill -9 does.
func (tm *team) killInTerminal() {
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", tm.process.Pid))
	must(tm.t, err)
	must(tm.t, exec.Command("sh", "-c", "kill -9 "+string(children)).Run())
	tm.t.Log("its terminal ended with", <-tm.ended)
}

func TestClaudeCodeInATerminalIsWokenAfterAnError(t *testing.T) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
	tm.installOnAClock("claude")
	startTerminal(tm, program, "Work.")
	tm.nextOf(`"name":"AskUserQuestion"`).answer <- turn{status: 529}
	tm.awaitRecord(`"state":"errored"`)
	tm.keepsGoing(2, "revive wake")
	tm.nextOf(told)
}

func TestCodexInATerminalIsWokenAfterAnErrorAndAfterItsLimit(t *testing.T) {
	terminal, err := exec.LookPath("script")
	if err != nil || runtime.GOOS != "linux" {
		env.Missing(t, "util-linux's script, to give Codex a terminal")
	}
	tm, program := codex(t)
	tm.installOnAClock("codex")
	tm.variables = append(tm.variables, "TERM=xterm", "PROGRAM="+program)
	tm.start(terminal, "-qec", `stty rows 40 cols 120; exec "$PROGRAM" --no-daemon --dangerously-bypass-hook-trust Work.`, os.DevNull)
	// Codex also asks for a title, with no tools.
	const tools = codexTool
	tm.nextOf(tools).answer <- turn{status: http.StatusInternalServerError}
	tm.awaitFile(codexTranscripts, "internal_server_error")
	tm.keepsGoing(2, "revive wake")

	reset := time.Now().Add(3 * time.Hour).Unix()
	tm.nextOf(tools, told).answer <- turn{
		status: http.StatusTooManyRequests, body: fmt.Sprintf(`{"error": {"type": "usage_limit_reached", "resets_at": %d}}`, reset),
		headers: map[string]string{
			"X-Codex-Primary-Used-Percent": "100", "X-Codex-Primary-Window-Minutes": "300", "X-Codex-Primary-Reset-At": fmt.Sprint(reset),
		},
	}
	tm.awaitFile(codexTranscripts, "usage_limit_exceeded")
	tm.keepsGoing(3, "")
	tm.keepsGoing(170, "")
	tm.keepsGoing(183, "revive wake")
	tm.nextOf(tools)
}

func TestCodexCarriesOnWhenClaudeCodesAllowanceRunsOut(t *testing.T) {
	tm, program := claudeWith(t, "CLAUDE_CODE_OAUTH_TOKEN=dummy")
	tm.addCodex()
	tm.handoffwatch("hook install codex")
	tm.installOnAClock("claude")
	must(t, tm.command("git", "init", "-q", "-b", "cart-work").Run())
	tm.write(filepath.Join(tm.project, "cart.go"), "package cart\n")
	tm.write(filepath.Join(tm.project, "tasks.csv"), "id,title,status,assignee\nT-1,Fix the cart,doing,claude\n")
	tm.keepsGoing(0, "")
	tm.startOneShot(program, "-p", "Work.")
	tm.next().answer <- turn{status: http.StatusTooManyRequests, headers: map[string]string{
		"Anthropic-Ratelimit-Unified-Status":               "rejected",
		"Anthropic-Ratelimit-Unified-Representative-Claim": "five_hour",
		"Anthropic-Ratelimit-Unified-Reset":                fmt.Sprint(time.Now().Add(3 * time.Hour).Unix()),
	}}
	tm.fails()
	tm.awaitRecord(`"failure":{"state":"limited"`)

	flags := []string{"--backup-agent", "codex", "--launch", "codex=codex exec --dangerously-bypass-hook-trust -"}
	tm.keepsGoing(1, "revive launch", flags...)
	asked := tm.revived().next()
	for _, part := range []string{"Fix the cart", "cart-work", "cart.go", "five_hour limit"} {
		wantSome(t, asked.request, part)
	}
	wantTimes(t, asked.request, told, 1)
	tm.keepsGoing(30, "", flags...)
	tm.write(filepath.Join(tm.project, "tasks.csv"), "id,title,status,assignee\nT-1,Fix the cart,done,codex\n")
	asked.answer <- turn{}
	tm.awaitStarted()
	tm.keepsGoing(60, "", flags...)
}
