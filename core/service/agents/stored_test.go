package agents

import (
	"testing"

	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "agents", map[string]stored.Check{"subscribers": stored.Fits[tally]})
}
