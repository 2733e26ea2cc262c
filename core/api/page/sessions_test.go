package page_test

import (
	"strings"
	"testing"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/browser"
)

func TestSessionsInChromium(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	s := newSite(t, accounts.Settings{})
	key, long := s.newKey(tool.Pro), strings.Repeat("W", 150)
	s.call(key, "check_in", object{"agent": "ada", "session": "quiet"})
	s.clock.Advance(61 * time.Minute)
	for _, checkIn := range []object{
		{"agent": "ada", "session": "1a2b3c4d-0000-4000-8000-000000000000", "state": "errored", "cause": "server_error", "task_id": "A"},
		{"agent": "ada", "session": markup + long, "state": "looping", "cause": markup, "task_ids": []string{"B", markup + long}},
		{"agent": "bo", "state": "idle"},
	} {
		s.call(key, "check_in", checkIn)
	}
	s.call(key, "watch", object{"tasks": []object{row("A", "Import", "ada", 5), row("B", "Export", "ada", 5)}})
	p := browser.Start(t).Open(t, s.url)
	signIn(p, key)
	p.See(".agent-states", "ada · 3 sessions", "1a2b3c4d stopped by an error", "server_error · holds A")
	p.See(".agent-states", "quiet silent", "holds B, "+markup, "bo idle")
	p.See("#boards", "an error stopped its agent", "its agent is in a loop")
	if made := browser.Evaluate[int](p, `document.querySelectorAll("#view img").length`); made != 0 {
		t.Errorf("a session made %d elements", made)
	}
	p.FitsAPhone("sessions")
}
