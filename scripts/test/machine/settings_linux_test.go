package machine

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/machine/background"
)

func TestStopLeavesEachFileAsStartFoundIt(t *testing.T) {
	l := newLaptop(t)
	const own = "\ufeff{\r\n\t\"hooks\": {},\r\n\t\"model\":\"opus\" }"
	dotfile, gemini := filepath.Join(l.home, "dotfiles/claude.json"), filepath.Join(l.home, ".gemini/settings.json")
	l.write(dotfile, own)
	must(t, os.Chmod(dotfile, 0o440))
	must(t, os.Symlink(dotfile, l.settings))
	l.write(gemini, "")
	l.write(filepath.Join(l.top, "own/codex"), "") // It is on PATH, and has no folder yet.

	said := l.start()
	for _, file := range []string{l.settings, gemini, filepath.Join(l.home, ".codex/hooks.json")} {
		if !strings.Contains(said, "Added the hooks to "+file) || !strings.Contains(read(file), "hook --harness") {
			t.Errorf("%s has no hooks, or is not named in:\n%s", file, said)
		}
	}
	if said := l.start("--stall-minutes", "5"); strings.Contains(said, "Added") {
		t.Errorf("the second time:\n%s", said)
	}
	for _, file := range []string{"watchers/start.json", "watchers/settings.json", "watchers/background.json", "watcher.log"} {
		if info, err := os.Stat(filepath.Join(l.data, file)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
	l.refuses("hooks of handoffwatch start", "hook", "install", "claude")

	l.ok("stop")
	info, err := os.Stat(dotfile)
	target, _ := os.Readlink(l.settings)
	if err != nil || read(dotfile) != own || info.Mode().Perm() != 0o440 || target != dotfile {
		t.Errorf("left %q with %v behind the link %q: %v", read(dotfile), info, target, err)
	}
	if !exists(gemini) || read(gemini) != "" || exists(filepath.Join(l.home, ".codex")) {
		t.Errorf("the empty file has %q, or Codex has a folder", read(gemini))
	}
}

func TestStopKeepsWhatTheUserChangedSince(t *testing.T) {
	l := newLaptop(t)
	l.start()
	l.write(l.settings, strings.Replace(read(l.settings), "{", `{"model": "opus",`, 1))
	l.start()
	whole := read(l.settings)

	l.write(l.settings, whole+"}")
	l.refuses("not valid JSON", "stop")
	if read(l.settings) != whole+"}" || l.status().Running {
		t.Fatalf("the damaged file was changed, or the watcher runs: %+v", l.status())
	}
	l.write(l.settings, whole)
	l.prompt(l.project("shop"))
	if got := l.run("status"); got.status != 1 || background.Home(l.data).Started() {
		t.Errorf("a hook that was left behind has started it again: %+v", got)
	}
	l.ok("stop")
	if got := strings.Join(strings.Fields(read(l.settings)), ""); got != `{"model":"opus"}` {
		t.Errorf("left %s", got)
	}
}

func TestARefusedStartChangesNothing(t *testing.T) {
	l := newLaptop(t)
	l.ok("stop") // There is nothing to stop, which is no error.
	gemini := filepath.Join(l.home, ".gemini/settings.json")
	for content, cause := range map[string]string{`{"a": `: "not valid JSON", `[]`: "JSON object", `{"hooks": 1}`: "not an object"} {
		l.write(gemini, content)
		l.refuses(cause, "start", "--addr", "127.0.0.1:0")
		if read(gemini) != content || exists(l.settings) || l.status().Running {
			t.Fatalf("%s was refused, but something has changed", content)
		}
	}
	must(t, os.Remove(gemini))
	must(t, os.Symlink("nowhere", gemini))
	l.refuses("nowhere, which is not there", "start", "--addr", "127.0.0.1:0")
	must(t, os.Remove(gemini))

	// This file can be read as missing, and cannot be written. Claude Code's has been by then.
	l.variables = append(l.variables, "CODEX_HOME=/proc/self")
	l.refuses("hooks.json", "start", "--addr", "127.0.0.1:0")
	if exists(l.settings) || l.status().Running {
		t.Fatal("a failed write left half of the hooks")
	}
	l.variables = l.variables[:len(l.variables)-1]

	l.start()
	before := l.status()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	l.refuses("--addr", "start", "--addr", taken.Addr().String())
	l.refuses("--person-hours", "start", "--addr", "127.0.0.1:0", "--person-hours", "9-5ish")
	l.refuses("--url", "start", "--url", "https://watch.example")
	if after := l.status(); after.PID != before.PID || !after.Running {
		t.Errorf("the watcher was %+v, and is %+v", before, after)
	}
}

func TestASecondDataFolderGetsNoSecondWatcher(t *testing.T) {
	l := newLaptop(t)
	other, link := filepath.Join(l.top, "state"), filepath.Join(l.top, "link")
	t.Cleanup(func() { l.run("stop", "--data", other) })
	l.start("--data", other)
	hooks := read(l.settings)

	l.refuses("--data "+other, "start", "--addr", "127.0.0.1:0")
	l.refuses("--data "+other, "stop")
	if got := l.run("status"); !strings.Contains(got.stdout, "--data "+other) || read(l.settings) != hooks {
		t.Errorf("status does not lead to the watcher, or its hooks have changed: %+v", got)
	}

	must(t, os.Symlink(other, link))
	l.ok("stop", "--data", link)
	if exists(l.settings) {
		t.Errorf("under the folder's other name, stop left %s", read(l.settings))
	}
	l.start()
}

func TestStatusSaysWhatIsWrong(t *testing.T) {
	l := newLaptop(t)
	l.write(filepath.Join(l.home, ".codex/config.toml"), "")
	l.write(filepath.Join(l.home, ".gemini/settings.json"), `{"hooksConfig": {"enabled": false}} // off`+"\n")
	l.write(l.settings, `{"disableAllHooks": true}`)
	gone := httptest.NewServer(http.NotFoundHandler())
	defer gone.Close()
	l.start("--person-webhook", gone.URL+"/s3cret", "--allow-local-urls", "--nudges-before-reassign", "0")
	l.prompt(l.project("shop", ".claude/settings.local.json", `{"disableAllHooks": true}`))
	l.prompt(l.project("blog", "tasks.json", "[{"))
	l.prompt(l.project("docs", "tasks.csv", stuck))
	for _, problem := range []string{
		"Codex has not trusted", "hooksConfig.enabled", "home/.claude/settings.json has disableAllHooks",
		"shop/.claude/settings.local.json has disableAllHooks", "blog: ", "the route to you failed",
	} {
		l.awaitProblem(problem)
	}
	if said := l.ok("status"); !strings.Contains(said, "Needs you") || !strings.Contains(said, "/#key=") || strings.Contains(said, "s3cret") {
		t.Errorf("status says:\n%s", said)
	}
	l.write(l.settings, "{}")
	l.awaitProblem("lacks some of the hooks")
}
