package harness

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/text"
)

const (
	geminiModeFlags  = `--approval-mode= -y --yolo`
	geminiOtherFlags = `--allowed-tools= --allowed-mcp-server-names= --policy= --admin-policy=
		-e= --extensions= --include-directories= --skip-trust -m= --model=`
)

var geminiFlags = flagTable{
	kept: geminiModeFlags + " " + geminiOtherFlags,
	dropped: `-p? --prompt? -i? --prompt-interactive? -r? --resume? --session-id= --session-file= -w? --worktree?
		-o= --output-format= --raw-output --accept-raw-output-risk --screen-reader -d --debug`,
	headless: []string{"-p", "--prompt"},
}

var geminiRevival = revival{resume: resumeGemini, attach: []string{"--resume"}}

func resumeGemini(past Past, prompt string) (Command, error) {
	flags := past.Invocation.Flags
	// A person may have left the mode in which it began, and no event says so. This one approves nothing by itself.
	if !past.Headless {
		mode := "default"
		if slices.Contains(flags, "plan") || slices.Contains(flags, "--approval-mode=plan") {
			mode = "plan"
		}
		rest, _ := flagTable{kept: geminiOtherFlags, dropped: geminiModeFlags}.read(flags)
		flags = slices.Concat(rest.Flags, []string{"--approval-mode", mode})
	}
	return Command{Words: append([]string{"--resume", past.ID, "-p", prompt}, flags...)}, nil
}

// geminiReportAge is the longest that Gemini CLI takes from writing the report of an error to the end of its session, on a busy machine.
const geminiReportAge = 15 * time.Second

var geminiStatus = text.Pattern(`"code\\*": ?(\d{3})\b`)

// geminiFailure says why a session is ending, if a request of its folder has just failed.
// The event is the same as after Ctrl-C, and the only other trace is a report among the temporary files.
func geminiFailure(folder string, getenv func(string) string) Failure {
	reports, _ := filepath.Glob(filepath.Join(cmp.Or(getenv("TMPDIR"), os.TempDir()), "gemini-client-error-*.json")) // None is no failure.
	for _, path := range slices.Backward(reports) {
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > geminiReportAge {
			continue
		}
		file, _ := openTranscript(path)
		start, _ := io.ReadAll(io.LimitReader(file, nearEnd)) // What cannot be read names no folder.
		_ = file.Close()
		if !strings.Contains(string(start), strings.ReplaceAll(folder, `\`, `\\`)+`\n`) {
			continue
		}
		message, _, _ := strings.Cut(string(start), `"stack"`)
		if match := geminiStatus().FindStringSubmatch(message); match != nil {
			status, _ := strconv.Atoi(match[1]) // It is three digits.
			return failureOfStatus(status)
		}
		return Failure{State: ladder.AgentErrored, Cause: unknownError}
	}
	return Failure{}
}
