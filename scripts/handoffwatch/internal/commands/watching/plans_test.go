package watching_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/service/history"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

const minutesInADay = 24 * 60

// git runs with the present time as that of any commit.
func (l laptop) git(words ...string) {
	l.T.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, words...)...)
	command.Dir, command.Env = l.shop, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_COMMITTER_DATE=" + l.Clock().Format(time.RFC3339)}
	if output, err := command.CombinedOutput(); err != nil {
		l.T.Fatalf("git %v: %v\n%s", words, err, output)
	}
}

func (l laptop) commitAll() {
	l.git("add", ".")
	l.git("commit", "-m", "Plans")
}

func (l laptop) workAndStop(session string) {
	l.fire(session, "PostToolUse", `"tool_name": "Read"`)
	l.fire(session, "Stop")
}

func TestAFileWithNoTimesIsAsOldAsItsLastChange(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		idle := func(file string) (minutes []int) {
			for _, f := range judged(l.Shell, "watch", file, "--board", file).Findings {
				minutes = append(minutes, *f.IdleMinutes)
			}
			return minutes
		}
		const rows = `[{"id": 1, "status": "doing", "assignee": "ada"}]`
		l.at(-1000).write(l.shop, "old.json", rows)
		l.commitAll()
		l.at(0).write(l.shop, "old.json", rows) // As a checkout does.
		l.at(-90).write(l.shop, "TODO.md", "- [-] Fix login @ada\n- [ ] Write docs @bo\n")
		l.at(0)
		got := fmt.Sprint(idle("old.json"), idle("TODO.md"))
		l.at(10).write(l.shop, "TODO.md", "- [-] Write docs @bo\n- [-] Fix login @ada\n")
		l.at(100)
		if got += fmt.Sprint(idle("TODO.md")); got != "[1000] [90 90][190 90]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestEachLivePlanIsWatchedAndNoOldOne(t *testing.T) {
	onALaptop(t, func(_ *testing.T, l laptop) {
		const left = "- [x] 1. Begun\n- [-] 2. Left\n"
		l.at(-200*minutesInADay).write(l.shop, ".kiro/specs/cart/tasks.md", left)
		l.write(l.shop, "docs/sprint-status.yaml", "broken: [")
		l.commitAll()
		l.at(0).write(l.shop, ".kiro/specs/cart/tasks.md", left)
		l.write(l.shop, "specs/001 tax/tasks.md", "- [x] T001 Rates\n- [ ] T002 Rounding\n- [ ] T003 Page\n")
		l.commitAll()
		l.write(l.shop, "openspec/changes/cart/tasks.md", "- [ ] 1 Totals\n  - [ ] 1.1 Sum\n")
		l.write(l.shop, "openspec/changes/archive/old/tasks.md", left)
		l.write(l.shop, "_bmad-output/implementation-artifacts/sprint-status.yaml",
			"development_status:\n  epic-1: in-progress\n  1-1-a: done\n  1-2-b: ready-for-dev\n")
		l.write(l.shop, "feature_list.json", `[{"description": "Log in", "passes": false}]`)
		l.write(l.shop, "scripts/ralph/prd.json", `{"userStories": [{"id": "US-1", "passes": false}]}`)
		l.write(l.shop, "fix_plan.md", left)
		l.write(l.shop, "tasks.json", `[{"id": "T", "status": "doing", "assignee": "bo"}]`)
		l.at(1).workAndStop("a")
		l.at(30).want("")
		l.at(65).want("001 tax:T002 work_left ask_person, T silent nudge, feature_list:log-in work_left ask_person, fix_plan:2 silent nudge, " +
			"openspec/changes/cart:1.1 work_left ask_person, prd:US-1 work_left ask_person, sprint-status:1-2-b work_left ask_person")
		l.write(l.shop, "tasks.json", "[]")
		l.at(minutesInADay + 1).want("")
	})
}

func TestAPlanThatGrowsOldKeepsItsQuestionAndFinishesNothing(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		flags := []string{"--require-verification", "--nudges-before-reassign", "0"}
		wantOpen := func(want string) {
			t.Helper()
			var open []string
			for _, question := range shell.Decode[history.Report](t, l.OK("", "report", "--json")).NeedsPerson {
				open = append(open, fmt.Sprint(question.TaskID, question.Choices))
			}
			if got := strings.Join(open, ", "); got != want {
				t.Errorf("got the questions %q, want %q", got, want)
			}
		}
		l.write(l.shop, "tasks.json", "[]")
		l.write(l.shop, "TODO.md", "- [-] 1. Totals @ada\n")
		l.at(70).want("TODO:1 silent ask_person", flags...)
		l.at(minutesInADay+1).want("", flags...)
		if counts := l.at(2*minutesInADay).want("", flags...).Counts; counts.Total() != 0 {
			t.Errorf("got %+v", counts)
		}
		wantOpen("TODO:1[mine give snooze ignore]")
		shell.MustContain(t, l.Run("", "answer", "TODO:1", "nudge").Stderr, "too old to be watched")
		if err := os.Remove(filepath.Join(l.shop, "TODO.md")); err != nil {
			t.Fatal(err)
		}
		l.want("", flags...)
		wantOpen("")
	})
}

func TestAPlanIsReadInTheWorktreeOfItsSession(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "TODO.md", "- [ ] 1. Table\n- [ ] 2. Totals\n")
		l.commitAll()
		other := filepath.Join(t.TempDir(), "other")
		l.git("worktree", "add", other)
		l.at(5).write(other, "TODO.md", "- [x] 1. Table\n- [ ] 2. Totals\n")
		l.at(6).in(other).workAndStop("a")
		l.at(70).want("TODO:2 work_left ask_person")
	})
}

func TestNoPlanSilencesTheTracker(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "tasks.json", `[{"id": "T", "status": "doing", "assignee": "bo"}]`)
		for _, each := range []struct {
			file, content, says string
			fails               bool
		}{
			{"TODO.md", "id,title\nSome day\n", "TODO.md is not watched", false},
			{"fix_plan.md", "", "fix_plan.md is not watched", false},
			{"feature_list.json", `["age", "income"]`, "feature_list.json is not watched", false},
			{"feature_list.json", `[{"name": "A", "passes": fal`, "the plan feature_list.json: is not valid JSON", true},
			{"TODO.md", strings.Repeat("- [ ] More\n", 2000), "more tasks than the board has room for", true},
		} {
			l.at(60).write(l.shop, each.file, each.content)
			ran := l.at(70).Run("", "up", "--once", "--json", "--dry-run")
			shell.MustContain(t, ran.Stderr, each.says)
			if got := gist(shell.Decode[watch.Result](t, ran.Stdout)); got != "T silent would_nudge" || (ran.Status != 0) != each.fails {
				t.Errorf("%s: got %q, and the exit status %d", each.says, got, ran.Status)
			}
			if err := os.Remove(filepath.Join(l.shop, each.file)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestBacklogMDNeedsNoCommand(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "backlog/tasks/readme.md", "# Tasks\n")
		l.want("")
		l.write(l.shop, "backlog/tasks/task-7 - Totals.md",
			"---\nid: task-7\nstatus: In Progress\nassignee: ['@ada']\n---\n- [ ] #1 It adds up\n")
		l.at(70).want("task-7 silent nudge")
		for _, words := range [][]string{{"watch", "backlog"}, {"watch", "backlog/tasks"}, {"up", "--once", "backlog/tasks"}} {
			if result := judged(l.Shell, append(words, "--dry-run")...); result.Format != "backlog-md" || result.Counts.Stalled != 1 {
				t.Errorf("%v: got %+v", words, result)
			}
		}
	})
}

func TestAListIsReadByItsBoardsSavedSettings(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.write(l.shop, "TODO.md", "- [>] Fix login @ada\n")
	l.OK("", "schedule", "--board", "b", "--every-minutes", "5", "--status-map", "[>]=in_progress")
	if got := gist(judged(l.at(70).Shell, "watch", "TODO.md", "--board", "b")); got != "fix-login silent nudge" {
		t.Errorf("got %q", got)
	}
}
