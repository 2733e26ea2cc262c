package env

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Binary returns the path of the handoffwatch command, which is built once for all of a package's tests.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildCommand()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildCommand = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	root := filepath.Dir(string(bytes.TrimSpace(goMod)))
	// go test keeps a result until something that the test itself read has changed, and cannot see what the build reads.
	for _, sources := range []string{"core", "scripts/handoffwatch"} {
		if err := filepath.WalkDir(filepath.Join(root, sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	path := filepath.Join(root, ".cache", "test", "handoffwatch")
	// Other packages' tests may be running the last build, so it is replaced by a rename.
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	build := exec.Command("go", "build", "-o", fresh, "handoffwatch/scripts/handoffwatch")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(output)))
	}
	// A background watcher of another package's test would take the same bytes in a new file for an upgrade.
	last, _ := os.ReadFile(path)
	if built, err := os.ReadFile(fresh); err == nil && bytes.Equal(built, last) {
		return path, os.Remove(fresh)
	}
	return path, os.Rename(fresh, path)
})
