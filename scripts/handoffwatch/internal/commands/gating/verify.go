package gating

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/recheck"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/gates/after"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// repoFlag gives a command --repo-dir, and returns the way to open that repository.
func repoFlag(cmd *cobra.Command) func(context.Context) (gitrepo.Repo, error) {
	dir := cmd.Flags().String("repo-dir", ".", "A `folder` of the git repository")
	return func(ctx context.Context) (gitrepo.Repo, error) { return gitrepo.Open(ctx, *dir) }
}

// verifier is one run of verify. Its exported fields are flags, which args checks by these names.
type verifier struct {
	Range  string `json:"range"`
	Task   string `json:"task"`
	Board  string `json:"board"`
	Accept string `json:"accept"`
	verify.Criteria

	session    *frame.Session
	repo       gitrepo.Repo
	configFile string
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
	v, flags := &verifier{session: s}, cmd.Flags()
	flags.StringVar(&v.Range, "range", "", "The commit before the work and its last, as `A..B`")
	flags.StringVar(&v.Task, "task", "", "The `id` of the task that is called done")
	flags.StringVar(&v.Board, "board", board.DefaultName, "The task's board")
	flags.StringArrayVar(&v.MustPass, "must-pass", nil, "A `glob` of cases that must pass, besides the contract's; repeatable")
	flags.StringArrayVar(&v.MustNotTouch, "must-not-touch", nil, "A `glob` of paths to leave alone, besides the contract's; repeatable")
	flags.StringVar(&v.Accept, "accept", "", "Pass the findings that need review, and record `why`")
	flags.StringVar(&v.configFile, "config", "",
		"Use this `FILE` in place of "+recheck.ConfigFile+", for a range from before there was one")
	hook := flags.Bool("hook", false, "Run as Claude Code's TaskCompleted hook: exit 2 hands a refusal back, and 1 is an error")
	openRepo := repoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		// A suite has a process group of its own, so only we hear an interrupt, and must pass it on.
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		s.SpellAsFlags("range", "task", "board", "accept", "must_pass", "must_not_touch")
		if *hook {
			return v.hook(ctx, cmd, openRepo)
		}
		if flags.Changed("accept") && (!s.Typed("accept") || strings.TrimSpace(v.Accept) == "") {
			return fmt.Errorf("%s: type --accept for one verdict, with why its findings are acceptable", s.Origin("accept"))
		}
		if v.repo, err = openRepo(ctx); err != nil {
			return err
		}
		outcome, err := v.verify(ctx, func(run recheck.Run) { s.Err.Say("Running %s", describeRun(run)) })
		if err != nil {
			return err
		}
		err = s.Print(outcome.exact, func() { showOutcome(s, v.repo, outcome) })
		if err != nil || outcome.Verdict == verify.Verified {
			return err
		}
		return frame.Findings
	}
	cmd.AddCommand(verifyInitCommand(s))
	return cmd
}

// checkFlags refuses now what the tool would refuse only after the suites have run.
func (v *verifier) checkFlags() error {
	body, err := json.Marshal(v)
	if err != nil {
		return errors.New("the flags must be UTF-8 text")
	}
	flags, err := args.Parse(body)
	if err != nil {
		return err
	}
	flags.Require("range", "task")
	v.Task, v.Accept = flags.String("task", task.MaxID), flags.String("accept", verify.MaxAccepted)
	v.Criteria = verify.ReadCriteria(flags)
	board.Name(flags)
	return flags.Err()
}

// verdict is a verdict that has been recorded.
type verdict struct {
	ledger.Manifest
	// suites has every case, even if the manifest's were folded.
	suites []verify.Suite
	// file is the manifest's path, and exact the tool's result.
	file  string
	exact jsontext.Value
}

// verify runs the suites, records the verdict and writes the manifest.
func (v *verifier) verify(ctx context.Context, starting func(recheck.Run)) (outcome verdict, err error) {
	if err := v.checkFlags(); err != nil {
		return outcome, err
	}
	if outcome.Config, err = v.readConfig(); err != nil {
		return outcome, err
	}
	if outcome.Range, err = v.repo.Range(ctx, v.Range); err != nil {
		return outcome, err
	}
	plan, err := recheck.Read(ctx, v.repo, outcome.Range, v.Task, outcome.Config)
	if err != nil {
		return outcome, err
	}
	plan.Work.Criteria, plan.Work.Accepted = v.Criteria, v.Accept
	if outcome.Work, outcome.Runs, err = plan.Run(ctx, starting); err != nil {
		return outcome, err
	}
	// This comes after the runs, during which another task may have been verified.
	if outcome.Work.VerifiedFor, err = ledger.VerifiedFor(ctx, v.repo, outcome.Range, outcome.Work); err != nil {
		return outcome, err
	}
	outcome.suites = outcome.Work.Suites
	if outcome.Work, err = v.fit(ctx, outcome.Work); err != nil {
		return outcome, err
	}
	var result after.VerifyResult
	if outcome.exact, err = v.call(ctx, outcome.Work, false, &result); err != nil {
		return outcome, err
	}
	outcome.Judgment, outcome.Receipt = result.Judgment, result.Receipt
	if outcome.file, err = ledger.WriteManifest(v.repo, outcome.Manifest); err != nil {
		return outcome, fmt.Errorf("the verdict, %s, is recorded, but its manifest could not be written: %w", result.Verdict, err)
	}
	return outcome, nil
}

// readConfig returns the text of --config, or "".
func (v *verifier) readConfig() (string, error) {
	if v.configFile == "" {
		return "", nil
	}
	content, err := v.session.ReadInput(v.configFile)
	if err != nil {
		return "", err
	}
	if _, err := recheck.ParseConfig(content); err != nil {
		return "", fmt.Errorf("%s: %w", frame.InputName(v.configFile), err)
	}
	return string(text.UTF8(content)), nil
}

// fit folds work that is too large for one call. A dry run tells which cases the task's contract needs to see.
func (v *verifier) fit(ctx context.Context, work verify.Work) (verify.Work, error) {
	// The rest is for the other arguments, and for the escaping that a gateway adds.
	const room = args.MaxBytes * 3 / 4
	encoded, err := json.Marshal(work)
	if err != nil || len(encoded) <= room {
		return work, err
	}
	var probe after.VerifyResult
	if _, err := v.call(ctx, verify.Work{TaskID: work.TaskID, KnownFailures: work.KnownFailures}, true, &probe); err != nil {
		return work, err
	}
	return verify.Fold(work, work.With(probe.Receipt.Contract.Criteria))
}

func (v *verifier) call(ctx context.Context, work verify.Work, dryRun bool, result *after.VerifyResult) (jsontext.Value, error) {
	body, err := json.Marshal(struct {
		Board  string `json:"board"`
		DryRun bool   `json:"dry_run,omitzero"`
		verify.Work
	}{v.Board, dryRun, work})
	if err != nil {
		return nil, err
	}
	exact, err := v.session.Call(ctx, after.VerifyTool, body)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(exact, result); err != nil {
		return nil, err
	}
	if result.Receipt.Format != verify.Format {
		return nil, errors.New("the deployment judges by other rules than this command, so its verdict is not shown: upgrade the older one")
	}
	return exact, nil
}
