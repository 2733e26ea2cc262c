package recheck

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/text"
)

// Plan is a range that has been read, and whose suites have yet to run.
type Plan struct {
	// Work has what git and the configuration say: no criteria, and no results yet.
	Work verify.Work

	repo   gitrepo.Repo
	span   gitrepo.Range
	config Config
	// touchesTests says that the range changes a file of test_globs.
	touchesTests bool
	// reconfigured holds the names of the suites that the range removes from the configuration, or changes there.
	reconfigured []string
}

// Read reads a range's commits, and the configuration as it was at its start, so that the work has no say in how it
// is judged. given is a configuration to use instead, or "".
func Read(ctx context.Context, repo gitrepo.Repo, span gitrepo.Range, taskID, given string) (Plan, error) {
	config, err := readConfig(ctx, repo, span.From, given)
	if err != nil {
		return Plan{}, err
	}
	work := verify.Work{
		TaskID:       taskID,
		GateGlobs:    config.GateGlobs,
		MetaPrefixes: slices.Concat(config.MetaPrefixes, []string{verify.RecordDir + "/"}),
		// It is passed even if it is empty.
		KnownFailures: append([]string{}, config.KnownFailures...),
	}
	if given != "" {
		work.ConfigSHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(given)))
	}
	for _, name := range append([]string{ConfigFile}, config.ExemptionFiles...) {
		work.GateGlobs = append(work.GateGlobs, verify.QuoteGlob(name))
	}
	for _, suite := range config.Suites {
		work.RequiredSuites = append(work.RequiredSuites, suite.Name)
	}
	if work.Commits, err = describeAll(ctx, repo, span, config.ExemptionFiles); err != nil {
		return Plan{}, err
	}
	changed, err := repo.Changed(ctx, span.Base, span.To)
	if err != nil {
		return Plan{}, err
	}
	work.Unchanged = !slices.ContainsFunc(changed, verify.IsWork)
	tests, err := verify.Select(config.TestGlobs, changed)
	plan := Plan{Work: work, repo: repo, span: span, config: config, touchesTests: len(tests) > 0}
	if given == "" && slices.Contains(changed, ConfigFile) {
		plan.reconfigured = reconfigured(ctx, repo, span.To, config)
	}
	return plan, err
}

// reconfigured names the suites that a commit's configuration lacks, or runs in another way.
// One that cannot be read excuses no suite.
func reconfigured(ctx context.Context, repo gitrepo.Repo, commit string, before Config) (names []string) {
	after, err := readConfig(ctx, repo, commit, "")
	if err != nil {
		return nil
	}
	for _, old := range before.Suites {
		kept := slices.ContainsFunc(after.Suites, func(s Suite) bool {
			return s.Name == old.Name && s.Setup == old.Setup && s.Run == old.Run && s.Format == old.Format && s.Results == old.Results
		})
		if !kept {
			names = append(names, old.Name)
		}
	}
	return names
}

func readConfig(ctx context.Context, repo gitrepo.Repo, commit, given string) (Config, error) {
	if given != "" {
		return ParseConfig([]byte(given))
	}
	content, found, err := repo.File(ctx, commit, ConfigFile)
	if err != nil {
		return Config{}, err
	}
	if !found {
		return Config{}, fmt.Errorf("%s is not in commit %.12s, where the range starts. Write one with `handoffwatch verify init`, "+
			"and commit it before the work that it judges, or give it with --config", ConfigFile, commit)
	}
	config, err := ParseConfig(content)
	if err != nil {
		return Config{}, fmt.Errorf("%s in commit %.12s: %w", ConfigFile, commit, err)
	}
	return config, nil
}

func describeAll(ctx context.Context, repo gitrepo.Repo, span gitrepo.Range, exemptionFiles []string) ([]verify.Commit, error) {
	commits, err := repo.Commits(ctx, span)
	if err != nil {
		return nil, err
	}
	if len(commits) > verify.MaxCommits {
		return nil, fmt.Errorf("the range has %d commits, past the limit of %d", len(commits), verify.MaxCommits)
	}
	described := make([]verify.Commit, len(commits))
	for i, commit := range commits {
		if described[i], err = describe(ctx, repo, commit, exemptionFiles); err != nil {
			return nil, err
		}
	}
	return described, nil
}

func describe(ctx context.Context, repo gitrepo.Repo, commit gitrepo.Commit, exemptionFiles []string) (verify.Commit, error) {
	described := verify.Commit{SHA: commit.ID}
	paths, err := repo.Paths(ctx, commit)
	if err != nil {
		return described, err
	}
	for _, name := range paths {
		// Git allows any bytes in a name, and JSON does not.
		described.Paths = append(described.Paths, strings.ToValidUTF8(name, "\ufffd"))
		if !slices.Contains(exemptionFiles, name) {
			continue
		}
		added, err := addedExemptions(ctx, repo, commit, name)
		if err != nil {
			return described, err
		}
		described.NewExemptions = append(described.NewExemptions, added...)
	}
	return described, nil
}

// addedExemptions returns the globs that a file has in a commit and in none of its parents.
func addedExemptions(ctx context.Context, repo gitrepo.Repo, commit gitrepo.Commit, name string) ([]string, error) {
	known := map[string]bool{}
	var added []string
	for _, id := range slices.Concat(commit.Parents, []string{commit.ID}) {
		content, _, err := repo.File(ctx, id, name)
		if err != nil {
			return nil, err
		}
		// A file that cannot be read could hide an exemption. In a parent it only makes every line new.
		content, err = text.Decode(content)
		if err != nil && id == commit.ID {
			return nil, fmt.Errorf("%s in commit %.12s is not whole text, so its exemptions cannot be read", name, id)
		}
		for line := range strings.Lines(strings.ReplaceAll(string(content), "\r", "\n")) {
			glob := exemption(line)
			if id == commit.ID && glob != "" && !known[glob] {
				if err := verify.CheckGlob(glob); err != nil {
					return nil, fmt.Errorf("commit %.12s adds %.100q to %s, which %w", id, glob, name, err)
				}
				added = append(added, glob)
			}
			known[glob] = true
		}
	}
	return added, nil
}

// exemption returns a line's glob, without its comment.
func exemption(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}
