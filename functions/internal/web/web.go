// Package web is what the functions that run services share: accounts, the tool table and the way in from the gateway.
package web

import (
	"context"
	"net/http"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/app/services"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/functions/internal/host"
)

// Version is the release that MCP and the OpenAPI document report. `make lambdas` sets it.
var Version = "dev"

// Site is a Host that knows its callers.
type Site struct {
	*host.Host
	Accounts *accounts.Service
}

// New makes a Site.
func New(h *host.Host) Site { return Site{h, accounts.New(h.Records, h.Settings.Settings)} }

// Start runs the handler that wire makes, as host.Start does.
func Start(wire func(Site) (host.Handler, error)) {
	host.Start(func(h *host.Host) (host.Handler, error) { return wire(New(h)) })
}

// Services wires the services. Webhooks and sources go out through client, and only a function that reads sources passes read.
func (s Site) Services(client *http.Client, read sweep.Source) *services.Services {
	return services.New(services.Config{
		Records: s.Records, Accounts: s.Accounts, Clock: s.Clock, Sender: webhook.NewSender(client), Source: read,
		PublicURL: s.Settings.PublicURL, Runner: s.runner(),
	})
}

func (s Site) runner() budget.Runner {
	return budget.Runner{Stopwatch: s.Clock, MemoryMB: lambdacontext.MemoryLimitInMB}
}

// Table makes a table of tools.
func (s Site) Table(tools []tool.Tool) *api.Table {
	return api.NewTable(api.Config{Accounts: s.Accounts, Clock: s.Clock, Log: s.Log}, tools...)
}

// ServeTools answers the gateway's events with the REST routes of the tools that name this function, and with more.
func (s Site) ServeTools(function string, tools []tool.Tool, more ...rest.Route) host.Handler {
	return s.Serve(append(rest.ToolRoutes(s.Table(tool.ServedBy(function, tools))), more...)...)
}

// Serve answers the gateway's events with these routes.
func (s Site) Serve(routes ...rest.Route) host.Handler {
	// The gateway logs every request, and a second line would add a tenth to a quiet call's cost.
	options := rest.Options{Log: s.Log, OnlyFailures: true, Metrics: s.Metrics, PublicURL: s.Settings.PublicURL, Runner: s.runner()}
	handler := rest.Handler(options, routes...)
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		return ServeEvent(rest.WithRequestID(ctx, host.RequestID(ctx)), handler, payload)
	}
}
