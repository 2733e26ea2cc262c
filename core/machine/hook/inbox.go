// Package hook follows each session of a coding agent through its harness's events, checks in for it,
// and hands it each of its messages once.
package hook

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
)

// A hook ends within 2 seconds. Its calls are cancelled first, which leaves time to record the failure and say its cause.
const (
	CallLimit = 1400 * time.Millisecond
	Limit     = 1750 * time.Millisecond
)

// Inbox is that of one session on one board.
type Inbox struct {
	// Agent is "" for the agent that a deployment's key is bound to, else the harness's name.
	Agent, Board string
	Harness      *harness.Harness
	// Project is seen from the folder in which the session works.
	Project project.Project
	// Boards has the data folder and the store.
	Boards *project.Boards
	// Remote says that the store is a deployment's.
	Remote bool
	Now    func() time.Time

	// session is the record as it was last read.
	session Session
	// forgetful says that the data folder has failed to keep something.
	forgetful bool
}

// Handle checks in for an event. If the event can carry the messages that wait, reply gets the hook's output.
func (b *Inbox) Handle(ctx context.Context, event harness.Event, reply func(any) error) error {
	loops, err := b.hear(ctx, event, func(*Session) {})
	if err != nil {
		return err
	}
	// An event has one reply, so the notice of a loop goes with the messages, or else by itself.
	var notice []string
	if loops {
		notice = []string{loopNotice}
	}
	say := func(words ...string) error {
		words, notice = append(notice, words...), nil
		return reply(event.Reply(strings.Join(words, "\n")))
	}
	job := errand{alive: true, teammate: event.Teammate}
	// A plain subagent's context is thrown away, and the task is not its own.
	if event.Carries() && (event.Subagent == "" || b.session.teammate(event.Teammate) != nil) {
		job.handOver = func(message string) error { return say(message) }
	}
	err = b.checkIn(ctx, job)
	if notice != nil {
		err = errors.Join(err, say())
	}
	return err
}

// locate names the files of an event's session.
func (b *Inbox) locate(event harness.Event) {
	name := boardPrefix(b.Boards.Store, b.Board) + digest(strings.ToLower(cmp.Or(b.Agent, b.Harness.Name)), event.Session)
	b.session.path = filepath.Join(folderIn(b.Boards.Data), name)
}

// hear records an event, and then whatever else also does.
func (b *Inbox) hear(ctx context.Context, event harness.Event, also func(*Session)) (loops bool, err error) {
	b.locate(event)
	event.TeamSize -= b.restingApart(event)
	isNew := false
	err = b.change(ctx, func(s *Session) {
		if isNew = s.Harness == ""; isNew {
			b.begin(s, event)
		}
		if event.Subagent == "" || s.Folder == "" {
			s.Project, s.Folder = b.Project.Root, b.Project.Folder
		}
		loops = s.hear(event, b.Now())
		also(s)
	})
	if isNew && !b.forgetful {
		sweep(b.Boards.Data, b.Now())
	}
	return loops, err
}

// restingApart counts a lead's teammates that are sessions of their own, as under tmux, and are idle.
func (b *Inbox) restingApart(event harness.Event) (count int) {
	if event.TeamSize == 0 {
		return 0
	}
	others, _ := Sessions(b.Boards, b.Board) // A teammate of which nothing is known is taken to be at work.
	for i := range others {
		s := &others[i]
		inTeam := s.Name != "" && s.ID != event.Session && len(s.Lists) > 0 && slices.Contains(event.Lists, s.Lists[0])
		if inTeam && s.Doing == ladder.AgentIdle {
			count++
		}
	}
	return min(count, event.TeamSize)
}

// begin fills the record of a session that has had none.
func (b *Inbox) begin(s *Session, event harness.Event) {
	s.ID, s.Harness, s.Board = event.Session, b.Harness.Name, b.Board
	s.Given = b.Agent
	s.First = b.Now()
	if !event.Succeeds || event.Process == (process.Process{}) {
		return
	}
	others, _ := Sessions(b.Boards, b.Board) // With no record of the last one, this session starts afresh.
	if i := slices.IndexFunc(others, func(other Session) bool { return other.Process == event.Process }); i >= 0 {
		s.succeed(others[i])
	}
}

// change amends the session's record. The hooks of parallel tool calls take turns at it.
func (b *Inbox) change(ctx context.Context, amend func(*Session)) error {
	path := b.session.path
	return edit(ctx, b, recordEnding, &b.session, func(func()) {
		s := &b.session
		s.path = path
		amend(s)
		if b.Harness != nil {
			s.Agent = b.agentOf(s)
		}
		s.settle()
	})
}

// agentOf is the name under which a session checks in, or "" to leave that to the deployment's key.
func (b *Inbox) agentOf(s *Session) string {
	if s.Bound {
		return cmp.Or(b.Agent, s.KeyAgent)
	}
	name := cmp.Or(s.Name, s.Alias, b.Agent)
	if name == "" && (s.Unbound || !b.Remote) {
		return b.Harness.Name
	}
	return name
}
