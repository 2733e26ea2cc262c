// Package watching holds the commands that watch a board and show what was done.
package watching

import (
	"github.com/spf13/cobra"

	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// Main builds the commands that most people need.
func Main(s *frame.Session) (up, answer, report, watch *cobra.Command) {
	return upCommand(s), answerCommand(s), reportCommand(s), watchCommand(s)
}

// Machine builds the commands of the background watcher. The last is hidden.
func Machine(s *frame.Session) (start, status, stop, background *cobra.Command) {
	return startCommand(s), statusCommand(s), stopCommand(s), backgroundCommand(s)
}

// More builds the others.
func More(s *frame.Session) []*cobra.Command {
	return []*cobra.Command{
		boardsCommand(s), actionsCommand(s), snoozeCommand(s), scheduleCommand(s), watchSourceCommand(s), forgetCommand(s),
		checkInCommand(s), usageCommand(s),
	}
}
