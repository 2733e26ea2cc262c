package delivery

import (
	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
)

// inboxes is the channel of agents that check in. They collect their steps, so the commit is all the sending there is.
// A step's delivery is stored when its agent acknowledges it.
type inboxes struct{}

func (inboxes) reaches(ways Ways, to board.Recipient) bool {
	return to.Role == board.RoleAgent && ways.board.Agents.HasInbox(to.Agent, ways.now)
}

func (inboxes) accept(out *outbox, index int, to board.Recipient) int {
	entry, step := out.entry, &out.entry.Steps[index]
	mail := board.Mail{
		To: task.NameKey(to.Agent), Entry: entry.ID, Step: index, Copy: to.Copy,
		At: entry.At, TaskID: step.TaskID, Action: step.Action, Message: step.Message,
	}
	if step.Session != "" {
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
