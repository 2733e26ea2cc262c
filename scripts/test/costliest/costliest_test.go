package costliest

import (
	"net/http"
	"slices"
	"testing"

	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

func TestAnAccountIsChargedForAllThatTheStoreAndTheWireCarry(t *testing.T) {
	ways, err := Measure(t.Context(), Config{Table: env.SQLite(t), Plan: tool.Pro, Tasks: 40, Samples: "../../../events/lambda"})
	if err != nil {
		t.Error(err)
	}
	const unit = 1e-6
	for _, way := range ways {
		carried, charged := way.Carried/unit, way.Charged/unit
		switch {
		case way.Touched && charged < carried:
			t.Errorf("%s (%d) carried %.1f units, and was charged only %.1f", way.Name, way.Status, carried, charged)
		case !way.Touched && (charged > 0 || carried > 20):
			t.Errorf("%s (%d) is no account's, yet carried %.1f units and was charged %.1f", way.Name, way.Status, carried, charged)
		// A commit that fails is charged, since DynamoDB may have billed it.
		case charged > 2*carried+15 && way.Status != http.StatusServiceUnavailable:
			t.Errorf("%s (%d) carried only %.1f units, and was charged %.1f", way.Name, way.Status, carried, charged)
		}
	}
	for _, name := range []string{"POST of an answer link", "signing in: /oauth/token", "watch in a batch", "due timer", "due log"} {
		if !slices.ContainsFunc(ways, func(way Way) bool { return way.Name == name && way.Status == http.StatusOK && way.Charged > 0 }) {
			t.Errorf("%s never worked", name)
		}
	}
}

func TestARequestThatNobodyPaysForAndNoLimitCountsHasAShortReply(t *testing.T) {
	ways, err := MeasureKeyless(t.Context(), Config{Table: env.SQLite(t), Tasks: 200, Samples: "../../../events/lambda"}, 400<<10)
	if err != nil {
		t.Error(err)
	}
	for _, way := range ways {
		if !way.Counted && way.Sent > 200_000 {
			t.Errorf("%s %s with %s (%d) sent %d bytes", way.Route.Method, way.Route.Path, way.Name, way.Status, way.Sent)
		}
	}
	if !slices.ContainsFunc(ways, func(way KeylessWay) bool { return way.Name == "a listing" && way.Sent > 5<<10 }) {
		t.Error("no tools were listed")
	}
}
