//go:build unix

package script

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach gives a command a session of its own, and none of the files that this process was left by its parent.
// A harness that has passed a pipe to its hook would wait for as long as the command held that.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	open, _ := os.ReadDir("/dev/fd") // Linux and macOS both have it.
	for _, file := range open {
		if number, _ := strconv.Atoi(file.Name()); number > 2 {
			syscall.CloseOnExec(number)
		}
	}
}
