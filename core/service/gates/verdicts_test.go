package gates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/evidence"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func TestAHoldClaimsNothingAndAReplayGetsTheFirstReceipt(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		decide := func(changes object, want evidence.Reason) {
			t.Helper()
			if got, err := w.evidence(changes); err != nil || got.Reason != want || got.Replayed || got.ExternalActionAuthorized ||
				got.HumanReview != "required" {
				t.Errorf("%v: got %+v (%v), want %s", changes, got, err, want)
			}
		}
		decide(object{"artifact": nil, "required_facts": []string{"slot"}}, evidence.Missing)
		first, err := w.evidence(object{"owner": "ada", "must_refuse": "a double booking"})
		w.must(err)
		if first.Decision != evidence.Draft || first.Receipt.Owner != "ada" || first.Receipt.MustRefuse != "a double booking" {
			t.Errorf("mended evidence: %+v", first)
		}
		w.now = w.now.AddDate(2, 0, 0)
		replay, err := w.evidence(object{"owner": "bo"})
		if diff := cmp.Diff(first.Receipt, replay.Receipt); err != nil || diff != "" || !replay.Replayed ||
			replay.Decision != evidence.Escalate {
			t.Errorf("a replay: %+v (%v) %s", replay, err, diff)
		}
		decide(object{"artifact": "other"}, evidence.Conflicting)
		decide(object{"artifact": "other", "target": "mail", "risk_tags": []string{"money"}}, evidence.NeedsHuman)
		decide(object{"target": "mail"}, evidence.Conflicting)
		if got := len(w.items("receipt")); got != 5 {
			t.Errorf("%d receipts, want one for each call but the replay", got)
		}
		if other, err := newWorld(t, w.records.Items).evidence(nil); err != nil || other.Decision != evidence.Draft {
			t.Errorf("another account: %+v (%v)", other, err)
		}
	})
}

func TestOfRacingCallersOneIsDrafted(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		decisions := make([]string, 6)
		w.race(len(decisions), func(i int) error {
			result, err := w.evidence(object{"task_id": "A", "artifact": i % 2})
			decisions[i] = string(result.Decision)
			return err
		})
		slices.Sort(decisions)
		if got := strings.Join(decisions, " "); got != "draft escalate escalate hold hold hold" {
			t.Error(got)
		}
	})
}

func TestAFailedCommitIsNoPassAndLeavesNothing(t *testing.T) {
	items := &unwritable{Items: env.SQLite(t)}
	w := newWorld(t, items)
	items.down = true
	w.everyToolRefuses(fault.Unavailable)
	items.down = false
	if result, err := w.evidence(nil); err != nil || result.Decision != evidence.Draft {
		t.Errorf("once the store is back: %+v (%v)", result, err)
	}
}

func TestNothingOutlivesItsAccount(t *testing.T) {
	w := newWorld(t, env.SQLite(t))
	_, err := w.accounts.Delete(t.Context(), w.now, w.caller.Account)
	w.must(err)
	w.everyToolRefuses(fault.Unauthorized)
}

func (w *world) everyToolRefuses(code fault.Code) {
	w.t.Helper()
	for _, changes := range []object{nil, {"task_id": "A"}, {"risk_tags": []string{"money"}}, {"schema": false}} {
		_, err := w.evidence(changes)
		w.refused(err, code, "")
	}
	_, err := w.verify(nil)
	w.refused(err, code, "")
	_, err = w.stamp("scope", nil)
	w.refused(err, code, "")
	if left := slices.Concat(w.items("receipt"), w.items("claim"), w.items("verified"), w.items("stamp")); len(left) > 0 {
		w.t.Errorf("%s was stored", left[0].Sort)
	}
}

func TestADamagedRecordIsAnErrorAndNoPass(t *testing.T) {
	for _, kind := range []string{"claim", "verified", "stamp"} {
		for name, damage := range map[string]func(string) string{
			"emptied": func(value string) string { return value[:3] + "{}" },
			"changed": func(value string) string {
				return strings.NewReplacer("h1", "h2", "scope", "build", `"receipt":"`, `"receipt":"x`).Replace(value)
			},
		} {
			t.Run(kind+" "+name, func(t *testing.T) {
				w := newWorld(t, env.SQLite(t))
				w.stampAll("scope", "build", "validate")
				_, err := w.verify(nil)
				w.must(err)
				_, err = w.evidence(nil)
				w.must(err)
				item := w.items(kind)[0]
				item.Value = []byte(damage(string(item.Value)))
				w.must(w.records.Items.Commit(t.Context(), w.now, []store.Write{{Op: store.Put, Item: item, If: store.Always}}))
				if kind == "claim" {
					_, err = w.evidence(nil)
				} else {
					_, err = w.stamp("close", nil)
				}
				w.refused(err, fault.Internal, "damaged")
			})
		}
	}
}

func TestASuiteOfFiftyThousandCases(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		before, after := object{}, object{}
		for i := range 50_000 {
			name := fmt.Sprintf("example/pkg.TestCase/%d", i)
			if before[name] = "pass"; i >= 3000 {
				after[name] = "pass"
			}
		}
		result, err := w.verify(object{"required_suites": []string{"absent"}, "suites": []object{
			{"name": "unit", "log_sha256": strings.Repeat("b", 64), "results": after, "baseline": before},
		}})
		w.must(err)
		for result.Shrink(10_000) {
			if len(result.Findings)+result.Omitted != 3001 {
				t.Fatalf("%d findings, and %d omitted", len(result.Findings), result.Omitted)
			}
		}
		if result.Verdict != verify.Refused || len(result.Findings) != 2 || !slices.Equal(result.Reasons(), result.Receipt.Reasons) {
			t.Errorf("got %+v", result)
		}
	})
}

func TestTheContractJudgesAndAPersonAccepts(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		var batch store.Batch
		batch.Put(store.Meta{Key: board.CriteriaKey(w.caller.Account, "default", "A")},
			board.Criteria{RequestID: "r", MustNotTouch: []string{"*.go"}})
		w.must(w.records.Commit(t.Context(), w.now, &batch))

		tried, err := w.verify(object{"dry_run": true})
		w.must(err)
		if !tried.NeedsReview || tried.Receipt.ID != "" || tried.Receipt.Contract.RequestID != "r" || len(w.items("receipt")) > 0 {
			t.Errorf("a dry run: %+v", tried)
		}
		accepted, err := w.verify(object{"accepted": "Agreed in chat"})
		w.must(err)
		if receipt := accepted.Receipt; receipt.Verdict != verify.Verified || receipt.Accepted != "Agreed in chat" ||
			len(receipt.Findings) != 1 {
			t.Errorf("accepted: %+v", accepted)
		}
		unmet, err := w.verify(object{"accepted": "Agreed in chat", "must_pass": []string{"*"}})
		w.must(err)
		if unmet.Verdict != verify.Refused || unmet.NeedsReview || unmet.Receipt.Accepted != "" {
			t.Errorf("a finding that is not reviewable: %+v", unmet)
		}
		elsewhere, err := w.verify(object{"board": "other"})
		if err != nil || elsewhere.Verdict != verify.Verified {
			t.Errorf("another board: %+v (%v)", elsewhere, err)
		}
	})
}

func TestKnownFailuresAskForTheRulesOfFormat3(t *testing.T) {
	w := newWorld(t, env.SQLite(t))
	cases := object{"good": "pass", "bad": "fail"}
	for _, c := range []struct {
		changes object
		format  int
		reasons string
	}{
		{object{}, 2, ""},
		{object{"known_failures": []string{}}, 3, "still_failing"},
		{object{"known_failures": []string{"b*"}}, 3, ""},
		{object{"verified_for": "B"}, 2, "same_work"},
	} {
		c.changes["suites"] = []object{{"name": "unit", "log_sha256": strings.Repeat("b", 64), "results": cases, "baseline": cases}}
		got, err := w.verify(c.changes)
		if err != nil || strings.Join(got.Reasons(), " ") != c.reasons || got.NeedsReview != (c.reasons != "") ||
			got.Receipt.Format != c.format {
			t.Errorf("%v: got %+v (%v)", c.changes, got, err)
		}
	}
	_, err := w.verify(object{"known_failures": []string{"["}})
	w.refused(err, fault.Invalid, "known_failures[0]")
}

func TestAFullAccountStoresNoReceiptOrStamp(t *testing.T) {
	w := newWorld(t, env.SQLite(t))
	w.caller.StoredLimit = 100
	w.everyToolRefuses(fault.TooLarge)
}
