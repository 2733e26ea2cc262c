package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// nextOf waits for a request that holds these words. The agents that ask meanwhile end their turns.
func (tm *team) nextOf(words ...string) exchange {
	for {
		asked := tm.next()
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(asked.request, word) }) {
			return asked
		}
		asked.answer <- turn{}
	}
}

func TestATeammatesTaskIsVerifiedOnlyWhenItIsCalledDone(t *testing.T) {
	tm, program := claude(t)
	tm.write(filepath.Join(tm.project, ".handoffwatch.json"), `{"suites": [{"name": "u", "run": "false", "format": "exit-status"}]}`)
	const commit = "git add . && git -c user.name=a -c user.email=a@example.test commit -m work"
	must(t, tm.command("sh", "-c", "git init && "+commit+" && touch a.go && "+commit).Run())
	tm.handoffwatch("hook install claude --verify")
	tm.write(filepath.Join(tm.home, ".claude", "settings.json"), `{"hooks": {"TaskCompleted": [{"hooks": [
		{"type": "command", "command": "cat >> $HOME/completed"}]}]}}`)
	tm.variables = append(tm.variables, "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
	startTerminal(tm, program, "--teammate-mode in-process Lead.")

	const lead, teammate = `"name":"AskUserQuestion"`, "Agent Teammate Communication"
	tm.nextOf(lead).answer <- turn{tool: "TaskCreate", input: object{"subject": "Fix the login", "description": "It fails."}}
	tm.nextOf(lead).answer <- turn{tool: "Agent", input: object{"name": "ada", "description": "Fix", "prompt": "Take task 1."}}
	tm.nextOf(teammate).answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "owner": "ada", "status": "in_progress"}}
	tm.nextOf(teammate).answer <- turn{}

	told := tm.nextOf(lead, "idle_notification")
	events, err := os.ReadFile(filepath.Join(tm.home, "completed"))
	must(t, err)
	if !strings.Contains(string(events), `"teammate_name":"ada"`) {
		t.Fatalf("going idle fired no TaskCompleted: %s", events)
	}
	wantTimes(t, tm.handoffwatch("audit --json"), `"manifests":0`, 1)

	told.answer <- turn{tool: "SendMessage", input: object{"to": "ada", "summary": "Finish", "message": "Finish it."}}
	tm.nextOf(teammate, "Finish it.").answer <- turn{tool: "TaskUpdate", input: object{"taskId": "1", "status": "completed"}}
	wantTimes(t, tm.nextOf(teammate).request, "new_failure", 1)
	wantTimes(t, tm.handoffwatch("audit --json"), `"manifests":1`, 1)
}
