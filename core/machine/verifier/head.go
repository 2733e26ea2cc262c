package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/recheck"
)

// ErrUncommitted refuses work that is not all in commits.
var ErrUncommitted = errors.New("only commits are checked, and there are uncommitted changes")

// VerifyHead verifies the commits that lead to HEAD, for an agent that calls its task done and names no range.
// If there are none, the error is gitrepo.ErrNoCommits.
func (v *Verifier) VerifyHead(ctx context.Context) (Outcome, error) {
	passed := ledger.Verified(v.Repo.Root)
	start, err := v.startOfWork(ctx, passed)
	if err != nil {
		return Outcome{}, err
	}
	uncommitted, err := v.changedSince(ctx, "HEAD")
	if err != nil || uncommitted {
		return Outcome{}, cmp.Or(err, ErrUncommitted)
	}
	// An agent numbers its own tasks from 1, so a contract that is on another board may be for any task of that id.
	if v.Board == nil {
		name, err := v.Boards.OfWork(ctx, v.Project, v.Task)
		if err != nil {
			return Outcome{}, err
		}
		v.Board = &name
	}
	v.Range = cmp.Or(v.Range, start+"..HEAD")
	v.Accept = v.standingAcceptance(ctx, passed)
	return v.Verify(ctx, func(recheck.Run) {})
}

// startOfWork guesses where the work began, since the event does not say. On a branch, that is the trunk. On the trunk
// itself it is the latest verified commit or, before there is one, the commit that last changed the configuration.
func (v *Verifier) startOfWork(ctx context.Context, passed []ledger.Manifest) (string, error) {
	if v.Range != "" {
		return "", nil
	}
	configured, err := v.Repo.LastChange(ctx, recheck.ConfigFile)
	if err != nil || configured == "" && v.Config == "" {
		return "", cmp.Or(err, fmt.Errorf("no %s is committed; write one with `handoffwatch verify init`", recheck.ConfigFile))
	}
	for _, trunk := range []string{"main", "master", "origin/HEAD", "origin/main", "origin/master"} {
		span, err := v.Repo.Range(ctx, trunk+"..HEAD")
		if err != nil {
			continue
		}
		if _, found, _ := v.Repo.File(ctx, span.From, recheck.ConfigFile); found || v.Config != "" {
			return span.From, nil
		}
	}
	for _, manifest := range passed {
		if !v.Repo.IsAncestor(ctx, manifest.Range.To, "HEAD") {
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
func (v *Verifier) standingAcceptance(ctx context.Context, passed []ledger.Manifest) string {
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
func (v *Verifier) changedSince(ctx context.Context, commit string) (bool, error) {
	changed, err := v.Repo.Changed(ctx, commit)
	return slices.ContainsFunc(changed, verify.IsWork), err
}
