package hooking_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheHooksUseTheStoreOfTheInstallAndNoKey(t *testing.T) {
	sh, project := shell.New(t), t.TempDir()
	sh.Env[frame.KeyVariable] = "hw_s3cret"
	shell.MustContain(t, sh.OK("", "hook", "install", "claude", "--dir", project, "--board", "shop", "--verify"), "up --board shop\n")
	store := "--board shop --data " + sh.Env["HANDOFFWATCH_DATA"]
	shell.MustContain(t, read(t, project, ".claude", "settings.local.json"),
		"hook --harness claude "+store, "verify --hook "+store, "asyncRewake")

	delete(sh.Env, "HANDOFFWATCH_NOW")
	sh.OK("", "hook", "install", "claude", "--dir", project, "--url", "https://watch.example")
	installed := read(t, project, ".claude", "settings.local.json")
	shell.MustContain(t, installed, "hook --harness claude --url https://watch.example")
	shell.MustLack(t, installed, "s3cret", "--data", "--agent", "--board", "TaskCompleted")

	shell.MustContain(t, sh.OK("", "hook", "uninstall", "claude", "--dir", project), "Removed")
	shell.MustContain(t, sh.OK("", "hook", "uninstall", "codex", "--dir", project), "no hooks")
	if _, err := os.Stat(filepath.Join(project, ".codex")); err == nil {
		t.Error("the uninstall made a folder")
	}
}

func TestALinkedSettingsFileStaysALinkWithItsMode(t *testing.T) {
	sh, project := shell.New(t), t.TempDir()
	target := sh.File("shared.json", "{}")
	if err := errors.Join(os.Mkdir(project+"/.gemini", 0o700), os.Symlink(target, project+"/.gemini/settings.json")); err != nil {
		t.Fatal(err)
	}
	sh.OK("", "hook", "install", "gemini", "--dir", project)
	shell.MustContain(t, read(t, target), "AfterTool")
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestABadInstallChangesNothing(t *testing.T) {
	sh, project := shell.New(t), t.TempDir()
	path := filepath.Join(project, ".claude", "settings.json")
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(`{"a": `), 0o600)); err != nil {
		t.Fatal(err)
	}
	for cause, words := range map[string][]string{
		"settings.json is not valid JSON": {"claude"},
		"claude, codex, gemini":           {"other"},
		"--verify":                        {"codex", "--verify"},
		"--agent":                         {"codex", "--agent", "a\nb"},
		"--url":                           {"codex", "--url", "https://watch.example/mcp/hw_key"},
		"--dir":                           {"codex", "--dir", project + "/none"},
	} {
		shell.MustContain(t, sh.Fails("", append([]string{"hook", "install", "--dir", project}, words...)...), cause)
	}
	if entries, _ := os.ReadDir(project); len(entries) != 1 || read(t, path) != `{"a": ` {
		t.Errorf("the project holds %v, and the settings %q", entries, read(t, path))
	}
}

func TestAnInstallMovesOutOfTheTrackedFileAndStaysOutOfGit(t *testing.T) {
	sh, shop := shell.New(t), shell.Repository(t, "shop")
	const earlier = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "handoffwatch hook --agent claude --board shop"}]}]}}`
	shell.Write(t, shop, ".claude/settings.json", earlier)
	shell.MustContain(t, sh.OK("", "hook", "install", "claude", "--dir", shop), "taken out of")
	shell.MustLack(t, read(t, shop, ".claude", "settings.json"), "hook")
	shell.MustContain(t, read(t, shop, ".claude", "settings.local.json"), "PostToolUse")

	side := filepath.Join(t.TempDir(), "side")
	shell.Git(t, shop, "worktree", "add", "-q", side)
	shell.MustContain(t, sh.OK("", "hook", "install", "claude", "--dir", side, "--agent", "bo"), "as bo on the board shop")
	shell.MustLack(t, shell.Git(t, shop, "status", "--short", "-uall")+shell.Git(t, side, "status", "--short", "-uall"), "local")

	shell.Write(t, shop, ".claude/settings.json", earlier)
	sh.OK("", "hook", "uninstall", "claude", "--dir", shop)
	shell.MustLack(t, read(t, shop, ".claude", "settings.json")+read(t, shop, ".claude", "settings.local.json"), "hook")
}

func TestOnlyTypedNamesAreWritten(t *testing.T) {
	sh, project := shell.New(t), t.TempDir()
	sh.Env["HANDOFFWATCH_AGENT"] = "ada"
	for name, file := range map[string]string{"codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"} {
		shell.MustContain(t, sh.OK("", "hook", "install", name, "--dir", project), "HANDOFFWATCH_AGENT where it runs")
		shell.MustLack(t, read(t, project, file), "--agent", "--board")
	}
}
