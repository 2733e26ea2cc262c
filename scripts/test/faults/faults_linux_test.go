package faults

import (
	"flag"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/command"
)

var rounds = flag.Int("rounds", 0, "how many times each test causes its fault, up to 1,500 (default: a few)")

func roundsOr(few int) int {
	if *rounds > 0 {
		return min(*rounds, 1500) // More would take the clock into the next day's quota.
	}
	return few
}

func TestServeIsKilledUnderLoad(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { killAgainAndAgain(t, newTrial(t, command.OnSQLite(t.TempDir())), roundsOr(10)) })
	t.Run("dynamodb", func(t *testing.T) {
		_, table := env.DynamoDBTable(t)
		killAgainAndAgain(t, newTrial(t, command.OnDynamoDB(env.DynamoDBURL(t), table)), roundsOr(4))
	})
}

func killAgainAndAgain(t *testing.T, trial *trial, rounds int) {
	for round := range rounds {
		load := trial.nextRound()
		// A sweep retries what earlier deaths left undelivered, and dies with the server.
		killSweep := command.Start(t, trial.setup.Command(t, "sweep"))
		load.await("answers", func(c counts) bool { return c.answered > 0 })
		if round%2 == 0 {
			// The worst moment: a webhook has arrived, and its sender will never know.
			trial.receiver.OnNext(func() { killSweep(); load.server.Kill() })
			load.await("death", func(c counts) bool { return c.cutOff > 0 })
		} else {
			enough := 1 + rand.N(30)
			load.await("answers", func(c counts) bool { return c.answered >= enough })
		}
		load.kill()
		killSweep()
	}
	if found := trial.audit(); found.repeats == 0 {
		t.Error("no webhook came twice, so no kill fell between one and its record")
	}
}

func TestTheDiskFillsUnderLoad(t *testing.T) {
	dir := t.TempDir()
	trial := newTrial(t, command.OnSQLite(dir))
	for round := range roundsOr(6) {
		load := trial.nextRound()
		load.await("answers", func(c counts) bool { return c.answered > 0 })
		journal, err := os.Stat(filepath.Join(dir, "handoffwatch.db-wal"))
		if err != nil {
			t.Fatal(err)
		}
		// The limit is at any byte, so the write that meets it is torn.
		limitFiles(t, load.server.PID, min(uint64(journal.Size()), 2<<20)+rand.N[uint64](300<<10))
		load.await("refusals", func(c counts) bool { return c.refused >= 10 })
		trial.quotaUsed(load.server) // What only reads goes on working.
		// Every third server dies with its disk still full. The others must recover by themselves.
		if round%3 != 2 {
			limitFiles(t, load.server.PID, unix.RLIM_INFINITY)
			load.awaitRecovery()
		}
		load.kill()
	}
	trial.audit()
}

func limitFiles(t *testing.T, pid int, bytes uint64) {
	t.Helper()
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit)
	limit.Cur = min(bytes, limit.Max)
	if err == nil {
		err = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheCommandOnAFullDiskSaysSoAndLosesNothing(t *testing.T) {
	setup := command.OnSQLite(t.TempDir())
	watch := func(id string, full bool) (string, error) {
		process := setup.Command(t, "watch", "-")
		if full {
			process.Path, process.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 0 && exec "$@"`, "sh"}, process.Args...)
		}
		process.Stdin = strings.NewReader(`[{"id": "` + id + `", "assignee": "ada", "idle_minutes": 90}]`)
		output, err := process.CombinedOutput()
		return string(output), err
	}
	for _, step := range []struct {
		id   string
		full bool
		want string
	}{
		{"A", true, "store"}, {"A", false, `"nudge"`}, {"B", true, "store"}, {"A", false, `"cooldown"`}, {"B", false, `"nudge"`},
	} {
		if output, err := watch(step.id, step.full); (err != nil) != step.full || !strings.Contains(output, step.want) {
			t.Fatalf("%+v: %v\n%s", step, err, output)
		}
	}
}

func TestDynamoDBStopsAndStartsUnderLoad(t *testing.T) {
	env.DynamoDBURL(t) // It skips the test where DynamoDB Local cannot run.
	options := env.DynamoDBOptions{Dir: t.TempDir()}
	var database *env.DynamoDBLocal
	start := func() {
		var err error
		if database, err = env.StartDynamoDB(t.Context(), options); err != nil {
			t.Fatal(err)
		}
	}
	stop := func() {
		if running := database; running != nil {
			database = nil
			if running.Stop() != nil {
				t.Error("DynamoDB Local did not stop cleanly")
			}
		}
	}
	start()
	defer stop()
	address, err := url.Parse(database.URL)
	if err == nil {
		options.Port, err = strconv.Atoi(address.Port())
	}
	if err != nil {
		t.Fatal(err)
	}
	setup := command.OnDynamoDB(database.URL, "faults")
	setup.Run(t, "table", "create")
	trial := newTrial(t, setup)
	for range roundsOr(1) {
		load, enough := trial.nextRound(), 5+rand.N(20)
		load.await("answers", func(c counts) bool { return c.answered >= enough })
		stop()
		before := load.counts().refused
		load.await("refusals", func(c counts) bool { return c.refused >= before+callers })
		start()
		load.awaitRecovery()
		load.kill()
	}
	trial.audit()
}
