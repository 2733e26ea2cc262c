package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/text"
)

// settle is how long a job has to fail at once, and how long its last output has to arrive.
const settle = 300 * time.Millisecond

// Keep is the whole life of a keeper. It reads its order, and writes a line to report when the job has failed or is under way.
// The end of ctx ends the job.
func Keep(ctx context.Context, orders io.Reader, report io.Writer) error {
	// The watcher may be gone before it hears. Ignoring the signal would pass that on to the job.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var o order
	if err := json.UnmarshalRead(orders, &o, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("reading what to run: %w", err)
	}
	note := func(change func(*Run)) error {
		return amend(context.WithoutCancel(ctx), o.Path, func(run *Run) error {
			change(run)
			return nil
		})
	}
	log := &cappedLog{path: o.Path + logEnding}
	child, drained, err := o.start(ctx, log)
	if err != nil {
		return note(func(run *Run) { run.Ended, run.Failure = true, err.Error() })
	}
	noted := note(func(run *Run) { run.Child = process.Find(child.Process.Pid) })
	time.AfterFunc(settle, func() { fmt.Fprintln(report) })

	_ = child.Wait() // Its state says how it ended.
	select {
	case <-drained:
	case <-time.After(settle):
	}
	err = note(func(run *Run) {
		run.Ended = true
		run.Stopped = run.Stopped || ctx.Err() != nil || wasAskedToEnd(child.ProcessState)
		run.Failure = o.failure(child.ProcessState, log.lastWords())
		if run.Stopped {
			run.Failure = "a person ended it, or took it over"
		}
	})
	// What it has left running would be killed by its next write, if nobody read that.
	select {
	case <-drained:
	case <-ctx.Done():
	}
	return errors.Join(noted, err)
}

func (j Job) name() string {
	if j.Line != "" {
		return "the command of --launch"
	}
	return j.Words[0]
}

// start begins the job. drained is closed when nothing can write to the log any more. Its error may leave the machine.
func (j Job) start(ctx context.Context, log io.Writer) (child *exec.Cmd, drained chan struct{}, err error) {
	if info, err := os.Stat(j.Folder); err != nil || !info.IsDir() {
		return nil, nil, errors.New("its folder is gone")
	}
	if project.Real(j.Folder) != j.Folder {
		return nil, nil, errors.New("its folder is now a link to another")
	}
	if j.Line != "" {
		child = script.Command(ctx, j.Line)
	} else {
		child = script.Program(ctx, j.Words)
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, nil, fmt.Errorf("its log could not be opened: %w", err)
	}
	defer func() { _ = input.Close() }() // The child has its own copy.
	child.Dir, child.Stdout, child.Stderr = j.Folder, input, input
	if j.Input != "" {
		child.Stdin = strings.NewReader(j.Input)
	}
	err = child.Start()
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, exec.ErrDot):
		return nil, nil, fmt.Errorf("%s is not on the watcher's PATH", j.name())
	case err != nil:
		return nil, nil, fmt.Errorf("%s could not be started: %w", j.name(), err)
	}
	drained = make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(log, output) // The log takes all that it is given.
	}()
	return child, drained, nil
}

// wasAskedToEnd tells a person's kill from a crash, or from the system's own when memory is short.
func wasAskedToEnd(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGTERM || status.Signal() == syscall.SIGINT)
}

// What a harness prints may quote anything, so it only chooses among sentences of our own.
var (
	signedOut = text.Pattern(`(?i)run /login|codex login|not (?:logged|signed) in|(?:log|sign) ?in again|401 unauthorized|token has expired|` +
		`failed to authenticate|authentication[_ ](?:failed|error)|(?:invalid|incorrect) api key|api key not valid|set an auth method`)
	forgotten = text.Pattern(`(?i)no (?:conversation|rollout|previous sessions?) found|invalid session identifier`)
)

// failure says how a job has ended, unless it ended well.
func (j Job) failure(state *os.ProcessState, lastWords []byte) string {
	const notFound = 127 // The shell's status for a program that it lacks.
	ended := fmt.Sprintf("%s failed (%s)", j.name(), state)
	switch {
	case state.Success():
		return ""
	case !state.Exited():
		return ended
	case state.ExitCode() == notFound:
		return ended + ": a program was not found"
	case signedOut().Match(lastWords):
		return ended + ": it has to be signed in again"
	case forgotten().Match(lastWords):
		return ended + ": it no longer has the conversation"
	default:
		return ended + ", and its log on the watcher's machine has its output"
	}
}
