package harness

import (
	"cmp"
	"path/filepath"
)

var geminiUser = userSettings{
	file: func(getenv func(string) string) string {
		return filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), homeOf(getenv)), ".gemini", "settings.json")
	},
	obstacle: func(file string, _ map[string][]handler) string {
		if string(settingsIn(file).object("hooksConfig")["enabled"]) == "false" {
			return file + " has hooksConfig.enabled off, so Gemini CLI runs no hook"
		}
		return ""
	},
	inSession: "GEMINI_CLI", ofSession: `^GEMINI_(SESSION_ID|CWD|PLANS_DIR)$`, variableFiles: []string{".gemini/.env", ".env"},
}
