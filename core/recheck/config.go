// Package recheck gathers what verify_done judges: a range's commits, and the results of
// running its suites again, as they were configured before the work.
package recheck

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/text"
)

const (
	// ConfigFile names the gates and the suites. It lies at the repository's root.
	ConfigFile = ".handoffwatch.json"

	defaultTimeoutSeconds = 600
	maxTimeoutSeconds     = 24 * 60 * 60
)

// The ways in which a suite gives its results.
const (
	formatGoTest = "go-test-json"
	formatJUnit  = "junit"
	formatNode   = "node-test"
	formatCargo  = "cargo-test"
	formatExit   = "exit-status"
)

var formats = []string{formatGoTest, formatJUnit, formatNode, formatCargo, formatExit}

// Config is the content of ConfigFile.
type Config struct {
	GateGlobs []string `json:"gate_globs"`
	// TestGlobs matches the tests, with their helpers, settings and data.
	TestGlobs      []string `json:"test_globs"`
	MetaPrefixes   []string `json:"meta_prefixes,omitempty"`
	ExemptionFiles []string `json:"exemption_files,omitempty"`
	// KnownFailures holds globs of the cases that may go on failing.
	KnownFailures []string `json:"known_failures,omitempty"`
	Suites        []Suite  `json:"suites"`
}

// Suite is one command and the way to read it.
type Suite struct {
	Name string `json:"name"`
	// Setup and then Run are shell commands, run at the root of a clean checkout.
	Setup  string `json:"setup,omitempty"`
	Run    string `json:"run"`
	Format string `json:"format"`
	// Results is the pattern of the JUnit files that Run writes.
	Results string `json:"results,omitempty"`
	// PythonPath lists folders of the checkout to add to PYTHONPATH, so that its code needs no install.
	PythonPath []string `json:"python_path,omitempty"`
	// TimeoutSeconds is for each command. Zero means the default.
	TimeoutSeconds float64 `json:"timeout_seconds,omitzero"`
}

// ParseConfig is strict, since a misspelt key would silently switch a gate off.
func ParseConfig(data []byte) (Config, error) {
	data, err := text.Decode(data)
	if err != nil {
		return Config{}, fmt.Errorf("it %w", err)
	}
	var config Config
	err = json.Unmarshal(data, &config, json.RejectUnknownMembers(true))
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return Config{}, fmt.Errorf("%q is not a setting", misfit.JSONPointer)
		}
		return Config{}, fmt.Errorf("%q has the wrong type of value", misfit.JSONPointer)
	} else if err != nil {
		return Config{}, fmt.Errorf("it is not valid JSON: %s", args.SyntaxCause(err))
	}
	var problems []string
	note := func(list string, index int, err error) {
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s[%d]: %v", list, index, err))
		}
	}
	for i, glob := range config.GateGlobs {
		note("gate_globs", i, verify.CheckGlob(glob))
	}
	for i, glob := range config.TestGlobs {
		note("test_globs", i, verify.CheckGlob(glob))
	}
	for i, glob := range config.KnownFailures {
		note("known_failures", i, verify.CheckGlob(glob))
	}
	for i, prefix := range config.MetaPrefixes {
		_, err := verify.CleanPath(prefix)
		note("meta_prefixes", i, err)
	}
	for i, name := range config.ExemptionFiles {
		config.ExemptionFiles[i], err = verify.CleanPath(name)
		note("exemption_files", i, err)
	}
	for i, suite := range config.Suites {
		note("suites", i, suite.check(config.Suites[:i]))
	}
	if len(config.Suites) == 0 || len(config.Suites) > verify.MaxSuites {
		problems = append(problems, fmt.Sprintf("suites: must have from 1 to %d entries", verify.MaxSuites))
	}
	if len(problems) > 0 {
		return Config{}, errors.New(strings.Join(problems, "; "))
	}
	return config, nil
}

func (s Suite) check(earlier []Suite) error {
	_, badPattern := path.Match(s.Results, "")
	switch {
	case s.Name == "" || s.Name != strings.TrimSpace(s.Name) || len(s.Name) > verify.MaxName:
		return fmt.Errorf("name is required, of at most %d bytes and with no outer spaces", verify.MaxName)
	case slices.ContainsFunc(earlier, func(other Suite) bool { return other.Name == s.Name }):
		return errors.New("name is also that of an earlier suite")
	case strings.TrimSpace(s.Run) == "":
		return errors.New("run is required")
	case !slices.Contains(formats, s.Format):
		return fmt.Errorf("format must be one of %s", strings.Join(formats, ", "))
	case (s.Format == formatJUnit) != (s.Results != ""):
		return errors.New("results names the XML files of a junit suite: it is required there, and only there")
	case badPattern != nil || !fs.ValidPath(path.Clean(s.Results)):
		return errors.New("results must be a path or pattern inside the repository, such as reports/*.xml")
	case slices.ContainsFunc(s.PythonPath, func(dir string) bool { return !fs.ValidPath(path.Clean(dir)) }):
		return errors.New("python_path must list folders inside the repository")
	case s.TimeoutSeconds < 0 || s.TimeoutSeconds > maxTimeoutSeconds:
		return fmt.Errorf("timeout_seconds must be from 0 (the default, %d) to %d", defaultTimeoutSeconds, maxTimeoutSeconds)
	}
	return nil
}
