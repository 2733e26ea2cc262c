package simulation

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
)

// retries are the documented waits between attempts.
var retries = []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute}

// recordTries is how often a sender must have asked the store to record an answer before it counts as cut off.
const recordTries = 3

// recipient is the URL whose outcome is the step's.
func (w *world) recipient(step *taken) string {
	if step.asks() {
		return w.hooks.Person
	}
	return w.hooks.of(step.To)
}

// judgePost finds the committed step that a receiver was sent.
func (w *world) judgePost(p *post, sent webhook.Step) *taken {
	at := slices.IndexFunc(w.steps, func(step *taken) bool {
		return step.at.Equal(p.At) && step.TaskID == sent.TaskID && string(step.Action) == sent.Action && step.To == sent.To &&
			step.says(sent.Message)
	})
	if at < 0 || !w.steps[at].acted() {
		w.breach(onlyCommitted, "#%d sent %s for %q, which is not in the log", p.op.id, sent.Action, sent.TaskID)
		return nil
	}
	step := w.steps[at]
	toRecipient, offers := p.URL == w.recipient(step), step.Action == ladder.Reassign
	if !toRecipient && (!offers || p.URL != w.hooks.of(step.holder())) {
		w.breach(onlyCommitted, "%s for %q went to %s", sent.Action, sent.TaskID, p.URL)
	}
	if want, long := w.hooks.routeTo(p.URL); long && string(p.Kind) != want.Kind || !maps.Equal(p.Headers, want.Headers) {
		w.breach(onlyCommitted, "%s got a post of the kind %s with the headers %v", p.URL, p.Kind, p.Headers)
	}
	if (sent.AnswerURL != "") != (step.asks() && step.Subject() != "") {
		w.breach(onlyCommitted, "%s for %q has the answer link %q", sent.Action, sent.TaskID, sent.AnswerURL)
	}
	if step.asks() {
		w.judgeHours(step, "sent")
	}
	if (sent.Call != nil) != (step.carriesCall && toRecipient) {
		w.breach(offeredOnce, "the call for %s went to %s, who is not its one party, or did not", sent.TaskID, p.URL)
	}
	if slices.ContainsFunc(step.posts, func(other *post) bool { return other.URL == p.URL && other.ID != p.ID }) {
		w.breach(noNeedlessCopy, "%s for %q was sent under two ids", sent.Action, sent.TaskID)
	}
	return step
}

// mayBeDropped reports whether a step's ladder can have restarted.
func (w *world) mayBeDropped(step *taken) bool {
	switch {
	case !w.plans[len(w.plans)-1].when.Before(step.when.Add(-lag)):
		return true
	case len(w.forgets) > 0 && !w.forgets[len(w.forgets)-1].Before(step.when):
		return true
	case step.Why == ladder.WhyFleetDown:
		return !w.night.downSince(step.when)
	// A session needs only its latest wake.
	case step.revives() && slices.ContainsFunc(w.steps, step.outdatedBy):
		return true
	case step.TaskID == "":
		return w.revivedSince(step)
	default:
		return w.movedSince(step) || w.causeHasPassed(step)
	}
}

func (s *taken) outdatedBy(other *taken) bool {
	return other.TaskID == s.TaskID && other.revives() && other.when.After(s.when)
}

func (w *world) judgeDrop(step *taken) {
	if !w.mayBeDropped(step) {
		w.breach(accountedFor, "%s for %q was dropped, though it still mattered", step.Action, step.TaskID)
	}
}

// shown reads the whole log as its owner would.
func (w *world) shown() []history.Action {
	reader := w.bystander(new(w.now.Add(maxSkew)))
	caller, err := reader.Table.Identify(w.t.Context(), w.key.Key, "")
	if err != nil {
		w.t.Fatal(err)
	}
	var actions []history.Action
	for arguments := (object{"limit": 200}); ; {
		reply, err := reader.Table.Call(w.t.Context(), caller, "actions", w.encode(arguments))
		page, ok := reply.(*history.Actions)
		if !ok {
			w.t.Fatal(err)
		}
		actions = append(actions, page.Actions...)
		if page.NextCursor == "" {
			return actions
		}
		arguments["cursor"] = page.NextCursor
	}
}

// judgeLog holds what actions shows against what was committed and what the receivers got.
func (w *world) judgeLog() {
	actions := w.shown()
	steps := slices.DeleteFunc(slices.Clone(w.steps), (*taken).IsCopy)
	if len(actions) != len(steps)+len(w.answers) {
		w.breach(accountedFor, "actions shows %d of %d steps and answers", len(actions), len(steps)+len(w.answers))
	}
	for _, step := range w.steps {
		w.judgeHolderTold(step)
	}
	for _, step := range steps {
		// A forget can put two like steps into one second, so the status must fit too.
		at := slices.IndexFunc(actions, func(a history.Action) bool {
			return a.At.Equal(step.at.Truncate(time.Second)) && a.TaskID == step.TaskID && a.Action == step.Action &&
				w.mayShowAs(step, a.Delivery)
		})
		if at < 0 && step.Inbox {
			w.breach(neverLost, "actions does not show what %s did with %s for %s", step.To, step.Action, step.TaskID)
			continue
		} else if at < 0 {
			w.breach(accountedFor, "actions does not show %s for %q as %q", step.Action, step.TaskID, step.shownAs())
			continue
		}
		w.seen["shown as "+string(actions[at].Delivery)]++
		if step.Inbox {
			w.seen["a message shown as "+string(actions[at].Delivery)]++
		} else if step.acted() {
			w.judgeOutcome(step, actions[at].Delivery)
		}
	}
}

// mayShowAs reports whether a status is a step's. That of an inbox message must fit what its agent did.
func (w *world) mayShowAs(step *taken, status board.Status) bool {
	acknowledged := !w.acknowledged[step.mailID].IsZero()
	switch {
	case !step.Inbox:
		return status == step.shownAs()
	case status == board.Dropped:
		return w.mayBeDropped(step)
	case acknowledged:
		return status == board.Delivered
	default:
		return status == board.InInbox
	}
}

func (s *taken) shownAs() board.Status {
	if s.acted() && s.Via == 0 {
		return board.ByCaller
	}
	return s.status()
}

func (s *taken) postsTo(url string) []*post {
	return slices.DeleteFunc(slices.Clone(s.posts), func(p *post) bool { return p.URL != url })
}

func (w *world) judgeOutcome(step *taken, status board.Status) {
	url := w.recipient(step)
	posts := step.postsTo(url)
	answered := func(answer mishap) bool {
		return slices.ContainsFunc(posts, func(p *post) bool { return p.answer == answer })
	}
	acknowledged := slices.ContainsFunc(posts, func(p *post) bool { return p.answer == fine && !p.cutOff() })
	var truthful bool
	switch status {
	case board.ByCaller:
		truthful = url == ""
	case board.Delivered:
		truthful = answered(fine)
	case board.Failed:
		truthful = !acknowledged && (answered(gone) || len(posts) > len(retries))
	case board.Dropped:
		truthful = !acknowledged
	default:
	}
	if !truthful {
		w.breach(accountedFor, "%s for %q shows as %q after %d posts", step.Action, step.TaskID, status, len(posts))
	}
}

// judgeHolderTold wants the holder of a reassigned task to be told by its route.
func (w *world) judgeHolderTold(step *taken) {
	url := w.hooks.of(step.holder())
	if step.Action != ladder.Reassign || step.holder() == "" || step.Skip.Holder || url == "" || len(step.postsTo(url)) > 0 {
		return
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(step.deliveries)), func(o *outcome) bool { return o.status == board.Dropped }) {
		w.breach(accountedFor, "%s was never told that %s was offered to %s", step.Assignee, step.TaskID, step.To)
	}
}

// cutOff reports whether the sender may have had no way to record the answer: it died, or the store kept refusing.
func (p *post) cutOff() bool { return p.op.died || p.op.refusals-p.refusalsBefore >= recordTries }

// judgeCopies holds each attempt at a delivery against the one before.
func (w *world) judgeCopies() {
	for _, id := range slices.Sorted(maps.Keys(w.posts)) {
		posts, recorded := w.posts[id], 0
		for i, next := range posts[1:] {
			last, wait := posts[i], retries[0]
			if !last.cutOff() {
				wait = retries[min(recorded, len(retries)-1)]
				recorded++
				if last.answer == throttled {
					wait = max(wait, retryAfter)
				}
			}
			switch {
			case next.URL != last.URL || !reflect.DeepEqual(next.Steps, last.Steps):
				w.breach(noNeedlessCopy, "%s stands for two messages", id)
			case !last.cutOff() && (last.answer == fine || last.answer == gone || recorded > len(retries)):
				w.breach(noNeedlessCopy, "#%d sent %s again, after #%d had ended it with the answer %q", next.op.id, id, last.op.id,
					last.answer)
			case next.clock.Sub(last.clock) < wait:
				w.breach(noNeedlessCopy, "#%d sent %s again after %v, not %v", next.op.id, id, next.clock.Sub(last.clock), wait)
			case last.accepted() && next.accepted():
				w.seen["a second copy"]++
			}
		}
	}
}
