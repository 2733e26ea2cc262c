package harness

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/text"
)

var codexUser = userSettings{
	file: func(getenv func(string) string) string {
		return filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(homeOf(getenv), ".codex")), "hooks.json")
	},
	obstacle:  codexDistrust,
	inSession: "CODEX_THREAD_ID", ofSession: `^CODEX_(SESSION_ID|CI|SANDBOX.*)$`, variableFiles: []string{".codex/config.toml"},
}

var wordStart = text.Pattern(`\B[A-Z]`)

// codexDistrust looks in config.toml for each hook's digest, which Codex puts there when the user trusts that hook.
func codexDistrust(file string, ours map[string][]handler) string {
	config, _ := ReadSettings(filepath.Join(filepath.Dir(file), "config.toml")) // With none, nothing is trusted.
	for event, hooks := range ours {
		for _, hook := range hooks {
			identity, _ := json.Marshal(map[string]any{ // Plain values always encode.
				"event_name": strings.ToLower(wordStart().ReplaceAllString(event, "_$0")),
				"hooks":      []any{map[string]any{"type": hook.Type, "command": hook.Command, "timeout": hook.Timeout, "async": false}},
			}, json.Deterministic(true))
			if !bytes.Contains(config, fmt.Appendf(nil, "sha256:%x", sha256.Sum256(identity))) {
				return "Codex has not trusted the hooks in " + file + ", and skips them. Start it, and review them with /hooks"
			}
		}
	}
	return ""
}
