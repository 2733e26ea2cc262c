package gating_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/recheck"
	"handoffwatch/core/service/gates/after"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

// newTestedProject is a project whose cases are its tests, so that mending one by hand is weakening it.
func newTestedProject(t *testing.T, suite string) *project {
	t.Helper()
	p := newProject(t, suite)
	p.commit(tree{".handoffwatch.json": `{"test_globs": ["cases"], "suites": [` + suite + `]}`})
	p.git("tag", "--force", "start")
	return p
}

func TestWorkThatCancelsOutIsNoChange(t *testing.T) {
	p := newProject(t, projectSuite)
	p.git("revert", "--no-edit", p.work())
	p.verify("start..HEAD", "no_change", "--accept", "Please")
	p.audit("")
}

func TestAPersonAcceptsWhatNeedsReview(t *testing.T) {
	p := newTestedProject(t, projectSuite)
	p.contract(`"must_not_touch": ["src/"]`)
	p.commit(tree{"cases/known": "ok", "src/b.go": ""})
	shell.MustContain(t, p.Run("", "verify", "--task=A", "--range=start..").Stdout, "Needs review",
		"test_weakened in unit, s.known", "--accept")
	p.audit("")
	p.verify("start..", "criteria_unmet out_of_scope test_weakened", "--accept", "Agreed", "--must-pass", "*known")
	shell.MustContain(t, p.Fails("", "verify", "--task=A", "--range=start..", "--accept= "), "why")
	shell.MustContain(t, p.Fails("", "verify", "--task=A", "--range=start..", "--must-pass={"), "--must-pass")

	receipt := shell.Decode[after.VerifyResult](t, p.OK("", "verify", "--task=A", "--range=start..", "--accept=Agreed", "--json")).Receipt
	if receipt.Accepted != "Agreed" || len(receipt.Findings) != 2 {
		t.Errorf("got %+v", receipt)
	}
	p.audit("")
	p.Env["HANDOFFWATCH_ACCEPT"] = "Always"
	shell.MustContain(t, p.Fails("", "verify", "--task=A", "--range=start.."), "HANDOFFWATCH_ACCEPT")
}

func TestACaseThatPassesOnARerunNeedsReview(t *testing.T) {
	mark := filepath.ToSlash(filepath.Join(t.TempDir(), "ran"))
	p := newProject(t, fmt.Sprintf(`{"name": "u", "format": "exit-status", "run": "test ! -e src/work.go || ! mkdir '%s'"}`, mark))
	p.work()
	if !p.verify("start..", "new_failure").NeedsReview {
		t.Error("a flaky case was refused outright")
	}
}

func TestSetupSeesTheNewFilesAndTheRunTheOldTests(t *testing.T) {
	p := newTestedProject(t, `{"name": "u", "format": "exit-status", "setup": "cp cases/known installed", "run": "grep -q ok installed"}`)
	p.commit(tree{"cases/known": "ok"})
	p.verify("start..", "")
	p.git("rm", "cases/known")
	p.commit(nil)
	shell.MustContain(t, p.Run("", "verify", "--task=A", "--range=start..").Stdout, "Refused", "its setup failed")
}

func TestAGivenConfigurationIsOnTheReceipt(t *testing.T) {
	p := newProject(t, projectSuite)
	p.git("rm", ".handoffwatch.json")
	p.commit(nil)
	p.work()
	given := p.File("rules.json", "\ufeff"+projectConfig(projectSuite)+"\r\n")
	if receipt := p.verify("HEAD~..", "", "--config", given).Receipt; len(receipt.ConfigSHA256) != 64 {
		t.Errorf("got %+v", receipt)
	}
	p.audit("")
	name, manifest := p.only(".handoffwatch/evidence/*")
	p.write(tree{name: strings.Replace(manifest, "sh gates/test.sh", "true", 1)})
	p.audit("commits_differ")
	shell.MustContain(t, p.Fails("", "verify", "--task=A", "--range=HEAD~..", "--config", p.File("empty.json", "")), "empty.json")
}

func TestInitFindsTheSuites(t *testing.T) {
	script := func(test string) tree {
		return tree{"package.json": `{"scripts": {"test": "` + test + `"}, "devDependencies": {"a": "1"}}`, "package-lock.json": "{}"}
	}
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{"go.mod": "", "tool.py": "", "sub/go.mod": "", "sub/a_test.go": "", "testdata/x/go.mod": ""},
			"go:go-test-json go sub:go-test-json"},
		{tree{"Cargo.toml": "", "tests/test_a.py": ""}, "cargo:cargo-test pytest:junit"},
		{script("node --test --test-reporter=dot"), "node:node-test"},
		{script("tsc && vitest run"), "vitest:junit"},
		{script("mocha"), "mocha:junit"},
		{script("jest"), "npm:exit-status"},
	} {
		p := newProject(t, projectSuite)
		shell.MustContain(t, p.Fails("", "verify", "init"), "found no go.mod")
		p.write(c.files)
		shell.MustContain(t, p.Fails("", "verify", "init"), "exists")
		p.git("rm", ".handoffwatch.json")
		p.OK("", "verify", "init")
		_, written := p.only(".handoffwatch.json")
		config, err := recheck.ParseConfig([]byte(written))
		var suites []string
		for _, suite := range config.Suites {
			suites = append(suites, suite.Name+":"+suite.Format)
		}
		if got := strings.Join(suites, " "); err != nil || got != c.want {
			t.Errorf("got %q (%v), want %q", got, err, c.want)
		}
	}
}

// complete runs the hook for a task, and checks its exit status and what it tells the agent.
func (p *project) complete(taskID string, status int, words ...string) {
	p.T.Helper()
	delete(p.Env, "HANDOFFWATCH_REPO_DIR")
	got := p.Run(fmt.Sprintf(`{"hook_event_name": "TaskCompleted", "task_id": %q, "cwd": %q}`, taskID, p.dir), "verify", "--hook")
	p.Env["HANDOFFWATCH_REPO_DIR"] = p.dir
	if got.Status != status || got.Stdout != "" {
		p.T.Errorf("want status %d, got %+v", status, got)
	}
	shell.MustContain(p.T, got.Stderr, words...)
}

func TestTheHookHandsARefusalBack(t *testing.T) {
	for _, branch := range []string{"main", "agent/fix"} {
		t.Run(branch, func(t *testing.T) {
			t.Parallel()
			p := newTestedProject(t, projectSuite)
			p.git("checkout", "-B", branch)
			p.complete("A", 2, "no_change")
			p.write(tree{"cases/good": "broken"})
			p.complete("A", 2, "uncommitted")
			p.commit(nil)
			p.complete("A", 2, "new_failure", "s.good", "complete the task again")
			p.commit(tree{"cases/good": "ok", "cases/known": "ok"})
			p.complete("A", 2, "test_weakened", "ask a person")
			p.OK("", "verify", "--task=A", "--range=start..", "--accept=Agreed")
			p.complete("A", 0)
			p.commit(tree{"cases/good": "broken"})
			p.complete("B", 2, "s.good")
		})
	}
}

func TestTheHookHoldsNoAgentUpWhenItCannotJudge(t *testing.T) {
	p := newProject(t, projectSuite)
	p.work()
	p.complete("", 1, "task_id")
	p.Env["HANDOFFWATCH_DATA"] = p.File("not-a-folder", "")
	p.complete("A", 1, "could not verify")
}
