// Command checkin is the Lambda of the check_in tool.
package main

import (
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		return s.ServeTools("checkin", s.Services(nil, nil).Tools()), nil
	})
}
