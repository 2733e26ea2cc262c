package operating_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// listeningAt reads where a server with --json says that it listens.
func listeningAt(t *testing.T, stdout io.Reader) string {
	t.Helper()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("serve did not start: %v", err)
	}
	return fmt.Sprint(shell.Decode[map[string]any](t, line)["url"])
}

// serve starts a server on the shell's store until the test ends, and returns a shell that calls it.
func serve(sh *shell.Shell, flags ...string) *shell.Shell {
	stdout, pipe := io.Pipe()
	ctx, stop := context.WithCancel(sh.T.Context())
	status := make(chan int, 1)
	go func() {
		words := append([]string{"serve", "--addr", "127.0.0.1:0", "--json"}, flags...)
		status <- sh.Start(ctx, frame.Process{Args: words, Stdout: pipe, Stderr: io.Discard})
		_ = pipe.Close()
	}()
	sh.T.Cleanup(func() {
		stop()
		if got := <-status; got != 0 {
			sh.T.Errorf("serve ended with status %d", got)
		}
	})
	return &shell.Shell{T: sh.T, Env: map[string]string{"HANDOFFWATCH_URL": listeningAt(sh.T, stdout)}}
}

func TestTheCommandIsAClientOfAServer(t *testing.T) {
	sh := shell.New(t)
	key := shell.Decode[accounts.NewKey](t, sh.OK("", "keys", "create", "--plan", "pro", "--json"))
	client := serve(sh, "--free-limit", "1")

	shell.MustContain(t, client.OK(shell.StuckBoard, "watch"), "would nudge")
	shell.MustContain(t, client.Fails(shell.StuckBoard, "watch"), "used up")
	shell.MustContain(t, client.OK("", "usage"), "all 1 calls used", client.Env["HANDOFFWATCH_URL"])

	client.Env[frame.KeyVariable] = key.Key
	if got, want := client.OK(shell.StuckBoard, "watch", "--json"), shell.New(t).OK(shell.StuckBoard, "watch", "--json"); got != want {
		t.Errorf("through the server:\n%slocally:\n%s", got, want)
	}
	shell.MustContain(t, client.OK("id,status,assignee,idle_minutes\nC-1,doing,ada,90\n", "watch", "--board", "csv"), "C-1", "nudge 1")
	shell.MustContain(t, client.OK("", "actions"), "T-1", "C-1")
	shell.MustContain(t, client.Fails("[]", "watch", "--fail-limit", "0"), "--fail-limit:")

	client.Env[frame.KeyVariable] = "hw_wrong"
	shell.MustContain(t, client.Run("", "call", "usage").Stdout, `"code":"unauthorized"`)
}

func TestWhatADeploymentCannotDoIsRefused(t *testing.T) {
	client := serve(shell.New(t))
	for _, command := range []string{"keys plan acme pro", "accounts", "accounts delete acme", "sweep", "serve", "table create"} {
		shell.MustContain(t, client.Fails("", strings.Fields(command)...), "HANDOFFWATCH_URL does not reach")
	}
	shell.MustContain(t, client.Fails("[]", "watch", "--now", "2047-03-04T09:00:00Z"), "--now cannot be used with HANDOFFWATCH_URL")
	shell.MustContain(t, client.Fails("", "usage", "--url", "example"), "--url:")
}

func TestAServerThatStrangersCanReachIsPrivate(t *testing.T) {
	sh := shell.New(t)
	for _, flags := range [][]string{{"--public=false"}, {"--allow-host", "watch.example"}} {
		shell.MustContain(t, serve(sh, flags...).Fails("", "usage"), "needs a key")
	}
	serve(sh, "--allow-host", "watch.example", "--public").OK("", "usage")
}

func TestServeChecksItsSettingsAtTheStart(t *testing.T) {
	sh := shell.New(t)
	link := []string{"--stripe-payment-link", "https://buy.stripe.com/test_1"}
	shell.MustContain(t, sh.Fails("", append([]string{"serve"}, link...)...), "--stripe-payment-link-id")
	shell.MustContain(t, sh.Fails("", "serve", "--pro-limit", "0"), "--pro-limit:")

	key := shell.Decode[accounts.NewKey](t, sh.OK("", "keys", "create", "--json"))
	client := serve(sh, append(link, "--stripe-payment-link-id", "plink_1", "--stripe-webhook-secret", "whsec_1")...)
	client.Env[frame.KeyVariable] = key.Key
	shell.MustContain(t, client.OK("", "usage"), link[1]+"?client_reference_id="+key.Account)
	taken := strings.TrimPrefix(client.Env["HANDOFFWATCH_URL"], "http://")
	shell.MustContain(t, sh.Fails("", "serve", "--addr", taken), "--addr:", "in use")
}

func TestServeSweepsAtOnceAndFinishesThatAfterASignal(t *testing.T) {
	sh, source := shell.New(t), shell.NewReceiver(t, http.StatusOK)
	delete(sh.Env, "HANDOFFWATCH_NOW")
	sh.Env["HANDOFFWATCH_ALLOW_LOCAL_URLS"] = "1"
	posted, answer := make(chan struct{}, 1), make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		posted <- struct{}{}
		<-answer
	}))
	defer hook.Close()
	sh.OK("", "schedule", "--every-minutes", "60", "--stall-minutes", "0", "--webhooks", "*="+hook.URL,
		"--source-url", source.URL, "--source-header", "Authorization=Bearer s3cret")

	server := sh.Process(env.Binary(t), "serve", "--addr", "127.0.0.1:0")
	log, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("serve did not start", err)
	}
	<-posted
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	var messages []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		message := fmt.Sprint(shell.Decode[map[string]any](t, lines.Text())["msg"])
		messages = append(messages, message)
		if message == "stopping" {
			close(answer)
		}
	}
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
	shell.MustContain(t, strings.Join(messages, " "), "listening", "stopping", "swept stopped")
	shell.MustContain(t, sh.OK("", "actions"), "delivered")
}

func TestTheBinarysExitStatuses(t *testing.T) {
	sh := shell.New(t)
	for want, flag := range []string{"--dry-run", "--check", "--no-such-flag"} {
		cmd := sh.Process(env.Binary(t), "watch", flag)
		cmd.Stdin = strings.NewReader(shell.StuckBoard)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want || bytes.ContainsRune(output, '\x1b') {
			t.Errorf("%s: status %d, want %d:\n%s", flag, cmd.ProcessState.ExitCode(), want, output)
		}
	}
}

func connect(sh *shell.Shell, words ...string) *mcp.ClientSession {
	sh.T.Helper()
	transport := &mcp.CommandTransport{Command: sh.Process(env.Binary(sh.T), words...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(sh.T.Context(), transport, nil)
	if err != nil {
		sh.T.Fatal(err)
	}
	return session
}

func TestMCPOverStandardInputLocallyAndAsABridge(t *testing.T) {
	hosted := shell.New(t)
	key := shell.Decode[accounts.NewKey](t, hosted.OK("", "keys", "create", "--plan", "pro", "--json"))
	bridge := serve(hosted)
	bridge.Env[frame.KeyVariable] = key.Key
	for _, sh := range []*shell.Shell{shell.New(t), bridge} {
		session := connect(sh, "mcp")
		call := func(arguments map[string]any) (string, bool) {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "watch", Arguments: arguments})
			if err != nil {
				t.Fatal(err)
			}
			text, _ := result.Content[0].(*mcp.TextContent)
			return text.Text, result.IsError
		}
		if text, _ := call(map[string]any{"tasks": shell.StuckBoard}); shell.Decode[watch.Result](t, text).Findings[0].Action != "nudge" {
			t.Errorf("got %s", text)
		}
		if text, refused := call(map[string]any{"tasks": "[]", "fail_limit": 0}); !refused || !strings.Contains(text, "fail_limit") {
			t.Errorf("got %s", text)
		}
		if err := session.Close(); err != nil {
			t.Errorf("it did not end cleanly with its input: %v", err)
		}
		shell.MustContain(t, sh.OK("", "actions"), "T-1")
	}
}

func TestMCPServesOneSetOfTools(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`
	gates := shell.New(t).OK(list, "mcp", "--gates")
	shell.MustContain(t, gates, `"name":"check_ready"`)
	shell.MustLack(t, gates, `"name":"snooze"`)
}
