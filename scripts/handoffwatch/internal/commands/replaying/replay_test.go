package replaying_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"handoffwatch/core/replay"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

const board = ".beads/issues.jsonl"

func at(minutes int) string {
	return env.Start.Add(time.Duration(minutes) * time.Minute).Format(time.RFC3339)
}

func row(status string, minutes int) string {
	return fmt.Sprintf(`{"id":"A","title":"Fix \u001b[2J","status":%q,"assignee":"ada","updated_at":%q}`+"\n", status, at(minutes))
}

type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	r := repository{t, t.TempDir()}
	r.git(0, "init", "--initial-branch=main")
	if err := os.Mkdir(filepath.Join(r.dir, ".beads"), 0o700); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r repository) git(minutes int, words ...string) {
	r.t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, words...)...)
	command.Dir, command.Env = r.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_COMMITTER_DATE=" + at(minutes)}
	if output, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("git %v: %v\n%s", words, err, output)
	}
}

func (r repository) commit(minutes int, content string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.dir, board), []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	r.git(minutes, "add", ".")
	r.git(minutes, "commit", "-m", "Board")
}

// replay returns the result, and each step as "minute action".
func (r repository) replay(words ...string) (result replay.Result, steps []string) {
	r.t.Helper()
	result = shell.Decode[replay.Result](r.t, shell.New(r.t).OK("", append([]string{"replay", "--json", "--repo-dir", r.dir}, words...)...))
	for _, step := range result.Steps {
		steps = append(steps, fmt.Sprint(step.At.Sub(env.Start).Minutes(), " ", step.Action))
	}
	return result, steps
}

func (r repository) wantSteps(want []string, words ...string) {
	r.t.Helper()
	if _, steps := r.replay(words...); !slices.Equal(steps, want) {
		r.t.Errorf("%v: got %q, want %q", words, steps, want)
	}
}

func stalledThenDone(t *testing.T) repository {
	r := newRepository(t)
	r.commit(0, row("in_progress", 0))
	r.commit(100, `{"id":"A","sta`)
	r.commit(210, row("closed", 210))
	return r
}

func TestReplayTakesTheRulesOfWatchAndSendsNothing(t *testing.T) {
	r, receiver := stalledThenDone(t), shell.NewReceiver(t, 200)
	r.wantSteps([]string{"60 nudge", "120 nudge", "180 ask_person"}, board, "--webhooks", "ada="+receiver.URL)
	r.wantSteps([]string{"60 nudge", "120 reassign", "180 ask_person"}, "--backup-agent", "cy", "--nudges-before-reassign", "1")
	r.wantSteps([]string{"100 nudge", "200 nudge"}, filepath.Join(r.dir, board), "--every-minutes", "50")
	r.wantSteps([]string{"60 nudge", "120 nudge"}, "--person-hours", "20:00-22:00")
	r.wantSteps([]string{"60 nudge"}, "--rev", "HEAD~1")
	r.wantSteps(nil, "issues.jsonl", "--repo-dir", filepath.Join(r.dir, ".beads"), "--stall-minutes", "300")
	if receiver.Received() > 0 {
		t.Error("a webhook was sent")
	}
}

func TestTheSummary(t *testing.T) {
	sh := shell.New(t)
	got := sh.Run("", "replay", filepath.Join(stalledThenDone(t).dir, board))
	shell.MustContain(t, shell.Squeezed(got.Stdout), "Replayed 3 versions of .beads/issues.jsonl", "Skipped 1 version", "cut off",
		"2 nudges and 0 reassigns, and asked you 1 question in 1 message", "2047-03-04 2 0 1 1", "A ada silent 2047-03-04 2h 30m",
		"60 2 0 1 this replay", "It takes 20")
	shell.MustLack(t, got.Stdout, "\x1b")
	if stored, _ := os.ReadDir(sh.Env["HANDOFFWATCH_DATA"]); len(stored) > 0 || got.Stderr != "" {
		t.Errorf("stored %v, and said %q", stored, got.Stderr)
	}
}

func TestABranchCountsFromItsMerge(t *testing.T) {
	r := newRepository(t)
	r.commit(0, row("in_progress", 0))
	r.git(0, "switch", "-c", "side")
	r.commit(10, row("in_progress", 10))
	r.commit(20, row("closed", 20))
	r.git(0, "switch", "main")
	r.git(90, "merge", "--no-ff", "-m", "Merge", "side")
	if result, steps := r.replay(); result.Versions != 2 || result.Totals.Recovered != 1 || !slices.Equal(steps, []string{"60 nudge"}) {
		t.Errorf("got %+v", result)
	}
}

func TestNothingIsWatchedWhileTheFileIsDeleted(t *testing.T) {
	r := newRepository(t)
	r.commit(0, row("in_progress", 0))
	r.git(0, "rm", "--cached", board)
	r.git(30, "commit", "-m", "Untrack")
	r.commit(300, row("in_progress", 0))
	r.commit(200, row("in_progress", 1)) // From a slow clock.
	r.wantSteps([]string{"300 nudge"})
}

func TestABareDateIsActivityUntilTheDayEnds(t *testing.T) {
	r := newRepository(t)
	r.commit(0, "id,status,assignee,updated\r\nA,doing,ada,2047-03-04\r\n")
	r.commit(1000, "id,status,assignee,updated\r\nA,done,ada,2047-03-05\r\n")
	r.wantSteps([]string{"960 nudge"})
}

func TestEachRefusalNamesItsCause(t *testing.T) {
	r, broken := stalledThenDone(t), newRepository(t)
	broken.commit(0, "<html>")
	for cause, words := range map[string][]string{
		"git never had other.json":    {"other.json"},
		".beads is a folder":          {".beads"},
		"outside the repository":      {"../board.json"},
		`"--all" names no commit`:     {"--rev=--all"},
		"--every-minutes: must be":    {"--every-minutes", "0"},
		"--person-hours":              {"--person-hours", "9-5ish"},
		"cannot read the git history": {"board.json", "--repo-dir", filepath.Join(r.dir, "missing")},
		"found no board's file":       {"--repo-dir", t.TempDir()},
		"is an HTML or XML page":      {"--repo-dir", broken.dir},
	} {
		shell.MustContain(t, shell.New(t).Fails("", append([]string{"replay", "--repo-dir", r.dir}, words...)...), cause)
	}
}
