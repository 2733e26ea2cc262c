// Package before serves the tools that come before and around a handoff:
// check_ready, save_contract, find_contract, check_dispatch and route_question.
package before

import (
	"context"
	"time"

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
}

// New makes a Service. It does no I/O.
func New(records store.Records, accounts Accounts) *Service {
	return &Service{records, accounts}
}

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }
