package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	crowdSessions, crowdTasks = 50, 2000
	// eventEvery is 20 events a second, from all sessions together.
	eventEvery = time.Second / 20
	// Each contender has crowdRounds turns, and makes passes for crowdTurn in each.
	crowdRounds, crowdTurn = 4, 3 * time.Second
)

// checkout is a project with a large board, and a data folder of its own.
type checkout struct {
	binary, folder, home string
	// events counts the hooks that have run, and failures those that failed.
	events, failures atomic.Int64
	firstFailure     atomic.Pointer[error]
}

// benchSessions times whole runs of `up --once`, in a checkout with no sessions and in one whose sessions' hooks keep firing.
func benchSessions(ctx context.Context, r *rig, out *report) error {
	binary, err := r.build(ctx, "./scripts/handoffwatch")
	if err != nil {
		return err
	}
	quiet, quietErr := r.newCheckout(ctx, binary)
	busy, busyErr := r.newCheckout(ctx, binary)
	if err := errors.Join(quietErr, busyErr); err != nil {
		return err
	}
	for range crowdSessions {
		busy.fire(ctx)
	}
	samples, err := inTurn(1, crowdRounds,
		func() (float64, error) { return quiet.medianPass(ctx) },
		func() (float64, error) {
			stop := busy.keepFiring(ctx)
			defer stop()
			return busy.medianPass(ctx)
		})
	if err != nil {
		return err
	}
	// A hook that did nothing would be silent too.
	boards, err := busy.run(ctx, nil, "boards", "--json")
	if shown := bytes.Count(boards, []byte(`"session"`)); err != nil || shown != crowdSessions {
		return errors.Join(err, fmt.Errorf("the board has %d sessions, not %d", shown, crowdSessions))
	}
	alone, beside, failures := samples[0].median(), samples[1].median(), busy.failures.Load()
	out.add(row{
		"A pass over 2,000 tasks beside 50 sessions", showTime(beside), showTime(alone) + " with none", beside / alone, target{atMost, 2, times},
	})
	failed := fmt.Sprintf("%d of %d", failures, busy.events.Load())
	out.add(row{"Their hooks that fail, at 20 a second", failed, "", float64(failures), target{atMost, 0, "%.0f"}})
	if first := busy.firstFailure.Load(); first != nil {
		out.note("The first hook that failed: %v", *first)
	}
	return nil
}

// newCheckout gives all tasks but the stalled ones to the sessions' agent, so that its sessions speak for each.
func (r *rig) newCheckout(ctx context.Context, binary string) (*checkout, error) {
	// It is outside our own checkout, whose project it would otherwise belong to. The store stays inside.
	folder, err := os.MkdirTemp("", "bench-shop-")
	if err != nil {
		return nil, err
	}
	r.atEnd(func() { _ = os.RemoveAll(folder) }) // Nothing in it is kept.
	home, err := r.newDir()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	tasks := team(crowdTasks, stalledEvery, now, now)
	for i := range tasks {
		if i%stalledEvery != 0 {
			tasks[i].Holder = "claude"
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "tasks.json"), encode(tasks), 0o600); err != nil {
		return nil, err
	}
	c := &checkout{binary: binary, folder: folder, home: home}
	_, err = c.pass(ctx)
	return c, err
}

// run returns a command's output and its standard error, together.
func (c *checkout) run(ctx context.Context, input []byte, words ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, c.binary, words...)
	cmd.Dir, cmd.Stdin = c.folder, bytes.NewReader(input)
	// This process stands for each session's harness.
	cmd.Env = []string{"HOME=" + c.home, "CLAUDE_PID=" + strconv.Itoa(os.Getpid())}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return output, fmt.Errorf("%s: %w: %.400s", words[0], err, output)
	}
	return output, nil
}

func (c *checkout) pass(ctx context.Context) (float64, error) {
	began := time.Now()
	output, err := c.run(ctx, nil, "up", "--once", "--json")
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	return milliseconds(took), contains(output, fmt.Sprintf(`"stalled":%d,`, crowdTasks/stalledEvery))
}

func (c *checkout) medianPass(ctx context.Context) (float64, error) {
	var passes sample
	for began := time.Now(); time.Since(began) < crowdTurn; {
		took, err := c.pass(ctx)
		if err != nil {
			return 0, err
		}
		passes = append(passes, took)
	}
	return passes.median(), nil
}

// fire runs the hook for the next session's next tool call.
func (c *checkout) fire(ctx context.Context) {
	number := c.events.Add(1)
	event := encode(object{
		"hook_event_name": "PostToolUse", "cwd": c.folder, "session_id": fmt.Sprintf("%08x-0000-4000-8000-000000000000", number%crowdSessions),
		"tool_name": "Bash", "tool_input": object{"command": fmt.Sprint("make part-", number)}, "tool_response": object{"stdout": "ok"},
	})
	output, err := c.run(ctx, event, "hook")
	// A hook exits 0 whatever happens, so its silence is what shows that it worked.
	if err == nil && len(output) > 0 {
		err = fmt.Errorf("it printed %q", output)
	}
	if err != nil {
		c.failures.Add(1)
		c.firstFailure.CompareAndSwap(nil, &err)
	}
}

// keepFiring starts hooks on time, however long each takes, until stop is called.
func (c *checkout) keepFiring(ctx context.Context) (stop func()) {
	var hooks sync.WaitGroup
	done := make(chan struct{})
	hooks.Go(func() {
		ticker := time.NewTicker(eventEvery)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				hooks.Go(func() { c.fire(ctx) })
			}
		}
	})
	return func() {
		close(done)
		hooks.Wait()
	}
}
