package watching

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

func watchCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [FILE, DIR or -]",
		Short: "Say which tasks are stuck, and take one step on each",
		Long: `Say which tasks are stuck, and take at most one step on each. The board is JSON,
JSON Lines, CSV, YAML, a Markdown checklist or table, a tracker's own export, or a
folder with a file a task.
Webhook retries that are due are sent first, so cron needs nothing else.`,
		Example: `  handoffwatch watch tasks.json --backup-agent cy
  bd export | handoffwatch watch --dry-run --check
  handoffwatch watch tasks.csv --webhooks ada=https://example.com/wake
  handoffwatch watch tasks.json --explain T-1`,
		Args: frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "watch", "tasks")
	check := cmd.Flags().Bool("check", false, "Exit 1 if any task is stalled or failing.")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		name, given := s.Input(words)
		if !given {
			return errors.New("watch needs a board. Name a file or folder, as in \"handoffwatch watch tasks.json\", or pipe one in")
		}
		if s.Out.Discarded() {
			offerToBackup(cmd, arguments)
		}
		ctx, keepList := watch.WithList(cmd.Context())
		result, err := watchBoard(ctx, s, arguments, func() error { return attachList(ctx, cmd, s, arguments, name, keepList) })
		if err == nil && s.Getenv("CI") != "" {
			warnIfForgetful(s)
		}
		return checked(*check, result, err)
	}
	return cmd
}

// setFileTime dates a list whose rows have no times by its file.
// attachList reads a list into the arguments, with its file's time and its board, and hands it to keepList.
func attachList(
	ctx context.Context, cmd *cobra.Command, s *frame.Session, arguments *frame.Arguments, name string,
	keepList func(tracker.Board, tracker.Options),
) error {
	s.SpellAs("tasks", frame.InputName(name))
	text, err := boardfile.Read(ctx, s.In, name)
	if err != nil {
		return err
	}
	// If either fails, the tool names the bad flags, together with the list's own mistakes.
	_, options, badFlags := arguments.Rules()
	list, err := tracker.Read(text, options)
	if badFlags == nil && (fault.Is(err, fault.TooLarge) || err != nil && len(text) > args.MaxBytes) {
		return err // A second reading would take as much time and memory again.
	}
	if err == nil && badFlags == nil {
		keepList(list, options)
		setFileTime(ctx, arguments, name, list.Timeless())
		if !cmd.Flags().Changed("board") {
			if err := chooseBoard(ctx, s, arguments, name, list.Tasks); err != nil {
				return err
			}
		}
	}
	tasks, err := boardfile.Argument(text)
	if err != nil {
		return err
	}
	return arguments.AttachTasks(tasks)
}

func setFileTime(ctx context.Context, arguments *frame.Arguments, file string, timeless bool) {
	if !timeless || file == "-" {
		return
	}
	if at := boardfile.Time(ctx, file); !at.IsZero() {
		arguments.Set("file_time", at)
	}
}

// chooseBoard keeps a list from sharing the ladders of another.
func chooseBoard(ctx context.Context, s *frame.Session, arguments *frame.Arguments, file string, tasks []task.Task) error {
	mode, err := frame.Peek[watch.Mode](arguments)
	if err != nil {
		return err
	}
	boards := s.Boards()
	boards.DryRun = mode.DryRun
	name, err := boards.OfFile(ctx, file, tasks)
	if err != nil || name == board.DefaultName {
		return err
	}
	arguments.Set("board", name)
	return nil
}

func watchSourceCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "watch-source [BOARD]",
		Short:             "Watch a board now, from the source that schedule saved",
		Args:              frame.Words(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	arguments := s.Arguments(cmd, "watch_source")
	check := cmd.Flags().Bool("check", false, "Exit 1 if any task is stalled or failing.")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := arguments.SetWords(words, "board"); err != nil {
			return err
		}
		result, err := watchBoard(cmd.Context(), s, arguments, func() error { return nil })
		return checked(*check, result, err)
	}
	return cmd
}

// offerToBackup is the default where nobody reads the output, and so nobody would make an offer's tracker call.
func offerToBackup(cmd *cobra.Command, arguments *frame.Arguments) {
	if !cmd.Flags().Changed("offer-via") {
		arguments.Set("offer_via", "backup")
	}
}

// warnIfForgetful is for a run that is meant to be repeated. Where each gets a new store, no ladder passes its first step.
func warnIfForgetful(s *frame.Session) {
	if s.CreatedStore() {
		s.Warn("the store is new, so this run remembers nothing of earlier ones. If that is so each time, as in CI, every nudge is " +
			"the first and the person is never asked. Keep the folder of --data between runs, or add --nudges-before-reassign 0 " +
			"and --person-webhook to ask at once.")
	}
}

// checked turns findings into an exit status, under --check.
func checked(check bool, result *watch.Result, err error) error {
	if err == nil && check && result.Counts.Stalled+result.Counts.Failing > 0 {
		return frame.Findings
	}
	return err
}

// watchBoard makes one call of watch and prints its result. attach reads the board into the arguments.
func watchBoard(ctx context.Context, s *frame.Session, arguments *frame.Arguments, attach func() error) (*watch.Result, error) {
	mode, mistake := frame.Peek[watch.Mode](arguments) // The call names it, with any others.
	if mode.DryRun {
		s.RunDry()
	}
	// Retries come before the board is read, so that a broken export does not hold them up too.
	if !mode.DryRun && mistake == nil && !s.Remote() {
		if err := retryDeliveries(ctx, s); err != nil {
			return nil, err
		}
	}
	if err := attach(); err != nil {
		return nil, err
	}
	result, err := frame.Show(ctx, arguments, func(result *watch.Result) {
		if result.Explanation != nil {
			view.Explanation(s.Out, result.Explanation)
			view.Warnings(s.Out, result.Warnings)
		} else {
			view.Watch(s.Out, result)
		}
	})
	if err == nil {
		warnUndelivered(s, result)
	}
	return result, err
}

// retryDeliveries fails only if the store does. One bad delivery must not keep the board from being watched.
func retryDeliveries(ctx context.Context, s *frame.Session) error {
	service, caller, err := s.Local(ctx)
	if err != nil {
		return err
	}
	summary, err := service.Sweeps.RetryDeliveries(ctx, caller.Account)
	if summary.Delivered > 0 && !s.JSON {
		defer s.Out.Blank()
		s.Out.Say("Delivered %s from an earlier call.", screen.Count(summary.Delivered, "webhook"))
	}
	for _, problem := range summary.Problems {
		s.Warn("%s", problem)
	}
	if err != nil {
		s.Warn("some retries could not be made: %s", fault.From(err).Message)
		s.ReportCause(err)
	}
	return nil
}

// warnUndelivered uses standard error, which cron mails even where the table is thrown away.
func warnUndelivered(s *frame.Session, result *watch.Result) {
	if s.Out.Discarded() && result.Mode == watch.Acting {
		view.LeftToCaller(s.Err, untaken(result))
	}
	tasks := map[board.Status][]string{}
	for _, finding := range result.Findings {
		status := board.Status(finding.Delivery)
		tasks[status] = append(tasks[status], finding.ID)
	}
	warn := func(ids []string, fate string) {
		if len(ids) > 0 {
			s.Warn("%s %s: %s.", screen.Count(len(ids), "step"), fate, ladder.List(ids, 10))
		}
	}
	// With no miss to report, they are only waiting their turn at a slow --on-step command.
	if slices.ContainsFunc(result.Warnings, view.AboutDelivery) {
		warn(tasks[board.Retrying], "not delivered yet, and to be retried")
	}
	warn(tasks[board.Failed], "not delivered, and given up as failed")
	for _, warning := range result.Warnings {
		if view.AboutDelivery(warning) {
			s.Warn("%s", warning.Message)
		}
	}
}

// untaken leaves out the calls of earlier offers, which would otherwise be mailed again at every run.
func untaken(result *watch.Result) *watch.Result {
	fresh := *result
	fresh.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f ladder.Finding) bool { return f.Action == ladder.None })
	return &fresh
}
