package ladder

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// Memory is what a board remembers between calls. The zero Memory is a new board.
// Store it as JSON, which later releases keep reading, and change it through its
// methods: each returns a new Memory and leaves the old one as it was.
type Memory struct {
	// Tasks holds only the tasks with something to remember.
	Tasks map[string]Record `json:"tasks,omitempty"`
	// Tried lists, for each job, the agents that have had it.
	Tried map[string][]string `json:"tried,omitempty"`
	// AskedAt and RemindedAt are when a call last asked and reminded the person, about any task.
	AskedAt    time.Time `json:"asked_at,omitzero"`
	RemindedAt time.Time `json:"reminded_at,omitzero"`
	// RoundAt is the last weekly round of reminders.
	RoundAt time.Time `json:"round_at,omitzero"`
	// Roster holds the held tasks of the last list, as they have been since RosterAt.
	Roster   []Holding `json:"roster,omitempty"`
	RosterAt time.Time `json:"roster_at,omitzero"`
	// Sample holds a few other ids of the last list, while a ladder is begun.
	Sample []string `json:"sample,omitempty"`
	// Outage is the latest, for a day after it was lifted.
	Outage *Outage `json:"outage,omitzero"`
	// Slept are the latest times for which the agents' machine was asleep.
	Slept []Sleep `json:"slept,omitempty"`
	// Overtaken are the starts of the prompts that their agents have left without saying so.
	Overtaken []time.Time `json:"overtaken,omitempty"`
}

// Record is what is remembered of one task.
type Record struct {
	// Seen is the day it was last listed, counted from 1970. A day, so that a quiet board changes once a day.
	Seen int `json:"seen"`
	Facts
	// Ladder is nil until the first step.
	Ladder *Ladder `json:"ladder,omitzero"`
	Offers []Offer `json:"offers,omitempty"`
	// Earlier holds the real steps of its present trouble before the ladder's last, in case that one does not arrive.
	Earlier []Step `json:"earlier,omitempty"`
	// Turns are the latest times within a day at which it was passed on or sent back.
	Turns []time.Time `json:"turns,omitempty"`
	// Few tasks have these, so each may be nil.
	Reply   *Reply   `json:"reply,omitzero"`
	Gate    *Gate    `json:"gate,omitzero"`
	Limit   *Limit   `json:"limit,omitzero"`
	Revival *Revival `json:"revival,omitzero"`
}

// Facts is the part of a Record that outlasts its ladder.
type Facts struct {
	// Print is the fingerprint of a row with no usable time, and Since is when that fingerprint was first seen.
	Print string    `json:"print,omitzero"`
	Since time.Time `json:"since,omitzero"`
	// Waited says that it had live blockers or working children when last seen. Freed is when that last ended.
	Waited bool      `json:"waited,omitzero"`
	Freed  time.Time `json:"freed,omitzero"`
	// Snoozed is the end of its last snooze. SnoozedAt is the start, until a call has seen the end.
	Snoozed   time.Time `json:"snoozed,omitzero"`
	SnoozedAt time.Time `json:"snoozed_at,omitzero"`
	Trouble   Trouble   `json:"trouble,omitzero"`
	// Errored is the first of the calls in a row that have found its session stopped by an error.
	Errored time.Time `json:"errored,omitzero"`
	Streak  Streak    `json:"streak,omitzero"`
	// Next is when it was first seen to be next in a plan, under Policy.KeepGoing.
	Next time.Time `json:"next,omitzero"`
	// Told is when a turn's stopped session was seen to speak for another task, which then had that trouble.
	Told time.Time `json:"told,omitzero"`
	// Prompted is the start of the prompt that held it up in the last list.
	Prompted time.Time `json:"prompted,omitzero"`
	// Gone is set on a task that has a ladder or is set aside, while it is finished or not listed.
	Gone Gone `json:"gone,omitzero"`
	// Job names its list in Memory.Tried, which it shares with its original and successors.
	Job string `json:"job,omitzero"`
	// Unfinished says that it was seen unfinished while verification was required.
	Unfinished bool `json:"unfinished,omitzero"`
	// Refusals counts the gates' refusals since it last passed one. Passed says that its latest verdict is a pass.
	Refusals int  `json:"refusals,omitzero"`
	Passed   bool `json:"passed,omitzero"`
}

// Ladder is how far a task has climbed.
type Ladder struct {
	// Holder is the assignee's NameKey when last seen.
	Holder string `json:"holder,omitzero"`
	// Title and DefaultHolder are kept for an answer, which comes with no list.
	Title         string `json:"title,omitzero"`
	DefaultHolder string `json:"default_holder,omitzero"`
	Climb
	Restarts int  `json:"restarts,omitzero"`
	Last     Step `json:"last"`
	// Failures is the count at the last step or, once Moved, at the first change of holder since.
	Failures int  `json:"failures,omitzero"`
	Moved    bool `json:"moved,omitzero"`
	// Excused says that a snooze or a check-in makes the task ok, although it has not moved since its last step. It can still be answered.
	Excused bool `json:"excused,omitzero"`
	// AskedAt is when the person was last asked, on any climb.
	AskedAt time.Time `json:"asked_at,omitzero"`
	// Prompt is when the last prompt began that the person was asked about.
	Prompt time.Time `json:"prompt,omitzero"`
	// Resumable says that its session was dead at the last call, and could be started again.
	Resumable bool `json:"resumable,omitzero"`
	// Crash says that the task is only the turn of a session that has ended.
	Crash bool `json:"crash,omitzero"`
	// Resting says that the task is not listed only because its plan is no longer live.
	Resting bool `json:"resting,omitzero"`
}

// Climb is the part of a Ladder that a restart clears.
type Climb struct {
	// Began is the time of its first step. Zero means that it has not begun.
	Began  time.Time `json:"began,omitzero"`
	Nudges int       `json:"nudges,omitzero"`
	// Offered is the task that its reassign asked for. Zero means not reassigned.
	Offered NewTask `json:"offered,omitzero"`
	Asked   bool    `json:"asked,omitzero"`
	Pending Pending `json:"pending,omitzero"`
	// HeldOver says that its question was really asked, before a change of mode. See Memory.LeavingMode.
	HeldOver bool `json:"held_over,omitzero"`
	// Busy says that it has been busy_no_progress, so that no check-in restarts it.
	Busy bool `json:"busy,omitzero"`
	// LostNudges, LostOffer and LostQuestion are the steps that never arrived.
	LostQuestion bool `json:"lost_question,omitzero"`
	LostNudges   int  `json:"lost_nudges,omitzero"`
	LostOffer    bool `json:"lost_offer,omitzero"`
}

// Step is one step as it is remembered.
type Step struct {
	At     time.Time `json:"at"`
	Action Action    `json:"action"`
	To     string    `json:"to,omitzero"`
	Why    Why       `json:"why,omitzero"`
	// How is that of a Revive, and HowLaunch on a Reassign whose backup was started.
	How How `json:"how,omitzero"`
	// Nudge is a nudge's number on its ladder. Ordered says that the person asked for it.
	Nudge   int  `json:"nudge,omitzero"`
	Ordered bool `json:"ordered,omitzero"`
	// Lost says that it never arrived.
	Lost bool `json:"lost,omitzero"`
}

func (l *Ladder) begun() bool { return l != nil && !l.Began.IsZero() }

// reminded reports whether a reminder has arrived on this climb. One that was lost leaves AskedAt zero.
func (l *Ladder) reminded() bool { return l.Asked && l.Last.Why == WhyReminder && !l.AskedAt.IsZero() }

func (c *Climb) reassigned() bool { return c.Offered.AssignedTo != "" }

func dayOf(moment time.Time) int { return int(moment.Unix() / int64(day/time.Second)) }

func (r *Record) expired(now time.Time) bool { return dayOf(now)-r.Seen > keepDays }

func (r *Record) empty() bool {
	return r.Facts == Facts{} && r.Ladder == nil && r.Reply == nil && r.Gate == nil && r.Limit == nil && r.Revival == nil &&
		len(r.Offers)+len(r.Turns) == 0
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

func samePointee[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func (r *Record) clone() Record {
	twin := *r
	twin.Ladder, twin.Reply, twin.Gate, twin.Limit = copyOf(r.Ladder), copyOf(r.Reply), copyOf(r.Gate), copyOf(r.Limit)
	twin.Revival = copyOf(r.Revival)
	twin.Turns = slices.Clone(r.Turns)
	twin.Earlier = slices.Clone(r.Earlier)
	twin.Offers = slices.Clone(r.Offers)
	for i := range twin.Offers {
		twin.Offers[i].Successors = slices.Clone(twin.Offers[i].Successors)
	}
	return twin
}

func sameRecord(a, b *Record) bool {
	return a.Seen == b.Seen && a.Facts == b.Facts && samePointee(a.Ladder, b.Ladder) &&
		samePointee(a.Reply, b.Reply) && samePointee(a.Gate, b.Gate) && samePointee(a.Limit, b.Limit) &&
		slices.EqualFunc(a.Turns, b.Turns, time.Time.Equal) && slices.EqualFunc(a.Offers, b.Offers, sameOffer) &&
		slices.Equal(a.Earlier, b.Earlier) && samePointee(a.Revival, b.Revival)
}

// sameBoard compares all but the records and the tried agents.
func sameBoard(a, b *Memory) bool {
	return a.AskedAt.Equal(b.AskedAt) && a.RemindedAt.Equal(b.RemindedAt) && a.RoundAt.Equal(b.RoundAt) && a.RosterAt.Equal(b.RosterAt) &&
		slices.EqualFunc(a.Roster, b.Roster, sameHolding) && slices.Equal(a.Sample, b.Sample) && sameOutage(a.Outage, b.Outage) &&
		slices.EqualFunc(a.Overtaken, b.Overtaken, time.Time.Equal)
}

// recalled is what a call remembers, besides the records that its nodes hold.
type recalled struct {
	// Memory is the one that the call was given, with the board's own moments corrected. Its maps are the caller's.
	Memory
	// absent holds copies of the records whose tasks are not in the list.
	absent map[string]*Record
	jobs   jobs
}

// recall gives each task a copy of its record, and forgets those that left long ago.
func recall(at clock, l *list, memory Memory, warn *warnings) recalled {
	past := recalled{Memory: memory, absent: map[string]*Record{}, jobs: jobs{tried: memory.Tried}}
	past.jobs.own()
	corrector := corrector{clock: at}
	corrector.correct(&past.AskedAt, &past.RemindedAt, &past.RoundAt, &past.RosterAt)
	for id, record := range memory.Tasks {
		n := l.byID[id]
		switch {
		case record.expired(at.now):
		case n != nil:
			n.record = record.clone()
			corrector.correctRecord(&n.record)
		default:
			past.absent[id] = new(record.clone())
			corrector.correctRecord(past.absent[id])
		}
	}
	corrector.report(warn)
	today := dayOf(at.now)
	for n := range l.all {
		n.record.Seen = max(n.record.Seen, today)
	}
	return past
}

// records yields the record of each task, listed or not.
func (p *recalled) records(l *list) iter.Seq2[string, *Record] {
	return func(yield func(string, *Record) bool) {
		for i := range l.nodes {
			if n := &l.nodes[i]; !yield(n.ID, &n.record) {
				return
			}
		}
		for id, record := range p.absent {
			if !yield(id, record) {
				return
			}
		}
	}
}

// remember builds the next Memory, and says whether it differs from the one that the call was given.
func remember(l *list, past *recalled, roster *rosterDiff, asked lastAsked, given *Memory) (next Memory, changed bool) {
	next = past.Memory
	next.AskedAt, next.RemindedAt, next.RoundAt = asked.question, asked.reminder, asked.round
	changed = past.recordsChanged(l)
	if changed {
		past.collectRecords(l, &next)
	}
	if changed || !rosterCanWait(l, &next) {
		roster.update(l, &next)
	}
	return next, changed || !sameBoard(&next, given)
}

// recordsChanged spares a quiet call from building the same maps again.
func (p *recalled) recordsChanged(l *list) bool {
	count := 0
	for id, record := range p.records(l) {
		if record.empty() {
			continue
		}
		count++
		old := p.Tasks[id]
		if !sameRecord(record, &old) || p.jobs.find(record.Job) != record.Job {
			return true
		}
	}
	return count != len(p.Tasks) || !maps.EqualFunc(p.jobs.tried, p.Tried, slices.Equal)
}

func (p *recalled) collectRecords(l *list, next *Memory) {
	next.Tasks = make(map[string]Record, len(p.Tasks))
	next.Tried = make(map[string][]string, len(p.jobs.tried))
	for id, record := range p.records(l) {
		if record.empty() {
			continue
		}
		record.Job = p.jobs.find(record.Job)
		if tried := p.jobs.tried[record.Job]; len(tried) > 0 {
			next.Tried[record.Job] = tried
		}
		next.Tasks[id] = *record
	}
}
