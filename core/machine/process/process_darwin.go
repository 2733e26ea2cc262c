package process

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of sys/proc.h.
const zombie = 5

func look(id int) (status, error) {
	if errors.Is(unix.Kill(id, 0), unix.ESRCH) { // Signal 0 only asks.
		return status{}, errGone
	}
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return status{}, err
	}
	if info.Proc.P_stat == zombie {
		return status{}, errGone
	}
	return status{
		started: fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec),
		program: unix.ByteSliceToString(info.Proc.P_comm[:]),
		parent:  int(info.Eproc.Ppid),
	}, nil
}

// space has no host name, since a Mac changes that with its network.
func space() string { return "darwin" }

// commandLine reads the count of the words, the program's path, padding, and then the words. The variables follow those.
func commandLine(id int) []string {
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", id)
	if err != nil || len(raw) < countSize {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))]
}
