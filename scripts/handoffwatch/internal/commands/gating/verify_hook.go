package gating

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/recheck"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// To Claude Code, status 2 keeps the task open and gives standard error to the agent. Any other failure only warns the user.
const (
	errHandBack  = frame.Failed
	errNoVerdict = frame.Findings
)

// hook verifies the task of a TaskCompleted event. An error of ours must not hold the agent up: the task is then left
// without a verdict, which require_verification finds.
func (v *verifier) hook(ctx context.Context, cmd *cobra.Command, openRepo func(context.Context) (gitrepo.Repo, error)) error {
	err := v.onEvent(ctx, cmd, openRepo)
	if err == nil || errors.Is(err, errHandBack) {
		return err
	}
	v.session.Warn("handoffwatch could not verify the task: %v", err)
	return errNoVerdict
}

func (v *verifier) onEvent(ctx context.Context, cmd *cobra.Command, openRepo func(context.Context) (gitrepo.Repo, error)) error {
	if cmd.Flags().Changed("accept") {
		return errors.New("--accept is for a person, and cannot be used with --hook")
	}
	if v.session.Interactive() {
		return errors.New("--hook reads a TaskCompleted event on standard input")
	}
	input, err := v.session.ReadInput("-")
	if err != nil {
		return err
	}
	event, err := harness.ReadCompletion(input)
	if err != nil || event.Irrelevant() {
		return err
	}
	v.Task = cmp.Or(v.Task, event.TaskID())
	if v.Task == "" {
		return errors.New("the event has no task_id: --hook is for TaskCompleted")
	}
	if event.Folder != "" && !cmd.Flags().Changed("repo-dir") {
		if err := cmd.Flags().Set("repo-dir", event.Folder); err != nil {
			return err
		}
	}
	if v.repo, err = openRepo(ctx); err != nil {
		return err
	}
	calledDone, err := event.CalledDone(filepath.Join(v.repo.GitDir, "handoffwatch"))
	if err != nil || !calledDone {
		return err
	}
	return v.verifyHead(ctx)
}

// verifyHead verifies the commits that lead to HEAD, and explains a refusal to the agent.
func (v *verifier) verifyHead(ctx context.Context) error {
	out := v.session.Err
	passed := ledger.Verified(v.repo.Root)
	start, err := v.hookStart(ctx, passed)
	if err != nil {
		return err
	}
	uncommitted, err := v.changedSince(ctx, "HEAD")
	if err != nil {
		return err
	}
	if uncommitted {
		out.Say("Task %s is not verified: only commits are checked, and there are uncommitted changes. Commit, then complete it.", v.Task)
		return errHandBack
	}
	v.Range = cmp.Or(v.Range, start+"..HEAD")
	v.Accept = v.standingAcceptance(ctx, passed)
	outcome, err := v.verify(ctx, func(recheck.Run) {})
	if errors.Is(err, gitrepo.ErrNoCommits) {
		out.Say("Task %s is not verified (%s): no work has been committed. Commit it, then complete the task.", v.Task, verify.NoChange)
		return errHandBack
	}
	if err != nil || outcome.Verdict == verify.Verified {
		return err
	}
	showFindings(out, outcome)
	showLogs(out, v.repo, outcome)
	if outcome.NeedsReview {
		out.Say("Mend these, commit, and complete the task again. If the work is right as it is, leave the task open and ask a person " +
			"to review it.")
	} else {
		out.Say("Fix these, commit, and complete the task again.")
	}
	return errHandBack
}

// hookStart guesses where the work began, since the event does not say. On a branch, that is the trunk. On the trunk
// itself it is the latest verified commit or, before there is one, the commit that last changed the configuration.
func (v *verifier) hookStart(ctx context.Context, passed []ledger.Manifest) (string, error) {
	if v.Range != "" {
		return "", nil
	}
	configured, err := v.repo.LastChange(ctx, recheck.ConfigFile)
	if err != nil || configured == "" && v.configFile == "" {
		return "", cmp.Or(err, fmt.Errorf("no %s is committed; write one with `handoffwatch verify init`", recheck.ConfigFile))
	}
	for _, trunk := range []string{"main", "master", "origin/HEAD", "origin/main", "origin/master"} {
		span, err := v.repo.Range(ctx, trunk+"..HEAD")
		if err != nil {
			continue
		}
		if _, found, _ := v.repo.File(ctx, span.From, recheck.ConfigFile); found || v.configFile != "" {
			return span.From, nil
		}
	}
	for _, manifest := range passed {
		if !v.repo.IsAncestor(ctx, manifest.Range.To, "HEAD") {
			continue
		}
		// With nothing new, the same commits are judged again. For another task that is same_work.
		if changed, err := v.changedSince(ctx, manifest.Range.To); err != nil || !changed {
			return manifest.Range.From, err
		}
		return manifest.Range.To, nil
	}
	return cmp.Or(configured, "HEAD"), nil
}

// standingAcceptance returns why a person accepted this task's work, if it has not changed since.
// Without it, completing the task would undo their review.
func (v *verifier) standingAcceptance(ctx context.Context, passed []ledger.Manifest) string {
	for _, manifest := range passed {
		if manifest.Work.TaskID != v.Task {
			continue
		}
		if changed, err := v.changedSince(ctx, manifest.Range.To); err == nil && !changed {
			return manifest.Receipt.Accepted
		}
	}
	return ""
}

// changedSince reports whether the work tree's tracked files hold any work that a commit does not.
func (v *verifier) changedSince(ctx context.Context, commit string) (bool, error) {
	changed, err := v.repo.Changed(ctx, commit)
	return slices.ContainsFunc(changed, verify.IsWork), err
}
