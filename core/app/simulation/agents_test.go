package simulation

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/agents"
)

// speakerPrefix begins the name of each agent that checks in.
const speakerPrefix = "agent-"

// speaker is an agent that holds one task, and checks in with each round of calls.
type speaker struct {
	name string
	job  *job
	// states are what it says, in turn.
	states []ladder.AgentState
	rounds int
	// read holds the ids of the messages that it has acted on, and unacked those that it has yet to acknowledge.
	read    map[string]bool
	unacked []string
	// heard is its check-ins that the store has taken since the board was last forgotten.
	heard []heard
}

type heard struct {
	state ladder.AgentState
	// at is by the clock of its process, and when by the true one.
	at, when time.Time
}

// checkInFacts is what a check-in was asked to say.
type checkInFacts struct {
	speaker *speaker
	state   ladder.AgentState
	acks    []string
}

// speaks gives a stuck task an agent of its own.
func (t *team) speaks(p *plot, states ...ladder.AgentState) *job {
	j := t.stuck(p, "in_progress")
	j.base.Assignee = speakerPrefix + strconv.Itoa(len(t.speakers))
	j.speaker = &speaker{name: j.base.Assignee, job: j, states: states, read: map[string]bool{}}
	t.speakers = append(t.speakers, j.speaker)
	return j
}

const endsItsSession = "ends its session"

// checkingIn are the plots whose agents check in.
var checkingIn = []character{
	{"only checks in", func(t *team, p *plot) {
		p.onlyChecksIn = true
		t.speaks(p, ladder.AgentWorking)
	}},
	{"is limited again and again", func(t *team, p *plot) {
		p.onlyChecksIn = true
		t.speaks(p, ladder.AgentLimited, ladder.AgentWorking, ladder.AgentLimited, ladder.AgentIdle)
	}},
	{"waits at a prompt", func(t *team, p *plot) { t.speaks(p, ladder.AgentNeedsPerson) }},
	{endsItsSession, func(t *team, p *plot) { t.speaks(p, ladder.AgentEnded) }},
	{"is woken by its inbox", func(t *team, p *plot) { t.recovers(t.speaks(p, ladder.AgentIdle)) }},
}

func (w *world) checkIn(s *speaker) {
	op := w.operation("check_in")
	op.speaker, op.state = s, s.states[s.rounds%len(s.states)]
	s.rounds++
	if w.chance(0.7) {
		op.acks = slices.Clone(s.unacked)
	}
	op.arguments = object{"agent": s.name, "state": op.state, "until": w.now.Add(2 * w.pace), "ack": op.acks}
	w.call(op, w.key.Key, w.encode(op.arguments), func(reply any, err error) {
		result, answered := reply.(*agents.Result)
		if !answered || err != nil {
			return
		}
		s.unacked = slices.DeleteFunc(s.unacked, func(id string) bool { return slices.Contains(op.acks, id) })
		w.judgeInbox(op, result.Messages)
		for _, message := range result.Messages {
			if !s.read[message.ID] {
				s.read[message.ID] = true
				s.unacked = append(s.unacked, message.ID)
				w.receive(message.TaskID, message.Action, message.Call, message.At)
			}
		}
	})
}

// receive has an agent act on the first copy of a step.
func (w *world) receive(id string, action ladder.Action, call *ladder.Call, when time.Time) {
	if action == ladder.Nudge {
		w.team.nudged(id)
	} else if call != nil {
		w.team.offer(id, call, when)
	}
}

// sawCheckIn is for a check-in that the store has taken.
func (w *world) sawCheckIn(op *operation, now time.Time) {
	s := op.speaker
	s.heard = append(s.heard, heard{op.state, now, w.now})
	w.places++
	op.place, op.clock, op.wroteBoard = w.places, now, true
	w.checkedIn = w.places
	for _, id := range op.acks {
		if w.acknowledged[id].IsZero() {
			w.acknowledged[id] = w.now
		}
	}
	// Work or a limit may excuse a task, and so restart its ladder, but not once it is busy with no progress.
	steps := w.remembered(func(step *taken) bool { return step.TaskID == s.job.base.ID })
	busy := len(steps) > 0 && steps[0].Reason == ladder.ReasonBusyNoProgress
	busy = busy && w.snoozed[s.job.base.ID].Before(steps[0].at) // A snooze has ended that ladder.
	if !busy && (op.state == ladder.AgentWorking || op.state == ladder.AgentLimited) {
		s.job.plot.changed = w.now
	}
}

// judgeInbox holds the messages of a check-in against the steps that were committed for its agent.
func (w *world) judgeInbox(op *operation, messages []agents.Message) {
	name, handed := op.speaker.name, map[*taken]bool{}
	for _, message := range messages {
		at := slices.IndexFunc(w.steps, func(step *taken) bool {
			return step.TaskID == message.TaskID && step.Action == message.Action && step.at.Truncate(time.Second).Equal(message.At) &&
				step.Message == message.Message && (step.To == name || step.holder() == name)
		})
		if at < 0 {
			w.breach(onlyCommitted, "%s was handed %s for %s, which is not in the log", name, message.Action, message.TaskID)
			continue
		}
		step := w.steps[at]
		handed[step] = true
		if step.To == name {
			step.mailID = message.ID
		}
		if (message.Call != nil) != (step.To == name && step.carriesCall) {
			w.breach(offeredOnce, "the call for %s went to the inbox of %s, who is not its one party, or did not", step.TaskID, name)
		}
		if acked := w.acknowledged[message.ID]; !acked.IsZero() && acked.Before(op.began) {
			w.breach(noNeedlessCopy, "%s was handed %s again after acknowledging it", name, message.ID)
		}
	}
	for _, step := range w.steps {
		waits := step.Inbox && step.To == name && step.when.Before(op.began) && w.acknowledged[step.mailID].IsZero()
		if waits && !handed[step] && !w.mayBeDropped(step) {
			w.breach(neverLost, "%s for %s is not in the inbox of %s, though it still matters", step.Action, step.TaskID, name)
		}
	}
}

// judgeCheckIn holds a step against what the task's agent had said by then.
func (w *world) judgeCheckIn(step *taken, task row) {
	needs := map[ladder.Reason]ladder.AgentState{
		ladder.ReasonBusyNoProgress: ladder.AgentWorking,
		ladder.ReasonNeedsPerson:    ladder.AgentNeedsPerson,
		ladder.ReasonHolderGone:     ladder.AgentEnded,
	}[step.Reason]
	var said []heard
	if s := w.team.find(task.ID).speaker; s != nil && s.name == task.Assignee {
		said = s.heard
	}
	supports := func(h heard) bool {
		return h.state == needs && (needs == ladder.AgentWorking || step.at.Sub(h.at) >= 10*time.Minute)
	}
	if needs != "" && !slices.ContainsFunc(said, supports) && !since(w.forgets, step.op.began) {
		w.breach(noFalseAlarm, "%s is called %s, and its agent has not said %s, or only just", task.ID, step.Reason, needs)
	}
	if len(said) == 0 {
		return
	}
	// One that arrived during the call may or may not have been read.
	last := said[len(said)-1]
	working := last.state == ladder.AgentWorking && last.when.Before(step.op.began) && step.at.Sub(last.at) < w.rules.stall()
	quiet := step.at.Sub(task.UpdatedAt)
	if working && last.at.After(task.UpdatedAt) && quiet < minutes(cmp.Or(w.rules.MaxQuietMinutes, 240)) {
		w.breach(noFalseAlarm, "%s got %s after %v, though its agent is working", task.ID, step.Action, quiet)
	}
}
