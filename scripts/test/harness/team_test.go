package harness

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"handoffwatch/scripts/test/env"
)

// patience ends a test whose harness has hung. Nothing waits this long when all is well.
const patience = 2 * time.Minute

// team is a project called shop, a home folder and a stand-in for the model, with one agent at work in it.
type team struct {
	t                    *testing.T
	home, project, model string
	// programs is the first folder of PATH.
	programs  string
	variables []string
	exchanges chan exchange
	// prompts is the harness's standard input, and ended takes the result of its process.
	prompts io.WriteCloser
	ended   chan error
	process *os.Process
}

func newTeam(t *testing.T) *team {
	tm := &team{t: t, home: t.TempDir(), project: filepath.Join(t.TempDir(), "shop"), exchanges: make(chan exchange)}
	must(t, os.Mkdir(tm.project, 0o700))
	tm.model = standIn(t, tm.exchanges)
	node, err := exec.LookPath("node")
	must(t, err)
	programs := t.TempDir()
	tm.programs = programs
	must(t, os.Symlink(node, filepath.Join(programs, "node")))
	must(t, os.Symlink(env.Binary(t), filepath.Join(programs, "handoffwatch")))
	tm.variables = []string{
		"HOME=" + tm.home, "TMPDIR=" + t.TempDir(), "PATH=" + programs + ":/usr/bin:/bin",
		"HTTPS_PROXY=" + tm.model, "HTTP_PROXY=" + tm.model, "NO_PROXY=127.0.0.1",
	}
	t.Cleanup(tm.endStarted)
	return tm
}

func (tm *team) command(program string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(tm.t.Context(), program, words...)
	cmd.Dir = tm.project
	cmd.Env = tm.variables
	// A harness that is asked to end runs its last hooks first, so none of them outlives the test's folders.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// handoffwatch runs the command in the project, on the default store of the team's home.
func (tm *team) handoffwatch(line string) string {
	tm.t.Helper()
	output, err := tm.command(env.Binary(tm.t), strings.Fields(line)...).CombinedOutput()
	if err != nil {
		tm.t.Fatalf("handoffwatch %s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (tm *team) write(path, content string) {
	must(tm.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tm.t, os.WriteFile(path, []byte(content), 0o600))
}

// watchEmptyBoard makes "boards" list the board, and so its agents.
func (tm *team) watchEmptyBoard() {
	tm.write(filepath.Join(tm.project, "tasks.csv"), "id,status\n")
	tm.handoffwatch("up --once")
}

func (tm *team) send(input string) {
	_, err := io.WriteString(tm.prompts, input)
	must(tm.t, err)
}

func (tm *team) startOneShot(program string, words ...string) {
	tm.start(program, words...)
	must(tm.t, tm.prompts.Close())
}

// start runs the harness until it exits or the test ends.
func (tm *team) start(program string, words ...string) {
	cmd := tm.command(program, words...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	var err error
	tm.prompts, err = cmd.StdinPipe()
	must(tm.t, err)
	must(tm.t, cmd.Start())
	tm.process = cmd.Process
	ended := make(chan error, 1)
	tm.ended = ended
	go func() {
		ended <- cmd.Wait()
		close(ended)
	}()
	tm.t.Cleanup(func() {
		err := <-ended
		if tm.t.Failed() {
			tm.t.Logf("the harness ended with %v, and printed:\n%s", err, &output)
		}
	})
}

// next waits for the agent's next request to the model.
func (tm *team) next() exchange {
	tm.t.Helper()
	select {
	case asked := <-tm.exchanges:
		return asked
	case err := <-tm.ended:
		tm.t.Fatalf("the harness ended with no further request: %v", err)
	case <-time.After(patience):
		tm.t.Fatal("the harness made no further request")
	}
	return exchange{}
}

// end waits for the harness to exit with no further request.
func (tm *team) end() error {
	tm.t.Helper()
	select {
	case <-tm.exchanges:
		tm.t.Fatal("the harness made one more request")
	case err := <-tm.ended:
		return err
	case <-time.After(patience):
		tm.t.Fatal("the harness did not end")
	}
	return nil
}

// awaitState polls until the agent is in a state.
func (tm *team) awaitState(state string) {
	tm.t.Helper()
	tm.await(`"state":"` + state + `"`)
}

// await polls until the list of boards matches a pattern. A real harness runs its hooks in its own time.
func (tm *team) await(pattern string) {
	tm.t.Helper()
	deadline := time.Now().Add(patience)
	for wanted := regexp.MustCompile(pattern); !wanted.MatchString(tm.handoffwatch("boards --json")); {
		if time.Now().After(deadline) {
			tm.t.Fatalf("there was never %s in:\n%s", pattern, tm.handoffwatch("boards --json"))
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func wantTimes(t *testing.T, text, part string, times int) {
	t.Helper()
	if got := strings.Count(text, part); got != times {
		around := regexp.MustCompile(`.{0,600}`+regexp.QuoteMeta(part)).FindAllString(text, -1)
		t.Fatalf("%q is there %d times, want %d: %s", part, got, times, cmp.Or(strings.Join(around, "\n\n"), text))
	}
}
