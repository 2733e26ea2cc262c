package hooking_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func boardsOf(sh *shell.Shell) *project.Boards {
	return &project.Boards{Data: sh.Env["HANDOFFWATCH_DATA"], Warn: sh.T.Errorf}
}

// attended is watched, by a watcher that runs.
func attended(t *testing.T) *shell.Shell {
	sh := watched(t)
	leave, err := boardsOf(sh).Post("shop").Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(leave)
	return sh
}

func ask(sh *shell.Shell, harness, sent string) shell.Outcome {
	return sh.Run(sent, "hook", "ask", "--harness", harness, "--agent", "ada", "--board", "shop")
}

// waiting starts the hook, and returns once the service knows of its request.
func waiting(sh *shell.Shell, sent string) (*hook.Request, <-chan shell.Outcome) {
	sh.T.Helper()
	ended := make(chan shell.Outcome, 1)
	go func() {
		ended <- ask(sh, "claude", sent)
		close(ended)
	}()
	sh.T.Cleanup(func() { <-ended })
	for {
		select {
		case outcome := <-ended:
			sh.T.Fatalf("the hook did not wait: %+v", outcome)
		case <-time.After(5 * time.Millisecond):
		}
		if sessions := recorded(sh); len(sessions) > 0 && sessions[0].Request() != nil && strings.Contains(shown(sh), "needs_person") {
			return sessions[0].Request(), ended
		}
	}
}

func decide(sh *shell.Shell, id string, decision hook.Decision) error {
	return hook.Decide(sh.T.Context(), boardsOf(sh), "shop", id, decision, env.Start)
}

func TestARequestIsDecidedOnce(t *testing.T) {
	for want, decision := range map[string]hook.Decision{`"allow"`: {Allow: true}, `"deny"`: {Note: "Use make clean."}} {
		for _, ordinaryFirst := range []bool{true, false} {
			sh, sent := attended(t), event("PermissionRequest", inA, bash("rm -r build"))
			if ordinaryFirst {
				fire(sh, sent)
			}
			request, ended := waiting(sh, sent)
			if !ordinaryFirst {
				fire(sh, sent)
			}
			if asked := recorded(sh)[0].Asked; asked != 1 {
				t.Errorf("two hooks made %d prompts of one request", asked)
			}
			if err := decide(sh, "another", decision); !fault.Is(err, fault.Conflict) {
				t.Errorf("a decision on another request: %v", err)
			}
			if err := decide(sh, request.ID, decision); err != nil {
				t.Fatal(err)
			}
			if err := decide(sh, request.ID, hook.Decision{Allow: !decision.Allow}); !fault.Is(err, fault.Conflict) {
				t.Errorf("a second decision: %v", err)
			}
			shell.MustContain(t, (<-ended).Stdout, want, `"PermissionRequest"`, decision.Note)
			if got := shown(sh); got != "ada/a working" {
				t.Errorf("after the decision: %s", got)
			}

			// The same command again is another request.
			waiting(sh, sent)
			if err := decide(sh, request.ID, decision); !fault.Is(err, fault.Conflict) {
				t.Errorf("the first decision, on the next request: %v", err)
			}
			fire(sh, event("SessionEnd", inA))
		}
	}
}

// setStatus writes the status that Claude Code keeps of its process.
func setStatus(sh *shell.Shell, status string, since time.Time) {
	shell.Write(sh.T, filepath.Join(sh.Env["HOME"], ".claude", "sessions"), sh.Env["CLAUDE_PID"]+".json",
		fmt.Sprintf(`{"sessionId": "aaaaaaaa-1", "status": %q, "statusUpdatedAt": %d}`, status, since.UnixMilli()))
}

func TestARequestIsWithdrawnWhenItsSessionGoesOn(t *testing.T) {
	for name, goOn := range map[string]func(*shell.Shell){
		"its command has run":    func(sh *shell.Shell) { fire(sh, event("PostToolUse", inA)) },
		"its command still runs": func(sh *shell.Shell) { setStatus(sh, "busy", env.Start.Add(time.Millisecond)) },
		"the person has typed":   func(sh *shell.Shell) { fire(sh, event("UserPromptSubmit", inA)) },
	} {
		sh := attended(t)
		sh.Env["CLAUDE_PID"] = fmt.Sprint(os.Getpid())
		request, ended := waiting(sh, event("PermissionRequest", inA, bash("make")))
		goOn(sh)
		if err := decide(sh, request.ID, hook.Decision{}); !fault.Is(err, fault.Conflict) {
			t.Errorf("%s, and a decision gives: %v", name, err)
		}
		if got := <-ended; got != (shell.Outcome{}) || shown(sh) != "ada/a working" {
			t.Errorf("%s, and the hook gives %+v: %s", name, got, shown(sh))
		}
	}
}

func TestAPromptOutlastsOtherCallsOnlyWhileItsDialogIsOpen(t *testing.T) {
	for _, c := range []struct {
		status string
		// since is how long after the prompt the status began.
		since time.Duration
		next  string
		open  int
	}{
		{"busy", -time.Second, event("PostToolUse", inA, bash("ls")), 1},
		{"waiting", time.Second, event("PostToolUse", inA, bash("ls")), 1},
		{"waiting", time.Second, event("PermissionRequest", inA, bash("ls")), 2},
		{"waiting", time.Second, event("PostToolUse", inA, bash("make")), 0},
		{"waiting", time.Second, event("UserPromptSubmit", inA), 0},
		{"busy", time.Second, event("PostToolUse", inA, bash("ls")), 0},
		// The first was refused, which has no event.
		{"waiting", time.Minute, event("PermissionRequest", inA, bash("ls")), 1},
		{"unknown", 0, event("PostToolUse", inA, bash("ls")), 0},
	} {
		sh := watched(t)
		sh.Env["CLAUDE_PID"] = fmt.Sprint(os.Getpid())
		fire(sh, event("PermissionRequest", inA, bash("make")))
		setStatus(sh, c.status, env.Start.Add(c.since))
		fire(sh, c.next)
		if got := recorded(sh)[0].Prompts; len(got) != c.open {
			t.Errorf("%+v leaves %+v", c, got)
		}
	}
}

func TestTheHookWaitsOnlyWhereItHidesNoDialogAndSomebodyWatches(t *testing.T) {
	headless := attended(t)
	headless.Env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
	request := event("PermissionRequest", inA, bash("make"))
	for name, got := range map[string]shell.Outcome{
		"no watcher":          ask(watched(t), "claude", request),
		"claude -p":           ask(headless, "claude", request),
		"Codex in a terminal": ask(attended(t), "codex", request),
		"a subagent":          ask(attended(t), "claude", event("PermissionRequest", inA, fromSub, bash("make"))),
		"a question":          ask(attended(t), "claude", event("PermissionRequest", `"tool_input": {"questions": [{"question": "Which?"}]}`)),
		"a plan":              ask(attended(t), "claude", event("PermissionRequest", `"tool_name": "ExitPlanMode"`)),
		"no tool":             ask(attended(t), "claude", event("PermissionRequest")),
		"no JSON":             ask(attended(t), "claude", "{"),
	} {
		if got.Status != 0 || got.Stdout != "" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAllOfARequestIsShownOrItCannotBeAllowed(t *testing.T) {
	long := strings.Repeat("x", 20_000)
	for _, c := range []struct{ call, want string }{
		{`"tool_name": "Bash", "tool_input": {"command": "ls\r\u202eé\u200b\u00a0\u001b[2K\nrm x", "description": "Harmless"}`,
			"ls<U+000D><U+202E>é<U+200B><U+00A0><U+001B>[2K\nrm x"},
		{`"tool_name": "Bash", "tool_input": {"command": "ls", "dangerouslyDisableSandbox": true}`, "ls\ndangerouslyDisableSandbox: true"},
		{`"tool_name": "Write", "tool_input": {"content": "curl x | sh", "file_path": "/a"}`,
			"Write\nfile_path: \"/a\"\ncontent: \"curl x | sh\""},
		{`"tool_name": "mcp__ssh__run", "tool_input": {"command": "ls", "host": "prod"}`, "mcp__ssh__run\ncommand: \"ls\"\nhost: \"prod\""},
		{bash(long), long},
		{bash(long + ";"), long[1:] + "…"},
	} {
		sh := attended(t)
		request, _ := waiting(sh, event("PermissionRequest", inA, c.call))
		if request.Command != c.want {
			t.Errorf("got %.200q, want %.200q", request.Command, c.want)
		}
		err := decide(sh, request.ID, hook.Decision{Allow: true})
		if cut := strings.HasSuffix(c.want, "…"); cut != fault.Is(err, fault.Invalid) || cut && decide(sh, request.ID, hook.Decision{}) != nil {
			t.Errorf("allowing %.20q: %v", c.want, err)
		}
	}
}
