package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/ladder"
)

func TestTheEndOfAHeadlessRunSaysWhyItFailed(t *testing.T) {
	const (
		failed = `{"type":"assistant","error":"%s","isApiErrorMessage":true,"message":{"content":[{"text":"API Error"}]}}` + "\n"
		prompt = `{"type":"user","message":{"content":"Go on."}}` + "\n"
		answer = `{"type":"assistant","message":{"content":[{"text":"Done."}]}}` + "\n"
		other  = `{"type":"last-prompt"}` + "\n"
	)
	for lines, want := range map[string]ladder.AgentState{
		prompt + fmt.Sprintf(failed, "server_error") + other:  ladder.AgentErrored,
		prompt + fmt.Sprintf(failed, "rate_limit"):            ladder.AgentLimited,
		prompt + fmt.Sprintf(failed, "authentication_failed"): ladder.AgentNeedsPerson,
		fmt.Sprintf(failed, "server_error") + prompt + other:  "",
		fmt.Sprintf(failed, "server_error") + prompt + answer: "",
	} {
		transcript := filepath.Join(t.TempDir(), "one.jsonl")
		if err := os.WriteFile(transcript, []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		sent := fmt.Sprintf(`{"hook_event_name": "SessionEnd", "session_id": "one", "reason": "other", "transcript_path": %q}`, transcript)
		variables := map[string]string{"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
		event, err := Claude.ReadEvent(strings.NewReader(sent), func(name string) string { return variables[name] })
		if err != nil || event.Failure.State != want {
			t.Errorf("got %+v (%v), want %q, after:\n%s", event.Failure, err, want, lines)
		}
	}
}
