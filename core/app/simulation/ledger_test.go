package simulation

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// facts is what an operation was asked to do, and what it was seen to do.
type facts struct {
	// rows is the list that it was given or read, as the tracker stood at listed.
	rows      []row
	listed    time.Time
	dryRun    bool
	snoozes   string
	snoozeFor int
	plan      tool.Plan
	metered   bool
	key       string
	// arguments are those of a snooze, a check-in or an answer. token is an answer's link.
	arguments object
	token     string
	checkInFacts

	// clock is the time by its own process.
	clock time.Time
	// lastRead is when it last read the board before it wrote, by the true clock.
	lastRead time.Time
	// place orders it among the operations on the board: when it wrote the board or, if it did not, last read it.
	place             int
	wrote, wroteBoard bool
	succeeded         bool
	overQuota         bool
	// overBudget says that it ended with the free plan's budget for its day spent, and may have been on that plan.
	overBudget bool
	// followsPlan says that its write was the first to put a change of plan on the board, which any call does.
	followsPlan bool
	// said is its steps: those of its reply or, if that never came, of its commit.
	said []said
}

// said is a step with no trace of the plan under which it was taken.
type said struct {
	task, rung, to string
	nudge          int
	why            string
}

// taken is a step that was committed.
type taken struct {
	board.Step
	op *operation
	// at is its time by the clock of its process, and when by the true one.
	at, when time.Time
	sweep    bool
	// carriesCall says that it is a reassign whose call is for the backup, and not for a caller.
	carriesCall bool
	// ordered says that it is a nudge which the person asked for.
	ordered bool
	// urgent says that a minute's pause stood in for its cooldown.
	urgent bool
	// mailID is its id in its recipient's inbox, once that has been seen.
	mailID string
	// handedTo is the session, other than its task's holder, that got it from there. passedOver has those that checked in and did not.
	handedTo   *session
	passedOver map[*session]bool
	deliveries map[int]*outcome
	posts      []*post
}

// outcome is how a delivery stands in the store.
type outcome struct{ status board.Status }

// post is a request that reached a receiver.
type post struct {
	webhook.Message
	op     *operation
	clock  time.Time
	answer mishap
	// refusalsBefore is op.refusals at the time.
	refusalsBefore int
}

func (p *post) accepted() bool {
	return p.answer == fine || p.answer == replyLost || p.answer == diesAfter
}

type reading struct {
	op    *operation
	clock time.Time
	ok    bool
}

type planChange struct {
	when time.Time
	plan tool.Plan
}

// ledger is what was seen at the seams. It borrows the service's types to decode the log, and none of its logic.
type ledger struct {
	steps   []*taken
	posts   map[string][]*post
	reads   []reading
	entries map[string]map[int]*outcome
	// pending counts the deliveries that have not ended.
	pending int
	due     map[store.Key]time.Time
	places  int
	answers []*answer
	// acknowledged says when each inbox message was. checkedIn is the place of the last check-in.
	acknowledged map[string]time.Time
	checkedIn    int

	// spent is the cost on each of the team's counters, by its key's Sort.
	spent map[string]budget.Cost
	plans []planChange
	// boardsPlan counts the changes of plan that the stored board knows of.
	boardsPlan int
	// resets are the times at which ladders may be dropped: changes of plan, and forgets.
	resets, forgets []time.Time
	// scheduledAt is when the schedule was last saved, and scheduledSince when the board came to have one. Zero means none.
	scheduledAt, scheduledSince time.Time
	snoozed                     map[string]time.Time
	// kept is the last watch whose list was stored for sweeps, and answered the last that got its reply.
	kept, answered *operation
	// diverged is the first place from which on an orderly run on the other plan may differ: a question failed,
	// of which the free plan cannot know, or a check-in fell between a call's read and its write.
	diverged int
	// noticed is when the last notice that the person received was committed.
	noticed time.Time

	broken []breach
}

func newLedger() ledger {
	return ledger{
		posts: map[string][]*post{}, entries: map[string]map[int]*outcome{}, due: map[store.Key]time.Time{},
		snoozed: map[string]time.Time{}, acknowledged: map[string]time.Time{}, spent: map[string]budget.Cost{},
	}
}

func (w *world) sawRead(op *operation, now time.Time, query store.Query) {
	if strings.HasPrefix(query.Prefix, "board#") && !op.wroteBoard {
		w.places++
		op.place, op.clock, op.lastRead = w.places, now, w.now
	}
}

func (w *world) sawCommit(op *operation, now time.Time, writes []store.Write) {
	for _, write := range writes {
		item := write.Item
		if write.Op == store.Check {
			continue
		}
		// Any call may note the day on which its key was last used.
		op.wrote = op.wrote || item.Account() == w.key.Account
		if w.trace != nil {
			_, _ = w.trace.Write(item.Value) // A hash takes every write.
		}
		delete(w.due, item.Key)
		if !item.Due.IsZero() {
			w.due[item.Key] = item.Due
			w.expectTick(item.Due)
		}
		switch item.Kind() {
		case "account":
			if op.kind == "plan" {
				w.plans, w.resets = append(w.plans, planChange{w.now, op.plan}), append(w.resets, w.now)
			}
		case "arrival":
			if write.Op == store.Put {
				w.kept = op
			}
		case "board":
			switch {
			case board.IsSessionKey(item.Key) && op.shift != nil:
				w.night.sawPhase(op)
			case board.IsSessionKey(item.Key) && write.Op == store.Put:
				w.sawCheckIn(op, now, item.Key)
			case board.IsSessionKey(item.Key) && op.kind == "forget":
				w.forgetSessions(func(h heard) bool { return h.key == item.Key })
			case !board.IsSessionKey(item.Key) && !board.IsInboxKey(item.Key):
				w.sawBoardWrite(op, now)
				w.sawPlanOf(op, item)
			}
		case board.LogKind:
			w.sawLog(op, item)
		}
	}
}

func (w *world) sawBoardWrite(op *operation, now time.Time) {
	// A call's later writes are about its deliveries.
	w.places++
	if !op.wroteBoard {
		if w.checkedIn > op.place {
			w.diverged = cmp.Or(w.diverged, w.checkedIn)
		}
		op.place, op.clock, op.wroteBoard = w.places, now, true
	}
	switch op.kind {
	case "watch", "work", "run due":
		w.noteOvertakenGives(op)
	case "snooze":
		delete(w.snoozed, op.snoozes)
		if op.snoozeFor > 0 {
			w.snoozed[op.snoozes] = now.Add(minutes(op.snoozeFor))
		}
		w.team.find(op.snoozes).plot.changed = w.now
	case "forget":
		w.resets, w.forgets = append(w.resets, w.now), append(w.forgets, w.now)
		w.scheduledSince, w.kept = time.Time{}, nil
		clear(w.snoozed)
		// A session that first checks in during the call may count as coming after it, and then stays.
		w.forgetSessions(func(h heard) bool { return h.when.Before(op.began) })
	case "schedule":
		w.scheduledAt = w.now
		if w.scheduledSince.IsZero() {
			w.scheduledSince = w.now
		}
	}
}

// sawPlanOf notes the write with which a board catches up with its account's plan.
func (w *world) sawPlanOf(op *operation, item store.Item) {
	if len(w.plans) == 1 || len(item.Value) == 0 {
		return
	}
	var record board.Record
	w.open(item, &record)
	op.followsPlan = op.followsPlan || record.PlanChanges != w.boardsPlan
	w.boardsPlan = record.PlanChanges
}

func (w *world) open(item store.Item, into any) {
	if _, err := (store.Records{Items: w.items}).Open(w.t.Context(), w.now, item, into); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) sawLog(op *operation, item store.Item) {
	id, number := board.SplitLogKey(item.Key)
	if w.entries[id] == nil {
		w.entries[id] = map[int]*outcome{}
	}
	if number > 0 {
		var delivery board.Delivery
		w.open(item, &delivery)
		last := w.entries[id][number]
		w.pending += count(delivery.Status == board.Retrying) - count(last != nil && last.status == board.Retrying)
		w.entries[id][number] = &outcome{delivery.Status}
		w.sawOutcome(w.entries[id][number])
		return
	}
	var entry board.Entry
	w.open(item, &entry)
	for _, logged := range entry.Steps {
		step := &taken{Step: logged, op: op, at: entry.At, when: w.now, deliveries: w.entries[id]}
		step.sweep = op.kind != "watch" && op.kind != "answer"
		step.carriesCall = step.Action == ladder.Reassign && (step.sweep || op.token != "" || w.hooks.OfferVia == "backup")
		if step.Action == board.Answered {
			w.note("#%d commits the answer %s about %s", op.id, step.Choice, step.TaskID)
			w.sawAnswer(step)
			continue
		}
		summary := said{step.TaskID, string(step.Action.Rung()), step.To, step.Nudge, string(step.Why)}
		if step.given() {
			w.sawGive(step)
		} else if step.Why != ladder.WhyFleetDown {
			op.said = append(op.said, summary)
		}
		w.note("#%d commits %s %+v: %s", op.id, step.Action, summary, step.Reason)
		w.seen["step "+string(step.Action)]++
		w.seen["why "+string(step.Why)]++
		w.seen["reason "+string(step.Reason)]++
		w.seen["a revive by "+string(step.How)] += count(step.How != "")
		w.judgeStep(step)
		w.steps = append(w.steps, step)
		// With no webhook, the log and the reply are all that the service can do.
		if step.TaskID != "" && step.asks() && (!step.acted() || w.hooks.Person == "") {
			w.team.find(step.TaskID).plot.heard = true
			w.consider(step.TaskID, "")
		}
	}
}

// sawOutcome judges a delivery's end by what has happened until now.
func (w *world) sawOutcome(ended *outcome) {
	for _, step := range w.steps {
		switch {
		case step.deliveries[step.Via] != ended:
		case ended.status == board.Dropped:
			w.judgeDrop(step)
		case ended.status == board.Failed && step.asks():
			w.diverged = cmp.Or(w.diverged, w.places+1)
		}
	}
}

func (s *taken) asks() bool     { return s.Action.Rung() == ladder.AskPerson }
func (s *taken) revives() bool  { return s.Action.Rung() == ladder.Revive }
func (s *taken) holder() string { return cmp.Or(s.Assignee, s.Holder) }
func (s *taken) given() bool    { return s.op.kind == "answer" || s.Late }
func (s *taken) acted() bool    { return s.Action == s.Action.Rung() }

// says reports whether a text is the step's own, for its holder or for a backup.
func (s *taken) says(text string) bool { return text == s.Message || text == s.Handover && text != "" }

// status is how the step's own delivery stands in the store.
func (s *taken) status() board.Status {
	if delivery := s.deliveries[s.Via]; delivery != nil {
		return delivery.status
	}
	return ""
}

// sawPost is a receiver. It acts on the first copy of an id that it accepts.
func (w *world) sawPost(p *post) {
	news := p.accepted() && !slices.ContainsFunc(w.posts[p.ID], (*post).accepted)
	w.posts[p.ID] = append(w.posts[p.ID], p)
	// A change while a delivery waits for its retry would be too rare if left to chance.
	if p.answer != fine {
		w.unsettle(0.3)
	}
	for _, sent := range p.Steps {
		step := w.judgePost(p, sent)
		if step == nil {
			continue
		}
		step.posts = append(step.posts, p)
		switch {
		case !news:
		case sent.TaskID == "":
			w.noticed = step.when
		case step.asks():
			w.team.find(sent.TaskID).plot.heard = true
			w.consider(sent.TaskID, pick(w.scheduler, "", sent.AnswerURL))
		case sent.Action == "nudge", sent.Action == "revive":
			w.team.nudged(sent.TaskID)
		case sent.Call != nil:
			var call ladder.Call
			if err := json.Unmarshal(sent.Call, &call); err != nil {
				w.t.Fatal(err)
			}
			w.team.offer(sent.TaskID, &call, step.when)
		}
	}
}

func (w *world) lastOffer(id string) time.Time {
	for _, step := range slices.Backward(w.steps) {
		if step.TaskID == id && step.Action == ladder.Reassign {
			return step.when
		}
	}
	return time.Time{}
}

func saidIn(result *watch.Result) []said {
	var steps []said
	for _, f := range result.Findings {
		if f.Action != ladder.None && !f.Repeat {
			steps = append(steps, said{f.ID, string(f.Action.Rung()), f.To, f.Nudge, string(f.Why)})
		}
	}
	return steps
}

func (w *world) sawReply(op *operation, result *watch.Result) {
	for _, warning := range result.Warnings {
		switch {
		case strings.Contains(warning.Path, "webhook"):
		case strings.Contains(warning.Message, "two agents"):
			w.judgeTwoAgents(op, strings.Fields(warning.Message)[0])
		default:
			w.breach(clearErrors, "#%d was warned that %s %s", op.id, warning.Path, warning.Message)
		}
	}
	replied := saidIn(result)
	switch {
	case op.dryRun && op.wrote:
		w.breach(onlyCommitted, "#%d was a dry run, and wrote", op.id)
	case op.dryRun:
		w.seen["a dry run"]++
	case !slices.Equal(replied, op.said):
		w.breach(onlyCommitted, "#%d replied %v, and committed %v", op.id, replied, op.said)
	default:
		w.answered = op
		w.judgeWaitingGives(op)
	}
	op.said = replied
}

// sawEnd holds an error to what can have caused it.
func (w *world) sawEnd(op *operation, err error) {
	op.succeeded, op.overQuota = err == nil, fault.Is(err, fault.QuotaExceeded)
	op.overBudget = op.overQuota && w.freeBudgetSpent(op)
	switch {
	case err == nil, errors.Is(err, errDead), op.overQuota:
	case op.refusals > 0 && fault.Is(err, fault.Unavailable):
	case op.kind == "answer" && (fault.Is(err, fault.NotFound) || fault.Is(err, fault.Invalid)) && !op.wroteBoard:
	case op.kind == "schedule" && (fault.Is(err, fault.ProRequired) && w.unsettled || fault.Is(err, fault.Invalid) && op.rows == nil):
	default:
		w.breach(clearErrors, "#%d, a %s, ended in %v (%v)", op.id, op.kind, err, fault.From(err).Cause)
	}
}
