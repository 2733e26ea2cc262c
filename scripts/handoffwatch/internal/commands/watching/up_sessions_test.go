package watching_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// laptop is a project in which sessions of Claude Code run. A session is named by one letter, which its id repeats.
type laptop struct {
	*shell.Shell
	shop string
	// minute is the time of the command and of any deployment.
	minute *atomic.Int64
}

func minuteOf(minute int) time.Time { return env.Start.Add(time.Duration(minute) * time.Minute) }

func onALaptop(t *testing.T, test func(*testing.T, laptop)) {
	t.Run("data", func(t *testing.T) { test(t, newLaptop(shell.New(t), new(atomic.Int64))) })
	t.Run("url", func(t *testing.T) {
		minute := new(atomic.Int64)
		test(t, newLaptop(deployed(t, func() time.Time { return minuteOf(int(minute.Load())) }), minute))
	})
}

func newLaptop(sh *shell.Shell, minute *atomic.Int64) laptop {
	delete(sh.Env, "HANDOFFWATCH_NOW")
	sh.Clock = func() time.Time { return minuteOf(int(minute.Load())) }
	shop := shell.Repository(sh.T, "shop")
	sh.T.Chdir(shop)
	return laptop{sh, shop, minute}
}

func (l laptop) at(minute int) laptop {
	l.minute.Store(int64(minute))
	return l
}

func (l laptop) in(folder string) laptop {
	l.shop = folder
	return l
}

func sessionID(letter string) string {
	return strings.ReplaceAll("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "x", letter)
}

func (l laptop) fire(session, event string, fields ...string) string {
	fields = append(fields, fmt.Sprintf(`"hook_event_name": %q, "session_id": %q, "cwd": %q`, event, sessionID(session), l.shop))
	return l.OK("{"+strings.Join(fields, ", ")+"}", "hook", "--agent", "claude")
}

// write gives a file the present time.
func (l laptop) write(folder, name, content string) {
	if err := os.Chtimes(shell.Write(l.T, folder, name, content), l.Clock(), l.Clock()); err != nil {
		l.T.Fatal(err)
	}
}

func (l laptop) list(name string) string { return filepath.Join(l.Env["HOME"], ".claude/tasks", name) }

func (l laptop) task(list, id, status string, blockedBy ...string) {
	l.write(l.list(list), id+".json",
		fmt.Sprintf(`{"id": %q, "subject": "Job of %s", "status": %q, "blockedBy": %q}`, id, list[:1], status, blockedBy))
}

// begin has a session take the first task of its own list, and stop.
func (l laptop) begin(session string) {
	l.task(sessionID(session), "1", "in_progress")
	l.fire(session, "UserPromptSubmit")
	l.fire(session, "Stop")
}

func gist(result watch.Result) string {
	var all []string
	for _, f := range result.Findings {
		all = append(all, fmt.Sprintf("%s %s %s", f.ID, f.Reason, f.Action))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func (l laptop) want(findings string, flags ...string) watch.Result {
	l.T.Helper()
	result := judged(l.Shell, append([]string{"up", "--once", l.shop}, flags...)...)
	if got := gist(result); got != findings {
		l.T.Fatalf("at minute %d: got %q, want %q", l.minute.Load(), got, findings)
	}
	return result
}

func TestEachSessionsListIsWatchedBesideTheTracker(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "tasks.json", `[{"id": "T", "status": "doing", "assignee": "bo", "updatedAt": "2047-03-04T01:00:00Z"}]`)
		l.begin("a")
		l.task(sessionID("a"), "2", "pending", "1")
		l.task("session-bbbbbbbb", "1", "in_progress")
		l.fire("b", "Stop")
		l.at(70).fire("c", "UserPromptSubmit")
		result := l.want("T silent nudge, aaaaaaaa:1 silent nudge, bbbbbbbb:1 silent nudge")
		if len(result.Waiting) != 1 || !slices.Equal(result.Waiting[0].On, []string{"aaaaaaaa:1"}) || len(result.Warnings) > 0 {
			t.Errorf("got %+v", result)
		}
		shell.MustLack(t, l.fire("c", "Stop"), "Job of")
		got := l.fire("a", "UserPromptSubmit")
		shell.MustContain(t, got, "Job of a")
		shell.MustLack(t, got, "bbbbbbbb")
	})
}

func TestABareIDMeansTheOneTaskThatHasIt(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.begin("a")
		l.begin("b")
		l.task(sessionID("b"), "2", "in_progress")
		l.at(70).want("aaaaaaaa:1 silent nudge, bbbbbbbb:1 silent nudge, bbbbbbbb:2 silent nudge")
		for _, words := range [][]string{{"answer", "1", "mine"}, {"snooze", "1", "5"}, {"up", "--explain", "1"}} {
			shell.MustContain(t, l.Run("", words...).Stderr, "aaaaaaaa:1 and bbbbbbbb:1")
		}
		shell.MustContain(t, l.OK("", "up", "--explain", "2"), "bbbbbbbb:2")
		shell.MustContain(t, l.OK("", "snooze", "2", "5", "--json"), `"task_id":"bbbbbbbb:2"`)
		shell.MustContain(t, l.OK("", "answer", "2", "mine"), "bbbbbbbb:2")
	})
}

func TestAListIsHistoryOnlyIfItWasOldWhenFirstSeen(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	transcripts := filepath.Join(l.Env["HOME"], ".claude/projects", regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(l.shop, "-"))
	for session, minute := range map[string]int{"a": -1500, "b": -100} {
		l.at(minute).task(sessionID(session), "1", "in_progress")
		l.write(transcripts, sessionID(session)+".jsonl", "")
	}
	l.task(sessionID("c"), "1", "in_progress") // Another project's.
	l.at(0).want("bbbbbbbb:1 silent ask_person")
	if err := os.RemoveAll(transcripts); err != nil {
		t.Fatal(err)
	}
	l.at(3000).want("bbbbbbbb:1 silent ask_person")
	l.task(sessionID("b"), "1", "completed")
	l.want("")
	if got := l.at(5000).want(""); got.Counts.Total() != 0 {
		t.Errorf("a finished list is still read: %+v", got)
	}
}

func TestANamedListHasBareIDsAndHidesNoTaskOfTheTracker(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.Env["CLAUDE_CODE_TASK_LIST_ID"] = "team"
	l.write(l.shop, "tasks.json", stalledJob("Cart"))
	l.task("team", "1", "in_progress")
	l.task("team", "2", "in_progress")
	l.fire("a", "Stop")
	l.at(70).want("1 silent nudge, 2 silent nudge, team:1 silent nudge")
}

func TestAListThatIsNamedAfterTwoProjectsIsOnlyOnes(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	other := l.in(shell.Repository(t, "globex/shop"))
	l.task("shop", "1", "in_progress")
	l.at(70).want("1 silent ask_person")
	other.want("")
	l.Env["CLAUDE_CODE_TASK_LIST_ID"] = "shop"
	other.fire("a", "Stop")
	delete(l.Env, "CLAUDE_CODE_TASK_LIST_ID")
	other.want("1 silent nudge")
	l.want("")
}

func TestAListThatCannotBeReadHidesNoOtherAndLosesNothing(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "tasks.json", strings.ReplaceAll(stalledJob("Cart"), "claude", "bo"))
		l.begin("a")
		l.begin("b")
		flags := []string{"--nudges-before-reassign", "0", "--require-verification"}
		l.at(70).want("1 silent ask_person, aaaaaaaa:1 silent ask_person, bbbbbbbb:1 silent ask_person", flags...)
		l.write(l.list(sessionID("a")), "2.json", `{"id": `)
		for _, c := range []struct{ cause, findings string }{
			{"2.json", "1 silent none, bbbbbbbb:1 silent none"},
			{"tasks.json", "bbbbbbbb:1 silent none"},
		} {
			got := l.Run("", append([]string{"up", "--once", "--json"}, flags...)...)
			shell.MustContain(t, got.Stderr, c.cause)
			if findings := gist(shell.Decode[watch.Result](t, got.Stdout)); got.Status != 2 || findings != c.findings {
				t.Errorf("got %q, and status %d", findings, got.Status)
			}
			shell.MustContain(t, l.OK("", "boards", "--json"), `"needs_person":3`)
			l.write(l.shop, "tasks.json", "[{")
		}
	})
}

func TestThePersonHearsOnceOfAListThatStaysUnreadable(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.begin("a")
	l.begin("b")
	l.write(l.list(sessionID("a")), "2.json", `{"id": `)
	startUp(l.at(70).Shell, "--on-step", "cat >> steps").pass(8)
	steps := contentOf(l.shop, "steps")
	if strings.Count(steps, `"why":"source_down"`) != 1 || strings.Contains(steps, l.Env["HOME"]) {
		t.Errorf("the person got:\n%s", steps)
	}
	shell.MustContain(t, l.fire("b", "UserPromptSubmit"), "Job of b")
}

func TestAListThatStaysUnreadableHidesNoSecondOne(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	person := shell.NewReceiver(t, http.StatusOK)
	l.write(l.shop, "tasks.json", "[]")
	l.begin("a")
	l.write(l.list(sessionID("a")), "2.json", `{"id": `)
	up := startQuietUp(l.Shell, l.shop, "--allow-local-urls", "--person-webhook", person.URL)
	for _, c := range []struct {
		tracker      string
		passes, told int
	}{{"[]", 5, 1}, {"[{", 1, 1}, {"[]", 3, 1}, {"[{", 7, 2}, {"[]", 4, 2}} {
		l.write(l.shop, "tasks.json", c.tracker)
		if up.pass(c.passes); person.Received() != c.told {
			t.Fatalf("after %+v the person got %q", c, person.Posts)
		}
	}
	up.stop()
	shell.MustContain(t, person.Posts[1], `"why":"source_down"`, "tasks.json", sessionID("a"))
	shell.MustLack(t, person.Posts[1], l.shop, l.Env["HOME"])
}

func TestAnOverlongIDStopsNoWatch(t *testing.T) {
	l, long := newLaptop(shell.New(t), new(atomic.Int64)), strings.Repeat("x", 300)
	l.OK(fmt.Sprintf(`{"hook_event_name": "StopFailure", "session_id": %q, "cwd": %q}`, long, l.shop), "hook")
	l.fire("a", "PostToolUse", fmt.Sprintf(`"tool_name": "TaskUpdate", "tool_input": {"taskId": %q, "status": "in_progress"}`, long))
	l.fire("a", "StopFailure")
	l.at(11).want("session:aaaaaaaa errored revive, session:xxxxxxxx errored revive")
}

func TestATeammatesPromptIsOneQuestionWhereverItsTaskIs(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.fire("a", "UserPromptSubmit")
	l.fire("a", "PermissionRequest", `"agent_id": "abo-dc19cb13f8229b6b", "agent_type": "bo"`)
	l.at(11).want("session:aaaaaaaa needs_person would_ask_person", "--dry-run")
	l.write(l.shop, "tasks.json", strings.ReplaceAll(stalledJob("Cart"), "claude", "bo"))
	l.want("1 needs_person ask_person")
}

func TestWithNoTrackerAKilledSessionIsFound(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		shell.MustContain(t, l.Run("", "up", "--once").Stderr, "beads", "hook install")
		harness := exec.CommandContext(t.Context(), "sleep", "600")
		if err := harness.Start(); err != nil {
			t.Fatal(err)
		}
		l.fire("b", "UserPromptSubmit")
		l.fire("b", "Stop")
		l.Env["CLAUDE_PID"] = strconv.Itoa(harness.Process.Pid)
		l.fire("a", "UserPromptSubmit")
		if got := l.at(1).want(""); got.Counts.OK != 1 || got.Counts.Total() != 1 {
			t.Errorf("got %+v", got.Counts)
		}
		_ = harness.Process.Kill()
		_ = harness.Wait()
		l.at(2).want("", "--dry-run")
		l.at(5).want("")
		l.at(14).want("")
		l.at(15).want("session:aaaaaaaa holder_gone ask_person")
		if got := l.at(3000).want(""); len(got.Warnings) > 0 {
			t.Errorf("got %+v", got.Warnings)
		}
	})
}

func TestTheNewestRowOfAnyWorktreeCounts(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		const row = `{"id": %q, "status": %q, "assignee": "bo", "updatedAt": %q}`
		board := func(rows ...string) string { return "[" + strings.Join(rows, ",") + "]" }
		at := func(minute int) string { return minuteOf(minute).Format(time.RFC3339) }
		side, idle := filepath.Join(t.TempDir(), "side"), filepath.Join(t.TempDir(), "idle")
		shell.Git(t, l.shop, "worktree", "add", "-q", side)
		shell.Git(t, l.shop, "worktree", "add", "-q", idle)
		l.write(l.shop, "tasks.json", board(fmt.Sprintf(row, "A", "doing", at(-90)), fmt.Sprintf(row, "B", "done", at(-70))))
		l.write(side, "tasks.json",
			board(fmt.Sprintf(row, "A", "done", at(-80)), fmt.Sprintf(row, "B", "doing", at(-90)), fmt.Sprintf(row, "C", "doing", at(-90))))
		l.write(idle, "tasks.json", board(fmt.Sprintf(row, "D", "doing", at(-90))))
		l.in(side).fire("a", "Stop")
		l.want("C silent nudge")
	})
}

func plan(passes ...bool) string {
	var stories []string
	for i, passed := range passes {
		stories = append(stories, fmt.Sprintf(`{"id": "US-%d", "title": "Story", "passes": %v}`, i+1, passed))
	}
	return `{"userStories": [` + strings.Join(stories, ",") + "]}"
}

func TestWorkIsLeftInAPlanOfSeveralWorktrees(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		side := filepath.Join(t.TempDir(), "side")
		shell.Git(t, l.shop, "worktree", "add", "-q", side)
		l.write(side, "prd.json", plan(true, false, false))
		l.at(1).write(l.shop, "prd.json", plan(false, true, false))
		l.in(side).fire("a", "UserPromptSubmit")
		l.at(30).in(side).fire("a", "Stop")
		l.at(89).want("")
		l.at(90).want("US-3 work_left ask_person")
		l.OK("", "answer", "US-3", "nudge")
		l.at(91).want("US-3 work_left nudge")
		shell.MustContain(t, l.in(side).fire("a", "UserPromptSubmit"), "go on")
	})
}

func TestAPlanThatGitHasUnchangedIsAsOldAsItsCommit(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.write(l.shop, "prd.json", plan(true, false))
	shell.Git(t, l.shop, "add", "-A")
	shell.Git(t, l.shop, "commit", "-q", "-m", "Plan") // That is years before the test's clock.
	l.fire("a", "UserPromptSubmit")
	l.fire("a", "Stop")
	l.at(70).want("")
	l.at(0).write(l.shop, "prd.json", plan(true, false, false))
	l.at(71).want("US-2 work_left ask_person")
}

func TestATaskThatNamesNobodyIsTheOnlyAgents(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "tasks.json", strings.ReplaceAll(stalledJob("Cart"), `"assignee": "claude", `, ""))
		l.fire("a", "Stop")
		if got := l.want("1 silent nudge"); got.Findings[0].To != "claude" || len(got.Warnings) > 0 {
			t.Errorf("got %+v", got)
		}
		l.OK("", "check-in", "bo", "idle")
		l.at(60).want("1 silent ask_person")
	})
}

func TestOnlyAGapBetweenPassesIsSleep(t *testing.T) {
	onALaptop(t, func(_ *testing.T, l laptop) {
		l.begin("a")
		up := startQuietUp(l.Shell, l.shop)
		up.pass(1)
		l.at(500)
		up.pass(1)
		up.stop()
		l.at(559).want("")
		l.at(560).want("aaaaaaaa:1 silent nudge")
	})
}

func TestTheAgentsWordsStayOnTheMachine(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	flags := []string{"--nudges-before-reassign", "1", "--on-step", "cat >> steps"}
	l.begin("a")
	l.task(sessionID("b"), "1", "in_progress")
	l.fire("b", "Stop")
	l.at(65).OK("", "up", "--once", "--nudges-before-reassign", "1")
	l.fire("a", "UserPromptSubmit")
	l.fire("a", "Stop", `"last_assistant_message": "Blocked: Postgres or SQLite?\u001b[2J"`)
	l.fire("b", "PermissionRequest", `"tool_name": "Bash", "tool_input": {"command": "rm -rf cache"}`)
	l.fire("b", "Notification", `"notification_type": "permission_prompt"`)
	shown := l.at(130).OK("", append([]string{"up", "--once"}, flags...)...)
	shell.MustContain(t, shown, "aaaaaaaa:1: claude said", "Postgres or SQLite?", "bbbbbbbb:1: claude asks about", "rm -rf cache")
	shell.MustLack(t, shown, "\x1b[2J")
	shell.MustContain(t, contentOf(l.shop, "steps"), "ask_person")
	elsewhere := contentOf(l.shop, "steps") + l.OK("", "up", "--once", "--json") + l.OK("", "boards", "--json") + l.OK("", "report", "--json")
	shell.MustLack(t, elsewhere, "Postgres", "rm -rf")

	up := startUp(l.Shell, flags...)
	up.pass(1)
	another := shell.Decode[map[string]any](t, l.OK("", "keys", "create", "--json"))["key"]
	for key, opens := range map[any]bool{strings.TrimPrefix(up.link, up.url+"/#key="): true, another: false, "": false} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, up.url+"/up/live", nil)
		request.Header.Set("Authorization", fmt.Sprint("Bearer ", key))
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		if strings.Contains(string(body), "Postgres") != opens {
			t.Errorf("status %d: %s", reply.StatusCode, body)
		}
	}
}

func TestTwoFilesOfOneProjectDoNotShareABoard(t *testing.T) {
	onALaptop(t, func(t *testing.T, l laptop) {
		l.write(l.shop, "a/tasks.json", stalledJob("Cart"))
		l.write(l.shop, "b/tasks.json", stalledJob("Blog"))
		l.write(l.shop, "monday.json", stalledJob("Blog"))
		for range 2 {
			wantBoard(l.Shell, "shop", "up", "--once", "a/tasks.json")
			wantBoard(l.Shell, "b/tasks.json", "up", "--once", "b/tasks.json")
		}
		wantBoard(l.Shell, "b/tasks.json", "up", "--once", "monday.json")
		l.write(l.shop, "tasks.json", stalledJob("Docs"))
		wantBoard(l.Shell, "shop", "up", "--once")
		wantBoard(l.Shell, "a/tasks.json", "up", "--once", "a/tasks.json")
		wantBoard(l.Shell, "shop", "up", "--once", "tasks.json")
		l.write(l.shop, "export.json", stalledJob("Docs"))
		wantBoard(l.Shell, "shop", "up", "--once", "export.json")
		if err := os.Rename("export.json", "next.json"); err != nil {
			t.Fatal(err)
		}
		l.write(l.shop, "next.json", stalledJob("Logo"))
		wantBoard(l.Shell, "shop", "up", "--once", "next.json")
	})
}
