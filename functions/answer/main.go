// Command answer is the Lambda of the answer tool and of answer links.
package main

import (
	"handoffwatch/core/api/answerpage"
	"handoffwatch/core/outbound"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		services := s.Services(outbound.NewClient(false), nil)
		return s.ServeTools("answer", services.Tools(), answerpage.Routes(services.Answers, s.Table(nil).Now)...), nil
	})
}
