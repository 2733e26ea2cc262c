// Command boards is the Lambda of the watch tools that name no other, such as snooze and schedule.
package main

import (
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/source"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		client := outbound.NewClient(false)
		return s.ServeTools("boards", s.Services(client, source.NewReader(client)).Tools()), nil
	})
}
