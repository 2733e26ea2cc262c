package gating_test

import (
	"testing"

	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

const readyRequest = "Fix core/fetch/client.go so that fetchPage() returns an error.\r\n\r\n## Done Criteria\r\n- " +
	"core/fetch/client_test.go passes.\r\n"

func TestReadyShowsTheRouteAndItsWords(t *testing.T) {
	sh := shell.New(t)
	shell.MustContain(t, sh.OK("", "ready", "--check", sh.File("request.md", "\ufeff"+readyRequest)), "Ready:", "test_path",
		`"core/fetch/client_test.go"`)
	vague := sh.OK("Improve \x1b[2J it", "ready")
	shell.MustContain(t, vague, "Ask:", "Which file or function", "vague_verb")
	shell.MustLack(t, vague, "\x1b")
	if got := sh.Run("Improve it", "ready", "--check"); got.Status != 1 {
		t.Errorf("%+v", got)
	}
	if got := shell.Decode[gates.Readiness](t,
		sh.OK("Improve it", "ready", "-", "--json", "--judgment-risk", "high")); got.Route != "escalate" {
		t.Errorf("%+v", got)
	}
	shell.MustContain(t, sh.Fails(" \n", "ready"), "standard input is empty")
	shell.MustContain(t, sh.Fails("x", "ready", "--judgment-risk", "huge"), "--judgment-risk: must be one of")
}
