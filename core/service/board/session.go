package board

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

const (
	// maxHolds is how many tasks a session holds. Past it, the one that it named longest ago is let go.
	maxHolds = 20
	// keepEnded is how long a session is kept after it last said that it has ended.
	// One that was forgotten sooner would come back as only just ended, and its task would start its ladder again.
	keepEnded = 24 * time.Hour
	// inboxOpen is how long after its last check-in a session can still be expected to fetch a message.
	inboxOpen = 24 * time.Hour
)

// Session is one session of an agent. It is an item of its own, which only its own check-ins write.
type Session struct {
	ladder.CheckIn
	// Holds are the tasks that it has named, oldest first.
	Holds []Held `json:"holds,omitempty"`
	// WorkedAt is when it last used a tool.
	WorkedAt time.Time `json:"worked_at,omitzero"`
	// Prompt is the digest of the id of the prompt at which it waits.
	Prompt string `json:"prompt,omitzero"`
	// Read holds the ids of acknowledged messages, until a later write of the inbox has removed them.
	Read []string `json:"read,omitempty"`
	// Strip is how it went up to its latest check-in.
	Strip Strip `json:"strip,omitzero"`

	// id is the last part of its key.
	id   string
	meta store.Meta
}

// Held is a task that a session has named, and when.
type Held struct {
	TaskID string    `json:"task_id"`
	At     time.Time `json:"at"`
}

// Report is what a session says in one check-in.
type Report struct {
	ladder.CheckIn
	// TaskIDs are all that it holds. Nil leaves them as they are.
	TaskIDs []string
	// Prompt tells one prompt from the next. Empty means the same as before.
	Prompt string
}

func sessionID(checkIn *ladder.CheckIn) string {
	return store.Digest(task.NameKey(checkIn.Agent), checkIn.Session)
}

// hear makes a report the session's latest. A state that is repeated keeps its Since, unless it is about a new prompt.
func (s *Session) hear(report *Report) {
	last, next := s.CheckIn, report.CheckIn
	ahead := last.At.Sub(next.At)
	if ahead > 0 && ahead <= ladder.ClockSkew {
		next.At = last.At // Two servers' clocks differ; the order of arrival counts.
	}
	prompt := ""
	if next.State == ladder.AgentNeedsPerson {
		prompt = s.Prompt
		if report.Prompt != "" {
			prompt = store.Digest(report.Prompt)
		}
	}
	next.Since = next.At
	if last.State == next.State && prompt == s.Prompt && ahead <= ladder.ClockSkew {
		next.Since = last.Since
	}
	next.WorkBegan = last.WorkBegan
	if next.State.Busy() && (!last.State.Busy() || ahead > ladder.ClockSkew) {
		next.WorkBegan = next.At
	}
	switch {
	case next.State.Busy():
	case !last.State.Busy():
		next.Worked = last.Worked
	case next.State == ladder.AgentEnded: // It may have died long before anybody saw.
		next.Worked = last.At
	default:
		next.Worked = next.At
	}
	// One that ends with no word in between may have died long before.
	if next.State == ladder.AgentEnded && last.State.Busy() {
		s.Strip = s.stripUntil(last.At)
	} else {
		s.Strip = s.stripUntil(next.At)
	}
	s.CheckIn, s.Prompt = next, prompt
	if next.State.Busy() {
		s.WorkedAt = next.At
	}
	s.hold(report)
}

func (s *Session) hold(report *Report) {
	s.Holds = slices.DeleteFunc(s.Holds, func(held Held) bool {
		letGo := report.TaskIDs != nil && !slices.Contains(report.TaskIDs, held.TaskID)
		return letGo || held.TaskID == report.TaskID
	})
	named := slices.Concat(report.TaskIDs, []string{report.TaskID})
	named = slices.DeleteFunc(named, func(id string) bool { return id == "" })
	for _, id := range named[max(len(named)-maxHolds, 0):] {
		if s.namedAt(id).IsZero() {
			s.Holds = append(s.Holds, Held{TaskID: id, At: s.At})
		}
	}
	s.Holds = s.Holds[max(len(s.Holds)-maxHolds, 0):]
}

// namedAt is when the session named a task, or zero if it does not hold it.
func (s *Session) namedAt(taskID string) time.Time {
	for _, held := range s.Holds {
		if held.TaskID == taskID {
			return held.At
		}
	}
	return time.Time{}
}

func (s *Session) ended() bool { return s.State == ladder.AgentEnded }

// keptUntil is when the board forgets the session.
func (s *Session) keptUntil() time.Time {
	if s.ended() {
		return s.At.Add(keepEnded)
	}
	return s.At.Add(Keep)
}

// listens reports whether the session can be expected to fetch a message.
func (s *Session) listens(now time.Time) bool { return !s.ended() && now.Sub(s.At).Abs() < inboxOpen }

// Holders says which of an agent's sessions holds each task: the one that named it last.
func Holders(sessions []*Session) map[string]*Session {
	holders := map[string]*Session{}
	for _, session := range sessions {
		for _, held := range session.Holds {
			if rival := holders[held.TaskID]; rival == nil || session.namedAfter(rival, held.TaskID) {
				holders[held.TaskID] = session
			}
		}
	}
	return holders
}

// namedAfter breaks a tie as the ladder does.
func (s *Session) namedAfter(other *Session, taskID string) bool {
	return cmp.Or(s.namedAt(taskID).Compare(other.namedAt(taskID)), s.At.Compare(other.At), cmp.Compare(other.Session, s.Session)) > 0
}
