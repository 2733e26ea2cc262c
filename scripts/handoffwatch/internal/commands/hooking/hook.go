// Package hooking holds the commands that connect an agent's harness: the hook itself, and its installer.
package hooking

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// wake is the status at which Claude Code starts a turn, with the hook's standard error as the prompt.
const wake frame.Exit = 2

// Command builds "hook" and its subcommands.
func Command(s *frame.Session) *cobra.Command {
	cmd := frame.Group("hook", "Connect a coding agent: \"hook install claude\", codex or gemini",
		installCommand(s), uninstallCommand(s), waitCommand(s), askCommand(s))
	cmd.Long = `Read a harness's event on standard input, check in for the agent, and print the
messages that wait for it. Whatever goes wrong, it exits 0 within 2 seconds.
No prompt, tool input or tool output is sent. "hook install" sets it up.`
	cmd.Example = "  handoffwatch hook install claude --agent ada"
	r := newReceiver(s, cmd)
	name := addHarnessFlag(cmd)
	s.Harmless(cmd, hook.Limit)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if s.Interactive() {
			return cmd.Help()
		}
		h, err := harness.Named(*name)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), hook.CallLimit+s.Patience)
		defer cancel()
		defer func() {
			if err := r.reviveWatcher(); err != nil {
				s.Warn("%v", err)
			}
		}()
		event, err := r.read(h)
		if err != nil || event.Kind == harness.Nothing {
			return err
		}
		inbox, err := r.open(ctx, h, event)
		if inbox == nil {
			return err
		}
		return inbox.Handle(ctx, event, s.Out.JSON)
	}
	return cmd
}

func waitCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait in the background for a message, and wake Claude Code with it",
		Long: `Claude Code runs this in the background when a turn ends. It checks in until a
message comes, prints that on standard error and exits 2, which wakes the session.
It exits 0 once the session works again, and whatever goes wrong. At a permission
prompt it only waits to report that the person has answered.`,
		Args: frame.Words(0, 0),
	}
	r := newReceiver(s, cmd)
	headless := cmd.Flags().Bool("wake-headless", false, "Also wait in a headless session. A one-shot claude -p would then hang.")
	s.Harmless(cmd, harness.LongestWait)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		event, err := r.read(harness.Claude)
		if err != nil || event.Kind == harness.Nothing || event.Headless && !*headless {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		inbox, err := r.open(ctx, harness.Claude, event)
		if inbox == nil {
			return err
		}
		go r.keepWatcher(ctx)
		woken, err := inbox.Wait(ctx, event, hook.Waiter{
			PollLimit: hook.CallLimit + s.Patience,
			Wake: func(message string) error {
				for line := range strings.SplitSeq(message, "\n") {
					s.Err.Line("%s", line)
				}
				return s.Err.Failure()
			},
		})
		if woken {
			return wake
		}
		return err
	}
	return cmd
}

func addHarnessFlag(cmd *cobra.Command) *string {
	name := cmd.Flags().String("harness", harness.Claude.Name, "`NAME` of the harness: claude, codex or gemini")
	frame.Choices(cmd, "harness", harness.Names()...)
	return name
}

// identity says for whom a hook speaks.
type identity struct{ agent, board string }

func addIdentityFlags(cmd *cobra.Command) *identity {
	var who identity
	cmd.Flags().StringVar(&who.agent, "agent", "", "`NAME` of the agent on the board (default: the harness's, or a bound key's agent)")
	cmd.Flags().StringVar(&who.board, "board", "", "`NAME` of the board (default: the project's, as for up)")
	return &who
}
