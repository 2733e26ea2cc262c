// Package services puts the ladder's services together, for the command and the Lambdas alike.
// It links nothing heavy: a main brings the source reader and the gates only if it needs them.
package services

import (
	"log/slog"
	"slices"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// Config is what the services run on. Sender and Source may be nil where no tool that uses them is served.
type Config struct {
	Records   store.Records
	Accounts  *accounts.Service
	Clock     func() time.Time
	Runner    budget.Runner
	Log       *slog.Logger
	Sender    delivery.Sender
	Source    sweep.Source
	PublicURL string
	// Command and Lookout are nil but in the local command.
	Command *delivery.Command
	Lookout *sweep.Lookout
}

// Services are the use cases on one store.
type Services struct {
	Config
	Boards  *board.Boards
	Watch   *watch.Service
	Sweeps  *sweep.Service
	Agents  *agents.Service
	Answers *answers.Service
}

// New does no I/O.
func New(c Config) *Services {
	s := &Services{Config: c, Boards: board.New(c.Records, c.Accounts)}
	deliveries := &delivery.Service{
		Records: c.Records, Boards: s.Boards, Accounts: c.Accounts, Sender: c.Sender, PublicURL: c.PublicURL, Command: c.Command,
	}
	s.Agents = &agents.Service{Records: c.Records, Boards: s.Boards}
	s.Answers = &answers.Service{Records: c.Records, Boards: s.Boards, Accounts: c.Accounts, Deliveries: deliveries}
	s.Watch = &watch.Service{Records: c.Records, Boards: s.Boards, Deliveries: deliveries}
	s.Sweeps = sweep.New(sweep.Config{
		Records: c.Records, Boards: s.Boards, Accounts: c.Accounts, Watch: s.Watch, Deliveries: deliveries, Source: c.Source,
		Clock: c.Clock, Log: c.Log, Runner: c.Runner, Lookout: c.Lookout,
	})
	return s
}

// Tools lists the tools of /mcp.
func (s *Services) Tools() []tool.Tool {
	return slices.Concat(
		s.Watch.Tools(), s.Agents.Tools(), s.Answers.Tools(), history.New(s.Boards).Tools(), s.Sweeps.Tools(), s.Accounts.Tools(),
	)
}

// Events lists the methods of MCP Events, which /mcp serves beside its tools.
func (s *Services) Events() []tool.Tool {
	return (&agents.Subscriptions{Records: s.Records, Boards: s.Boards, Sender: s.Sender}).Tools()
}
