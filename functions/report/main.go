// Command report is the Lambda of the report tool.
package main

import (
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		return s.ServeTools("report", s.Services(nil, nil).Tools()), nil
	})
}
