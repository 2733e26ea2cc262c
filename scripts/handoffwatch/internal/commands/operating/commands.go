// Package operating holds the commands that serve the tools and manage a store.
package operating

import (
	"github.com/spf13/cobra"

	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// Commands builds them.
func Commands(s *frame.Session) []*cobra.Command {
	return []*cobra.Command{
		serveCommand(s), mcpCommand(s), callCommand(s), sweepCommand(s), keysCommand(s), accountsCommand(s), tableCommand(s),
	}
}
