package verify

import (
	"slices"
	"strings"
)

func (j *judge) requiredSuites(work Work) {
	for _, name := range work.RequiredSuites {
		i := slices.IndexFunc(work.Suites, func(s Suite) bool { return s.Name == name })
		if i < 0 {
			j.find(Finding{Reason: MissingSuite, Suite: name, Message: "The suite is required, and absent."})
		} else if len(work.Suites[i].Results) == 0 && !j.retired(work.Suites[i]) {
			j.find(Finding{Reason: MissingSuite, Suite: name, Message: "The suite is required, and has no results."})
		}
	}
}

// history is one case's outcome in each run, and what its suite shows around it.
type history struct {
	name                    string
	before, now, old, rerun Outcome
	// known says that the case is among known_failures.
	known bool
	surroundings
}

// surroundings is what a suite shows as a whole.
type surroundings struct {
	// anyPass says that some case passes, and newPass that one does which the baseline lacks.
	anyPass, newPass bool
	// oldBroken says that some old tests did not run.
	oldBroken bool
	// oldFailure says that a case failed before the work, and still does or is gone. A new failure may be the same one.
	// oldBuildFailure says the same of a build.
	oldFailure, oldBuildFailure bool
}

// retired reports whether the work removed a suite or changed its runner, so that the old command shows nothing.
func (j *judge) retired(suite Suite) bool {
	if j.format < 3 || !suite.Reconfigured {
		return false
	}
	for name, outcome := range suite.Results {
		if IsTest(name) || outcome == Pass {
			return false
		}
	}
	return true
}

func (j *judge) suite(suite Suite) {
	if j.retired(suite) {
		j.find(Finding{Reason: MissingSuite, Reviewable: true, Suite: suite.Name,
			Message: "The work removes or changes this suite in the configuration, and its old command runs no test."})
		return
	}
	names := suite.names()
	known := j.known(suite, names)
	var around surroundings
	for _, name := range names {
		before, now := suite.Baseline[name], suite.Results[name]
		around.anyPass = around.anyPass || now == Pass
		around.newPass = around.newPass || now == Pass && before == ""
		around.oldBroken = around.oldBroken || suite.OldTests[name] == Fail && !IsTest(name)
		if before == Fail && (now == "" || now == Fail && !known[name]) {
			around.oldFailure = true
			around.oldBuildFailure = around.oldBuildFailure || strings.HasSuffix(name, BuildFailed)
		}
	}
	for _, name := range names {
		h := history{name, suite.Baseline[name], suite.Results[name], suite.OldTests[name], suite.Rerun[name], known[name], around}
		var finding Finding
		switch j.format {
		case 1:
			finding = Finding{Reason: NewFailure, Message: h.regression()}
		case 2:
			finding = h.strictFinding()
		default:
			finding = h.finding()
			j.noteProgress(suite.Name, h)
		}
		if finding.Message != "" {
			finding.Suite, finding.Case = suite.Name, name
			j.find(finding)
		}
	}
}

// known returns the cases of known_failures. A Go test fails with its subtest, so it is known with it.
func (j *judge) known(suite Suite, names []string) map[string]bool {
	known := map[string]bool{}
	for _, name := range names {
		if j.exhausted() || !slices.ContainsFunc(j.knownFailures, func(g glob) bool { return j.matches(g, name) }) {
			continue
		}
		known[name] = true
		for end := len(name); end > 0 && suite.Results[name] == Fail && !j.exhausted(); end = strings.LastIndex(name[:end], "/") {
			j.spent += end / 8
			known[name[:end]] = true
		}
	}
	return known
}

func (j *judge) noteProgress(suite string, h history) {
	switch {
	case h.known:
	case h.now == Pass && h.before != Pass:
		j.progress = true
	case h.now == Fail && h.before == Fail && !mustRun(h.name):
		j.unmended = append(j.unmended, Finding{Reason: StillFailing, Reviewable: true, Suite: suite, Case: h.name,
			Message: "The case still fails, and the work neither mended a failing case nor added a passing one."})
	}
}

func (j *judge) stillFailing() {
	if j.progress {
		return
	}
	for _, finding := range j.unmended {
		j.find(finding)
	}
}

// mustRun reports whether a case, if it fails, means that tests did not run. Such a failure could hide any other.
func mustRun(name string) bool { return WholeRun(name) || strings.HasSuffix(name, BuildFailed) }

// regression says how a case got worse, or "".
func (h history) regression() string {
	switch {
	case h.before == Pass && h.now == Fail:
		return "The case passed before, and now fails."
	case h.before == Pass && h.now == Skip:
		return "The case passed before, and is now skipped."
	case h.before == Pass && h.now == "":
		return "The case passed before, and is now gone."
	case h.before != Fail && h.now == Fail:
		return "The case fails, and the baseline does not list it as failing."
	}
	return ""
}

func review(reason Reason, message string) Finding {
	return Finding{Reason: reason, Reviewable: true, Message: message}
}

// finding returns what is wrong with a case. Its Message is empty if nothing is.
// It leaves to a person each refusal of strictFinding that does not show that the work broke something.
func (h history) finding() Finding {
	strict := h.strictFinding()
	switch {
	case !h.anyPass:
		// A suite in which nothing passes shows nothing.
		return strict
	case h.now == Fail && h.known && (h.before == Fail || h.before != Pass && !mustRun(h.name)):
		return Finding{}
	case h.now == Fail && h.before == Fail && mustRun(h.name):
		return review(NewFailure, "It fails as it did before the work, so some tests may not have run.")
	case strict.Message == "" || strict.Reviewable:
		return strict
	case h.now == "":
		return review(NewFailure, "The case passed before, and is now gone.")
	case h.now == Skip && h.old == Fail:
		return review(NewFailure, "The case passed before, and is now skipped. Its old test fails on the new code.")
	case h.now == Skip:
		return review(NewFailure, "The case passed before, and is now skipped.")
	case h.now == Fail && h.before != Pass && (h.oldFailure && !mustRun(h.name) || h.oldBuildFailure && !WholeRun(h.name)):
		return review(NewFailure, "The case is new and fails. Others failed before the work, so it may be one of them or share their cause.")
	}
	return strict
}

// strictFinding is finding by the rules of format 2.
func (h history) strictFinding() Finding {
	regression, gone := h.regression(), h.before == Pass && h.now == ""
	switch {
	case h.now == Fail && strings.HasSuffix(h.name, BuildFailed):
		return Finding{Reason: NewFailure, Message: "It does not build, so its tests did not run."}
	case regression != "" && h.now == Fail && h.rerun == Pass:
		return review(NewFailure, "The case failed, then passed on a re-run: it may be flaky.")
	case gone && h.newPass:
		return review(NewFailure, "The case is gone, and a new one passes: it may have been renamed.")
	case gone && (h.old == Fail || h.old == "" && h.oldBroken):
		return review(NewFailure, "The case is gone, and so is the behaviour that it tested.")
	case regression != "":
		return Finding{Reason: NewFailure, Message: regression}
	case h.before == Fail && h.now == "" && IsTest(h.name):
		return review(FailingTestRemoved, "The case failed before, and is now gone.")
	case h.before == Fail && h.now == Skip:
		return review(FailingTestRemoved, "The case failed before, and is now skipped.")
	case h.now == Pass && (h.old == Fail || h.old == Skip && h.before == Fail):
		return review(TestWeakened, "The case passes only because its test was changed: the old test does not pass on the new code.")
	case h.now != Fail && h.old == Fail && IsTest(h.name):
		return review(FailingTestRemoved, "The old test fails on the new code, and is now gone or skipped.")
	case h.now == "" && h.old == Fail:
		return review(TestWeakened, "The old tests do not build, or do not finish, with the new code.")
	}
	return Finding{}
}

// criteria checks must_pass. A glob has to match a case of the run after the work, so that a misspelt one cannot pass.
func (j *judge) criteria(suites []Suite) {
	if len(j.mustPass) == 0 {
		return
	}
	matched := make([]bool, len(j.mustPass))
	for _, suite := range suites {
		for _, name := range suite.names() {
			if j.exhausted() {
				return
			}
			required, message := false, suite.unmet(name)
			for i, g := range j.mustPass {
				if j.matches(g, name) {
					required = true
					matched[i] = matched[i] || suite.Results[name] != "" || message != ""
				}
			}
			if required && message != "" {
				j.find(Finding{Reason: CriteriaUnmet, Suite: suite.Name, Case: name, Message: message})
			}
		}
	}
	for i, g := range j.mustPass {
		if !matched[i] {
			j.find(Finding{Reason: CriteriaUnmet, Case: g.text,
				Message: "This glob of must_pass matches no case. It must match a whole name, so it usually starts with *."})
		}
	}
}

// unmet says why a case does not meet must_pass, or "".
func (s Suite) unmet(name string) string {
	now, old := s.Results[name], s.OldTests[name]
	switch {
	case now == Fail:
		return "The case must pass, and fails."
	case now == Skip:
		return "The case must pass, and is skipped."
	case now == "" && !IsTest(name):
		return ""
	case old == Fail:
		return "The case must pass, and its old test fails on the new code."
	case now == "" && old != Pass:
		return "The case must pass, and is gone."
	}
	return ""
}
