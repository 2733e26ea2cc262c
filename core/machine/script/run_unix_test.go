//go:build unix

package script_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/machine/script"
)

func TestOnlyAJobsLastWordsAreKept(t *testing.T) {
	t.Setenv("TMPDIR", "/no/such/folder") // Nothing is spooled to disk.
	job := script.Job{Name: "it", Line: "yes | head -c 20000000; echo the end >&2; exit 3", Timeout: time.Minute}
	failed, ok := errors.AsType[*script.RunError](job.Run(t.Context(), nil, nil))
	if !ok || failed.What != "it failed (exit status 3)" || len(failed.LastWords) > 1200 || !strings.HasSuffix(failed.LastWords, "the end") {
		t.Errorf("got %+v", failed)
	}
}

func TestAChildThatAJobLeavesRunningMayGoOnPrinting(t *testing.T) {
	folder := t.TempDir()
	line := "(until [ -e go ]; do sleep 0.05; done; head -c 1000000 /dev/zero && echo > lived) &"
	if err := (script.Job{Name: "it", Line: line, Folder: folder, Timeout: time.Minute}).Run(t.Context(), nil, nil); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wait := script.Job{Name: "the wait for the child", Line: "until [ -e lived ]; do sleep 0.05; done", Folder: folder, Timeout: time.Minute}
	if err := wait.Run(t.Context(), nil, nil); err != nil {
		t.Error(err)
	}
}
