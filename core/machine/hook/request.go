package hook

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

const (
	// maxRequest is the most characters of a request that are shown. A longer one can only be denied.
	maxRequest = 20_000
	// decideEvery is how often a waiting hook looks for its decision.
	decideEvery = 250 * time.Millisecond
	// watcherGrace lets a watcher restart before a hook gives up on it.
	watcherGrace = time.Minute
)

// Request is a permission prompt for which a hook waits, so that a person who is not at the terminal can answer it.
type Request struct {
	// ID is random, so a decision can land on no other request.
	ID string `json:"id"`
	// Command is all that the tool would be run with, made text.Visible. If it is TooLong, it is only the beginning.
	Command string    `json:"command"`
	TooLong bool      `json:"too_long,omitzero"`
	Since   time.Time `json:"since"`
	// Hook is the process that waits.
	Hook     process.Process `json:"hook"`
	Decision *Decision       `json:"decision,omitzero"`
}

// Decision is the person's answer to a Request. The agent reads the Note of a refusal.
type Decision struct {
	Allow bool   `json:"allow"`
	Note  string `json:"note,omitzero"`
}

// Request returns the request that the session waits at, if it can be decided now.
func (s *Session) Request() *Request {
	prompt := s.promptOf(&s.Member)
	if prompt == nil || prompt.Request == nil || prompt.Request.Decision != nil || prompt.Request.Hook.Gone() {
		return nil
	}
	return prompt.Request
}

// indexOf finds the prompt of a request, or is -1.
func (s *Session) indexOf(id string) int {
	return slices.IndexFunc(s.Prompts, func(p openPrompt) bool { return p.Request != nil && p.Request.ID == id })
}

// Decide hands a decision to the hook that waits for it. A request takes only one.
func Decide(ctx context.Context, boards *project.Boards, board, id string, decision Decision, now time.Time) error {
	sessions, err := Sessions(boards, board)
	if err != nil {
		return err
	}
	var refusal error = fault.New(fault.Conflict, "This request is over: it was answered already, or its session has gone on.")
	i := slices.IndexFunc(sessions, func(s Session) bool { return s.indexOf(id) >= 0 })
	if i < 0 {
		return refusal
	}
	b := &Inbox{Board: board, Boards: boards, Now: func() time.Time { return now }, session: sessions[i]}
	err = b.change(ctx, func(s *Session) {
		s.observe(now)
		switch request := s.Request(); {
		case request == nil || request.ID != id:
		case decision.Allow && request.TooLong:
			refusal = fault.New(fault.Invalid, "This request is too long to show, so it can be allowed only in its session.")
		default:
			request.Decision, refusal = &decision, nil
		}
	})
	if err == nil && b.forgetful {
		return fault.New(fault.Unavailable, "The answer could not be written to the data folder.")
	}
	if err != nil {
		return err
	}
	return refusal
}

// Asker is the hook that waits at a permission prompt.
type Asker struct {
	// Watched reports whether a watcher has the board, without which nobody could decide.
	Watched func() bool
	// Reply takes the hook's output.
	Reply     func(any) error
	PollLimit time.Duration
}

// Ask waits for a decision on an event's Request, and replies with it. Once the prompt is over, or on any doubt, it decides nothing.
func (b *Inbox) Ask(ctx context.Context, event harness.Event, asker Asker) error {
	if !asker.Watched() {
		return nil
	}
	shown := text.Visible(task.Cut(event.Request, maxRequest+1))
	request := &Request{ID: rand.Text(), Command: task.Cut(shown, maxRequest), Since: b.Now(), Hook: process.Find(os.Getpid())}
	request.TooLong = request.Command != shown
	event.Decides = true
	_, err := b.hear(ctx, event, func(s *Session) {
		if i := s.promptFrom(event); i >= 0 && s.Prompts[i].Request == nil {
			s.Prompts[i].Request = request
		}
	})
	if err != nil || b.forgetful {
		return err
	}
	b.poll(ctx, errand{}, asker.PollLimit)
	decision := b.awaitDecision(ctx, request.ID, asker)

	// A refusal has no event, nor has a command until it ends. So it is this hook that closes the prompt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), asker.PollLimit)
	defer cancel()
	_ = b.change(ctx, func(s *Session) { // If it fails, the end of this process withdraws the request.
		switch i := s.indexOf(request.ID); {
		case i >= 0 && decision != nil:
			s.Prompts = slices.Delete(s.Prompts, i, i+1)
		case i >= 0:
			s.Prompts[i].Request = nil
		}
	})
	_ = b.checkIn(ctx, errand{}) // The next event or pass makes up for a failure.
	switch {
	case decision == nil:
		return nil
	case decision.Allow:
		return asker.Reply(event.Allowed())
	}
	return asker.Reply(event.Denied(strings.TrimSpace("The person denied this request, through Handoff Watch. " + decision.Note)))
}

// awaitDecision returns nil once there can be none. The harness does not tell a hook that the person has answered in the terminal.
func (b *Inbox) awaitDecision(ctx context.Context, id string, asker Asker) *Decision {
	for watched := time.Now(); time.Since(watched) < watcherGrace; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(decideEvery):
		}
		b.session = readSession(b.session.path)
		if copied := b.session; copied.observe(b.Now()) {
			b.poll(ctx, errand{}, asker.PollLimit)
		}
		i := b.session.indexOf(id)
		if i < 0 {
			return nil
		}
		if decision := b.session.Prompts[i].Request.Decision; decision != nil {
			return decision
		}
		// Beside a dialog the hook holds nothing up, and a watcher may come back.
		if !b.session.Headless || asker.Watched() {
			watched = time.Now()
		}
	}
	return nil
}
