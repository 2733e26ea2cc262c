package hooking

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// settingsCommand makes a command that edits the settings of the harness that it names.
func settingsCommand(cmd *cobra.Command, run func(h *harness.Harness, project string) error) *cobra.Command {
	dir := cmd.Flags().String("dir", ".", "The project's folder `DIR`")
	cmd.Args = frame.Words(1, 1)
	cmd.ValidArgs = harness.Names()
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		h, err := harness.Named(words[0])
		if err != nil {
			return err
		}
		info, err := os.Stat(*dir)
		if err != nil || !info.IsDir() {
			return fmt.Errorf("--dir: there is no folder %s", *dir)
		}
		return run(h, *dir)
	}
	return cmd
}

func installCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install claude|codex|gemini",
		Short: "Add the hooks to a project's settings for a harness",
		Long: `Add the hooks to a project's settings for a harness, and keep all else there.
The hooks use the store or deployment that this command is given. No key is
written: with --url, set HANDOFFWATCH_KEY where the agent runs.
Without --agent, the agent is named after its harness, or by its key with --url.`,
	}
	who := addIdentityFlags(cmd)
	verify := cmd.Flags().Bool("verify", false, "Also verify each task that the agent calls complete (Claude Code only)")
	return settingsCommand(cmd, func(h *harness.Harness, project string) error {
		if *verify && h != harness.Claude {
			return fmt.Errorf("%s: %s has no event for a completed task", s.Origin("verify"), h.Title)
		}
		who.board = cmp.Or(who.board, frame.BoardOf(project))
		if !s.Remote() {
			who.agent = cmp.Or(who.agent, h.Name)
		}
		install, err := describeInstall(s, *who)
		if err != nil {
			return err
		}
		install.Verify = *verify
		result, err := editSettings(s, h, project, install)
		if err != nil {
			return err
		}
		return s.Print(result, func() { sayInstalled(s, h, *who, result) })
	})
}

func uninstallCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall claude|codex|gemini", Short: "Take the hooks out of a project's settings"}
	return settingsCommand(cmd, func(h *harness.Harness, project string) error {
		result, err := editSettings(s, h, project, harness.Install{})
		if err != nil {
			return err
		}
		return s.Print(result, func() {
			if result.Changed {
				s.Out.Say("Removed the hooks from %s.", result.File)
			} else {
				s.Out.Say("There are no hooks of Handoff Watch in %s.", result.File)
			}
		})
	})
}

func sayInstalled(s *frame.Session, h *harness.Harness, who identity, result edit) {
	if result.Changed {
		s.Out.Say("Added the hooks to %s. %s", result.File, h.Advice)
	} else {
		s.Out.Say("The hooks are already in %s.", result.File)
	}
	s.Out.Say("%s checks in as %s on the board %s.", h.Title, cmp.Or(who.agent, "its key's agent"), who.board)
	if s.Remote() {
		s.Out.Say("Set %s where it runs: no key was written.", frame.KeyVariable)
		return
	}
	s.Out.Say("To watch the board, and nudge it for tasks that name nobody, run this in the project:")
	s.Out.Line("  handoffwatch up --board %s --default-holder %s", harness.Quote(who.board), harness.Quote(who.agent))
}

// describeInstall checks now what a hook could only complain of where nobody looks.
func describeInstall(s *frame.Session, who identity) (install harness.Install, err error) {
	for flag, name := range map[string]string{"agent": who.agent, "board": who.board} {
		if name != strings.TrimSpace(text.Line(name)) || len([]rune(name)) > frame.MaxName {
			return install, fmt.Errorf("%s: must be one line of at most %d characters, with no space around it", s.Origin(flag), frame.MaxName)
		}
	}
	store, err := s.StoreFlags()
	if err != nil {
		return install, err
	}
	install.Shared = append([]string{"--board", who.board}, store...)
	if who.agent != "" {
		install.Agent = []string{"--agent", who.agent}
	}
	install.Program, err = program()
	return install, err
}

// program is this command's bare name if PATH finds it, so that the settings work for the whole team. Otherwise it is its path.
func program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, _ := exec.LookPath("handoffwatch") // If any of these fails, the two are not the same file.
	found, _ := os.Stat(onPath)
	running, _ := os.Stat(self)
	if os.SameFile(found, running) {
		return "handoffwatch", nil
	}
	return filepath.ToSlash(self), nil
}

// edit is the result of an install or an uninstall.
type edit struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
}

func editSettings(s *frame.Session, h *harness.Harness, project string, install harness.Install) (edit, error) {
	result := edit{File: filepath.Join(project, filepath.FromSlash(h.SettingsFile))}
	before, err := s.ReadInput(result.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	after, err := h.Edit(before, install)
	if err != nil {
		return result, fmt.Errorf("%s %w. It was left as it is", result.File, err)
	}
	result.Changed = !bytes.Equal(before, after)
	if !result.Changed {
		return result, nil
	}
	return result, replaceFile(result.File, after)
}

// replaceFile writes by a rename, so that a full disk or a running harness never meets half a file. It keeps a link and the mode.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	fresh, err := os.CreateTemp(filepath.Dir(path), ".handoffwatch-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(fresh.Name()) }() // After the rename there is nothing to remove.
	_, err = fresh.Write(data)
	if err := errors.Join(err, fresh.Chmod(mode), fresh.Sync(), fresh.Close()); err != nil {
		return err
	}
	return os.Rename(fresh.Name(), path)
}
