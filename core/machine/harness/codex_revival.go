package harness

import (
	"errors"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/text"
)

// The flags that choose the sandbox are dropped, since the person may have changed it. Codex keeps the present one with the session.
var codexFlags = flagTable{
	kept: `-c= --config= --enable= --disable= -p= --profile= --strict-config --ignore-user-config --ignore-rules
		-m= --model= --oss --local-provider= --output-schema= --dangerously-bypass-hook-trust`,
	dropped: `-s= --sandbox= -a= --ask-for-approval= --approve-for-me --full-auto --add-dir= --search --trust
		--dangerously-bypass-approvals-and-sandbox --yolo --skip-git-repo-check -C= --cd= --worktree --last --all
		-i* --image* --json --experimental-json --color= -o= --output-last-message= --thread-source= --no-alt-screen --no-daemon
		--listen= --analytics-default-enabled --managed-daemon`,
	headless: []string{"exec"},
}

var codexRevival = revival{
	resume: resumeCodex,
	attach: []string{"resume"},
	queue: func(session, prompt string) []string {
		return []string{"queue", "--thread", session, "--message", prompt}
	},
}

var codexRights = text.Pattern(`^(?:-p|--profile)(?:=|$)|^(?:-c=|--config=)?[\w.]*(?:sandbox|permission|approval)`)

func resumeCodex(past Past, prompt string) (Command, error) {
	flags := past.Invocation.Flags
	if !past.Headless && slices.ContainsFunc(flags, codexRights().MatchString) {
		return Command{}, errors.New("its command line sets rights that the person may have narrowed since")
	}
	// The session has run in this folder, whether or not it is a repository.
	return Command{Words: slices.Concat([]string{"exec"}, flags, []string{"--skip-git-repo-check", "resume", past.ID, prompt})}, nil
}

// codexNeeds has the errors that no further try can mend.
var codexNeeds = map[string]string{
	"unauthorized":                      signInNote,
	"api_key_spend_limit_exceeded":      billingNote,
	"project_spend_limit_exceeded":      billingNote,
	"organization_spend_limit_exceeded": billingNote,
	"session_budget_exceeded":           billingNote,
	"context_window_exceeded":           refusedNote,
	"model_not_found":                   refusedNote,
	"bad_request":                       refusedNote,
	"invalid_prompt":                    refusedNote,
	"inference_hook_denied":             refusedNote,
	"cyber_policy":                      refusedNote,
	"bio_policy":                        refusedNote,
	"misalignment_policy_violation":     refusedNote,
}

// lookAtCodex finds that the session's last turn has failed. Codex has no event for that.
func lookAtCodex(at Whereabouts, _ string) Sighting {
	line := lastLine(at.Transcript, nearEnd, `"task_complete"`)
	end := line.object("payload")
	failure := end.object("error")
	if failure == nil || at.TurnID != "" && end.text("turn_id") != at.TurnID {
		return Sighting{}
	}
	return Sighting{Failure: codexFailure(failure, at.Transcript), Since: decode[time.Time](line["timestamp"])}
}

// codexFailure reads an error, whose code is a word or else an object of one member.
func codexFailure(failure object, transcript string) Failure {
	cause, details := failure.text("codex_error_info"), failure.object("codex_error_info")
	for name := range details {
		if status := details.object(name).number("http_status_code"); status > 0 {
			return failureOfStatus(int(status))
		}
		cause = name
	}
	switch cause = errorCode(cause); {
	case cause == "usage_limit_exceeded":
		return Failure{State: ladder.AgentLimited, Cause: "usage limit", Until: codexReset(transcript)}
	case cause == "rate_limit_exceeded":
		return Failure{State: ladder.AgentLimited, Cause: "rate_limit"}
	case codexNeeds[cause] != "":
		return Failure{State: ladder.AgentNeedsPerson, Cause: cause, Note: codexNeeds[cause]}
	default:
		return Failure{State: ladder.AgentErrored, Cause: cause}
	}
}

// codexReset is when the last of the windows that are used up begins anew, or zero.
func codexReset(transcript string) (reset time.Time) {
	limits := lastLine(transcript, nearEnd, `"rate_limits":{`).object("payload").object("rate_limits")
	for _, window := range []object{limits.object("primary"), limits.object("secondary")} {
		if seconds := window.number("resets_at"); window.number("used_percent") >= 100 && seconds > max(reset.Unix(), 0) {
			reset = time.Unix(seconds, 0).UTC()
		}
	}
	return reset
}
