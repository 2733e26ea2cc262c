package stories

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/test/env"
)

// askAtOnce makes a stalled task's first step a question.
var askAtOnce = object{"nudges_before_reassign": 0}

func (r *rig) answer(minute float64, choice string, more ...object) *answers.Result {
	r.t.Helper()
	return call[answers.Result](r, minute, "answer", with(object{"task_id": "A", "choice": choice}, more...))
}

func (r *rig) logged(minute float64) (actions []ladder.Action) {
	r.t.Helper()
	for _, action := range r.actions(minute) {
		actions = append(actions, action.Action)
	}
	return actions
}

// ask has the person asked about A at minute 0, by a service that knows its address. It returns the link's token.
func (r *rig) ask(w *world, more ...object) string {
	r.t.Helper()
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, AllowLocalURLs: true, PublicURL: "https://watch.example/"})
	r.watch(0, with(with(stalled, askAtOnce, object{"person_webhook": w.url("person")}), more...))
	_, token, _ := strings.Cut(w.to("person")[0].body, `"answer_url":"https://watch.example/a/`)
	token, _, _ = strings.Cut(token, `"`)
	return token
}

func (r *rig) submit(minute float64, token, form string) (*answers.Result, error) {
	fields, err := args.Parse([]byte(form))
	if err != nil {
		return nil, err
	}
	_, result, err := r.app.Answers.Submit(r.t.Context(), at(minute), token, fields)
	return result, err
}

func (r *rig) linkState(minute float64, token string) ladder.QuestionState {
	r.t.Helper()
	question, err := r.app.Answers.Open(r.t.Context(), at(minute), token)
	if err != nil {
		r.t.Fatal(err)
	}
	return question.State
}

func TestRacingAnswersAreOne(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		r.watch(0, stalled, askAtOnce)
		var first atomic.Int32
		r.race(6, func(_ int, process *rig) {
			if !process.answer(5, "give", object{"to": "cy"}).Repeated {
				first.Add(1)
			}
		})
		same(t, first.Load(), 1)
		same(t, r.logged(6), []ladder.Action{"answer", ladder.Reassign, ladder.AskPerson})
	})
}

func TestAWrongAnswerNamesItsCauseAndChangesNothing(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, askAtOnce, object{"board": "ops"})
	for _, wrong := range []object{
		{"choice": "maybe"}, {"choice": "give"}, {"choice": "give", "to": "@Ada"}, {"choice": "snooze", "minutes": 0},
	} {
		r.refused(1, fault.Invalid, "answer", with(object{"board": "ops", "task_id": "A"}, wrong))
	}
	contains(t, r.refused(1, fault.NotFound, "answer", object{"task_id": "A", "choice": "mine"}).Message, `"default"`, "The boards are: ops.")
	same(t, r.logged(2), []ladder.Action{ladder.AskPerson})
}

func TestAGiveOnTheFreePlanIsOnlySaid(t *testing.T) {
	r := newRig(t, env.SQLite(t), tool.Free)
	r.watch(0, stalled, askAtOnce)
	result := r.answer(1, "give", object{"to": "cy"})
	contains(t, result.Message, "would")
	same(t, []any{result.Call == nil, r.logged(2)}, []any{true, []ladder.Action{"answer", "would_reassign", "would_ask_person"}})
}

func TestOfTwoPeopleWhoUseALinkOneAnswers(t *testing.T) {
	eachStore(t, func(t *testing.T, r *rig) {
		token := r.ask(newWorld(t))
		same(t, r.linkState(1, token), ladder.QuestionOpen)
		var answered atomic.Int32
		r.race(4, func(n int, process *rig) {
			result, err := process.submit(2, token, []string{`{"choice":"mine"}`, `{"choice":"ignore"}`}[n%2])
			if err != nil {
				t.Error(err)
			} else if result != nil {
				answered.Add(1)
			}
		})
		same(t, []any{answered.Load(), r.linkState(3, token)}, []any{int32(1), ladder.QuestionAnswered})
	})
}

func TestALinkEndsWithItsLadderOrAfterAWeek(t *testing.T) {
	r := onSQLite(t)
	token := r.ask(newWorld(t))
	same(t, []ladder.QuestionState{r.linkState(7*day-1, token), r.linkState(7*day, token), r.linkState(40*day, token)},
		[]ladder.QuestionState{ladder.QuestionOpen, answers.Expired, answers.Expired})
	r.watch(5, list(job("A", "ada", 4)))
	same(t, r.linkState(6, token), ladder.QuestionRestarted)
}

func TestNoOtherTextIsAToken(t *testing.T) {
	r := onSQLite(t)
	token := r.ask(newWorld(t))
	forged := []string{"", token + "A", token[1:], token[:len(token)-1], token + "\n", strings.Repeat("A", 5000)}
	for i := range token {
		for _, letter := range []string{"A", "B"} {
			if token[i:i+1] != letter {
				forged = append(forged, token[:i]+letter+token[i+1:])
			}
		}
	}
	for _, text := range forged {
		if _, err := r.app.Answers.Open(t.Context(), at(1), text); !fault.Is(err, fault.NotFound) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAGiveByLinkTakesItsCallToTheAgentAndNoToken(t *testing.T) {
	r := onSQLite(t)
	token := r.ask(newWorld(t))
	r.checkIn(1, "cy", "idle")
	result, err := r.submit(2, token, `{"choice":"give","to":"cy","note":"Use staging"}`)
	if err != nil {
		t.Fatal(err)
	}
	mail := r.checkIn(3, "cy", "idle")
	same(t, []any{result.Call == nil, string(result.Delivery), mail[0].Call.Arguments.AssignedTo}, []any{true, "inbox", "cy"})
	contains(t, mail[0].Message, "Use staging")
	same(t, strings.Contains(encoded(t, []any{mail, r.actions(3), r.boards(3)}), token), false)
}

func TestWithNoAddressAQuestionGivesTheCommandWithItsIDQuoted(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, list(job("it's $(x)", "ada", -90)), askAtOnce, object{"board": "my ops", "person_webhook": w.url("person")})
	contains(t, w.to("person")[0].steps[0].Message, `handoffwatch answer --board 'my ops' 'it'\''s $(x)' mine`)
}

func TestALinkIsNotPostedWhereAnAgentReads(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	same(t, r.ask(w, object{"webhooks": object{"*": w.url("person")}}), "")
	contains(t, w.to("person")[0].body, "handoffwatch answer A")
}

func TestADeliveryThatAWrongClockPutOffIsRetried(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.answer("ada", http.StatusServiceUnavailable)
	r.watch(365*day, stalled, w.hooks())
	r.watch(0, stalled, w.hooks())
	w.answer("ada", http.StatusOK)
	r.sweepEvery(60, 1, day)
	same(t, slices.Contains(r.deliveries(day), "retrying"), false)
}

func TestAnOrderedNudgeThatNothingCanCarryIsNoEarlyQuestion(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	r.watch(0, stalled)
	r.schedule(1, w.source(), object{"person_webhook": w.url("person")})
	r.answer(1, "nudge")
	r.sweepEvery(10, 1, 51)
	same(t, w.heard("person"), nil)
	r.sweep(61)
	same(t, w.heard("person"), []string{"unreachable"})
}

func TestACheckInDoesNotLoseThePersonsNote(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, askAtOnce)
	r.answer(1, "nudge", object{"note": "Use staging"})
	r.checkIn(1, "ada", "working")
	same(t, steps(r.watch(2, stalled)), said{})
	contains(t, r.watch(70, stalled).Findings[0].Message, "Use staging")
}

func TestAnEarlierSnoozeDoesNotLoseThePersonsNote(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, askAtOnce)
	r.answer(1, "snooze", object{"minutes": 5})
	r.watch(10, stalled, newWorld(t).routes("ada"))
	contains(t, r.answer(11, "nudge", object{"note": "Use staging"}).Message, "unless it moves")
	same(t, steps(r.watch(12, stalled)), said{})
	contains(t, r.watch(80, stalled).Findings[0].Message, "Use staging")
}

func TestATaskCanBeAnsweredUntilItReallyMoves(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, askAtOnce)
	r.checkIn(1, "ada", "working")
	same(t, steps(r.watch(2, stalled)), said{})
	r.answer(3, "nudge", object{"note": "Use staging"})
	r.watch(4, list(job("A", "ada", 4)))
	r.refused(5, fault.NotFound, "answer", object{"task_id": "A", "choice": "mine"})
}

func TestAGiveOutlastsTheCancellingOfAnEarlierOffer(t *testing.T) {
	r := onSQLite(t)
	first := r.watch(0, stalled, askAtOnce, object{"backup_agent": "cy"}).Findings[0].Call
	r.answer(5, "give", object{"to": "di"})
	cancelled := job("B", "cy", 4, object{"title": first.Arguments.Title, "status": "cancelled"})
	same(t, r.watch(6, list(job("A", "ada", -90), cancelled)).Findings[0].PendingCall.Arguments.AssignedTo, "di")
	same(t, r.answer(7, "give", object{"to": "di"}).Repeated, true)
}

func TestARetryOfAQuestionKeepsToThePersonsHours(t *testing.T) {
	r, w := onSQLite(t), newWorld(t)
	w.answer("person", http.StatusServiceUnavailable)
	r.ask(w, object{"person_hours": at(0).Format("15:04") + "-" + at(1).Format("15:04")})
	w.answer("person", http.StatusOK)
	r.sweepEvery(60, 1, day-1)
	same(t, len(w.to("person")), 1)
	same(t, r.sweep(day).Delivered, 1)
	same(t, w.to("person")[1].body, w.to("person")[0].body)
}

func TestASnoozeOfSomethingUnseenWarns(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled)
	warnings := func(arguments object) string {
		return encoded(t, call[watch.Snoozed](r, 1, "snooze", with(object{"task_id": "A", "minutes": 5}, arguments)).Warnings)
	}
	same(t, warnings(nil), "[]")
	contains(t, warnings(object{"board": "dflt"}), "never been watched", "The boards are: default.")
	contains(t, warnings(object{"task_id": "Z"}), "task_id")
}

func TestExplainUsesTheLastCallsSettingsUnlessGivenOthers(t *testing.T) {
	r := onSQLite(t)
	r.watch(0, stalled, object{"stall_minutes": 120, "person_webhook": "https://secret.example/x"})
	explained := r.watch(1, stalled, object{"explain": "A"}).Explanation
	same(t, []any{explained.State, strings.Contains(explained.Text, "secret")}, []any{ladder.OK, false})
	contains(t, explained.Text, "last call", `"stall_minutes": 120`)
	same(t, r.watch(1, stalled, object{"explain": "A", "stall_minutes": 30}).Explanation.State, ladder.Stalled)
}

func TestABriefAnswerKeepsOnlyWhatAsksSomething(t *testing.T) {
	r := onSQLite(t)
	tasks := with(list(job("A", "ada", -90), job("B", "bo", 0, object{"blocked_by": []string{"A"}})), object{"brief": true})
	same(t, steps(r.watch(0, tasks)), said{"A": "nudge ada"})
	quiet := r.watch(1, tasks)
	same(t, []any{len(quiet.Findings), len(quiet.Waiting), quiet.Counts.Stalled, len(encoded(t, quiet)) < 500}, []any{0, 0, 1, true})
}

func TestBadNewArgumentsAreRefusedByName(t *testing.T) {
	r := onSQLite(t)
	route := object{"url": "https://a.example/"}
	for name, arguments := range map[string]object{
		"person_hours": {"person_hours": "9-5ish"}, "agent_hours": {"agent_hours": "Moonday 01:00-02:00"}, "offer_via": {"offer_via": "post"},
		"max_quiet_minutes": {"max_quiet_minutes": 0}, "person_route": {"person_route": route, "person_webhook": "https://b.example/"},
		"routes.ada": {"routes": object{"ada": route}, "webhooks": object{"Ada": "https://b.example/"}},
	} {
		same(t, r.refused(0, fault.Invalid, "watch", stalled, arguments).Fields[0].Path, name)
	}
}
