package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Cached returns a folder of the user's cache, which install fills the first time. So clones, and packages that are
// tested in parallel, fetch each program once.
func Cached(ctx context.Context, name string, install func(dir string) error) (dir string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(cache, "handoffwatch", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	// The folder gets its name last, so a download that is interrupted is never taken for a whole one.
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return "", err
	}
	if err := install(partial); err != nil {
		return "", errors.Join(fmt.Errorf("installing %s: %w", name, err), os.RemoveAll(partial))
	}
	return dir, os.Rename(partial, dir)
}

// fromConda installs the conda-forge package that has a program, and returns the folder of its programs.
func fromConda(t testing.TB, program, name, version string) string {
	t.Helper()
	if _, err := exec.LookPath("micromamba"); err != nil {
		Missing(t, program+", or micromamba to install it")
	}
	dir, err := Cached(t.Context(), strings.ReplaceAll(program, "_", "-")+"-"+version, func(dir string) error {
		return Run(t.Context(), dir, "micromamba", "create", "--quiet", "--yes", "--prefix", filepath.Join(dir, "conda"),
			"--override-channels", "--channel", "conda-forge", name+"="+version)
	})
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "conda", "bin")
}

// Run runs a command in a folder. Its error has the command's output.
func Run(ctx context.Context, dir string, command ...string) error {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", process, err, output)
	}
	return nil
}
