package watching

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/boardfile"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

// failuresToTell is how many failed passes in a row are worth the person's attention, as for a scheduled source.
const failuresToTell = 3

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
	source    *upSource
	board     string
	dryRun    bool

	// failures counts the passes in a row that failed, and lastSaid keeps a quiet board from filling the terminal.
	failures int
	lastSaid string
}

func upCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [PATH]",
		Short: "Find this project's board, watch it each minute, and serve the page",
		Long: `Find the project's board (beads, Task Master, Backlog.md or Claude Code's tasks),
watch it each minute, and serve the page. PATH is another project's folder, or the
board's own file or folder. The board is named after the project's main checkout.`,
		Example: `  handoffwatch up --default-holder claude
  handoffwatch up --source-command 'bd export' --on-step ./notify.sh
  handoffwatch up --once --json`,
		Args: frame.Words(0, 1),
	}
	u := &upRun{s: s, arguments: s.Arguments(cmd, "watch", "tasks")}
	flags := cmd.Flags()
	flags.Lookup("board").DefValue = "the project's name"
	flags.StringVar(&u.sourceCommand, "source-command", "", "Read the board from the output of the shell command `CMD`")
	flags.IntVar(&u.sourceSeconds, "source-timeout-seconds", 45, "Count that command as failed after `N` seconds")
	flags.StringVar(&u.onStep, "on-step", "", "Run the shell command `CMD` for each step, with the step's JSON on standard input")
	flags.BoolVar(&u.once, "once", false, "Make one pass and serve nothing, for cron and CI")
	flags.BoolVar(&u.check, "check", false, "With --once, exit 1 if any task is stalled or failing")
	flags.StringVar(&u.address, "addr", "", "`HOST:PORT` of the page (default: "+usualAddress+", or a free port if that is taken)")
	flags.StringSliceVar(&u.hosts, "allow-host", nil, "`NAME` by which a proxy or tunnel reaches the page")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := u.prepare(cmd, words); err != nil {
			return err
		}
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		switch {
		case u.once:
			return u.runOnce(ctx, cmd)
		case s.Remote():
			// A deployment that is down may come back, but a wrong flag or key will not mend itself.
			if err := u.checkArguments(ctx); err != nil && !fault.Is(err, fault.Unavailable) {
				return err
			}
			s.Err.Say("Watching %s as the board %s, each minute. The page is at %s", u.source, u.board, s.URL())
			return u.loop(ctx)
		default:
			return u.serve(ctx, cmd)
		}
	}
	return cmd
}

func (u *upRun) prepare(cmd *cobra.Command, words []string) (err error) {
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
	if u.source, err = findSource(s, words, u.upFlags); err != nil {
		return err
	}
	given, err := u.arguments.Peek()
	if err != nil {
		return err
	}
	u.board = board.Name(given)
	u.dryRun = given.Bool("dry_run") || given.Has("explain")
	u.once = u.once || given.Has("explain")
	if given.Err() != nil || cmd.Flags().Changed("board") {
		return given.Err()
	}
	boards := s.Boards()
	boards.DryRun = u.dryRun
	u.board, err = boards.Settle(cmd.Context(), s.Project(u.source.project), boardfile.HasList)
	u.arguments.Set("board", u.board)
	return err
}

func (u *upRun) config() app.Config {
	config := app.Config{Hosts: u.hosts, Version: frame.Release()}
	if u.onStep != "" {
		config.OnStep = newStepCommand(u.onStep, u.source.project, u.s.Err.Writer()).run
		config.OnStepBoard = u.board
	}
	return config
}

func (u *upRun) runOnce(ctx context.Context, cmd *cobra.Command) error {
	if !u.s.Remote() {
		if _, err := u.s.OperateWith(cmd, u.config()); err != nil {
			return err
		}
	}
	if !u.s.JSON {
		u.s.Out.Say("Reading %s.", u.source)
	}
	result, err := watchBoard(context.WithoutCancel(ctx), u.s, u.arguments, func() error { return u.attach(ctx) })
	return checked(u.check, result, err)
}

// attach reads the board into the arguments.
func (u *upRun) attach(ctx context.Context) error {
	tasks, err := u.source.read(ctx)
	u.s.SpellAs("tasks", u.source.String())
	if err != nil {
		return err
	}
	return boardfile.Attach(u.s, u.arguments, tasks)
}

// checkArguments makes a dry run on an empty list, so that a bad flag stops the start and does not fail every pass.
func (u *upRun) checkArguments(ctx context.Context) error {
	if err := boardfile.Attach(u.s, u.arguments, []byte("[]")); err != nil {
		return err
	}
	u.arguments.Set("dry_run", true)
	defer u.arguments.Set("dry_run", u.dryRun)
	_, _, err := frame.Ask[watch.Result](ctx, u.arguments)
	return err
}

// loop makes a pass each minute until ctx ends.
func (u *upRun) loop(ctx context.Context) error {
	minutes := u.s.Minutes()
	for ctx.Err() == nil {
		u.pass(ctx)
		select {
		case <-ctx.Done():
		case <-minutes:
		}
	}
	return nil
}

// pass watches the board once. A failure is reported, and never ends the run.
func (u *upRun) pass(ctx context.Context) {
	err := u.attach(ctx)
	if ctx.Err() != nil || errors.Is(err, errNoBoardYet) {
		return
	}
	// A pass that has begun is finished: stopped between a step and its record, it would send that step again.
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		err = u.watch(ctx)
	}
	if err == nil {
		u.failures = 0
		return
	}
	u.failures++
	u.lastSaid = ""
	u.s.Warn("%s: the board was not watched: %s", screen.Moment(u.s.Now()), u.s.Describe(err))
	u.s.ReportCause(err)
	if u.failures >= failuresToTell && !u.dryRun && !u.s.Remote() {
		if err := u.tellPerson(ctx, err); err != nil {
			u.s.Warn("the person could not be told: %s", u.s.Describe(err))
		}
	}
}

func (u *upRun) watch(ctx context.Context) error {
	result, exact, err := frame.Ask[watch.Result](ctx, u.arguments)
	if err != nil {
		return err
	}
	stepped := false
	for _, finding := range result.Findings {
		stepped = stepped || finding.Action != ladder.None && !finding.Repeat && !u.dryRun
	}
	gist := fmt.Sprint(u.source, result.Counts, len(result.Warnings))
	if !stepped && gist == u.lastSaid {
		return nil
	}
	u.lastSaid = gist
	defer warnUndelivered(u.s, result)
	return u.s.Print(exact, func() {
		u.s.Out.Heading(screen.Moment(result.Now))
		view.Watch(u.s.Out, result)
	})
}

// tellPerson has the service send the notice of a source that is down. The service sends it once for each outage.
func (u *upRun) tellPerson(ctx context.Context, cause error) error {
	service, caller, err := u.s.Local(ctx)
	if err != nil {
		return err
	}
	given, err := u.arguments.Peek()
	if err != nil {
		return err
	}
	// A command's own output may hold a secret, so it stays on the terminal.
	if failed, ok := errors.AsType[*commandError](cause); ok {
		cause = errors.New(failed.what)
	}
	return service.Sweeps.Unreadable(ctx, u.s.Now(), caller, given, u.s.Describe(cause))
}
