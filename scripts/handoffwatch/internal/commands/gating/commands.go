// Package gating holds the commands that check a handoff before it starts and when it is called done.
package gating

import (
	"github.com/spf13/cobra"

	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// Before builds the commands that check a handoff before it starts.
func Before(s *frame.Session) []*cobra.Command {
	return []*cobra.Command{readyCommand(s), contractCommand(s), guardCommand(s), questionCommand(s)}
}

// After builds those that check one that is called done.
func After(s *frame.Session) []*cobra.Command {
	return []*cobra.Command{verifyCommand(s), evidenceCommand(s), stampCommand(s), auditCommand(s)}
}
