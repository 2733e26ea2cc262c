// Command usage is the Lambda of the usage tool.
package main

import (
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		return s.ServeTools("usage", s.Services(nil, nil).Tools()), nil
	})
}
