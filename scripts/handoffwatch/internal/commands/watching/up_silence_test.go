package watching_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (up *running) health(t *testing.T) int {
	t.Helper()
	reply, err := http.Get(up.url + "/healthz")
	must(t, err)
	reply.Body.Close()
	return reply.StatusCode
}

// inStore runs SQL on a store's file, as another program would.
func inStore(path, statement string) error {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}

func TestThePersonHearsOnceOfEachOutageOfTheStore(t *testing.T) {
	for name, outage := range map[string]struct {
		begin, end func(path string) error
		cause      string
	}{
		"deleted": {
			func(path string) error { return os.Rename(path, path+".away") },
			func(path string) error { return os.Rename(path+".away", path) },
			"deleted or replaced",
		},
		"damaged": {
			func(path string) error { return inStore(path, "ALTER TABLE items RENAME TO lost") },
			func(path string) error { return inStore(path, "ALTER TABLE lost RENAME TO items") },
			"no such table",
		},
		"taking no writes": {
			func(path string) error {
				return inStore(path, "CREATE TRIGGER no_room BEFORE INSERT ON items BEGIN SELECT RAISE(FAIL, 'no room'); END")
			},
			func(path string) error { return inStore(path, "DROP TRIGGER no_room") },
			"no room",
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The board is quiet, so no pass has anything of its own to write.
			sh, project, person := shell.New(t), newProject(t, "tasks.json", "[]"), shell.NewReceiver(t, http.StatusOK)
			path := filepath.Join(sh.Env["HANDOFFWATCH_DATA"], sqlite.FileName)
			up := startUp(sh, project, "--allow-local-urls", "--person-webhook", person.URL, "--on-step", "cat >> steps")
			up.pass(1)
			for count := 1; count <= 2; count++ {
				must(t, outage.begin(path))
				up.pass(6)
				steps := contentOf(project, "steps")
				if person.Received() != count || strings.Count(steps, `"why":"watch_down"`) != count || up.health(t) != 503 {
					t.Fatalf("in outage %d: %d posts, health %d, and the command got:\n%s", count, person.Received(), up.health(t), steps)
				}
				shell.MustContain(t, steps, "Board shop is not being watched", outage.cause)
				must(t, outage.end(path))
				up.pass(2)
				if got := up.health(t); got != 200 {
					t.Fatalf("health is %d after the outage", got)
				}
			}
		})
	}
}

func TestThePersonHearsWhenADeploymentOrItsListFails(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(gateway.Close)
	project, person := newProject(t, "list", "[]"), shell.NewReceiver(t, http.StatusOK)
	sh := &shell.Shell{T: t, Env: map[string]string{"HOME": t.TempDir(), "HANDOFFWATCH_URL": gateway.URL}}
	up := startQuietUp(sh, project, "--board", "far", "--source-command", "cat list", "--allow-local-urls", "--person-webhook", person.URL)
	up.pass(6)
	up.stop()
	must(t, os.Remove(filepath.Join(project, "list")))
	up = startQuietUp(sh, project, "--board", "far", "--source-command", "cat list", "--allow-local-urls", "--person-webhook", person.URL)
	up.pass(6)
	up.stop()
	if person.Received() != 2 {
		t.Fatalf("the person got %q", person.Posts)
	}
	shell.MustContain(t, person.Posts[0], `"why":"watch_down"`, "HTTP 502")
	shell.MustContain(t, person.Posts[1], `"why":"source_down"`, "exit status 1")
}

// beads has this many tasks of one status, which have all been quiet for long.
func beads(count int, status string) string {
	const row = `{"id": "bd-%d", "title": "Job", "status": %q, "assignee": "ada", "updated_at": "2047-03-04T07:25:00Z"}` + "\n"
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, row, i, status)
	}
	return rows.String()
}

func TestPassesGoOnBesideASlowStepCommand(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", beads(12, "in_progress"))
	up := startUp(sh, project, "--on-step", "cat >> steps; until [ -e go ]; do sleep 0.05; done")
	up.pass(1)
	writeFile(t, filepath.Join(project, ".beads/issues.jsonl"), beads(12, "closed"))
	up.pass(1)
	shell.MustContain(t, sh.OK("", "boards", "--json"), `"done":12`)
	writeFile(t, filepath.Join(project, "go"), "")
	for strings.Contains(sh.OK("", "actions", "--json"), `"retrying"`) {
		up.pass(1)
	}
	actions, steps := sh.OK("", "actions", "--json"), contentOf(project, "steps")
	if strings.Count(steps, "\n") != 1 || strings.Count(actions, `"delivered"`) != 1 || strings.Count(actions, `"dropped"`) != 11 {
		t.Errorf("the command got:\n%s\nand the log says:\n%s", steps, actions)
	}
}

func TestOneLongRunTakesNoStepForATaskThatWasFinishedMeanwhile(t *testing.T) {
	sh, project := shell.New(t), newProject(t, ".beads/issues.jsonl", beads(3, "in_progress"))
	writeFile(t, filepath.Join(project, "later"), beads(3, "closed"))
	got := sh.OK("", "up", project, "--once", "--json", "--on-step", "cat >> steps; cp later .beads/issues.jsonl; sleep 1")
	if steps := contentOf(project, "steps"); strings.Count(steps, "\n") != 1 || strings.Count(got, `"delivery":"dropped"`) != 2 {
		t.Errorf("the command got:\n%s\nand the result is:\n%s", steps, got)
	}
}

func TestARunOnANewStoreSaysThatItRemembersNothing(t *testing.T) {
	project := newProject(t, ".beads/issues.jsonl", stuckBead)
	for _, words := range [][]string{{"up", project, "--once"}, {"watch", project + "/.beads/issues.jsonl"}} {
		sh := shell.New(t)
		sh.Env["CI"] = "true"
		shell.MustContain(t, sh.Run("", words...).Stderr, "remembers nothing")
		shell.MustLack(t, sh.Run("", words...).Stderr, "remembers nothing")
	}
}

func TestTheRecipeForNoMemoryReachesThePerson(t *testing.T) {
	sh, project, person := shell.New(t), newProject(t, ".beads/issues.jsonl", stuckBead), shell.NewReceiver(t, http.StatusOK)
	got := sh.Run("", "up", project, "--once", "--check", "--nudges-before-reassign", "0",
		"--person-webhook", person.URL, "--allow-local-urls")
	if got.Status != 1 || person.Received() != 1 {
		t.Fatalf("%+v, and the person got %q", got, person.Posts)
	}
	shell.MustContain(t, person.Posts[0], "ask_person", "bd-1")
}

func TestADryRunMakesNoStore(t *testing.T) {
	sh, project := shell.New(t), newProject(t, "tasks.json", shell.StuckBoard)
	data := filepath.Join(t.TempDir(), "data")
	sh.Env["HANDOFFWATCH_DATA"] = data
	shell.MustContain(t, sh.OK("", "up", project, "--once", "--dry-run"), "T-1")
	shell.MustContain(t, sh.OK("", "up", project, "--explain", "T-1"), "T-1")
	shell.MustContain(t, sh.OK("", "watch", project+"/tasks.json", "--dry-run"), "T-1")
	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch", "--explain", "T-1"), "T-1")
	shell.MustContain(t, sh.OK(`{"dry_run": true, "tasks": `+shell.StuckBoard+`}`, "call", "watch", "-"), "T-1")
	shell.MustContain(t, sh.Fails("", "watch-source", "--dry-run"), "no source")
	up := startUp(sh, project, "--dry-run")
	up.pass(1)
	up.stop()
	if _, err := os.Stat(data); err == nil {
		t.Error("the data folder was made")
	}
}

func TestUnderUpAnOfferGoesToTheBackup(t *testing.T) {
	project := newProject(t, "tasks.json", shell.StuckBoard)
	for _, c := range []struct {
		agent, via string
		toBackup   bool
	}{{"cy", "", true}, {"cy", "caller", false}, {"someone-else", "", false}} {
		sh, route := shell.New(t), shell.NewReceiver(t, http.StatusOK)
		sh.Env["HANDOFFWATCH_OFFER_VIA"] = c.via
		got := sh.OK("", "up", project, "--once", "--json", "--nudges-before-reassign", "0", "--backup-agent", "cy",
			"--allow-local-urls", "--webhooks", c.agent+"="+route.URL)
		posted := strings.Join(route.Posts, "")
		if strings.Contains(posted, "add_task") != c.toBackup || strings.Contains(got, "add_task") == c.toBackup {
			t.Errorf("%+v: the route got %s\nand the caller %s", c, posted, got)
		}
	}
}

func TestNothingIsLostWhereTheOutputIsThrownAway(t *testing.T) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	must(t, err)
	defer null.Close()
	run := func(sh *shell.Shell, flags ...string) string {
		var stderr strings.Builder
		words := append([]string{"watch", "-", "--nudges-before-reassign", "0", "--backup-agent", "cy", "--allow-local-urls"}, flags...)
		if status := sh.Start(t.Context(), frame.Process{
			Args: words, Stdin: strings.NewReader(shell.StuckBoard), Stdout: null, Stderr: &stderr,
		}); status != 0 {
			t.Fatal(status, stderr.String())
		}
		return stderr.String()
	}
	route := shell.NewReceiver(t, http.StatusOK)
	if mailed := run(shell.New(t), "--webhooks", "*="+route.URL); mailed != "" {
		t.Errorf("cron mailed: %s", mailed)
	}
	shell.MustContain(t, strings.Join(route.Posts, ""), "add_task")
	sh := shell.New(t)
	shell.MustContain(t, run(sh), "Pass these on", "add_task")
	if mailed := run(sh.At(10)); mailed != "" {
		t.Errorf("cron mailed again: %s", mailed)
	}
}

func TestATrackerThatGoesBetweenRunsIsNoEmptyProject(t *testing.T) {
	for status, missed := range map[string]bool{"in_progress": true, "done": false} {
		sh, project := shell.New(t), newProject(t, "tasks.json", `[{"id": "A", "status": "`+status+`", "assignee": "ada"}]`)
		sh.OK("", "up", project, "--once", "--json")
		if err := os.Remove(filepath.Join(project, "tasks.json")); err != nil {
			t.Fatal(err)
		}
		if missed {
			shell.MustContain(t, sh.Fails("", "up", project, "--once", "--json"), "tasks.json is gone", "forget")
			shell.MustContain(t, sh.Fails("", "up", project, "--once", "--json"), "tasks.json is gone")
			sh.OK("", "forget", "shop")
		}
		for range 2 {
			if got := sh.Run("", "up", project, "--once", "--json"); got.Status != 0 {
				t.Errorf("%s: %+v", status, got)
			}
		}
	}
}
