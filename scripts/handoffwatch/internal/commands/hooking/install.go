package hooking

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// settingsCommand makes a command that edits the settings of the harness that it names.
func settingsCommand(cmd *cobra.Command, run func(h *harness.Harness, folder string) error) *cobra.Command {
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
written: with --url, set HANDOFFWATCH_KEY where the agent runs, or for Gemini CLI
GEMINI_CLI_HANDOFFWATCH_KEY.`,
	}
	who := addIdentityFlags(cmd)
	verify := cmd.Flags().Bool("verify", false, "Also verify each task that the agent calls complete (Claude Code only)")
	return settingsCommand(cmd, func(h *harness.Harness, folder string) error {
		if *verify && h != harness.Claude {
			return fmt.Errorf("%s: %s has no event for a completed task", s.Origin("verify"), h.Title)
		}
		install, err := describeInstall(s, *who)
		if err != nil {
			return err
		}
		install.Verify = *verify
		change, err := h.Apply(folder, s.Project(folder), install)
		if err != nil {
			return err
		}
		board := who.board
		if board == "" {
			if board, err = s.Boards().Settle(cmd.Context(), s.Project(folder), boardfile.HasList); err != nil {
				return err
			}
		}
		return s.Print(change, func() { sayInstalled(s, h, *who, board, change) })
	})
}

func uninstallCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall claude|codex|gemini", Short: "Take the hooks out of a project's settings"}
	return settingsCommand(cmd, func(h *harness.Harness, folder string) error {
		change, err := h.Apply(folder, s.Project(folder), harness.Install{})
		if err != nil {
			return err
		}
		return s.Print(change, func() {
			if change.Changed {
				s.Out.Say("Removed the hooks from %s.", cmp.Or(change.RemovedFrom, change.File))
			} else {
				s.Out.Say("There are no hooks of Handoff Watch in %s.", change.File)
			}
		})
	})
}

func sayInstalled(s *frame.Session, h *harness.Harness, who identity, board string, change harness.Change) {
	if change.Changed {
		s.Out.Say("Added the hooks to %s. %s", change.File, h.Advice)
	} else {
		s.Out.Say("The hooks are already in %s.", change.File)
	}
	if change.RemovedFrom != "" {
		s.Out.Say("The earlier ones were taken out of %s: commit that.", change.RemovedFrom)
	}
	agent := cmp.Or(who.agent, h.Name)
	if s.Remote() && who.agent == "" {
		agent += ", or as the agent that its key is bound to,"
	}
	s.Out.Say("%s checks in as %s on the board %s.", h.Title, agent, board)
	for _, flag := range []string{"agent", "board"} {
		if s.Origin(flag) == frame.Variable(flag) {
			s.Out.Say("Set %s where it runs too: only a typed name is written.", h.KeptPrefix+frame.Variable(flag))
		}
	}
	if s.Remote() {
		s.Out.Say("Set %s where it runs: no key was written.", h.KeptPrefix+frame.KeyVariable)
		return
	}
	if background.Home(s.Boards().Data).Started() {
		s.Out.Say("The background watcher takes it up when a session checks in.")
		return
	}
	up := "handoffwatch up"
	if who.board != "" {
		up += " --board " + harness.Quote(who.board)
	}
	s.Out.Say("To watch its sessions and tasks, run this in the project:")
	s.Out.Line("  %s", up)
}

// describeInstall checks now what a hook could only complain of where nobody looks. Only names that were typed are
// written: a settings file may be shared, and the hook finds the others for itself.
func describeInstall(s *frame.Session, who identity) (install harness.Install, err error) {
	for flag, name := range map[string]string{"agent": who.agent, "board": who.board} {
		if name != strings.TrimSpace(text.Line(name)) || len([]rune(name)) > project.MaxName {
			return install, fmt.Errorf("%s: must be one line of at most %d characters, with no space around it", s.Origin(flag), project.MaxName)
		}
	}
	if install.Shared, err = s.StoreFlags(); err != nil {
		return install, err
	}
	if s.Typed("board") && who.board != "" {
		install.Shared = append([]string{"--board", who.board}, install.Shared...)
	}
	if s.Typed("agent") && who.agent != "" {
		install.Agent = []string{"--agent", who.agent}
	}
	install.Program, err = harness.Program()
	return install, err
}
