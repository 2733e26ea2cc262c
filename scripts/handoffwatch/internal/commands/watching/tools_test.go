package watching_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func TestHistoryIsReadable(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.OK("", "boards"), "No boards")
	sh.OK(shell.StuckBoard, "watch", "--board", "ops")
	sh.At(60).OK(shell.StuckBoard, "watch", "--board", "ops")

	shell.MustContain(t, shell.Squeezed(sh.OK("", "boards")), "ops: 1 stalled, 1 waiting", "T-1 Fix login ada")
	report := shell.Decode[history.Report](t, sh.OK("", "report", "--json"))
	shell.MustContain(t, shell.Squeezed(sh.OK("", "report")), shell.Squeezed(report.Text), "HELD STALLED", "ada 1 1 0 0 2 0 0 0")
	shell.MustContain(t, sh.OK("", "usage"), "pro", "not metered")
	shell.MustContain(t, sh.OK("", "actions", "other"), "No steps")

	page := shell.Squeezed(sh.OK("", "actions", "ops", "--limit", "1"))
	shell.MustContain(t, page, "2047-03-04 10:00 ops T-1 Fix login nudge 2 to ada by caller")
	_, cursor, _ := strings.Cut(page, "--cursor ")
	shell.MustContain(t, sh.OK("", "actions", "ops", "--cursor", cursor), "nudge 1 to ada")
}

func TestTheReportShowsThatProEndedAndWhatTheGatesStopped(t *testing.T) {
	service := app.New(app.Config{Items: env.SQLite(t), Clock: func() time.Time { return env.Start }})
	server := httptest.NewServer(service.Handler())
	defer server.Close()
	key, err := service.Accounts.CreateKey(t.Context(), env.Start, accounts.KeyRequest{Account: "team", Plan: tool.Pro})
	if err != nil {
		t.Fatal(err)
	}
	sh := &shell.Shell{T: t, Env: map[string]string{"HANDOFFWATCH_URL": server.URL, "HANDOFFWATCH_KEY": key.Key}}
	sh.OK(shell.StuckBoard, "watch", "--nudges-before-reassign", "0")
	sh.Run(`{"handoff_id": "lead-7", "target": "crm", "artifact": 1, "required_facts": ["slot"], "facts": []}`, "call", "check_evidence", "-")
	if _, err := service.Accounts.SetPlan(t.Context(), env.Start, "team", tool.Free); err != nil {
		t.Fatal(err)
	}
	shell.MustContain(t, shell.Squeezed(sh.OK("", "report")),
		"Needs you Nothing is being watched: Pro has ended.", "default T-1 Fix login ada no backup", "Stopped at the gates", "default lead-7")
	shell.MustContain(t, shell.Squeezed(sh.OK("", "boards")), "Needs you: pro ended. Nothing is being watched")
}

func TestSnoozeAndForget(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.OK("", "snooze", "T-1", "90"), "2047-03-04 10:30 UTC, in 1h 30m")
	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch", "--check"), "snoozed: T-1")
	shell.MustContain(t, sh.OK("", "snooze", "--task-id", "T-1", "--minutes", "0"), "cancelled")
	shell.MustContain(t, sh.Fails("", "snooze", "T-1", "soon"), "MINUTES: must be")
	shell.MustContain(t, sh.Fails("", "snooze", "T-1", "5", "--minutes", "6"), "twice")

	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch"), "nudge 1")
	shell.MustContain(t, sh.Fails("", "forget"), "--board: is required")
	shell.MustContain(t, sh.OK("", "forget", "Default"), "Board default is forgotten")
	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch"), "nudge 1")
}

func TestAScheduledBoardIsSwept(t *testing.T) {
	sh, box := shell.New(t), shell.NewReceiver(t, http.StatusOK)
	sh.Env["HANDOFFWATCH_ALLOW_LOCAL_URLS"] = "true"
	schedule := []string{"schedule", "ops", "--every-minutes", "5", "--source", box.URL, "--webhooks", "ada=" + box.URL}
	shell.MustContain(t, sh.Fails("", schedule...), "--source:", "401")

	sh.Env["HANDOFFWATCH_SOURCE_HEADERS"] = "Authorization: Bearer s3cret"
	saved := sh.OK("", schedule...)
	shell.MustContain(t, saved, "every 5m", "with Authorization", "ada at", "person_webhook")
	shell.MustContain(t, sh.OK("", "sweep"), "Swept 1 board and took 1 step.")
	shell.MustContain(t, sh.OK("", "sweep"), "Nothing was due.")
	if box.Received() != 1 {
		t.Errorf("%d posts", box.Received())
	}

	box.Answer(http.StatusBadGateway)
	down := sh.At(6).Run("", "sweep", "--json")
	if down.Status != 0 || shell.Decode[sweep.Summary](t, down.Stdout).Steps != 0 {
		t.Errorf("%+v", down)
	}
	shell.MustContain(t, down.Stderr, "board ops", "502")
	boards := sh.At(60).OK("", "boards")
	shell.MustContain(t, boards, "Last error", "nothing is sweeping")
	shell.MustLack(t, saved+boards+down.Stderr, "s3cret")

	shell.MustContain(t, sh.OK("", "schedule", "ops", "--every-minutes", "0"), "no schedule")
	shell.MustContain(t, sh.OK("", "sweep"), "Nothing was due.")
}

func TestAQuestionIsAnsweredFromTheCommandLine(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch", "--people", "bo, ada", "--max-wait-minutes", "60"), "held by person")
	shell.MustContain(t, sh.Fails("", "answer", "T-1", "perhaps"), "CHOICE:", "mine")
	shell.MustContain(t, sh.Fails("", "answer", "T-1", "give"), "--to:")
	shell.MustContain(t, sh.Fails("", "answer", "T-9", "mine"), "TASK_ID:", "default")
	shell.MustContain(t, sh.OK("", "answer", "T-1", "give", "--to", "cy"), "add_task", `"assignedTo":"cy"`)
}

func TestAnAgentChecksInFromTheCommandLine(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.OK("", "check-in", "ada", "idle"), "0 messages")
	shell.MustContain(t, sh.OK(shell.StuckBoard, "watch"), "in its inbox")
	_, id, _ := strings.Cut(sh.OK("", "check-in", "ada", "idle"), "--ack ")
	shell.MustContain(t, sh.OK("", "check-in", "--agent", "ada", "--ack", strings.TrimSpace(id)), "0 messages")
	shell.MustContain(t, sh.OK("", "actions"), "delivered")
}

func TestARouteIsGivenAsKindAndURL(t *testing.T) {
	sh, agent, person := shell.New(t), shell.NewReceiver(t, http.StatusOK), shell.NewReceiver(t, http.StatusOK)
	board := "id,status,assignee,idle_minutes\nT-1,doing,ada,90\nT-2,doing,,90\n"
	sh.Env["HANDOFFWATCH_ROUTES"] = "bo=slack:" + agent.URL + "?a=1,ada=text:" + agent.URL
	sh.OK(board, "watch", "--allow-local-urls", "--person-route", "discord:"+person.URL)
	shell.MustContain(t, strings.Join(agent.Posts, ""), `{"text":`, "T-1")
	shell.MustContain(t, strings.Join(person.Posts, ""), `"content":`, "T-2")
	refusal := sh.Fails(board, "watch", "--person-route", "command:https://example.com/s3cret")
	shell.MustContain(t, refusal, "--person-route kind:")
	shell.MustLack(t, refusal, "s3cret")
}

func TestASavedSourceIsWatchedOnDemand(t *testing.T) {
	sh, source := shell.New(t), shell.NewReceiver(t, http.StatusOK)
	sh.Env["HANDOFFWATCH_ALLOW_LOCAL_URLS"] = "1"
	shell.MustContain(t, sh.Fails("", "watch-source", "ops"), "BOARD:", "no source")
	sh.OK("", "schedule", "ops", "--paused", "--source", source.URL, "--source-header", "Authorization: Bearer s3cret")
	shown := sh.OK("", "watch-source", "ops", "--brief")
	shell.MustContain(t, shown, "T-1", "nudge 1", "To ada:")
	shell.MustLack(t, shown, "Watch only")
}
