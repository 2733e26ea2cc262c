package harness

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"handoffwatch/core/machine/keeper"
)

// onPath lets the watcher find a harness by its name, and returns the program.
func (tm *team) onPath(name, program string) string {
	must(tm.t, os.Symlink(program, filepath.Join(tm.programs, name)))
	return program
}

// started lists what the team's watchers have resumed or launched, the latest first.
func (tm *team) started() []keeper.Run {
	runs, err := keeper.Runs{Data: filepath.Join(tm.home, ".local", "state", "handoffwatch")}.List()
	must(tm.t, err)
	return runs
}

// awaitStarted waits until all of that has ended, keepers too.
func (tm *team) awaitStarted() {
	tm.t.Helper()
	lives := func(run keeper.Run) bool { return run.Running() || run.Keeper.Lives() }
	for deadline := time.Now().Add(patience); slices.ContainsFunc(tm.started(), lives); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tm.t.Fatalf("what the watcher started has not ended: %+v", tm.started())
		}
	}
}

// endStarted ends all of that. A keeper takes its agent's whole group of processes with it.
func (tm *team) endStarted() {
	for _, run := range tm.started() {
		if found, err := os.FindProcess(run.Keeper.ID); err == nil && run.Keeper.ID > 0 && !run.Keeper.Gone() {
			_ = found.Signal(syscall.SIGTERM) // It may have just ended.
		}
	}
	tm.awaitStarted()
	if tm.t.Failed() {
		logs, _ := filepath.Glob(filepath.Join(tm.home, ".local", "state", "handoffwatch", "runs", "*.log")) // The pattern is sound.
		for _, log := range logs {
			content, _ := os.ReadFile(log) // It only helps to find the fault.
			tm.t.Logf("an agent that the watcher started printed:\n%s", content)
		}
	}
}
