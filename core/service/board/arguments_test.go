package board

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
)

func TestTheDefaultsThatAreShownAreTheLadders(t *testing.T) {
	var given args.Object
	shown := 0
	for _, param := range args.Params[Settings]() {
		if value, err := json.Marshal(param.Default); err == nil && param.Default != nil {
			given.Add(param.Name, value)
			shown++
		}
	}
	settings, check := args.Decode[Settings](&given, args.Options{})
	if got := settings.Policy(); check.Err() != nil || shown < 5 || !reflect.DeepEqual(got, ladder.DefaultPolicy()) {
		t.Errorf("%d defaults give %+v, %v", shown, got, check.Err())
	}
}
