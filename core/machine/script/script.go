// Package script runs a line of the system's shell, as the user wrote it, or a program.
package script

import (
	"context"
	"os/exec"
	"time"
)

// Command prepares a script. If ctx ends while it runs, its children are killed with it.
func Command(ctx context.Context, text string) *exec.Cmd {
	return withChildren(shell(ctx, text))
}

// Program is Command for a program and its arguments, which no shell reads.
func Program(ctx context.Context, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...) //nolint:gosec // The caller names the program.
	command.SysProcAttr = ownGroup()
	return withChildren(command)
}

func withChildren(command *exec.Cmd) *exec.Cmd {
	command.Cancel = func() error { return KillAll(command.Process) }
	command.WaitDelay = time.Second // A background child may hold the pipes open for ever.
	return command
}
