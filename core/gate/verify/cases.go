package verify

import (
	"maps"
	"slices"
	"strings"
)

// Outcome is how a test case ended. The empty Outcome is a case that is not there.
type Outcome string

// The outcomes.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	Skip Outcome = "skip"
)

// Choices lists the outcomes.
func (Outcome) Choices() []string { return []string{string(Pass), string(Fail), string(Skip)} }

// Cases is a run's outcomes, by case name.
type Cases map[string]Outcome

// The cases that stand for a whole run, where its tests do not say how it ended.
const (
	ExitStatus = "(exit status)"
	TimedOut   = "(timed out)"
	Unfinished = "(did not finish)"
	Unreadable = "(unreadable results)"
)

// The endings of the cases that stand for a package or a file, where no test accounts for its failure.
const (
	BuildFailed   = " (build failed)"
	PackageFailed = " (package failed)"
	SuiteFailed   = " (suite failed)"
)

// WholeRun reports whether a case stands for a whole run.
func WholeRun(name string) bool {
	return name == ExitStatus || name == TimedOut || name == Unfinished || name == Unreadable
}

// IsTest reports whether a case is a test, and does not stand for a run, a package or a file.
func IsTest(name string) bool {
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return !WholeRun(name) && !ends(BuildFailed) && !ends(PackageFailed) && !ends(SuiteFailed)
}

// names lists the cases of the suite's runs in order, each once.
func (s Suite) names() []string {
	var names []string
	for _, run := range []Cases{s.Results, s.Baseline, s.OldTests} {
		names = slices.AppendSeq(names, maps.Keys(run))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
