package hooking

import (
	"github.com/spf13/cobra"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

func askCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask",
		Short: "Wait at a permission prompt for the person's allow or deny",
		Long: `Claude Code and Codex run this at a permission prompt. While a watcher on this machine
has the board, it waits for an answer from the page, a link or the phone, and prints
that. If the prompt is answered in the terminal, or on any doubt, it prints nothing.`,
		Args: frame.Words(0, 0),
	}
	r := newReceiver(s, cmd)
	name := addHarnessFlag(cmd)
	s.Harmless(cmd, harness.LongestWait)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, err := harness.Named(*name)
		if err != nil {
			return err
		}
		event, err := r.read(h)
		if err != nil || event.Kind != harness.Asked || event.Request == "" || s.Remote() {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		inbox, err := r.open(ctx, h, event)
		if inbox == nil {
			return err
		}
		// The background watcher takes up a project only once a session has checked in.
		watched := func() bool {
			return inbox.Boards.Post(inbox.Board).Held() || project.BackgroundPost(inbox.Boards.Data).Held()
		}
		return inbox.Ask(ctx, event, hook.Asker{Watched: watched, Reply: s.Out.JSON, PollLimit: hook.CallLimit + s.Patience})
	}
	return cmd
}
