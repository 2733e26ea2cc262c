package script

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shell passes the script as written, since cmd does not undo the quoting that Go would add.
func shell(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "cmd")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + script + `"`}
	return command
}

// KillAll ends a process and its children. Once it has been waited for, its id may be another's, and is left alone.
func KillAll(process *os.Process) error {
	var err error
	if held := process.WithHandle(func(uintptr) {
		err = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(process.Pid)).Run()
	}); held != nil {
		return os.ErrProcessDone
	}
	return err
}

// discard is a script that reads its input to the end.
const discard = `find /c /v ""`

// KillFormat is how a person ends the process of an id, with its children.
const KillFormat = "taskkill /t /f /pid %d && "

// ownGroup is nothing, since KillAll finds a process's children here.
func ownGroup() *syscall.SysProcAttr { return nil }
