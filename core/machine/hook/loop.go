package hook

import (
	"cmp"
	"maps"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
)

const (
	// window is how many of an agent's last calls are remembered, and repeats how many of one among them make a loop.
	window  = 20
	repeats = 5
	// failingTime is how long a call that fails may go on after the agent was told. One that succeeds is polling, and has a stall time.
	failingTime = 10 * time.Minute

	loopNotice = "Handoff Watch, the watchdog of this project, has seen you make this same tool call five times, with the same result. " +
		"If you are waiting for something, carry on. If not, try another way, or say what blocks you."
)

// loops finds a tool call that an agent makes again and again with one result.
type loops struct {
	// Calls are digests of the last calls, oldest first.
	Calls []string `json:"calls,omitzero"`
	// Told has the calls that the agent was told of.
	Told map[string]loop `json:"told,omitzero"`
	// Overdue says that one of those has gone on for too long.
	Overdue bool `json:"overdue,omitzero"`
}

type loop struct {
	Since   time.Time `json:"since"`
	Overdue bool      `json:"overdue,omitzero"`
}

// add takes a call, and reports whether it is the one at which the agent is to be told.
func (l *loops) add(subagent string, call harness.Call, now time.Time, stall time.Duration) (tell bool) {
	if call.Digest == "" {
		return false
	}
	id := digest(subagent, call.Digest) // Five subagents that each read one file are no loop.
	l.Calls = last(append(l.Calls, id), window)
	maps.DeleteFunc(l.Told, func(id string, _ loop) bool {
		count, _ := l.pattern(id)
		return count < repeats
	})

	if count, _ := l.pattern(id); count >= repeats {
		allowed := cmp.Or(stall, ladder.DefaultPolicy().Stall)
		if call.Failed {
			allowed = failingTime
		}
		known, told := l.Told[id]
		since := cmp.Or(known.Since, now)
		if l.Told == nil {
			l.Told = map[string]loop{}
		}
		l.Told[id] = loop{Since: since, Overdue: now.Sub(since) >= allowed}
		tell = !told
	}

	l.Overdue = false
	for id, known := range l.Told {
		_, goesOn := l.pattern(id)
		l.Overdue = l.Overdue || known.Overdue && goesOn
	}
	return tell
}

// pattern counts a call. It goes on unless more other calls have followed it than ever came between two of it.
func (l *loops) pattern(id string) (count int, goesOn bool) {
	gap, widest := 0, 0
	for _, call := range l.Calls {
		if call != id {
			gap++
			continue
		}
		if count > 0 {
			widest = max(widest, gap)
		}
		count++
		gap = 0
	}
	return count, gap <= widest
}

// rest notes that a turn has ended or begun. A call that is asked for anew is no repeat of the last turn's.
func (l *loops) rest(prompted bool) {
	l.Overdue = false
	if prompted {
		*l = loops{}
	}
}
