package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"handoffwatch/core/machine/project"
)

// Change is the result of an install or an uninstall.
type Change struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	// RemovedFrom is the team's file, if an earlier install was taken out of it.
	RemovedFrom string `json:"removed_from,omitzero"`
}

// Apply leaves exactly the hooks of install in a folder's settings. If either file is refused, neither is written.
func (h *Harness) Apply(folder string, in project.Project, install Install) (Change, error) {
	change := Change{File: filepath.Join(folder, filepath.FromSlash(h.SettingsFile))}
	own, err := h.edited(change.File, install)
	if err != nil {
		return change, err
	}
	var team []byte
	teamFile := filepath.Join(folder, filepath.FromSlash(h.TeamFile))
	if h.TeamFile != "" && project.Real(teamFile) != project.Real(change.File) {
		if team, err = h.edited(teamFile, Install{}); err != nil {
			return change, err
		}
	}
	// Claude Code has git ignore its local file only when it makes that file itself.
	if h.TeamFile != "" && install.Program != "" {
		if err := in.Exclude(h.SettingsFile); err != nil {
			return change, fmt.Errorf("keeping %s out of git: %w", h.SettingsFile, err)
		}
	}
	change.Changed = own != nil || team != nil
	// The new hooks come first, so that a failure in between leaves the agent with two sets and not with none.
	if own != nil {
		err = project.ReplaceFile(change.File, own)
	}
	if team != nil && err == nil {
		change.RemovedFrom = teamFile
		err = project.ReplaceFile(teamFile, team)
	}
	return change, err
}

// edited returns what Edit makes of a file, or nil if that changes nothing.
func (h *Harness) edited(file string, install Install) ([]byte, error) {
	before, err := ReadSettings(file)
	if err != nil {
		return nil, err
	}
	// In the home folder, a project's settings are the user's own.
	if h.StartedFor(before) != "" {
		return nil, fmt.Errorf("%s has the hooks of handoffwatch start, which serve every project. It was left as it is", file)
	}
	after, err := h.Edit(before, install)
	if err != nil {
		return nil, fmt.Errorf("%s %w. It was left as it is", file, err)
	}
	if bytes.Equal(before, after) {
		return nil, nil
	}
	return after, nil
}

// Superseded reports whether a hook, run with these words, is the main checkout's in a session that has an install of its own.
// Claude Code runs both in a worktree, so one agent would take another's messages.
func (h *Harness) Superseded(words []string, getenv func(string) string) bool {
	began := getenv(h.ProjectVariable)
	if h.TeamFile == "" || began == "" {
		return false
	}
	in := project.Of(began, "")
	if in.Folder == in.Root {
		return false
	}
	var ending string
	for _, word := range words {
		ending += " " + Quote(word)
	}
	isThis := func(hook handler) bool { return hook.Command == programOf(hook.Command)+ending }
	own := h.installedIn(in.Folder)
	return len(own) > 0 && !slices.ContainsFunc(own, isThis) && slices.ContainsFunc(h.installedIn(in.Root), isThis)
}

// installedIn lists our hooks in a folder's settings. A file that cannot be read has none, for the harness too.
func (h *Harness) installedIn(folder string) (hooks []handler) {
	content, _ := ReadSettings(filepath.Join(folder, h.SettingsFile))
	for _, ofEvent := range h.hooksIn(content) {
		hooks = append(hooks, ofEvent...)
	}
	return hooks
}

// Program is this command's bare name if PATH finds it, so that the settings work for the whole team. Otherwise it is its path.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this program: %w", err)
	}
	onPath, _ := exec.LookPath("handoffwatch") // If any of these fails, the two are not the same file.
	found, _ := os.Stat(onPath)
	running, _ := os.Stat(self)
	if os.SameFile(found, running) {
		return "handoffwatch", nil
	}
	return filepath.ToSlash(self), nil
}
