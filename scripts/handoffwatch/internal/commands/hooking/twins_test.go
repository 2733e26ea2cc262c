package hooking_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/machine/background"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func TestAProjectsHooksAndTheUsersCountAnEventOnce(t *testing.T) {
	for name, orders := range map[string][]string{
		"the user's first": {"up"}, "the project's first": {"pu"}, "in turn": {"up", "pu"},
		"the project's are not trusted": {"u"}, "the user's are not": {"p"},
	} {
		t.Run(name, func(t *testing.T) {
			sh, folder := shell.New(t), t.TempDir()
			data := sh.Env["HANDOFFWATCH_DATA"]
			// The watcher is started, and runs.
			leave, err := background.Home(data).Post().Take(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer leave()
			if err := os.WriteFile(filepath.Join(data, "watchers", "start.json"), []byte("{}"), 0o600); err != nil {
				t.Fatal(err)
			}
			sh.OK("", "hook", "install", "claude", "--dir", folder, "--agent", "ada's", "--board", "team a")
			words := map[rune][]string{'u': {"hook", "--user", data}, 'p': {"hook", "--agent", "ada's", "--board", "team a"}}
			event := fmt.Sprintf(`{"hook_event_name": "PostToolUseFailure", "session_id": "a", "cwd": %q, "tool_name": "Bash",
				"tool_input": {"command": "make"}, "error": "1"}`, folder)
			for call := 1; call <= 5; call++ {
				said := ""
				for _, hook := range orders[call%len(orders)] {
					said += sh.OK(event, words[hook]...)
				}
				if notices := strings.Count(said, "additionalContext"); notices != call/5 {
					t.Fatalf("at call %d of one command the agent is told: %q", call, said)
				}
			}
			if files, _ := filepath.Glob(filepath.Join(data, "hooks", "*.json")); len(files) != 1 {
				t.Errorf("one session has the records %v", files)
			}
		})
	}
}
