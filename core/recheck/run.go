package recheck

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"handoffwatch/core/gate/testresults"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/script"
)

// Run is one run of one suite on one commit.
type Run struct {
	Suite  string `json:"suite"`
	Commit string `json:"commit"`
	Role   Role   `json:"role,omitempty"`
	// ExitStatus is -1 for a run that was killed.
	ExitStatus int    `json:"exit_status"`
	LogSHA256  string `json:"log_sha256"`
	// Trouble says why its results may be incomplete.
	Trouble string `json:"trouble,omitempty"`

	cases verify.Cases
}

// Failed reports whether a run that was just made had a failure, or no case at all.
func (r Run) Failed() bool { return len(r.cases) == 0 || testresults.Count(r.cases, verify.Fail) > 0 }

// LogPath is where a run's output is kept. That is outside the work tree, since output can hold secrets.
func LogPath(repo gitrepo.Repo, run Run) string {
	return filepath.Join(repo.GitDir, "handoffwatch", run.LogSHA256+".log")
}

// sandbox is the checkout of one run, with its environment and output. It keeps runs apart, and is no security boundary.
type sandbox struct {
	suite Suite
	// dir holds the checkout, whose path is tree, and the files that we give the suite.
	dir, tree string
	env       []string
	// Output goes to two files. With pipes, a background process could block us; with one file, the streams' lines could mix.
	stdout, stderr *os.File
}

// run gives the suite a checkout of its own, so that it finds nothing of the work tree or of another run.
func (r *runner) run(ctx context.Context, suite Suite, role Role) (run Run, err error) {
	run = Run{Suite: suite.Name, Commit: r.span.To, Role: role, cases: verify.Cases{}}
	if role == Baseline {
		run.Commit = r.span.Base
	}
	r.starting(run)
	box := sandbox{suite: suite, dir: r.dir, tree: filepath.Join(r.dir, "checkout")}
	if err := errors.Join(removeAll(r.dir), r.repo.Checkout(ctx, run.Commit, box.tree)); err != nil {
		return run, err
	}
	if box.env, err = box.environ(r.workTrees); err != nil {
		return run, err
	}
	for _, stream := range []**os.File{&box.stdout, &box.stderr} {
		if *stream, err = os.CreateTemp(r.dir, "output-"); err != nil {
			return run, err
		}
		defer func() { err = errors.Join(err, (*stream).Close()) }()
	}
	if err := r.setUpAndTest(ctx, box, &run); err != nil {
		return run, err
	}
	if run.ExitStatus != 0 && testresults.Count(run.cases, verify.Fail) == 0 {
		run.cases[verify.ExitStatus] = verify.Fail
	} else if run.ExitStatus == 0 && suite.Format == formatExit {
		run.cases[verify.ExitStatus] = verify.Pass
	}
	err = keepLog(r.repo, &run, io.MultiReader(fromStart(box.stdout), fromStart(box.stderr)))
	r.runs = append(r.runs, run)
	return run, err
}

func (r *runner) setUpAndTest(ctx context.Context, box sandbox, run *Run) (err error) {
	if box.suite.Setup != "" {
		if err := box.execute(ctx, run, box.suite.Setup); err != nil {
			return err
		}
		if run.ExitStatus != 0 {
			run.cases[verify.Unfinished], run.Trouble = verify.Fail, cmp.Or(run.Trouble, "its setup failed")
			return nil
		}
	}
	// The old tests come back after the setup, which must install the new code's dependencies.
	if run.Role == OldTests {
		if err := r.restoreTests(ctx, gitrepo.Repo{Root: box.tree}); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(box.tree)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	// A result file that was committed would otherwise stand in for a suite that wrote none.
	if err := box.suite.eachResultFile(root, root.RemoveAll); err != nil {
		return fmt.Errorf("removing committed results: %w", err)
	}
	if err := box.execute(ctx, run, box.suite.Run); err != nil {
		return err
	}
	if err := box.read(run.cases, root); err != nil {
		run.cases[verify.Unreadable], run.Trouble = verify.Fail, cmp.Or(run.Trouble, err.Error())
	}
	return nil
}

// restoreTests puts the files of test_globs back as they were before the work, and removes those that it added.
func (r *runner) restoreTests(ctx context.Context, checkout gitrepo.Repo) error {
	changed, err := checkout.Changed(ctx, r.span.Base)
	if err != nil {
		return err
	}
	tests, err := verify.Select(r.config.TestGlobs, changed)
	if err != nil {
		return err
	}
	// Git restores a file that became a folder as a whole, and then no longer knows the paths inside it.
	restored := map[string]bool{}
	for _, name := range tests {
		restored[name] = true
	}
	tests = slices.DeleteFunc(tests, func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if restored[dir] {
				return true
			}
		}
		return false
	})
	if len(tests) == 0 {
		return nil
	}
	return checkout.Restore(ctx, r.span.Base, tests)
}

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, 1<<62) }

// execute runs a command, and ends all that it started. A command that fails is no error.
func (b sandbox) execute(ctx context.Context, run *Run, line string) error {
	timeout := time.Duration(cmp.Or(b.suite.TimeoutSeconds, defaultTimeoutSeconds) * float64(time.Second))
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := script.Command(limited, line)
	command.Dir, command.Env = b.tree, b.env
	command.Stdout, command.Stderr = b.stdout, b.stderr
	err := command.Run()
	if command.Process != nil {
		_ = script.KillAll(command.Process) // It fails when nothing is left, which is the usual case.
	}
	run.ExitStatus = command.ProcessState.ExitCode()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && limited.Err() != nil:
		run.cases[verify.TimedOut], run.Trouble = verify.Fail, fmt.Sprintf("it was stopped at its timeout of %s", timeout)
	case !exited:
		return err
	}
	return nil
}

// removeAll also removes the read-only folders that build tools leave.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(name, 0o700) //nolint:gosec // A folder of our own, which needs its x bit.
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(dir))
}

// keepLog stores a run's output under its digest.
func keepLog(repo gitrepo.Repo, run *Run, output io.Reader) error {
	dir := filepath.Dir(LogPath(repo, *run))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, digest), output)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	run.LogSHA256 = hex.EncodeToString(digest.Sum(nil))
	return os.Rename(file.Name(), LogPath(repo, *run))
}
