package stored

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/store"
)

// Owners groups the kinds of record by the package of core/service that has their types.
// Most of the types are unexported, so each of those packages calls CheckRecords from its stored_test.go.
var Owners = map[string][]string{
	"accounts": {"account", "key", "link", "listing", "resume", "answersecret", "work"},
	"agents":   {"subscribers"},
	"billing":  {"subscription"},
	"oauth":    {"client"},
	"board": {"board", "boardcount", "boardlog", "log", "timer", "arrival", "list", "pages", "criteria",
		"totals", "event", "oldtotals", "migration"},
	"sweep":    {"allowance", "clock"},
	"storage":  {"stored"},
	"gates":    {"contract", "issue"},
	"verdicts": {"receipt", "claim", "verified", "stamp", "closed"},
}

// RetiredKinds are those that only earlier releases wrote.
var RetiredKinds = []string{"allowance", "work"}

// Check tests the JSON of a record.
type Check func(key store.Key, text jsontext.Value) error

// CheckRecords runs the check of its kind on each record that a package owns, in every store.
func CheckRecords(t *testing.T, owner string, checks map[string]Check) {
	t.Helper()
	checked := 0
	for _, kept := range Stores(t) {
		records := store.Records{Items: dump{rows: kept.Rows}}
		for _, row := range kept.Rows {
			if !slices.Contains(Owners[owner], row.Kind()) {
				continue
			}
			var text jsontext.Value
			_, err := records.Load(t.Context(), time.Time{}, row.Key, &text)
			check := checks[row.Kind()]
			if err == nil && check == nil {
				t.Errorf("nothing checks the kind %s", row.Kind())
			} else if err == nil {
				err = check(row.Key, text)
			}
			checked++
			if err != nil {
				t.Errorf("%s: %s %s: %v", kept.Name, row.Partition, row.Sort, err)
			}
		}
	}
	if checked == 0 {
		t.Errorf("%s owns no record", owner)
	}
}

// Fits is the Check that a record has no member which T lacks, and loses none when it is written again.
func Fits[T any](_ store.Key, text jsontext.Value) error {
	var (
		value         T
		before, after any
	)
	if err := json.Unmarshal(text, &value, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	again, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if json.Unmarshal(text, &before) != nil || json.Unmarshal(again, &after) != nil {
		return fmt.Errorf("a %T is not JSON", value)
	}
	return Holds(after, before)
}

// Retired is the Check of a kind that nothing reads or writes any more. Its records stay in an export until they expire.
func Retired(key store.Key, text jsontext.Value) error { return Fits[map[string]any](key, text) }

// Holds returns the first place where decoded JSON lacks what is wanted. Added members are fine, and null wants nothing.
func Holds(got, want any) error {
	switch want := want.(type) {
	case nil:
	case map[string]any:
		members, ok := got.(map[string]any)
		if !ok {
			return fmt.Errorf(": got %v, want an object", got)
		}
		for name, member := range want {
			if err := Holds(members[name], member); err != nil {
				return fmt.Errorf(".%s%w", name, err)
			}
		}
	case []any:
		entries, ok := got.([]any)
		if !ok || len(entries) != len(want) {
			return fmt.Errorf(": got %v, want a list of %d", got, len(want))
		}
		for i := range want {
			if err := Holds(entries[i], want[i]); err != nil {
				return fmt.Errorf("[%d]%w", i, err)
			}
		}
	default:
		if got != want {
			return fmt.Errorf(": got %v, want %v", got, want)
		}
	}
	return nil
}

// dump lets Records read rows, which takes only Get.
type dump struct {
	store.Items
	rows []Row
}

func (d dump) Get(_ context.Context, _ time.Time, key store.Key) (store.Item, bool, error) {
	at := slices.IndexFunc(d.rows, func(row Row) bool { return row.Key == key })
	if at < 0 {
		return store.Item{}, false, nil
	}
	return store.Item{Key: key, Value: d.rows[at].Value, Version: d.rows[at].Version}, true, nil
}
