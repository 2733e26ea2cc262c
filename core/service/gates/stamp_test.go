package gates_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/stages"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestCloseNeedsAReceiptCommittedAfterValidate(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		verifyThenFailToClose := func(changes object, between ...string) {
			t.Helper()
			_, err := w.verify(changes)
			w.must(err)
			w.stampAll(between...)
			_, err = w.stamp("close", nil)
			w.refused(err, fault.Conflict, "no verified receipt")
		}
		// The clock stands still, so only the order of the calls tells these apart.
		verifyThenFailToClose(nil, "scope", "build", "validate")
		verifyThenFailToClose(object{"task_id": "B"})
		verifyThenFailToClose(object{"required_suites": []string{"absent"}})
		verifyThenFailToClose(nil, "build", "validate")

		w.now = w.now.Add(-time.Second)
		_, err := w.verify(object{"board": "another"})
		w.must(err)
		w.stampAll("validate") // A repeat, which must not make the receipt too early.
		w.race(4, func(int) error {
			result, err := w.stamp("close", nil)
			if err == nil && len(result.Trail) != 6 {
				err = fmt.Errorf("the trail is %v", result.Trail)
			}
			return err
		})
		_, err = w.stamp("scope", nil)
		w.refused(err, fault.Conflict, "is closed")
		if other, err := w.stamp("scope", object{"branch": "other"}); err != nil || len(other.Trail) != 1 {
			t.Errorf("another branch: %+v (%v)", other, err)
		}
	})
}

// asFormat2 rewrites the task's latest verdict as formats 1 and 2 had it: the bare id of its last verified receipt.
func (w *world) asFormat2(receipt string) {
	w.t.Helper()
	item := w.items("verified")[0]
	var batch store.Batch
	batch.Put(store.Meta{Key: item.Key, Version: item.Version},
		object{"seal": store.Digest(item.Sort, strconv.Quote(receipt)), "content": receipt})
	w.must(w.records.Commit(w.t.Context(), w.now, &batch))
}

func TestCloseGoesByTheLatestVerdict(t *testing.T) {
	verdicts := map[rune]object{
		'v': nil,
		'r': {"required_suites": []string{"absent"}},
		'n': {"must_not_touch": []string{"a.go"}},
		'e': {"required_suites": []string{"absent"}, "board": "elsewhere"},
		'o': {"required_suites": []string{"absent"}, "task_id": "other"},
	}
	// Verified, refused, in need of review, refused elsewhere, and another task refused.
	for order, closes := range map[string]bool{"vr": false, "vn": false, "ve": false, "rvr": false, "rv": true, "vrv": true, "vo": true} {
		for _, gap := range []time.Duration{0, time.Minute} {
			for _, old := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, %s apart, format 2 %t", order, gap, old), func(t *testing.T) {
					w := newWorld(t, env.SQLite(t))
					w.stampAll("scope", "build", "validate")
					_, err := w.evidence(object{"task_id": "A", "handoff_id": "first"})
					w.must(err)
					var passed string
					for _, letter := range order {
						w.now = w.now.Add(gap)
						result, err := w.verify(verdicts[letter])
						w.must(err)
						if letter == 'v' {
							passed = result.Receipt.ID
						}
					}
					if old {
						w.asFormat2(passed)
					}
					if !closes {
						_, err = w.stamp("close", nil)
						w.refused(err, fault.Conflict, "refused since")
						_, err = w.verify(nil)
						w.must(err)
					}
					w.stampAll("close")
				})
			}
		}
	}
}

func TestRacingStampsAreAllKeptAndARepeatKeepsItsTime(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.stampAll("scope")
		w.race(5, func(i int) error {
			_, err := w.stamp("spec", object{"run_id": i})
			return err
		})
		w.stampAll("build")
		w.now = w.now.Add(time.Hour)
		if again, err := w.stamp("build", nil); err != nil || !again.Repeated || len(again.Trail) != 7 ||
			!again.Trail[6].At.Equal(env.Start) {
			t.Errorf("got %+v (%v)", again, err)
		}
	})
}

func TestALongTrailIsBoundedAndStillKnowsWhatWasClosed(t *testing.T) {
	w := newWorld(t, env.SQLite(t))
	w.stampAll("scope", "build", "validate")
	_, err := w.verify(nil)
	w.must(err)
	w.stampAll("close")
	for i := range stages.MaxTrail {
		_, err := w.stamp("scope", object{"iteration": i})
		w.must(err)
	}
	_, err = w.stamp("scope", nil)
	w.refused(err, fault.Conflict, "is closed")
	result, err := w.stamp("scope", object{"iteration": "last"})
	if err != nil || len(result.Trail) != stages.MaxTrail || result.Omitted != 5 {
		t.Fatalf("%d stamps, and %d omitted (%v)", len(result.Trail), result.Omitted, err)
	}
	if !result.Shrink(1<<20) || result.Trail[0].Iteration != "last" || result.Omitted != stages.MaxTrail+4 {
		t.Errorf("shrunk to %+v", result)
	}
}

func TestAStampThatIsLostIsDamage(t *testing.T) {
	w := newWorld(t, env.SQLite(t))
	w.stampAll("scope", "spec", "build")
	w.must(w.records.Items.Commit(t.Context(), w.now, []store.Write{{Op: store.Delete, Item: w.items("stamp")[1], If: store.Always}}))
	_, err := w.stamp("validate", nil)
	w.refused(err, fault.Internal, "damaged")
}
