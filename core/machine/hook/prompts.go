package hook

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/task"
)

const (
	// noticeTime is how long a harness may take to show a request to the person and send its notice.
	noticeTime = 10 * time.Second
	// dialogTime is how long after its hook a request's dialog may open.
	dialogTime = 3 * time.Second
)

// ask opens a prompt. A notice names no subagent, so it is taken for that of a request which has had none.
func (s *Session) ask(event harness.Event, now time.Time) {
	if s.Doing == ladder.AgentEnded {
		return
	}
	announced := event.Kind == harness.Announced
	if i := slices.IndexFunc(s.Prompts, func(p openPrompt) bool { return !p.Announced }); announced && i >= 0 {
		s.Prompts[i].Announced = true
		return
	}
	// Two hooks hear of one request, in either order.
	if i := s.promptFrom(event); i >= 0 && !announced {
		p := &s.Prompts[i]
		if !p.Noted && !event.Decides || p.Request == nil && event.Decides && now.Sub(p.Since) < noticeTime {
			p.Noted = true
			return
		}
	}
	s.closePrompts(event, now)
	s.Asked++
	event.Prompt.Command = task.Cut(event.Prompt.Command, maxCommand)
	s.Prompts = last(append(s.Prompts, openPrompt{
		Prompt: event.Prompt, Number: s.Asked, Since: now, Subagent: event.Subagent, Teammate: event.Teammate,
		Announced: announced, Noted: !event.Decides,
	}), maxPrompts)
}

// promptFrom finds the open prompt that asks just what an event does, or is -1.
func (s *Session) promptFrom(event harness.Event) int {
	return slices.IndexFunc(s.Prompts, func(p openPrompt) bool { return p.Subagent == event.Subagent && p.Digest == event.Prompt.Digest })
}

// closePrompts ends the prompts that an event's sender has gone on from. A refusal has no event, so even one who asks again is past them.
// But the calls of one answer run side by side: one may end, or ask, while another's dialog is open. Only the harness's status tells.
func (s *Session) closePrompts(event harness.Event, now time.Time) {
	var seen harness.Sighting
	call := cmp.Or(event.Call.Asked, event.Prompt.Digest)
	// The status is that of the whole session, so it says too little of one teammate.
	if h, err := harness.Named(s.Harness); err == nil && len(s.Prompts) > 0 && call != "" && event.Teammate == "" {
		seen = h.Look(s.Whereabouts, s.ID)
	}
	s.Prompts = slices.DeleteFunc(s.Prompts, func(p openPrompt) bool {
		beside := p.Digest != "" && p.Digest != call && p.stillOpen(seen, now)
		return p.Subagent == event.Subagent && !beside
	})
}

// stillOpen reports whether a prompt's dialog is seen to be open, or about to open.
func (p *openPrompt) stillOpen(seen harness.Sighting, now time.Time) bool {
	if seen.AtDialog {
		// The status keeps its time from the first dialog of a queue to the last.
		return seen.Since.Sub(p.Since) < dialogTime
	}
	return seen.Busy && !p.over(seen, now)
}

// over reports whether a prompt has ended, in a session that is seen to be busy or idle.
func (p *openPrompt) over(seen harness.Sighting, now time.Time) bool {
	if p.Announced {
		return seen.Since.After(p.Since)
	}
	// The status is the lead's, which may change before a subagent's dialog opens.
	answered := p.Subagent == "" && seen.Since.After(p.Since)
	// A request that never had a notice was settled with no person, as by another hook.
	return answered || now.Sub(p.Since) >= noticeTime
}
