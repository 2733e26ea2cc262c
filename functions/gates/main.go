// Command gates is the Lambda of the gates' tools, as REST and at /gates/mcp.
package main

import (
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/app/services/gating"
	"handoffwatch/core/service/tool"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		tools := gating.Tools(s.Services(nil, nil))
		return s.ServeTools("gates", tools, mcpserver.Routes(s.Table(tools), tool.Gates, web.Version)...), nil
	})
}
