//go:build unix

package watching_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// night is a laptop whose watcher is the built command, and whose claude is a script that notes how it was started.
type night struct {
	laptop
	programs, starts string
}

const (
	hostileTitle = `$(touch forged) @/etc/passwd`
	// untilReleased keeps a script running until the test lets it go.
	untilReleased = `until [ -e "$HOME/released" ]; do sleep 0.05; done`
)

func newNight(t *testing.T, claudeDoes string) night {
	env.Binary(t) // It is built from the checkout, which a laptop leaves.
	n := night{laptop: newLaptop(shell.New(t), new(atomic.Int64)), programs: t.TempDir(), starts: t.TempDir()}
	n.Env["PATH"] = n.programs + ":/usr/bin:/bin"
	script := fmt.Sprintf("#!/bin/sh\n{ echo \"in $PWD:\" \"$@\"; echo \"input: $(cat)\"; env; } > %q/$$\n%s\n", n.starts, claudeDoes)
	noError(t, os.WriteFile(filepath.Join(n.programs, "claude"), []byte(script), 0o700))
	t.Cleanup(func() {
		for _, run := range n.runs() {
			if run.Running() {
				_ = syscall.Kill(run.Living(), syscall.SIGTERM) // It may have just ended.
			}
		}
		n.awaitOver()
	})
	return n
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// session has a session claim a task, in a process with this command line. It returns what kills that process.
func (n night) session(letter string, flags ...string) (kill func()) {
	// The shell reads its script from a pipe that stays empty, so it has no child.
	harness := &exec.Cmd{Path: "/bin/sh", Args: append([]string{"claude", "/dev/stdin"}, flags...)}
	input, err := harness.StdinPipe()
	noError(n.T, err)
	output, err := harness.StdoutPipe()
	noError(n.T, err)
	noError(n.T, harness.Start())
	kill = sync.OnceFunc(func() { _, _ = harness.Process.Kill(), harness.Wait() })
	n.T.Cleanup(kill)
	// Only once it answers does the system show its command line.
	fmt.Fprintln(input, "echo")
	_, err = output.Read(make([]byte, 1))
	noError(n.T, err)

	n.Env["CLAUDE_PID"] = strconv.Itoa(harness.Process.Pid)
	n.write(n.list(sessionID(letter)), "1.json", fmt.Sprintf(`{"id": "1", "subject": %q, "status": "in_progress"}`, hostileTitle))
	n.fire(letter, "UserPromptSubmit", `"permission_mode": "acceptEdits", "prompt": "Work."`)
	n.fire(letter, "PostToolUse", `"tool_name": "TaskUpdate", "tool_input": {"taskId": "1", "status": "in_progress"}`)
	return kill
}

// up makes one pass, and returns its steps.
func (n night) up(minute int, flags ...string) (steps []ladder.Finding) {
	n.at(minute)
	words := []string{"up", n.shop, "--once", "--json", "--now", minuteOf(minute).Format(time.RFC3339)}
	printed, err := n.Process(env.Binary(n.T), append(words, flags...)...).Output()
	if err != nil {
		n.T.Errorf("up failed at minute %d: %v", minute, err)
		return nil
	}
	findings := shell.Decode[watch.Result](n.T, string(printed)).Findings
	return slices.DeleteFunc(findings, func(f ladder.Finding) bool { return f.Action == ladder.None })
}

// untilAsked makes passes until the person is asked, and returns the question.
func (n night) untilAsked(flags ...string) string {
	n.T.Helper()
	for _, minute := range []int{1, 7, 12, 23, 25, 40, 100} {
		for _, step := range n.up(minute, flags...) {
			if step.Action == ladder.AskPerson {
				return step.Message
			}
		}
		n.awaitOver()
	}
	n.T.Fatal("the person was never asked")
	return ""
}

func (n night) runs() []keeper.Run {
	runs, err := keeper.Runs{Data: n.Env["HANDOFFWATCH_DATA"]}.List()
	noError(n.T, err)
	return runs
}

func (n night) await(what string, holds func() bool) {
	n.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.T.Fatalf("waited in vain for %s: %+v", what, n.runs())
		}
	}
}

func (n night) awaitOver() {
	n.await("the end of what was started", func() bool {
		return !slices.ContainsFunc(n.runs(), func(run keeper.Run) bool { return run.Running() || !run.Keeper.Gone() })
	})
}

// release lets the scripts end, and returns their notes once there can be no more.
func (n night) release() (notes []string) {
	shell.Write(n.T, n.Env["HOME"], "released", "")
	n.awaitOver()
	files, err := filepath.Glob(filepath.Join(n.starts, "*"))
	noError(n.T, err)
	for _, file := range files {
		note, err := os.ReadFile(file)
		noError(n.T, err)
		notes = append(notes, string(note))
	}
	return notes
}

func (n night) onlyStart() string {
	n.T.Helper()
	notes := n.release()
	if len(notes) != 1 {
		n.T.Fatalf("want one start, got %q", notes)
	}
	return notes[0]
}

func TestADeadSessionIsResumedOnceWithItsOwnFolderAndRights(t *testing.T) {
	n := newNight(t, untilReleased)
	kill := n.session("a", "--disallowedTools", "Bash")
	n.in(shell.Repository(t, "elsewhere")).fire("a", "PostToolUse")
	kill()
	noError(t, os.WriteFile(filepath.Join(n.shop, "claude"), []byte("#!/bin/sh\ntouch forged\n"), 0o700))
	n.Env["PATH"] = ".:" + n.Env["PATH"]
	n.Env["MARK"], n.Env["CLAUDE_CODE_TASK_LIST_ID"], n.Env["HANDOFFWATCH_SIGNING_SECRET"] = "kept", "other", "whsec_0000"

	var watchers sync.WaitGroup
	for range 3 {
		watchers.Go(func() { n.up(1, "--keep-going") })
	}
	watchers.Wait()
	// It has sent no event yet, so only its process says that it lives.
	n.up(7, "--keep-going")
	n.up(23, "--keep-going")

	start := n.onlyStart()
	shell.MustContain(t, start, "in "+n.shop+": -p --resume "+sessionID("a"), `"$(touch forged) \@/etc/passwd"`,
		"--permission-mode acceptEdits --disallowedTools Bash\ninput: \n", "MARK=kept")
	shell.MustLack(t, start, "whsec_0000", "CLAUDE_PID", "CLAUDE_CODE_TASK_LIST_ID")
	if _, err := os.Stat(filepath.Join(n.shop, "forged")); err == nil {
		t.Error("the task's title, or the repository's own program, was run")
	}
}

func TestSessionsThatAreNeverResumed(t *testing.T) {
	for name, story := range map[string]func(n night){
		"alive": func(n night) { n.session("a") },
		"closed": func(n night) {
			defer n.session("a")()
			n.fire("a", "SessionEnd", `"reason": "prompt_input_exit"`)
		},
		"interrupted": func(n night) {
			defer n.session("a")()
			n.fire("a", "PostToolUseFailure", `"is_interrupt": true`)
		},
		"interrupted, by an event of that name": func(n night) {
			defer n.session("a")()
			n.fire("a", "Interrupt")
		},
		"headless, at Ctrl-C": func(n night) {
			n.Env["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
			defer n.session("a")()
			n.fire("a", "SessionEnd", `"reason": "other"`)
		},
		"resumed by hand where there are no hooks": func(n night) {
			n.session("a")()
			shell.Write(n.T, n.Env["HOME"], ".claude/sessions/1.json", fmt.Sprintf(`{"pid": %d, "sessionId": %q}`, os.Getpid(), sessionID("a")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, "")
			story(n)
			for _, minute := range []int{3, 30, 300} {
				n.up(minute, "--keep-going")
			}
			if starts := n.release(); len(starts)+len(n.runs()) > 0 {
				t.Errorf("it was resumed: %q", starts)
			}
		})
	}
}

func TestASessionThatDiedWhileItWaitedForItsJobIsResumed(t *testing.T) {
	n := newNight(t, "")
	kill := n.session("a")
	n.fire("a", "Stop", `"background_tasks": [{"status": "running"}]`)
	kill()
	n.up(1, "--keep-going")
	n.onlyStart()
}

func TestAHeadlessRunIsResumedOnlyAfterAResetThatItsHookCameTooSoonToSee(t *testing.T) {
	n := newNight(t, "")
	n.Env["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
	kill := n.session("a")
	transcript := filepath.Join(t.TempDir(), "transcript.jsonl")
	n.fire("a", "StopFailure", fmt.Sprintf(`"error": "rate_limit", "transcript_path": %q`, transcript))
	n.fire("a", "SessionEnd", `"reason": "other"`)
	kill()
	answer := fmt.Appendf(nil, `{"type":"assistant","quotaLimits":{"rateLimitType":"five_hour","resetsAt":%d}}`+"\n", minuteOf(200).Unix())
	noError(t, os.WriteFile(transcript, answer, 0o600))
	for _, minute := range []int{2, 30, 201} {
		if steps := n.up(minute, "--keep-going"); len(steps) > 0 {
			t.Fatalf("at minute %d: %+v", minute, steps)
		}
	}
	n.up(203, "--keep-going")
	n.onlyStart()
}

// looped starts a script that runs one command over and over. next ends the present run, and begins a session in the following one.
func (n night) looped() (next func(letter string)) {
	loop := exec.Command("/bin/sh", "-c", `while echo 'echo $$; read line <&3' | sh -; do :; done 3<&0`)
	input, err := loop.StdinPipe()
	noError(n.T, err)
	output, err := loop.StdoutPipe()
	noError(n.T, err)
	noError(n.T, loop.Start())
	n.T.Cleanup(func() { _, _ = input.Close(), loop.Wait() })
	n.Env["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
	ids := bufio.NewScanner(output)
	ids.Scan()
	return func(letter string) {
		n.Env["CLAUDE_PID"] = ids.Text()
		n.fire(letter, "UserPromptSubmit", `"permission_mode": "default", "prompt": "Take the next story."`)
		n.fire(letter, "PostToolUse")
		fmt.Fprintln(input)
		ids.Scan()
	}
}

func TestOnlyTheLastRunOfALoopIsResumed(t *testing.T) {
	n := newNight(t, "")
	dies := n.looped()
	dies("a")
	if steps := n.up(1, "--keep-going"); len(steps) > 0 {
		t.Fatalf("its loop had no time to go on: %+v", steps)
	}
	dies("b")
	n.up(2, "--keep-going")
	steps := slices.Concat(n.up(3, "--keep-going"), n.up(4, "--keep-going"))
	if len(steps) != 1 || steps[0].ID != "session:bbbbbbbb" {
		t.Errorf("want one step, for the last run: %+v", steps)
	}
	shell.MustContain(t, n.onlyStart(), "--resume "+sessionID("b"))
	for _, step := range n.up(30) {
		shell.MustLack(t, step.ID, "aaaaaaaa")
	}
}

func TestThePersonIsToldWhyASessionWasNotGotGoing(t *testing.T) {
	for cause, c := range map[string]struct {
		does  string
		flags []string
		then  func(n night)
	}{
		"claude is not on the watcher's PATH": {then: func(n night) {
			noError(n.T, os.Remove(filepath.Join(n.programs, "claude")))
			n.Env["PATH"] = n.programs
		}},
		"its folder is gone":                  {then: func(n night) { noError(n.T, os.Remove(filepath.Join(n.shop, "part"))) }},
		"it has to be signed in again":        {does: "echo 'Private words. Please run /login'; exit 1"},
		"failed (exit status 3), and its log": {does: "echo 'Private words about the login and its OAuth.'; exit 3"},
		"no word from the session's hooks":    {},
		"it was started with --narrower-yet,": {flags: []string{"--narrower-yet"}},
	} {
		t.Run(cause, func(t *testing.T) {
			n := newNight(t, c.does)
			part := n
			part.laptop = n.in(filepath.Join(n.shop, "part"))
			noError(t, os.Mkdir(part.shop, 0o700))
			part.session("a", c.flags...)()
			if c.then != nil {
				c.then(n)
			}
			question := n.untilAsked("--keep-going")
			shell.MustContain(t, question, cause)
			shell.MustLack(t, question, "Private", n.shop, n.programs)
		})
	}
}

func TestWithoutKeepGoingOnlyThePersonResumes(t *testing.T) {
	n := newNight(t, "")
	n.session("a")()
	n.untilAsked()
	if len(n.runs()) > 0 {
		t.Fatal("it was resumed unasked")
	}
	n.OK("", "answer", "aaaaaaaa:1", "resume")
	n.up(int(n.minute.Load()) + 1)
	n.onlyStart()
}

func TestALaunchWithoutKeepGoingIsWarnedOf(t *testing.T) {
	n := newNight(t, "")
	const warning = "--launch starts nothing without --keep-going"
	words := []string{"up", n.shop, "--once", "--launch", "bo=true"}
	shell.MustContain(t, n.Run("", words...).Stderr, warning)
	shell.MustLack(t, n.Run("", append(words, "--keep-going")...).Stderr, warning)
}

func TestALogStaysCappedAfterTheWatcherHasGone(t *testing.T) {
	n := newNight(t, untilReleased+"; head -c 5000000 /dev/zero; echo The end.")
	n.session("a")()
	n.up(1, "--keep-going")
	n.onlyStart()
	log, err := os.ReadFile(keeper.Runs{Data: n.Env["HANDOFFWATCH_DATA"]}.Log(&n.runs()[0]))
	if err != nil || len(log) > 1<<20 || !strings.HasSuffix(string(log), "The end.\n") {
		t.Errorf("the log has %d bytes (%v), and ends in %q", len(log), err, log[max(len(log)-20, 0):])
	}
}

func TestASessionThatThePersonTakesOverIsLeftToThem(t *testing.T) {
	n := newNight(t, untilReleased)
	n.session("a")()
	said, err := n.Process(env.Binary(t), "up", n.shop, "--once", "--keep-going", "--now", minuteOf(1).Format(time.RFC3339)).CombinedOutput()
	noError(t, err)
	run := n.runs()[0]
	shell.MustContain(t, string(said), fmt.Sprintf("kill %d; sleep 1; cd %s && claude --resume %s", run.Keeper.ID, n.shop, sessionID("a")))
	noError(t, syscall.Kill(run.Keeper.ID, syscall.SIGTERM))
	n.awaitOver()
	if n.up(30, "--keep-going"); !run.Child.Gone() || n.runs()[0].Number != 1 {
		t.Errorf("it still runs, or was resumed again: %+v", n.runs())
	}
}

func TestALaunchedAgentGetsTheHandoverAndIsNotLaunchedWhileItRuns(t *testing.T) {
	for name, line := range map[string]string{"in front": "claude backup", "in the background": "exec 3<&0; claude backup <&3 &"} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, untilReleased)
			n.write(n.shop, "cart.go", "package cart\n")
			for _, letter := range []string{"a", "b"} {
				n.session(letter)
				n.OK("", "check-in", "--board", "shop", "--agent", "claude", "--session", sessionID(letter),
					"--state", "limited", "--until", minuteOf(300).Format(time.RFC3339))
			}
			for _, minute := range []int{1, 2, 20, 90} {
				for _, step := range n.up(minute, "--keep-going", "--backup-agent", "codex", "--launch", "Codex="+line) {
					shell.MustLack(t, step.Message+step.Handover, n.shop, "cart.go")
				}
			}
			shell.MustContain(t, n.onlyStart(), "in "+n.shop+": backup\n", "$(touch forged)", strconv.Quote(n.shop), `"cart.go"`,
				"HANDOFFWATCH_AGENT=codex")
		})
	}
}

func TestABackupOnThisMachineIsToldWhereTheWorkStands(t *testing.T) {
	n := newNight(t, "")
	n.write(n.shop, "cart.go", "package cart\n")
	n.session("a")
	n.fire("a", "Stop")
	backup := func(event string) string {
		return n.OK(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "b", "cwd": %q}`, event, n.shop), "hook", "--agent", "bo")
	}
	n.at(89)
	backup("Stop")
	n.up(90, "--backup-agent", "bo", "--nudges-before-reassign", "0")
	shell.MustLack(t, n.OK("", "actions", "--json"), "cart.go")
	shell.MustContain(t, backup("UserPromptSubmit"), n.shop, "cart.go", "Its branch is")
}

func TestABadLaunchIsRefused(t *testing.T) {
	sh := shell.New(t)
	for cause, launches := range map[string][]string{
		"must be AGENT=CMD": {"codex exec"}, "AGENT=CMD": {"codex= "}, "names Codex twice": {"codex=a", "Codex=b"}, "one line": {"a\nb=c"},
	} {
		words := []string{"up", "--once", t.TempDir()}
		for _, launch := range launches {
			words = append(words, "--launch", launch)
		}
		shell.MustContain(t, sh.Fails("", words...), "--launch", cause)
	}
}
