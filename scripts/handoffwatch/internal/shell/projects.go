package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Git runs git in a folder, with none of this machine's settings, and returns its output.
func Git(t *testing.T, folder string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=ada", "-c", "user.email=ada@example.com"}, words...)...)
	cmd.Dir = folder
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", words, err, output)
	}
	return string(output)
}

// Repository makes a repository with one commit, at a path under a new folder.
func Repository(t *testing.T, path string) string {
	t.Helper()
	parent := t.TempDir()
	Git(t, parent, "init", "-q", "-b", "main", path)
	Git(t, filepath.Join(parent, path), "commit", "-q", "--allow-empty", "-m", "Start")
	return filepath.Join(parent, path)
}

// Write writes a file under a folder, and returns its path. The file can be run.
func Write(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil { //nolint:gosec // Some are scripts.
		t.Fatal(err)
	}
	return path
}
