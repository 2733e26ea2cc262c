package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
)

// Review is Sessions, after it has checked in for what no event tells: a process that has gone, a turn that a person
// has stopped, or a prompt that has been answered. An error comes with the sessions, and the next review tries again.
func Review(ctx context.Context, boards *project.Boards, board string, now time.Time) ([]Session, error) {
	sessions, err := Sessions(boards, board)
	for i, s := range sessions {
		b := &Inbox{Board: board, Boards: boards, Now: func() time.Time { return now }, session: s}
		if failure := b.review(ctx, sessions); failure != nil {
			err = errors.Join(err, fmt.Errorf("checking in for the session %s: %w", harness.ShortID(s.ID), failure))
		}
		sessions[i] = b.session
	}
	if boards.Data != "" {
		sweep(boards.Data, now)
	}
	return sessions, err
}

func (b *Inbox) review(ctx context.Context, all []Session) error {
	ctx, cancel := context.WithTimeout(ctx, 2*Limit)
	defer cancel()
	// Most sessions have no news, which a look at a copy shows with no lock.
	update := func(s *Session) bool {
		changed := s.observe(b.Now())
		return s.findRerun(all) || changed
	}
	if copied := b.session; update(&copied) {
		if err := b.change(ctx, func(s *Session) { update(s) }); err != nil {
			return err
		}
	}
	// A session with no name has never reached its deployment, and only its own key could say whose it is.
	if told, _ := read[mailboxes](b.session.path + inboxEnding); len(b.news(told)) == 0 || b.session.Agent == "" {
		return nil
	}
	return b.checkIn(ctx, errand{})
}

// observe notes what has become of a session since its last event, and reports whether that is anything.
func (s *Session) observe(now time.Time) (changed bool) {
	h, err := harness.Named(s.Harness)
	if err != nil {
		return false
	}
	changed = s.findReset(h, now)
	if s.Doing == ladder.AgentEnded {
		return changed
	}
	// What it did last is looked at first: a turn that a person had stopped did not die with the process.
	changed = s.look(h, now) || changed
	if s.Process.Gone() && s.Beside != nil && s.Beside.Process.Lives() {
		s.Whereabouts, s.Beside = *s.Beside, nil
		return true
	}
	if s.Process.Gone() {
		s.DiedAtWork = s.Doing == ladder.AgentWorking
		s.Doing = ladder.AgentEnded
		s.Died = true
		s.Seen = now
		s.Prompts = nil
		return true
	}
	return changed
}

// findReset looks again for the end of a limit, since the hook may have run before the transcript had it.
// A headless session has ended by then, and would be resumed into the same limit.
func (s *Session) findReset(h *harness.Harness, now time.Time) (found bool) {
	if s.Failure.State != ladder.AgentLimited || !s.Failure.Until.IsZero() {
		return false
	}
	limit := h.Limit(s.Transcript)
	if found = limit.Until.After(now); found {
		s.Failure = limit
	}
	return found
}

// look notes what the harness's own files say of the session.
func (s *Session) look(h *harness.Harness, now time.Time) (changed bool) {
	seen := h.Look(s.Whereabouts, s.ID)
	if seen.Failure.State != "" && s.Doing == ladder.AgentWorking && !s.Began.IsZero() {
		s.Prompts = nil
		s.hearOwn(harness.Event{Kind: harness.Failed, Failure: seen.Failure}, now)
		s.Stopped = seen.Since
		return true
	}
	if !seen.Busy && !seen.Idle {
		return false
	}
	open := len(s.Prompts)
	s.Prompts = slices.DeleteFunc(slices.Clone(s.Prompts), func(p openPrompt) bool { return p.over(seen, now) })
	// A turn that has ended with no event was stopped by the person.
	stopped := seen.Idle && !s.Began.IsZero() && seen.Since.After(s.Began) && s.Failure.State == ""
	if stopped {
		s.hearOwn(harness.Event{Kind: harness.Interrupted}, now)
	}
	return stopped || len(s.Prompts) != open
}
