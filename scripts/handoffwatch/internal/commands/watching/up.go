package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

func upCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [PATH]",
		Short: "Watch this project's tasks and sessions each minute, and serve the page",
		Long: `Watch a project each minute, and serve the page: its sessions, their task lists, and
its tracker (beads, Task Master, Backlog.md or a file) and live plans (Kiro, OpenSpec,
spec-kit, Ralph, BMAD, TODO.md) in each worktree. PATH is another project's folder, or a
board's file or folder. The board is named after the main checkout.`,
		Example: `  handoffwatch up
  handoffwatch up --source-command 'bd export' --on-step ./notify.sh
  handoffwatch up --once --json`,
		Args: frame.Words(0, 1),
	}
	h := newHost(s, cmd)
	flags := cmd.Flags()
	flags.Lookup("board").DefValue = "the project's name"
	flags.StringVar(&h.sourceCommand, "source-command", "", "Read the board from the output of the shell command `CMD`")
	flags.BoolVar(&h.once, "once", false, "Make one pass and serve nothing, for cron and CI")
	check := flags.Bool("check", false, "With --once, exit 1 if any task is stalled or failing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := h.check(); err != nil {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		u, err := h.newRun(ctx, cmp.Or(flags.Arg(0), "."), "")
		if err != nil {
			return err
		}
		leave, err := u.takeBoard(ctx)
		if errors.Is(err, project.ErrHeld) {
			return heldBy(u.board, u.post.Holder())
		} else if err != nil {
			return err
		}
		defer leave()
		defer func() {
			if u.endRelief != nil {
				u.endRelief()
			}
		}()
		defer h.takeSteps(ctx, u.source.Folder)()
		switch {
		case h.once:
			return u.runOnce(ctx, *check)
		case s.Remote():
			return u.runRemote(ctx)
		default:
			return u.runLocal(ctx)
		}
	}
	return cmd
}

// heldBy is the error of a second watcher.
func heldBy(board string, holder project.Holder) error {
	switch {
	case holder.Link == "":
		return fmt.Errorf("the board %s has a watcher already, which is just starting. For its page, run: handoffwatch status", board)
	case holder.Background:
		return fmt.Errorf("the board %s has a watcher already: the one of \"handoffwatch start\", process %d. Its page: %s",
			board, holder.Process.ID, holder.Link)
	default:
		return fmt.Errorf("the board %s has a watcher already: the up in %s, process %d. Its page: %s",
			board, holder.Folder, holder.Process.ID, holder.Link)
	}
}

// runRemote watches a board that a deployment keeps.
func (u *upRun) runRemote(ctx context.Context) error {
	// A deployment that is down may come back, but a wrong flag or key will not mend itself.
	if err := checkArguments(ctx, u.arguments); err != nil && !fault.Is(err, fault.Unavailable) {
		return err
	}
	u.url, u.link = u.s.URL(), u.s.URL()
	if _, err := u.join(); err != nil {
		return err
	}
	u.s.Err.Say("Watching %s as the board %s, each minute. The page is at %s", u.source, u.board, u.url)
	u.watcher.Run(ctx, u.s.Minutes())
	return nil
}

// runLocal watches a board, and serves its page with a key that ends with this run.
func (u *upRun) runLocal(ctx context.Context) error {
	s := u.s
	listener, err := u.listen()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // The server has closed it, unless it never ran.
	if err := u.openAt(listener); err != nil {
		return err
	}
	if err := checkArguments(ctx, u.arguments); err != nil {
		return err
	}
	key, err := u.service.NewPageKey(ctx, u.watcher)
	if err != nil {
		return err
	}
	defer func() {
		if _, err := u.service.Accounts.RevokeKey(context.WithoutCancel(ctx), s.Now(), key.ID); err != nil {
			s.Warn("the page's key %s was not revoked: %v", key.ID, err)
		}
	}()
	u.useKey(key.Key)
	if _, err := u.join(); err != nil {
		return err
	}
	err = s.Print(map[string]string{"board": u.board, "source": u.source.String(), "url": u.url, "link": u.link}, func() {
		s.Out.Say("Watching %s as the board %s, each minute. Ctrl-C stops it.", u.source, u.board)
		s.Out.Say("This link opens the page signed in, until then:")
		s.Out.Line("  %s", u.link)
	})
	if err != nil {
		return err
	}
	if err := u.announce(ctx); err != nil {
		return err
	}
	return u.serve(ctx, listener, func(ctx context.Context) { u.watcher.Run(ctx, s.Minutes()) })
}

func (u *upRun) runOnce(ctx context.Context, check bool) error {
	if !u.s.Remote() {
		if err := u.open(app.Config{}); err != nil {
			return err
		}
	}
	if _, err := u.join(); err != nil {
		return err
	}
	if !u.s.JSON {
		u.s.Out.Say("Reading %s.", u.source)
	}
	var seen *watcher.View
	result, err := watchBoard(context.WithoutCancel(ctx), u.s, u.arguments, func() (err error) {
		u.s.SpellAs("tasks", u.source.String())
		if seen, err = u.watcher.Look(ctx); err != nil {
			return err
		}
		// A check that has nothing to check must not pass.
		if seen.Empty() && check {
			return errNothingToWatch
		}
		return u.attach(seen)
	})
	if err != nil {
		return err
	}
	u.revive(context.WithoutCancel(ctx), seen, result)
	if !u.s.JSON {
		u.showWords(result)
	}
	if !seen.Empty() {
		warnIfForgetful(u.s)
	}
	return cmp.Or(seen.Unread, checked(check, result, nil))
}
