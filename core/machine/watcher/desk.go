package watcher

import (
	"context"
	"time"

	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/task"
)

// Desk is this machine, as the service on it knows it.
type Desk struct {
	Boards   *project.Boards
	Watchers *Group
}

// Know reads a prompt from its session's record, which may be newer than the last pass.
func (d Desk) Know(name string, question *board.Question) (local delivery.Local) {
	if w := d.Watchers.Of(name); w != nil {
		local.Words = w.Said()[question.TaskID].Words
	}
	if question.Prompt == nil {
		return local
	}
	sessions, _ := hook.Sessions(d.Boards, name) // A session of which nothing is known offers no decision.
	for i := range sessions {
		s := &sessions[i]
		if s.ID != question.Prompt.Session {
			continue
		}
		for j := range s.Teammates {
			if task.NameKey(s.Teammates[j].Name) == task.NameKey(question.Prompt.Agent) {
				local.Command = s.Teammates[j].Command
			}
		}
		if task.NameKey(s.Agent) != task.NameKey(question.Prompt.Agent) {
			continue
		}
		local.Command = s.Command
		if request := s.Request(); request != nil {
			local.Command, local.Request, local.TooLong = request.Command, request.ID, request.TooLong
		}
	}
	return local
}

// Decide hands a decision to the hook that waits for it.
func (d Desk) Decide(ctx context.Context, now time.Time, name, request string, allow bool, note string) error {
	return hook.Decide(ctx, d.Boards, name, request, hook.Decision{Allow: allow, Note: note}, now)
}
