package boardfile

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/project"
)

// planPatterns are where agents keep their plans: spec-kit, Kiro, OpenSpec, Ralph and its kin, and BMAD in each of its versions.
var planPatterns = []string{
	"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md",
	"fix_plan.md", "@fix_plan.md", ".ralph/fix_plan.md", "TODO.md", FeatureList, "scripts/ralph/prd.json",
	"_bmad-output/*/sprint-status.yaml", "_bmad-output/sprint-status.yaml", "docs/*/sprint-status.yaml", "docs/sprint-status.yaml",
	".bmad-ephemeral/sprint-status.yaml", "sprint-status.yaml",
}

// FeatureList is the name of a file that is a plan, whichever fields its rows have.
const FeatureList = "feature_list.json"

// Plan is a file that may hold a plan.
type Plan struct {
	// Path is the file, and Place its path from the folder in which it was found, with forward slashes.
	Path, Place string
}

// Name is that of the plan's folder, or of its file where it has no folder of its own.
func (p Plan) Name() string {
	folder, file := path.Split(p.Place)
	if file == "tasks.md" {
		return path.Base(folder)
	}
	return strings.TrimPrefix(strings.TrimSuffix(file, path.Ext(file)), "@")
}

// Plans lists the plans of a project's folder, old ones too, always in the same order.
func Plans(dir string) (plans []Plan) {
	for _, pattern := range planPatterns {
		places, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are sound.
		for _, place := range places {
			file := filepath.Join(dir, filepath.FromSlash(place))
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && path.Base(path.Dir(place)) != "archive" {
				plans = append(plans, Plan{Path: file, Place: place})
			}
		}
	}
	return plans
}

// Time is when a file last changed. That is the time of its last commit if git has it unchanged, since a checkout makes
// every file look new. It is zero for a pipe or a folder.
func Time(ctx context.Context, file string) time.Time {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return time.Time{}
	}
	if committed := gitrepo.Committed(ctx, project.Real(file)); !committed.IsZero() {
		return committed
	}
	return info.ModTime().UTC()
}

// ChangedAfter returns the Time of each of some files that changed after a moment. It runs git twice for each checkout,
// however many old plans that has.
func ChangedAfter(ctx context.Context, files []string, since time.Time) map[string]time.Time {
	byCheckout := map[string]map[string]string{}
	for _, file := range files {
		target := project.Real(file)
		checkout := project.Of(filepath.Dir(target), "").Checkout
		inside, _ := filepath.Rel(checkout, target) // Both are absolute.
		if byCheckout[checkout] == nil {
			byCheckout[checkout] = map[string]string{}
		}
		byCheckout[checkout][filepath.ToSlash(inside)] = file
	}
	changed := map[string]time.Time{}
	for checkout, files := range byCheckout {
		commits := gitrepo.Repo{Root: checkout}.CommittedAfter(ctx, slices.Collect(maps.Keys(files)), since)
		for inside, file := range files {
			at, isUnchanged := commits[inside]
			if info, err := os.Stat(file); err == nil && !isUnchanged {
				at = info.ModTime().UTC()
			}
			if at.After(since) {
				changed[file] = at
			}
		}
	}
	return changed
}
