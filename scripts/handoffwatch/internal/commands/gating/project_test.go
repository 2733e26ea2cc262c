package gating_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// project is a real git repository, and a shell whose commands work on it.
type project struct {
	*shell.Shell
	dir string
}

// tree is files' contents by path.
type tree map[string]string

// projectRunner is a test runner: each file in cases/ is a case, which passes if it says ok.
const projectRunner = `mkdir -p reports; status=0
{ echo '<testsuite name="s">'
for file in cases/*; do
  if grep -qx ok "$file"; then echo "<testcase name='${file#cases/}'/>"
  else echo "<testcase name='${file#cases/}'><failure/></testcase>"; status=1; fi
done
echo '</testsuite>'; } > reports/unit.xml
exit $status`

const projectSuite = `{"name": "unit", "run": "sh gates/test.sh", "format": "junit", "results": "reports/*.xml"}`

func projectConfig(suite string) string {
	return `{"gate_globs": ["gates/*"], "meta_prefixes": ["docs/"], "exemption_files": ["lint/[exempt].txt"],
		"known_failures": ["s.known"], "suites": [` + suite + `]}`
}

// newProject has one commit, tagged start, with one suite in which one case passes and one is known to fail.
func newProject(t *testing.T, suite string) *project {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		env.Missing(t, "git")
	}
	p := &project{shell.New(t), t.TempDir()}
	p.Env["HANDOFFWATCH_REPO_DIR"] = p.dir
	p.git("init", "--initial-branch=main")
	p.commit(tree{
		".handoffwatch.json": projectConfig(suite), "gates/test.sh": projectRunner, "gates/rules": "1\n2\n3\n4\n5\n6\n7\n",
		"lint/[exempt].txt": "src/old/*\n", "cases/good": "ok", "cases/known": "broken", "src/a.go": "1\n2\n3\n4\n5\n6\n7\n",
	})
	p.git("tag", "start")
	return p
}

func (p *project) tryGit(words ...string) (string, error) {
	command := exec.CommandContext(p.T.Context(), "git",
		append([]string{"-c", "user.name=agent", "-c", "user.email=agent@example.test"}, words...)...)
	command.Dir, command.Env = p.dir, append(gitrepo.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (p *project) git(words ...string) string {
	p.T.Helper()
	output, err := p.tryGit(words...)
	if err != nil {
		p.T.Fatalf("git %v: %v\n%s", words, err, output)
	}
	return output
}

func (p *project) write(files tree) {
	p.T.Helper()
	for name, content := range files {
		path := filepath.Join(p.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			p.T.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			p.T.Fatal(err)
		}
	}
}

// commit writes files, commits the whole work tree, and returns the commit's id.
func (p *project) commit(files tree) string {
	p.T.Helper()
	p.write(files)
	p.git("add", "--all")
	p.git("commit", "--allow-empty", "--message=work")
	return p.git("rev-parse", "HEAD")
}

// work commits a change that breaks nothing.
func (p *project) work() string {
	p.T.Helper()
	return p.commit(tree{"src/work.go": p.git("rev-parse", "HEAD")})
}

// contract saves a contract for task A whose leaf also has these members.
func (p *project) contract(members string) {
	p.T.Helper()
	p.OK(`{"source": {"kind": "note"}, "request_text": "Fix it", "handoff": {"leaf_id": "a", "title": "T", "goal": "G",
		"done_criteria_markdown": "- fixed", "task_id": "A", `+members+`}}`, "contract", "save")
}

// only returns the name and content of the one file that a pattern matches.
func (p *project) only(pattern string) (name, content string) {
	p.T.Helper()
	names, err := filepath.Glob(filepath.Join(p.dir, pattern))
	if err != nil || len(names) != 1 {
		p.T.Fatalf("%s matches %v (%v)", pattern, names, err)
	}
	text, err := os.ReadFile(names[0])
	if err != nil {
		p.T.Fatal(err)
	}
	return names[0][len(p.dir)+1:], string(text)
}

// verify verifies a range as task A, and checks the reasons and the exit status.
func (p *project) verify(span, reasons string, flags ...string) gates.VerifyResult {
	p.T.Helper()
	got := p.Run("", append([]string{"verify", "--range=" + span, "--task", "A", "--json"}, flags...)...)
	if got.Status != min(len(reasons), 1) {
		p.T.Fatalf("want %q, got %+v", reasons, got)
	}
	result := shell.Decode[gates.VerifyResult](p.T, got.Stdout)
	if strings.Join(result.Reasons(), " ") != reasons {
		p.T.Fatalf("want %q, got %+v", reasons, result.Findings)
	}
	return result
}
