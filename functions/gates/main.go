// Command gates is the Lambda of the gates' tools, as REST and at /gates/mcp.
package main

import (
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/service/tool"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		all := s.Services(nil, nil)
		tools := gates.New(all.Records, all.Accounts, all.Boards).Tools()
		return s.ServeTools("gates", tools, mcpserver.Routes(s.Table(tools), tool.Gates, web.Version)...), nil
	})
}
