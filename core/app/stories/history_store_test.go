package stories

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) itemsOfKind(kind string) []store.Item {
	items, err := r.items.Query(r.t.Context(), at(0), store.Query{Partition: store.AccountPartition(r.key.Account), Prefix: kind + "#"})
	r.must(err)
	return items
}

// asFirstRelease rewrites what is stored the way the first release kept it: one log, and no totals.
func (r *rig) asFirstRelease() {
	ctx, records := r.t.Context(), store.Records{Items: r.items}
	for _, item := range slices.Concat(r.itemsOfKind("totals"), r.itemsOfKind("board"), r.itemsOfKind("log"), r.itemsOfKind("event")) {
		var (
			record object
			batch  store.Batch
		)
		meta, err := records.Open(ctx, at(0), item, &record)
		r.must(err)
		delete(record, "tally")
		delete(record, "counted")
		changes, _ := record["changes"].([]any)
		for _, change := range changes {
			fields, _ := change.(object)
			delete(fields, "after")
		}
		switch item.Kind() {
		case "totals":
			batch.Delete(meta)
		case "event":
			batch.Delete(meta)
			batch.Put(store.Meta{Key: board.EntryKey(r.key.Account, fmt.Sprint(record["id"])), Expires: meta.Expires}, record)
		default:
			batch.Put(meta, record)
		}
		r.must(records.Commit(ctx, at(0), &batch))
	}
}

// troubledDay plays a day on two boards, on which every task is in trouble for as long as it is held. bo's route is dead.
func (r *rig) troubledDay(w *world, start float64) {
	w.answer("others", http.StatusGone)
	for _, name := range []string{"ops", "web"} {
		settings := object{"board": name, "webhooks": object{"bo": w.url("others")}}
		a, b, c := job("A", "ada", start-90), job(fmt.Sprint("B", start), "bo", start-90), job(fmt.Sprint("C", start), "ada", start-90)
		r.watch(start, settings, list(a, b, c))
		r.watch(start+60, settings, list(job("A", "ada", start+59, object{"status": "done"}), b, c))
		r.watch(start+70, settings, list(with(b, object{"status": "done"})))
	}
}

func TestAFirstReleaseLogGivesTheSameReport(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		r.troubledDay(w, 0)
		r.troubledDay(w, 2*day)
		periods := []object{{}, {"days": 2}, {"board": "web"}}
		var want []string
		for _, period := range periods {
			want = append(want, encoded(t, r.report(2*day+80, period)))
		}
		contains(t, want[0], `"totals":{"stalled":10,"failing":0,"nudges":20,`)
		contains(t, want[0], `"undelivered":8`, `"nudge_1":4,"nudge_2":0`, `"nothing":4`)

		r.asFirstRelease()
		got := make([]string, 6)
		r.race(len(got), func(n int, process *rig) {
			report, err := process.try(2*day+80, "report", periods[n%3])
			if err != nil {
				t.Error(err)
			}
			got[n] = encoded(t, report)
		})
		same(t, got, slices.Concat(want, want))
		same(t, len(r.itemsOfKind("oldtotals")), 2)
	})
}

func TestOldAndNewEntriesOfOneDayAreEachCountedOnce(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled)
	r.asFirstRelease()
	r.watch(60, stalled)
	for range 2 {
		same(t, r.report(61).Totals, history.Totals{Stalled: 1, StepCounts: counts{Nudges: 2}})
	}
}

func TestAnOldEntryAfterNewOnesIsFoundThroughItsBoard(t *testing.T) {
	r := onSQLite(t)
	r.watch(60, stalled, object{"board": "old"})
	r.asFirstRelease()
	r.watch(0, stalled, object{"board": "new"})
	r.watch(70, list(job("A", "ada", 69)), object{"board": "old"})
	same(t, r.report(71).Totals, history.Totals{Stalled: 2, Recovered: 1, StepCounts: counts{Nudges: 2}})
}

func TestAMigrationGoesOnFromWhereItStopped(t *testing.T) {
	r := onSQLite(t)
	for n := range 3 {
		r.watch(float64(n*day), stalled, object{"board": fmt.Sprint(n)})
	}
	r.asFirstRelease()
	view := board.NewView(tool.Caller{Account: r.key.Account})
	done, err := r.app.Boards.MigrateTotals(t.Context(), at(2*day), view, time.Time{}, func() bool { return false })
	r.must(err)
	same(t, []any{done, len(r.itemsOfKind("oldtotals"))}, []any{false, 1})
	same(t, r.report(2*day).Totals, history.Totals{Stalled: 3, StepCounts: counts{Nudges: 3}})
}

// nightOfTrouble has steps before a UTC midnight and recoveries after it, so that they lie in different chunks of a migration.
func (r *rig) nightOfTrouble(w *world) {
	w.answer("others", http.StatusGone)
	settings := object{"webhooks": object{"bo": w.url("others")}}
	a, b, c := job("A", "ada", -90), job("B", "bo", -90), job("C", "ada", -90)
	r.watch(0, settings, list(a, b, c))
	r.watch(day, settings, list(job("A", "ada", day), b, c))
	r.watch(2*day, settings, list(job("B", "bo", 2*day), c))
	r.watch(3*day, settings, list(job("C", "ada", 3*day)))
	r.asFirstRelease()
}

func TestAMigrationThatIsInterruptedAtAnyCommitGivesTheSameReport(t *testing.T) {
	whole := onSQLite(t)
	whole.nightOfTrouble(newWorld(t))
	want := whole.report(3 * day)
	same(t, want.RecoveredAfter, history.RecoveredAfter{Nudge1: 1, Person: 1, Nothing: 1})
	chunks := len(whole.itemsOfKind("oldtotals"))
	same(t, chunks, 4)

	for saved := range chunks {
		r := onSQLite(t)
		r.nightOfTrouble(newWorld(t))
		killed, commits := *r, 0
		killed.items = meddled{r.items, func(_ []store.Write, commit func() error) error {
			if commits++; commits > saved {
				return errors.New("killed")
			}
			return commit()
		}}
		killed.rival().refused(3*day, fault.Unavailable, "report")
		same(t, len(r.itemsOfKind("oldtotals")), saved)
		same(t, encoded(t, r.report(3*day)), encoded(t, want))
	}

	// Here each report runs out of time after one chunk.
	eachStore(t, func(t *testing.T, r *rig) {
		r.nightOfTrouble(newWorld(t))
		for n := range chunks {
			view := board.NewView(tool.Caller{Account: r.key.Account})
			done, err := r.app.Boards.MigrateTotals(t.Context(), at(3*day), view, time.Time{}, func() bool { return false })
			r.must(err)
			same(t, done, n == chunks-1)
		}
		same(t, encoded(t, r.report(3*day)), encoded(t, want))
	})
}

func TestAMigrationThatForgotItsOpenTroublesBeginsAgain(t *testing.T) {
	for _, chunks := range []int{1, 4} {
		r := onSQLite(t)
		r.nightOfTrouble(newWorld(t))
		records, key := store.Records{Items: r.items}, store.AccountKey(r.key.Account, "migration")
		// It forgets them after each chunk, and ends with a checkpoint as format 2 wrote it.
		for n := range chunks {
			view := board.NewView(tool.Caller{Account: r.key.Account})
			_, err := r.app.Boards.MigrateTotals(t.Context(), at(3*day), view, time.Time{}, func() bool { return false })
			r.must(err)
			var checkpoint object
			meta, err := records.Load(t.Context(), at(3*day), key, &checkpoint)
			r.must(err)
			checkpoint["open"] = object{}
			if n == chunks-1 {
				delete(checkpoint, "open")
			}
			var batch store.Batch
			batch.Put(meta, checkpoint)
			r.must(records.Commit(t.Context(), at(3*day), &batch))
		}
		report := r.report(3 * day)
		same(t, report.RecoveredAfter, history.RecoveredAfter{Nudge1: 1, Person: 1, Nothing: 1})
		same(t, []int{report.Totals.Recovered, len(r.itemsOfKind("oldtotals"))}, []int{3, 4})
	}
}

func TestAMigrationCreditsNoStepInShadowMode(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.nightOfTrouble(newWorld(t))
	same(t, r.report(3*day).RecoveredAfter, history.RecoveredAfter{Nothing: 3})
}

func TestADamagedRecordIsNamedAndTheRestIsShown(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		for _, name := range []string{"good", "bad"} {
			r.watch(0, stalled, object{"board": name})
		}
		partition, digest := store.AccountPartition(r.key.Account), store.Digest("bad")
		damaged := []string{"board#" + digest, r.itemsOfKind("log")[1].Sort}
		damage := func(sort string) {
			item := store.Item{Key: store.Key{Partition: partition, Sort: sort}, Value: []byte{1, 0, 'j', '{'}, Version: "damaged"}
			r.must(r.items.Commit(t.Context(), at(0), []store.Write{{Item: item, If: store.Always}}))
		}
		damage(damaged[0])
		damage(damaged[1])
		boards, report, actions := call[history.BoardList](r, 1, "boards"), r.report(1), call[history.Actions](r, 1, "actions")
		same(t, []any{len(boards.Boards), len(actions.Actions), report.Totals.Nudges}, []any{1, 1, 2})
		contains(t, boards.Warnings[0].Message, damaged[0], `board "bad"`)
		contains(t, report.Warnings[0].Message, damaged[0])
		contains(t, actions.Warnings[0].Message, damaged[1])
		call[watch.Forgotten](r, 2, "forget", object{"board": "bad"})
		same(t, len(call[history.BoardList](r, 3, "boards").Warnings), 0)

		// Damaged totals do not stop the ladder, which begins them again.
		totals := "totals#" + at(0).Format(time.DateOnly) + "#" + store.Digest("good")
		damage(totals)
		contains(t, encoded(t, r.report(4).Warnings), totals)
		same(t, steps(r.watch(60, stalled, object{"board": "good"})), said{"A": "nudge ada"})
		contains(t, encoded(t, r.report(61).Warnings), "may be too low for good")
	})
}

func TestBoardsComeInPagesWithTheirAgents(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		names := []string{"a", "b", "c", "d", "e"}
		for _, name := range names {
			r.watch(0, stalled, object{"board": name})
			r.checkIn(0, "agent-"+name, "idle", object{"board": name})
		}
		r.schedule(0, object{"board": "c"})
		call[watch.Snoozed](r, 0, "snooze", object{"board": "never", "task_id": "A", "minutes": 5})
		r.checkIn(0, "ada", "idle", object{"board": "unwatched"})
		for limit, wantPages := range map[int]int{1: 5, 2: 3, 5: 1} {
			var got []string
			page, pages := &history.BoardList{}, 0
			for ; pages == 0 || page.NextCursor != ""; pages++ {
				page = call[history.BoardList](r, 1, "boards", object{"limit": limit, "cursor": page.NextCursor})
				for _, shown := range page.Boards {
					idle := history.Status{State: "idle", Since: at(0), LastCheckIn: at(0)}
					same(t, shown.Agents, []history.Agent{{Agent: "agent-" + shown.Board, Status: idle, Sessions: []history.Session{{Status: idle}}}})
					same(t, shown.Schedule != nil && !shown.Schedule.NextSweepAt.IsZero(), shown.Board == "c")
					got = append(got, shown.Board)
				}
			}
			slices.Sort(got)
			same(t, []any{got, pages}, []any{names, wantPages})
		}
		shrunk := call[history.BoardList](r, 1, "boards")
		shrunk.Shrink(1 << 20)
		rest := call[history.BoardList](r, 1, "boards", object{"cursor": shrunk.NextCursor})
		same(t, []int{len(shrunk.Boards), len(rest.Boards)}, []int{1, 4})
		r.refused(1, fault.Invalid, "boards", object{"cursor": "account#other"})
	})
}

// readUnits is what a call would cost on DynamoDB.
func (r *rig) readUnits(minute float64, name string, arguments object) int {
	r.clock.Set(at(minute))
	body, err := json.Marshal(arguments)
	r.must(err)
	caller, err := r.app.Table.Identify(r.t.Context(), r.key.Key, "")
	r.must(err)
	ctx, meter := store.WithMeter(r.t.Context())
	_, err = r.app.Table.Call(ctx, caller, name, body)
	r.must(err)
	reads, _ := meter.Units()
	return reads
}

func TestReadsGrowWithTheAnswerAndNotWithTheLog(t *testing.T) {
	r := onSQLite(t)
	// Each round makes an entry with a step, and one with a recovery alone.
	play := func(from, to int) {
		for n := from; n < to; n++ {
			name := object{"board": fmt.Sprint(n % 3)}
			r.watch(0, list(job(fmt.Sprint(n), "ada", -90)), name)
			r.watch(0, list(job(fmt.Sprint(n), "ada", 0, object{"status": "done"})), name)
		}
	}
	costs := func() []int {
		one := object{"limit": 1}
		ofBoard := with(one, object{"board": "1"})
		return []int{r.readUnits(1, "actions", one), r.readUnits(1, "actions", ofBoard), r.readUnits(1, "report", object{})}
	}
	play(0, 12)
	few := costs()
	play(12, 90)
	many := costs()
	same(t, many[:2], few[:2])
	if many[2] > few[2]+3 {
		t.Errorf("a report read %d units after 12 rounds, and %d after 90", few[2], many[2])
	}
}
