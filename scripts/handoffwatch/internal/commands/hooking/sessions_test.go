package hooking_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

// The members of these events are as Claude Code 2.1.358 sends them.
const (
	inA       = `"session_id": "aaaaaaaa-1"`
	inB       = `"session_id": "bbbbbbbb-1"`
	fromBo    = `"agent_id": "abo-dc19cb13f8229b6b", "agent_type": "bo"`
	fromSub   = `"agent_id": "a5b3999fb43da7b03", "agent_type": "Explore"`
	announced = `"notification_type": "permission_prompt"`
	withTeam  = `"background_tasks": [{"id": "t1", "type": "teammate", "status": "running"}]`
)

func bash(command string) string {
	return fmt.Sprintf(`"tool_name": "Bash", "tool_input": {"command": %q}`, command)
}

func update(input string, members ...string) string {
	return event("PostToolUse", append(members, `"tool_name": "TaskUpdate", "tool_input": {`+input+`}`)...)
}

// watched has a board, so that "boards" lists its agents.
func watched(t *testing.T) *shell.Shell {
	sh := shell.New(t)
	sh.OK("[]", "watch", "--board", "shop")
	return sh
}

// shown is what the service knows of each session, as "AGENT/LETTER STATE TASKS".
func shown(sh *shell.Shell) string {
	var sessions []string
	for _, agent := range shell.Decode[struct {
		Boards []struct {
			Agents []struct {
				Agent    string `json:"agent"`
				Sessions []struct {
					Session string   `json:"session"`
					State   string   `json:"state"`
					Tasks   []string `json:"task_ids"`
				} `json:"sessions"`
			} `json:"agents"`
		} `json:"boards"`
	}](sh.T, sh.OK("", "boards", "--json")).Boards[0].Agents {
		for _, s := range agent.Sessions {
			sessions = append(sessions, strings.TrimSpace(fmt.Sprintf("%s/%.1s %s %s", agent.Agent, s.Session, s.State, strings.Join(s.Tasks, " "))))
		}
	}
	slices.Sort(sessions)
	return strings.Join(sessions, ", ")
}

func recorded(sh *shell.Shell) []hook.Session {
	sessions, err := hook.Sessions(&project.Boards{Data: sh.Env["HANDOFFWATCH_DATA"]}, "shop")
	if err != nil {
		sh.T.Fatal(err)
	}
	return sessions
}

// review is what a pass of up does first.
func review(sh *shell.Shell, minutes int) {
	sh.At(minutes)
	call := func(_ context.Context, _ string, arguments []byte) (jsontext.Value, error) {
		return jsontext.Value(sh.OK(string(arguments), "call", "check_in", "-")), nil
	}
	boards := &project.Boards{Data: sh.Env["HANDOFFWATCH_DATA"], Call: call, Warn: sh.T.Errorf}
	if _, err := hook.Review(sh.T.Context(), boards, "shop", env.Start.Add(time.Duration(minutes)*time.Minute)); err != nil {
		sh.T.Fatal(err)
	}
}

func TestWhatTheServiceKnowsAfterEachEvent(t *testing.T) {
	const take = `"taskId": "1", "status": "in_progress"`
	for name, story := range map[string][][2]string{
		"claims": {
			{update(take, inA), "ada/a working aaaaaaaa:1"},
			{update(`"taskId": 2, "status": "in_progress"`, inA, fromSub), "ada/a working aaaaaaaa:1 aaaaaaaa:2"},
			{update(`"taskId": "9", "status": "in_progress"`, inA, `"tool_response": {"success": false}`), "ada/a working aaaaaaaa:1 aaaaaaaa:2"},
			{update(`"taskId": "2", "owner": "cy"`, inA), "ada/a working aaaaaaaa:1"},
			{event("SessionEnd", inB), "ada/a working aaaaaaaa:1, ada/b ended"},
			{update(`"taskId": "1", "status": "completed"`, inA), "ada/a working, ada/b ended"},
		},
		"a subagent's prompt outlasts its parent's work": {
			{event("PermissionRequest", inA, fromSub), "ada/a needs_person"},
			{event("Notification", inA, announced), "ada/a needs_person"},
			{event("PostToolUse", inA), "ada/a needs_person"},
			{event("Stop", inA), "ada/a needs_person"},
			{event("SubagentStop", inA, fromSub), "ada/a idle"},
		},
		"a teammate": {
			{event("Stop", inA, withTeam), "ada/a working"},
			{event("PermissionRequest", inA, fromBo), "ada/a needs_person, bo/a needs_person"},
			{update(take, inA, fromBo), "ada/a working, bo/a working aaaaaaaa:1"},
			{event("PermissionRequest", inA, fromBo), "ada/a working, bo/a needs_person aaaaaaaa:1"},
			{event("Notification", inA, announced), "ada/a working, bo/a needs_person aaaaaaaa:1"},
			{event("StopFailure", inA, fromBo, `"error": "server_error"`), "ada/a working, bo/a errored aaaaaaaa:1"},
			{event("TeammateIdle", inA, fromBo), "ada/a working, bo/a idle aaaaaaaa:1"},
			{event("Stop", inA, withTeam), "ada/a idle, bo/a idle aaaaaaaa:1"},
			{event("SessionEnd", inA, `"reason": "clear"`), "ada/a ended, bo/a ended aaaaaaaa:1"},
			{event("SessionStart", inB, `"source": "clear"`), "ada/a ended, ada/b idle, bo/a ended, bo/b idle aaaaaaaa:1"},
		},
		"a teammate under tmux": {
			{update(take+`, "owner": "bo"`, inB), "ada/b working bbbbbbbb:1"},
			{event("TeammateIdle", inB, `"teammate_name": "bo", "team_name": "session-aaaaaaaa"`), "ada/b ended, bo/b idle aaaaaaaa:1"},
		},
		"a lead whose teammate is under tmux": {
			{event("TeammateIdle", inB, `"teammate_name": "bo", "team_name": "session-aaaaaaaa"`), "bo/b idle"},
			{event("Stop", inA, withTeam), "ada/a idle, bo/b idle"},
			{event("UserPromptSubmit", inB), "ada/a idle, bo/b working"},
			{event("Stop", inA, withTeam), "ada/a working, bo/b working"},
		},
		"a lead that names itself": {
			{update(take+`, "owner": "team-lead"`, inA), "team-lead/a working aaaaaaaa:1"},
			{update(`"taskId": "1", "status": "completed"`, inA), "ada/a working, team-lead/a ended"},
		},
		"a limit lasts until a tool call": {
			{event("StopFailure", inA, `"error": "rate_limit"`), "ada/a limited"},
			{event("UserPromptSubmit", inA), "ada/a limited"},
			{event("PostToolUse", inA), "ada/a working"},
			{event("SessionStart", inA, `"source": "compact"`), "ada/a working"},
			{event("StopFailure", inA, `"error": "overloaded"`), "ada/a errored"},
			{event("PostToolUse", inA, fromSub), "ada/a errored"},
			{event("SessionEnd", inA), "ada/a ended"},
			{event("StopFailure", inA, `"error": "overloaded"`), "ada/a ended"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh := watched(t)
			startHarness(sh)
			for i, step := range story {
				fire(sh.At(i), step[0])
				if got := shown(sh); got != step[1] {
					t.Fatalf("after %s:\n got %s\nwant %s", step[0], got, step[1])
				}
			}
		})
	}
}

func TestThePromptOfATeammateThatWasHandedItsTaskIsNotTheLeadsToo(t *testing.T) {
	sh := watched(t)
	list := filepath.Join(sh.Env["HOME"], ".claude", "tasks", "session-aaaaaaaa")
	err := errors.Join(os.MkdirAll(list, 0o700),
		os.WriteFile(filepath.Join(list, "1.json"), []byte(`{"id": "1", "status": "in_progress", "owner": "bo"}`), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	fire(sh, event("PermissionRequest", inA, fromBo))
	if got := shown(sh); got != "ada/a working, bo/a needs_person" {
		t.Errorf("got %s", got)
	}
}

func TestATeammateUnderTmuxIsWokenAlthoughItIsMarkedUnattended(t *testing.T) {
	t.Parallel()
	sh := shell.New(t)
	sh.Env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"], sh.Env["CLAUDE_CODE_SESSION_ATTENDED"] = "1", "0"
	transcript := sh.File("t.jsonl", `{"teamName":"session-aaaaaaaa","agentName":"ada"}`)
	stop := event("Stop", inB, fmt.Sprintf(`"transcript_path": %q`, transcript))
	sh.OK(stop, "hook")
	sh.OK(shell.StuckBoard, "watch", "--board", "shop")
	if got := sh.Run(stop, "hook", "wait"); got.Status != 2 || !strings.Contains(got.Stderr, nudge) {
		t.Errorf("%+v", got)
	}
}

func TestParallelHooksLoseNoClaim(t *testing.T) {
	sh := watched(t)
	var hooks sync.WaitGroup
	for i := range 12 {
		hooks.Go(func() { fire(sh, update(fmt.Sprintf(`"taskId": "%d", "status": "in_progress"`, i), inA)) })
	}
	hooks.Wait()
	if got := shown(sh); strings.Count(got, "aaaaaaaa:") != 12 {
		t.Errorf("got %s", got)
	}
}

func TestWhenCallsAreALoop(t *testing.T) {
	// A letter is a call, in capitals if it fails, and "." a prompt. Each takes 4 minutes. Below: told, or looping.
	for _, c := range [][2]string{
		{"AAAAAAAAAb", "    t  LL "},
		{"AbAcAdAeAfAgAhAi", "        t   LLLL"},
		{"aaaaaaaaaaaaaaaaaaaa", "    t              L"},
		{"AAAA.AAAA", "         "},
		{"AAAAbcdefghijklmnopqA", "                     "},
	} {
		sh, got := watched(t), ""
		for i, letter := range c[0] {
			sent := event("PostToolUse", inA, bash(string(letter)))
			if letter == '.' {
				sent = event("UserPromptSubmit", inA)
			} else if letter < 'a' {
				sent = event("PostToolUseFailure", inA, bash(string(letter)), `"error": "Exit code 2"`)
			}
			switch {
			case strings.Contains(fire(sh.At(4*i), sent), "five times"):
				got += "t"
			case shown(sh) == "ada/a looping":
				got += "L"
			default:
				got += " "
			}
		}
		if got != c[1] {
			t.Errorf("\n%s\n%s\nwant\n%s", c[0], got, c[1])
		}
	}
}

func TestNewResultsAndOtherSubagentsAreNoLoop(t *testing.T) {
	sh := watched(t)
	for i := range 6 {
		printed := fire(sh, event("PostToolUse", inA, bash("make"), fmt.Sprintf(`"tool_response": {"stdout": "%d"}`, i)))
		printed += fire(sh, event("PostToolUse", inA, bash("ls"), fmt.Sprintf(`"agent_id": "a%d"`, i)))
		if printed != "" {
			t.Fatal(printed)
		}
	}
}

func TestTheAgentsWordsAndCommandsStayInTheDataFolder(t *testing.T) {
	d, sh := deploy(t)
	nudgeWaits(sh, shell.StuckBoard)
	said := func(words string) string { return fmt.Sprintf(`"last_assistant_message": %q`, words) }
	shell.MustContain(t, fire(sh, event("UserPromptSubmit")), nudge)
	fire(sh, event("Stop", said(strings.Repeat("é", 600)+" s3cret?")))
	fire(sh, event("Stop", said("A turn that took up no message.")))
	fire(sh, event("StopFailure", said("s3cret"), `"error": "The s3cret failed"`, `"transcript_path": "/s3cret"`))
	fire(sh, event("PermissionRequest", bash("rm s3cret")))
	shell.MustLack(t, strings.Join(d.checkIns(), ""), "s3cret", "/projects")

	data, err := project.DataFolder("", func(name string) string { return sh.Env[name] })
	if err != nil {
		t.Fatal(err)
	}
	sessions, err := hook.Sessions(&project.Boards{Data: data, Store: sh.Env["HANDOFFWATCH_URL"]}, "shop")
	if err != nil || len(sessions) != 1 || sessions[0].Words != strings.Repeat("é", 492)+" s3cret?" || sessions[0].Command != "rm s3cret" {
		t.Errorf("%v: %+v", err, sessions)
	}
}

func TestEachPromptHasOneNewID(t *testing.T) {
	d, sh := deploy(t)
	for _, name := range []string{"PermissionRequest", "Notification", "PermissionRequest", "Notification", "Notification"} {
		fire(sh, event(name, announced))
	}
	got := regexp.MustCompile(`"prompt":"\d"`).FindAllString(strings.Join(d.checkIns(), ""), -1)
	if !slices.Equal(got, []string{`"prompt":"1"`, `"prompt":"2"`, `"prompt":"3"`}) {
		t.Errorf("got %q", got)
	}
}

func TestALimitEndsWhenTheTranscriptsLastAnswerSays(t *testing.T) {
	limit := func(at time.Time) string {
		return fmt.Sprintf(`{"type":"assistant","quotaLimits":{"resetsAt":%d,"rateLimitType":"five_hour"}}`+"\n", at.Unix())
	}
	reset := env.Start.Add(3 * time.Hour)
	for transcript, want := range map[string]time.Time{
		strings.Repeat("{}\n", 200_000) + limit(reset) + `{"type":"system"}`: reset,
		limit(reset) + `{"type":"assistant"}`:                                {},
		limit(env.Start.Add(-time.Hour)):                                     {},
		`{"quotaLimits": 7`:                                                  {},
	} {
		sh := watched(t)
		fire(sh, event("StopFailure", `"error": "rate_limit"`, fmt.Sprintf(`"transcript_path": %q`, sh.File("t.jsonl", transcript))))
		if got := recorded(sh)[0]; got.State != "limited" || !got.Failure.Until.Equal(want) {
			t.Errorf("%.80s: %+v", transcript, got.Failure)
		}
	}
}

func TestALimitsEndThatIsWrittenLateIsFoundByTheNextPass(t *testing.T) {
	sh := watched(t)
	transcript, reset := sh.File("t.jsonl", ""), env.Start.Add(3*time.Hour)
	fire(sh, event("StopFailure", `"error": "rate_limit"`, fmt.Sprintf(`"transcript_path": %q`, transcript)))
	if err := os.WriteFile(transcript, fmt.Appendf(nil, `{"quotaLimits":{"resetsAt":%d}}`, reset.Unix()), 0o600); err != nil {
		t.Fatal(err)
	}
	review(sh, 1)
	shell.MustContain(t, sh.At(170).OK(shell.StuckBoard, "watch", "--board", "shop", "--json"), `"stalled":0`)
}

func TestAKilledSessionEndsWithItsTeamAndItsFilesGoADayLater(t *testing.T) {
	sh := watched(t)
	startHarness(sh)
	fire(sh, event("Stop", inB))
	kill := startHarness(sh)
	fire(sh, event("UserPromptSubmit", inA))
	fire(sh, event("PostToolUse", inA, fromBo))
	kill()
	review(sh, 5)
	if got := shown(sh); got != "ada/a ended, ada/b idle, bo/a ended" || recorded(sh)[0].Turn.IsZero() {
		t.Errorf("got %s in %+v", got, recorded(sh))
	}
	const day, filesOfOne = 24 * 60, 4
	for _, c := range [][2]int{{day + 4, 2}, {day + 5, 1}, {7 * day, 0}} {
		review(sh, c[0])
		files, err := os.ReadDir(filepath.Join(sh.Env["HANDOFFWATCH_DATA"], "hooks"))
		if err != nil || len(files) != c[1]*filesOfOne {
			t.Errorf("after %d minutes: %v, %v", c[0], files, err)
		}
	}
}

func TestAKeyThatIsBoundToTheLeadSpeaksForItsTeammates(t *testing.T) {
	d, sh := deployWith(t, accounts.KeyRequest{Plan: tool.Pro, Role: tool.Worker, Agent: "ada"})
	for _, words := range [][]string{{"hook"}, {"hook", "--agent", "ada"}} {
		for _, sent := range []string{event("Stop", inA), event("PostToolUse", inA, fromBo), event("PermissionRequest", inA, fromBo)} {
			if got := sh.Run(sent, words...); got != (shell.Outcome{}) {
				t.Fatalf("%v: %+v", words, got)
			}
		}
		shell.MustContain(t, d.checkIns()[len(d.checkIns())-1], `"agent":"ada","state":"needs_person"`)
	}
}
