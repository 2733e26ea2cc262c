package operating_test

import (
	"net/http/httptest"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func TestAUserHoldsTheirKeysThroughTheURL(t *testing.T) {
	service := app.New(app.Config{Items: env.SQLite(t)})
	server := httptest.NewServer(service.Handler())
	t.Cleanup(server.Close)
	first, err := service.Accounts.CreateKey(t.Context(), env.Start, accounts.KeyRequest{})
	if err != nil {
		t.Fatal(err)
	}
	sh := shell.New(t)
	sh.Env = map[string]string{"HOME": t.TempDir(), "HANDOFFWATCH_URL": server.URL, "HANDOFFWATCH_KEY": first.Key}

	worker := shell.Decode[accounts.NewKey](t, sh.OK("", "keys", "create", "--role", "worker", "--agent", "ada", "--json"))
	shell.MustContain(t, sh.OK("", "keys", "list"), first.ID, worker.ID, "worker (ada)")
	shell.MustContain(t, sh.Fails("", "keys", "create", "--plan", "pro"), "your own account")
	shell.MustContain(t, sh.Fails("y\n", "keys", "revoke", first.Key), "last supervisor key", "--yes")
	shell.MustContain(t, sh.OK("", "keys", "revoke", worker.Key), worker.ID)

	second := shell.Decode[accounts.NewKey](t, sh.OK("", "keys", "create", "--json"))
	sh.OK("", "keys", "revoke", second.ID)
	sh.OK("", "keys", "revoke", first.ID, "--yes")
	shell.MustContain(t, sh.Fails("", "keys", "list"), "revoked")
}

func TestWhatCannotBeUndoneIsAskedAboutOnATerminal(t *testing.T) {
	terminal, err := exec.LookPath("script")
	if err != nil || runtime.GOOS != "linux" {
		env.Missing(t, "util-linux's script")
	}
	sh := shell.New(t)
	sh.Env["PROGRAM"] = env.Binary(t)
	typing := func(answer, words string) string {
		cmd := sh.Process(terminal, "-qec", `exec "$PROGRAM" `+words, "/dev/null")
		cmd.Stdin = strings.NewReader(answer + "\n")
		output, _ := cmd.CombinedOutput() // Its words say how it ended.
		return string(output)
	}
	key := shell.Decode[accounts.NewKey](t, sh.OK("", "keys", "create", "--account", "acme", "--json"))
	shell.MustContain(t, typing("", "keys revoke "+key.ID), "[y/N]", "othing was changed")
	shell.MustContain(t, typing("n", "accounts delete acme"), "[y/N]", "othing was changed")
	shell.MustContain(t, typing("y", "keys revoke "+key.ID), "Revoked")
	shell.MustContain(t, typing("Yes", "accounts delete acme"), "Deleted")
}
