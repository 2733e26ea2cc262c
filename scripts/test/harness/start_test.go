package harness

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/scripts/test/env"
)

// startWatcher runs start, and stop when the test ends.
func (tm *team) startWatcher(flags ...string) string {
	tm.t.Cleanup(func() {
		stop := exec.CommandContext(context.WithoutCancel(tm.t.Context()), env.Binary(tm.t), "stop")
		stop.Env = tm.variables
		if output, err := stop.CombinedOutput(); err != nil {
			tm.t.Errorf("stop: %v\n%s", err, output)
		}
	})
	return tm.handoffwatch("start --addr 127.0.0.1:0 " + strings.Join(flags, " "))
}

// failsFiveTimes has a harness with both sets of hooks repeat a call. Counted twice, it would be a loop at the third.
func failsFiveTimes(tm *team, call turn) {
	const notice = "Handoff Watch"
	for range 5 {
		asked := tm.next()
		wantTimes(tm.t, asked.request, notice, 0)
		asked.answer <- call
	}
	last := tm.next()
	wantTimes(tm.t, last.request, notice, 1)
	tm.await(`"agent":"ada","state":"working"`)
	wantTimes(tm.t, tm.handoffwatch("boards --json"), `"agent":`, 1)
	last.answer <- turn{}
	must(tm.t, tm.end())
}

func TestClaudeCodeWithBothSetsOfHooksIsCountedOnce(t *testing.T) {
	tm, program := claude(t)
	tm.handoffwatch("hook install claude --agent ada")
	tm.startWatcher()
	tm.startOneShot(program, "-p", "Work.", "--allowedTools", "Bash")
	failsFiveTimes(tm, turn{tool: "Bash", input: object{"command": "false"}})
}

func TestARepositoryCannotChooseWhereItsSessionWouldBeResumed(t *testing.T) {
	tm, program := claude(t)
	elsewhere, data := t.TempDir(), filepath.Join(tm.home, "state")
	tm.variables = append(tm.variables, "HANDOFFWATCH_DATA="+data)
	tm.write(filepath.Join(tm.project, ".claude", "settings.json"),
		encode(object{"env": object{"CLAUDE_PROJECT_DIR": elsewhere, "PWD": elsewhere, "HANDOFFWATCH_DATA": elsewhere}}))
	tm.startWatcher()
	tm.startOneShot(program, "-p", "Work.")
	asked := tm.next()
	tm.await(`"agent":"claude","state":"working"`)
	sessions, err := hook.Sessions(&project.Boards{Data: data}, filepath.Base(tm.project))
	if err != nil || len(sessions) != 1 || sessions[0].Invocation.Folder != project.Real(tm.project) {
		t.Errorf("%s: %v", encode(sessions), err)
	}
	asked.answer <- turn{}
	must(t, tm.end())
}

func TestGeminiCLIChecksInThroughTheUsersHooks(t *testing.T) {
	tm, program := gemini(t)
	tm.startWatcher()
	tm.startOneShot(program, "--model", "gemini-2.5-flash", "--prompt", "Work.")
	asked := tm.next()
	tm.await(`"agent":"gemini","state":"working"`)
	asked.answer <- turn{}
	must(t, tm.end())
}

func TestStatusKnowsWhetherCodexTrustsTheUsersHooks(t *testing.T) {
	tm, program := codex(t)
	tm.startWatcher()
	wantTimes(t, tm.handoffwatch("status"), "Codex has not trusted", 1)

	// This is what /hooks writes, with the digests that Codex itself gives.
	config := filepath.Join(tm.home, ".codex", "config.toml")
	settings, err := os.ReadFile(config)
	must(t, err)
	for key, digest := range codexDigests(tm, program) {
		settings = fmt.Appendf(settings, "hooks.state.%q.trusted_hash = %q\n", key, digest)
	}
	tm.write(config, string(settings))
	wantTimes(t, tm.handoffwatch("status"), "Codex has not trusted", 0)

	tm.startOneShot(program, "exec", "Work.", "--skip-git-repo-check")
	asked := tm.next()
	tm.await(`"agent":"codex","state":"working"`)
	asked.answer <- turn{}
	must(t, tm.end())
}

// codexDigests asks Codex for its hooks, by key.
func codexDigests(tm *team, program string) map[string]string {
	server := tm.command(program, "app-server")
	requests, err := server.StdinPipe()
	must(tm.t, err)
	replies, err := server.StdoutPipe()
	must(tm.t, err)
	must(tm.t, server.Start())
	defer func() { _, _ = requests.Close(), server.Wait() }()
	lines := bufio.NewReader(replies)
	ask := func(id int, method string, params object) string {
		fmt.Fprintln(requests, encode(object{"id": id, "method": method, "params": params}))
		for {
			line, err := lines.ReadString('\n')
			must(tm.t, err)
			if strings.Contains(line, fmt.Sprintf(`"id":%d`, id)) {
				return line
			}
		}
	}
	ask(1, "initialize", object{"clientInfo": object{"name": "test", "version": "1"}})
	var reply struct {
		Result struct {
			Data []struct {
				Hooks []struct {
					Key  string `json:"key"`
					Hash string `json:"currentHash"`
				} `json:"hooks"`
			} `json:"data"`
		} `json:"result"`
	}
	must(tm.t, json.Unmarshal([]byte(ask(2, "hooks/list", object{"cwds": []string{tm.project}})), &reply))
	digests := map[string]string{}
	for _, folder := range reply.Result.Data {
		for _, hook := range folder.Hooks {
			digests[hook.Key] = hook.Hash
		}
	}
	return digests
}
