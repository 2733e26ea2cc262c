//go:build unix

package watching_test

import (
	"testing"

	"handoffwatch/core/machine/phone"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env"
)

func TestADeadSessionIsResumedFromThePhoneOnce(t *testing.T) {
	ntfy, n := env.StartNtfy(t), newNight(t, untilReleased)
	a := away{laptop: n.laptop, ntfy: ntfy}
	topics, err := phone.Open(t.Context(), a.boards(), ntfy.URL)
	must(t, err)
	n.session("a")()
	n.untilAsked(a.flags()...)
	question := ntfy.Await(topics.Questions, 1)
	wantButtons(t, question, "Resume, Nudge, Mine")

	for range 2 {
		ntfy.Press(question.Buttons[0])
		n.up(int(n.minute.Load())+1, a.flags()...)
		if len(n.runs()) != 1 {
			t.Fatalf("want one run, got %+v", n.runs())
		}
	}
	shell.MustContain(t, n.onlyStart(), "--resume", sessionID("a"))
}

func TestAFleetThatCrashedIsResumedFromThePhoneInOneTap(t *testing.T) {
	ntfy, n := env.StartNtfy(t), newNight(t, untilReleased)
	a := away{laptop: n.laptop, ntfy: ntfy}
	topics, err := phone.Open(t.Context(), a.boards(), ntfy.URL)
	must(t, err)
	for _, letter := range []string{"a", "b", "c"} {
		n.session(letter)()
	}
	n.up(1, a.flags()...)
	n.up(12, a.flags()...)
	notice := ntfy.Await(topics.Questions, 1)
	wantButtons(t, notice, "Resume")
	ntfy.Press(notice.Buttons[0])
	n.up(13, a.flags()...)
	if starts := n.release(); len(starts) != 3 {
		t.Fatalf("want three starts, got %q", starts)
	}
}
