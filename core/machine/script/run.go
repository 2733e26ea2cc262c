package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"handoffwatch/core/text"
)

const (
	// lastWordsBytes is all that is kept of what a job prints.
	lastWordsBytes = 400
	// settle is how long a job's output may stay open after it has ended, before a child is taken to hold it.
	settle = 200 * time.Millisecond
)

// Job is a script that runs with nobody watching.
type Job struct {
	// Name is what errors call it. They never quote the Line, which may hold a token.
	Name         string
	Line, Folder string
	Timeout      time.Duration
	// Variables replace those of this process that have their names.
	Variables []string
}

// RunError says how a job failed.
type RunError struct {
	// What is safe to store and to send.
	What string
	// LastWords is the end of what it printed. That may hold a secret, so it is only for this machine's terminal.
	LastWords string
}

func (e *RunError) Error() string {
	if e.LastWords == "" {
		return e.What
	}
	return e.What + ": " + e.LastWords
}

// Run runs the job to its end. Of its standard error, and of its output if stdout is nil, only the last words are kept.
// A child that it leaves running, such as an agent that it restarts, is neither waited for nor ended.
func (j Job) Run(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()
	log, err := newTail()
	if err != nil {
		return fmt.Errorf("start %s: %w", j.Name, err)
	}
	command := Command(ctx, j.Line)
	command.Dir = j.Folder
	command.Env = append(command.Environ(), j.Variables...)
	command.Stdin = stdin
	command.Stdout = stdout
	command.Stderr = log.input
	if stdout == nil {
		command.Stdout = log.input
	}
	err = command.Run()
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	lastWords := log.close()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case timedOut:
		return &RunError{fmt.Sprintf("%s did not end within %s", j.Name, j.Timeout), lastWords}
	}
	return &RunError{fmt.Sprintf("%s failed (%v)", j.Name, err), lastWords}
}

// Output runs the job and returns what it printed. A job that prints more than limit bytes is ended.
func (j Job) Output(ctx context.Context, limit int) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := &capped{limit: limit, full: cancel}
	err := j.Run(ctx, nil, output)
	if len(output.data) > limit {
		return nil, fmt.Errorf("%s printed more than %d MiB", j.Name, limit>>20)
	}
	return output.data, err
}

// capped takes a job's output, and calls full when that passes the limit.
type capped struct {
	data  []byte
	limit int
	full  func()
}

func (c *capped) Write(data []byte) (int, error) {
	if len(c.data) > c.limit {
		c.full()
		return 0, io.ErrShortWrite
	}
	c.data = append(c.data, data...)
	return len(data), nil
}

// tail is a pipe that keeps the end of what is written to it.
type tail struct {
	input, output *os.File
	// drained is closed once nobody holds the input any more.
	drained chan struct{}
	mutex   sync.Mutex
	last    []byte
}

func newTail() (*tail, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	t := &tail{input: input, output: output, drained: make(chan struct{})}
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(t, output) // What cannot be read is left out.
	}()
	return t, nil
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.last = append(t.last, data[max(len(data)-lastWordsBytes, 0):]...)
	t.last = t.last[max(len(t.last)-lastWordsBytes, 0):]
	return len(data), nil
}

// close returns what was kept, on one line. A child that still holds the pipe would be killed by its first write after
// our own end, so a process that throws everything away takes the pipe over, and ends when that child does.
func (t *tail) close() string {
	_ = t.input.Close() // We wrote nothing to it.
	select {
	case <-t.drained:
	case <-time.After(settle):
	}
	t.mutex.Lock()
	lastWords := text.Line(strings.TrimSpace(string(t.last)))
	t.mutex.Unlock()
	select {
	case <-t.drained:
	default:
		sink := shell(context.Background(), discard)
		sink.Stdin = t.output
		if sink.Start() == nil {
			go func() { _ = sink.Wait() }() // Only to reap it.
		}
	}
	go func() { _ = t.output.Close() }() // It waits for a read under way.
	return lastWords
}
