package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
	// ahead is how far the watcher's clock is put forward.
	ahead   time.Duration
	pressed []env.Button
}

// startWithPhone runs start --phone, and subscribes to the topic that it shows.
func startWithPhone(tm *team) *pocket {
	p := &pocket{Ntfy: env.StartNtfy(tm.t), tm: tm}
	p.flags = "--phone --phone-server " + p.URL
	p.topic = regexp.MustCompile(`http://\S+/hw-\w+`).FindString(tm.startWatcher(p.flags))
	wantSome(tm.t, p.Await(p.topic, 1).Message, "This is a test")
	return p
}

// press taps a button of the question about a command.
func (p *pocket) press(command, label string) {
	p.tm.awaitRecord(`"command":"` + command + `","since"`)
	wantSome(p.tm.t, p.pressNext(label), "\n"+command+"\n")
}

// pressNext taps a button of the next question, and returns its text.
// That is sent after 10 minutes, so the watcher is started with a later clock.
func (p *pocket) pressNext(label string) string {
	p.tm.awaitState("needs_person")
	var moved time.Time
	for deadline := time.Now().Add(2 * patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		// If it was that watcher which first heard of the prompt, its clock must move once more.
		if time.Since(moved) > 20*time.Second {
			p.ahead += 11 * time.Minute
			p.tm.handoffwatch("start --addr 127.0.0.1:0 " + p.flags + " --now " + time.Now().Add(p.ahead).UTC().Format(time.RFC3339))
			moved = time.Now()
		}
		for _, question := range p.Read(p.topic) {
			i := slices.IndexFunc(question.Buttons, func(b env.Button) bool { return b.Label == label && !slices.Contains(p.pressed, b) })
			if i >= 0 {
				wantTimes(p.tm.t, question.Labels(), "Allow, Deny", 1)
				p.pressed = append(p.pressed, question.Buttons[i])
				p.Press(question.Buttons[i])
				return question.Message
			}
		}
	}
	p.tm.t.Fatalf("no question with %s came: %+v", label, p.Read(p.topic))
	return ""
}

// awaitRequests waits until so many hooks wait for a decision.
func (tm *team) awaitRequests(count int) {
	tm.t.Helper()
	var record []byte
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		files, err := filepath.Glob(filepath.Join(tm.home, ".local/state/handoffwatch/hooks/*.json"))
		must(tm.t, err)
		for _, file := range files {
			// It may be replaced just now.
			if record, _ = os.ReadFile(file); strings.Count(string(record), `"request":`) == count {
				return
			}
		}
	}
	tm.t.Fatalf("there were never %d requests in %s", count, record)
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

// Claude Code runs the reads of one answer side by side. Two ask at once, and the third ends while their dialogs are open.
func TestEachOfSeveralPromptsAtOnceIsAnsweredFromThePhone(t *testing.T) {
	tm, program := claudeOfUser(t)
	phone := startWithPhone(tm)
	read := func(folder, name string) turn {
		tm.write(filepath.Join(folder, name), "Text of "+name)
		return turn{tool: "Read", input: object{"file_path": filepath.Join(folder, name)}}
	}
	reads := read(t.TempDir(), "a")
	reads.beside = []turn{read(t.TempDir(), "b"), read(tm.project, "c")}
	startTerminal(tm, program, "Work.")
	tm.next().answer <- reads
	tm.awaitDialog()
	for left := 2; left > 0; left-- {
		tm.awaitRequests(left)
		wantSome(t, phone.pressNext("Allow"), "\nRead\nfile_path: ")
	}
	afterwards := tm.next().request
	for _, name := range []string{"a", "b", "c"} {
		wantSome(t, afterwards, "Text of "+name)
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
