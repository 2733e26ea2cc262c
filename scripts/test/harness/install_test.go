package harness

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"handoffwatch/scripts/test/env"
)

const (
	claudePackage = "@anthropic-ai/claude-code@2.1.358"
	codexPackage  = "@openai/codex@0.177.3"
	geminiPackage = "@google/gemini-cli@0.72.0"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install returns the node_modules folder that holds a package. It is in the user's cache, so the package is fetched once.
func install(t *testing.T, npmPackage string) string {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it installs a harness from npm, and runs it under a POSIX shell")
	}
	for _, program := range []string{"node", "npm"} {
		if _, err := exec.LookPath(program); err != nil {
			env.Missing(t, "Node.js and npm, for the agents' harnesses")
		}
	}
	folder, err := env.Cached(t.Context(), strings.ReplaceAll(filepath.Base(npmPackage), "@", "-"), func(dir string) error {
		return env.Run(t.Context(), dir, "npm", "install", "--prefix", dir, "--prefer-offline",
			"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", npmPackage)
	})
	must(t, err)
	return filepath.Join(folder, "node_modules")
}
