package sweep

import (
	"testing"

	"handoffwatch/core/service/board"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "sweep", map[string]stored.Check{
		"allowance": stored.Retired, "clock": stored.Fits[board.MarkRecord],
	})
}
