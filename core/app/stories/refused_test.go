package stories

import (
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

// A spent account's calls are refused, so their absence says nothing of its agents.

// spentTeam has three sessions at work until the budget is spent at a minute, each on a task that last moved at 0.
func spentTeam(t *testing.T, minute float64) (*rig, *world) {
	r, w := onSQLite(t), newWorld(t)
	w.change(func() { w.tasks = list(job("A", "ada", 0), job("B", "bo", 0), job("C", "cy", 0)) })
	r.schedule(0, w.source(), object{"person_webhook": w.url("person"), "webhooks": object{"*": w.url("agents")}})
	for _, agent := range []string{"ada", "bo", "cy"} {
		r.checkIn(minute, agent, "working")
	}
	r.spend(minute, 240_000)
	return r, w
}

func TestSessionsWhoseCheckInsAreRefusedAreNotTakenForSilent(t *testing.T) {
	r, w := spentTeam(t, 10)
	r.refused(11, fault.QuotaExceeded, "check_in", object{"agent": "ada"})
	moved := []object{job("A", "ada", 0), job("B", "bo", 20), job("C", "cy", 0)}
	w.change(func() { w.tasks = list(moved...) })
	r.sweepEvery(30, 30, 210)
	same(t, [][]string{w.heard("agents"), w.heard("person")}, [][]string{nil, {"sweeps_slowed"}})
	// No session speaks for D, so it is watched as ever.
	w.change(func() { w.tasks = list(append(moved, job("D", "di", 160))...) })
	r.sweep(230)
	same(t, w.heard("agents"), []string{"nudge"})
	// A task that stands still for max_quiet is stalled whatever its session says.
	r.sweep(250)
	same(t, [][]string{w.heard("agents"), w.heard("person")}, [][]string{{"nudge", "nudge", "nudge"}, {"sweeps_slowed"}})
}

func TestSessionsHaveAStallTimeToBeHeardOnceThereIsRoom(t *testing.T) {
	r, _ := spentTeam(t, midnight-120)
	tasks := list(job("A", "ada", midnight-130))
	same(t, []int{r.watch(midnight+59, tasks).Counts.Stalled, r.watch(midnight+60, tasks).Counts.Stalled}, []int{0, 1})
}

func TestRefusalsEndNoTrouble(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.change(func() { w.tasks = list(job("A", "ada", 0)) })
	r.schedule(0, w.hooks(), w.source())
	r.checkIn(0, "ada", "working")
	r.sweep(60)
	r.spend(70, 240_000)
	r.sweep(120)
	same(t, w.heard("ada"), []string{"nudge", "nudge"})
}

func TestAnUpgradeEndsTheAllowanceForRefusals(t *testing.T) {
	r := onSQLite(t)
	r.setPlan(0, tool.Free)
	r.spend(0, 20_000)
	r.setPlan(1, tool.Pro)
	r.checkIn(2, "ada", "working")
	same(t, r.watch(62, list(job("A", "ada", 0))).Counts.Stalled, 1)
}

func TestABoardWhoseCallsAreRefusedIsNotCalledSilent(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.schedule(0, w.hooks())
	r.watch(0, list(job("A", "ada", 0)))
	r.spend(1, 240_000)
	r.sweepEvery(60, 60, midnight+60)
	same(t, [][]string{w.heard("ada"), w.heard("person")}, [][]string{nil, {"sweeps_slowed"}})
	r.sweep(midnight + 120)
	same(t, w.heard("person"), []string{"sweeps_slowed", "board_silent"})
}
