package ladder

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// own copies the map of tasks, so that the caller's Memory is never changed.
func (m Memory) own() Memory {
	m.Tasks = maps.Clone(m.Tasks)
	if m.Tasks == nil {
		m.Tasks = map[string]Record{}
	}
	return m
}

// amend changes one task's record. The task need not have been seen.
func (m Memory) amend(id string, now time.Time, change func(*Record)) Memory {
	m = m.own()
	// A board may get verdicts and never be watched, so expired records are purged here too.
	maps.DeleteFunc(m.Tasks, func(_ string, record Record) bool { return record.expired(now) })
	record := m.Tasks[id]
	record = record.clone()
	record.Seen = max(record.Seen, dayOf(now))
	change(&record)
	m.Tasks[id] = record
	if record.empty() {
		delete(m.Tasks, id)
	}
	return m
}

// Snooze makes a task wait for a span from now, after which it has a full stall time.
// A span of zero cancels a snooze that is still running.
func (m Memory) Snooze(id string, span time.Duration, now time.Time) Memory {
	return m.amend(id, now, func(record *Record) {
		record.snooze(span, now.UTC())
		record.endReply(ChoiceSnooze)
	})
}

func (f *Facts) snooze(span time.Duration, now time.Time) {
	if span > 0 {
		f.Snoozed, f.SnoozedAt = now.Add(span), now
	} else if f.Snoozed.After(now) {
		f.Snoozed, f.SnoozedAt = time.Time{}, time.Time{}
	}
}

// WithoutLadders drops every ladder, and keeps snoozes, answers, times and successors.
func (m Memory) WithoutLadders() Memory {
	kept := Memory{Tasks: make(map[string]Record, len(m.Tasks)), Roster: m.Roster, RosterAt: m.RosterAt}
	for id, record := range m.Tasks {
		record.Ladder, record.Revival, record.Streak = nil, nil, Streak{}
		if !record.empty() {
			kept.Tasks[id] = record
		}
	}
	return kept
}

// LeavingMode is the Memory to go on with after a change between Acting and Shadow, given the mode in which it was made.
// The ladders start afresh, since a step in shadow mode must not count as taken. Only a question that was really asked stays open.
func (m Memory) LeavingMode(mode Mode) Memory {
	kept := m.WithoutLadders()
	for id, record := range m.Tasks {
		if record.Ladder == nil || mode != Acting && !record.Ladder.HeldOver {
			continue
		}
		ladder := *record.Ladder
		record.Earlier = record.steps()
		record.Ladder, record.Revival, record.Streak = nil, nil, Streak{}
		if ladder.Asked || ladder.LostQuestion {
			ladder.HeldOver = true
			record.Ladder = &ladder
		}
		if !record.empty() {
			kept.Tasks[id] = record
		}
	}
	return kept
}

// WithoutOldest forgets up to count tasks that are not listed, the longest absent first, and says how many.
func (m Memory) WithoutOldest(count int, listed func(id string) bool) (Memory, int) {
	absent := slices.DeleteFunc(slices.Collect(maps.Keys(m.Tasks)), listed)
	slices.SortFunc(absent, func(a, b string) int {
		one, other := m.Tasks[a], m.Tasks[b]
		return cmp.Or(one.Seen-other.Seen, one.lastStep().Compare(other.lastStep()), strings.Compare(a, b))
	})
	absent = absent[:min(count, len(absent))]
	m = m.own()
	for _, id := range absent {
		delete(m.Tasks, id)
	}
	tried := make(map[string][]string, len(m.Tasks))
	for _, record := range m.Tasks {
		if agents := m.Tried[record.Job]; agents != nil {
			tried[record.Job] = agents
		}
	}
	m.Tried = tried
	return m, len(absent)
}

func (r *Record) lastStep() (last time.Time) {
	if r.Ladder != nil {
		last = r.Ladder.Last.At
	}
	if r.Revival != nil {
		last = latest(last, r.Revival.Last)
	}
	return last
}

// Stands reports whether a step taken on a task at a time still belongs to its ladder: the ladder has not restarted since.
func (m Memory) Stands(id string, at time.Time) bool {
	ladder := m.Tasks[id].Ladder
	return ladder.begun() && !ladder.Began.After(at)
}

// Undelivered notes steps, by task id, that never arrived. Later messages say so,
// and a question that never arrived does not count as asked.
func (m Memory) Undelivered(steps map[string]Step) Memory {
	m = m.own()
	for id, step := range steps {
		record := m.Tasks[id]
		if record.Ladder == nil {
			continue
		}
		ladder, stands := *record.Ladder, m.Stands(id, step.At)
		switch {
		case step.Action == AskPerson:
			m.unask(&ladder, step, stands)
		case step.Action == Nudge && stands:
			ladder.LostNudges = min(ladder.LostNudges+1, ladder.Nudges)
		case step.Action == Reassign && stands:
			ladder.LostOffer = true
		case step.Action == Revive && record.Revival != nil && record.Revival.Last.Equal(step.At):
			record.Revival = copyOf(record.Revival)
			record.Revival.Failure = "the message never arrived"
		}
		ladder.Last.Lost = ladder.Last.Lost || ladder.Last.is(step)
		record.Ladder = &ladder
		record.Earlier = slices.Clone(record.Earlier)
		if i := slices.IndexFunc(record.Earlier, step.is); i >= 0 {
			record.Earlier[i].Lost = true
		}
		m.Tasks[id] = record
	}
	return m
}

func (m *Memory) unask(ladder *Ladder, step Step, stands bool) {
	for _, asked := range []*time.Time{&ladder.AskedAt, &m.AskedAt, &m.RemindedAt, &m.RoundAt} {
		if asked.Equal(step.At) {
			*asked = time.Time{}
		}
	}
	ladder.LostQuestion = ladder.LostQuestion || stands && ladder.AskedAt.IsZero()
	// A lost reminder does not undo the question before it.
	if stands && step.Why != WhyReminder && ladder.AskedAt.IsZero() {
		ladder.Asked = false
		if step.Why == WhyNoProgress {
			ladder.Restarts = restartLimit
		}
	}
}

// Place is where a task stands on its ladder.
type Place struct {
	Nudges int `json:"nudges"`
	// OfferedTo is the backup, if the task was reassigned on this ladder.
	OfferedTo string `json:"offered_to,omitzero"`
	// Asked says that the person was asked on this ladder.
	Asked bool `json:"asked"`
	// Unreached says that the last question never arrived.
	Unreached bool `json:"unreached,omitzero"`
	Restarts  int  `json:"restarts,omitzero"`
	// LastStepAt is zero if the task never had a step.
	LastStepAt time.Time `json:"last_step_at,omitzero"`
	// Revives counts the tries on its session since the count last started.
	Revives int `json:"revives,omitzero"`
}

// Place returns where a task stands on its ladder.
func (m Memory) Place(id string) Place { return m.Tasks[id].Ladder.place(m.Tasks[id].Revival) }

func (l *Ladder) place(revival *Revival) Place {
	if l == nil {
		return Place{}
	}
	place := Place{l.Nudges, l.Offered.AssignedTo, l.Asked, l.LostQuestion, l.Restarts, wholeSecond(l.Last.At), 0}
	if revival != nil {
		place.Revives, place.LastStepAt = revival.Wakes+revival.Resumes, latest(place.LastStepAt, wholeSecond(revival.Last))
	}
	return place
}
