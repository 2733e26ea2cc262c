package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoffwatch/scripts/test/env"
)

// claudeOfUser is claude, for a user who has run it before, so that start finds it.
func claudeOfUser(t *testing.T) (*team, string) {
	tm, program := claudeWith(t, "ANTHROPIC_API_KEY=dummy")
	tm.write(filepath.Join(tm.home, ".claude", "settings.json"), "{}")
	return tm, program
}

// pocket is the person's phone, on a real ntfy server.
type pocket struct {
	*env.Ntfy
	tm           *team
	flags, topic string
}

// startWithPhone runs start --phone, and subscribes to the topic that it shows.
func startWithPhone(tm *team) *pocket {
	p := &pocket{Ntfy: env.StartNtfy(tm.t), tm: tm}
	p.flags = "--phone --phone-server " + p.URL
	p.topic = regexp.MustCompile(`http://\S+/hw-\w+`).FindString(tm.startWatcher(p.flags))
	wantSome(tm.t, p.Await(p.topic, 1).Message, "This is a test")
	return p
}

// press taps a button of the question about a command. That is sent after 10 minutes, so the watcher is started again with a later clock.
func (p *pocket) press(command, label string) {
	t := p.tm.t
	p.tm.awaitRecord(`"command":"` + command + `","since"`)
	p.tm.awaitState("needs_person")
	p.tm.handoffwatch("start --addr 127.0.0.1:0 " + p.flags + " --now " + time.Now().Add(11*time.Minute).UTC().Format(time.RFC3339))
	// It may come before that start's test message, or after it.
	question := p.Await(p.topic, 2)
	if len(question.Buttons) == 0 {
		question = p.Await(p.topic, 3)
	}
	wantSome(t, question.Message, "\n"+command+"\n")
	wantTimes(t, question.Labels(), "Allow, Deny", 1)
	for _, button := range question.Buttons {
		if button.Label == label {
			p.Press(button)
		}
	}
}

func (tm *team) wantMade(file string, want bool) {
	tm.t.Helper()
	if _, err := os.Stat(filepath.Join(tm.project, file)); (err == nil) != want {
		tm.t.Fatalf("%s should be there: %t. It is: %v", file, want, err)
	}
}

// TestAPromptOfClaudeCodeIsAnsweredFromThePhone goes the whole way, from start to the tool's run.
func TestAPromptOfClaudeCodeIsAnsweredFromThePhone(t *testing.T) {
	for _, label := range []string{"Allow", "Deny"} {
		t.Run(label, func(t *testing.T) {
			tm, program := claudeOfUser(t)
			phone := startWithPhone(tm)
			startTerminal(tm, program, "Work.")
			tm.next().answer <- turn{tool: "Bash", input: object{"command": "touch done"}}
			tm.awaitFile(".claude/sessions/*.json", `"status":"waiting"`)
			phone.press("touch done", label)

			afterwards := tm.next().request
			tm.wantMade("done", label == "Allow")
			if told := strings.Contains(afterwards, "The person denied this request"); told != (label == "Deny") {
				t.Errorf("the agent was told of a refusal: %t", told)
			}
		})
	}
}

func TestAYesInTheTerminalWithdrawsTheRequest(t *testing.T) {
	tm, program := claudeOfUser(t)
	tm.startWatcher()
	startTerminal(tm, program, "Work.")
	tm.next().answer <- turn{tool: "Bash", input: object{"command": "touch begun; sleep 100"}}
	tm.awaitRecord(`"command":"touch begun; sleep 100","since"`)
	tm.awaitState("needs_person")
	tm.confirm()
	tm.awaitState("working")
	wantTimes(t, tm.handoffwatch("report --json"), `"needs_person":[]`, 1)
}

// Claude Code opens this dialog only once every hook has ended, so one that waited would hang the session.
func TestASubagentsDialogOpensWhileAWatcherRuns(t *testing.T) {
	tm, program := claudeOfUser(t)
	tm.startWatcher()
	startTerminal(tm, program, "Lead.")
	const lead = `"name":"AskUserQuestion"`
	tm.next().answer <- turn{tool: "Agent", input: object{"description": "Fix", "prompt": "Fix it."}}
	asked := tm.next()
	for strings.Contains(asked.request, lead) {
		asked = tm.next()
	}
	asked.answer <- turn{tool: "Bash", input: object{"command": "touch done"}}
	tm.awaitFile(".claude/sessions/*.json", `"status":"waiting"`)
}

func TestARequestOfHeadlessCodexIsAllowedFromThePhone(t *testing.T) {
	tm, program := codex(t)
	phone := startWithPhone(tm)
	tm.startOneShot(program, append(codexWords, "-c", `approval_policy="on-request"`)...)
	tm.next().answer <- turn{
		tool: "exec_command", input: object{"cmd": "touch done", "sandbox_permissions": "require_escalated", "justification": "It must."},
	}
	phone.press("touch done", "Allow")
	last := tm.next()
	tm.wantMade("done", true)
	last.answer <- turn{}
	must(t, tm.end())
}
