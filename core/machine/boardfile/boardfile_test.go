package boardfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/boardfile"
)

func create(t *testing.T, dir string, files ...string) string {
	t.Helper()
	for _, file := range files {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func noVariables(string) string { return "" }

func TestAFolderIsKnownByItsFiles(t *testing.T) {
	for want, files := range map[string][]string{
		"beads (DIR/.beads/issues.jsonl)":                {".beads/issues.jsonl", "tasks.json"},
		"beads (bd export)":                              {".beads/embeddeddolt/db", ".beads/issues.jsonl"},
		"Task Master (DIR/.taskmaster/tasks/tasks.json)": {".taskmaster/tasks/tasks.json", "package.json"},
		"Backlog.md (DIR/backlog/tasks)":                 {"backlog/tasks/task-1 - Fix.md"},
		"seeds (DIR/.seeds/issues.jsonl)":                {".seeds/issues.jsonl", ".ralph/agent/tasks.jsonl"},
		"Ralph (DIR/.ralph/agent/tasks.jsonl)":           {".ralph/agent/tasks.jsonl", "TODO.md"},
		"a folder of tasks (DIR)":                        {"1.json", ".lock"},
	} {
		dir := create(t, t.TempDir(), files...)
		found, err := boardfile.At(dir, noVariables)
		if got := strings.ReplaceAll(found.String(), dir, "DIR"); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	_, err := boardfile.At(create(t, t.TempDir(), "package.json", "index.js"), noVariables)
	for _, part := range []string{"found no tracker", "beads", "prd.json"} {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("no %q in %v", part, err)
		}
	}
}

// endless is a stream that never ends.
type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestABoardPastTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(create(t, t.TempDir(), "board.json"), "board.json")
	if err := os.Truncate(path, boardfile.MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"-", path, filepath.Dir(path)} {
		if _, err := boardfile.Read(t.Context(), endless{}, name); !fault.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), "64 MiB") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
