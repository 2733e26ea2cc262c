package stories

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/tool"
)

// routes gives each of these agents a webhook of its own.
func (w *world) routes(agents ...string) object {
	webhooks := object{}
	for _, agent := range agents {
		webhooks[agent] = w.url(agent)
	}
	return object{"webhooks": webhooks}
}

var toCy = object{"to": "cy"}

func TestAGiveReachesTheCallersRoutesAtTheNextPassAndOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		w := newWorld(t)
		routes := w.routes("ada", "cy")
		r.watch(0, stalled, askAtOnce, routes)
		result := r.answer(1, "give", toCy)
		same(t, []any{result.Delivery, result.Call != nil}, []any{board.NextWatch, true})
		contains(t, result.Message, "The next pass tells cy and ada.")

		r.watch(2, stalled, routes, object{"dry_run": true})
		r.watch(2, stalled)
		same(t, w.heard("cy"), nil)
		r.race(4, func(_ int, process *rig) { process.watch(3, stalled, routes) })
		r.watch(4, stalled, routes)
		same(t, [][]string{w.heard("cy"), w.heard("ada")}, [][]string{{"reassign"}, {"reassign"}})
		same(t, w.to("cy")[0].steps[0].Call, nil)
		same(t, r.logged(5), []ladder.Action{ladder.Reassign, "answer", ladder.AskPerson})
		same(t, r.actions(5)[0].Delivery, board.Delivered)
		carried := call[history.Report](r, 5, "report").Carried
		same(t, []int{carried.Sent.Reassigns, carried.ByCaller.Reassigns}, []int{1, 0})
	})
}

func TestAGiveByLinkTakesItsCallToTheCallersRouteAndToNobodyElse(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	result, err := r.submit(1, r.ask(w, w.routes("cy")), `{"choice":"give","to":"cy"}`)
	if err != nil {
		t.Fatal(err)
	}
	same(t, result.Call, nil)
	contains(t, result.Message, "Nothing can tell ada to stop")
	same(t, r.watch(2, stalled, w.routes("cy")).Findings[0].PendingCall, nil)
	same(t, w.to("cy")[0].steps[0].Call.Arguments.AssignedTo, "cy")
}

func TestAGiveGoesAtOnceToWhoeverHasAnInbox(t *testing.T) {
	for inboxed, routed := range map[string]string{"ada": "cy", "cy": "ada"} {
		r, w := onSQLite(t), newWorld(t)
		r.checkIn(0, inboxed, "idle")
		r.watch(0, stalled, askAtOnce, w.routes(routed))
		r.answer(1, "give", toCy)
		same(t, len(r.checkIn(1, inboxed, "idle")), 1)
		r.watch(2, stalled, w.routes(routed))
		same(t, []any{len(r.checkIn(3, inboxed, "idle")), w.heard(routed)}, []any{1, []string{"reassign"}})
		same(t, len(r.logged(4)), 3)
		same(t, call[history.Report](r, 5, "report").Totals.Reassigns, 1)
	}
}

func TestAGiveFromAnotherProcessReachesTheStepCommand(t *testing.T) {
	r := onSQLite(t)
	var err error
	if r.key, err = r.app.Accounts.CreateKey(t.Context(), at(0), accounts.KeyRequest{Account: accounts.LocalID, Plan: tool.Pro}); err != nil {
		t.Fatal(err)
	}
	var ran []string
	up := r.rival()
	onStep := func(_ context.Context, step []byte) error {
		ran = append(ran, string(step))
		return nil
	}
	command := &delivery.Command{Account: accounts.LocalID, Serves: theDefault, Run: onStep, Awaited: true}
	up.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, Command: command})
	up.watch(0, stalled, askAtOnce, object{"offer_via": "backup"})
	same(t, r.answer(1, "give", toCy).Call, nil)
	up.watch(2, stalled)
	up.watch(3, stalled)
	same(t, len(ran), 2)
	contains(t, ran[1], `"action":"reassign"`, `"assignedTo":"cy"`)
}

func TestAWaitingGiveFollowsWhatHappenedMeanwhile(t *testing.T) {
	for name, c := range map[string]struct {
		row   object
		mine  bool
		heard []string
	}{
		"it was done":             {row: job("A", "ada", 2, object{"status": "done"})},
		"it left the list":        {row: job("B", "ada", 2)},
		"a third agent took it":   {row: job("A", "di", 2)},
		"the person took it":      {row: job("A", "ada", -90), mine: true},
		"it was assigned by hand": {row: job("A", "cy", 2), heard: []string{"reassign"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := onSQLite(t), newWorld(t)
			r.watch(0, stalled, askAtOnce, w.routes("ada", "cy"))
			r.answer(1, "give", toCy, object{"offer_via": "backup"})
			if c.mine {
				r.answer(2, "mine")
			}
			r.watch(3, list(c.row), w.routes("ada", "cy"))
			same(t, [][]string{w.heard("cy"), w.heard("ada")}, [][]string{c.heard, c.heard})
			for _, post := range w.to("cy") {
				same(t, post.steps[0].Call, nil)
			}
		})
	}
}

func TestTheOldHolderHearsOfAGiveWhoseTaskWasAddedAtOnce(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, stalled, askAtOnce, w.routes("ada"))
	successor := job("B", "cy", 1, object{"title": r.answer(1, "give", toCy).Call.Arguments.Title})
	r.watch(2, list(job("A", "ada", -90), successor), w.routes("ada"))
	contains(t, w.to("ada")[0].steps[0].Message, "ada: please stop")
}

func TestTheNewAgentHasACooldownFromWhenItHears(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, stalled, w.routes("cy"))
	r.answer(1, "give", toCy)
	same(t, steps(r.watch(100, stalled, w.routes("cy"))), said{"A": "none cooldown"})
	same(t, w.heard("cy"), []string{"reassign"})
	same(t, steps(r.watch(160, stalled, w.routes("cy"))), said{"A": "ask_person not_picked_up"})
}

func TestNudgeAgainSaysWhenNothingReachesTheAgent(t *testing.T) {
	for way, unreached := range map[string]bool{"none": true, "ended": true, "idle": false, "route": false} {
		r, routes := onSQLite(t), object{}
		switch way {
		case "ended", "idle":
			r.checkIn(0, "ada", way)
		case "route":
			routes = newWorld(t).routes("ada")
		}
		r.watch(0, stalled, askAtOnce, routes)
		message := r.answer(1, "nudge").Message
		same(t, []any{way, strings.Contains(message, "No route or inbox reaches ada")}, []any{way, unreached})
	}
}

func TestACallThatWentToTheAgentIsNeverPendingForTheCaller(t *testing.T) {
	for status, wantPending := range map[int]bool{http.StatusOK: false, http.StatusGone: true} {
		r, w := onSQLite(t), newWorld(t)
		w.answer("cy", status)
		r.watch(0, stalled, askAtOnce, w.routes("cy"))
		r.answer(1, "give", toCy, object{"offer_via": "backup"})
		r.watch(2, stalled, w.routes("cy"))
		same(t, w.to("cy")[0].steps[0].Call.Arguments.AssignedTo, "cy")
		same(t, r.watch(3, stalled, w.routes("cy")).Findings[0].PendingCall != nil, wantPending)
	}
}
