// Command mcp is the Lambda of /mcp.
package main

import (
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/source"
	"handoffwatch/core/service/tool"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		client := outbound.NewClient(false)
		all := s.Services(client, source.NewReader(client))
		return s.Serve(mcpserver.Routes(s.Table(all.Tools()), tool.Watch, web.Version, all.Events()...)...), nil
	})
}
