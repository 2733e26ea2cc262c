package gates

import (
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/contract"
	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func with(base, changes object) object {
	maps.Copy(base, changes)
	return base
}

func leaf(id string, changes object) object {
	return with(object{"leaf_id": id, "title": "Retry", "goal": "Stop hanging", "done_criteria_markdown": "- criteria of " + id}, changes)
}

func issue(number int) object { return object{"repo": "acme/app", "issue_number": number} }

func agreement(id string, source, leafChanges object) object {
	return object{"request_id": id, "source": with(object{"kind": "issue"}, source), "request_text": "Fix it\n",
		"handoff": leaf("a", leafChanges)}
}

func plan(id string, leaves ...object) object {
	return with(agreement(id, issue(7), nil), object{"handoff": nil, "handoffs": leaves})
}

func (f *fixture) save(arguments object) *Saved {
	f.Helper()
	return call[Saved](f, "save_contract", arguments)
}

func (f *fixture) finds(search object, want ...string) {
	f.Helper()
	var got []string
	for _, found := range call[Found](f, "find_contract", search).Contracts {
		got = append(got, found.RequestID)
	}
	if !slices.Equal(got, want) {
		f.Errorf("%v found %q, want %q", search, got, want)
	}
}

func (f *fixture) criteria(boardName, taskID string) board.Criteria {
	f.Helper()
	var criteria board.Criteria
	_, err := f.records.Load(f.Context(), f.now, board.CriteriaKey(f.caller.Account, boardName, taskID), &criteria)
	f.must(err)
	return criteria
}

func TestAContractNeverChanges(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	verdict := call[Readiness](f, "check_ready", object{"request_text": "Fix it"})
	given := with(plan("r", leaf("b", object{"order": 5, "depends_on": []string{"a"}}), leaf("a", object{"order": 2})),
		object{"readiness": verdict.Readiness})
	first := f.save(given)
	f.now = f.now.Add(time.Hour)
	if again := f.save(given); again.SHA256 != first.SHA256 || !slices.Equal(again.LeafOrder, []string{"a", "b"}) ||
		f.items.commits.Load() != 1 {
		t.Errorf("%+v after %d commits", again, f.items.commits.Load())
	}
	f.refuses("save_contract", agreement("r", issue(8), nil), fault.Conflict, "request_id")
	f.finds(issue(8))
	found := call[Found](f, "find_contract", issue(7)).Contracts[0]
	if found.SHA256 != first.SHA256 || found.RequestText != "Fix it\n" || found.Handoffs[0].ID != "b" ||
		*found.Readiness != verdict.Readiness || !found.SavedAt.Equal(env.Start) {
		t.Errorf("%+v", found)
	}
}

func TestOneTextIsAListOfOne(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	listed := f.save(agreement("r", issue(1), object{"in_scope": []string{"the client, and its tests"}}))
	if alone := f.save(agreement("r", issue(1), object{"in_scope": "the client, and its tests"})); alone.SHA256 != listed.SHA256 {
		t.Errorf("got %s, want %s", alone.SHA256, listed.SHA256)
	}
}

func TestRacingSaves(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		f := newFixture(t, items)
		const racers = 4
		failures := make(chan error, 3*racers)
		var group sync.WaitGroup
		for i := range racers {
			for _, given := range []object{
				agreement("", issue(1), nil),
				agreement(fmt.Sprint("own", i), issue(2), object{"task_id": "A"}),
				agreement("contested", issue(3), object{"goal": fmt.Sprint(i)}),
			} {
				group.Go(func() {
					if _, err := f.try("save_contract", given); err != nil {
						failures <- err
					}
				})
			}
		}
		group.Wait()
		close(failures)
		if len(failures) != racers-1 {
			t.Errorf("%d saves failed", len(failures))
		}
		for err := range failures {
			if !fault.Is(err, fault.Conflict) {
				t.Error(err)
			}
		}
		f.finds(issue(1), f.save(agreement("", issue(1), nil)).RequestID)
		f.finds(issue(3), "contested")
		if all := call[Found](f, "find_contract", issue(2)).Contracts; len(all) != racers ||
			f.criteria("default", "A").RequestID != all[0].RequestID {
			t.Errorf("%+v", all)
		}
	})
}

func TestContractsAreFoundByTheirSource(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		f := newFixture(t, items)
		const url, ticket = "https://github.com/acme/app/issues/7", "https://tickets.example/AB-1"
		f.save(agreement("z-first", issue(7), nil))
		f.save(agreement("a-second", object{"issue_url": url}, nil))
		f.save(agreement("m-third", with(issue(7), object{"issue_url": ticket}), nil))
		f.save(agreement("chat", object{"repo": "acme/app"}, nil))
		f.save(agreement("other", issue(70), nil))

		f.finds(object{"repo": "ACME/app/", "issue_number": "7"}, "m-third", "a-second", "z-first")
		f.finds(object{"issue_url": url + "/", "request_id": "other", "skip": 1}, "a-second", "z-first")
		f.finds(with(issue(7), object{"issue_url": ticket}), "m-third", "a-second", "z-first")
		f.finds(object{"issue_url": ticket}, "m-third")
		f.finds(object{"request_id": "chat"}, "chat")
		f.finds(object{"repo": "acme/other", "issue_number": 7})
		for _, search := range []object{{"request_id": "other"}, {"issue_number": 7}} {
			if got := call[Found](f, "find_contract", search); len(got.Contracts) > 0 || got.Note == "" {
				t.Errorf("%v: %+v", search, got)
			}
		}
		f.refuses("find_contract", object{}, fault.Invalid, "issue_url")
		f.refuses("find_contract", object{"repo": "acme/app"}, fault.Invalid, "issue_number")

		f.signIn(accounts.KeyRequest{Account: f.caller.Account, Role: tool.Worker})
		f.finds(issue(70), "other")
		f.signIn(accounts.KeyRequest{})
		f.finds(with(issue(70), object{"request_id": "chat"}))
		f.caller = tool.Caller{}
		f.finds(issue(70))
	})
}

func TestATaskHasTheCriteriaOfItsNewestContract(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	old := agreement("old", nil, object{"task_id": 12, "board": " Ops"})
	f.save(old)
	f.save(plan("new", leaf("y", object{"order": 2, "task_id": "12", "board": "ops", "must_pass": "*y", "must_not_touch": "lib/"}),
		leaf("x", object{"order": 1, "task_id": "12", "board": "ops", "must_pass": []string{"*x"}})))
	f.save(old)
	want := board.Criteria{
		RequestID: "new", Markdown: "- criteria of x\n\n- criteria of y", MustPass: []string{"*x", "*y"}, MustNotTouch: []string{"lib/"},
	}
	if got := f.criteria("ops", "12"); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestEveryMistakeInAContractIsNamed(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	f.refuses("save_contract", object{}, fault.Invalid, "source", "request_text", "handoff")
	f.refuses("save_contract", plan("r"), fault.Invalid, "handoffs")
	f.refuses("save_contract", with(plan("r", leaf("a", nil)), object{"handoff": leaf("a", nil)}), fault.Invalid, "handoffs")
	f.refuses("save_contract", with(agreement("r", object{"kind": "", "issue_number": 0}, object{"goal": " ", "board": "ops"}),
		object{"readiness": object{"clarity": "high", "granularity": "high", "risk": "low"}}), fault.Invalid,
		"source.kind", "source.issue_number", "handoff.goal", "handoff.task_id", "readiness.granularity",
		"readiness.verifiability", "readiness.dependency")
	f.refuses("save_contract", plan("r", leaf("a", nil), leaf("a", object{"order": 1, "depends_on": []string{"z"}}),
		leaf("c", object{"order": 1})),
		fault.Invalid, "handoffs[0].order", "handoffs[1].leaf_id", "handoffs[1].depends_on[0]", "handoffs[2].order")
	if f.items.commits.Load() != 0 {
		t.Error("a refused contract was written")
	}
	if got := f.save(agreement("r", nil, object{"depends": []string{"b"}})).Warnings; len(got) != 1 || got[0].Path != "handoff.depends" {
		t.Errorf("%+v", got)
	}
}

func TestTheLargestContractIsOneCommit(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		f := newFixture(t, items)
		var leaves []object
		for i := range contract.MaxLeaves {
			var noise strings.Builder
			for noise.Len() < contract.MaxBytes/contract.MaxLeaves-200 {
				noise.WriteString(rand.Text())
			}
			leaves = append(leaves, leaf(fmt.Sprint(i),
				object{"order": i, "task_id": fmt.Sprint(i), "done_criteria_markdown": noise.String()}))
		}
		for _, id := range []string{"1", "2", "3"} {
			f.save(with(plan(id, leaves...),
				object{"source": with(issue(7), object{"kind": "k", "issue_url": "https://tickets.example/1"})}))
		}
		found := call[Found](f, "find_contract", issue(7))
		if f.items.commits.Load() != 3 || len(found.Contracts) != 2 || found.Omitted != 1 || f.criteria("default", "89").RequestID != "3" {
			t.Errorf("%d commits, %d found, %d omitted", f.items.commits.Load(), len(found.Contracts), found.Omitted)
		}
		if !found.Shrink(1) || found.Shrink(1) || found.Contracts[0].RequestID != "3" || found.Omitted != 2 {
			t.Error("shrinking did not keep just the newest")
		}
		f.refuses("save_contract", plan("4", append(leaves, leaf("more", object{"order": 999}))...), fault.Invalid, "handoffs")
		f.refuses("save_contract", with(plan("4", leaves...), object{"request_text": strings.Repeat("x", 50_000)}), fault.TooLarge)
	})
}

func TestADamagedContractIsAnError(t *testing.T) {
	for name, damage := range map[string]func(*store.Batch, store.Meta, contract.Sealed){
		"edited": func(batch *store.Batch, meta store.Meta, sealed contract.Sealed) {
			sealed.Handoff.DoneCriteria = "- anything"
			batch.Put(meta, sealed)
		},
		"swapped": func(batch *store.Batch, meta store.Meta, sealed contract.Sealed) {
			sealed.RequestID = "another"
			sealed, _ = contract.Seal(sealed.Contract, sealed.SavedAt)
			batch.Put(meta, sealed)
		},
		"gone": func(batch *store.Batch, meta store.Meta, _ contract.Sealed) { batch.Delete(meta) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, env.SQLite(t))
			f.save(agreement("r", issue(7), nil))
			var sealed contract.Sealed
			meta, err := f.records.Load(t.Context(), f.now, contractKey(f.caller.Account, "r"), &sealed)
			f.must(err)
			var batch store.Batch
			damage(&batch, meta, sealed)
			f.must(f.records.Commit(t.Context(), f.now, &batch))
			f.refuses("find_contract", issue(7), fault.Internal)
			if name != "gone" {
				f.refuses("save_contract", agreement("r", issue(7), nil), fault.Internal)
			}
		})
	}
}

func TestAContractThatIsStillLandingIsNotDamage(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	f.save(agreement("r", issue(7), nil))
	f.items.Items = env.Lagging(f.items.Items, contractKey(f.caller.Account, "r").Kind(), 2)
	if found := call[Found](f, "find_contract", issue(7)); len(found.Contracts) != 1 {
		t.Errorf("found %+v", found)
	}
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	given := agreement("r", issue(7), object{"task_id": "A"})
	f.items.beforeCommit = storeDown
	f.refuses("save_contract", given, fault.Unavailable)
	f.finds(issue(7))

	// The account is deleted between the save's reads and its commit.
	f.items.beforeCommit = func() error {
		f.items.beforeCommit = nil
		_, err := f.accounts.Delete(t.Context(), f.now, f.caller.Account)
		return err
	}
	f.refuses("save_contract", given, fault.Unauthorized)
	if f.finds(issue(7)); !reflect.DeepEqual(f.criteria("default", "A"), board.Criteria{}) {
		t.Error("the criteria outlived the account")
	}
}

func TestALeafKeepsItsReadinessAndItsGlobsAreChecked(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	summary := readiness.Check("Improve it", readiness.Options{}).Readiness
	saved := f.save(agreement("r", nil, object{"readiness": summary, "must_pass": []string{"*a"}}))
	found := call[Found](f, "find_contract", object{"request_id": "r"}).Contracts[0].Handoff
	if found.Readiness == nil || *found.Readiness != summary || len(saved.Warnings) != 1 || saved.Warnings[0].Path != "handoff.task_id" {
		t.Errorf("found %+v, with the warnings %v", found, saved.Warnings)
	}
	f.refuses("save_contract", agreement("bad", nil, object{"must_not_touch": []string{"a", "{b"}}), fault.Invalid,
		"handoff.must_not_touch[1]")
}

func TestAFullAccountKeepsItsContractsAndAnUpgradeMakesRoom(t *testing.T) {
	f := newFixture(t, env.SQLite(t))
	f.accounts = accounts.New(f.records, accounts.Settings{FreeStoredBytes: new(int64(1000))})
	f.save(agreement("first", nil, nil))
	f.refuses("save_contract", agreement("second", nil, nil), fault.TooLarge)
	f.save(agreement("first", nil, nil))
	f.finds(object{"request_id": "first"}, "first")
	_, err := f.accounts.SetPlan(f.Context(), f.now, f.caller.Account, tool.Pro)
	f.must(err)
	f.save(agreement("second", nil, nil))
}
