package harness

import "path/filepath"

var claudeUser = userSettings{
	file: func(getenv func(string) string) string { return filepath.Join(ClaudeFolder(getenv), "settings.json") },
	obstacle: func(file string, _ map[string][]handler) string {
		if settingsIn(file).flag("disableAllHooks") {
			return file + " has disableAllHooks, so Claude Code runs no hook"
		}
		return ""
	},
	inSession:     "CLAUDECODE",
	ofSession:     `^CLAUDE_(PID|ENV_FILE|PLUGIN_.*|CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|TASK_LIST_ID|MESSAGING_.*|.*SESSION.*))$`,
	variableFiles: []string{".claude/settings.json", ".claude/settings.local.json"},
}
