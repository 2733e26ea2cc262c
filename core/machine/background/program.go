package background

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/script"
)

// Program is this command's path. A bare name would be looked up in each project's PATH.
// Where PATH finds it, that is the path: a package manager's link outlasts an upgrade, and the file behind it does not.
func Program() (string, error) {
	program, err := harness.Program()
	if err != nil || filepath.IsAbs(program) {
		return program, err
	}
	program, err = exec.LookPath(program)
	return filepath.ToSlash(program), err
}

// Variables are those of this process, less what belongs to the session or the project in which start was typed.
func Variables(in project.Project, getenv func(string) string) ([]string, error) {
	if file, name := harness.ProjectVariable(in, getenv); name != "" {
		return nil, fmt.Errorf("%s sets %s in this session, and the watcher of every project would keep that. "+
			"Run start in a terminal of your own", file, name)
	}
	ofPlace := append([]string{"PATH", "PWD", "OLDPWD", "COLUMNS", "BEADS_DIR", "BEADS_DB", "VIRTUAL_ENV"}, gitrepo.Locators...)
	kept := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
		return harness.OfSession(name) || slices.Contains(ofPlace, name)
	})
	home := project.Real(getenv("HOME"))
	path := slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(entry string) bool {
		return in.InGit() && !project.Within(home, in.Checkout) && project.Within(project.Real(entry), in.Checkout)
	})
	return append(kept, script.FixedPath(path)...), nil
}

// Upgrades tells when another binary has taken the place of a program.
type Upgrades struct {
	program string
	// known is the file that runs or has been tried, and latest the one that was there at the last look.
	known, latest os.FileInfo
}

// WatchProgram starts from the file that is there now.
func WatchProgram(program string) *Upgrades {
	info, _ := os.Stat(program) // Whatever comes in place of a missing file is new.
	return &Upgrades{program, info, info}
}

// Ready reports whether there is a new binary that runs. One that is still being written, or is broken, is not given way to.
func (u *Upgrades) Ready(ctx context.Context) bool {
	before := u.latest
	u.latest, _ = os.Stat(u.program) // It may be missing in the midst of an upgrade.
	if !same(u.latest, before) || same(u.latest, u.known) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	// A release from before there was a background watcher has no such command.
	if exec.CommandContext(ctx, u.program, Command, "--probe").Run() == nil { //nolint:gosec // It is the program that start was.
		return true
	}
	if ctx.Err() == nil {
		u.known = u.latest
	}
	return false
}

func same(a, b os.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
