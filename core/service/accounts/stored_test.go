package accounts

import (
	"testing"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "accounts", map[string]stored.Check{
		"account": stored.Fits[account], "key": stored.Fits[keyRecord], "link": stored.Fits[store.Key],
		"answersecret": stored.Fits[answerSecret], "work": stored.Retired,
		"listing": stored.Fits[struct{}], "resume": stored.Fits[struct{}],
	})
}
