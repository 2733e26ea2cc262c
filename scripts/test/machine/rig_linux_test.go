package machine

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"handoffwatch/core/machine/background"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/command"
)

// laptop is a user's machine, which has Claude Code's folder and none of this machine's variables.
type laptop struct {
	t                  *testing.T
	program, top, home string
	data, settings     string
	variables          []string
}

func newLaptop(t *testing.T) *laptop {
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	l := &laptop{t: t, top: top, program: filepath.Join(top, "own", "handoffwatch"), home: filepath.Join(top, "it's home")}
	l.data, l.settings = filepath.Join(l.home, ".local/state/handoffwatch"), filepath.Join(l.home, ".claude/settings.json")
	must(t, errors.Join(os.MkdirAll(filepath.Dir(l.settings), 0o700), os.Mkdir(filepath.Dir(l.program), 0o700)))
	l.install()
	// PATH has only the tools that a test needs, so that no harness of this machine is found.
	for _, tool := range []string{"sh", "git", "cat", "touch"} {
		path, err := exec.LookPath(tool)
		must(t, errors.Join(err, os.Symlink(path, filepath.Join(top, "own", tool))))
	}
	l.variables = []string{"HOME=" + l.home, "PATH=" + filepath.Dir(l.program), "TZ=UTC"}
	t.Cleanup(func() { l.run("stop") })
	return l
}

// install puts a new copy of the command in place, as a package manager does. Another process writes it, since a fork of this
// one could hold the file open, and it would then not run.
func (l *laptop) install() {
	must(l.t, exec.Command("cp", env.Binary(l.t), l.program+".new").Run())
	must(l.t, os.Rename(l.program+".new", l.program))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l *laptop) write(path, content string) {
	l.t.Helper()
	must(l.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)))
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// project makes a repository with a file for each pair of a name and a content.
func (l *laptop) project(name string, files ...string) string {
	folder := filepath.Join(l.top, name)
	l.write(filepath.Join(folder, ".git/HEAD"), "ref: refs/heads/main\n")
	for pair := range slices.Chunk(files, 2) {
		l.write(filepath.Join(folder, pair[0]), pair[1])
	}
	return folder
}

func (l *laptop) command(folder string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = folder, slices.Clone(l.variables)
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (l *laptop) finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		l.t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (l *laptop) run(words ...string) outcome {
	return l.finish(l.command(l.home, append([]string{l.program}, words...)...))
}

func (l *laptop) ok(words ...string) string {
	l.t.Helper()
	got := l.run(words...)
	if got.status != 0 {
		l.t.Fatalf("%v: %+v", words, got)
	}
	return got.stdout
}

func (l *laptop) start(flags ...string) string {
	l.t.Helper()
	return l.ok(append([]string{"start", "--addr", "127.0.0.1:0"}, flags...)...)
}

func (l *laptop) refuses(cause string, words ...string) {
	l.t.Helper()
	if got := l.run(words...); got.status != 2 || !strings.Contains(got.stderr, cause) {
		l.t.Fatalf("%v should be refused with %q: %+v", words, cause, got)
	}
}

type status struct {
	Running  bool   `json:"running"`
	PID      int    `json:"pid"`
	URL      string `json:"url"`
	Projects []struct {
		Folder   string `json:"folder"`
		Board    string `json:"board"`
		LastPass string `json:"last_pass"`
		PID      int    `json:"pid"`
	} `json:"projects"`
	NeedsPerson []any    `json:"needs_person"`
	Problems    []string `json:"problems"`
}

func (l *laptop) status() status {
	return command.Decode[status](l.t, []byte(l.run("status", "--json").stdout))
}

// watched lists the boards that have had a pass.
func (s status) watched() string {
	var boards []string
	for _, p := range s.Projects {
		if p.LastPass != "" {
			boards = append(boards, p.Board)
		}
	}
	return strings.Join(boards, " ")
}

// await ends before a watcher's second minute, so what it sees has not waited for one.
func (l *laptop) await(what string, done func() bool) {
	l.t.Helper()
	for end := time.Now().Add(50 * time.Second); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			l.t.Fatalf("never: %s\n%+v\n%s", what, l.status(), read(filepath.Join(l.data, "watcher.log")))
		}
	}
}

func (l *laptop) awaitStatus(what string, done func(status) bool) (last status) {
	l.t.Helper()
	l.await(what, func() bool {
		last = l.status()
		return done(last)
	})
	return last
}

func (l *laptop) awaitWatched(boards string) status {
	l.t.Helper()
	return l.awaitStatus("it watches "+boards, func(s status) bool { return s.Running && s.watched() == boards })
}

func (l *laptop) awaitProblem(part string) {
	l.t.Helper()
	l.awaitStatus("status says "+part, func(s status) bool { return strings.Contains(strings.Join(s.Problems, "\n"), part) })
}

// hook is the user's hook as Claude Code would run it at a prompt in a folder.
func (l *laptop) hook(folder string, variables ...string) *exec.Cmd {
	settings := command.Decode[struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string `json:"command"`
			} `json:"hooks"`
		} `json:"hooks"`
	}](l.t, []byte(read(l.settings)))
	cmd := l.command(folder, "/bin/sh", "-c", settings.Hooks["UserPromptSubmit"][0].Hooks[0].Command)
	cmd.Env = append(append(cmd.Env, "CLAUDE_PID="+strconv.Itoa(os.Getpid())), variables...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "UserPromptSubmit", "session_id": %q, "cwd": %q}`,
		filepath.Base(folder), folder))
	return cmd
}

// prompt runs the hook until a session has checked in. On a busy machine one may give up, as it must not keep the agent waiting.
func (l *laptop) prompt(folder string, variables ...string) {
	l.t.Helper()
	l.await("a hook checks in", func() bool { return l.finish(l.hook(folder, variables...)).stderr == "" })
}

// crash kills the watcher, and waits for its end.
func (l *laptop) crash() {
	must(l.t, syscall.Kill(l.status().PID, syscall.SIGKILL))
	l.await("the watcher is gone", func() bool { return !background.Home(l.data).Post().Held() })
}

// opens reports whether a link's key is let in.
func opens(t *testing.T, link string) bool {
	address, key, _ := strings.Cut(link, "/#key=")
	request, err := http.NewRequest(http.MethodPost, address+"/v1/boards", strings.NewReader("{}"))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}
