package delivery

import (
	"cmp"
	"time"

	"handoffwatch/core/service/board"
)

// Ways says who can be reached on a board: by a route, a subscription, an inbox, the phone or the local command.
type Ways struct {
	board    *board.Board
	settings *board.Settings
	now      time.Time
	command  bool
	phone    bool
}

// Ways returns the ways that a board has under these settings.
func (s *Service) Ways(now time.Time, b *board.Board, settings *board.Settings) Ways {
	return Ways{
		board: b, settings: settings, now: now,
		command: s.Command.serves(b.Caller.Account, b.Name), phone: s.Phone.serves(b.Caller.Account, b.Name),
	}
}

// channelTo returns the channel that carries steps to a recipient, or nil.
func (w Ways) channelTo(to board.Recipient) channel {
	for _, way := range channels {
		if way.reaches(w, to) {
			return way
		}
	}
	return nil
}

// Wakes reports whether something is pushed to an agent, which may restart it if it has ended.
func (w Ways) Wakes(agent string) bool { return w.command || w.routed(agent) }

func (w Ways) routed(agent string) bool {
	to := board.Recipient{Agent: agent}
	return routes{}.reaches(w, to) || subscribers{}.reaches(w, to)
}

// supervisor is the agent of a subscription that names none. It passes on the steps that nothing else carries.
const supervisor = ""

func (w Ways) subscribed(agent string) bool { return len(w.board.Subscribers(agent, w.now)) > 0 }

// Agent reports whether a step can be carried to an agent, named as written.
func (w Ways) Agent(agent string) bool {
	return w.command || w.subscribed(supervisor) || w.channelTo(board.Recipient{Agent: agent}) != nil
}

// Person reports whether a question can be carried to the person.
func (w Ways) Person() bool {
	return w.command || w.subscribed(supervisor) || w.channelTo(board.Recipient{Role: board.RolePerson}) != nil
}

// NextAsk is the first moment from now at which the person can be told something. Zero means that nothing reaches them.
func (w Ways) NextAsk() time.Time {
	if !w.Person() {
		return time.Time{}
	}
	return w.settings.Policy().PersonHours.Opens(w.now)
}

// HasCommand reports whether a local command sees every step.
func (w Ways) HasCommand() bool { return w.command }

// OfLastCall returns the ways that the board's last call had, and its next pass is likely to have.
// Their routes are masked: they say who can be reached, and carry nothing.
func (w Ways) OfLastCall() Ways {
	w.settings = new(w.board.LastSettings.OnBoard(&w.board.Record))
	w.command = w.board.LastCommand
	return w
}

// LeftToNextPass returns the parties of a reassign whose way only the board's last call had.
func (w Ways) LeftToNextPass(step *board.Step) board.Parties {
	last, holder := w.OfLastCall(), cmp.Or(step.Assignee, step.Holder)
	command := last.command && !w.command
	return board.Parties{
		Backup:  !w.routed(step.To) && last.routed(step.To) || command && !w.Agent(step.To),
		Holder:  !w.routed(holder) && last.routed(holder),
		Command: command,
	}
}

// ReachAll reports whether a reassign can be carried to each party that it does not skip.
func (w Ways) ReachAll(step *board.Step) bool {
	backup := step.Skip.Backup || w.Wakes(step.To)
	holder := step.Skip.Holder || w.routed(cmp.Or(step.Assignee, step.Holder))
	return backup && holder && (step.Skip.Command || w.command)
}
