// Package process tells a process from a later one with the same id, and says when it has gone.
package process

import (
	"errors"
	"os"
	"path/filepath"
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

func (s status) isShell() bool {
	return slices.Contains(shells, strings.TrimSuffix(strings.ToLower(s.program), ".exe"))
}

// Shell returns the outermost shell among a living process's nearest ancestors, or the zero Process.
// The inner ones may be subshells, which end with it. A script that was run by its own name is known by its command line.
func (p Process) Shell() (shell Process) {
	if p.Started == "" {
		return shell
	}
	found, err := look(p.ID)
	for depth := 0; err == nil && found.parent > 1 && depth < 8; depth++ {
		id := found.parent
		if found, err = look(id); err != nil {
			break
		}
		if words := commandLine(id); len(words) > 0 {
			found.program = strings.TrimPrefix(filepath.Base(words[0]), "-") // A login shell's name begins with a dash.
		}
		if found.isShell() {
			shell = Process{ID: id, Started: found.started, Space: space()}
		} else if found.program != "node" && found.program != "timeout" { // These only pass a command on.
			break
		}
	}
	return shell
}

// Lives reports whether the process is known, and not known to have ended.
func (p Process) Lives() bool { return p.ID > 0 && !p.Gone() }

// Caller returns the process that ran this one, past any shells between the two, or the zero Process.
func Caller() Process {
	// An orphan is adopted by process 1, which says nothing of who ran it.
	for id, depth := os.Getppid(), 0; id > 1 && depth < 8; depth++ {
		found, err := look(id)
		if err != nil {
			break
		}
		if !found.isShell() {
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
