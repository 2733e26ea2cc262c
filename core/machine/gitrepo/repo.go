// Package gitrepo reads commits and files from a git repository, through the git command.
// It changes only the checkouts that it makes.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Repo is a repository with a work tree.
type Repo struct {
	// Root is the top of the work tree, and GitDir the folder that git keeps for it.
	Root, GitDir string
	// variables are added to git's.
	variables []string
}

// Open finds the repository that holds a folder.
func Open(ctx context.Context, dir string) (Repo, error) {
	here := Repo{Root: dir}
	root, err := here.line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Repo{}, fmt.Errorf("finding the git repository of %q: %w", dir, err)
	}
	gitDir, err := here.line(ctx, "rev-parse", "--absolute-git-dir")
	return Repo{Root: root, GitDir: gitDir}, err
}

// Locators are the variables that point git at one repository, wherever it runs.
var Locators = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// Environ is the environment for a child process. It has none of our settings, which hold keys and webhook URLs,
// nor the variables with which a git hook would point the child at the caller's own work tree.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
		return strings.HasPrefix(strings.TrimPrefix(name, "GEMINI_CLI_"), "HANDOFFWATCH_") || slices.Contains(Locators, name)
	})
}

func (r Repo) git(ctx context.Context, words ...string) ([]byte, error) {
	return r.gitWithInput(ctx, "", words...)
}

// gitWithInput runs git with replacements and grafts off, since either can make a commit look like another.
func (r Repo) gitWithInput(ctx context.Context, input string, words ...string) ([]byte, error) {
	//nolint:gosec // The program is fixed, and a user's ref only ever follows --end-of-options.
	command := exec.CommandContext(ctx, "git", append([]string{"--no-replace-objects", "--literal-pathspecs"}, words...)...)
	command.Dir, command.Env = r.Root, slices.Concat(Environ(), r.variables, []string{"GIT_GRAFT_FILE="})
	command.Stdin = strings.NewReader(input)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git %s: %s", words[0], bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("git %s: %w", words[0], err)
	}
	return output, nil
}

func (r Repo) line(ctx context.Context, words ...string) (string, error) {
	output, err := r.git(ctx, words...)
	return strings.TrimSuffix(string(output), "\n"), err
}

// names runs a git command that prints NUL-separated paths.
func (r Repo) names(ctx context.Context, words ...string) ([]string, error) {
	output, err := r.git(ctx, words...)
	return strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 }), err
}

// Resolve returns the id of the commit that a ref names.
func (r Repo) Resolve(ctx context.Context, ref string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil || strings.Trim(id, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%q names no commit in this repository", ref)
	}
	return id, nil
}

// Branch returns the branch that is checked out.
func (r Repo) Branch(ctx context.Context) (string, error) {
	name, err := r.line(ctx, "branch", "--show-current")
	if err == nil && name == "" {
		err = errors.New("no branch is checked out")
	}
	return name, err
}

// Range is the commits that To has and From has not.
type Range struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Base is where the two part: From itself, unless that has moved on since.
	Base string `json:"base"`
}

// ErrNoCommits is the cause of the error for an empty range.
var ErrNoCommits = errors.New("no commits")

// Range resolves "A..B". With no B it is HEAD.
func (r Repo) Range(ctx context.Context, text string) (Range, error) {
	from, to, ok := strings.Cut(text, "..")
	if !ok || from == "" || strings.HasPrefix(to, ".") {
		return Range{}, fmt.Errorf("the range %q must be A..B, with two dots: the commit before the work, then its last", text)
	}
	var span Range
	var err error
	if span.From, err = r.Resolve(ctx, from); err != nil {
		return Range{}, err
	}
	if span.To, err = r.Resolve(ctx, cmp.Or(to, "HEAD")); err != nil {
		return Range{}, err
	}
	if span.Base, err = r.line(ctx, "merge-base", span.From, span.To); err != nil {
		return Range{}, fmt.Errorf("the two ends of %q share no history; in a shallow clone, fetch more of it", text)
	}
	if span.Base == span.To {
		return Range{}, fmt.Errorf("the range %q has %w", text, ErrNoCommits)
	}
	return span, nil
}

// Commit is a commit's id and those of its parents.
type Commit struct {
	ID      string
	Parents []string
}

// Commits lists a range, parents first.
func (r Repo) Commits(ctx context.Context, span Range) ([]Commit, error) {
	output, err := r.git(ctx, "rev-list", "--reverse", "--topo-order", "--parents", span.To, "^"+span.From, "--")
	var commits []Commit
	for line := range strings.Lines(string(output)) {
		ids := strings.Fields(line)
		commits = append(commits, Commit{ids[0], ids[1:]})
	}
	return commits, err
}

// Paths returns what a commit changes, with both paths of a rename. A merge changes only what it did beyond
// merging: what it brings in belongs to the commits that it brings.
func (r Repo) Paths(ctx context.Context, commit Commit) ([]string, error) {
	options := []string{"-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "--root", commit.ID, "--"}
	if len(commit.Parents) == 2 {
		// Merging again shows even a merge that drops one side's change. It takes git 2.36.
		paths, err := r.names(ctx, append([]string{"log", "-1", "--remerge-diff", "--format=", "--no-show-signature"}, options...)...)
		if err == nil {
			return paths, nil
		}
	}
	return r.names(ctx, append([]string{"diff-tree", "-r", "-c", "--no-commit-id"}, options...)...)
}

// Files lists the files at or under a path, in a commit.
func (r Repo) Files(ctx context.Context, commit, path string) ([]string, error) {
	return r.names(ctx, "ls-tree", "-r", "-z", "--name-only", commit, "--", path)
}

// File returns a file as it is in a commit, and whether it is there.
func (r Repo) File(ctx context.Context, commit, path string) ([]byte, bool, error) {
	files, err := r.Files(ctx, commit, path)
	if err != nil || !slices.Contains(files, path) {
		return nil, false, err
	}
	content, err := r.git(ctx, "cat-file", "blob", commit+":"+path)
	return content, err == nil, err
}

// Checkout makes a new folder hold exactly a commit. It is a clone, not a linked work tree, so that the
// repository's hooks, filters and sparse patterns have no say in it, and nothing is left to prune.
func (r Repo) Checkout(ctx context.Context, commit, dir string) error {
	if _, err := r.git(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--",
		r.Root, dir); err != nil {
		return err
	}
	clone := Repo{Root: dir}
	if _, err := clone.git(ctx, "checkout", "--quiet", "--force", "--detach", commit, "--"); err != nil {
		return err
	}
	// A suite that pushes must not reach the caller's repository.
	_, err := clone.git(ctx, "remote", "remove", "origin")
	return err
}

// Restore makes paths of a checkout as they are in a commit, and removes those that it lacks.
func (r Repo) Restore(ctx context.Context, commit string, paths []string) error {
	_, err := r.gitWithInput(ctx, strings.Join(paths, "\x00"),
		"restore", "--source="+commit, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// Changed lists the paths that differ between two commits or, given one, between it and the work tree's tracked files.
func (r Repo) Changed(ctx context.Context, commits ...string) ([]string, error) {
	diff := []string{"diff", "-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=dirty", "--end-of-options"}
	return r.names(ctx, slices.Concat(diff, commits, []string{"--"})...)
}

// LastChange returns the latest commit of HEAD that changed a path, or "".
func (r Repo) LastChange(ctx context.Context, path string) (string, error) {
	return r.line(ctx, "rev-list", "-1", "HEAD", "--", path)
}

// IsAncestor reports whether a commit is known, and is in the history of another.
func (r Repo) IsAncestor(ctx context.Context, commit, of string) bool {
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, of)
	return err == nil
}

// WorkFiles lists the work tree's files, tracked or not, but for those that are ignored.
func (r Repo) WorkFiles(ctx context.Context) ([]string, error) {
	return r.names(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// WorkTrees lists the roots of the repository's work trees: the main one and the linked ones.
func (r Repo) WorkTrees(ctx context.Context) ([]string, error) {
	output, err := r.git(ctx, "worktree", "list", "--porcelain")
	roots := []string{r.Root}
	for line := range strings.Lines(string(output)) {
		if root, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree "); ok {
			roots = append(roots, root)
		}
	}
	return roots, err
}

// Committed returns the time of a file's last commit. It is zero unless git has the file just as it is.
func Committed(ctx context.Context, path string) time.Time {
	here, name := Inert(ctx, filepath.Dir(path)), filepath.Base(path)
	// An agent may be running git at this moment, so its index is not locked.
	changes, err := here.line(ctx, "--no-optional-locks", "status", "--porcelain", "--ignored", "--untracked-files=all",
		"--ignore-submodules=all", "--", name)
	if err != nil || changes != "" {
		return time.Time{}
	}
	text, _ := here.line(ctx, "log", "-1", "--no-show-signature", "--format=%cI", "--", name) // No time is no commit.
	committed, _ := time.Parse(time.RFC3339, text)
	return committed.UTC()
}
