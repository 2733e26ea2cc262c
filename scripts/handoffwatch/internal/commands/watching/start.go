package watching

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// machineHost gives a command the flags of start.
func machineHost(s *frame.Session, cmd *cobra.Command) *host {
	return newHost(s, cmd, "board", "dry_run", "explain")
}

func startCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Watch every project on this machine, in the background",
		Long: `Put the hooks in your own settings of Claude Code, Codex and Gemini CLI, and start one
watcher in the background. It watches each project in which a session checks in, as up
would, and a hook starts it again after a crash or a reboot. Run start again to change
the flags. "handoffwatch stop" undoes it all.`,
		Example: `  handoffwatch start
  handoffwatch start --keep-going --phone`,
		Args: frame.Words(0, 0),
	}
	h := machineHost(s, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return h.start(cmd.Context()) }
	return cmd
}

// homeOf is the background watcher's data folder.
func homeOf(s *frame.Session, cmd *cobra.Command) (background.Home, error) {
	if s.Remote() {
		return "", fmt.Errorf("%s is about the watcher on this machine, and cannot be used with %s. For a deployment, use up",
			cmd.Name(), s.Origin("url"))
	}
	folder, err := s.DataFolder()
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
	return background.Home(folder), err
}

// orderOf returns what start was told, or nil. It refuses an order for another store than the session's, whose key is not there.
func orderOf(s *frame.Session, home background.Home) (*background.Order, error) {
	order, err := home.Order()
	switch {
	case err != nil:
		s.Warn("%v", err) // Start replaces it, and stop removes it.
		return nil, nil
	case order == nil || order.Table == s.Table():
		return order, nil
	case order.Table == "":
		return nil, fmt.Errorf("the watcher was started with no table: leave out %s", s.Origin("table"))
	default:
		return nil, fmt.Errorf("the watcher was started with --table %s: give that too", order.Table)
	}
}

// userHooks are those that start installs. Each names its store, so that no project's variables can choose another.
func userHooks(home background.Home, order *background.Order) harness.Install {
	store := []string{"--data", string(home)}
	if order.Table != "" {
		store = []string{"--table", order.Table}
	}
	return harness.Install{Program: order.Program, Shared: append([]string{"--" + harness.UserFlag, string(home)}, store...)}
}

// start first refuses all that it can. What fails after that is undone, and leaves any earlier start in force.
func (h *host) start(ctx context.Context) error {
	s := h.s
	home, err := homeOf(s, h.cmd)
	if err != nil {
		return err
	}
	if err := h.check(); err != nil {
		return err
	}
	unlock, err := home.Lock(ctx)
	if err != nil {
		return fmt.Errorf("using the data folder: %w", err)
	}
	defer unlock()
	former, err := orderOf(s, home)
	if err != nil {
		return err
	}
	order, err := h.newOrder(home, former)
	if err != nil {
		return err
	}
	plan, err := home.Plan(userHooks(home, order), s.Getenv)
	if err != nil {
		return err
	}
	if err := h.open(app.Config{}); err != nil {
		return err
	}
	if err := checkArguments(ctx, h.arguments); err != nil {
		return err
	}
	undo, err := home.Install(plan)
	if err != nil {
		return err
	}
	holder, err := h.replaceWatcher(ctx, home, order)
	if err != nil {
		return errors.Join(err, undo(), h.restore(ctx, home, former))
	}
	h.url, h.link, h.key = holder.URL, holder.Link, order.Key
	if err := h.sayStarted(holder, plan, machineProblems(s, home, order)); err != nil {
		return err
	}
	return h.announce(ctx)
}

func (h *host) newOrder(home background.Home, former *background.Order) (order *background.Order, err error) {
	order = &background.Order{ID: rand.Text(), Words: slices.Clone(h.s.Args), Table: h.s.Table(), Asked: h.address}
	if order.Table == "" {
		order.Words = append(order.Words, "--data", string(home)) // The one that was typed may be relative.
	}
	if order.Folder, err = os.Getwd(); err != nil {
		return nil, fmt.Errorf("finding the current folder: %w", err)
	}
	if order.Program, err = background.Program(); err != nil {
		return nil, err
	}
	if order.Variables, err = background.Variables(h.s.Project(order.Folder), h.s.Getenv); err != nil {
		return nil, err
	}
	if former != nil {
		order.Key = former.Key
	}
	order.Address, err = h.chooseAddress(home, former)
	return order, err
}

// chooseAddress keeps the former address unless another is asked for, so that the link stays the same.
func (h *host) chooseAddress(home background.Home, former *background.Order) (string, error) {
	if former != nil && former.Asked == h.address {
		return former.Address, nil
	}
	// The watcher that is to be replaced may still have the port.
	wanted := cmp.Or(h.address, usualAddress)
	if _, port, err := net.SplitHostPort(wanted); former != nil && err == nil && home.Post().Held() {
		if _, held, _ := net.SplitHostPort(former.Address); held == port {
			return wanted, nil
		}
	}
	trial, err := h.listen()
	if err != nil {
		return "", err
	}
	return trial.Addr().String(), trial.Close()
}

func (h *host) replaceWatcher(ctx context.Context, home background.Home, order *background.Order) (holder project.Holder, err error) {
	if order.Key, err = h.service.KeepMachineKey(ctx, order.Key); err != nil {
		return holder, err
	}
	if err := home.Give(ctx, order); err != nil {
		return holder, err
	}
	return home.Start(ctx, order)
}

// restore puts the former order back in force, or else none.
func (h *host) restore(ctx context.Context, home background.Home, former *background.Order) error {
	if err := home.Give(ctx, former); err != nil {
		return err
	}
	if former == nil {
		return h.service.RevokeMachineKey(ctx)
	}
	_, err := home.Start(ctx, former)
	return err
}

func (h *host) sayStarted(holder project.Holder, plan []background.Settings, problems []string) error {
	s, changed := h.s, []string{}
	for i := range plan {
		if plan[i].Changed() {
			changed = append(changed, plan[i].File)
		}
	}
	problems = append(problems, holder.Problems...)
	result := map[string]any{"running": true, "pid": holder.Process.ID, "url": holder.Link, "changed": changed, "problems": problems}
	return s.Print(result, func() {
		for i := range plan {
			if plan[i].Changed() {
				s.Out.Say("Added the hooks to %s.", plan[i].File)
			} else {
				s.Out.Say("The hooks are already in %s.", plan[i].File)
			}
		}
		if len(changed) > 0 {
			s.Out.Say("Restart the agents that are running, so that they read them.")
		}
		s.Out.Say("Watching each project in which a session checks in, in the background.")
		s.Out.Say("This link opens the page signed in, until \"handoffwatch stop\":")
		s.Out.Line("  %s", holder.Link)
		showProblems(s, problems)
	})
}

func stopCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "End the background watcher, and take its hooks out",
		Long: `End the background watcher, revoke its link, and take its hooks out of your settings.
The boards and their history stay. So do a project's own hooks, and any running up.`,
		Args: frame.Words(0, 0),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		home, err := homeOf(s, cmd)
		if err != nil {
			return err
		}
		unlock, err := home.Lock(ctx)
		if err != nil {
			return fmt.Errorf("using the data folder: %w", err)
		}
		defer unlock()
		if _, err := orderOf(s, home); err != nil {
			return err
		}
		started := home.Started()
		if err := home.Elsewhere(s.Getenv); err != nil && !started {
			return err
		}
		// Each part is done whatever becomes of the others.
		err = errors.Join(home.Give(ctx, nil), home.Forget(), revokeLink(ctx, s, cmd))
		changed, failure := home.Uninstall(s.Getenv)
		return errors.Join(err, failure, s.Print(map[string]any{"stopped": started && err == nil, "changed": changed}, func() {
			if !started {
				s.Out.Say("No background watcher was started.")
			} else if err == nil {
				s.Out.Say("The watcher has stopped, and its link is revoked.")
			}
			for _, file := range changed {
				s.Out.Say("Took the hooks out of %s.", file)
			}
		}))
	}
	return cmd
}

func revokeLink(ctx context.Context, s *frame.Session, cmd *cobra.Command) error {
	s.RunDry() // Where there is no store, there is no key, and none is made for this.
	service, err := s.Operate(cmd)
	if err == nil {
		err = service.RevokeMachineKey(ctx)
	}
	if err != nil {
		s.ReportCause(err)
		return fmt.Errorf("the link was not revoked, so run stop again: %w", err)
	}
	return nil
}
