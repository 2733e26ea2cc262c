package script

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detach gives a command a hidden console of its own, so that it outlasts this one. Go passes on no handle but the standard three.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
