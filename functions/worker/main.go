// Command worker is the Lambda that takes due keys from the queue: it sweeps boards and retries deliveries.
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
		return web.Worker(s.Host, s.Services(client, source.NewReader(client)).Sweeps.Work), nil
	})
}
