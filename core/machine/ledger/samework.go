package ledger

import (
	"context"
	"slices"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
)

// VerifiedFor returns another task if all the work of a range was verified for others, or else "".
// It reads every work tree, since an agent's manifests may not have been committed or merged yet.
func VerifiedFor(ctx context.Context, repo gitrepo.Repo, span gitrepo.Range, work verify.Work) (string, error) {
	roots, err := repo.WorkTrees(ctx)
	if err != nil {
		return "", err
	}
	var commits []string
	for _, commit := range work.Commits {
		if slices.ContainsFunc(commit.Paths, verify.IsWork) {
			commits = append(commits, commit.SHA)
		}
	}
	other, unclaimed := "", commits
	for _, manifest := range Verified(slices.Compact(roots)...) {
		// A task that was accepted with another's work has no claim on it.
		if manifest.Work.VerifiedFor != "" {
			continue
		}
		covered := manifest.covers(ctx, repo, span)
		if !slices.ContainsFunc(commits, covered) {
			continue
		}
		if manifest.Work.TaskID == work.TaskID {
			return "", nil
		}
		other, unclaimed = manifest.Work.TaskID, slices.DeleteFunc(slices.Clone(unclaimed), covered)
	}
	if len(unclaimed) > 0 {
		return "", nil
	}
	return other, nil
}

// covers returns a test of whether the manifest's work includes a commit of a range. It includes all of a range that
// makes the very same change under other ids, as after an amend or a squash.
func (m Manifest) covers(ctx context.Context, repo gitrepo.Repo, span gitrepo.Range) func(commit string) bool {
	if m.Range.Base == span.Base {
		// An error means that git no longer has the commit, and then only the ids can tell.
		if changed, err := repo.Changed(ctx, m.Range.To, span.To); err == nil && !slices.ContainsFunc(changed, verify.IsWork) {
			return func(string) bool { return true }
		}
	}
	own := map[string]bool{}
	for _, commit := range m.Work.Commits {
		own[commit.SHA] = true
	}
	return func(commit string) bool { return own[commit] }
}
