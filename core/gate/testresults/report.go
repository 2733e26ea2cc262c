// Package testresults reads what test runners write into each case's outcome.
// It is pure: no I/O of its own, and no clock.
package testresults

import (
	"maps"
	"strings"

	"handoffwatch/core/gate/verify"
)

// Add notes a case's outcome. Of several under one name, as from a repeated run, a failure
// outweighs a pass, and a pass a skip.
func Add(cases verify.Cases, name string, outcome verify.Outcome) {
	name = strings.ToValidUTF8(name, "\ufffd")
	if earlier := cases[name]; earlier != verify.Fail && (earlier != verify.Pass || outcome == verify.Fail) {
		cases[name] = outcome
	}
}

// Count returns how many cases have an outcome.
func Count(cases verify.Cases, outcome verify.Outcome) int {
	count := 0
	for _, got := range cases {
		if got == outcome {
			count++
		}
	}
	return count
}

// Baseline returns the cases of a run before the work that may be held against, or excuse, those after it.
// No failure is excused if nothing passes afterwards: a suite that cannot even start would otherwise verify any work,
// by failing in the same way twice.
func Baseline(before, after verify.Cases) verify.Cases {
	broken := Count(after, verify.Pass) == 0
	kept := maps.Clone(before)
	maps.DeleteFunc(kept, func(name string, outcome verify.Outcome) bool {
		return outcome == verify.Fail && broken && (verify.WholeRun(name) || after[name] == verify.Fail)
	})
	return kept
}
