package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/script"
)

// startLimit is how long a pass waits to hear from a keeper.
const startLimit = 10 * time.Second

// Job is what a keeper runs: the program of Words, or else a Line of the shell that the user wrote.
type Job struct {
	Words  []string `json:"words,omitzero"`
	Line   string   `json:"line,omitzero"`
	Folder string   `json:"folder"`
	// Input is all of its standard input.
	Input string `json:"input,omitzero"`
}

// order is what a keeper reads on its standard input.
type order struct {
	Job
	Path string `json:"path"`
}

// ErrStarted says that a run is under way, or that another watcher has begun one meanwhile.
var ErrStarted = errors.New("it has been started already")

// Starter starts keepers.
type Starter struct {
	Runs
	// Keeper is the command that calls Keep.
	Keeper []string
}

// Start runs a job in an environment, as the start that follows the one of run.Number.
// It returns the record once the job has failed, or has run for a moment.
func (s Starter) Start(ctx context.Context, run Run, job Job, environ []string) (Run, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	path := s.path(&run)
	keeper := exec.Command(s.Keeper[0], s.Keeper[1:]...) //nolint:gosec // It is this program.
	keeper.Dir, keeper.Env = s.folder(), environ
	script.Detach(keeper)
	var orders io.WriteCloser
	var report io.Reader
	err := amend(ctx, path, func(last *Run) (err error) {
		if last.Number != run.Number || last.Running() {
			return ErrStarted
		}
		*last = run
		last.Number++
		if orders, err = keeper.StdinPipe(); err != nil {
			return err
		}
		if report, err = keeper.StdoutPipe(); err != nil {
			return err
		}
		if keeper.Start() != nil {
			last.Ended, last.Failure = true, "the watcher could not start a process"
			return nil
		}
		last.Keeper = process.Find(keeper.Process.Pid)
		return nil
	})
	if keeper.Process == nil {
		return read(path), err
	}
	heard := make(chan struct{})
	go func() {
		// The keeper gets its order only once the record is on disk. With none, as when we are killed first, it starts nothing.
		if err == nil {
			_ = json.MarshalWrite(orders, order{job, path}, jsontext.AllowInvalidUTF8(true))
		}
		_ = orders.Close()
		_, _ = report.Read(make([]byte, 1))
		close(heard)
		_ = keeper.Wait() // Only to reap it: the record says how it went.
	}()
	select {
	case <-heard:
	case <-ctx.Done():
	}
	if err != nil {
		return run, fmt.Errorf("noting the start: %w", err)
	}
	return read(path), nil
}

// Stop ends a run's agent with its children, if it still runs.
func (r Runs) Stop(ctx context.Context, run *Run) error {
	return amend(ctx, r.path(run), func(last *Run) error {
		if last.Number != run.Number || last.Child.Started == "" || process.Find(last.Child.ID) != last.Child {
			return nil
		}
		child, err := os.FindProcess(last.Child.ID)
		if err != nil {
			return err
		}
		last.Stopped = true
		return script.KillAll(child)
	})
}

// Fail notes a try that failed with no keeper.
func (r Runs) Fail(ctx context.Context, run Run, failure string) error {
	return amend(ctx, r.path(&run), func(last *Run) error {
		if last.Running() {
			return ErrStarted
		}
		run.Number, run.Ended, run.Failure = last.Number+1, true, failure
		*last = run
		return nil
	})
}
