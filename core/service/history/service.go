// Package history declares the tools that read an account's past and present: actions, report and boards.
// Its one write is the report's migration of a first-release log into totals.
package history

import (
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

const keylessNote = "History needs a key: without one nothing is stored. The usage tool says where to get one."

// Service is safe for concurrent use.
type Service struct {
	boards *board.Boards
}

// New makes a Service. It does no I/O.
func New(boards *board.Boards) *Service { return &Service{boards: boards} }

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }

func noteFor(caller tool.Caller) string {
	if caller.Keyless() {
		return keylessNote
	}
	return ""
}
