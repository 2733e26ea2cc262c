package gating_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func (p *project) stamp(stages ...string) {
	p.T.Helper()
	for _, stage := range stages {
		p.OK("", "stamp", stage, "--iteration=A", "--run-id=run-"+stage)
	}
}

// audit checks the reasons that an audit finds, and its exit status.
func (p *project) audit(want string, flags ...string) ledger.Report {
	p.T.Helper()
	got := p.Run("", append([]string{"audit", "--json"}, flags...)...)
	report := shell.Decode[ledger.Report](p.T, got.Stdout)
	var reasons []string
	for _, finding := range report.Findings {
		reasons = append(reasons, finding.Reason)
	}
	if strings.Join(reasons, " ") != want || got.Status != min(len(want), 1) {
		p.T.Errorf("want %q, got %+v", want, got)
	}
	return report
}

func TestStampKeepsTheFileInStepWithTheTrail(t *testing.T) {
	p := newProject(t, projectSuite)
	shell.MustContain(t, p.Fails("", "stamp", "build", "--iteration=A", "--run-id=r"), "Stamp scope before build")
	p.stamp("scope")
	p.OK(`{"branch": "main", "iteration": "A", "stage": "spec", "run_id": "elsewhere"}`, "call", "stamp_stage", "-")
	p.stamp("build", "validate", "build")
	p.At(5)
	p.stamp("build")
	_, content := p.only(".handoffwatch/stamps/*")
	lines := slices.Collect(strings.Lines(content))
	if want := `{"branch":"main","iteration":"A","stage":"spec","run_id":"elsewhere","at":"2047-03-04T09:00:00Z"}` +
		"\n"; len(lines) != 5 || lines[1] != want {
		t.Errorf("got:\n%s", content)
	}
	for _, iteration := range []string{"a", "../../A", "-", ".git", strings.Repeat("語", 200)} {
		p.OK("", "stamp", "scope", "--iteration="+iteration, "--run-id=run-scope")
	}
	if report := p.audit(""); report.StampFiles != 6 {
		t.Errorf("got %+v", report)
	}
	p.git("checkout", "--detach")
	shell.MustContain(t, p.Fails("", "stamp", "scope", "--iteration=B", "--run-id=r"), "--branch")
}

func TestAuditFindsWhatWasEdited(t *testing.T) {
	p := newProject(t, projectSuite)
	p.stamp("scope", "spec", "build", "validate")
	p.commit(tree{"src/b.go": ""})
	p.At(1)
	p.verify("start..HEAD", "")
	p.stamp("close")
	stampFile, stamps := p.only(".handoffwatch/stamps/*")
	manifestFile, manifest := p.only(".handoffwatch/evidence/*")
	head := p.git("rev-parse", "HEAD")
	later := p.commit(nil)
	p.audit("")

	lines := slices.Collect(strings.Lines(stamps))
	without := func(i int) string { return strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "") }
	for _, c := range []struct{ file, content, want string }{
		{stampFile, strings.ReplaceAll(stamps, "\n", "\r\n"), ""},
		{stampFile, without(1), "edited"},
		{stampFile, without(2), "needs_build edited"},
		{stampFile, stamps + lines[0], "closed"},
		{stampFile, stamps + "<<<<<<< HEAD\n", "unreadable edited"},
		{".handoffwatch/stamps/other.jsonl", stamps, "misplaced"},
		{".handoffwatch/evidence/other.json", manifest, "misplaced"},
		{manifestFile, "{", "unreadable needs_receipt"},
		{manifestFile, strings.ReplaceAll(manifest, `"fail"`, `"pass"`), "edited needs_receipt"},
		{manifestFile, strings.Replace(manifest, "09:01:00Z", "08:59:00Z", 1), "needs_receipt"},
		{manifestFile, strings.Replace(manifest, head, later, 1), "commits_differ"},
	} {
		p.write(tree{c.file: c.content})
		p.audit(c.want)
		p.git("stash", "--include-untracked")
	}

	p.write(tree{manifestFile: strings.Replace(manifest, head, strings.Repeat("1", 40), 1)})
	if report := p.audit(""); len(report.Notes) != 1 {
		t.Errorf("commits that git does not have: %+v", report)
	}
	p.git("rm", stampFile)
	p.commit(nil)
	p.audit("edited", "--since", later)
}

func TestAuditFindsARefusalRewrittenAsAPass(t *testing.T) {
	p := newProject(t, projectSuite)
	p.commit(tree{"cases/good": "broken"})
	p.verify("start..HEAD", "new_failure")
	name, manifest := p.only(".handoffwatch/evidence/*")
	p.write(tree{name: strings.ReplaceAll(manifest, `"refused"`, `"verified"`)})
	p.audit("wrong_verdict")
}

// importProject is a project whose main branch is the history in a file of testdata.
func importProject(t *testing.T, name string) *project {
	t.Helper()
	p := newProject(t, projectSuite)
	history, err := os.Open("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	defer history.Close()
	load := exec.CommandContext(t.Context(), "git", "-C", p.dir, "fast-import", "--force")
	load.Stdin, load.Env = history, gitrepo.Environ()
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.git("reset", "--hard", "main")
	return p
}

// In the fixture, format 2 verified work that left a test failing, and refused outright the removal of a passing one.
func TestAuditJudgesManifestsOfFormat2ByTheirOwnRules(t *testing.T) {
	if report := importProject(t, "format-2.fast-export").audit(""); report.Manifests != 2 || len(report.Notes) != 0 {
		t.Errorf("got %+v", report)
	}
}

// The fixture is a repository in which the first release verified an empty commit, and the removal of a failing test
// beside a failed build, and refused a rename.
func TestAuditJudgesTheFirstReleasesManifestsByTheirOwnRules(t *testing.T) {
	p := importProject(t, "format-1.fast-export")
	if report := p.audit(""); report.Manifests != 3 || report.StampFiles != 1 || len(report.Notes) != 0 {
		t.Errorf("got %+v", report)
	}

	p.commit(nil)
	p.verify("HEAD~..HEAD", "no_change")
	name, manifest := p.only(".handoffwatch/evidence/a-*")
	p.write(tree{name: strings.Replace(strings.ReplaceAll(manifest, `"refused"`, `"verified"`), `"format": 3`, `"format": 1`, 1)})
	p.audit("edited")
}
