package agents

import (
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// maxMessages is how many one check-in hands over, and acknowledges: their receipts must fit one transaction.
const maxMessages = 90

// Message is a step that waits for an agent.
type Message struct {
	ID      string        `json:"id"`
	At      time.Time     `json:"at"`
	Board   string        `json:"board"`
	TaskID  string        `json:"task_id"`
	Action  ladder.Action `json:"action"`
	Message string        `json:"message"`
	Call    *ladder.Call  `json:"call,omitzero"`
}

// acknowledge takes an agent's messages out of its inbox, and logs them as delivered in the same commit.
// An unknown id is ignored, so an acknowledgement is safe to repeat.
func acknowledge(batch *store.Batch, b *board.Board, agent string, ids []string) {
	to, taken := task.NameKey(agent), 0
	b.Agents.Mail = slices.DeleteFunc(b.Agents.Mail, func(m board.Mail) bool {
		if m.To != to || taken == maxMessages || !slices.Contains(ids, m.ID()) {
			return false
		}
		taken++
		if !m.Copy {
			meta := store.Meta{Key: m.ReceiptKey(b.Caller.Account), Version: store.Always}
			meta.Expires = m.At.Add(board.Keep)
			batch.Put(meta, board.Delivery{Board: b.Name, Status: board.Delivered, Steps: []int{m.Step}})
		}
		return true
	})
}

// waiting returns an agent's messages that still matter, oldest first.
func waiting(now time.Time, b *board.Board, agent string) (messages []Message) {
	b.Post(now)
	to := task.NameKey(agent)
	for _, m := range b.Agents.Mail {
		// Most lists drop what is done, so a task that has left the list is not worth a message until it is back.
		matters := b.Memory.Stands(m.TaskID, m.At) && !b.Memory.Tasks[m.TaskID].Trouble.Left
		if m.To == to && matters && len(messages) < maxMessages {
			messages = append(messages, Message{m.ID(), m.At.Truncate(time.Second), b.Name, m.TaskID, m.Action, m.Message, m.Call})
		}
	}
	return messages
}
