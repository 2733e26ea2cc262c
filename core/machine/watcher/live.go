package watcher

import (
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/task"
)

// Live is what this machine's page shows of a board, beyond what the service knows. It goes nowhere else.
type Live struct {
	LastPass time.Time `json:"last_pass,omitzero"`
	// Titles are those of the tasks in progress, and Said what the agents say about the unfinished ones, by id.
	Titles   map[string]string `json:"titles"`
	Said     map[string]Said   `json:"said"`
	Sessions []LiveSession     `json:"sessions"`
}

// LiveSession is a session, or a teammate in its process.
type LiveSession struct {
	Session string `json:"session"`
	Said
	// Request is set while the person can allow or deny the session's prompt from afar.
	Request *LiveRequest `json:"request,omitzero"`
	// Attach is the command that opens a session which the watcher has resumed, and Log the file that has its output.
	Attach string `json:"attach,omitzero"`
	Log    string `json:"log,omitzero"`
}

// LiveRequest is a hook.Request, as far as the person needs it.
type LiveRequest struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	TooLong bool   `json:"too_long,omitzero"`
}

// Live is as of the last pass, so that an open page costs no reading.
// Only a prompt cannot wait for one: with fresh, the sessions are read again.
func (w *Watcher) Live(fresh bool) Live {
	live := Live{LastPass: w.LastPass(), Titles: map[string]string{}, Said: w.Said()}
	var sessions []hook.Session
	var started []keeper.Run
	if view := w.view.Load(); view != nil {
		sessions, started = view.sessions, view.started
		for i := range view.tasks {
			if t := &view.tasks[i]; t.Status == task.InProgress {
				live.Titles[t.ID] = task.Cut(t.Title, task.MaxTitle)
			}
		}
	}
	if fresh {
		sessions, _ = hook.Sessions(w.Survey.Boards, w.Board) // A pass reports a folder that cannot be read.
	}
	for i := range sessions {
		shown := liveSessions(&sessions[i])
		if run := w.runOf(&sessions[i], started); run != nil {
			shown[0].Attach, shown[0].Log = attachLine(run, sessions), w.runs().Log(run)
		}
		live.Sessions = append(live.Sessions, shown...)
	}
	return live
}

func liveSessions(s *hook.Session) []LiveSession {
	show := func(agent string, m *hook.Member) LiveSession {
		return LiveSession{Session: s.ID, Said: Said{Agent: agent, Words: m.Words, At: m.WordsAt, Command: m.Command}}
	}
	all := []LiveSession{show(s.Agent, &s.Member)}
	if request := s.Request(); request != nil && s.State == ladder.AgentNeedsPerson {
		all[0].Request = &LiveRequest{ID: request.ID, Command: request.Command, TooLong: request.TooLong}
	}
	for i := range s.Teammates {
		all = append(all, show(s.Teammates[i].Name, &s.Teammates[i].Member))
	}
	return all
}
