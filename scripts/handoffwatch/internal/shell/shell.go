// Package shell runs the command in the process of a test.
package shell

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/scripts/handoffwatch/internal/commands"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/test/env"
)

// Shell runs the command in this process, on a store and with variables of its own.
type Shell struct {
	T   *testing.T
	Env map[string]string
	// Clock replaces the wall clock where --now cannot, as with --url.
	Clock func() time.Time
}

// Outcome is how one run ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// New has an empty store, and a clock fixed at env.Start.
func New(t *testing.T) *Shell {
	sh := &Shell{T: t, Env: map[string]string{"HOME": t.TempDir(), "HANDOFFWATCH_DATA": t.TempDir()}}
	return sh.At(0)
}

// At moves the clock to this many minutes after env.Start.
func (sh *Shell) At(minutes int) *Shell {
	sh.Env["HANDOFFWATCH_NOW"] = env.Start.Add(time.Duration(minutes) * time.Minute).Format(time.RFC3339)
	return sh
}

// Start runs the command with these streams until it ends, and returns its exit status.
func (sh *Shell) Start(ctx context.Context, process frame.Process) int {
	process.Getenv = func(name string) string {
		if name == "TZ" {
			return cmp.Or(sh.Env[name], "UTC") // Unset, it would be the zone of whoever runs the test.
		}
		return sh.Env[name]
	}
	process.Clock = sh.Clock
	process.Patience = time.Minute
	return frame.Run(ctx, process, commands.Root)
}

// Run runs the command with this standard input.
func (sh *Shell) Run(stdin string, words ...string) Outcome {
	var stdout, stderr bytes.Buffer
	status := sh.Start(sh.T.Context(), frame.Process{Args: words, Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr})
	return Outcome{status, stdout.String(), stderr.String()}
}

// OK runs a command that must succeed, and returns its standard output.
func (sh *Shell) OK(stdin string, words ...string) string {
	sh.T.Helper()
	got := sh.Run(stdin, words...)
	if got.Status != 0 {
		sh.T.Fatalf("%v: %+v", words, got)
	}
	return got.Stdout
}

// Fails runs a command that must exit 2 with nothing on standard output, and returns its standard error.
func (sh *Shell) Fails(stdin string, words ...string) string {
	sh.T.Helper()
	got := sh.Run(stdin, words...)
	if got.Status != int(frame.Failed) || got.Stdout != "" {
		sh.T.Fatalf("%v should fail: %+v", words, got)
	}
	return got.Stderr
}

// Process is the built command, with the shell's variables and no others.
func (sh *Shell) Process(program string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(sh.T.Context(), program, words...)
	cmd.Dir = sh.T.TempDir()
	for name, value := range sh.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// File writes a file in a new folder, and returns its path.
func (sh *Shell) File(name, content string) string {
	sh.T.Helper()
	path := filepath.Join(sh.T.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		sh.T.Fatal(err)
	}
	return path
}

// Decode reads a command's JSON output.
func Decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// MustContain fails the test unless text has every part.
func MustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// MustLack fails the test if text has any part.
func MustLack(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q in:\n%s", part, text)
		}
	}
}
