package oauth

import (
	"testing"

	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "oauth", map[string]stored.Check{"client": stored.Fits[keptClient]})
}
