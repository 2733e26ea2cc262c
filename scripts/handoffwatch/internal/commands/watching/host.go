package watching

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// feature is a part of the watcher that has flags of its own. Any of its functions may be nil.
type feature struct {
	// check refuses bad flags, before anything is opened or changed.
	check func() error
	// announce speaks to the person who has typed up or start, once the watcher runs. The background process never calls it.
	announce func(ctx context.Context) error
	// project sets up one project, before its first pass.
	project func(u *upRun) error
	// serve runs beside the page until ctx ends. An error ends the watcher.
	serve func(ctx context.Context) error
}

// features each add their flags to up and to start.
var features = []func(h *host, cmd *cobra.Command) feature{
	// One a line.
	phoneFeature,
	launchFeature,
}

// host is a process that watches: one project under up, and each of the machine's under start.
type host struct {
	s   *frame.Session
	cmd *cobra.Command
	// arguments are those of watch. Each project has a copy.
	arguments *frame.Arguments
	features  []feature

	sourceCommand, onStep string
	sourceSeconds         int
	address               string
	hosts                 []string
	once, dryRun          bool
	// background says that this is the process that start has left running.
	background bool

	watchers watcher.Group
	// service is nil until open, and with --url.
	service *app.App
	// command is nil without --on-step.
	command *delivery.Command
	// phone is nil without --phone.
	phone *delivery.Phone
	// url is the page's address, and link opens it signed in with key.
	url, link, key string

	// troubles has the cause of each thing that a feature cannot do just now.
	troubles sync.Map

	// printing guards the terminal, since projects and a slow --on-step command speak beside each other.
	printing sync.Mutex
}

// newHost gives a command the flags that up and start share, and those of watch but for except.
func newHost(s *frame.Session, cmd *cobra.Command, except ...string) *host {
	h := &host{s: s, cmd: cmd, arguments: s.Arguments(cmd, "watch", append(except, "tasks")...)}
	flags := cmd.Flags()
	flags.IntVar(&h.sourceSeconds, "source-timeout-seconds", int(boardfile.DefaultTimeout.Seconds()),
		"Count a tracker's export as failed after `N` seconds")
	flags.StringVar(&h.onStep, "on-step", "", "Run the shell command `CMD` for each step, with the step's JSON on standard input")
	flags.StringVar(&h.address, "addr", "", "`HOST:PORT` of the page (default: "+usualAddress+", or a free port if that is taken)")
	flags.StringSliceVar(&h.hosts, "allow-host", nil, "`NAME` by which a proxy or tunnel reaches the page")
	for _, add := range features {
		h.features = append(h.features, add(h, cmd))
	}
	return h
}

// check reads the flags, and refuses those that are wrong by themselves.
func (h *host) check() error {
	s := h.s
	if h.onStep != "" && s.Remote() {
		return fmt.Errorf("%s cannot be used with %s: a deployment runs no commands. Use a route", s.Origin("on-step"), s.Origin("url"))
	}
	for flag, command := range map[string]string{"source-command": h.sourceCommand, "on-step": h.onStep} {
		if s.Typed(flag) && command == "" {
			return fmt.Errorf("--%s: must not be empty", flag)
		}
	}
	if h.sourceSeconds < 1 || h.sourceSeconds > 3600 {
		return fmt.Errorf("%s: must be from 1 to 3600", s.Origin("source-timeout-seconds"))
	}
	offerToBackup(h.cmd, h.arguments)
	given, err := frame.Peek[watch.Options](h.arguments)
	if err != nil {
		return err
	}
	h.dryRun = given.DryRun
	h.once = h.once || given.Explain != ""
	if h.dryRun {
		s.RunDry()
	}
	for _, f := range h.features {
		if f.check != nil && err == nil {
			err = f.check()
		}
	}
	return err
}

// checkArguments makes a dry run on an empty list, so that a bad flag stops the start and does not fail every pass.
func checkArguments(ctx context.Context, arguments *frame.Arguments) error {
	_, trial := arguments.Fork()
	if err := trial.AttachTasks([]byte("[]")); err != nil {
		return err
	}
	trial.Set("dry_run", true)
	_, _, err := frame.Ask[watch.Result](ctx, trial)
	return err
}

// takeSteps sets up --on-step, to run in a folder until ctx ends. drain waits for the step that is under way.
func (h *host) takeSteps(ctx context.Context, folder string) (drain func()) {
	if h.onStep == "" {
		return func() {}
	}
	h.command = h.watchers.OnStep(ctx, h.onStep, folder, h.warn)
	h.command.Awaited = h.once
	return h.command.Drain
}

// open runs the service on the local store.
func (h *host) open(config app.Config) (err error) {
	config.Hosts = append(config.Hosts, h.hosts...)
	config.Version, config.Command, config.Health = frame.Release(), h.command, h.watchers.Health
	if h.service, err = h.s.OperateWith(h.cmd, config); err != nil {
		return err
	}
	h.service.SitAt(watcher.Desk{Boards: h.s.Boards(), Watchers: &h.watchers}, h.phone)
	return nil
}

// announce lets each feature speak to the person.
func (h *host) announce(ctx context.Context) (err error) {
	for _, f := range h.features {
		if f.announce != nil && err == nil {
			err = f.announce(ctx)
		}
	}
	return err
}

// noteTrouble warns once for each outage, and has status say so until cause is nil.
func (h *host) noteTrouble(what string, cause error) {
	if cause == nil {
		h.troubles.Delete(what)
	} else if _, known := h.troubles.Swap(what, cause); !known {
		h.warn(what, cause)
	}
}

// problems lists the troubles that last.
func (h *host) problems() (all []string) {
	for what, cause := range h.troubles.Range {
		all = append(all, fmt.Sprintf("%s: %s", what, cause))
	}
	slices.Sort(all)
	return all
}

func (h *host) warn(what string, cause error) {
	h.printing.Lock()
	defer h.printing.Unlock()
	h.s.Warn("%s: %s: %v", screen.Moment(h.s.Now()), what, cause)
}
