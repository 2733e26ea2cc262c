package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// build runs a tool of the build in a folder, with the developer's own environment.
func build(t *testing.T, folder, program string, words ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		env.Missing(t, program)
	}
	cmd := exec.CommandContext(t.Context(), program, words...)
	// Neither a hook's repository nor the make that runs the tests may reach into this one.
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "MAKE") && !strings.HasPrefix(variable, "VERSION=") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, words, err, output)
	}
}

// cloneOfRelease commits the working tree's sources, so that changes not yet committed are tested too, and clones that by URL.
func cloneOfRelease(t *testing.T, tag string) string {
	origin, clone := t.TempDir(), t.TempDir()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	build(t, origin, "git", "init", "--quiet")
	git := func(words ...string) {
		settings := strings.Fields("-c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false -c tag.gpgsign=false")
		settings = append(settings, "--git-dir", filepath.Join(origin, ".git"), "--work-tree", checkout)
		build(t, checkout, "git", append(settings, words...)...)
	}
	git("add", "Makefile", "README.md", "go.mod", "go.sum", "core", "scripts", "docs")
	git("commit", "--quiet", "--no-verify", "--message", "Release")
	git("tag", tag)
	build(t, clone, "git", "clone", "--quiet", "file://"+origin, ".")
	return clone
}

func TestTheCommandWorksAwayFromItsCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the command from a clone")
	}
	clone, prefix, unpacked := cloneOfRelease(t, "v1.2.3"), filepath.Join(t.TempDir(), "my tools"), t.TempDir()
	build(t, clone, "make", "install", "PREFIX="+prefix)
	// Without -trimpath, the dependencies come from the build cache.
	build(t, clone, "make", "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST_FLAGS=")

	name := "handoffwatch_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	archive, err := os.ReadFile(filepath.Join(clone, "dist", name))
	if err != nil {
		t.Fatal(err)
	}
	sums, err := os.ReadFile(filepath.Join(clone, "dist", "handoffwatch_1.2.3_checksums.txt"))
	if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name); err != nil || string(sums) != want {
		t.Errorf("the checksums are %q, want %q: %v", sums, want, err)
	}
	build(t, unpacked, "tar", "-xzf", filepath.Join(clone, "dist", name))
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	for _, program := range []string{filepath.Join(prefix, "bin", "handoffwatch"), filepath.Join(unpacked, "handoffwatch")} {
		sh := shell.New(t)
		delete(sh.Env, "HANDOFFWATCH_DATA")
		board := sh.File("tasks.csv", "id,status,assignee,updated\nT-1,doing,ada,2047-03-04 16:25\n")
		for _, step := range []struct{ words, want string }{
			{"--version", "handoffwatch version 1.2.3"},
			{"watch --timezone Asia/Tokyo", "1h 35m nudge 1"},
			{"watch --timezone Asia/Tokyo", "cooling down"},
		} {
			output, err := sh.Process(program, append(strings.Fields(step.words), board)...).CombinedOutput()
			if err != nil || !strings.Contains(shell.Squeezed(string(output)), step.want) {
				t.Errorf("%s %s: %v\n%s", program, step.words, err, output)
			}
		}
	}
}
