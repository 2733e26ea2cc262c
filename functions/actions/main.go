// Command actions is the Lambda of the actions tool.
package main

import (
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		return s.ServeTools("actions", s.Services(nil, nil).Tools()), nil
	})
}
