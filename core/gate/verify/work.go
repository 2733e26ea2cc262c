// Package verify judges work that is called done, from its commits and from test
// results that the supervisor obtained. It is pure: no I/O and no clock.
package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
)

// The limits that whoever gathers the work can check first. The tags below repeat them.
const (
	MaxCommits = 5000
	MaxSuites  = 100
	MaxName    = 200
)

const maxExemptions = 10_000

// Work is what is judged. Its JSON is the arguments of verify_done, but for board and dry_run.
// Fields that format 1 lacks are left out when empty, so that its digests still hold.
// The size of a request bounds its paths and cases sooner than their limits do.
type Work struct {
	TaskID         string   `json:"task_id" arg:"required,id" doc:"The task that is called done."`
	GateGlobs      []string `json:"gate_globs" arg:"required,entries=1000" doc:"Globs of the files that judge the work. * crosses /."`
	MetaPrefixes   []string `json:"meta_prefixes" arg:"entries=1000,max=4096" doc:"Prefixes of the paths that may change along with a gate, such as docs/."`
	Commits        []Commit `json:"commits" arg:"required,entries=5000" doc:"The work's commits."`
	RequiredSuites []string `json:"required_suites" arg:"required,entries=100,max=200" doc:"Names of the suites that must have results."`
	Suites         []Suite  `json:"suites" arg:"required,entries=100" doc:"The results of running the suites yourself."`
	// The commits' paths alone cannot show this.
	Unchanged bool `json:"unchanged,omitzero" default:"false" doc:"True if the commits, taken together, cancel out."`
	// Empty is not the same as nil: see Format.
	KnownFailures []string `json:"known_failures,omitzero" arg:"entries=1000" doc:"Globs of the cases that may go on failing. Pass it, even empty, and work that leaves another failing needs review."`
	VerifiedFor   string   `json:"verified_for,omitempty" arg:"id" doc:"Another task, if all of these commits were verified for it."`
	Criteria
	Accepted     string `json:"accepted,omitempty" arg:"max=2000" doc:"Why a person accepts the reviewable findings. It passes no other."`
	ConfigSHA256 string `json:"config_sha256,omitempty" arg:"sha256" doc:"The SHA-256 of a configuration from outside the range, for the receipt."`
}

// Format numbers the rules that judge the work. Those of format 3 ask why a case fails, so they need to be told which
// failures are known, if only that none is.
func (w Work) Format() int {
	if w.KnownFailures == nil {
		return 2
	}
	return Format
}

// Criteria are the done criteria that a program can check.
type Criteria struct {
	MustPass     []string `json:"must_pass,omitempty" arg:"single,entries=200" doc:"Globs of the test cases that must pass. verify_done adds those of the task's contract."`
	MustNotTouch []string `json:"must_not_touch,omitempty" arg:"single,entries=200" doc:"Globs of the paths to leave alone. verify_done adds those of the task's contract."`
}

// With returns the criteria of both, each once.
func (c Criteria) With(other Criteria) Criteria {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Criteria{union(c.MustPass, other.MustPass), union(c.MustNotTouch, other.MustNotTouch)}
}

// Commit is the paths that one commit changes, and the globs that it adds to an exemption file.
type Commit struct {
	SHA           string   `json:"sha" arg:"required,max=200" doc:"The commit's id."`
	Paths         []string `json:"paths" arg:"required,entries=200000,max=4096" doc:"Every path that it changes, from the repository's root; both paths of a rename."`
	NewExemptions []string `json:"new_exemptions" arg:"entries=1000" doc:"The globs that it adds to an exemption file."`
}

// Suite is the outcomes of one suite's runs.
type Suite struct {
	Name      string `json:"name" arg:"required,max=200" doc:"The suite's name."`
	LogSHA256 string `json:"log_sha256" arg:"required,sha256" doc:"The SHA-256 of its output, in hex."`
	Results   Cases  `json:"results" arg:"entries=200000" doc:"Each case's outcome after the work."`
	Baseline  Cases  `json:"baseline,omitempty" arg:"entries=200000" doc:"Each case's outcome before the work."`
	OldTests  Cases  `json:"old_tests,omitempty" arg:"entries=200000" doc:"Each case's outcome on the new code, with the tests as they were."`
	Rerun     Cases  `json:"rerun,omitempty" arg:"entries=200000" doc:"The outcome, in one more run, of each case that newly failed."`
	// It matters only if no test ran: a suite that still runs is judged by its results.
	Reconfigured bool `json:"reconfigured,omitzero" default:"false" doc:"True if the work removes this suite from the configuration, or changes how it runs."`
}

// SHA256 is the digest of the work's RFC 8785 form, which ties a receipt to what was judged.
func (w Work) SHA256() (string, error) {
	text, err := json.Marshal(w)
	if err != nil {
		return "", err
	}
	canonical := jsontext.Value(text)
	if err := canonical.Canonicalize(); err != nil {
		return "", err
	}
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:]), nil
}

// CleanPath returns a file's path without "." and "..", so that no spelling of it slips past a glob.
func CleanPath(name string) (string, error) {
	clean := path.Clean(name)
	if clean == "." || clean == ".." || strings.HasPrefix(clean, "../") || path.IsAbs(clean) {
		return "", errors.New("must be a path inside the repository, from its root")
	}
	return clean, nil
}

// Check notes the mistakes that no tag states, and names each required suite once.
func (w *Work) Check(c *args.Checker) {
	checkEach(c, &w.GateGlobs, CheckGlob)
	checkEach(c, &w.KnownFailures, CheckGlob)
	checkEach(c, &w.MetaPrefixes, checkPath)
	exemptions := 0
	for _, commit := range w.Commits {
		exemptions += len(commit.NewExemptions)
	}
	if exemptions > maxExemptions {
		c.Field(&w.Commits).Fail("must have at most %d new exemptions in all", maxExemptions)
	}
	var required []string
	for i, name := range w.RequiredSuites {
		name = strings.TrimSpace(name)
		if name == "" {
			c.Field(&w.RequiredSuites).Index(i).Fail("must not be blank")
		} else if !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	w.RequiredSuites = required
	for i, suite := range w.Suites {
		if suite.Name != "" && slices.ContainsFunc(w.Suites[:i], func(earlier Suite) bool { return earlier.Name == suite.Name }) {
			c.Field(&w.Suites).Index(i).Key("name").Fail("is also the name of an earlier suite")
		}
	}
}

// Check notes the globs that cannot be read.
func (c *Criteria) Check(check *args.Checker) {
	checkEach(check, &c.MustPass, CheckGlob)
	checkEach(check, &c.MustNotTouch, CheckGlob)
}

// Check notes the paths and globs that cannot be read.
func (c *Commit) Check(check *args.Checker) {
	checkEach(check, &c.Paths, checkPath)
	checkEach(check, &c.NewExemptions, CheckGlob)
}

func checkPath(text string) error {
	_, err := CleanPath(text)
	return err
}

func checkEach(c *args.Checker, texts *[]string, check func(string) error) {
	for i, text := range *texts {
		if err := check(text); err != nil {
			c.Field(texts).Index(i).Fail("%v", err)
		}
	}
}
