package watching_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

const stuckBead = `{"id": "bd-1", "title": "$(touch forged)", "status": "in_progress", "assignee": "ada", ` +
	`"updated_at": "2047-03-04T07:25:00Z"}`

// newProject makes the folder Shop with one file in it.
func newProject(t *testing.T, file, content string) string {
	project := filepath.Join(t.TempDir(), "Shop")
	writeFile(t, filepath.Join(project, file), content)
	return project
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func contentOf(project, file string) string {
	data, _ := os.ReadFile(filepath.Join(project, file))
	return string(data)
}

func TestUpFindsTheBoardAndNamesItAfterTheFolder(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", stuckBead)
	shell.MustContain(t, sh.OK("", "up", project, "--once"), "beads", "Board shop", "nudge 1")
	t.Chdir(project)
	shell.MustContain(t, sh.OK("", "up", ".beads/issues.jsonl", "--once"), "Board shop", "cooling down")
	shell.MustContain(t, sh.OK("", "up", "--once", "--board", "other", "--stall-minutes", "200"), "Board other: 1 ok")
	if got := sh.Run("", "up", "--once", "--check"); got.Status != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAStepCommandIsRetriedUntilItExitsZero(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", stuckBead)
	words := []string{"up", project, "--once", "--on-step", "test -e ready || { echo s3cret; exit 1; }; cat >> steps"}
	shell.MustContain(t, sh.Run("", words...).Stderr, "s3cret", "to be retried")
	shell.MustLack(t, sh.OK("", "actions", "--json"), "s3cret", "ready")
	writeFile(t, filepath.Join(project, "ready"), "")
	sh.At(5).OK("", words...)
	sh.At(10).OK("", words...)
	step := shell.Decode[map[string]any](t, contentOf(project, "steps"))
	if step["task_id"] != "bd-1" || step["board"] != "shop" || step["title"] != "$(touch forged)" {
		t.Errorf("got %v", step)
	}
	shell.MustContain(t, sh.OK("", "actions"), "delivered")
	if _, err := os.Stat(filepath.Join(project, "forged")); err == nil {
		t.Error("a title was run")
	}
}

func TestAFailedSourceCommandIsNoEmptyBoard(t *testing.T) {
	sh, project := shell.New(t), newProject(t, "list", stuckBead)
	once := func(command string, flags ...string) []string {
		return append([]string{"up", project, "--once", "--json", "--source-command", command}, flags...)
	}
	shell.MustContain(t, sh.OK("", once("cat list")...), `"action":"nudge"`)
	shell.MustContain(t, sh.Fails("", once("echo []; echo logged out >&2; exit 3")...), "exit status 3", "logged out")
	shell.MustContain(t, sh.Fails("", once("true")...), "is empty")
	shell.MustContain(t, sh.Fails("", once("echo []; sleep 60", "--source-timeout-seconds", "1")...), "did not end within 1s")
	shell.MustContain(t, sh.Fails("", once("yes")...), "more than 64 MiB")
	shell.MustContain(t, sh.OK("", once("cat list")...), `"why":"cooldown"`)
}

func TestUpRefusesABadStart(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", stuckBead)
	for cause, words := range map[string][]string{
		"beads":                       {t.TempDir(), "--once", "--check", "--json"},
		"no-such":                     {"no-such"},
		"--person-hours":              {project, "--person-hours", "9-5ish"},
		"--public-url":                {project, "--public-url", "example"},
		"--on-step: must not":         {project, "--on-step", ""},
		"a deployment runs no":        {project, "--on-step", "true", "--url", "https://watch.example"},
		"each name a board":           {project + "/.beads/issues.jsonl", "--source-command", "true"},
		"--source-timeout-seconds: m": {project, "--source-timeout-seconds", "0"},
	} {
		delete(sh.Env, "HANDOFFWATCH_NOW")
		shell.MustContain(t, sh.Fails("", append([]string{"up", "--addr", "127.0.0.1:0"}, words...)...), cause)
	}
}

// running is an up whose minutes the test turns.
type running struct {
	url, link string
	minutes   chan time.Time
	stop      func()
}

// startUp waits for the line that says where the page is.
func startUp(sh *shell.Shell, words ...string) *running {
	stdout, pipe := io.Pipe()
	up := launch(sh, pipe, words)
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	started := shell.Decode[map[string]string](sh.T, line)
	up.url, up.link = started["url"], started["link"]
	return up
}

// startQuietUp is for an up that serves no page.
func startQuietUp(sh *shell.Shell, words ...string) *running {
	stdout, pipe := io.Pipe()
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	return launch(sh, pipe, words)
}

func launch(sh *shell.Shell, pipe *io.PipeWriter, words []string) *running {
	t := sh.T
	up := &running{minutes: make(chan time.Time)}
	ctx, cancel := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() {
		words = append([]string{"up", "--addr", "127.0.0.1:0", "--json"}, words...)
		status <- sh.Start(ctx, frame.Process{Args: words, Stdout: pipe, Stderr: io.Discard, Minutes: up.minutes})
		_ = pipe.Close()
	}()
	up.stop = sync.OnceFunc(func() {
		cancel()
		if got := <-status; got != 0 {
			t.Errorf("up ended with status %d", got)
		}
	})
	t.Cleanup(up.stop)
	return up
}

// pass returns once at least this many whole passes have been made.
func (up *running) pass(count int) {
	for range count + 1 {
		up.minutes <- time.Time{}
	}
}

func TestTheLinkOpensTheBoardUntilUpEnds(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", stuckBead)
	up := startUp(sh, project, "--people", "ada", "--max-wait-minutes", "60", "--on-step", "cat > step")
	up.pass(1)
	browser := &shell.Shell{T: t, Env: map[string]string{"HANDOFFWATCH_URL": up.url}}
	shell.MustContain(t, browser.Fails("", "boards"), "key")
	browser.Env[frame.KeyVariable] = strings.TrimPrefix(up.link, up.url+"/#key=")
	shell.MustContain(t, browser.OK("", "boards"), "shop", "bd-1")

	question, _ := shell.Decode[map[string]any](t, contentOf(project, "step"))["answer_url"].(string)
	if !strings.HasPrefix(question, up.url+"/a/") {
		t.Fatalf("the answer link is %q", question)
	}
	reply, err := http.Get(question)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatal(reply, err)
	}
	reply.Body.Close()
	up.stop()
	shell.MustContain(t, sh.OK("", "keys", "list"), "no keys")
}

func TestThePersonHearsOnceOfEachOutage(t *testing.T) {
	sh, project := shell.New(t), newProject(t, "down", "")
	up := startUp(sh, project, "--source-command", "echo s3cret >&2; test ! -e down && echo []", "--on-step", "cat >> steps")
	for outage := 1; outage <= 2; outage++ {
		writeFile(t, filepath.Join(project, "down"), "")
		up.pass(5)
		steps := contentOf(project, "steps")
		if strings.Count(steps, `"why":"source_down"`) != outage || strings.Contains(steps, "s3cret") {
			t.Fatalf("in outage %d the person got:\n%s", outage, steps)
		}
		if err := os.Remove(filepath.Join(project, "down")); err != nil {
			t.Fatal(err)
		}
		up.pass(1)
	}
}

func TestUpWaitsForClaudeCodesFirstTask(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".claude/settings.json", "{}")
	up := startUp(sh, project, "--on-step", "cat >> steps")
	up.pass(4)
	if steps := contentOf(project, "steps"); steps != "" {
		t.Errorf("with no board yet: %s", steps)
	}
	writeFile(t, filepath.Join(sh.Env["HOME"], ".claude/tasks/Shop/1.json"), `{"id": "1", "subject": "Fix login", "status": "in_progress"}`)
	up.pass(1)
	shell.MustContain(t, sh.OK("", "boards"), "shop")
}
