// Command watch is the Lambda of the watch tool.
package main

import (
	"handoffwatch/core/outbound"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		return s.ServeTools("watch", s.Services(outbound.NewClient(false), nil).Tools()), nil
	})
}
