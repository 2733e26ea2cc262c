package stories

import (
	"fmt"
	"net/http"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/test/env"
)

func TestActionsComeNewestFirstInPages(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		for n, name := range []string{"one", "two", "one#", "one"} {
			r.watch(float64(n/2), list(job(fmt.Sprint(n, "a"), "ada", -90), job(fmt.Sprint(n, "b"), "bo", -90)),
				w.hooks(), object{"board": name})
		}
		for name, want := range (said{"": "3a3b2a2b1a1b0a0b", "ONE": "3a3b0a0b", "none": ""}) {
			for _, limit := range []int{1, 3, 4} {
				got := ""
				for page := (&history.Actions{}); ; {
					page = call[history.Actions](r, 2, "actions", object{"board": name, "limit": limit, "cursor": page.NextCursor})
					for _, action := range page.Actions {
						same(t, action.Delivery, "delivered")
						got += action.TaskID
					}
					if page.NextCursor == "" {
						break
					}
				}
				same(t, got, want)
			}
		}
		shrunk := call[history.Actions](r, 2, "actions")
		shrunk.Shrink(1)
		same(t, r.actions(2, object{"cursor": shrunk.NextCursor})[0].TaskID, "0b")
		r.refused(2, fault.Invalid, "actions", object{"cursor": "account#other"})
		same(t, []int{len(r.actions(35*day - 1)), len(r.actions(35*day + 2))}, []int{8, 0})
	})
}

func TestTheReportTellsTheWeek(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	same(t, call[history.Report](r, 0, "report").Text, "No board was watched in the last 7 days.")
	r.watch(-8*day, list(job("OLD", "ada", -9*day)), object{"board": "old"})
	w.answer("others", http.StatusGone)
	hooks := object{"webhooks": object{"bo": w.url("others")}}
	for _, minute := range []float64{0, 30, 60, 120} {
		r.watch(minute, hooks, list(job("A", "ada", -90, object{"backup": "cy"}), job("B", "bo", -90, object{"status": "blocked"}),
			job("C", "ada", -90), job("D", "Ada", -90)))
	}
	r.watch(130, list(job("A", "ada", -90), job("B", "bo", 129), job("C", "ada", -90)))
	report := call[history.Report](r, 140, "report")
	same(t, report.Text, "1 board is not being watched, so stalls there go unseen: old (since 24 February). "+
		"In the last 7 days, 3 tasks stalled and 1 task was failing on the default board. That is up from 1 in the 7 days before. "+
		"Handoff Watch sent 2 nudges. 6 nudges, 1 reassign and 3 questions had no route, and were handed to the caller. "+
		"2 messages could not be delivered, so check the routes. 1 task recovered, 2 hours 10 minutes after the trouble was noticed. "+
		"Of the recoveries, 1 took a person. So 0% of the trouble that ended did so with no person. "+
		"1 task left the list before it was seen to recover. "+
		`1 task still needs a person: C "Job C" on default. 1 more is still stuck.`)
	totals := history.Totals{Stalled: 3, Failing: 1, Recovered: 1, StepCounts: counts{Nudges: 8, Reassigns: 1, Asked: 3}}
	same(t, []history.Totals{report.Totals, report.Days[7].Totals, report.Boards[0].Totals, report.Days[0].Totals},
		[]history.Totals{totals, totals, totals, {}})
	same(t, report.Agents[1], history.AgentTotals{
		Agent: "bo", Held: 1, Troubled: 1, Totals: history.Totals{Failing: 1, Recovered: 1, StepCounts: counts{Nudges: 2, Asked: 1}},
	})

	call[watch.Forgotten](r, 141, "forget", object{"board": "default"})
	same(t, call[history.Report](r, 142, "report").Totals, totals)
}

func TestTheFreeReportSaysWhatWouldHaveBeenDone(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.watch(0, list(job("A", "ada", 0)))
	same(t, call[history.Report](r, 1, "report").Text,
		"In the last 7 days nothing stalled or failed on the default board. Nothing needs a person now.")
	r.watch(60, list(job("A", "ada", 0)))
	r.watch(61, list(job("A", "ada", 0)))
	contains(t, call[history.Report](r, 62, "report").Text, "Pro would have sent 1 nudge.")
}

func TestBoardsShowsTheFirstTwentyFindings(t *testing.T) {
	r := onSQLite(t)
	var tasks []object
	for n := range 25 {
		tasks = append(tasks, job(fmt.Sprint(n), "ada", -90))
	}
	r.watch(0, list(tasks...))
	r.watch(5, list(tasks...))
	shown := r.boards(6)[0]
	same(t, []any{shown.AsOf, shown.Counts.Stalled, len(shown.Findings), shown.Findings[0].Ladder.Nudges}, []any{at(0), 25, 20, 1})
	r.watch(7, list(job("0", "ada", 7)))
	shown = r.boards(8)[0]
	same(t, []any{shown.AsOf, shown.Counts.OK, len(shown.Findings)}, []any{at(7), 1, 0})
}
