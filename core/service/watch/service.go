// Package watch runs the ladder on a board: load, decide, commit, deliver.
// It declares the tools watch, snooze and forget.
package watch

import (
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Service is safe for concurrent use.
type Service struct {
	Records    store.Records
	Boards     *board.Boards
	Deliveries *delivery.Service
}

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }
