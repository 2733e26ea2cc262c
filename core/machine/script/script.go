// Package script runs a line of the system's shell, as the user wrote it.
package script

import (
	"context"
	"os/exec"
	"time"
)

// Command prepares a script. If ctx ends while it runs, its children are killed with it.
func Command(ctx context.Context, text string) *exec.Cmd {
	command := shell(ctx, text)
	command.Cancel = func() error { return KillAll(command.Process) }
	command.WaitDelay = time.Second // A background child may hold the pipes open for ever.
	return command
}
