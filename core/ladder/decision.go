package ladder

import "time"

// The answers to a permission prompt. They are not among Choices, so the answer tool, which an agent can call, refuses them.
const (
	ChoiceAllow Choice = "allow"
	ChoiceDeny  Choice = "deny"
)

// Decided remembers who allowed or denied the prompt that held up a task, so that a later answer is told. It moves no ladder.
func (m Memory) Decided(id string, choice Choice, by string, now time.Time) Memory {
	return m.amend(id, now, func(record *Record) {
		if record.Reply == nil || record.Reply.Ended {
			record.Reply = &Reply{At: now.UTC(), Choice: choice, By: by, Ended: true}
		}
	})
}
