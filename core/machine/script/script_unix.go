//go:build unix

package script

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// shell makes a command that runs in a process group of its own, so that KillAll reaches its children.
func shell(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", "-c", script)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command
}

// KillAll ends a script and its children.
func KillAll(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }

// discard is a script that reads its input to the end.
const discard = "exec cat"
