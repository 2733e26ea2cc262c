package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASessionOfCodexIsHeadlessByHowItRunsNow(t *testing.T) {
	began := filepath.Join(t.TempDir(), "rollout.jsonl")
	if err := os.WriteFile(began, []byte(`{"payload": {"source": "exec"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]bool{
		"/bin/codex exec resume 1": true, "codex resume 1": false, "codex app-server": false, "codex --cd exec": false, "": true,
	} {
		if got := codexRunsExec(strings.Fields(line), began); got != want {
			t.Errorf("%q: %t", line, got)
		}
	}
}
