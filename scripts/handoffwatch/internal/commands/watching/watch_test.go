package watching_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"handoffwatch/core/args"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func TestWatchShowsEachRungAndWhatToPassOn(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HANDOFFWATCH_BACKUP_AGENT"] = "cy"
	watchAt := func(minute int) string { return shell.Squeezed(sh.At(minute).OK(shell.StuckBoard, "watch")) }

	shell.MustContain(t, watchAt(0), "1 stalled, 1 waiting", "T-1 Fix login ada stalled silent 1h 35m nudge 1 in 1h",
		"T-2 (on T-1)", "To ada:")
	held := watchAt(10)
	shell.MustContain(t, held, "1h 45m cooling down in 50m")
	shell.MustLack(t, held, "To ada:")
	shell.MustContain(t, watchAt(60), "nudge 2")
	shell.MustContain(t, watchAt(120), "offer to cy", "To cy: cy: please take over", "To ada:", `add_task {"title":"Fix login [hw:`)
	shell.MustContain(t, watchAt(130), "unless you have already", "add_task")
	shell.MustContain(t, watchAt(180), "ask you: not picked up", "To you:")
}

func TestCheckExitsOneOnlyOnFindings(t *testing.T) {
	sh := shell.New(t)
	for want, flags := range [][]string{{"--stall-minutes", "120"}, {"--json"}, {"--stall-minutes", "soon"}} {
		if got := sh.Run(shell.StuckBoard, append([]string{"watch", "--check"}, flags...)...); got.Status != want {
			t.Errorf("%v: %+v, want status %d", flags, got, want)
		}
	}
}

func TestExplainAndDryRunStoreNothing(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, shell.Squeezed(sh.OK(shell.StuckBoard, "watch", "--explain", "T-2")), "is waiting", "Waits on T-1", "Next")
	dry := sh.OK(shell.StuckBoard, "watch", "--dry-run")
	shell.MustContain(t, dry, "would nudge", "nothing was sent")
	shell.MustLack(t, dry, "Pass these on")
	shell.MustContain(t, sh.OK("", "actions"), "No steps")
	shell.MustContain(t, sh.Fails(shell.StuckBoard, "watch", "--explain", "T-9"), "--explain:", "T-9")
}

func TestWatchSendsDueRetriesFirstAndWarnsOfWhatDidNotArrive(t *testing.T) {
	sh, box := shell.New(t), shell.NewReceiver(t, http.StatusServiceUnavailable)
	sh.Env["HANDOFFWATCH_WEBHOOKS"], sh.Env["HANDOFFWATCH_ALLOW_LOCAL_URLS"] = "ada="+box.URL, "yes"

	first := sh.Run(shell.StuckBoard, "watch", "--json")
	if shell.Decode[watch.Result](t, first.Stdout).Findings[0].Delivery != "retrying" || first.Status != 0 {
		t.Fatalf("%+v", first)
	}
	shell.MustContain(t, first.Stderr, "not delivered", "T-1", "503")
	second := sh.At(2).Run(shell.StuckBoard, "watch")
	shell.MustContain(t, second.Stderr, "not delivered after 2 attempts")
	shell.MustLack(t, fmt.Sprint(first, second), "s3cret")

	box.Answer(http.StatusOK)
	sh.At(10).OK(shell.StuckBoard, "watch", "--dry-run")
	sh.OK(shell.StuckBoard, "watch", "--explain", "T-1")
	sh.Fails(shell.StuckBoard, "watch", "--dry-run=perhaps")
	if box.Received() != 2 {
		t.Fatalf("a dry run sent something: %d posts", box.Received())
	}
	third := sh.Run(shell.StuckBoard, "watch")
	if box.Received() != 3 || third.Stderr != "" {
		t.Errorf("%d posts: %+v", box.Received(), third)
	}
	shell.MustContain(t, third.Stdout, "Delivered 1 webhook")
}

func TestAStepThatFailedIsLeftToTheReader(t *testing.T) {
	got := shell.New(t).Run(shell.StuckBoard, "watch", "--allow-local-urls", "--webhook", "*="+shell.NewReceiver(t, http.StatusGone).URL)
	shell.MustContain(t, got.Stdout, "not delivered", "To ada:")
	shell.MustContain(t, got.Stderr, "failed", "T-1")
}

func TestWatchReadsFilesAsTheyAreSaved(t *testing.T) {
	sh := shell.New(t)
	folder := t.TempDir()
	task, old := filepath.Join(folder, "1.json"), env.Start.Add(-90*time.Minute)
	for _, err := range []error{
		os.WriteFile(task, []byte(`{"id": "T-1", "subject": "Job", "status": "in_progress", "owner": "zoë", "blockedBy": []}`), 0o600),
		os.Chtimes(task, old, old),
		os.WriteFile(filepath.Join(folder, ".lock"), nil, 0o600),
		os.Mkdir(filepath.Join(folder, "archive"), 0o700),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{
		folder,
		sh.File("shell.UTF16.json", shell.UTF16(`[{"id":"T-1","status":"doing","assignee":"zoë","idle_minutes":90}]`)),
		sh.File("excel.csv", "\"id\";status;assignee;idle minutes\r\nT-1;doing;zo\xeb;90\r\n"),
		sh.File("lines.jsonl", `{"id":"T-1","status":"doing","assignee":"zoë","idle_minutes":90}`+"\n"+`{"id":"T-2"}`),
	} {
		shell.MustContain(t, shell.Squeezed(sh.OK("", "watch", path, "--dry-run")), "zoë stalled silent 1h 30m")
	}
}

func TestABoardThatCannotBeReadIsNamed(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.Fails("", "watch", "no-such.json"), "no-such.json", "no such file")
	shell.MustContain(t, sh.Fails("", "watch", sh.File("empty.json", "")), "empty.json: is empty")
	shell.MustContain(t, sh.Fails("", "watch", sh.File("book.xlsx", "PK\x03\x04")), "book.xlsx: is a workbook")
	shell.MustContain(t, sh.Fails(shell.StuckBoard[:50], "watch"), "standard input:", "cut off")
	shell.MustLack(t, sh.Fails("", "watch", "https://example.com/s3cret"), "s3cret")
}

// endless never runs out.
type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestALargeBoardIsReadAndAnEndlessOneIsRefused(t *testing.T) {
	sh := shell.New(t)
	fill := func(before, filler, after string) string {
		return before + strings.Repeat(filler, (args.MaxBytes-len(before)-len(after))/len(filler)) + after
	}
	for _, full := range []string{
		fill(`[{"id":"T-1","notes":"`, "x", `"}]`),
		fill(`{"id":"T-1"}`+"\n"+`{"id":"T-2","notes":"`, `\"`, `"}`),
		fill("id,status,notes\nT-1,open,\"", `""`, `"`),
	} {
		if got := sh.Run(full, "watch", "--board", "big", "--json"); got.Status != 0 {
			t.Errorf("%.20q of %d bytes: %+v", full, len(full), got)
		}
	}
	var stderr strings.Builder
	sh.Start(t.Context(), frame.Process{Args: []string{"watch"}, Stdin: endless{}, Stdout: io.Discard, Stderr: &stderr})
	shell.MustContain(t, stderr.String(), "64 MiB")
}

func TestABoardCannotDriveTheTerminal(t *testing.T) {
	const evil = `\u001b[2J\u009b\u202e\r`
	board := fmt.Sprintf(`[{"id": "a%[1]s", "title": "t%[1]s", "assignee": "n%[1]s", "status": "blocked"},
		{"id": "b", "status": "s%[1]s"}]`, evil)
	sh := shell.New(t)
	for _, words := range [][]string{
		{"watch", "--backup-agent", "c\x1b", "--nudges-before-reassign", "0", "--board", "b\u202e"}, {"watch"}, {"watch", "--json"},
		{"watch", "--explain", "a\x1b[2J\u009b\u202e"}, {"watch", "x\x1b\u202e"}, {"watch", "--\x1b\u202e"},
		{"actions"}, {"boards"}, {"report"}, {"call", "actions", sh.File("none", "{}")}, {"accounts", "export", "local"},
	} {
		got := sh.Run(board, words...)
		if shown := got.Stdout + got.Stderr; shown == "" || strings.ContainsAny(shown, "\x1b\u009b\u202e\r") {
			t.Errorf("%q printed %q", words, shown)
		}
	}
}

func TestWatchFitsTheScreen(t *testing.T) {
	board := `[{"id": "PROJ-10234", "title": "ログイン画面の不具合を直してからリリースノートを書く",
		"assignee": "team/frontend-agent", "status": "blocked", "idle_minutes": 4000}]`
	for _, width := range []int{40, 60, 80, 120} {
		sh := shell.New(t)
		sh.Env["COLUMNS"] = fmt.Sprint(width)
		shown := sh.OK(board, "watch") + sh.OK("", "actions") + sh.OK("", "boards") + sh.OK("", "report")
		if text.LongestLineLen(shown) > width {
			t.Errorf("wider than %d:\n%s", width, shown)
		}
	}
}
