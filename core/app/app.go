// Package app assembles every service, tool and route on one store, for the
// command and for tests. A Lambda wires only what it serves.
package app

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/account"
	"handoffwatch/core/api/answerpage"
	"handoffwatch/core/api/mcpserver"
	"handoffwatch/core/api/openapi"
	"handoffwatch/core/api/page"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/app/services"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/source"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/billing"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Config is what an App runs on. Only Items is needed.
type Config struct {
	Items store.Items
	// Clock is the service's time. Nil means the wall clock.
	Clock func() time.Time
	// Runner prices the time that work takes. Its stopwatch is by default the Clock.
	Runner   budget.Runner
	Accounts accounts.Settings
	// StripeSecret gives the secret of Stripe's webhook. Nil turns billing off.
	StripeSecret billing.Secret
	// AllowLocalURLs lets webhooks and sources be http and on private addresses.
	AllowLocalURLs bool
	// PublicURL is the address at which people and hosted agents reach the service. Empty means that it is not known.
	PublicURL string
	// Command is given each step of its board. It may be nil.
	Command *delivery.Command
	// Health is what /healthz asks besides the store. It may be nil.
	Health func() error
	// Hosts are names, besides localhost, by which a server on loopback may be reached, as through a proxy or tunnel.
	Hosts []string
	// Log takes a line for each request and each failure on our side. Nil means no log.
	Log *slog.Logger
	// Version is the release that MCP and the OpenAPI document report.
	Version string
	// Sender and Source replace the webhook sender and the source reader. Nil means the real one, on the guarded client.
	Sender delivery.Sender
	Source sweep.Source
}

// App is the whole service.
type App struct {
	*services.Services
	Table *api.Table

	config  Config
	alarm   *delivery.Alarm
	billing *billing.Service
	oauth   *oauth.Service
}

// New assembles the service. It does no I/O.
func New(config Config) *App {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	if config.Runner.Stopwatch == nil {
		config.Runner.Stopwatch = config.Clock
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	client := outbound.NewClient(config.AllowLocalURLs)
	if config.Sender == nil {
		config.Sender = webhook.NewSender(client)
	}
	if config.Source == nil {
		config.Source = source.NewReader(client)
	}
	config.PublicURL = strings.TrimRight(config.PublicURL, "/")
	records := store.Records{Items: config.Items}
	alarm := &delivery.Alarm{Sender: config.Sender, Command: config.Command}
	all := services.New(services.Config{
		Records: records, Accounts: accounts.New(records, config.Accounts), Clock: config.Clock, Log: config.Log,
		Sender: config.Sender, Source: config.Source, Runner: config.Runner,
		PublicURL: config.PublicURL, Command: config.Command,
		Lookout: sweep.NewLookout(records, alarm),
	})
	tools := append(all.Tools(), gates.New(all.Records, all.Accounts, all.Boards).Tools()...)
	table := api.NewTable(api.Config{
		Accounts: all.Accounts, LocalURLs: config.AllowLocalURLs, Clock: config.Clock, Runner: config.Runner, Log: config.Log,
	}, tools...)
	return &App{
		Table: table, Services: all, alarm: alarm, config: config,
		billing: billing.New(records, all.Accounts, config.StripeSecret), oauth: oauth.New(records, all.Accounts, client),
	}
}

// Declarations lists every tool with no store behind it, for flags and schemas. They cannot be run.
func Declarations() []tool.Tool { return New(Config{}).Table.Tools() }

func (a *App) health(ctx context.Context) error {
	if err := a.Lookout.Health(ctx, a.Table.Now()); err != nil || a.config.Health == nil {
		return err
	}
	return a.config.Health()
}

// Handler serves every route.
func (a *App) Handler() http.Handler { return a.handler(page.Handler(a.Accounts.Public())) }

// HandlerWith is Handler for a watcher on this machine, whose page shows more.
func (a *App) HandlerWith(local *page.Local) http.Handler {
	return a.handler(local.Page(), local.Routes()...)
}

func (a *App) handler(home http.Handler, more ...rest.Route) http.Handler {
	options := rest.Options{Log: a.config.Log, Hosts: a.config.Hosts, PublicURL: a.config.PublicURL, Runner: a.config.Runner}
	return rest.Handler(options, append(more, a.routes(home)...)...)
}

// Routes are those of Handler.
func (a *App) Routes() []rest.Route { return a.routes(page.Handler(a.Accounts.Public())) }

func (a *App) routes(home http.Handler) []rest.Route {
	return slices.Concat(
		rest.ToolRoutes(a.Table),
		mcpserver.Routes(a.Table, tool.Watch, a.config.Version, a.Events()...),
		mcpserver.Routes(a.Table, tool.Gates, a.config.Version),
		answerpage.Routes(a.Answers, a.Table.Now),
		account.Routes(a.Accounts, a.oauth, a.billing, a.Table.Now),
		[]rest.Route{
			rest.HealthRoute(a.health),
			openapi.Route(a.Table.Tools(), a.config.Version),
			{Method: http.MethodGet, Path: "/{$}", Handler: home},
			{Method: http.MethodGet, Path: "/assets/{file...}", Handler: home},
		},
	)
}
