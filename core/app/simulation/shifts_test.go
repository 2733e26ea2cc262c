package simulation

import (
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/agents"
)

const (
	// always is more relapses than any night has time for.
	always = 1000
	// heartbeat is how often a busy session checks in: just often enough.
	heartbeat = 50 * time.Minute
)

// shift is one session's night with one task.
type shift struct {
	n     *night
	agent string
	job   *job
	// process is the truth about it, as its machine reports it.
	process ladder.Process
	// ownList says that its task is in its own plan, and not in the tracker.
	ownList bool
	// mishap is what stops it at onset, and so many more times after a spell of work. It is nil for a healthy one.
	mishap       func()
	onset, spell time.Duration
	relapses     int
	// progresses says that each spell of work moves the task, and cannotStart that each resume fails.
	progresses, cannotStart bool

	phases []*phase
	// heard is the phase of the last check-in that the store took.
	heard *phase
	// calling says that a check-in is under way, and again that another must follow it. Its hooks take turns.
	calling, again bool
	unacked        []string
	read           map[string]bool
	account
}

// phase is a time in which a session is in one state.
type phase struct {
	state   ladder.AgentState
	process ladder.Process
	from    time.Time
	// told is when the store first took a check-in of it, and over when it took one of a later phase.
	told, over time.Time
}

type shiftKind struct {
	name string
	cast func(*shift)
}

var soundShifts = []shiftKind{
	{"works all night", func(*shift) {}},
	{"finishes and rests", func(s *shift) { s.n.after(s.onset, s.finish) }},
	{"finishes and exits", func(s *shift) {
		s.process.Headless = true
		s.n.after(s.onset, s.finish)
	}},
	{"pauses for less than two minutes", func(s *shift) {
		s.n.after(s.onset, s.rests)
		s.n.after(s.onset+s.n.between(time.Second, 100*time.Second), s.work)
	}},
}

var failingShifts = []shiftKind{
	{"is killed", func(s *shift) { s.mishap = s.dies }},
	{"is killed and cannot start", func(s *shift) { s.mishap, s.cannotStart = s.dies, true }},
	{"is killed and cannot be resumed", func(s *shift) { s.mishap, s.process.Resumes = s.dies, false }},
	{"errs", func(s *shift) { s.mishap = s.errs }},
	{"errs and cannot be woken", func(s *shift) { s.mishap, s.process.Wakes = s.errs, false }},
	{"is limited with no known end", func(s *shift) {
		s.mishap = func() { s.fails(ladder.AgentLimited, time.Time{}) }
	}},
	{"is limited until a reset", func(s *shift) {
		s.relapses = min(s.relapses, 2)
		s.mishap = func() { s.fails(ladder.AgentLimited, s.n.now.Add(s.n.between(5*time.Minute, 2*time.Hour))) }
	}},
	{"stops with its task in progress", func(s *shift) { s.mishap = s.rests }},
	{"stops before the next task of its plan", func(s *shift) {
		s.mishap, s.ownList, s.job.base.Status, s.job.base.Assignee = s.rests, true, "open", ""
		s.onset = min(s.onset, 20*time.Minute)
	}},
	{"only touches its task each time", func(s *shift) {
		s.mishap, s.relapses, s.progresses, s.spell = pick(s.n.scheduler, s.rests, s.errs), always, true, 20*time.Second
	}},
	{"goes round in a loop", func(s *shift) { s.mishap = func() { s.enter(ladder.AgentLooping) } }},
	{"is closed by a person", func(s *shift) {
		s.process.Headless = false
		s.mishap = func() {
			s.process.ByPerson, s.process.Gone = true, true
			s.enter(ladder.AgentEnded)
		}
	}},
	{"is interrupted by a person", func(s *shift) {
		s.process.Headless = false
		s.mishap = func() {
			s.process.ByPerson = true
			s.rests()
		}
	}},
	{"seems to have ended, and lives", func(s *shift) { s.mishap = func() { s.enter(ladder.AgentEnded) } }},
}

// hire starts a session. Most are of one agent, as those of one harness are.
func (n *night) hire(kind shiftKind) *shift {
	n.seen["a session "+kind.name]++
	number := strconv.Itoa(len(n.shifts))
	s := &shift{
		n: n, agent: pick(n.scheduler, "claude", "claude", speakerPrefix+number), job: n.team.add(&plot{name: kind.name}, "in_progress"),
		process: ladder.Process{Session: "s" + number, Began: n.now, Headless: n.chance(0.3), Wakes: true, Resumes: true},
		onset:   n.between(time.Minute, 45*time.Minute), relapses: pick(n.scheduler, 0, 0, 1, 2, 4, always, always), read: map[string]bool{},
		spell: pick(n.scheduler, time.Second, time.Second, 20*time.Second, 20*time.Second, 10*time.Minute, 28*time.Minute, 33*time.Minute),
	}
	s.progresses = s.relapses < always && n.chance(0.3)
	s.job.base.Assignee, s.job.base.Backup = s.agent, ""
	s.move()
	kind.cast(s)
	n.shifts = append(n.shifts, s)
	s.work()
	if s.mishap != nil {
		n.after(s.onset, s.mishap)
	}
	return s
}

func (s *shift) current() *phase { return s.phases[len(s.phases)-1] }

// move updates the task, early enough for the check-in that follows to be later on any clock.
func (s *shift) move() {
	s.job.base.UpdatedAt, s.job.plot.changed = s.n.now.Add(-3*maxSkew), s.n.now
	s.restart(s.n.now)
}

func (s *shift) enter(state ladder.AgentState) {
	entered := &phase{state: state, process: s.process, from: s.n.now}
	s.phases = append(s.phases, entered)
	s.job.plot.changed = s.n.now
	s.n.note("%s, of %s, is %s: %+v", s.process.Session, s.job.base.ID, state, s.process)
	s.n.countFailures()
	s.checkIn()
	if state.Busy() {
		s.beat(entered)
	} else {
		s.n.stir()
	}
}

// beat shows life for as long as a phase lasts. Only real work moves the task.
func (s *shift) beat(during *phase) {
	s.n.after(heartbeat, func() {
		if s.current() != during {
			return
		}
		if during.state == ladder.AgentWorking && !s.handedOver {
			s.move()
		}
		s.checkIn()
		s.beat(during)
	})
}

func (s *shift) work() {
	s.process.MidTurn, s.process.Gone, s.process.ByPerson = true, false, false
	s.process.Failure, s.process.Cause, s.process.Until = "", "", time.Time{}
	s.enter(ladder.AgentWorking)
}

func (s *shift) finish() {
	s.move()
	s.job.base.Status = "done"
	s.rests()
}

// stop leaves a session waiting in a state. A headless one exits.
func (s *shift) stop(state ladder.AgentState) {
	if s.process.Headless && s.mishap != nil || s.process.Headless && s.job.base.Status == "done" {
		s.process.Gone, state = true, ladder.AgentEnded
	}
	s.enter(state)
}

func (s *shift) rests() {
	s.process.MidTurn = false
	s.stop(ladder.AgentIdle)
}

func (s *shift) dies() {
	s.process.Gone = true
	s.enter(ladder.AgentEnded)
}

func (s *shift) errs() { s.fails(ladder.AgentErrored, time.Time{}) }

func (s *shift) fails(state ladder.AgentState, until time.Time) {
	s.process.Failure, s.process.Cause, s.process.Until = state, "refused by its API", until
	s.stop(state)
}

// goOn is a turn that a message or a resume has started.
func (s *shift) goOn() {
	if s.job.base.Status == "open" && (s.relapses == 0 || s.progresses) {
		s.job.base.Status = "in_progress"
		s.move()
	}
	s.work()
	n, turn := s.n, s.current()
	later := func(wait time.Duration, do func()) {
		n.after(wait, func() {
			if s.current() == turn {
				do()
			}
		})
	}
	switch {
	case s.mishap == nil:
	case n.downtime.holds(n.now):
		later(n.between(time.Second, 20*time.Second), s.errs)
	case s.relapses > 0:
		s.relapses--
		later(s.spell, func() {
			if s.progresses && !s.handedOver {
				s.move()
			}
			s.mishap()
		})
	default:
		n.seen["a session that was got going"]++
		later(n.between(time.Minute, 40*time.Minute), s.finish)
	}
}

// resume starts a process, whose first hook may be minutes away. It is headless from then on.
func (s *shift) resume(start *ladder.Start) {
	if !s.process.Gone {
		s.n.breach(neverTwoOnAJob, "%s was started, and it is running", s.process.Session)
		return
	}
	if s.cannotStart {
		s.n.seen["a resume that cannot start"]++
		start.Failure = "its folder is gone"
		return
	}
	s.process.Gone, s.process.Headless, start.Running = false, true, true
	s.child = start
	s.n.after(pick(s.n.scheduler, time.Second, time.Second, 5*time.Second, 7*time.Minute), s.goOn)
}

// checkIn reports the current phase, until the service has answered.
func (s *shift) checkIn() {
	if s.process.Gone && s.child != nil {
		s.child.Running = false
	}
	if s.again = s.calling; s.again {
		return
	}
	n, p := s.n, s.current()
	op := n.operation("check_in")
	op.shift, op.phase, op.acks, s.calling = s, p, slices.Clone(s.unacked), true
	arguments := object{"agent": s.agent, "session": s.process.Session, "state": p.state, "cause": p.process.Cause, "ack": op.acks}
	if !p.process.Until.IsZero() {
		arguments["until"] = p.process.Until
	}
	if s.job.base.Status != "open" {
		arguments["task_id"] = s.job.base.ID
	}
	n.call(op, n.key.Key, n.encode(arguments), func(reply any, err error) {
		s.calling = false
		result, answered := reply.(*agents.Result)
		if !answered || err != nil {
			n.after(5*time.Second, s.checkIn)
			return
		}
		s.unacked = slices.DeleteFunc(s.unacked, func(id string) bool { return slices.Contains(op.acks, id) })
		if s.again {
			s.checkIn()
			return
		}
		s.take(result.Messages)
	})
}

// listens reports whether a hook of the session can hand it a message.
func (s *shift) listens() bool {
	state := s.current().state
	return state.Busy() || state != ladder.AgentEnded && s.process.Wakes && !s.process.ByPerson
}

// take acts on the messages that are new.
func (s *shift) take(messages []agents.Message) {
	news := false
	for _, message := range messages {
		s.n.judgeMessage(s, message)
		if !s.listens() || s.read[message.ID] {
			continue
		}
		s.read[message.ID], s.unacked = true, append(s.unacked, message.ID)
		news = news || message.TaskID == s.job.base.ID && !s.handedOver
	}
	if news && s.current().state != ladder.AgentWorking && !s.process.Until.After(s.n.now) {
		s.goOn()
	}
}
