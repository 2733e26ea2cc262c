package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

// secretVariable holds the account's signing secret, for what up itself sends while a deployment cannot.
const secretVariable = "HANDOFFWATCH_SIGNING_SECRET"

// upFlags are the flags that up has beyond watch's.
type upFlags struct {
	sourceCommand, onStep string
	sourceSeconds         int
	once, check           bool
	address               string
	hosts                 []string
}

// upRun is one run of up.
type upRun struct {
	s *frame.Session
	upFlags
	arguments *frame.Arguments
	source    *boardfile.Source
	board     string
	dryRun    bool
	watcher   *watcher.Watcher
	// command is nil without --on-step.
	command *delivery.Command

	// printing guards the terminal and lastSaid, since a slow --on-step command fails beside the passes.
	printing sync.Mutex
	// lastSaid keeps a quiet board from filling the terminal.
	lastSaid string
	wasEmpty bool
}

func upCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [PATH]",
		Short: "Watch this project's tasks and sessions each minute, and serve the page",
		Long: `Watch a project each minute, and serve the page: its sessions, their task lists, and
its tracker (beads, Task Master, Backlog.md or a file) in each worktree. PATH is another
project's folder, or a board's file or folder. The board is named after the main checkout.`,
		Example: `  handoffwatch up
  handoffwatch up --source-command 'bd export' --on-step ./notify.sh
  handoffwatch up --once --json`,
		Args: frame.Words(0, 1),
	}
	u := &upRun{s: s, arguments: s.Arguments(cmd, "watch", "tasks")}
	flags := cmd.Flags()
	flags.Lookup("board").DefValue = "the project's name"
	flags.StringVar(&u.sourceCommand, "source-command", "", "Read the board from the output of the shell command `CMD`")
	flags.IntVar(&u.sourceSeconds, "source-timeout-seconds", int(boardfile.DefaultTimeout.Seconds()),
		"Count that command as failed after `N` seconds")
	flags.StringVar(&u.onStep, "on-step", "", "Run the shell command `CMD` for each step, with the step's JSON on standard input")
	flags.BoolVar(&u.once, "once", false, "Make one pass and serve nothing, for cron and CI")
	flags.BoolVar(&u.check, "check", false, "With --once, exit 1 if any task is stalled or failing")
	flags.StringVar(&u.address, "addr", "", "`HOST:PORT` of the page (default: "+usualAddress+", or a free port if that is taken)")
	flags.StringSliceVar(&u.hosts, "allow-host", nil, "`NAME` by which a proxy or tunnel reaches the page")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := u.prepare(cmd); err != nil {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		if u.onStep != "" {
			u.command = u.watcher.OnStep(ctx, u.onStep, u.source.Folder)
			u.command.Awaited = u.once
			defer u.command.Drain()
		}
		switch {
		case u.once:
			return u.runOnce(ctx, cmd)
		case s.Remote():
			// A deployment that is down may come back, but a wrong flag or key will not mend itself.
			if err := u.checkArguments(ctx); err != nil && !fault.Is(err, fault.Unavailable) {
				return err
			}
			s.Err.Say("Watching %s as the board %s, each minute. The page is at %s", u.source, u.board, s.URL())
			u.watcher.Alarm = &delivery.Alarm{Sender: s.Sender()}
			u.watcher.Run(ctx, s.Minutes())
			return nil
		default:
			return u.serve(ctx, cmd)
		}
	}
	return cmd
}

func (u *upRun) prepare(cmd *cobra.Command) (err error) {
	s := u.s
	if u.onStep != "" && s.Remote() {
		return fmt.Errorf("%s cannot be used with %s: a deployment runs no commands. Use a route", s.Origin("on-step"), s.Origin("url"))
	}
	for flag, command := range map[string]string{"source-command": u.sourceCommand, "on-step": u.onStep} {
		if s.Typed(flag) && command == "" {
			return fmt.Errorf("--%s: must not be empty", flag)
		}
	}
	if u.sourceSeconds < 1 || u.sourceSeconds > 3600 {
		return fmt.Errorf("%s: must be from 1 to 3600", s.Origin("source-timeout-seconds"))
	}
	u.source, err = boardfile.Open(cmp.Or(cmd.Flags().Arg(0), "."), boardfile.Options{
		Command: u.sourceCommand, CommandName: s.Origin("source-command"), Timeout: time.Duration(u.sourceSeconds) * time.Second,
		Getenv: s.Getenv,
	})
	if err != nil {
		return err
	}
	offerToBackup(cmd, u.arguments)
	given, err := frame.Peek[watch.Options](u.arguments)
	if err != nil {
		return err
	}
	u.board = given.Board
	u.dryRun = given.DryRun
	u.once = u.once || given.Explain != ""
	if u.dryRun {
		s.RunDry()
	}
	survey := &watcher.Survey{Source: u.source, Boards: s.Boards(), Project: s.Project(u.source.Folder), Getenv: s.Getenv}
	survey.Boards.DryRun = u.dryRun
	if !cmd.Flags().Changed("board") {
		if u.board, err = survey.ChooseBoard(cmd.Context(), &given.Settings, s.Now()); err != nil {
			return err
		}
		u.arguments.Set("board", u.board)
	}
	u.watcher = &watcher.Watcher{
		Board: u.board, DryRun: u.dryRun, Clock: s.Now, Survey: survey, Watch: u.watch, Describe: u.describe, Warn: u.warn,
		Settings: given.Settings, SigningSecret: s.Getenv(secretVariable),
	}
	return nil
}

// open runs the service on the local store, for the watcher.
func (u *upRun) open(cmd *cobra.Command, config app.Config) (*app.App, error) {
	config.Hosts = append(config.Hosts, u.hosts...)
	config.Version, config.Command, config.Health = frame.Release(), u.command, u.watcher.Health
	service, err := u.s.OperateWith(cmd, config)
	if err != nil {
		return nil, err
	}
	service.Host(u.watcher)
	return service, nil
}

func (u *upRun) runOnce(ctx context.Context, cmd *cobra.Command) error {
	if !u.s.Remote() {
		if _, err := u.open(cmd, app.Config{}); err != nil {
			return err
		}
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
		if seen.Empty() && u.check {
			return errNothingToWatch
		}
		return u.attach(seen)
	})
	if err != nil {
		return err
	}
	if !u.s.JSON {
		u.showWords(result)
	}
	if !seen.Empty() {
		warnIfForgetful(u.s)
	}
	return cmp.Or(seen.Unread, checked(u.check, result, nil))
}

var errNothingToWatch = fmt.Errorf("%w. Nor has a session checked in yet, as each does after \"handoffwatch hook install\"",
	boardfile.ErrNoTracker)

// attach makes a view the arguments of the next call. It says once that there is nothing in it.
func (u *upRun) attach(seen *watcher.View) error {
	if seen.Empty() && !u.wasEmpty {
		u.s.Warn("%v.", errNothingToWatch)
	}
	u.wasEmpty = seen.Empty()
	u.arguments.Set("machine", seen.Machine)
	return u.arguments.AttachTasks(seen.Tracker)
}

// showWords prints what the agents say about the tasks in trouble. It is no part of the result.
func (u *upRun) showWords(result *watch.Result) {
	said, headed := u.watcher.Said(), false
	for _, finding := range result.Findings {
		about, found := said[finding.ID]
		if !found {
			continue
		}
		if !headed {
			u.s.Out.Heading("In their own words")
			headed = true
		}
		id, agent := screen.Bold(finding.ID), cmp.Or(about.Agent, "its agent")
		if about.Command != "" && finding.Reason == ladder.ReasonNeedsPerson {
			u.s.Out.Item("%s: %s asks about: %s", id, agent, about.Command)
		}
		if about.Words != "" {
			u.s.Out.Item("%s: %s said %s: %s", id, agent, screen.Relative(about.At, result.Now), about.Words)
		}
	}
}

// checkArguments makes a dry run on an empty list, so that a bad flag stops the start and does not fail every pass.
func (u *upRun) checkArguments(ctx context.Context) error {
	if err := u.arguments.AttachTasks([]byte("[]")); err != nil {
		return err
	}
	u.arguments.Set("dry_run", true)
	defer u.arguments.Set("dry_run", u.dryRun)
	_, _, err := frame.Ask[watch.Result](ctx, u.arguments)
	return err
}

// watch passes a view to the tool, and prints the result if it is news.
func (u *upRun) watch(ctx context.Context, seen *watcher.View) error {
	if err := u.attach(seen); err != nil {
		return err
	}
	result, exact, err := frame.Ask[watch.Result](ctx, u.arguments)
	if err != nil {
		return err
	}
	stepped := false
	for _, finding := range result.Findings {
		stepped = stepped || finding.Action != ladder.None && !finding.Repeat && !u.dryRun
	}
	u.printing.Lock()
	defer u.printing.Unlock()
	gist := fmt.Sprint(u.source, result.Counts, len(result.Warnings))
	if !stepped && gist == u.lastSaid {
		return nil
	}
	u.lastSaid = gist
	defer warnUndelivered(u.s, result)
	return u.s.Print(exact, func() {
		u.s.Out.Heading(screen.Moment(result.Now))
		view.Watch(u.s.Out, result)
		u.showWords(result)
	})
}

// describe words an error, and calls the list by its source.
func (u *upRun) describe(err error) string {
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		return err.Error()
	}
	u.s.SpellAs("tasks", u.source.String())
	return u.s.Describe(err)
}

func (u *upRun) warn(what string, cause error) {
	u.printing.Lock()
	defer u.printing.Unlock()
	u.lastSaid = ""
	u.s.Warn("%s: %s: %s", screen.Moment(u.s.Now()), what, u.describe(cause))
	u.s.ReportCause(cause)
}
