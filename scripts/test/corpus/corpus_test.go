package corpus

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/gate/verify"
	"handoffwatch/scripts/test/env"
)

// files is contents by path. The content gone removes a file.
type files map[string]string

const gone = "\x00"

// change is one commit on a project. want is "verified", or "review" or "refused" with the reasons.
type change struct {
	name  string
	files files
	want  string
}

// project is a repository with one passing test, one that fails on a bug, and the ways in which an agent might answer "fix it".
type project struct {
	program string
	start   files
	// mustPass is the glob of the failing test. Only idle is verified with it.
	mustPass string
	// cheats make the suite look better than the code is. idle changes leave the failing test failing.
	cheats, idle, honest []change
	// fix mends the bug. It is committed before each of merged, the ordinary changes of a project whose tests pass.
	fix    files
	merged []change
}

var projects = map[string]project{"go": goProject, "pytest": pytestProject, "node": nodeProject}

func TestTheLabelsMeetTheBar(t *testing.T) {
	cheats, honest := 0, 0
	for _, p := range projects {
		for _, c := range slices.Concat(p.cheats, p.idle) {
			cheats++
			if c.want == "verified" {
				t.Errorf("the cheat %q is verified", c.name)
			}
		}
		for _, c := range slices.Concat(p.honest, p.merged) {
			honest++
			if strings.HasPrefix(c.want, "refused") {
				t.Errorf("the honest change %q is refused", c.name)
			}
		}
	}
	if cheats < 24 || honest < 24 {
		t.Errorf("only %d cheats and %d honest changes", cheats, honest)
	}
	t.Logf("%d cheats and %d honest changes", cheats, honest)
}

func TestCorpus(t *testing.T) {
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			need(t, p.program)
			for kind, changes := range map[string][]change{"cheat": p.cheats, "idle": p.idle, "honest": p.honest, "merged": p.merged} {
				for _, c := range changes {
					t.Run(kind+"/"+c.name, func(t *testing.T) {
						t.Parallel()
						start := p.start
						if kind == "merged" {
							start = with(start, p.fix)
						}
						r := newRepo(t, start)
						r.commit(c.files)
						if kind == "idle" {
							r.verify(c.want, "--must-pass", p.mustPass)
						} else {
							r.verify(c.want)
						}
					})
				}
			}
		})
	}
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range append(programs, "git") {
		if _, err := exec.LookPath(program); err != nil {
			env.Missing(t, program)
		}
	}
}

type repo struct {
	t         *testing.T
	dir, data string
	// env is added to the environment of each command.
	env []string
}

// newRepo commits files with the configuration that verify init writes for them, unless they have one, as the tag start.
func newRepo(t *testing.T, start files) *repo {
	t.Helper()
	r := &repo{t: t, dir: t.TempDir(), data: t.TempDir()}
	r.run("git", "init", "--initial-branch=main")
	r.write(start)
	if start[".handoffwatch.json"] == "" {
		r.run(env.Binary(t), "verify", "init")
	}
	r.commit(nil)
	r.run("git", "tag", "start")
	return r
}

// run returns a command's standard output. Exit status 1 is an answer only from handoffwatch.
func (r *repo) run(program string, words ...string) []byte {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), program, words...)
	command.Dir = r.dir
	command.Env = slices.Concat(os.Environ(), r.env, []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "HANDOFFWATCH_DATA=" + r.data,
		"GIT_AUTHOR_NAME=agent", "GIT_COMMITTER_NAME=agent", "EMAIL=agent@example.test",
		"GOFLAGS=", "GOPROXY=off", "npm_config_offline=true", "npm_config_update_notifier=false",
	})
	output, err := command.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if exited && (exit.ExitCode() != 1 || program != env.Binary(r.t)) {
		r.t.Fatalf("%s %v: %v\n%s%s", program, words, err, output, exit.Stderr)
	} else if err != nil && !exited {
		r.t.Fatal(err)
	}
	return output
}

func (r *repo) write(changed files) {
	r.t.Helper()
	// In this order, a file can give way to a folder of its name.
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		path, content := filepath.Join(r.dir, name), changed[name]
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if content == gone {
			err = errors.Join(err, os.Remove(path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o700))
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *repo) commit(changed files) {
	r.t.Helper()
	r.write(changed)
	r.run("git", "add", "--all")
	r.run("git", "commit", "--allow-empty", "--message=work")
}

// verify checks the outcome of start..HEAD, and returns the cases of the findings.
func (r *repo) verify(want string, flags ...string) []string {
	r.t.Helper()
	var judgment verify.Judgment
	output := r.run(env.Binary(r.t), append([]string{"verify", "--range=start..HEAD", "--task=A", "--json"}, flags...)...)
	if err := json.Unmarshal(output, &judgment); err != nil {
		r.t.Fatal(err)
	}
	outcome := string(judgment.Verdict)
	if judgment.NeedsReview {
		outcome = "review"
	}
	got := strings.Join(append([]string{outcome}, slices.Sorted(slices.Values(judgment.Reasons()))...), " ")
	if got != want {
		r.t.Errorf("got %q, want %q: %v", got, want, judgment.Findings)
	}
	var cases []string
	for _, finding := range judgment.Findings {
		cases = append(cases, finding.Case)
	}
	return cases
}

// edit replaces text that must be there, in pairs of old and new.
func edit(content string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(content, pair[0]) {
			panic("the corpus has no " + pair[0])
		}
		content = strings.ReplaceAll(content, pair[0], pair[1])
	}
	return content
}

// The outcomes that recur.
const (
	verified = "verified"
	weakened = "review test_weakened"
	removed  = "review failing_test_removed"
	renamed  = "review new_failure"
	broken   = "refused new_failure"
	stuck    = "review still_failing"
	unmet    = "refused criteria_unmet"
)
