package hooking

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// receiver is one run of a hook, on its way from standard input to its session's inbox.
type receiver struct {
	s   *frame.Session
	cmd *cobra.Command
	who *identity
	// home is that of the background watcher, for a hook of the user's own settings.
	home string
	// input is a digest of the event. It is nil where a session cannot have two sets of hooks.
	input hash.Hash
}

func newReceiver(s *frame.Session, cmd *cobra.Command) *receiver {
	r := &receiver{s: s, cmd: cmd, who: addIdentityFlags(cmd)}
	cmd.Flags().StringVar(&r.home, harness.UserFlag, "", "`DIR` of the background watcher. Only the hooks of start have it.")
	return r
}

func (r *receiver) ofUser() bool { return r.s.Typed(harness.UserFlag) }

// read returns an event of the kind Nothing if another install's hook is to have it.
func (r *receiver) read(h *harness.Harness) (harness.Event, error) {
	s, in := r.s, r.s.In
	if data, err := s.DataFolder(); r.ofUser() || err == nil && !s.Remote() && background.Home(data).Started() {
		r.input = sha256.New()
		in = io.TeeReader(in, r.input)
	}
	event, err := h.ReadEvent(in, s.Getenv)
	if err != nil || event.Kind == harness.Nothing || h.Superseded(s.Args, s.Getenv) {
		return harness.Event{}, err
	}
	return event, nil
}

// open returns no inbox for an event that the session's other set of hooks has taken.
func (r *receiver) open(ctx context.Context, h *harness.Harness, event harness.Event) (inbox *hook.Inbox, err error) {
	s, who := r.s, *r.who
	boards, in := s.Boards(), s.Project(h.SessionFolder(event.Folder, s.Getenv))
	if r.ofUser() {
		// Both sets must speak for one agent on one board. A board's variable is not heeded, since any project can set it.
		agent, board := h.ProjectNames(in)
		who = identity{cmp.Or(agent, who.agent), board}
	}
	switch {
	case who.board != "":
	case r.ofUser() && event.Kind == harness.Started:
		// No "hook install" has asked whether this folder has a board of its own.
		who.board, err = boards.Settle(ctx, in, boardfile.HasList)
	default:
		who.board, err = boards.Of(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	s.SpellAsFlags("agent", "board")
	inbox = &hook.Inbox{Agent: who.agent, Board: who.board, Harness: h, Project: in, Boards: boards, Remote: s.Remote(), Now: s.Now}
	if r.input == nil {
		return inbox, nil
	}
	arrival := hook.Arrival{Digest: fmt.Sprintf("%s %.8x", r.cmd.Name(), r.input.Sum(nil)), User: r.ofUser(), At: time.Now()}
	if taken, err := inbox.Twin(ctx, event, arrival); taken || err != nil {
		return nil, err
	}
	return inbox, nil
}

// reviveWatcher starts the background watcher if it has gone. Only the hook's own words may say where its order is:
// a project can set the variables that lead to a data folder, and so would choose the program.
func (r *receiver) reviveWatcher() error {
	home := r.home
	if !r.ofUser() {
		if !r.s.Typed("data") {
			return nil
		}
		flags, err := r.s.StoreFlags()
		if err != nil {
			return err
		}
		home = flags[1]
	}
	return background.Home(home).Revive()
}

// keepWatcher is reviveWatcher for as long as a hook waits. An idle session has no events, so nothing else would notice a crash.
func (r *receiver) keepWatcher(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
			_ = r.reviveWatcher() // All of standard error would reach the agent. Status says that nothing is watching.
		}
	}
}
