package delivery

import (
	"cmp"
	"slices"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// planner finds a way for each step of an entry.
type planner struct {
	Ways
	entry      *board.Entry
	deliveries []leased
	mail       []board.Mail
}

// plan adds an entry's deliveries, one for each route, and its inbox messages to a batch.
// It sets each step's Via, so it comes before the entry is logged.
func plan(batch *store.Batch, ways Ways, entry *board.Entry) []leased {
	p := planner{Ways: ways, entry: entry}
	for i := range entry.Steps {
		p.step(i)
	}
	if len(p.mail) > 0 {
		p.board.Post(entry.At, p.mail...)
		p.board.Agents.Put(batch, entry.At)
	}
	for i := range p.deliveries {
		key := board.DeliveryKey(p.board.Caller.Account, entry.ID, i+1)
		meta := store.Meta{Key: key, Expires: entry.At.Add(board.Keep), Due: entry.At.Add(lease)}
		p.deliveries[i].meta = batch.Put(meta, p.deliveries[i].Delivery)
	}
	return p.deliveries
}

func (p *planner) step(index int) {
	step := &p.entry.Steps[index]
	switch step.Action {
	case ladder.Nudge:
		p.toAgent(index, step.To, false)
	case ladder.Reassign:
		if !step.Skip.Backup {
			p.toAgent(index, step.To, false)
		}
		// The holder must hear too, or two agents are on one job.
		if holder := cmp.Or(step.Assignee, step.Holder); holder != "" && !step.Skip.Holder {
			p.toAgent(index, holder, true)
		}
	case ladder.AskPerson:
		if route := p.settings.RouteOfPerson(); route.URL != "" {
			step.Via = p.send(index, route)
			p.deliveries[step.Via-1].Shared = p.sharedWithAgent(route)
		}
	default:
		return // An answer, or a step in shadow mode, goes nowhere.
	}
	// The command sees every step, and carries those that nothing else does.
	if p.command && !step.Skip.Command {
		number := p.send(index, webhook.Route{Kind: commandKind})
		if !step.IsCopy() {
			step.Via = cmp.Or(step.Via, number)
		}
	}
}

func (p *planner) toAgent(index int, agent string, isCopy bool) {
	step := &p.entry.Steps[index]
	if route := p.settings.RouteOf(agent); route.URL != "" {
		number := p.send(index, route)
		if !isCopy {
			step.Via = number
		}
		return
	}
	if !p.board.Agents.HasInbox(agent, p.entry.At) {
		return
	}
	mail := board.Mail{
		To: task.NameKey(agent), Entry: p.entry.ID, Step: index, Copy: isCopy,
		At: p.entry.At, TaskID: step.TaskID, Action: step.Action, Message: step.Message,
	}
	if !isCopy {
		step.Via, step.Inbox = board.MailNumber(index), true
		if p.entry.CarriesCall(step) {
			mail.Call = step.Call
		}
	}
	p.mail = append(p.mail, mail)
}

// sharedWithAgent reports whether the person's route is an agent's too. A chat channel is read by people, whoever it is named for.
func (p *planner) sharedWithAgent(route webhook.Route) bool {
	if slices.Contains([]webhook.Kind{webhook.Slack, webhook.Discord, webhook.Ntfy, webhook.Teams}, route.Kind) {
		return false
	}
	return slices.ContainsFunc(p.settings.RoutedAgents(), func(agent string) bool { return p.settings.RouteOf(agent).URL == route.URL })
}

// send adds a step to its route's delivery, and returns that delivery's number.
func (p *planner) send(index int, route webhook.Route) int {
	at := slices.IndexFunc(p.deliveries, func(l leased) bool { return l.Equal(route) })
	if at < 0 {
		at = len(p.deliveries)
		p.deliveries = append(p.deliveries, leased{Delivery: board.Delivery{Board: p.entry.Board, Status: board.Retrying, Route: route}})
	}
	if !slices.Contains(p.deliveries[at].Steps, index) {
		p.deliveries[at].Steps = append(p.deliveries[at].Steps, index)
	}
	return at + 1
}
