// Package hooking holds the commands that connect an agent's harness: the hook itself, and its installer.
package hooking

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/harness"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// A hook ends within 2 seconds. Its calls are cancelled first, which leaves time to record the failure and say its cause.
const (
	callLimit = 1400 * time.Millisecond
	hookLimit = 1750 * time.Millisecond
)

// Command builds "hook" and its subcommands.
func Command(s *frame.Session) *cobra.Command {
	cmd := frame.Group("hook", "Check in for a coding agent, and hand it its messages",
		installCommand(s), uninstallCommand(s), waitCommand(s))
	cmd.Long = `Read a harness's event on standard input, check in for the agent, and print the
messages that wait for it. Whatever goes wrong, it exits 0 within 2 seconds.
No prompt, tool input or tool output is sent. "hook install" sets it up.`
	cmd.Example = "  handoffwatch hook install claude --agent ada"
	who := addIdentityFlags(cmd)
	name := cmd.Flags().String("harness", harness.Claude.Name, "`NAME` of the harness: claude, codex or gemini")
	frame.Choices(cmd, "harness", harness.Names()...)
	s.Harmless(cmd, hookLimit)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if s.Interactive() {
			return cmd.Help()
		}
		h, err := harness.Named(*name)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), callLimit+s.Patience)
		defer cancel()
		return handleEvent(ctx, s, h, *who)
	}
	return cmd
}

func handleEvent(ctx context.Context, s *frame.Session, h *harness.Harness, who identity) error {
	event, err := h.ReadEvent(s.In)
	if err != nil || event.State == "" || h.Superseded(s.Args, s.Getenv) {
		return err
	}
	box, err := newInbox(ctx, s, who, h, event)
	if err != nil {
		return err
	}
	var handOver func(string) error
	if event.Carries() {
		handOver = func(message string) error { return s.Out.JSON(event.Reply(message)) }
	}
	return box.locked(ctx, func() error {
		if event.State != harness.Idle {
			box.memory.Waiter = "" // The agent is no longer idle, so the background hook can end.
		}
		return box.checkIn(ctx, event.State, event.Note, handOver)
	})
}

// identity says for whom a hook speaks.
type identity struct{ agent, board string }

func addIdentityFlags(cmd *cobra.Command) *identity {
	var who identity
	cmd.Flags().StringVar(&who.agent, "agent", "", "`NAME` of the agent, as the board spells it (default: the harness's name, or a bound key's agent)")
	cmd.Flags().StringVar(&who.board, "board", "", "`NAME` of the board (default: the project's, as for up)")
	return &who
}

func newInbox(ctx context.Context, s *frame.Session, who identity, h *harness.Harness, event harness.Event) (box *inbox, err error) {
	if !s.Remote() {
		who.agent = cmp.Or(who.agent, h.Name)
	}
	if who.board == "" {
		who.board, err = s.Boards().Of(ctx, s.Project(h.SessionFolder(event.Folder, s.Getenv)))
	}
	s.SpellAsFlags("agent", "board")
	return &inbox{session: s, identity: who, harness: h.Name}, err
}
