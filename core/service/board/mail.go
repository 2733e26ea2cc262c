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
	// maxMail and maxMailBytes bound a board's inboxes together. Past them the oldest messages are dropped.
	maxMail      = 2 * ladder.MaxSteps
	maxMailBytes = 1_000_000
	// mailGrace keeps a new message although its ladder seems not to have begun: a query can see one item of a commit before another.
	mailGrace = 10 * time.Minute
	// maxHanded is how many messages one check-in hands over, and acknowledges: their receipts must fit one transaction.
	maxHanded = 90
	// maxAddressed is how many sessions a message names.
	maxAddressed = 5
)

// Inbox holds the messages for all of a board's agents. Passes write it; an acknowledgement goes into its session's item.
type Inbox struct {
	// CheckIns are those of format 2, each until its agent's unnamed session checks in again.
	CheckIns []ladder.CheckIn `json:"check_ins,omitempty"`
	// Mail is oldest first.
	Mail []Mail `json:"mail,omitempty"`
}

// Mail is a message in an agent's inbox.
type Mail struct {
	// To is the agent's task.NameKey.
	To string `json:"to"`
	// For holds the ids of the sessions that are to have it if none holds its task, best first.
	For []string `json:"for,omitempty"`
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
	// From is set on a handover: the agent that held the task, with its session if that is known.
	From        string `json:"from,omitzero"`
	FromSession string `json:"from_session,omitzero"`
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

// findRead notes which of the inbox's messages some session has acknowledged.
func (a *Agents) findRead() {
	acknowledged := map[string]bool{}
	for _, session := range a.Sessions {
		for _, id := range session.Read {
			acknowledged[id] = true
		}
	}
	a.read = map[string]bool{}
	for i := 0; i < len(a.inbox.Mail) && len(acknowledged) > 0; i++ {
		if id := a.inbox.Mail[i].ID(); acknowledged[id] {
			a.read[id] = true
		}
	}
}

func (a *Agents) isRead(m *Mail) bool { return len(a.read) > 0 && a.read[m.ID()] }

// AddressTo makes a message one for a session of its agent, before any other.
func (m *Mail) AddressTo(session string) {
	m.For = []string{sessionID(&ladder.CheckIn{Agent: m.To, Session: session})}
}

// Post adds a message to the inbox, for the sessions of its agent that last used a tool.
// A wake is only for the session that stopped, and takes the place of one that it has not fetched.
func (a *Agents) Post(m Mail) {
	a.inboxChanged = true
	if m.Action == ladder.Revive {
		earlier := func(other Mail) bool { return other.Action == ladder.Revive && slices.Equal(other.For, m.For) }
		a.inbox.Mail = append(slices.DeleteFunc(a.inbox.Mail, earlier), m)
		return
	}
	workers := slices.DeleteFunc(a.listening(m.To, m.At), func(s *Session) bool { return s.WorkedAt.IsZero() })
	slices.SortStableFunc(workers, func(one, other *Session) int { return other.WorkedAt.Compare(one.WorkedAt) })
	for _, worker := range workers[:min(len(workers), maxAddressed)] {
		m.For = append(m.For, worker.id)
	}
	a.inbox.Mail = append(a.inbox.Mail, m)
}

// stageInbox adds the inbox to a batch if it has changed. While it or the board is being written anyway,
// it clears out the messages that were read, are no longer wanted or do not fit.
func (b *Board) stageInbox(batch *store.Batch, now time.Time, withBoard bool) {
	a := &b.Agents
	if !a.inboxChanged && !withBoard {
		return
	}
	mail := slices.DeleteFunc(slices.Clone(a.inbox.Mail), func(m Mail) bool {
		age := now.Sub(m.At)
		return a.isRead(&m) || age > Keep || age > mailGrace && !b.mailStands(&m)
	})
	size := 0
	for i := range mail {
		size += mail[i].size()
	}
	for len(mail) > maxMail || size > maxMailBytes {
		size -= mail[0].size()
		mail = mail[1:]
	}
	if a.inboxChanged || len(mail) < len(a.inbox.Mail) {
		a.inbox.Mail = mail
		meta := a.inboxMeta
		meta.Expires = now.Add(Keep)
		batch.Put(meta, &a.inbox)
	}
}

// acknowledge notes that a session's agent has read some messages, and logs them as delivered in the same commit.
// An unknown id is ignored, so an acknowledgement is safe to repeat.
func (b *Board) acknowledge(batch *store.Batch, session *Session, ids []string) {
	a, to, taken := &b.Agents, task.NameKey(session.Agent), 0
	for i := 0; i < len(a.inbox.Mail) && taken < min(len(ids), maxHanded); i++ {
		m := &a.inbox.Mail[i]
		if m.To != to || a.isRead(m) || !slices.Contains(ids, m.ID()) {
			continue
		}
		taken++
		a.read[m.ID()] = true
		session.Read = append(session.Read, m.ID())
		if !m.Copy {
			meta := store.Meta{Key: m.ReceiptKey(b.Caller.Account), Version: store.Always, Expires: m.At.Add(Keep)}
			batch.Put(meta, Delivery{Board: b.Name, Status: Delivered, Steps: []int{m.Step}})
		}
	}
}

// handOver returns the messages that are for a session and still matter, oldest first.
func (b *Board) handOver(session *Session, now time.Time) (mail []Mail) {
	a, to := &b.Agents, task.NameKey(session.Agent)
	live := a.listening(to, now)
	holders := Holders(live)
	// An agent that names no sessions has no other to share with.
	alone := session.Session == "" && !slices.ContainsFunc(live, func(other *Session) bool { return other != session })
	for i := 0; i < len(a.inbox.Mail) && len(mail) < maxHanded; i++ {
		m := &a.inbox.Mail[i]
		if m.To != to || a.isRead(m) || !b.matters(m, now) {
			continue
		}
		if m.Action == ladder.Revive {
			if slices.Contains(m.For, session.id) {
				mail = append(mail, *m)
			}
			continue
		}
		recipient := holders[m.TaskID]
		for _, id := range m.For {
			recipient = cmp.Or(recipient, find(live, id))
		}
		// Any live session will do. The first to ask takes it under the inbox's lock, so that no second one does.
		if recipient == nil && !alone && !session.ended() {
			recipient, m.For, a.inboxChanged = session, []string{session.id}, true
		}
		if recipient == session || alone {
			mail = append(mail, *m)
		}
	}
	return mail
}

// matters reports whether a message is still worth reading. Most lists drop what is done,
// so one about a task that has left the list is not, until that is back.
func (b *Board) matters(m *Mail, now time.Time) bool {
	return now.Sub(m.At) <= Keep && b.mailStands(m) && (!b.Memory.Tasks[m.TaskID].Trouble.Left || b.holderMustHear(m))
}

func (b *Board) mailStands(m *Mail) bool {
	return b.Stands(&Step{TaskID: m.TaskID, Action: m.Action}, m.At) || b.holderMustHear(m)
}

// holderMustHear reports whether a message tells an agent that its task is in other hands.
func (b *Board) holderMustHear(m *Mail) bool {
	return m.Copy && b.Memory.HandoverStands(m.TaskID, m.At)
}

// MayReturn reports whether an agent, named as written, has any session on the board, even one that has ended.
func (a *Agents) MayReturn(agent string) bool {
	return slices.ContainsFunc(a.Sessions, func(s *Session) bool { return task.NameKey(s.Agent) == task.NameKey(agent) })
}

// MailStatus returns what became of an inbox step that was not acknowledged.
func (b *Board) MailStatus(entry *Entry, index int) Status {
	waits := slices.ContainsFunc(b.Agents.inbox.Mail, func(m Mail) bool { return m.Entry == entry.ID && m.Step == index && !m.Copy })
	if waits && b.Stands(&entry.Steps[index], entry.At) {
		return InInbox
	}
	return Dropped
}
