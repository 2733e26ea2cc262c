package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The fields of /proc/ID/stat that are used, counted from the one after the program's name.
const (
	stateField   = 0
	parentField  = 1
	startedField = 19
)

func look(id int) (status, error) {
	// A /proc that is missing, or hides other users, has no file for a living process either. Signal 0 only asks.
	if errors.Is(syscall.Kill(id, 0), syscall.ESRCH) {
		return status{}, errGone
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	if err != nil {
		return status{}, err
	}
	// The name is in brackets, and may hold spaces and brackets itself.
	from, to := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[to+1:]))
	if from < 0 || to < from || len(fields) <= startedField {
		return status{}, fmt.Errorf("the status of process %d has an unknown form", id)
	}
	if state := fields[stateField]; state == "Z" || state == "X" {
		return status{}, errGone
	}
	// The start is counted from the boot, so it is unique only within one.
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return status{}, err
	}
	parent, err := strconv.Atoi(fields[parentField])
	started := strings.TrimSpace(string(boot)) + "+" + fields[startedField]
	return status{started: started, program: string(stat[from+1 : to]), parent: parent}, err
}

// space is the machine, since a home folder may be on a network, and the namespace of process ids in it.
func space() string {
	host, _ := os.Hostname() // What cannot be read is left out, for the hook and the watcher alike.
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return host + " " + namespace
}

func commandLine(id int) []string {
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
	if err != nil || len(line) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}

// Confined reports whether this process is known to be in a sandbox. Bubblewrap, Landlock and seccomp all need this bit set.
func Confined() bool {
	set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) // A kernel that lacks the bit has none of them.
	return set == 1
}
