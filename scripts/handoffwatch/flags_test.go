package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"handoffwatch/core/api"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/handoffwatch/internal/commands"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func TestAFlagBeatsItsVariable(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HANDOFFWATCH_BOARD"], sh.Env["HANDOFFWATCH_JSON"], sh.Env["HANDOFFWATCH_STATUS_MAP"] = "from-variable", "1", "not a map"
	if got := shell.Decode[watch.Result](t, sh.OK("[]", "watch", "--status-map", "QA=done")); got.Board != "from-variable" {
		t.Errorf("board %q", got.Board)
	}
	shell.MustContain(t, sh.OK("[]", "watch", "--status_map", "QA=done", "--board", "typed", "--json=false"), "Board typed")
}

func TestATypedStoreBeatsTheVariablesOfAllThree(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HANDOFFWATCH_URL"], sh.Env["HANDOFFWATCH_TABLE"] = "not a URL", "unused"
	shell.MustContain(t, sh.Fails("", "usage"), "HANDOFFWATCH_DATA and HANDOFFWATCH_TABLE and HANDOFFWATCH_URL")
	folder := filepath.Join(t.TempDir(), "new", "folder")
	sh.OK("", "usage", "--data", folder)
	if _, err := os.Stat(filepath.Join(folder, sqlite.FileName)); err != nil {
		t.Error(err)
	}
	shell.MustContain(t, sh.Fails("", "usage", "--data", folder, "--table", "t"), "--data and --table")
	shell.MustContain(t, sh.Fails("", "usage", "--data", ""), "--data: must not be empty")
}

func TestTheDefaultStoreIsInTheStateFolder(t *testing.T) {
	sh := shell.New(t)
	delete(sh.Env, "HANDOFFWATCH_DATA")
	sh.Env["XDG_STATE_HOME"] = t.TempDir()
	sh.OK("", "usage")
	if _, err := os.Stat(filepath.Join(sh.Env["XDG_STATE_HOME"], "handoffwatch", sqlite.FileName)); err != nil {
		t.Error(err)
	}
}

func TestABadValueNamesItsFlagOrVariableAndIsNotQuoted(t *testing.T) {
	for _, c := range []struct{ command, flag string }{
		{"watch", "stall-minutes"}, {"watch", "now"}, {"watch", "check"}, {"watch", "dry-run"}, {"watch", "webhooks"},
		{"actions", "limit"}, {"schedule", "source-url"}, {"schedule", "source"}, {"serve", "free-limit"}, {"serve", "addr"},
		{"serve", "stripe-webhook-secret"}, {"serve", "stripe-payment-link"}, {"serve", "stripe-payment-link-id"},
		{"serve", "page-url"}, {"watch", "person-webhook"}, {"keys create", "plan"},
	} {
		sh, words := shell.New(t), strings.Fields(c.command)
		typed := sh.Fails("[]", append(words, "--"+c.flag+"=s3cret")...)
		shell.MustContain(t, typed, "--"+c.flag+":")
		sh.Env[frame.Variable(c.flag)] = "s3cret"
		inherited := sh.Fails("[]", words...)
		shell.MustContain(t, inherited, frame.Variable(c.flag)+":")
		shell.MustLack(t, typed+inherited, "s3cret")
	}
}

func TestEveryBadArgumentIsNamedAtOnce(t *testing.T) {
	shown := shell.New(t).Fails("[]", "watch", "--fail-limit", "0", "--timezone", "Mars", "--webhooks", "ada=ftp://example.com")
	shell.MustContain(t, shown, "--fail-limit:", "--timezone:", "--webhooks ada:")
}

func TestHelpShowsNoVariablesValue(t *testing.T) {
	sh := shell.New(t)
	for _, name := range []string{"PERSON_WEBHOOK", "WEBHOOKS", "KEY", "URL", "SOURCE_HEADERS", "STRIPE_WEBHOOK_SECRET"} {
		sh.Env["HANDOFFWATCH_"+name] = "s3cret"
	}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		help := sh.OK("", append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		shell.MustContain(t, help, cmd.CommandPath(), "--data", "--allow-local-urls")
		shell.MustLack(t, help, "s3cret")
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(commands.Root(&frame.Session{}))
	shell.MustLack(t, sh.OK("", "watch", "--person-webhook", "s3cret", "--help"), "s3cret")
}

func TestHelpLeadsWithWhatMostPeopleNeed(t *testing.T) {
	sh := shell.New(t)
	first, rest, _ := strings.Cut(sh.OK("", "--help"), "More about boards:")
	shell.MustContain(t, first, "\n  hook ", "\n  up ", "\n  answer ")
	shell.MustContain(t, rest, "\n  schedule ", "\n  keys ")
	first, rest, _ = strings.Cut(sh.OK("", "up", "--help"), "\nFlags:")
	shell.MustContain(t, first, "--default-holder TEXT", "--once  ")
	shell.MustContain(t, rest, "--fail-limit")
	shell.MustLack(t, rest, "--default-holder", "--default-timezone")
}

func TestAMisspeltCommandFails(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.Fails("", "wacth"), "Did you mean watch?")
	shell.MustContain(t, sh.Fails("", "accounts", "delte", "acme"), "Did you mean delete?")
	shell.MustContain(t, sh.Fails("", "watch", "--stal-minutes", "5"), "--stal-minutes", "watch --help")
	shell.MustLack(t, sh.Fails("", "keys", "hw_s3cret"), "s3cret")
}

func TestVersionAndCompletion(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HANDOFFWATCH_NOW"] = "not a time"
	shell.MustContain(t, sh.OK("", "help", "watch"), "--explain")
	shell.MustContain(t, sh.OK("", "--version"), "handoffwatch version "+frame.Release())
	for _, name := range []string{"bash", "zsh", "fish", "powershell"} {
		shell.MustContain(t, sh.OK("", "completion", name), "__complete")
	}
	shell.MustContain(t, sh.OK("", "__complete", "call", ""), "snooze\n")
	shell.MustContain(t, sh.OK("", "__complete", "keys", "create", "--role", ""), "worker\n")
	sh.Fails("", "completion", "tcsh")
}

func TestCallPrintsARefusalAsJSON(t *testing.T) {
	sh := shell.New(t)
	for _, c := range []struct {
		tool, input string
		want        fault.Code
	}{
		{"watch", `{"tasks": [], "fail_limit": 0}`, fault.Invalid},
		{"watch", `{"tasks": [`, fault.Invalid},
		{"watch", strings.Repeat(" ", 5<<20), fault.TooLarge},
		{"wacth", `{}`, fault.NotFound},
	} {
		got := sh.Run(c.input, "call", c.tool, "-")
		if refusal := shell.Decode[api.Refusal](t, got.Stdout); got.Status != 2 || refusal.Error.Code != c.want || got.Stderr != "" {
			t.Errorf("%s %.30s: %+v", c.tool, c.input, got)
		}
	}
	shell.MustContain(t, sh.Fails("", "call", "watch", "no-such.json"), "no-such.json")
}

func TestCallReadsWhatPowerShellSaves(t *testing.T) {
	shell.MustContain(t, shell.New(t).OK(shell.UTF16(`{"board": "zoë", "tasks": []}`), "call", "watch"), `"board":"zoë"`)
}

func TestJSONIsTheToolsExactResult(t *testing.T) {
	sh := shell.New(t)
	called := sh.OK("", "call", "watch", sh.File("call.json", `{"dry_run": true, "tasks": `+shell.StuckBoard+`}`))
	if flagged := sh.OK(shell.StuckBoard, "watch", "--dry-run", "--json"); flagged != called {
		t.Errorf("watch gave\n%scall gave\n%s", flagged, called)
	}
}

func TestAFailingStoreShowsItsCause(t *testing.T) {
	sh := shell.New(t)
	sh.Env["HANDOFFWATCH_DATA"] = filepath.Join(sh.File("plain", ""), "data")
	shell.MustContain(t, sh.Fails("[]", "watch"), "cause:", "not a directory")
	called := sh.Run("", "call", "usage")
	shell.MustContain(t, called.Stdout, `"code":"unavailable"`)
	shell.MustContain(t, called.Stderr, "not a directory")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatIsLostIsAFailure(t *testing.T) {
	for _, words := range [][]string{{"watch", "--check"}, {"watch", "--json"}, {"keys", "create"}} {
		var stderr strings.Builder
		process := frame.Process{Args: words, Stdin: strings.NewReader(shell.StuckBoard), Stdout: fullDisk{}, Stderr: &stderr}
		if status := shell.New(t).Start(t.Context(), process); status != 2 || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%v: status %d, %q", words, status, stderr.String())
		}
	}
}
