package gating_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func dispatchInput(usedPct int) string {
	return fmt.Sprintf(`{"agent": "ada", "measured_at": %d, "usage": [{"window": "five_hour", "used_pct": %d, "resets_at": %d}]}`,
		env.Start.Unix(), usedPct, env.Start.Add(time.Hour).Unix())
}

func hookEvent(toolInput string) string {
	return `{"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": ` + toolInput + `}`
}

func TestGuardBlocksWithExit2AndAllowsInSilence(t *testing.T) {
	sh := shell.New(t)
	if got := sh.Run(dispatchInput(79), "guard"); got != (shell.Outcome{}) {
		t.Errorf("%+v", got)
	}
	shell.MustContain(t, sh.Fails(dispatchInput(80), "guard"), "Blocked: The five_hour window is at 80%")
	if got := sh.Run(dispatchInput(80), "guard", "--json"); got.Status != 2 || shell.Decode[gates.Dispatch](t, got.Stdout).Allow {
		t.Errorf("%+v", got)
	}
	stale := sh.At(11).Run(dispatchInput(80), "guard")
	if shell.MustContain(t, stale.Stderr, "more than 10 minutes old"); stale.Status != 0 {
		t.Errorf("%+v", stale)
	}
}

func TestGuardBlocksOnBadInput(t *testing.T) {
	sh := shell.New(t)
	for input, cause := range map[string]string{
		"":                        "--usage: is required",
		"[]":                      "must hold a JSON object",
		`{"usage": [`:             "cut off",
		dispatchInput(-1):         "used_pct: must be a number",
		hookEvent(`{"model": 4}`): "tool_input",
	} {
		shell.MustContain(t, sh.Fails(input, "guard"), cause)
	}
	shell.MustContain(t, sh.Fails(dispatchInput(1), "guard", "--usage-file", "status.json"), "given twice")
	shell.MustContain(t, sh.Fails(hookEvent("{}"), "guard", "--usage-file", sh.File("status.json", `{"rate_limits": 7}`)),
		"rate_limits must")
}

func TestGuardJudgesTheModelOfAHookEvent(t *testing.T) {
	sh := shell.New(t)
	guard := []string{"guard", "--tier", "routing", "--tiers", "judgment=opus,routing=sonnet,mechanical=haiku", "--model", "haiku"}
	if got := sh.Run(hookEvent(`{"prompt": "p", "model": "opus"}`), guard...); got != (shell.Outcome{}) {
		t.Errorf("%+v", got)
	}
	shell.MustContain(t, sh.Fails(hookEvent(`{"prompt": "p"}`), guard...), "haiku is bound at mechanical, and this work needs routing")
}

func TestGuardReadsAUsageFile(t *testing.T) {
	sh, event := shell.New(t), hookEvent("{}")
	status := sh.File("status.json", fmt.Sprintf(`{"model": {"id": "x"},
		"rate_limits": {"five_hour": {"used_percentage": 23.5, "resets_at": %d},
		"seven_day": {"used_percentage": 96, "resets_at": %[1]d}}}`, env.Start.Add(time.Hour).Unix()))
	if err := os.Chtimes(status, env.Start, env.Start); err != nil {
		t.Fatal(err)
	}
	shell.MustContain(t, sh.Fails(event, "guard", "--usage-file", status), "seven_day window is at 96%")
	shell.MustContain(t, sh.Fails(event, "guard", "--usage-file", sh.File("usage.json", dispatchInput(81))), "five_hour window is at 81%")
	for file, warning := range map[string]string{status: "minutes old", status + ".absent": "no usage yet",
		sh.File("new.json", `{"model": {}}`): "no usage yet"} {
		got := sh.At(11).Run(event, "guard", "--usage-file", file)
		if shell.MustContain(t, got.Stderr, warning); got.Status != 0 {
			t.Errorf("%s: %+v", file, got)
		}
	}
}

func TestGuardReadsModelNamesAsClaudeCodeSendsThem(t *testing.T) {
	sh := shell.New(t)
	flags := []string{"guard", "--tier", "routing", "--tiers", "judgment=opus,routing=sonnet[1m],mechanical=haiku"}
	for _, model := range []string{"opus[1m]", "sonnet", "claude-opus-4-1[1m]"} {
		sh.OK(hookEvent(`{"model": "`+model+`"}`), flags...)
	}
	shell.MustContain(t, sh.Fails(hookEvent(`{"model": "opusplan"}`), flags...), "opusplan", "--tiers")
	for _, fork := range []string{`{"model": "inherit"}`, `{"subagent_type": "fork"}`, `{"subagent_type": "fork", "model": "opus"}`} {
		shell.MustContain(t, sh.Fails(hookEvent(fork), flags...), "inherits", "--model")
		shell.MustContain(t, sh.Fails(hookEvent(fork), append(flags, "--model", "haiku")...), "bound at mechanical")
		sh.OK(hookEvent(fork), append(flags, "--model", "opus")...)
	}
}
