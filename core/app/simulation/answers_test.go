package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
)

const (
	publicURL = "https://watch.example"
	// answerSnooze is the minutes of each answer that snoozes.
	answerSnooze = 300
)

// answer is one that was committed.
type answer struct {
	*taken
	// spent says that the nudge which it ordered has been sent.
	spent bool
	// waits says that it is a give of which somebody is to hear at the next pass.
	waits bool
	// overtaken says that a pass has since judged a list in which it was pointless, whether or not that pass replied.
	overtaken bool
	// lastListed is the time of the list behind the step that it answers.
	lastListed time.Time
}

// consider may have the person answer a question. address is its link, if it came with one.
func (w *world) consider(id, address string) {
	if w.night != nil {
		w.night.consider(id)
		return
	}
	if !w.weather.stormy() || !w.chance(0.4) {
		return
	}
	choice := pick(w.scheduler, ladder.Choices()...)
	token := strings.TrimPrefix(address, publicURL+delivery.LinkPrefix)
	// Half of them fall among a round's calls.
	wait := pick(w.scheduler, w.between(time.Minute, 3*time.Hour), w.nextRound.Sub(w.now))
	for range pick(w.scheduler, 1, 2, 3) {
		if token != "" {
			choice = pick(w.scheduler, ladder.Choices()...) // Several people may have the link, and disagree.
		}
		arguments := object{"choice": choice, "to": "cy", "minutes": answerSnooze, "note": "From the person"}
		w.after(wait+w.soon(), func() { w.answer(id, token, arguments) })
	}
}

func (w *world) answer(id, token string, arguments object) {
	op := w.operation("answer")
	op.token, op.arguments = token, arguments
	form := w.encode(arguments)
	arguments["task_id"] = id
	ended := func(reply any, err error) {
		result, _ := reply.(*answers.Result)
		if err != nil || result == nil {
			w.seen["an answer that was too late, or failed"]++
			return
		}
		logged := slices.ContainsFunc(w.answers, func(given *answer) bool { return given.op == op })
		if result.Repeated == (logged || op.wroteBoard && !op.followsPlan) && op.refusals == 0 {
			w.breach(answeredOnce, "#%d says that repeated is %v, which is not what it stored", op.id, result.Repeated)
		}
		w.seen["an answer that was repeated"] += count(result.Repeated)
		w.receive(id, ladder.Reassign, result.Call, w.lastOffer(id))
	}
	if token == "" {
		w.call(op, w.key.Key, w.encode(arguments), ended)
		return
	}
	w.start(op, func(ctx context.Context) (any, error) {
		fields, err := args.Parse(form)
		if err != nil {
			return nil, err
		}
		_, result, err := op.process.app.Answers.Submit(ctx, op.process.app.Table.Now(), token, fields)
		return result, err
	}, func(result any, err error) {
		w.sawEnd(op, err)
		ended(result, err)
	})
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// lastAnswer returns the last answer about a task, or nil.
func (w *world) lastAnswer(id string) *answer {
	for _, given := range slices.Backward(w.answers) {
		if given.TaskID == id {
			return given
		}
	}
	return nil
}

// sawAnswer holds an answer, as it is committed, against those before it.
func (w *world) sawAnswer(step *taken) {
	w.seen["an answer of "+string(step.Choice)]++
	w.seen["an answer by link"] += count(step.op.token != "")
	if slices.ContainsFunc(w.answers, func(other *answer) bool { return step.op.token != "" && other.op.token == step.op.token }) &&
		!since(w.forgets, step.op.began) {
		w.breach(answeredOnce, "one link about %s was answered twice", step.TaskID)
	}
	last := w.lastAnswer(step.TaskID)
	if last != nil && last.Choice == step.Choice && w.inForce(last, step.at) && w.now.Sub(last.when) < time.Minute && !w.promptedSince(last) {
		w.breach(answeredOnce, "%s was answered %s twice in a row", step.TaskID, step.Choice)
	}
	given := &answer{taken: step}
	for _, earlier := range w.steps {
		if earlier.TaskID == step.TaskID && !earlier.given() {
			given.lastListed = earlier.op.listed
		}
	}
	w.answers = append(w.answers, given)

	j := w.team.find(step.TaskID)
	j.plot.changed = w.now
	j.abandoned = j.abandoned || step.Choice == ladder.ChoiceIgnore || step.Choice == ladder.ChoiceGive
	delete(w.snoozed, step.TaskID)
	switch step.Choice {
	case ladder.ChoiceSnooze:
		w.snoozed[step.TaskID] = step.at.Add(minutes(answerSnooze))
	case ladder.ChoiceGive:
		// The person must hear again if nobody picks it up. In a plot of several tasks, they have heard of the others.
		j.plot.heard = j.plot.heard && (j.plot.tasks > 1 || !w.weather.stormy())
	case ladder.ChoiceMine, ladder.ChoiceIgnore:
		j.plot.heard = true
	default:
	}
}

// promptedSince reports whether a task's agent has met a new prompt that an answer cannot have been about. That is a new question.
func (w *world) promptedSince(given *answer) bool {
	s := w.team.find(given.TaskID).speaker
	return s != nil && slices.ContainsFunc(s.heard, func(h heard) bool {
		return h.state == ladder.AgentNeedsPerson && h.at.Equal(h.since) && !h.when.Before(given.op.began)
	})
}

// sawGive holds each half of a give against its answer.
func (w *world) sawGive(step *taken) {
	given := w.lastAnswer(step.TaskID)
	if !step.Late {
		given.waits = step.Skip != board.Parties{}
		return
	}
	w.seen["a give that waited for a pass"]++
	if !given.waits {
		w.breach(answeredOnce, "the give of %s was told twice, or after another answer", step.TaskID)
	}
	given.waits = false
	step.carriesCall = step.Call != nil
	if step.carriesCall && given.op.token == "" && w.hooks.OfferVia != "backup" {
		w.breach(offeredOnce, "the call for %s went to the caller of answer, and to %s", step.TaskID, step.To)
	}
}

// pointless reports whether a give's task is done or with a third agent.
func (a *answer) pointless(task row) bool {
	return task.Status == "done" || task.Status == "cancelled" || task.Assignee != a.Assignee && task.Assignee != a.To
}

func (w *world) noteOvertakenGives(op *operation) {
	for _, task := range op.rows {
		if given := w.lastAnswer(task.ID); given != nil && given.waits && given.when.Before(op.lastRead) && given.pointless(task) {
			given.overtaken = true
		}
	}
}

// judgeWaitingGives wants a watch to leave no earlier give waiting, unless it is pointless.
func (w *world) judgeWaitingGives(op *operation) {
	for _, task := range op.rows {
		given := w.lastAnswer(task.ID)
		if given == nil || !given.waits || !given.when.Before(op.began) {
			continue
		}
		given.waits = false
		if !given.pointless(task) && !given.overtaken && !since(w.resets, given.when) {
			w.breach(accountedFor, "#%d did not tell of the give of %s", op.id, task.ID)
		}
	}
}

// inForce reports whether nothing can have ended an answer.
func (w *world) inForce(given *answer, at time.Time) bool {
	j := w.team.find(given.TaskID)
	stepped := slices.ContainsFunc(w.steps, func(step *taken) bool {
		return step.TaskID == given.TaskID && !step.given() && step.when.After(given.when)
	})
	// Mine and ignore end only with what happens after them. The others can meet a change that no call had yet seen.
	moved := !j.moved.Before(given.when.Add(-lag))
	if given.Choice != ladder.ChoiceMine && given.Choice != ladder.ChoiceIgnore {
		moved = !j.moved.Before(given.lastListed.Add(-lag)) || j.plot.changed.After(given.when)
	}
	return !stepped && !moved && !since(w.resets, given.when) && at.Sub(given.at) < 7*day
}

// judgeAnswered holds a step against the person's last answer, and reports whether it is the nudge that they ordered.
func (w *world) judgeAnswered(step *taken) (ordered bool) {
	given := w.lastAnswer(step.TaskID)
	if given == nil || given.spent {
		return false
	}
	if (given.Choice == ladder.ChoiceMine || given.Choice == ladder.ChoiceIgnore) && w.inForce(given, step.at) {
		w.breach(answeredOnce, "%s got %s after the answer %s", step.TaskID, step.Action, given.Choice)
	}
	ordered = given.Choice == ladder.ChoiceNudge && step.Action.Rung() == ladder.Nudge
	noted := strings.Contains(step.Message, given.Note)
	if ordered && !noted && w.inForce(given, step.at) {
		w.breach(answeredOnce, "the nudge that the person ordered for %s lacks their note", step.TaskID)
	}
	given.spent = given.Choice == ladder.ChoiceNudge
	w.seen["an ordered nudge"] += count(ordered && noted)
	return ordered && noted
}

// judgeHours allows for a clock that is off, and for the length of a call.
func (w *world) judgeHours(step *taken, what string) {
	hours, opens, closes := w.rules.AgentHours, 5*time.Hour, 23*time.Hour
	if step.asks() {
		hours, opens, closes = w.rules.PersonHours, 8*time.Hour, 22*time.Hour
	}
	clock := w.now.Sub(w.now.Truncate(day))
	if hours != "" && (clock < opens-maxSkew || clock > closes+lag) {
		w.breach(withinHours, "%s for %q was %s outside %s", step.Action, step.TaskID, what, hours)
	}
}
