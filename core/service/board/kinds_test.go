package board

import (
	"reflect"
	"strings"
	"testing"
)

func TestEachKindHasItsOwnCountFactAndWords(t *testing.T) {
	fields := reflect.TypeFor[StepCounts]()
	if fields.NumField() != len(Kinds) {
		t.Fatalf("%d counts for %d kinds", fields.NumField(), len(Kinds))
	}
	for i := range Kinds {
		kind := &Kinds[i]
		var counts StepCounts
		*kind.In(&counts) = 1
		name, _, _ := strings.Cut(fields.Field(i).Tag.Get("json"), ",")
		if reflect.ValueOf(counts).Field(i).Int() != 1 || name != kind.Key {
			t.Errorf("%s is not counted under %q", kind.Action, kind.Key)
		}
		if KindOf("would_"+kind.Action) != kind || kind.Fact.Kind() != kind || !kind.Fact.isCounter() {
			t.Errorf("%s has no action or no counter of its own", kind.Action)
		}
		if kind.Noun == "" || kind.Taken == "" || kind.Thing == "" || kind.Deed(1) == "" || kind.Short(&Step{}) == "" {
			t.Errorf("%s lacks some of its words", kind.Action)
		}
	}
}
