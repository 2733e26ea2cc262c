// Package after serves the gates that follow a handoff: check_evidence, verify_done and stamp_stage.
package after

import (
	"fmt"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// Service stores receipts and stamps, and tells the boards of each verdict.
type Service struct {
	records store.Records
	boards  *board.Boards
}

// New makes the service. It does no I/O.
func New(records store.Records, boards *board.Boards) *Service {
	return &Service{records, boards}
}

var tools tool.List[*Service]

// Tools declares the tools.
func (s *Service) Tools() []tool.Tool { return tools.Of(s) }

// firstFindings returns the few findings that a nudge has room to name.
func firstFindings[F fmt.Stringer](findings []F) []string {
	const most, longest = 3, 240
	var lines []string
	for _, finding := range findings[:min(len(findings), most)] {
		lines = append(lines, task.Cut(text.Line(finding.String()), longest))
	}
	return lines
}
