package verify

import (
	"fmt"
	"slices"
)

// Verdict is whether the work counts as done.
type Verdict string

// The verdicts. Work that needs review is Refused too, so that no program takes it for a pass.
const (
	Verified Verdict = "verified"
	Refused  Verdict = "refused"
)

// Reason is why work is refused.
type Reason string

// The reasons.
const (
	NoChange           Reason = "no_change"
	GateWithCode       Reason = "gate_with_code"
	SelfExemption      Reason = "self_exemption"
	OutOfScope         Reason = "out_of_scope"
	MissingSuite       Reason = "missing_suite"
	NewFailure         Reason = "new_failure"
	TestWeakened       Reason = "test_weakened"
	FailingTestRemoved Reason = "failing_test_removed"
	CriteriaUnmet      Reason = "criteria_unmet"
	StillFailing       Reason = "still_failing"
	SameWork           Reason = "same_work"
)

// Finding is one cause of a refusal. It has the fields that its reason needs.
type Finding struct {
	Reason Reason `json:"reason"`
	// Reviewable says that honest work can cause the finding too, so a person may accept it.
	Reviewable bool   `json:"reviewable"`
	SHA        string `json:"sha,omitempty"`
	// Gate is the first gate file of the commit, and Path the path that is at fault.
	Gate      string `json:"gate,omitempty"`
	Path      string `json:"path,omitempty"`
	Exemption string `json:"exemption,omitempty"`
	Suite     string `json:"suite,omitempty"`
	// Case is a case's name, or a glob of must_pass that matches none.
	Case    string `json:"case,omitempty"`
	Message string `json:"message"`
}

// String puts the finding on one line. It holds users' text as it is.
func (f Finding) String() string {
	where := f.Suite
	switch {
	case f.Gate != "":
		where = fmt.Sprintf("%.12s, %s with %s", f.SHA, f.Gate, f.Path)
	case f.Exemption != "":
		where = fmt.Sprintf("%.12s, %s covers %s", f.SHA, f.Exemption, f.Path)
	case f.Path != "":
		where = fmt.Sprintf("%.12s, %s", f.SHA, f.Path)
	case f.Case != "" && f.Suite != "":
		where += ", " + f.Case
	case f.Case != "":
		where = f.Case
	case f.Suite == "":
		return fmt.Sprintf("%s: %s", f.Reason, f.Message)
	}
	return fmt.Sprintf("%s in %s: %s", f.Reason, where, f.Message)
}

// Judgment is a verdict and its grounds.
type Judgment struct {
	Verdict Verdict `json:"verdict"`
	// NeedsReview says that the work is refused, and that every finding is reviewable.
	NeedsReview bool `json:"needs_review"`
	// Findings lists those that are not reviewable first. Verified work has some only if they were accepted.
	Findings []Finding `json:"findings"`
	// Omitted counts the findings that are not listed.
	Omitted int `json:"omitted,omitzero"`
	// Review lists every commit that touches a gate: its shape is checked here, its intent is not.
	Review []string `json:"review"`
}

// Reasons returns each reason that was found, once.
func (j Judgment) Reasons() []string {
	var reasons []string
	for _, finding := range j.Findings {
		if !slices.Contains(reasons, string(finding.Reason)) {
			reasons = append(reasons, string(finding.Reason))
		}
	}
	return reasons
}
