package operating

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/app"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// mcpMemory is where the collector starts to work harder. The largest call needs about 100 MiB, and this process
// lives as long as its agent, so one call's garbage should not pile up under the next.
const mcpMemory = 160 << 20

func mcpCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the tools over MCP on standard input and output",
		Example: "  claude mcp add handoffwatch -- handoffwatch mcp",
		Args:    frame.Words(0, 0),
	}
	gates := cmd.Flags().Bool("gates", false, "Serve the gates' tools in place of the watch tools")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		// A bad setting should stop the start, where the client's log shows it, and not each call.
		if s.Remote() {
			_, err = s.Client()
		} else {
			_, err = s.OperateWith(cmd, app.Config{Log: s.Log()})
		}
		if err != nil {
			return err
		}
		if s.Interactive() {
			s.Err.Say("This speaks MCP, so an agent's client should start it. Ctrl-D ends it.")
		}
		stdio := mcpserver.Stdio{Tools: frame.Tools(), Set: tool.Watch, Version: frame.Release()}
		if *gates {
			stdio.Set = tool.Gates
		}
		stdio.Call = func(ctx context.Context, name string, arguments []byte) (any, error) {
			// A call stopped between a webhook and its record would send that webhook again.
			return s.Call(context.WithoutCancel(ctx), name, arguments)
		}
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(mcpMemory))
		ctx, stop := frame.UntilSignal(cmd.Context())
		defer stop()
		return mcpserver.ServeStdio(ctx, s.In, s.Out.JSONStream(), stdio)
	}
	return cmd
}
