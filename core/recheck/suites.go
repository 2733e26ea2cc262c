package recheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoffwatch/core/gate/testresults"
	"handoffwatch/core/gate/verify"
)

// Role is what a run is for. It is also the key under which verify_done takes the run's cases.
type Role string

// The roles.
const (
	Baseline Role = "baseline"
	Results  Role = "results"
	OldTests Role = "old_tests"
	Rerun    Role = "rerun"
)

// runner runs a plan's suites.
type runner struct {
	Plan
	// dir is emptied for each run. Every run has the same path, since paths find their way into the names of cases.
	dir       string
	workTrees []string
	starting  func(Run)
	runs      []Run
}

// Run runs the suites, and returns the work with their results. It calls starting ahead of each run.
func (p Plan) Run(ctx context.Context, starting func(Run)) (work verify.Work, runs []Run, err error) {
	scratch, err := os.MkdirTemp("", "handoffwatch-")
	if err != nil {
		return work, nil, err
	}
	defer func() { err = errors.Join(err, removeAll(scratch)) }()
	// Runners print real paths, and on macOS the temporary folder is a symlink.
	resolved, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return work, nil, err
	}
	r := &runner{Plan: p, dir: filepath.Join(resolved, "run"), starting: starting}
	if r.workTrees, err = p.repo.WorkTrees(ctx); err != nil {
		return work, nil, err
	}
	work = p.Work
	for _, suite := range p.config.Suites {
		results, err := r.suite(ctx, suite)
		if err != nil {
			return work, nil, fmt.Errorf("running suite %q: %w", suite.Name, err)
		}
		work.Suites = append(work.Suites, results)
	}
	return work, r.runs, nil
}

// suite runs a suite before and after the work. It runs it again with the old tests if the work changed any,
// and once more if a test newly fails, to tell a flaky one.
func (r *runner) suite(ctx context.Context, suite Suite) (verify.Suite, error) {
	before, err := r.run(ctx, suite, Baseline)
	if err != nil {
		return verify.Suite{}, err
	}
	after, err := r.run(ctx, suite, Results)
	if err != nil {
		return verify.Suite{}, err
	}
	var old, again Run
	if r.touchesTests && (suite.Format == formatExit || !before.foundNoTests()) {
		if old, err = r.run(ctx, suite, OldTests); err != nil {
			return verify.Suite{}, err
		}
	}
	if len(newlyFailing(before.cases, after.cases)) > 0 {
		if again, err = r.run(ctx, suite, Rerun); err != nil {
			return verify.Suite{}, err
		}
	}
	testresults.Align(before.cases, after.cases, old.cases, again.cases)
	results := verify.Suite{
		Name: suite.Name, LogSHA256: after.LogSHA256, Results: after.cases,
		Baseline: testresults.Baseline(before.cases, after.cases), OldTests: old.cases, Rerun: verify.Cases{},
		Reconfigured: slices.Contains(r.reconfigured, suite.Name),
	}
	recovered := testresults.Count(again.cases, verify.Pass) > 0 && len(newlyFailing(before.cases, again.cases)) == 0
	for _, name := range newlyFailing(before.cases, after.cases) {
		if outcome := again.cases[name]; outcome != "" {
			results.Rerun[name] = outcome
		} else if recovered && !verify.IsTest(name) {
			// A case that stands for a package or a run is there only when it fails.
			results.Rerun[name] = verify.Pass
		}
	}
	return results, nil
}

// foundNoTests reports whether a run had nothing to run. pytest fails then, which must not count against the work
// that adds a repository's first tests.
func (r Run) foundNoTests() bool {
	const pytestFoundNone = 5
	return len(r.cases) == 0 || r.ExitStatus == pytestFoundNone && len(r.cases) == 1 && r.cases[verify.ExitStatus] != ""
}

// newlyFailing lists the cases that a second run could show to be flaky. A build that fails is not one,
// and a run that timed out is not worth the wait.
func newlyFailing(before, after verify.Cases) []string {
	var names []string
	for name, outcome := range after {
		hopeless := strings.HasSuffix(name, verify.BuildFailed) || after[verify.TimedOut] != "" && !verify.IsTest(name)
		if outcome == verify.Fail && before[name] != verify.Fail && !hopeless {
			names = append(names, name)
		}
	}
	return names
}
