// Package process tells a process from a later one with the same id, and says when it has gone.
package process

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// Process names one process for good. The zero value is one that is not known.
type Process struct {
	ID int `json:"id"`
	// Started is when it began, in the system's own terms. No change of the clock moves it.
	Started string `json:"started"`
	// Space says where the id means something. A container may share a data folder with its host, and has ids of its own.
	Space string `json:"space,omitzero"`
}

// status is what the system says of a living process.
type status struct {
	started, program string
	parent           int
}

// errGone says that there is no such process, or only its zombie.
var errGone = errors.New("no such process")

// Find returns the process with an id. One that has ended already has no start, and is Gone.
func Find(id int) Process {
	if id <= 0 {
		return Process{}
	}
	found, err := look(id)
	if err != nil && !errors.Is(err, errGone) {
		return Process{}
	}
	return Process{ID: id, Started: found.started, Space: space()}
}

// shells run a command for their caller, and end with it.
var shells = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "busybox", "cmd", "powershell", "pwsh"}

// Caller returns the process that ran this one, past any shells between the two, or the zero Process.
func Caller() Process {
	// An orphan is adopted by process 1, which says nothing of who ran it.
	for id, depth := os.Getppid(), 0; id > 1 && depth < 8; depth++ {
		found, err := look(id)
		if err != nil {
			break
		}
		if !slices.Contains(shells, strings.TrimSuffix(strings.ToLower(found.program), ".exe")) {
			return Process{ID: id, Started: found.started, Space: space()}
		}
		id = found.parent
	}
	return Process{}
}

// Gone reports whether the process is known to have ended. Where that cannot be told, it has not.
func (p Process) Gone() bool {
	if p.ID <= 0 || p.Space != space() {
		return false
	}
	found, err := look(p.ID)
	return errors.Is(err, errGone) || err == nil && found.started != p.Started
}

// Words returns a living process's command line, or nil if that cannot be read.
func (p Process) Words() []string {
	if p.Started == "" {
		return nil
	}
	return commandLine(p.ID)
}
