package gating

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/verifier"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// To Claude Code, status 2 keeps the task open and gives standard error to the agent. Any other failure only warns the user.
const (
	errHandBack  = frame.Failed
	errNoVerdict = frame.Findings
)

// verifyAsHook verifies the task of a TaskCompleted event. An error of ours must not hold the agent up: the task is
// then left without a verdict, which require_verification finds.
func verifyAsHook(ctx context.Context, s *frame.Session, cmd *cobra.Command, v *verifier.Verifier) error {
	err := onCompletion(ctx, s, cmd, v)
	if err == nil || errors.Is(err, errHandBack) {
		return err
	}
	s.Warn("handoffwatch could not verify the task: %v", err)
	return errNoVerdict
}

func onCompletion(ctx context.Context, s *frame.Session, cmd *cobra.Command, v *verifier.Verifier) error {
	if cmd.Flags().Changed("accept") {
		return errors.New("--accept is for a person, and cannot be used with --hook")
	}
	if s.Interactive() {
		return errors.New("--hook reads a TaskCompleted event on standard input")
	}
	input, err := s.ReadInput("-")
	if err != nil {
		return err
	}
	event, err := harness.ReadCompletion(input)
	if err != nil || event.Irrelevant() {
		return err
	}
	v.Task = cmp.Or(v.Task, event.BoardID(s.Getenv))
	if v.Task == "" {
		return errors.New("the event has no task_id: --hook is for TaskCompleted")
	}
	folder := cmd.Flag("repo-dir").Value.String()
	if !cmd.Flags().Changed("repo-dir") {
		folder = cmp.Or(event.Folder, folder)
	}
	if err := openWork(ctx, s, cmd, v, folder); err != nil {
		return err
	}
	// The verdict belongs on the board on which the agent's other hooks check in.
	v.Project = s.Project(harness.Claude.SessionFolder(folder, s.Getenv))
	calledDone, err := event.CalledDone(filepath.Join(v.Repo.GitDir, "handoffwatch"))
	if err != nil || !calledDone {
		return err
	}
	return verifyHead(ctx, s.Err, v)
}

// verifyHead explains a refusal to the agent.
func verifyHead(ctx context.Context, out *screen.Screen, v *verifier.Verifier) error {
	outcome, err := v.VerifyHead(ctx)
	if errors.Is(err, verifier.ErrUncommitted) {
		out.Say("Task %s is not verified: %v. Commit, then complete it.", v.Task, err)
		return errHandBack
	}
	if errors.Is(err, gitrepo.ErrNoCommits) {
		out.Say("Task %s is not verified (%s): no work has been committed. Commit it, then complete the task.", v.Task, verify.NoChange)
		return errHandBack
	}
	if err != nil || outcome.Verdict == verify.Verified {
		return err
	}
	showFindings(out, outcome)
	showLogs(out, v.Repo, outcome)
	if outcome.NeedsReview {
		out.Say("Mend these, commit, and complete the task again. If the work is right as it is, leave the task open and ask a person " +
			"to review it.")
	} else {
		out.Say("Fix these, commit, and complete the task again.")
	}
	return errHandBack
}
