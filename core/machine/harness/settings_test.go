package harness_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"handoffwatch/core/machine/harness"
)

var ada = harness.Install{Program: "handoffwatch", Agent: []string{"--agent", "ada"}, Shared: []string{"--board", "shop"}}

func edit(t *testing.T, h *harness.Harness, settings string, install harness.Install) string {
	t.Helper()
	edited, err := h.Edit([]byte(settings), install)
	if err != nil {
		t.Fatal(err)
	}
	return string(edited)
}

var ownSettings = map[string]string{
	"empty":    "{}\n",
	"compact":  `{"z":1e400,"a":"<\u00e9>","hooks":{"Stop":[{"hooks":[{"type":"command","command":"make lint"}]}]}}`,
	"windows":  "{\r\n\t\"model\": \"opus\"\r\n}\r\n",
	"comments": "// Mine.\n{\n    // Why.\n    \"theme\": \"dark\" // Why not.\n}\n",
	"pipeline": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "handoffwatch hook --agent bo | tee log"}]}]}}`,
	"odd":      `{"hooks": {"Setup": [], "Stop": [7, {"hooks": []}, {"matcher": "x"}, {"hooks": [{"type": "prompt"}]}]}}`,
}

func TestUninstallGivesBackTheFileByteForByte(t *testing.T) {
	for _, name := range harness.Names() {
		h, _ := harness.Named(name)
		for kind, own := range ownSettings {
			if kind == "comments" && name != "gemini" {
				continue
			}
			installed := edit(t, h, own, ada)
			if !strings.Contains(installed, "handoffwatch hook --harness "+name+" --agent ada --board shop") {
				t.Errorf("%s, %s: not installed:\n%s", name, kind, installed)
			}
			if again := edit(t, h, installed, ada); again != installed {
				t.Errorf("%s, %s: the second install gave\n%s", name, kind, again)
			}
			if removed := edit(t, h, installed, harness.Install{}); removed != own {
				t.Errorf("%s, %s: the uninstall left\n%s", name, kind, removed)
			}
		}
	}
}

func TestAdditionsFollowTheFilesStyle(t *testing.T) {
	installed := edit(t, harness.Claude, ownSettings["windows"], ada)
	if !strings.Contains(installed, "\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{\r\n") ||
		strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
		t.Errorf("got %q", installed)
	}
}

func TestANewInstallReplacesTheOldOneWhereverItsProgramWas(t *testing.T) {
	old := harness.Install{Program: "/my tools/hw", Agent: []string{"--agent", "o'b; x"}, Shared: []string{"--board", "old"}, Verify: true}
	got := edit(t, harness.Claude, edit(t, harness.Claude, "{}\n", old), ada)
	if want := edit(t, harness.Claude, "{}\n", ada); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSettingsAsWindowsSavesThem(t *testing.T) {
	want := edit(t, harness.Claude, `{"a":1}`, ada)
	for _, saved := range []string{"\ufeff" + `{"a":1}`, "\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00}\x00"} {
		if got := edit(t, harness.Claude, saved, ada); got != want {
			t.Errorf("%q gave\n%s", saved, got)
		}
	}
}

func TestSettingsThatCannotBeMergedAreRefused(t *testing.T) {
	for settings, cause := range map[string]string{
		"{\n\"a\": }": "line 2", `[]`: "JSON object", `{"hooks": []}`: `"hooks"`, `{"hooks": {"Stop": {}}}`: "hooks.Stop",
		`{"a": 1,}`: "trailing comma", "// Mine.\n{}": "comment",
	} {
		_, err := harness.Claude.Edit([]byte(settings), ada)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", settings, err, cause)
		}
	}
}

func TestAQuotedWordStaysTextInAShell(t *testing.T) {
	for _, word := range []string{"ada", "", "a b", "o'b", "$(echo x) `echo y` $HOME; *", `"\`, "~", "zoë"} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+harness.Quote(word)).Output()
		if err != nil || string(got) != word {
			t.Errorf("%q came out as %q: %v", word, got, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, settings := range ownSettings {
		f.Add([]byte(settings))
	}
	f.Fuzz(func(t *testing.T, settings []byte) {
		installed, err := harness.Claude.Edit(settings, ada)
		if err != nil {
			return
		}
		if _, err := hujson.Parse(installed); err != nil {
			t.Fatalf("%v in\n%s", err, installed)
		}
		if again := edit(t, harness.Claude, string(installed), ada); again != string(installed) {
			t.Errorf("the second install gave\n%s", again)
		}
	})
}

func TestARenamedProgramsInstallIsOursWithoutTheNewerEvents(t *testing.T) {
	const older = "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure Stop Notification StopFailure SessionEnd"
	var events []string
	for event := range strings.FieldsSeq(older) {
		events = append(events, `"`+event+`": [{"hooks": [{"type": "command", "command": "/opt/hw hook --harness claude", "timeout": 5}]}]`)
	}
	installed := edit(t, harness.Claude, `{"hooks": {`+strings.Join(events, ",")+`}}`, ada)
	if strings.Contains(installed, "/opt/hw") || !strings.Contains(installed, "TeammateIdle") {
		t.Errorf("the install gave\n%s", installed)
	}
}

func TestAnotherToolsHooksAreNeverTouched(t *testing.T) {
	for _, name := range harness.Names() {
		h, _ := harness.Named(name)
		for _, command := range []string{
			"kanban hook --board sprint", "kanban verify --hook --board sprint", "kanban hook --harness " + name + " --board sprint",
			"kanban hook wait --agent ada --board shop", "/opt/handoffwatch/kanban hook", "handoffwatch-notify hook", "handoffwatch guard",
		} {
			own := `{"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "` + command + `", "timeout": 5}]}]}}`
			installed := edit(t, h, own, ada)
			if removed := edit(t, h, installed, harness.Install{}); !strings.Contains(installed, command) || removed != own {
				t.Errorf("%s, %s: the install gave\n%s\nand the uninstall\n%s", name, command, installed, removed)
			}
		}
	}
}
