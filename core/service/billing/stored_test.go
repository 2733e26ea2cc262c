package billing

import (
	"testing"

	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "billing", map[string]stored.Check{"subscription": stored.Fits[accounts.Subscription]})
}
