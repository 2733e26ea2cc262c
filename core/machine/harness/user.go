package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/text"
)

// UserFlag marks a hook as one of the user's own settings. Its value is the data folder, which no project's variables can then change.
const UserFlag = "user"

// userSettings is what start and status need to know of a harness.
type userSettings struct {
	// file is where a user's own hooks go.
	file func(getenv func(string) string) string
	// obstacle says why the harness would not run the hooks of a settings file, or of a file read after it. It may return "".
	obstacle func(file string, ours map[string][]handler) string
	// inSession is a variable that the harness sets for its children, and ofSession matches all that are about one session.
	inSession, ofSession string
	// variableFiles are those of a project that set variables for its sessions.
	variableFiles []string
}

func homeOf(getenv func(string) string) string { return cmp.Or(getenv("HOME"), getenv("USERPROFILE")) }

// UserFile is where a user's own hooks go, or "" if there is no home folder.
func (h *Harness) UserFile(getenv func(string) string) string {
	if file := h.user.file(getenv); filepath.IsAbs(file) {
		return file
	}
	return ""
}

// Found lists the harnesses that have a folder in the user's home, or a program on PATH.
func Found(getenv func(string) string) []*Harness {
	return slices.DeleteFunc(slices.Clone(all), func(h *Harness) bool {
		file := h.UserFile(getenv)
		_, noFolder := os.Stat(filepath.Dir(file))
		_, noProgram := exec.LookPath(h.Name)
		return file == "" || errors.Is(noFolder, fs.ErrNotExist) && noProgram != nil
	})
}

// ReadSettings returns nil for a settings file that is not there. One that is empty is not nil.
func ReadSettings(file string) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(file); err == nil {
			return nil, fmt.Errorf("%s is a link to %s, which is not there", file, target)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", file)
	case info.Size() > maxSettings:
		return nil, fmt.Errorf("%s is larger than %d MiB", file, maxSettings>>20)
	}
	return os.ReadFile(file)
}

const maxSettings = 4 << 20

// hooksIn returns our hooks in the content of a settings file, by event. One that cannot be read has none, for the harness too.
func (h *Harness) hooksIn(content []byte) map[string][]handler {
	source, _ := text.Decode(content)
	if !bytes.Contains(source, []byte(" hook")) && !bytes.Contains(source, []byte(" --hook")) {
		return nil
	}
	root, _ := hujson.Parse(bytes.Clone(source))
	return h.removeOurs(&root)
}

// flagIn returns a flag's value in the first of some hooks that has it, or "".
func flagIn(hooks map[string][]handler, flag string) string {
	for _, ofEvent := range hooks {
		for _, hook := range ofEvent {
			words := commandWords().FindAllString(hook.Command, -1)
			if i := slices.Index(words, "--"+flag); i >= 0 && i+1 < len(words) {
				return unquote(words[i+1])
			}
		}
	}
	return ""
}

var (
	commandWords = text.Pattern(shellWord)
	quotedPart   = text.Pattern(`'([^']*)'|\\(')`)
)

func unquote(word string) string { return quotedPart().ReplaceAllString(word, "$1$2") }

// StartedFor returns the data folder of the hooks that start has put in a settings file, or "" if it has none.
func (h *Harness) StartedFor(content []byte) string { return flagIn(h.hooksIn(content), UserFlag) }

// ProjectNames returns the agent and the board that a project's own hooks name, if it has any that do.
func (h *Harness) ProjectNames(in project.Project) (agent, board string) {
	for _, folder := range in.Folders() {
		content, _ := ReadSettings(filepath.Join(folder, h.SettingsFile)) // The harness runs no hook of such a file.
		if hooks := h.hooksIn(content); len(hooks) > 0 {
			return flagIn(hooks, "agent"), flagIn(hooks, "board")
		}
	}
	return "", ""
}

// Problem says why the hooks of an install would not run from the user's own settings. It is "" if they would.
func (h *Harness) Problem(file string, install Install) string {
	content, err := ReadSettings(file)
	if err != nil {
		return err.Error()
	}
	wanted, err := h.Edit(content, install)
	switch {
	case err != nil:
		return fmt.Sprintf("%s %v", file, err)
	case !bytes.Equal(wanted, content):
		return file + " lacks some of the hooks. Run handoffwatch start again"
	}
	return h.user.obstacle(file, h.hooksIn(content))
}

// ProblemsIn says which of a project's settings turn the user's hooks off.
func (h *Harness) ProblemsIn(in project.Project) (problems []string) {
	for _, folder := range in.Folders() {
		for _, name := range []string{h.TeamFile, h.SettingsFile} {
			if name == "" {
				continue
			}
			if problem := h.user.obstacle(filepath.Join(folder, name), nil); problem != "" {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// settingsIn reads a settings file, which may have comments. It is nil if that cannot be done.
func settingsIn(file string) object {
	content, _ := ReadSettings(file)
	source, _ := text.Decode(content)
	plain, _ := hujson.Standardize(source)
	return parse(plain)
}

// OfSession reports whether a variable is one that a harness sets for one session.
func OfSession(name string) bool {
	return slices.ContainsFunc(all, func(h *Harness) bool {
		return name == h.ProjectVariable || name == h.user.inSession || text.Pattern(h.user.ofSession)().MatchString(name)
	})
}

// ProjectVariable finds a variable that a project's file has set, in a process that a session has started there.
func ProjectVariable(in project.Project, getenv func(string) string) (file, name string) {
	for _, h := range all {
		if getenv(h.user.inSession) == "" {
			continue
		}
		for _, folder := range in.Folders() {
			for _, relative := range h.user.variableFiles {
				file = filepath.Join(folder, relative)
				names := variablesIn(file)
				i := slices.IndexFunc(names, func(name string) bool { return getenv(name) != "" && !OfSession(name) })
				if i >= 0 && folder != project.Real(homeOf(getenv)) {
					return file, names[i]
				}
			}
		}
	}
	return "", ""
}

var assignment = text.Pattern(`(?m)^\s*(?:export\s+)?(\w+)\s*[=:]`)

// variablesIn lists the names in the "env" of a JSON file, or those that any other file assigns to.
func variablesIn(file string) (names []string) {
	if strings.HasSuffix(file, ".json") {
		for name := range settingsIn(file).object("env") {
			names = append(names, name)
		}
		return names
	}
	content, _ := ReadSettings(file) // The harness has not read it either.
	for _, match := range assignment().FindAllSubmatch(content, -1) {
		names = append(names, string(match[1]))
	}
	return names
}
