package simulation

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/store"
)

// speakerPrefix begins the name of each agent that checks in.
const speakerPrefix = "agent-"

// speaker is an agent that holds one task. Each of its sessions checks in with each round of calls.
type speaker struct {
	name     string
	job      *job
	sessions []*session
	// read holds the ids of the messages that it has acted on.
	read map[string]bool
	// heard is its check-ins that the store has taken, and that no forget has removed.
	heard []heard
}

type session struct {
	// name is empty for the unnamed session.
	name string
	// states are what it says, in turn.
	states []ladder.AgentState
	// holds says that it names the speaker's task, and promptRounds how many rounds each of its prompts lasts, if not for ever.
	holds        bool
	promptRounds int
	rounds       int
	// unacked holds the ids of the messages that it has yet to acknowledge.
	unacked []string
}

func says(name string, states ...ladder.AgentState) *session {
	return &session{name: name, states: states}
}

func (s *session) holding() *session { s.holds = true; return s }

// lives reports whether the session never ends. One that does says nothing else.
func (s *session) lives() bool { return s.states[0] != ladder.AgentEnded }

type heard struct {
	checkInFacts
	// at is by the clock of its process, and when by the true one.
	at, when time.Time
	// since is the at of the first check-in of its state, or of its prompt.
	since time.Time
	// key is that of its session's item.
	key store.Key
}

// lapsed reports whether the board has forgotten the session by a time, since it last said ended a day before.
func (h heard) lapsed(at time.Time) bool {
	return h.state == ladder.AgentEnded && at.Sub(h.at) >= day-time.Second
}

// checkInFacts is what a check-in was asked to say.
type checkInFacts struct {
	speaker *speaker
	session *session
	state   ladder.AgentState
	prompt  string
	until   time.Time
	acks    []string
	// shift and phase stand for the others in a night.
	shift *shift
	phase *phase
}

// speaks gives a stuck task an agent of its own.
func (t *team) speaks(p *plot, sessions ...*session) *job {
	j := t.stuck(p, "in_progress")
	j.base.Assignee = speakerPrefix + strconv.Itoa(len(t.speakers))
	j.speaker = &speaker{name: j.base.Assignee, job: j, sessions: sessions, read: map[string]bool{}}
	t.speakers = append(t.speakers, j.speaker)
	return j
}

// lastOf returns a session's latest check-in. Its state is empty if there is none.
func (s *speaker) lastOf(one *session) heard {
	for _, h := range slices.Backward(s.heard) {
		if h.session == one {
			return h
		}
	}
	return heard{}
}

// mayHaveLapsed reports whether a step's call can have found a session forgotten.
func (s *speaker) mayHaveLapsed(one *session, step *taken) bool {
	for _, h := range slices.Backward(s.heard) {
		if h.session == one && (h.lapsed(step.at) || h.when.Before(step.op.began)) {
			return h.lapsed(step.at)
		}
	}
	return false
}

// voices returns the sessions that speak for the task at a time: its holder, once that has been heard, else all.
func (s *speaker) voices(when time.Time) []*session {
	if at := slices.IndexFunc(s.heard, func(h heard) bool { return h.session.holds && h.when.Before(when) }); at >= 0 {
		return []*session{s.heard[at].session}
	}
	return s.sessions
}

const (
	endsItsSession = "ends its session"
	losesItsHolder = "loses its holder while another session works"
	outlivesAShort = "works on while a short session has ended"
)

// checkingIn are the plots whose agents check in.
var checkingIn = []character{
	{"only checks in", func(t *team, p *plot) {
		p.onlyChecksIn = true
		t.speaks(p, says("", ladder.AgentWorking))
	}},
	{"is limited again and again", func(t *team, p *plot) {
		p.onlyChecksIn = true
		t.speaks(p, says("", ladder.AgentLimited, ladder.AgentWorking, ladder.AgentLimited, ladder.AgentIdle))
	}},
	{"waits at a prompt", func(t *team, p *plot) { t.speaks(p, says("", ladder.AgentNeedsPerson)) }},
	{endsItsSession, func(t *team, p *plot) { t.speaks(p, says("", ladder.AgentEnded)) }},
	{"is woken by its inbox", func(t *team, p *plot) { t.recovers(t.speaks(p, says("", ladder.AgentIdle))) }},
	{outlivesAShort, func(t *team, p *plot) {
		p.onlyChecksIn = true
		t.speaks(p, says("long", ladder.AgentWorking), says("short", ladder.AgentEnded))
	}},
	{losesItsHolder, func(t *team, p *plot) {
		t.speaks(p, says("killed", ladder.AgentEnded).holding(), says("other", ladder.AgentWorking))
	}},
	{"is left by its holder while another session works", func(t *team, p *plot) {
		t.speaks(p, says("holder", ladder.AgentIdle).holding(), says("other", ladder.AgentWorking))
	}},
	{"has three idle sessions", func(t *team, p *plot) {
		t.speaks(p, says("a", ladder.AgentIdle), says("b", ladder.AgentIdle), says("c", ladder.AgentIdle))
	}},
	{"meets an error", func(t *team, p *plot) { t.speaks(p, says("a", ladder.AgentErrored), says("b", ladder.AgentIdle)) }},
	{"loops", func(t *team, p *plot) {
		t.speaks(p, says("a", ladder.AgentLooping).holding(), says("b", ladder.AgentIdle))
	}},
	{"goes from prompt to prompt", func(t *team, p *plot) {
		t.speaks(p, &session{name: "a", states: []ladder.AgentState{ladder.AgentNeedsPerson}, promptRounds: 4})
	}},
}

func (w *world) checkIn(s *speaker, one *session) {
	op := w.operation("check_in")
	op.speaker, op.session, op.state = s, one, one.states[one.rounds%len(one.states)]
	if one.promptRounds > 0 {
		op.prompt = strconv.Itoa(one.rounds / one.promptRounds)
	}
	one.rounds++
	op.until = w.now.Add(2 * w.pace)
	if w.chance(0.7) {
		op.acks = slices.Clone(one.unacked)
	}
	op.arguments = object{
		"agent": s.name, "session": one.name, "state": op.state, "prompt": op.prompt, "until": op.until, "ack": op.acks,
	}
	if one.holds {
		op.arguments["task_id"] = s.job.base.ID
	}
	w.call(op, w.key.Key, w.encode(op.arguments), func(reply any, err error) {
		result, answered := reply.(*agents.Result)
		if !answered || err != nil {
			return
		}
		one.unacked = slices.DeleteFunc(one.unacked, func(id string) bool { return slices.Contains(op.acks, id) })
		w.judgeInbox(op, result.Messages)
		for _, message := range result.Messages {
			if !slices.Contains(one.unacked, message.ID) {
				one.unacked = append(one.unacked, message.ID)
			}
			if !s.read[message.ID] {
				s.read[message.ID] = true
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

// noteLapsedLoop is for a loop that goes unheard for a stall time. It is over, and a snooze that has ended since leaves its task ok.
func (w *world) noteLapsedLoop(s *speaker, last heard, now time.Time) {
	unheard := now.Sub(last.at) >= w.rules.stall()-2*maxSkew
	if last.state == ladder.AgentLooping && unheard && w.snoozed[s.job.base.ID].After(last.at) {
		s.job.plot.changed = w.now
	}
}

// sawCheckIn is for a check-in that the store has taken.
func (w *world) sawCheckIn(op *operation, now time.Time, key store.Key) {
	s := op.speaker
	last := s.lastOf(op.session)
	w.noteLapsedLoop(s, last, now)
	if last.state != op.state || last.prompt != op.prompt || last.lapsed(now) {
		last.since = now
	}
	s.heard = append(s.heard, heard{op.checkInFacts, now, w.now, last.since, key})
	w.places++
	op.place, op.clock, op.wroteBoard = w.places, now, true
	w.checkedIn = w.places
	w.sawAcks(op)
	// Work or a limit may excuse a task, and so restart its ladder, but not once it is busy with no progress.
	steps := w.remembered(func(step *taken) bool { return step.TaskID == s.job.base.ID })
	busy := len(steps) > 0 && steps[0].Reason == ladder.ReasonBusyNoProgress
	busy = busy && w.snoozed[s.job.base.ID].Before(steps[0].at) // A snooze has ended that ladder.
	excuses := op.state == ladder.AgentWorking || op.state == ladder.AgentLimited
	if !busy && excuses && slices.Contains(s.voices(w.now), op.session) {
		s.job.plot.changed = w.now
	}
}

func (w *world) sawAcks(op *operation) {
	for _, id := range op.acks {
		if w.acknowledged[id].IsZero() {
			w.acknowledged[id] = w.now
		}
	}
}

// forgetSessions drops all that was heard from each session that has a matching check-in.
func (w *world) forgetSessions(matches func(heard) bool) {
	for _, s := range w.team.speakers {
		gone := map[*session]bool{}
		for _, h := range s.heard {
			gone[h.session] = gone[h.session] || matches(h)
		}
		s.heard = slices.DeleteFunc(s.heard, func(h heard) bool { return gone[h.session] })
	}
}

// judgeInbox holds the messages of a check-in against the steps that were committed for its agent.
func (w *world) judgeInbox(op *operation, messages []agents.Message) {
	name, handed := op.speaker.name, map[*taken]bool{}
	for _, message := range messages {
		at := slices.IndexFunc(w.steps, func(step *taken) bool {
			return step.TaskID == message.TaskID && step.Action == message.Action && step.at.Truncate(time.Second).Equal(message.At) &&
				step.says(message.Message) && (step.To == name || step.holder() == name)
		})
		if at < 0 {
			w.breach(onlyCommitted, "%s was handed %s for %s, which is not in the log", name, message.Action, message.TaskID)
			continue
		}
		step := w.steps[at]
		handed[step] = true
		w.judgeRecipient(op, step)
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
			w.judgePassedOver(op, step)
		}
	}
}

// judgeRecipient holds that a message goes to one live session, and to a second only if that has since been heard to hold its task.
// What counts is who held it when the check-in read the board, since two replies can come in either order.
func (w *world) judgeRecipient(op *operation, step *taken) {
	s, voices := op.speaker, op.speaker.voices(op.lastRead)
	holderLives := len(voices) == 1 && voices[0].holds && voices[0].lives()
	switch {
	case op.session.name != "" && !op.session.lives():
		w.breach(oneSession, "%s for %s went to a session of %s that has ended", step.Action, step.TaskID, s.name)
	case holderLives && voices[0] != op.session:
		w.breach(oneSession, "%s for %s went to a session of %s that does not hold it", step.Action, step.TaskID, s.name)
	case step.handedTo != nil && step.handedTo != op.session && !op.session.holds:
		w.breach(oneSession, "%s for %s went to two sessions of %s", step.Action, step.TaskID, s.name)
	}
	if !op.session.holds {
		step.handedTo = op.session
	}
}

// judgePassedOver is for a waiting message that a session was not handed. It must then be for another.
func (w *world) judgePassedOver(op *operation, step *taken) {
	if step.passedOver == nil {
		step.passedOver = map[*session]bool{}
	}
	step.passedOver[op.session] = true
	mayBeFor := func(other *session) bool { return other.lives() && !step.passedOver[other] }
	unnamedOrLive := op.session.name == "" || op.session.lives()
	if unnamedOrLive && (op.session.holds || !slices.ContainsFunc(op.speaker.sessions, mayBeFor)) {
		w.breach(neverLost, "%s for %s is not in the inbox of %s, though it still matters", step.Action, step.TaskID, op.speaker.name)
	}
}

// speakerOf returns the agent that checks in for a task, or nil.
func (w *world) speakerOf(id, assignee string) *speaker {
	if s := w.team.find(id).speaker; s != nil && s.name == assignee {
		return s
	}
	return nil
}

// isNews reports whether a question is about a prompt or an error that none of some earlier steps, newest first, could have been about.
func (w *world) isNews(step *taken, earlier []*taken) bool {
	s := w.speakerOf(step.TaskID, step.Assignee)
	state := map[ladder.Reason]ladder.AgentState{
		ladder.ReasonNeedsPerson: ladder.AgentNeedsPerson, ladder.ReasonErrored: ladder.AgentErrored,
	}[step.Reason]
	if s == nil || state == "" || !step.asks() {
		return false
	}
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(other *taken) bool { return !other.asks() || other.Reason != step.Reason })
	return len(earlier) == 0 || slices.ContainsFunc(s.heard, func(h heard) bool {
		return h.at.Equal(h.since) && h.state == state && (earlier[0].at.Sub(h.at) < 10*time.Minute || !h.when.Before(earlier[0].op.began))
	})
}

// causeHasPassed reports whether a session has left the prompt that a question is about, or the limit that a wake is for,
// since the step's call read the board.
func (w *world) causeHasPassed(step *taken) bool {
	s, state := w.speakerOf(step.TaskID, step.Assignee), ladder.AgentLimited
	switch {
	case s == nil:
		return false
	case step.asks() && step.Reason == ladder.ReasonNeedsPerson:
		state = ladder.AgentNeedsPerson
	case !step.revives() || step.Reason != ladder.ReasonLimited:
		return false
	}
	last := map[*session]heard{}
	for _, h := range s.heard {
		before := last[h.session]
		if before.state == state && (h.state != state || h.prompt != before.prompt) && !h.when.Before(step.op.lastRead) {
			return true
		}
		last[h.session] = h
	}
	return false
}

// isPastReviving reports whether a step hands on a task whose limit ends over a stall time away, or is the first after its three tries.
func (w *world) isPastReviving(step *taken) bool {
	s := w.speakerOf(step.TaskID, step.Assignee)
	if s == nil || step.Action.Rung() == ladder.Nudge {
		return false
	}
	long := func(h heard) bool { return h.state == ladder.AgentLimited && h.until.Sub(step.at) > w.rules.stall() }
	if !step.asks() && step.Reason == ladder.ReasonLimited && slices.ContainsFunc(s.heard, long) {
		return true
	}
	tries := 0
	// A try that came just after the ladders were dropped counts too, unless it was taken under the other plan.
	for _, other := range slices.Backward(w.steps) {
		if since(w.resets, other.when.Add(lag)) {
			break
		}
		if other.TaskID != step.TaskID || other.acted() != step.acted() {
			continue
		}
		if !other.revives() && other.Action.Rung() != ladder.Nudge && !w.movedSince(other) {
			break
		}
		tries += count(other.revives())
	}
	return tries >= len(tryWaits) && (!step.asks() || step.Why == ladder.WhyRevivesSpent)
}

// judgeCheckIn holds a step against what the task's agent had said by then.
func (w *world) judgeCheckIn(step *taken, task row) {
	needs := map[ladder.Reason]ladder.AgentState{
		ladder.ReasonBusyNoProgress: ladder.AgentWorking,
		ladder.ReasonNeedsPerson:    ladder.AgentNeedsPerson,
		ladder.ReasonHolderGone:     ladder.AgentEnded,
		ladder.ReasonErrored:        ladder.AgentErrored,
		ladder.ReasonLimited:        ladder.AgentLimited,
		ladder.ReasonLooping:        ladder.AgentLooping,
	}[step.Reason]
	s := cmp.Or(w.speakerOf(task.ID, task.Assignee), &speaker{})
	// A check-in that arrived during the call may or may not have been read.
	voices := s.voices(step.op.began)
	if len(voices) == 1 && s.mayHaveLapsed(voices[0], step) {
		voices = s.sessions
	}
	supports := func(h heard) bool {
		atOnce := needs.Busy() || needs == ladder.AgentLimited || !step.asks() && needs == ladder.AgentErrored
		settled := atOnce || step.at.Sub(h.at) >= 10*time.Minute
		return h.state == needs && settled && slices.Contains(voices, h.session)
	}
	if since(w.forgets, step.op.began) {
		needs = ""
	}
	if needs != "" && !slices.ContainsFunc(s.heard, supports) {
		w.breach(noFalseAlarm, "%s is called %s, and its agent has not said %s, or only just", task.ID, step.Reason, needs)
	}
	// Who speaks is not settled while the holder is first heard of, or forgotten.
	if len(voices) != len(s.voices(w.now.Add(time.Nanosecond))) {
		return
	}
	for _, voice := range voices {
		w.noteLapsedLoop(s, s.lastOf(voice), step.at)
		w.judgeVoice(step, task, s.lastOf(voice))
	}
}

// judgeVoice holds a step against the latest check-in of a session that speaks for its task.
func (w *world) judgeVoice(step *taken, task row, last heard) {
	if last.state == "" || !last.when.Before(step.op.began) {
		return
	}
	if step.Reason == ladder.ReasonHolderGone && last.state != ladder.AgentEnded {
		w.breach(noFalseAlarm, "%s is called holder_gone, though a session that speaks for it is %s", task.ID, last.state)
	}
	working := last.state == ladder.AgentWorking && step.at.Sub(last.at) < w.rules.stall()
	quiet := step.at.Sub(task.UpdatedAt)
	if working && last.at.After(task.UpdatedAt) && quiet < minutes(cmp.Or(w.rules.MaxQuietMinutes, 240)) {
		w.breach(noFalseAlarm, "%s got %s after %v, though its agent is working", task.ID, step.Action, quiet)
	}
}
