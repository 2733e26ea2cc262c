// Package verify judges work that is called done, from its commits and from test
// results that the supervisor obtained. It is pure: no I/O and no clock.
package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/task"
)

// The limits of one piece of work. The size of a request bounds its paths and cases sooner than these do.
const (
	MaxCommits    = 5000
	MaxGlobs      = 1000
	MaxExemptions = 10_000
	MaxSuites     = 100
	MaxName       = 200
	MaxCriteria   = 200
	MaxAccepted   = 2000
	maxEntries    = 200_000
	maxPath       = 4096
)

// Work is what is judged. Its JSON is the arguments of verify_done, but for board and dry_run.
// Fields that format 1 lacks are left out when empty, so that its digests still hold.
type Work struct {
	TaskID         string   `json:"task_id"`
	GateGlobs      []string `json:"gate_globs"`
	MetaPrefixes   []string `json:"meta_prefixes"`
	Commits        []Commit `json:"commits"`
	RequiredSuites []string `json:"required_suites"`
	Suites         []Suite  `json:"suites"`
	// Unchanged says that the commits cancel out, which their paths alone cannot show.
	Unchanged bool `json:"unchanged,omitzero"`
	// KnownFailures holds globs of the cases that may go on failing. Empty is not the same as nil: see Format.
	KnownFailures []string `json:"known_failures,omitzero"`
	// VerifiedFor names another task, if all of the commits were verified for it.
	VerifiedFor string `json:"verified_for,omitempty"`
	Criteria
	// Accepted is a person's reason for passing the reviewable findings.
	Accepted string `json:"accepted,omitempty"`
	// ConfigSHA256 is the digest of a configuration that was given in place of the repository's own.
	ConfigSHA256 string `json:"config_sha256,omitempty"`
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
	// MustPass holds globs of case names, and MustNotTouch globs of paths.
	MustPass     []string `json:"must_pass,omitempty"`
	MustNotTouch []string `json:"must_not_touch,omitempty"`
}

// With returns the criteria of both, each once.
func (c Criteria) With(other Criteria) Criteria {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Criteria{union(c.MustPass, other.MustPass), union(c.MustNotTouch, other.MustNotTouch)}
}

// Commit is the paths that one commit changes, and the globs that it adds to an exemption file.
type Commit struct {
	SHA           string   `json:"sha"`
	Paths         []string `json:"paths"`
	NewExemptions []string `json:"new_exemptions"`
}

// Suite is the outcomes of one suite's runs.
type Suite struct {
	Name      string `json:"name"`
	LogSHA256 string `json:"log_sha256"`
	// Results is the run after the work, and Baseline the run before it.
	Results  Cases `json:"results"`
	Baseline Cases `json:"baseline,omitempty"`
	// OldTests is the run of the new code with the tests as they were before the work.
	OldTests Cases `json:"old_tests,omitempty"`
	// Rerun is a second run after the work. Only the cases that newly failed matter.
	Rerun Cases `json:"rerun,omitempty"`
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

// Read reads the arguments of verify_done, and notes their mistakes in a.
func Read(a *args.Object) Work {
	a.Require("task_id", "gate_globs", "commits", "required_suites", "suites")
	work := Work{
		TaskID:       a.String("task_id", task.MaxID),
		GateGlobs:    readGlobs(a, "gate_globs"),
		MetaPrefixes: readPaths(a, "meta_prefixes", MaxGlobs),
		Unchanged:    a.Bool("unchanged"),
		VerifiedFor:  a.String("verified_for", task.MaxID),
		Criteria:     ReadCriteria(a),
		Accepted:     a.String("accepted", MaxAccepted),
	}
	if a.Has("known_failures") {
		work.KnownFailures = append([]string{}, readGlobs(a, "known_failures")...)
	}
	if a.Has("config_sha256") {
		work.ConfigSHA256 = readDigest(a, "config_sha256")
	}
	exemptions := 0
	for _, entry := range a.Objects("commits", MaxCommits) {
		entry.Require("sha", "paths")
		commit := Commit{entry.String("sha", MaxName), readPaths(entry, "paths", maxEntries), readGlobs(entry, "new_exemptions")}
		exemptions += len(commit.NewExemptions)
		if exemptions > MaxExemptions {
			a.Fail("commits", "must have at most %d new exemptions in all", MaxExemptions)
			break
		}
		work.Commits = append(work.Commits, commit)
	}
	for i, name := range a.Strings("required_suites", MaxSuites, MaxName) {
		name = strings.TrimSpace(name)
		if name == "" {
			a.Fail(fmt.Sprintf("required_suites[%d]", i), "must not be blank")
		} else if !slices.Contains(work.RequiredSuites, name) {
			work.RequiredSuites = append(work.RequiredSuites, name)
		}
	}
	for _, entry := range a.Objects("suites", MaxSuites) {
		suite := readSuite(entry)
		if slices.ContainsFunc(work.Suites, func(other Suite) bool { return other.Name == suite.Name }) {
			entry.Fail("name", "is also the name of an earlier suite")
		}
		work.Suites = append(work.Suites, suite)
	}
	return work
}

// ReadCriteria reads must_pass and must_not_touch. One glob alone is a list of one.
func ReadCriteria(a *args.Object) Criteria {
	read := func(name string) []string {
		if a.Raw(name).Kind() == '"' {
			if one := a.String(name, args.MaxBytes); one != "" && one[0] != '[' {
				checkEach(a, name, []string{one}, CheckGlob)
				return []string{one}
			}
		}
		globs := a.Strings(name, MaxCriteria, MaxGlob)
		checkEach(a, name, globs, CheckGlob)
		return globs
	}
	return Criteria{read("must_pass"), read("must_not_touch")}
}

func readGlobs(a *args.Object, name string) []string {
	globs := a.Strings(name, MaxGlobs, MaxGlob)
	checkEach(a, name, globs, CheckGlob)
	return globs
}

func readPaths(a *args.Object, name string, limit int) []string {
	paths := a.Strings(name, limit, maxPath)
	checkEach(a, name, paths, func(text string) error {
		_, err := CleanPath(text)
		return err
	})
	return paths
}

func checkEach(a *args.Object, name string, texts []string, check func(string) error) {
	for i, text := range texts {
		if err := check(text); err != nil {
			a.Fail(fmt.Sprintf("%s[%d]", name, i), "%v", err)
		}
	}
}

func readSuite(a *args.Object) Suite {
	a.Require("name", "log_sha256")
	return Suite{
		Name:      a.String("name", MaxName),
		Results:   readCases(a, "results"),
		Baseline:  readCases(a, "baseline"),
		OldTests:  readCases(a, "old_tests"),
		Rerun:     readCases(a, "rerun"),
		LogSHA256: readDigest(a, "log_sha256"),
	}
}

func readDigest(a *args.Object, name string) string {
	digest := strings.ToLower(a.String(name, MaxName))
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		a.Fail(name, "must be 64 hexadecimal digits")
	}
	return digest
}

func readCases(a *args.Object, name string) Cases {
	words := a.StringMap(name, maxEntries, MaxName)
	cases := make(Cases, len(words))
	for _, key := range slices.Sorted(maps.Keys(words)) {
		outcome := Outcome(strings.ToLower(strings.TrimSpace(words[key])))
		if outcome != Pass && outcome != Fail && outcome != Skip {
			a.Fail(name+"."+args.ShowKey(key), "must be one of pass, fail, skip")
		}
		cases[key] = outcome
	}
	return cases
}
