package watching_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// stalledJob is a list whose one task has the id 1, and is stalled at env.Start.
func stalledJob(title string) string {
	return fmt.Sprintf(`[{"id": "1", "title": %q, "status": "doing", "assignee": "claude", "updatedAt": "2047-03-04T01:00:00Z"}]`, title)
}

func judged(sh *shell.Shell, words ...string) watch.Result {
	sh.T.Helper()
	return shell.Decode[watch.Result](sh.T, sh.OK("", append(words, "--json")...))
}

func wantBoard(sh *shell.Shell, want string, words ...string) {
	sh.T.Helper()
	if got := judged(sh, words...).Board; got != want {
		sh.T.Errorf("%v: the board is %q, want %q", words, got, want)
	}
}

func hookIn(sh *shell.Shell, folder, event string) string {
	return sh.OK(fmt.Sprintf(`{"hook_event_name": %q, "cwd": %q}`, event, folder), "hook")
}

// hereAndDeployed runs a test on the command's own store, and with --url.
func hereAndDeployed(t *testing.T, test func(*testing.T, *shell.Shell)) {
	t.Run("data", func(t *testing.T) { test(t, shell.New(t)) })
	t.Run("url", func(t *testing.T) { test(t, deployed(t, func() time.Time { return env.Start })) })
}

// deployed is a shell that calls a new deployment.
func deployed(t *testing.T, clock func() time.Time) *shell.Shell {
	service := app.New(app.Config{Items: env.SQLite(t), Clock: clock})
	key, err := service.Accounts.CreateKey(t.Context(), env.Start, accounts.KeyRequest{Plan: tool.Pro})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(service.Handler())
	t.Cleanup(server.Close)
	return &shell.Shell{T: t, Env: map[string]string{"HOME": t.TempDir(), "HANDOFFWATCH_URL": server.URL, frame.KeyVariable: key.Key}}
}

func TestNamesakesKeepTheirOwnNudges(t *testing.T) {
	hereAndDeployed(t, func(t *testing.T, sh *shell.Shell) {
		acme, globex := shell.Repository(t, "acme/app"), shell.Repository(t, "globex/app")
		shell.Write(t, acme, "tasks.json", stalledJob("Anvils"))
		shell.Write(t, globex, "tasks.json", stalledJob("Globes"))
		hookIn(sh, acme, "Stop")
		hookIn(sh, globex, "Stop")
		wantBoard(sh, "globex/app", "up", "--once", globex)
		wantBoard(sh, "app", "up", "--once", acme)
		got := hookIn(sh, globex, "PostToolUse")
		shell.MustContain(t, got, "Globes")
		shell.MustLack(t, got, "Anvils")
	})
}

func TestNamesakesThatStartAtOnceGetANameEach(t *testing.T) {
	sh, names := shell.New(t), make([]string, 8)
	var starts sync.WaitGroup
	for i := range names {
		list := shell.Write(t, t.TempDir(), "app/tasks.json", "[]")
		starts.Go(func() { names[i] = judged(sh, "up", "--once", filepath.Dir(list)).Board })
	}
	starts.Wait()
	slices.Sort(names)
	if len(slices.Compact(names)) != 8 {
		t.Errorf("got %q", names)
	}
}

func TestWorktreesAndSubfoldersAreOneProject(t *testing.T) {
	sh, shop, side := shell.New(t), shell.Repository(t, "Shop"), filepath.Join(t.TempDir(), "side")
	shell.Write(t, shop, "tasks.json", stalledJob("Cart"))
	shell.Git(t, shop, "worktree", "add", "-q", side)
	deep := filepath.Dir(shell.Write(t, side, "src/cart/a.go", ""))
	hookIn(sh, deep, "Stop")
	for _, folder := range []string{deep, side, shop} {
		wantBoard(sh, "shop", "up", "--once", folder)
	}
	shell.MustContain(t, hookIn(sh, side, "PostToolUse"), "Cart")
	t.Chdir(deep)
	sh.OK("", "check-in", "bo")
	shell.MustContain(t, sh.OK("", "boards", "shop", "--json"), `"agent":"bo"`)
}

func TestAProjectThatMovesKeepsItsBoardAndAStrangerDoesNotGetIt(t *testing.T) {
	for _, hasRemote := range []bool{true, false} {
		sh, first, stranger := shell.New(t), shell.Repository(t, "app"), shell.Repository(t, "globex/app")
		for owner, folder := range map[string]string{"acme": first, "globex": stranger} {
			if hasRemote {
				shell.Git(t, folder, "remote", "add", "origin", "https://git.example/"+owner+"/app")
			}
			shell.Write(t, folder, "tasks.json", "[]")
		}
		wantBoard(sh, "app", "up", "--once", first)
		moved := filepath.Join(t.TempDir(), "app")
		if err := os.Rename(first, moved); err != nil {
			t.Fatal(err)
		}
		wantBoard(sh, "globex/app", "up", "--once", stranger)
		wantBoard(sh, "app", "up", "--once", moved)
	}
}

func TestDotfilesInGitDoNotMakeOneProjectOfAHome(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HOME"] = shell.Repository(t, "ada")
	wantBoard(sh, "notes", "up", "--once", filepath.Dir(shell.Write(t, sh.Env["HOME"], "notes/tasks.json", "[]")))
}

func TestABoardThatIsNamedAfterAWorktreeKeepsItsLadders(t *testing.T) {
	sh, shop, side := shell.New(t), shell.Repository(t, "shop"), filepath.Join(t.TempDir(), "side")
	shell.Git(t, shop, "worktree", "add", "-q", side)
	sh.OK("", "watch", shell.Write(t, side, "tasks.json", stalledJob("Cart")), "--board", "side")
	if got := judged(sh.At(60), "up", "--once", side); got.Board != "side" || got.Findings[0].Nudge != 2 {
		t.Errorf("got %+v", got)
	}
	hookIn(sh, side, "Stop")
	shell.MustContain(t, sh.OK("", "boards", "side", "--json"), `"agent":"claude"`)
}

func TestTwoListsOfOneRepositoryDoNotShareLadders(t *testing.T) {
	sh, shop := shell.New(t), shell.Repository(t, "shop")
	shell.Write(t, shop, "api/tasks.json", stalledJob("Cart"))
	shell.Write(t, shop, "web/tasks.json", stalledJob("Blog"))
	shell.Write(t, shop, "web/src/a.js", "")
	for range 2 {
		wantBoard(sh, "shop", "up", "--once", shop+"/api")
		wantBoard(sh, "shop/web", "up", "--once", shop+"/web/src")
		wantBoard(sh, "shop/web", "up", "--once", shop+"/web")
	}
}

func TestAnotherFileGetsABoardOfItsOwn(t *testing.T) {
	hereAndDeployed(t, func(t *testing.T, sh *shell.Shell) {
		folder := t.TempDir()
		a, b := shell.Write(t, folder, "a/tasks.json", stalledJob("Cart")), shell.Write(t, folder, "b/tasks.json", stalledJob("Blog"))
		wantBoard(sh, "default", "watch", b, "--dry-run")
		wantBoard(sh, "default", "watch", a)
		shell.MustContain(t, sh.Run("", "watch", b, "--json").Stderr, "board of its own: b/tasks.json")
		if again := sh.Run("", "watch", b); again.Stderr != "" {
			t.Errorf("cron would mail this at each run: %s", again.Stderr)
		}
		for _, title := range []string{"Cart", "All new"} {
			wantBoard(sh, "default", "watch", shell.Write(t, folder, "a/tasks.json", stalledJob(title)))
			wantBoard(sh, "b/tasks.json", "watch", b)
		}
		wantBoard(sh, "default", "watch", sh.File("monday.json", stalledJob("All new")))
		wantBoard(sh, "b/tasks.json", "watch", sh.File("monday.json", stalledJob("Blog")))
		wantBoard(sh, "ops", "watch", b, "--board", "ops")
	})
}

func TestTheListThatIsOnDefaultAlreadyStaysThere(t *testing.T) {
	sh, folder := shell.New(t), t.TempDir()
	a, b := shell.Write(t, folder, "a/tasks.json", stalledJob("Cart")), shell.Write(t, folder, "b/tasks.json", stalledJob("Blog"))
	sh.OK("", "watch", a, "--board", "default")
	wantBoard(sh, "b/tasks.json", "watch", b)
	wantBoard(sh, "default", "watch", a)
	sh.OK("", "forget", "default")
	wantBoard(sh, "default", "watch", sh.File("c.json", stalledJob("Docs")))
}

func TestAnswerAndSnoozeFindTheBoardThatHasTheTask(t *testing.T) {
	hereAndDeployed(t, func(t *testing.T, sh *shell.Shell) {
		t.Chdir(t.TempDir())
		const healthy = "id,title,status,assignee,idle_minutes\n1,Blog,doing,bo,0\n2,Feed,doing,bo,0\n"
		sh.OK("", "watch", shell.Write(t, ".", "a/tasks.csv", healthy))
		sh.OK("", "watch", shell.Write(t, ".", "b/tasks.json", stalledJob("Cart")))
		sh.OK(strings.ReplaceAll(healthy, "1,Blog", "3,Logo"), "watch", "--board", "ops")

		shell.MustContain(t, sh.Fails("", "snooze", "1", "30"), "b/tasks.json", "default", "--board")
		shell.MustContain(t, sh.OK("", "answer", "1", "mine", "--json"), `"board":"b/tasks.json"`)
		for id, board := range map[string]string{"2": "default", "3": "ops", "unseen": "default"} {
			sh.OK("", "snooze", id, "30")
			shell.MustContain(t, sh.OK("", "boards", board, "--json"), `"id":"`+id+`"`)
		}
	})
}

func TestTimesAndHoursAreTheMachinesUnlessTheBoardHasSavedAZone(t *testing.T) {
	hereAndDeployed(t, func(t *testing.T, sh *shell.Shell) {
		sh.Env["TZ"] = ":America/Los_Angeles"
		zone, err := time.LoadLocation("America/Los_Angeles")
		if err != nil {
			t.Fatal(err)
		}
		recent := env.Start.Add(-5 * time.Minute).In(zone).Format("2006-01-02 15:04")
		list := sh.File("team.csv", "id,status,assignee,updated\nA,doing,ada,"+recent+"\nB,doing,,2047-03-01 20:00\n")
		want := func(board, steps string, flags ...string) {
			t.Helper()
			var got []string
			for _, found := range judged(sh, append([]string{"watch", list, "--board", board}, flags...)...).Findings {
				got = append(got, found.ID+" "+string(found.Action))
			}
			if slices.Sort(got); strings.Join(got, ", ") != steps {
				t.Errorf("%s: got %q, want %s", board, got, steps)
			}
		}
		want("here", "B none", "--person-hours", "08:00-22:00")
		shell.MustContain(t, sh.OK("", "boards", "here", "--json"), `"timezone":"America/Los_Angeles"`)
		want("typed", "A nudge, B ask_person", "--person-hours", "08:00-22:00", "--timezone", "UTC")

		sh.OK("", "schedule", "saved", "--paused", "--timezone", "Europe/London")
		want("saved", "A nudge, B ask_person", "--person-hours", "08:00-22:00")
		shell.MustLack(t, sh.OK(`{"board": "api", "paused": true, "person_hours": "08:00-22:00"}`, "call", "schedule"), "timezone")
		want("api", "A nudge, B ask_person")
		shell.MustContain(t, sh.OK("", "schedule", "new", "--paused", "--json"), `"timezone":"America/Los_Angeles"`)
	})
}

func TestAStaleBeadsFileIsNeverJudged(t *testing.T) {
	sh, shop, side := shell.New(t), shell.Repository(t, "shop"), filepath.Join(t.TempDir(), "side")
	stale := shell.Write(t, shop, ".beads/issues.jsonl", stalledJob("Stale"))
	shell.Git(t, shop, "add", "-A")
	shell.Git(t, shop, "commit", "-q", "-m", "Export")
	shell.Git(t, shop, "worktree", "add", "-q", side)
	bd := shell.Write(t, t.TempDir(), "bd", "#!/bin/sh\ntest -d .beads && echo '"+stalledJob("Fresh")+"'")
	t.Setenv("PATH", filepath.Dir(bd)+":/usr/bin:/bin")

	shell.Write(t, shop, ".beads/metadata.json", `{"database": "beads.db"}`)
	shell.MustContain(t, sh.OK("", "watch", stale, "--dry-run"), "Stale")
	shell.Write(t, shop, ".beads/metadata.json", `{"database": "dolt", "backend": "dolt", "dolt_mode": "server"}`)
	for _, words := range [][]string{{"watch", stale}, {"up", "--once", stale}, {"up", "--once", shop}, {"up", "--once", side}} {
		shell.MustContain(t, sh.OK("", append(words, "--dry-run")...), "Fresh")
	}
	shell.Write(t, filepath.Dir(bd), "bd", "#!/bin/sh\nexit 1")
	shell.MustContain(t, sh.Fails("", "watch", stale), "bd export")
}
