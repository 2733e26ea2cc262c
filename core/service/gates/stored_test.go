package gates

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/gate/contract"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/stored"
)

func TestStoredRecordsFitTheirTypes(t *testing.T) {
	inSeal := func(content stored.Check) stored.Check {
		return func(key store.Key, text jsontext.Value) error {
			var record sealed
			if err := json.Unmarshal(text, &record, json.RejectUnknownMembers(true)); err != nil {
				return err
			}
			return content(key, record.Content)
		}
	}
	stored.CheckRecords(t, "gates", map[string]stored.Check{"contract": stored.Fits[contract.Sealed], "issue": stored.Fits[issueRecord]})
	stored.CheckRecords(t, "verdicts", map[string]stored.Check{
		"claim": inSeal(stored.Fits[EvidenceReceipt]), "stamp": inSeal(stored.Fits[entry]), "closed": inSeal(stored.Fits[int]),
		"verified": inSeal(func(key store.Key, text jsontext.Value) error {
			if text.Kind() == '"' {
				return stored.Fits[string](key, text)
			}
			return stored.Fits[latest](key, text)
		}),
		"receipt": inSeal(func(key store.Key, text jsontext.Value) error {
			if stored.Fits[EvidenceReceipt](key, text) == nil {
				return nil
			}
			return stored.Fits[VerifyReceipt](key, text)
		}),
	})
}
