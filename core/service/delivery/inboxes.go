package delivery

import (
	"cmp"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
)

// inboxes is the channel of agents that check in. They collect their steps, so the commit is all the sending there is.
// A step's delivery is stored when its agent acknowledges it.
type inboxes struct{}

func (inboxes) reaches(ways Ways, to board.Recipient) bool {
	// A holder that has ended may be started again, and must then hear that its task was handed over.
	agents := &ways.board.Agents
	return to.Role == board.RoleAgent && (agents.HasInbox(to.Agent, ways.now) || to.Copy && agents.MayReturn(to.Agent))
}

func (inboxes) accept(out *outbox, index int, to board.Recipient) int {
	entry, step := out.entry, &out.entry.Steps[index]
	mail := board.Mail{
		To: task.NameKey(to.Agent), Entry: entry.ID, Step: index, Copy: to.Copy,
		At: entry.At, TaskID: step.TaskID, Action: step.Action, Message: step.Message,
	}
	switch {
	case to.Copy:
		mail.Action = ladder.Reassign // A launch revives the backup, and not the holder.
	case step.Handover != "":
		mail.Message, mail.From, mail.FromSession = step.Handover, cmp.Or(step.Assignee, step.Holder), step.Session
	}
	if step.Session != "" || mail.Action == ladder.Revive {
		mail.AddressTo(step.Session)
	}
	if !to.Copy {
		mail.Via = out.nextNumber()
		step.Via, step.Inbox = mail.Via, true
		if entry.CarriesCall(step) {
			mail.Call = step.Call
		}
	}
	out.board.Agents.Post(mail)
	return mail.Via
}
