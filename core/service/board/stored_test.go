package board

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	stored.CheckRecords(t, "board", map[string]stored.Check{
		"board": func(key store.Key, text jsontext.Value) error {
			if IsInboxKey(key) {
				return stored.Fits[Inbox](key, text)
			}
			if IsSessionKey(key) {
				return stored.Fits[Session](key, text)
			}
			return stored.Fits[Record](key, text)
		},
		"boardcount": stored.Fits[boardCount], "boardlog": stored.Fits[struct{}], "timer": stored.Fits[Timer],
		"arrival": stored.Fits[Arrival], "list": stored.Fits[[]row], "pages": stored.Fits[PageCache], "criteria": stored.Fits[Criteria],
		"event": stored.Fits[Entry], "totals": stored.Fits[Day], "oldtotals": stored.Fits[[]Day], "migration": stored.Fits[progress],
		"log": func(key store.Key, text jsontext.Value) error {
			if _, number := SplitLogKey(key); number > 0 {
				return stored.Fits[Delivery](key, text)
			}
			return stored.Fits[Entry](key, text)
		},
	})
}
