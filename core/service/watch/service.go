// Package watch is the one pipeline from a list to a step: source, judge, commit, deliver.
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
