package harness

import (
	"strings"
	"testing"
)

const someSession = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"

// resumeOf is the command, or the obstacle, for a session that was started with a command line.
func resumeOf(h *Harness, line, mode string) string {
	started, headless := h.flags.read(h.ownWords(strings.Fields(line)))
	started.Folder = "/shop"
	past := Past{ID: someSession, Whereabouts: Whereabouts{Invocation: &started, Headless: headless, PermissionMode: mode}}
	command, err := h.Resume(past, "TEXT")
	if err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(strings.Join(command.Words, " "), someSession, "ID")
}

func TestAResumedSessionHasNoMoreRightsThanItHad(t *testing.T) {
	const claudeBegins, wouldLack = "claude -p --resume ID TEXT --permission-mode ", ", which a resumed session would not have"
	for _, c := range []struct {
		h                *Harness
		line, mode, want string
	}{
		{Claude, "claude", "acceptEdits", claudeBegins + "acceptEdits"},
		{Claude, "claude --dangerously-skip-permissions Work.", "plan", claudeBegins + "plan"},
		{Claude, "claude --permission-mode=bypassPermissions -c", "default", claudeBegins + "default"},
		{
			Claude, "claude -p Work. --disallowedTools Bash Edit --verbose --max-turns=3", "auto",
			claudeBegins + "auto --disallowedTools Bash Edit --max-turns=3",
		},
		{Claude, "claude --resume --tools Read -- --add-dir /", "default", claudeBegins + "default --tools Read"},
		{Claude, "node --no-warnings /lib/cli.js --restricted", "default", claudeBegins + "default --restricted"},
		{Claude, "/versions/2.1.358 --settings narrow.json", "default", claudeBegins + "default --settings narrow.json"},
		{Claude, "/versions/2.1.358 --narrower", "default", "it was started with --narrower" + wouldLack},
		{Claude, "claude --permission-prompt-tool stdio", "default", "it was started with --permission-prompt-tool" + wouldLack},
		{Claude, "claude -/a/secret", "default", "its command line is not understood"},
		{Claude, "claude --system-prompt " + strings.Repeat("x", maxFlagBytes), "default", "its command line is too long to keep"},
		{Claude, "claude", "", "its permission mode is not known"},
		{Claude, "claude", "--dangerously-skip-permissions", "its permission mode is not known"},

		{
			codex, "codex exec --yolo --ignore-user-config -m o9 Work.", "",
			"codex exec --ignore-user-config -m o9 --skip-git-repo-check resume ID TEXT",
		},
		{codex, "codex exec -c sandbox_mode=read-only -", "", "codex exec -c sandbox_mode=read-only --skip-git-repo-check resume ID TEXT"},
		{codex, "codex app-server --listen unix:// --managed-daemon", "", "codex exec --skip-git-repo-check resume ID TEXT"},
		{codex, "codex -c sandbox_mode=danger-full-access", "", "its command line sets rights that the person may have narrowed since"},
		{codex, "codex exec --ephemeral Work.", "", "it was started with --ephemeral" + wouldLack},

		{
			gemini, "node --max-old-space-size=9 /bin/gemini --approval-mode auto_edit -p Work.", "",
			"gemini --resume ID -p TEXT --approval-mode auto_edit",
		},
		{gemini, "node /bin/gemini --yolo --policy no.toml", "", "gemini --resume ID -p TEXT --policy no.toml --approval-mode default"},
		{gemini, "gemini --approval-mode=plan", "", "gemini --resume ID -p TEXT --approval-mode plan"},
		{gemini, "gemini --sandbox", "", "it was started with --sandbox" + wouldLack},
	} {
		if got := resumeOf(c.h, c.line, c.mode); got != c.want {
			t.Errorf("%.80s in the mode %q:\n got %s\nwant %s", c.line, c.mode, got, c.want)
		}
	}
}

func TestAnIDIsNeverTakenForAFlagOrAnotherSession(t *testing.T) {
	for _, id := range []string{"", "latest", "1", "--dangerously-skip-permissions", "../../aaaaaaaa", "aaaaaaaa aaaa"} {
		past := Past{ID: id, Whereabouts: Whereabouts{Invocation: &Invocation{Folder: "/shop"}, PermissionMode: "default"}}
		for _, h := range all {
			if command, err := h.Resume(past, "TEXT"); err == nil || h.Queue(id, "TEXT") != nil {
				t.Errorf("%s takes the id %q: %v", h.Name, id, command.Words)
			}
		}
	}
}
