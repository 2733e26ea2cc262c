// Package sweep does the work that is due when nobody calls: it sweeps scheduled
// boards and retries deliveries. It declares the tools schedule and watch_source.
package sweep

import (
	"context"
	"log/slog"
	"time"

	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// Source reads a whole, fresh list in bounded time. Its errors are safe to show.
type Source interface {
	Read(ctx context.Context, source spec.Source, options tracker.Options) (tracker.Board, error)
}

// Config is what a Service works with.
type Config struct {
	Records    store.Records
	Boards     *board.Boards
	Accounts   *accounts.Service
	Watch      *watch.Service
	Deliveries *delivery.Service
	Source     Source
	Runner     budget.Runner
	// Clock is read as each piece of work begins.
	Clock func() time.Time
	// Log and Lookout may be nil.
	Log     *slog.Logger
	Lookout *Lookout
}

// Service is safe for concurrent use, and to run in several processes at once.
type Service struct {
	config Config
}

// New makes a Service. It does no I/O.
func New(config Config) *Service {
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	return &Service{config: config}
}

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }

func (s *Service) now() time.Time { return s.config.Clock().UTC().Truncate(time.Millisecond) }
