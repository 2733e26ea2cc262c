package ladder

import (
	"time"

	"handoffwatch/core/text"
)

// The answers to a permission prompt. They are not among Choices, so the answer tool, which an agent can call, refuses them.
const (
	ChoiceAllow Choice = "allow"
	ChoiceDeny  Choice = "deny"
)

// awaySettleTime takes the place of settleTime where nobody is at the desk. It is for a prompt that another hook settles.
const awaySettleTime = 15 * time.Second

// AsRequest words a question about a prompt for a place that can allow or deny it. Its step says to go to the session.
func (q *OpenQuestion) AsRequest() string {
	return text.Line(q.Prompt.Agent + " needs your permission to go on with " + Label(q.TaskID, q.Title) + ".")
}

// Decided remembers who allowed or denied the prompt that held up a task, so that a later answer is told. It moves no ladder.
func (m Memory) Decided(id string, choice Choice, by string, away bool, now time.Time) Memory {
	return m.amend(id, now, func(record *Record) {
		if record.Reply == nil || record.Reply.Ended {
			record.Reply = &Reply{At: now.UTC(), Choice: choice, By: by, Away: away, Ended: true}
		}
	})
}

// awayAt reports whether the person had just decided a prompt from afar. One job often needs several in a row.
func (r *Record) awayAt(moment time.Time) bool {
	return r.Reply != nil && r.Reply.Away && moment.After(r.Reply.At) && moment.Sub(r.Reply.At) < settleTime
}
