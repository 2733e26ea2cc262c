package harness

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"handoffwatch/core/machine/process"
)

// The flags that choose the permission mode are dropped, since the person may have changed it. The events have the present one.
var claudeFlags = flagTable{
	kept: `--allowedTools* --allowed-tools* --disallowedTools* --disallowed-tools* --tools* --add-dir* --restricted
		--settings= --setting-sources= --mcp-config* --strict-mcp-config --plugin-dir= --plugin-url= --disable-slash-commands
		--agent= --agents= --chrome --no-chrome --permission-prompts= --max-budget-usd= --max-turns=
		--model= --fallback-model= --effort= --betas* --autocompact= --brief --json-schema=
		--system-prompt= --system-prompt-file= --append-system-prompt= --append-system-prompt-file=
		--system-prompt-snapshot= --exclude-dynamic-system-prompt-sections`,
	dropped: `--permission-mode= --dangerously-skip-permissions --allow-dangerously-skip-permissions
		-p --print -r? --resume? -c --continue --fork-session --from-pr? --teleport? --session-id= -n= --name= --allow-account-switch
		-w? --worktree? --tmux --teammate-mode= --ide --remote-control? --remote-control-session-name-prefix= --file*
		--input-format= --output-format= --include-partial-messages --include-hook-events --replay-user-messages
		--forward-subagent-text --prompt-suggestions? --verbose -d? --debug? --debug-file= --ax-screen-reader`,
}

var claudeModes = []string{"default", "manual", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"}

var claudeRevival = revival{resume: resumeClaude, attach: []string{"--resume"}, elsewhere: claudeRunsElsewhere}

// resumeClaude uses -p and not --bg, which would hand the session to a supervisor that has an environment and a log of its own.
func resumeClaude(past Past, prompt string) (Command, error) {
	// With no mode given, -p would take that of the settings.
	if !slices.Contains(claudeModes, past.PermissionMode) {
		return Command{}, errors.New("its permission mode is not known")
	}
	words := []string{"-p", "--resume", past.ID, prompt, "--permission-mode", past.PermissionMode}
	variables := map[string]string{claudeListVariable: claudeListToName(past.Lists)}
	// It may have been given its task tools on its own command line, and could not finish a task without them.
	if slices.ContainsFunc(past.Lists, TaskList.exists) {
		variables["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
	}
	if past.Attended {
		variables[claudeAsksVariable] = past.ID
	}
	return Command{append(words, past.Invocation.Flags...), variables}, nil
}

// claudeAsksVariable names a session that used to ask a person for permission, and still does although it now runs under -p.
// Otherwise the call would be refused, and the turn would end as if all were well.
const claudeAsksVariable = "HANDOFFWATCH_ASKING_SESSION"

func (l TaskList) exists() bool {
	_, err := os.Stat(l.Folder)
	return err == nil
}

// claudeListToName returns the list that a resumed session would not find by itself: one that the user named, or its team's.
func claudeListToName(lists []TaskList) string {
	for _, list := range lists {
		name := filepath.Base(list.Folder)
		if list.Prefix == "" || name == claudeTeamPrefix+list.Prefix && list.exists() {
			return name
		}
	}
	return ""
}

// claudeRunsElsewhere reads the status of each process. A person may have resumed the session in a folder that has no hooks.
func claudeRunsElsewhere(at Whereabouts, session string) bool {
	if at.StatusFile == "" {
		return false
	}
	folder := filepath.Dir(at.StatusFile)
	files, _ := os.ReadDir(folder) // With no status, there is only the hooks' word.
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		if filepath.Ext(file.Name()) != ".json" || file.Name() == filepath.Base(at.StatusFile) {
			return false
		}
		content, _ := os.ReadFile(filepath.Join(folder, file.Name()))
		status := parse(content)
		return status.text("sessionId") == session && !process.Find(int(status.number("pid"))).Gone()
	})
}
