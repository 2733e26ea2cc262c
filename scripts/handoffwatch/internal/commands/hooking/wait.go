package hooking

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/harness"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

const (
	// wake is the status at which Claude Code starts a turn, with the hook's standard error as the prompt.
	wake frame.Exit = 2
	// pollEvery is how often an idle agent's inbox is looked at. A deployment is called only when a check-in is due.
	pollEvery = 5 * time.Second
)

func waitCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait in the background for a message, and wake Claude Code with it",
		Long: `Claude Code runs this in the background when a turn ends. It checks in as idle
until a message comes, prints that on standard error and exits 2, which wakes the
agent. It exits 0 once the agent works again, and whatever goes wrong.`,
		Args: frame.Words(0, 0),
	}
	who := addIdentityFlags(cmd)
	headless := cmd.Flags().Bool("wake-headless", false, "Also wait in a headless session. A one-shot claude -p would then hang.")
	s.Harmless(cmd, harness.LongestWait)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		event, err := harness.Claude.ReadEvent(s.In)
		if err != nil || isHeadless(s) && !*headless || harness.Claude.Superseded(s.Args, s.Getenv) {
			return err
		}
		box, err := newInbox(cmd.Context(), s, *who, harness.Claude, event)
		if err != nil {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		return box.wait(ctx)
	}
	return cmd
}

// isHeadless reports whether Claude Code runs with -p or under its SDK. There a waiting hook is in the way: a one-shot run
// waits for the hook for ever, and a session that takes a stream of prompts waits 30 seconds before it exits.
func isHeadless(s *frame.Session) bool {
	return s.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" || strings.HasPrefix(s.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
}

// harnessGone reports whether Claude Code has died with no SessionEnd, as when it is killed.
func harnessGone(s *frame.Session) bool {
	pid, err := strconv.Atoi(s.Getenv("CLAUDE_PID"))
	if err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }() // It was only looked at.
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// wait polls until it has woken the agent, or a later event or waiter has taken its place.
func (b *inbox) wait(ctx context.Context) error {
	self := rand.Text()
	err := b.locked(ctx, func() error {
		b.memory.Waiter = self
		return nil
	})
	if err != nil {
		return err
	}
	// The first pause lets the Stop hook, which runs beside this one, have the messages that are already there.
	for pause := hookLimit; ; pause = pollEvery {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		woken, over := b.poll(ctx, self)
		if woken {
			return wake
		}
		if over {
			return nil
		}
	}
}

func (b *inbox) poll(ctx context.Context, self string) (woken, over bool) {
	// The lock is held no longer than by any hook, so that the agent's next event is not kept waiting.
	ctx, cancel := context.WithTimeout(ctx, callLimit+b.session.Patience)
	defer cancel()
	s := b.session
	// A failure is tried again at the next poll. It is not printed, since all of standard error would reach the agent.
	_ = b.locked(ctx, func() error {
		if b.memory.Waiter != self || b.memory.path == "" {
			over = true
			return nil
		}
		if harnessGone(s) {
			over = true
			return b.checkIn(ctx, harness.Ended, "", nil)
		}
		return b.checkIn(ctx, harness.Idle, "", func(message string) error {
			for line := range strings.SplitSeq(message, "\n") {
				s.Err.Line("%s", line)
			}
			woken, over = s.Err.Failure() == nil, true
			return s.Err.Failure()
		})
	})
	return woken, over
}
