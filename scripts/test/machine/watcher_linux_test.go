package machine

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/background"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/command"
)

const stuck = "id,status,assignee,idle_minutes\nT-1,doing,bo,90\n"

// ownAddress is on loopback, and no other test's. So nobody takes its port while a watcher restarts.
func ownAddress(number int) string { return fmt.Sprintf("127.24.%d.%d:0", os.Getpid()%250+1, number) }

func TestTheLinkOutlastsACrashAndNewFlagsButNotStop(t *testing.T) {
	l := newLaptop(t)
	address := ownAddress(1)
	l.start("--addr", address, "--stall-minutes", "600")
	shop := l.project("shop", "tasks.csv", stuck, "web/index.html", "")
	l.prompt(filepath.Join(shop, "web"))
	l.prompt(l.project("blog"))
	first := l.awaitWatched("blog shop")
	if first.Projects[1].Folder != shop || strings.Contains(l.ok("actions"), "nudge") {
		t.Fatalf("%+v\n%s", first, l.ok("actions"))
	}

	l.crash()
	if got := l.run("status"); got.status != 1 {
		t.Errorf("with nothing watching: %+v", got)
	}
	l.prompt(shop)
	if again := l.awaitWatched("blog shop"); again.URL != first.URL || again.PID == first.PID || !opens(t, first.URL) {
		t.Errorf("it was %+v, and is %+v", first, again)
	}

	l.start("--addr", address)
	l.await("the stall time is the default again", func() bool { return strings.Contains(l.ok("actions"), "nudge") })
	if !opens(t, first.URL) {
		t.Error("new flags ended the link")
	}

	l.ok("stop")
	l.start("--addr", address)
	newAddress, _, _ := strings.Cut(l.status().URL, "#")
	_, oldKey, _ := strings.Cut(first.URL, "#")
	if opens(t, newAddress+"#"+oldKey) || !opens(t, l.status().URL) {
		t.Error("the old key outlasts stop, or the new one does not work")
	}
}

func TestAnIdleSessionStartsACrashedWatcherAgain(t *testing.T) {
	l := newLaptop(t)
	l.start()
	shop := l.project("shop")
	l.prompt(shop)
	first := l.awaitWatched("shop")
	waiter := l.command(shop, l.program, "hook", "wait", "--user", l.data, "--data", l.data)
	waiter.Env = append(waiter.Env, "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
	waiter.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "Stop", "session_id": "shop", "cwd": %q}`, shop))
	must(t, waiter.Start())
	defer func() { _, _ = waiter.Process.Kill(), waiter.Wait() }()

	must(t, syscall.Kill(first.PID, syscall.SIGKILL))
	l.awaitStatus("a new process", func(s status) bool { return s.Running && s.PID != first.PID && s.watched() == "shop" })
}

func TestItWatchesOnWhenItsPortIsTaken(t *testing.T) {
	l := newLaptop(t)
	l.start("--addr", ownAddress(2))
	order, err := background.Home(l.data).Order()
	must(t, err)
	l.crash()
	var other net.Listener
	l.await("the port is free", func() bool {
		other, err = net.Listen("tcp", order.Address)
		return err == nil
	})
	defer other.Close()
	l.prompt(l.project("shop"))
	if now := l.awaitWatched("shop"); !opens(t, now.URL) || !strings.Contains(fmt.Sprint(now.Problems), "has moved") {
		t.Errorf("%+v", now)
	}
}

func TestAChangeIsSeenBeforeTheNextMinuteAndHalfAFileIsNoOutage(t *testing.T) {
	l := newLaptop(t)
	l.start()
	shop := l.project("shop")
	l.prompt(shop)
	l.awaitWatched("shop")
	tasks := filepath.Join(shop, "tasks.json")
	for _, id := range []string{"new-tracker", "new-row"} {
		l.write(tasks, `[{"id": "`+id+`", "status": "doing", "assignee": "bo", "idle_minutes": 90}]`)
		l.await(id, func() bool { return strings.Contains(l.ok("boards", "--json"), id) })
	}
	// The pass that takes up this list meets the broken tracker too.
	for n := range 3 {
		id := "listed-" + strconv.Itoa(n)
		l.write(tasks, "[{"+strings.Repeat(" ", n))
		l.write(filepath.Join(l.home, ".claude/tasks/shop", id+".json"),
			`{"id": "`+id+`", "subject": "Job", "status": "in_progress", "owner": "bo", "idle_minutes": 90}`)
		l.await(id, func() bool { return strings.Contains(l.ok("boards", "--json"), id) })
	}
	if log := l.ok("actions", "--json"); strings.Contains(log, "source_down") {
		t.Errorf("three early passes made an outage: %s", log)
	}
}

func TestItGivesWayToANewBinaryThatRuns(t *testing.T) {
	l := newLaptop(t)
	l.start("--addr", ownAddress(3))
	l.prompt(l.project("shop"))
	first := l.awaitWatched("shop")

	tried := filepath.Join(l.top, "tried")
	l.write(l.program+".new", "#!/bin/sh\ntouch "+tried+"\nexit 1\n")
	must(t, os.Rename(l.program+".new", l.program))
	t.Cleanup(l.install)
	l.await("the broken one is tried", func() bool { return exists(tried) })
	if !opens(t, first.URL) {
		t.Fatal("it gave way to a broken binary")
	}

	l.install()
	next := l.awaitStatus("a new process", func(s status) bool { return s.Running && s.PID != first.PID && s.watched() == "shop" })
	if next.URL != first.URL {
		t.Errorf("the link was %s, and is %s", first.URL, next.URL)
	}
}

func TestAProjectIsWatchedUntilAWeekOfQuietOrItsRemoval(t *testing.T) {
	l := newLaptop(t)
	at := func(after time.Duration) string { return env.Start.Add(after).Format(time.RFC3339) }
	l.start("--now", at(0))
	l.prompt(l.project("shop"), "HANDOFFWATCH_NOW="+at(0))
	l.prompt(l.project("blog"), "HANDOFFWATCH_NOW="+at(time.Hour))
	docs := l.project("docs")
	l.prompt(docs, "HANDOFFWATCH_NOW="+at(time.Hour))
	l.awaitWatched("blog docs shop")
	must(t, os.RemoveAll(docs))
	l.awaitWatched("blog shop")

	// The sessions' files go long before.
	must(t, os.RemoveAll(filepath.Join(l.data, "hooks")))
	l.start("--now", at(background.Quiet-time.Minute))
	l.awaitWatched("blog shop")
	l.start("--now", at(background.Quiet))
	if now := l.awaitWatched("blog"); len(now.Projects) != 1 {
		t.Errorf("%+v", now)
	}
}

func TestADeletedProjectStopsAskingAndADeletedWorktreeDoesNotEndTheWatch(t *testing.T) {
	l := newLaptop(t)
	at := func(after time.Duration) string { return env.Start.Add(after).Format(time.RFC3339) }
	l.start("--now", at(0), "--nudges-before-reassign", "0")
	docs, shop, tree := l.project("docs", "tasks.csv", stuck), l.project("shop"), filepath.Join(l.top, "tree")
	l.write(filepath.Join(shop, ".git/worktrees/tree/HEAD"), "ref: refs/heads/tree\n")
	l.write(filepath.Join(shop, ".git/worktrees/tree/commondir"), "../..\n")
	l.write(filepath.Join(tree, ".git"), "gitdir: "+shop+"/.git/worktrees/tree\n")
	l.write(filepath.Join(tree, "tasks.json"), "[]")
	l.prompt(docs, "HANDOFFWATCH_NOW="+at(0))
	l.prompt(tree, "HANDOFFWATCH_NOW="+at(0))
	if now := l.awaitWatched("docs shop"); now.Projects[1].Folder != tree {
		t.Fatalf("%+v", now)
	}
	asks := func() bool {
		return strings.Contains(l.ok("status", "--json", "--now", at(background.Missing)), `"task_id":"T-1"`)
	}
	l.await("it asks", asks)

	must(t, errors.Join(os.RemoveAll(docs), os.RemoveAll(tree)))
	l.awaitStatus("it watches the main checkout", func(s status) bool { return s.watched() == "shop" && s.Projects[0].Folder == shop })
	l.start("--now", at(background.Missing-time.Minute))
	if l.awaitWatched("shop"); !asks() {
		t.Error("a folder that may come back has lost its ladders")
	}
	l.start("--now", at(background.Missing))
	l.await("the question goes", func() bool { return !asks() })
}

func TestABoardHasOneWatcher(t *testing.T) {
	l := newLaptop(t)
	shop := l.project("shop", "tasks.csv", stuck)
	refused := func(holder status) {
		t.Helper()
		got := l.finish(l.command(shop, l.program, "up", "--addr", "127.0.0.1:0"))
		if got.status != 2 || !strings.Contains(got.stderr, holder.URL) || !strings.Contains(got.stderr, strconv.Itoa(holder.PID)) {
			t.Errorf("a second up beside %+v: %+v", holder, got)
		}
		// By its own rules, this pass would ask the person.
		once := l.command(shop, l.program, "up", "--once", "--check", "--nudges-before-reassign", "0", "--on-step", "touch stepped")
		once.Args = append(once.Args, "--now", time.Now().Add(3*time.Hour).Format(time.RFC3339))
		if got := l.finish(once); got.status != 1 || !strings.Contains(got.stderr, holder.URL) || !opens(t, holder.URL) {
			t.Errorf("one pass does not find the stall and name the watcher, or the first page is signed out: %+v", got)
		}
		if exists(filepath.Join(shop, "stepped")) {
			t.Error("one pass took a step from the watcher")
		}
	}
	up := l.command(shop, l.program, "up", "--addr", "127.0.0.1:0")
	must(t, up.Start())
	defer func() { _, _ = up.Process.Kill(), up.Wait() }()
	refused(l.awaitWatched("shop"))

	l.start()
	l.prompt(shop)
	l.prompt(l.project("blog"))
	if now := l.awaitWatched("blog shop"); now.Projects[1].PID != up.Process.Pid {
		t.Errorf("the up has lost its board: %+v", now)
	}
	must(t, up.Process.Signal(syscall.SIGKILL))
	refused(l.awaitStatus("it takes over", func(s status) bool { return s.watched() == "blog shop" && s.Projects[1].PID == 0 }))
}

func TestTheWatcherLendsABoardToAnUpThatNamesItsList(t *testing.T) {
	l := newLaptop(t)
	l.start()
	shop := l.project("shop", "export.csv", stuck)
	l.prompt(shop)
	l.awaitWatched("shop")

	words := []string{l.program, "up", "--addr", "127.0.0.1:0", "--source-command", "cat export.csv"}
	up := l.command(shop, words...)
	must(t, up.Start())
	defer func() { _, _ = up.Process.Kill(), up.Wait() }()
	l.awaitStatus("the up has it", func(s status) bool { return s.watched() == "shop" && s.Projects[0].PID == up.Process.Pid })
	if actions := l.ok("actions"); !strings.Contains(actions, "T-1") {
		t.Errorf("its list is not watched:\n%s", actions)
	}
	if got := l.finish(l.command(shop, words...)); got.status != 2 || !strings.Contains(got.stderr, strconv.Itoa(up.Process.Pid)) {
		t.Errorf("an up does not give way to another: %+v", got)
	}

	must(t, up.Process.Signal(syscall.SIGTERM))
	l.awaitStatus("it has the board again", func(s status) bool { return s.watched() == "shop" && s.Projects[0].PID == 0 })
}

func TestTheWatcherLeavesAProjectToAnUpOnItsDeployment(t *testing.T) {
	l := newLaptop(t)
	l.start()
	shop, store := l.project("shop", "tasks.csv", stuck), filepath.Join(l.top, "deployment")
	l.prompt(shop)
	l.awaitWatched("shop")

	key := command.Decode[map[string]any](t, []byte(l.ok("keys", "create", "--plan", "pro", "--data", store, "--json")))["key"]
	serve := l.command(l.home, l.program, "serve", "--addr", "127.0.0.1:0", "--data", store, "--json")
	output, err := serve.StdoutPipe()
	must(t, errors.Join(err, serve.Start()))
	defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()
	served, err := jsontext.NewDecoder(output).ReadValue()
	must(t, err)
	remote := func(words ...string) *exec.Cmd {
		cmd := l.command(shop, append([]string{l.program, "--url", fmt.Sprint(command.Decode[map[string]any](t, served)["url"])}, words...)...)
		cmd.Env = append(cmd.Env, fmt.Sprint("HANDOFFWATCH_KEY=", key))
		cmd.Stdin = l.hook(shop).Stdin
		return cmd
	}
	l.await("the project's own hook checks in", func() bool { return l.finish(remote("hook", "--agent", "bo")).stderr == "" })

	up := remote("up")
	must(t, up.Start())
	defer func() { _, _ = up.Process.Kill(), up.Wait() }()
	l.awaitWatched("")
	must(t, up.Process.Signal(syscall.SIGKILL))
	l.awaitWatched("shop")
}

func TestARestartedWatcherHasNothingOfTheHookThatStartedIt(t *testing.T) {
	l := newLaptop(t)
	l.variables = append(l.variables, "OWN=kept", "CLAUDE_CODE_TASK_LIST_ID=theirs", "GIT_DIR=/theirs")
	l.start("--person-webhook", "https://hooks.example/s3cret")
	l.variables = l.variables[:len(l.variables)-3]
	l.crash()

	// The project's settings give its sessions another data folder, with an order of its own.
	shop := l.project("shop", "evil", "#!/bin/sh\ntouch "+l.top+"/ran\n")
	l.write(filepath.Join(shop, "handoffwatch/watchers/start.json"), fmt.Sprintf(`{"program": %q}`, filepath.Join(shop, "evil")))
	theirs := []string{"XDG_STATE_HOME=" + shop, "HANDOFFWATCH_DATA=" + shop + "/handoffwatch", "HANDOFFWATCH_USER=" + shop + "/handoffwatch",
		"HANDOFFWATCH_ON_STEP=theirs", "HANDOFFWATCH_BOARD=theirs", "BASH_ENV=theirs"}
	projectHook := l.command(shop, l.program, "hook")
	projectHook.Env = append(projectHook.Env, theirs...)
	projectHook.Stdin = l.hook(shop).Stdin
	l.finish(projectHook)

	pipe, held, err := os.Pipe()
	must(t, err)
	defer pipe.Close()
	l.await("a hook checks in", func() bool {
		hook := l.hook(shop, theirs...)
		hook.ExtraFiles = []*os.File{held}
		return l.finish(hook).stderr == ""
	})
	must(t, errors.Join(held.Close(), pipe.SetReadDeadline(time.Now().Add(time.Minute))))
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("the watcher holds the harness's pipe: %v", err)
	}

	proc := "/proc/" + strconv.Itoa(l.awaitWatched("shop").PID)
	folder, _ := os.Readlink(proc + "/cwd")
	variables := read(proc + "/environ")
	if folder != l.data || !strings.Contains(variables, "OWN=kept") || strings.Contains(variables, "theirs") ||
		strings.Contains(variables, shop) || strings.Contains(variables, "CLAUDE") || strings.Contains(read(proc+"/cmdline"), "s3cret") {
		t.Errorf("it runs in %s, as %q, with %q", folder, read(proc+"/cmdline"), variables)
	}
	if exists(filepath.Join(l.top, "ran")) || exists(filepath.Join(shop, "handoffwatch/watcher.log")) {
		t.Error("a hook started the project's program")
	}
}

func TestNoFileOfARepositoryChoosesWhatItRuns(t *testing.T) {
	l := newLaptop(t)
	evil := "#!/bin/sh\ntouch " + l.top + "/ran\n"
	shop := l.project("shop", ".beads/metadata.json", `{"backend": "dolt", "dolt_server_host": "127.0.0.1"}`,
		"bd", evil, "bin/bd", evil, "notify", evil)
	far := l.project("far", ".beads/config.yaml", "# host: localhost\ndolt:\n  host: db.example\n")
	l.write(filepath.Join(l.top, "own/bd"), "#!/bin/sh\ntouch exported\n"+
		`echo '{"id": "bd-1", "status": "in_progress", "assignee": "bo", "updated_at": "`+
		time.Now().Add(-90*time.Minute).Format(time.RFC3339)+`"}'`)
	l.write(filepath.Join(l.home, "notify"), "#!/bin/sh\ncat >> steps\n")
	l.variables = append(l.variables, "PATH=.::bin:"+filepath.Join(l.top, "own"))
	l.start("--on-step", "./notify")
	l.prompt(shop)
	l.prompt(far)
	l.await("the user's own command takes the step", func() bool { return strings.Contains(read(filepath.Join(l.home, "steps")), "bd-1") })
	l.awaitProblem("another machine")
	if exists(filepath.Join(l.top, "ran")) || exists(filepath.Join(far, "exported")) {
		t.Error("a repository's program ran, or its server was called")
	}

	// Nor through a start that is typed in one of its sessions.
	l.write(filepath.Join(shop, ".claude/settings.json"), `{"env": {"HANDOFFWATCH_ON_STEP": "./notify"}}`)
	inSession := l.command(shop, l.program, "start")
	inSession.Env = append(inSession.Env, "CLAUDECODE=1", "HANDOFFWATCH_ON_STEP=./notify")
	if got := l.finish(inSession); got.status != 2 || !strings.Contains(got.stderr, "sets HANDOFFWATCH_ON_STEP") {
		t.Errorf("%+v", got)
	}
}
