package offered

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoffwatch/scripts/test/env"
)

const root, surfaceFile = "../../..", "surface.txt"

var (
	write    = flag.String("write", "", "record a release in testdata/`NAME`")
	checkout = flag.String("checkout", "", "the `folder` of the release to record (default: this one)")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func releases(t *testing.T) []string {
	folders, err := filepath.Glob("testdata/*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("no release is recorded: %v", err)
	}
	return folders
}

func TestNoRouteArgumentResultKeyCommandOrFlagHasGone(t *testing.T) {
	today := surfaceOf(t, env.Binary(t))
	for _, release := range releases(t) {
		recorded, err := os.ReadFile(filepath.Join(release, surfaceFile))
		must(t, err)
		for _, line := range broken(strings.Split(strings.TrimSpace(string(recorded)), "\n"), today) {
			if !withdrawn(t, line) {
				t.Errorf("%s: %s", release, line)
			}
		}
	}
}

// withdrawn reports whether a change is one that was made on purpose, and whose upgrade step is in the changelog.
func withdrawn(t *testing.T, change string) bool {
	changelog, err := os.ReadFile(filepath.Join(root, "docs", "changelog.md"))
	must(t, err)
	return slices.ContainsFunc([]string{"SweepAllowance", "--sweep-allowance", "usage.sweeps"}, func(name string) bool {
		return strings.Contains(change, name) && strings.Contains(string(changelog), "`"+name+"`")
	})
}

// broken lists what a program written against the old surface would trip over.
func broken(old, today []string) (problems []string) {
	for _, line := range old {
		if !strings.HasPrefix(line, "required ") && !slices.Contains(today, line) {
			problems = append(problems, "gone: "+line)
		}
	}
	for _, line := range today {
		path, required := strings.CutPrefix(line, "required ")
		if !required || slices.Contains(old, line) {
			continue
		}
		// A new tool or a new object may require what it likes.
		parent := "argument " + path[:strings.LastIndex(path, ".")]
		if slices.Contains(old, parent) {
			problems = append(problems, "newly "+line)
		}
	}
	return problems
}

func TestOnlyAdditionsPass(t *testing.T) {
	old := []string{"argument snooze", "argument snooze.board", "required snooze.task_id", "flag watch --dry-run"}
	today := []string{"argument snooze", "argument snooze.board", "required snooze.board", "argument answer", "required answer.choice"}
	want := []string{"gone: flag watch --dry-run", "newly required snooze.board"}
	if got := broken(old, today); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrite(t *testing.T) {
	if *write == "" {
		t.Skip("it records a release only with -write")
	}
	dir, binary := cmp.Or(*checkout, root), filepath.Join(t.TempDir(), "handoffwatch")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./scripts/handoffwatch")
	build.Dir, build.Stderr = dir, os.Stderr
	must(t, build.Run())
	release := filepath.Join("testdata", *write)
	must(t, os.Mkdir(release, 0o755))
	surface := strings.Join(surfaceOf(t, binary), "\n") + "\n"
	must(t, os.WriteFile(filepath.Join(release, surfaceFile), []byte(surface), 0o644))
	for _, pkg := range load(t, dir) {
		writeAPI(t, apiFile(release, pkg), pkg)
	}
}
