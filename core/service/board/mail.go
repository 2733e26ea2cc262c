package board

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
)

const (
	// maxMail and maxMailBytes bound a board's inboxes together. Past them the oldest messages are dropped.
	maxMail      = 2 * ladder.MaxSteps
	maxMailBytes = 1_000_000
	// mailGrace keeps a new message although its ladder seems not to have begun: a query can see one item of a commit before another.
	mailGrace = 10 * time.Minute
)

// Mail is a message in an agent's inbox.
type Mail struct {
	// To is the agent's task.NameKey.
	To string `json:"to"`
	// Entry and Step find the logged step.
	Entry string `json:"entry"`
	Step  int    `json:"step"`
	// Via is the number of the step's delivery. A copy has none.
	Via int `json:"via,omitzero"`
	// Copy marks the message that tells a holder of a reassign. The step's status does not depend on it.
	Copy    bool          `json:"copy,omitzero"`
	At      time.Time     `json:"at"`
	TaskID  string        `json:"task_id"`
	Action  ladder.Action `json:"action"`
	Message string        `json:"message"`
	Call    *ladder.Call  `json:"call,omitzero"`
}

// ReceiptKey names the delivery that records the message's acknowledgement.
func (m *Mail) ReceiptKey(account string) store.Key {
	const format2Offset = 1000 // Format 2 stored no Via, and derived it from the step.
	return DeliveryKey(account, m.Entry, cmp.Or(m.Via, format2Offset+m.Step))
}

// ID is what an agent acknowledges.
func (m *Mail) ID() string { return "msg_" + store.Digest(m.Entry, m.To, m.TaskID, string(m.Action)) }

func (m *Mail) size() int {
	size := len(m.Message)
	if m.Call != nil {
		size += len(m.Call.Arguments.Title) + len(m.Call.Arguments.Notes)
	}
	return size
}

// Post adds messages to the inboxes, and clears out those that are no longer wanted or do not fit.
func (b *Board) Post(now time.Time, messages ...Mail) {
	mail := slices.DeleteFunc(b.Agents.Mail, func(m Mail) bool {
		age := now.Sub(m.At)
		return age > Keep || age > mailGrace && !b.Memory.Stands(m.TaskID, m.At)
	})
	mail = append(mail, messages...)
	size := 0
	for i := range mail {
		size += mail[i].size()
	}
	for len(mail) > maxMail || size > maxMailBytes {
		size -= mail[0].size()
		mail = mail[1:]
	}
	b.Agents.Mail = mail
}

// MailStatus returns what became of an inbox step that was not acknowledged.
func (b *Board) MailStatus(entry *Entry, index int) Status {
	waits := slices.ContainsFunc(b.Agents.Mail, func(m Mail) bool { return m.Entry == entry.ID && m.Step == index && !m.Copy })
	if waits && b.Memory.Stands(entry.Steps[index].TaskID, entry.At) {
		return InInbox
	}
	return Dropped
}
