package sweep

import (
	"testing"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/sweep/allowance"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "sweep", map[string]stored.Check{
		"allowance": stored.Fits[allowance.Record], "clock": stored.Fits[board.MarkRecord],
	})
}
