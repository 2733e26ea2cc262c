// Package gates serves the tools that check a request before a handoff, and the claim of "done" after it.
// It links a Markdown parser, so only the programs that serve or describe these tools import it.
package gates

import (
	"context"
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Accounts is what the gates need of the accounts service.
type Accounts interface {
	Fresh(ctx context.Context, now time.Time, account string) (tool.Caller, store.Meta, error)
	SetBudget(ctx context.Context, now time.Time, account, agent string, pausedUntil, measuredAt time.Time) error
}

// Service serves the tools.
type Service struct {
	records  store.Records
	accounts Accounts
	// boards is told of each verdict.
	boards *board.Boards
}

// New makes a Service. It does no I/O.
func New(records store.Records, accounts Accounts, boards *board.Boards) *Service {
	return &Service{records, accounts, boards}
}

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }
