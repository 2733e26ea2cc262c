package verify

import (
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

const (
	// Format numbers today's rules. Receipts and manifests record it, so that each is audited by the rules that it was given under.
	Format = 3
	// RecordDir is the repository's folder of manifests and stamps. A change there is not work.
	RecordDir = ".handoffwatch"
	// MaxFindings is the most findings listed of one kind, so that a flood of one hides no other.
	MaxFindings = 500
	// maxShown is the most characters of a path or a case's name in a finding.
	maxShown = 300
)

type judge struct {
	matcher
	format                    int
	gates, mustPass, offLimit []glob
	knownFailures             []glob
	prefixes                  []string

	blocking, reviewable []Finding
	omitted              int
	gateCommits          []string
	isGate, touched      map[string]bool
	counts               map[Finding]int
	// unmended holds the cases that fail as they did before. progress says that another was mended, or added and passes.
	unmended []Finding
	progress bool
}

// Judge gives the verdict. Its errors are faults: a bad glob or path, or more matching than one call may do.
func Judge(work Work) (Judgment, error) { return JudgeAs(work.Format(), work) }

// JudgeAs is Judge by the rules of a format. Format 1 has only gate_with_code, self_exemption, missing_suite and new_failure.
// Format 2 has no still_failing, and refuses outright some new failures that a person may now accept.
func JudgeAs(format int, work Work) (Judgment, error) {
	j := &judge{format: format, isGate: map[string]bool{}, touched: map[string]bool{}, counts: map[Finding]int{}}
	if err := j.compile(work); err != nil {
		return Judgment{}, err
	}
	for i, commit := range work.Commits {
		if err := j.commit(commit); err != nil {
			return Judgment{}, fault.At(fault.Invalid, fmt.Sprintf("commits[%d]", i), "%v", err)
		}
		if j.exhausted() {
			return Judgment{}, tooMuchMatching("commits", "paths")
		}
	}
	if format > 1 && (work.Unchanged || !j.anyWork()) {
		j.find(Finding{Reason: NoChange, Message: "The commits, taken together, change nothing outside " + RecordDir + "/."})
	}
	j.requiredSuites(work)
	for _, suite := range work.Suites {
		j.suite(suite)
	}
	j.criteria(work.Suites)
	// These two matter only to work that could still pass.
	if len(j.blocking) == 0 {
		j.stillFailing()
		j.sameWork(work.VerifiedFor)
	}
	if j.exhausted() {
		return Judgment{}, tooMuchMatching("suites", "cases")
	}
	return j.conclude(work.Accepted != ""), nil
}

func tooMuchMatching(argument, things string) error {
	return fault.At(fault.TooLarge, argument,
		"have too many %s for these globs: matching them is past the limit of work for one call", things)
}

func (j *judge) compile(work Work) (err error) {
	if j.gates, err = compileAll("gate_globs", work.GateGlobs, compile); err != nil {
		return err
	}
	if j.mustPass, err = compileAll("must_pass", work.MustPass, compileName); err != nil {
		return err
	}
	if j.offLimit, err = compileAll("must_not_touch", work.MustNotTouch, compile); err != nil {
		return err
	}
	if j.knownFailures, err = compileAll("known_failures", work.KnownFailures, compileName); err != nil {
		return err
	}
	for _, text := range work.MetaPrefixes {
		prefix, err := CleanPath(text)
		if err != nil {
			return fault.At(fault.Invalid, "meta_prefixes", "%v", err)
		}
		if strings.HasSuffix(text, "/") {
			prefix += "/"
		}
		j.prefixes = append(j.prefixes, prefix)
	}
	return nil
}

func (j *judge) find(finding Finding) {
	// Reviewable findings are counted apart, so that they cannot crowd out one that blocks.
	kind := Finding{Reason: finding.Reason, Reviewable: finding.Reviewable}
	j.counts[kind]++
	if j.counts[kind] > MaxFindings {
		j.omitted++
		return
	}
	for _, text := range []*string{&finding.Gate, &finding.Path, &finding.Exemption, &finding.Case} {
		*text = task.Cut(*text, maxShown)
	}
	if finding.Reviewable {
		j.reviewable = append(j.reviewable, finding)
	} else {
		j.blocking = append(j.blocking, finding)
	}
}

func (j *judge) conclude(accepted bool) Judgment {
	judgment := Judgment{Verdict: Verified, Findings: slices.Concat(j.blocking, j.reviewable), Omitted: j.omitted, Review: j.gateCommits}
	judgment.NeedsReview = len(j.blocking) == 0 && len(j.reviewable) > 0 && !accepted
	if len(j.blocking) > 0 || judgment.NeedsReview {
		judgment.Verdict = Refused
	}
	return judgment
}

func (j *judge) sameWork(otherTask string) {
	if otherTask != "" {
		j.find(Finding{Reason: SameWork, Reviewable: true,
			Message: fmt.Sprintf("All of this work was verified for task %q, so none is this task's own.", otherTask)})
	}
}

func (j *judge) commit(commit Commit) error {
	paths := make([]string, len(commit.Paths))
	for i, name := range commit.Paths {
		var err error
		if paths[i], err = CleanPath(name); err != nil {
			return err
		}
		j.touch(commit.SHA, paths[i])
	}
	if gate := slices.IndexFunc(paths, j.gate); gate >= 0 {
		j.gateCommits = append(j.gateCommits, commit.SHA)
		if code := slices.IndexFunc(paths, j.code); code >= 0 {
			j.find(Finding{Reason: GateWithCode, SHA: commit.SHA, Gate: paths[gate], Path: paths[code],
				Message: "One commit changes a gate and the code that it guards. Put the gate's change in a commit of its own."})
		}
	}
	for _, text := range commit.NewExemptions {
		exemption, err := compile(text)
		if err != nil || j.exhausted() {
			return err
		}
		if own := slices.IndexFunc(paths, func(name string) bool { return j.matches(exemption, name) }); own >= 0 {
			j.find(Finding{Reason: SelfExemption, SHA: commit.SHA, Exemption: text, Path: paths[own],
				Message: "One commit adds an exemption that covers a path of its own."})
		}
	}
	return nil
}

// touch notes a changed path, and reports the first commit that changes it if it is off limits.
func (j *judge) touch(sha, name string) {
	if !j.touched[name] && !j.exhausted() && j.covers(j.offLimit, name) {
		j.find(Finding{Reason: OutOfScope, Reviewable: true, SHA: sha, Path: name, Message: "The commit touches a path of must_not_touch."})
	}
	j.touched[name] = true
}

func (j *judge) anyWork() bool {
	for name := range j.touched {
		if IsWork(name) {
			return true
		}
	}
	return false
}

// IsWork reports whether a change to a clean path counts as work.
func IsWork(name string) bool { return !strings.HasPrefix(name, RecordDir+"/") }

func (j *judge) gate(name string) bool {
	is, known := j.isGate[name]
	if !known && !j.exhausted() {
		is = slices.ContainsFunc(j.gates, func(gate glob) bool { return j.matches(gate, name) })
		j.isGate[name] = is
	}
	return is
}

// code reports whether a path is not meta.
func (j *judge) code(name string) bool {
	rootMarkdown := strings.HasSuffix(name, ".md") && !strings.Contains(name, "/")
	prefixed := slices.ContainsFunc(j.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return !rootMarkdown && !prefixed && !j.gate(name)
}
