// Package harness knows the hooks of the programs that run coding agents: their events, replies and settings files.
// What is particular to a harness is in the files of its name.
package harness

import (
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/machine/project"
)

// Harness is one program that runs an agent.
type Harness struct {
	Name, Title string
	// SettingsFile is where a project keeps its hooks, relative to the project's folder.
	SettingsFile string
	// TeamFile, if there is one, is the harness's tracked settings file. SettingsFile is then for one checkout, and kept out of git.
	TeamFile string
	// KeptPrefix begins the names of the variables that always reach a hook, if the harness may strip others.
	KeptPrefix string
	// ProjectVariable names the project's folder in a hook's environment.
	ProjectVariable string
	// Advice is what the user still has to do after an install.
	Advice string

	// timeout is a hook's time limit, in the harness's own unit.
	timeout int
	// comments says that the harness reads a settings file that has comments.
	comments bool
	events   []eventKind
	// read adds to an event what only this harness says, or says in its own way.
	read func(event *Event, sent object, getenv func(string) string)
	// look, if the harness has it, finds out what a session does between two events.
	look func(at Whereabouts, session string) Sighting
	// limit, if the harness has it, reads from a transcript which limit was hit.
	limit   func(transcript string) Failure
	flags   flagTable
	revival revival
	user    userSettings
}

// eventKind is one of the harness's events that has a hook.
type eventKind struct {
	name    string
	kind    Kind
	carrier carrier
	// waits says that a background hook starts too.
	waits bool
	// decides says that so does the hook which waits for the person's decision.
	decides bool
	// recent says that an install of an earlier release lacks the hook.
	recent bool
}

type carrier int

const (
	none carrier = iota
	// asContext adds the message to the agent's next request.
	asContext
	// asBlock refuses the end of the turn, with the message as the reason.
	asBlock
)

var all = []*Harness{Claude, codex, gemini}

// Names lists the harnesses.
func Names() (names []string) {
	for _, h := range all {
		names = append(names, h.Name)
	}
	return names
}

// Named finds a harness.
func Named(name string) (*Harness, error) {
	i := slices.Index(Names(), strings.ToLower(name))
	if i < 0 {
		return nil, fmt.Errorf("the harness must be one of %s", strings.Join(Names(), ", "))
	}
	return all[i], nil
}

// Variable reads one of our variables, or else the copy of it that a harness does not strip, such as GEMINI_CLI_HANDOFFWATCH_KEY.
func Variable(getenv func(string) string, name string) string {
	value := getenv(name)
	for _, h := range all {
		if value == "" && h.KeptPrefix != "" {
			value = getenv(h.KeptPrefix + name)
		}
	}
	return value
}

// PlainName is a variable's name, less the prefix of such a copy.
func PlainName(name string) string {
	for _, h := range all {
		name = strings.TrimPrefix(name, h.KeptPrefix)
	}
	return name
}

// SessionFolder is the folder that says in which project an agent works: its working directory, or where the session
// began if it has only moved down from there. What lies below may be a submodule, or in no repository at all.
func (h *Harness) SessionFolder(workingDirectory string, getenv func(string) string) string {
	began := getenv(h.ProjectVariable)
	if began != "" && (workingDirectory == "" || project.Within(project.Real(workingDirectory), project.Real(began))) {
		return began
	}
	return workingDirectory
}
