//go:build unix

package script

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// ownGroup has a command run in a process group of its own, so that KillAll reaches its children.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func shell(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", "-c", script)
	command.SysProcAttr = ownGroup()
	return command
}

// KillAll ends a script and its children.
func KillAll(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }

// discard is a script that reads its input to the end.
const discard = "exec cat"

// KillFormat is how a person ends the process of an id, and gives it the time to end its children.
const KillFormat = "kill %d; sleep 1; "
