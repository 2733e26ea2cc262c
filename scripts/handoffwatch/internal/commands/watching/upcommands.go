package watching

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"handoffwatch/core/machine/script"
	"handoffwatch/core/text"
	"handoffwatch/core/tracker"
)

// A step's wait for its turn and its run together stay under the delivery's lease of a minute.
const (
	stepWait    = 30 * time.Second
	stepTimeout = 20 * time.Second
)

// commandError says how a command failed, apart from its last words, which are only for the terminal.
type commandError struct{ what, lastWords string }

func (e *commandError) Error() string {
	if e.lastWords == "" {
		return e.what
	}
	return e.what + ": " + e.lastWords
}

// runCommand runs a script in a folder. Its standard error, and its output if stdout is nil, go to a file: a pipe would
// tie us to any child that it leaves running, such as an agent that it restarts.
func runCommand(ctx context.Context, name, line, folder string, timeout time.Duration, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	log, err := os.CreateTemp("", "handoffwatch-*.log")
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(log.Close(), os.Remove(log.Name())) }() // It is only a temporary file.
	command := script.Command(ctx, line)
	command.Dir = folder
	command.Stdin = stdin
	command.Stdout = log
	command.Stderr = log
	if stdout != nil {
		command.Stdout = stdout
	}
	err = command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	what := fmt.Sprintf("%s failed (%v)", name, err)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		what = fmt.Sprintf("%s did not end within %s", name, timeout)
	}
	return &commandError{what, tail(log)}
}

// tail returns the end of a log, on one line.
func tail(log *os.File) string {
	last := make([]byte, 400)
	size, _ := log.Seek(0, io.SeekEnd) // What cannot be read is left out.
	n, _ := log.ReadAt(last, max(size-int64(len(last)), 0))
	return text.Line(strings.TrimSpace(string(last[:n])))
}

// boardBuffer takes a command's output, and calls full when that passes the largest board.
type boardBuffer struct {
	data []byte
	full func()
}

func (b *boardBuffer) Write(data []byte) (int, error) {
	if len(b.data) > tracker.LocalMaxBytes {
		b.full()
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// commandOutput runs a command that prints a board.
func commandOutput(ctx context.Context, line, folder string, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := &boardBuffer{full: cancel}
	err := runCommand(ctx, "the source command", line, folder, timeout, nil, output)
	if len(output.data) > tracker.LocalMaxBytes {
		return nil, fmt.Errorf("the source command printed more than %d MiB", tracker.LocalMaxBytes>>20)
	}
	return output.data, err
}

// stepCommand is --on-step. Steps take turns, since a command that types into a terminal cannot run beside itself.
type stepCommand struct {
	line, folder string
	stderr       io.Writer
	turn         chan struct{}
}

func newStepCommand(line, folder string, stderr io.Writer) *stepCommand {
	return &stepCommand{line: line, folder: folder, stderr: stderr, turn: make(chan struct{}, 1)}
}

func (c *stepCommand) run(ctx context.Context, step []byte) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(stepWait):
		return errors.New("the --on-step command was busy with earlier steps")
	}
	input := io.MultiReader(bytes.NewReader(step), strings.NewReader("\n"))
	err := runCommand(ctx, "the --on-step command", c.line, c.folder, stepTimeout, input, nil)
	failed, ok := errors.AsType[*commandError](err)
	if !ok || failed.lastWords == "" {
		return err
	}
	// The error is stored with the delivery, so the command's own words are only printed.
	fmt.Fprintln(c.stderr, "warning:", failed)
	return errors.New(failed.what)
}
