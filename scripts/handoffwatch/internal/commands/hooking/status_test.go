package hooking_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoffwatch/scripts/test/env"
)

func TestALeadThatGoesIdleDoesNotAnswerItsTeammatesPrompt(t *testing.T) {
	sh := watched(t)
	startHarness(sh)
	status := func(word string, after time.Duration) {
		path := filepath.Join(sh.Env["HOME"], ".claude", "sessions", sh.Env["CLAUDE_PID"]+".json")
		content := fmt.Sprintf(`{"sessionId": "aaaaaaaa-1", "status": %q, "statusUpdatedAt": %d}`, word, env.Start.Add(after).UnixMilli())
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := func(minute int, states string) {
		t.Helper()
		review(sh, minute)
		if got := shown(sh); got != states {
			t.Errorf("at minute %d: got %s, want %s", minute, got, states)
		}
	}
	fire(sh, event("Stop", inA))
	fire(sh, update(`"taskId": "1", "status": "in_progress"`, inA, fromBo))
	fire(sh, event("PermissionRequest", inA, fromBo))
	status("idle", time.Second)
	want(0, "ada/a idle, bo/a needs_person aaaaaaaa:1")

	status("waiting", 2*time.Second)
	fire(sh, event("Notification", inA, announced))
	want(5, "ada/a idle, bo/a needs_person aaaaaaaa:1")

	status("busy", 6*time.Minute)
	want(7, "ada/a idle, bo/a working aaaaaaaa:1")
}
