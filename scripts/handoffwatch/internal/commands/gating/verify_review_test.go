package gating_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/recheck"
	"handoffwatch/core/service/gates"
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

	receipt := shell.Decode[gates.VerifyResult](t, p.OK("", "verify", "--task=A", "--range=start..", "--accept=Agreed", "--json")).Receipt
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
			"go:exit-status go sub:go-test-json"},
		{tree{"go.mod": "", "src/go.mod": "", "src/a_test.go": ""}, "go src:go-test-json"},
		{tree{"go.mod": "", "a_test.go": "", "sub/go.mod": "", "sub/a_test.go": ""}, "go:go-test-json go sub:go-test-json"},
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

func (p *project) complete(taskID string, status int, words ...string) {
	p.T.Helper()
	p.fire(fmt.Sprintf(`"hook_event_name": "TaskCompleted", "task_id": %q`, taskID), status, words...)
}

// fire runs the hook on an event with these members, and checks its exit status and what it tells the agent.
func (p *project) fire(members string, status int, words ...string) {
	p.T.Helper()
	delete(p.Env, "HANDOFFWATCH_REPO_DIR")
	got := p.Run(fmt.Sprintf(`{%s, "cwd": %q}`, members, p.dir), "verify", "--hook")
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

func TestATeammateThatGoesIdleHasCalledNothingDone(t *testing.T) {
	const (
		completed = `"hook_event_name": "TaskCompleted", "session_id": "s", "task_id": "7", "teammate_name": "ada", "team_name": "shop"`
		update    = `"hook_event_name": "PreToolUse", "session_id": %q, "tool_name": "TaskUpdate", "tool_input": {"taskId": %v, "status": %q}`
	)
	p := newProject(t, projectSuite)
	p.commit(tree{"cases/good": "broken"})
	p.fire(`"hook_event_name": "PreToolUse", "tool_name": "Other", "tool_input": {"taskId": {}, "status": 5}`, 0)
	p.fire(fmt.Sprintf(update, "s", 7, "in_progress"), 0)
	p.fire(fmt.Sprintf(update, "s", 8, "completed"), 0)
	p.fire(fmt.Sprintf(update, "another", 7, "completed"), 0)
	p.fire(completed, 0)
	if report := p.audit(""); report.Manifests != 0 {
		t.Errorf("a verdict was recorded: %+v", report)
	}
	p.fire(fmt.Sprintf(update, "s", `"7"`, "completed"), 0)
	p.fire(completed, 2, "s.good")
	p.fire(completed, 0)
}

func TestATestThatStillFailsIsNotDone(t *testing.T) {
	p := newTestedProject(t, projectSuite)
	p.work()
	p.complete("A", 2, "still_failing in unit, s.known")
	shell.MustContain(t, p.Run("", "verify", "--task=A", "--range=start..").Stdout, "Needs review", "known_failures")
	p.audit("")
	// The work has no say in what is known.
	p.commit(tree{".handoffwatch.json": projectConfig(projectSuite)})
	p.verify("start..", "still_failing")
	p.work()
	p.verify("HEAD~..", "")
}

func TestTheSameWorkCompletesOneTask(t *testing.T) {
	for _, branch := range []string{"main", "agent/fix"} {
		t.Run(branch, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, projectSuite)
			p.git("checkout", "-B", branch)
			p.work()
			p.complete("A", 0)
			p.complete("B", 2, "same_work", `task "A"`)
			p.git("commit", "--amend", "--message=reworded")
			p.complete("C", 2, "same_work")
			p.commit(nil) // Only the manifests.
			p.complete("C", 2, "same_work")
			p.audit("")
			p.At(1)
			p.OK("", "verify", "--task=B", "--range=start..", "--accept=One fix for both")
			p.complete("B", 0)
			p.complete("A", 0)
			p.At(2)
			p.work()
			p.complete("C", 0)
			p.verify("start..HEAD~", "")
		})
	}
}

func TestWorkThatOthersVerifiedInPartsOrElsewhereIsTheSameWork(t *testing.T) {
	p := newProject(t, projectSuite)
	first, second := p.work(), p.work()
	elsewhere := filepath.Join(t.TempDir(), "linked")
	p.git("worktree", "add", elsewhere)
	p.OK("", "verify", "--task=B", "--range=start.."+first, "--repo-dir", elsewhere)
	p.OK("", "verify", "--task=C", "--range="+first+".."+second)
	p.verify("start..", "same_work")
	p.verify("start.."+first, "same_work")
	p.At(1)
	p.Run("", "verify", "--task=B", "--range=start.."+first, "--must-pass=nothing")
	p.verify("start.."+first, "")
}

func TestTheHookHoldsNoAgentUpWhenItCannotJudge(t *testing.T) {
	p := newProject(t, projectSuite)
	p.work()
	p.complete("", 1, "task_id")
	p.Env["HANDOFFWATCH_DATA"] = p.File("not-a-folder", "")
	p.complete("A", 1, "could not verify")
}

func TestAVerdictGoesToTheBoardThatWaitsForIt(t *testing.T) {
	const rows = "id,status,assignee,idle_minutes\nA,%s,ada,0\n"
	for name, c := range map[string]struct {
		watch []string
		hook  bool
	}{
		"up":                        {watch: []string{"up", "--once"}},
		"up, with the hook":         {watch: []string{"up", "--once"}, hook: true},
		"watch, in a project of up": {watch: []string{"watch", "tasks.csv"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, projectSuite)
			t.Chdir(p.dir)
			p.OK("", "hook", "install", "claude", "--verify")
			p.work()
			look := func(status string) string {
				p.write(tree{"tasks.csv": fmt.Sprintf(rows, status)})
				return p.OK("", append(c.watch, "--require-verification", "--json")...)
			}
			look("doing")
			if c.hook {
				p.complete("A", 0)
			} else {
				p.verify("start..", "")
			}
			shell.MustContain(t, look("done"), `"findings":[]`)
		})
	}
}

func TestAContractThatNamesNoBoardHoldsInAProjectThatHasOne(t *testing.T) {
	p := newProject(t, projectSuite)
	p.OK("", "hook", "install", "claude", "--dir", p.dir)
	p.contract(`"must_not_touch": ["src/*"]`)
	p.work()
	if got := p.Run("", "verify", "--range=start..", "--task=A"); got.Status != 1 || !strings.Contains(got.Stdout, "src/work.go") {
		t.Errorf("got %+v", got)
	}
}

func TestAVerdictIsOnTheTaskAsUpNamesIt(t *testing.T) {
	p := newProject(t, projectSuite)
	for _, list := range []string{"aaaaaaaa-1", "session-bbbbbbbb"} {
		shell.Write(t, p.Env["HOME"], ".claude/tasks/"+list+"/1.json", `{"id": "1"}`)
	}
	const completed = `"hook_event_name": "TaskCompleted", "task_id": "1", "session_id": `
	p.work()
	p.fire(completed+`"aaaaaaaa-1"`, 0)
	p.fire(completed+`"bbbbbbbb-2"`, 2, "same_work", `task "aaaaaaaa:1"`, "bbbbbbbb:1")
	p.fire(completed+`"cccccccc-3", "team_name": "session-bbbbbbbb"`, 2, "bbbbbbbb:1")
}

func TestEvidenceAndContractsGoToTheProjectsBoard(t *testing.T) {
	p := newProject(t, projectSuite)
	t.Chdir(p.dir)
	const early = `{"request_id": "early", "source": {"kind": "note"}, "request_text": "Fix it", "handoffs": [
		{"leaf_id": "a", "order": 1, "title": "T", "goal": "G", "done_criteria_markdown": "- early", "task_id": "A"}]}`
	saved := p.OK(early, "contract", "save")
	look := func(rows string) string {
		p.write(tree{"tasks.csv": "id,status,assignee,backup,idle_minutes\n" + rows})
		return p.OK("", "up", "--once", "--require-verification", "--nudges-before-reassign=0", "--json")
	}
	look("A,doing,ada,cy,0\nB,doing,ada,cy,0\nC,doing,ada,cy,0\n")
	shell.MustContain(t, p.OK(early, "contract", "save"), saved)

	p.contract(`"must_pass": ["*good"]`)
	p.OK(strings.NewReplacer("early", "later", `"A"`, `"C"`).Replace(early), "contract", "save")
	p.OK(strings.Replace(bookingEvidence, `"h1"`, `"h1", "task_id": "B"`, 1), "evidence", "-")
	found := look("A,doing,ada,cy,90\nB,done,ada,cy,0\nC,doing,ada,cy,90\n")
	shell.MustContain(t, found, "- fixed", "- later")
	shell.MustLack(t, found, `"reason":"unverified"`)
}

func TestASuiteThatTheConfigurationDropsNeedsReview(t *testing.T) {
	const other = `{"name": "other", "run": "true", "format": "exit-status"}`
	p := newProject(t, projectSuite+","+other)
	p.git("rm", "gates/test.sh")
	p.commit(nil)
	if p.verify("start..", "new_failure failing_test_removed").NeedsReview {
		t.Error("a suite that is still required, and cannot run, must be refused outright")
	}
	p.commit(tree{".handoffwatch.json": projectConfig(other)})
	if !p.verify("start..", "missing_suite").NeedsReview {
		t.Error("the removal of a suite must need review")
	}
	p.OK("", "verify", "--range=start..", "--task=A", "--accept", "The component is gone")
	p.OK("", "audit")
}
