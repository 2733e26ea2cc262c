package gating

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/verifier"
	"handoffwatch/core/recheck"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// repoFlag gives a command --repo-dir, and returns the way to open that repository.
func repoFlag(cmd *cobra.Command) func(context.Context) (gitrepo.Repo, error) {
	dir := cmd.Flags().String("repo-dir", ".", "A `folder` of the git repository")
	return func(ctx context.Context) (gitrepo.Repo, error) { return gitrepo.Open(ctx, *dir) }
}

func verifyCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify --range A..B --task ID",
		Short: "Re-run the checks on work that is called done",
		Long: "Run the suites of " + recheck.ConfigFile + ", as it was at A, on clean checkouts: A, B, and B with the tests of A.\n" +
			"Record the verdict, and write the evidence manifest. The suites run the work's code with your rights.\n" +
			"Exits 0 if verified, 1 if refused or in need of review, and 2 on an error.",
		Example: `  handoffwatch verify init
  handoffwatch verify --range main..agent/retry --task T-42 --must-pass '*TestRetry'`,
		Args: frame.Words(0, 0),
	}
	v, flags := &verifier.Verifier{}, cmd.Flags()
	flags.StringVar(&v.Range, "range", "", "The commit before the work and its last, as `A..B`")
	flags.StringVar(&v.Task, "task", "", "The `id` of the task that is called done")
	boardName := flags.String("board", "", "The task's `board` (default: the project's, or the one that has the task)")
	flags.StringArrayVar(&v.MustPass, "must-pass", nil, "A `glob` of cases that must pass, besides the contract's; repeatable")
	flags.StringArrayVar(&v.MustNotTouch, "must-not-touch", nil, "A `glob` of paths to leave alone, besides the contract's; repeatable")
	flags.StringVar(&v.Accept, "accept", "", "Pass the findings that need review, and record `why`")
	flags.String("config", "",
		"Use this `FILE` in place of "+recheck.ConfigFile+", for a range from before there was one")
	hook := flags.Bool("hook", false, "Run as Claude Code's TaskCompleted hook: exit 2 hands a refusal back, and 1 is an error")
	repoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A suite has a process group of its own, so only we hear an interrupt, and must pass it on.
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		s.SpellAsFlags("range", "task", "board", "accept", "must_pass", "must_not_touch")
		if flags.Changed("board") {
			v.Board = boardName
		}
		v.Boards = s.Boards()
		if *hook {
			return verifyAsHook(ctx, s, cmd, v)
		}
		if flags.Changed("accept") && (!s.Typed("accept") || strings.TrimSpace(v.Accept) == "") {
			return fmt.Errorf("%s: type --accept for one verdict, with why its findings are acceptable", s.Origin("accept"))
		}
		if err := openWork(ctx, s, cmd, v, cmd.Flag("repo-dir").Value.String()); err != nil {
			return err
		}
		outcome, err := v.Verify(ctx, func(run recheck.Run) { s.Err.Say("Running %s", describeRun(run)) })
		if err != nil {
			return err
		}
		err = s.Print(outcome.Exact, func() { showOutcome(s, v.Repo, outcome) })
		if err != nil || outcome.Verdict == verify.Verified {
			return err
		}
		return frame.Findings
	}
	cmd.AddCommand(verifyInitCommand(s))
	return cmd
}

// openWork gives a verifier the repository and the project of a folder, and the text of --config.
func openWork(ctx context.Context, s *frame.Session, cmd *cobra.Command, v *verifier.Verifier, folder string) (err error) {
	v.Project = s.Project(folder)
	v.Repo, err = gitrepo.Open(ctx, folder)
	file := cmd.Flag("config").Value.String()
	if err != nil || file == "" {
		return err
	}
	content, err := s.ReadInput(file)
	if err != nil {
		return err
	}
	if _, err := recheck.ParseConfig(content); err != nil {
		return fmt.Errorf("%s: %w", frame.InputName(file), err)
	}
	v.Config = string(text.UTF8(content))
	return nil
}
