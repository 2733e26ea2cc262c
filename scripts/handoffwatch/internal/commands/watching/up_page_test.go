package watching_test

import (
	"sync/atomic"
	"testing"

	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env/browser"
)

func TestThePageOfUpFollowsItsSessionsUntilItStops(t *testing.T) {
	l := newLaptop(shell.New(t), new(atomic.Int64))
	l.begin("a")
	up := startUp(l.Shell)
	up.pass(1)
	p := browser.Start(t).Open(t, up.link)
	p.See(".headline", "Nothing needs you")
	p.See("#boards", "aaaaaaaa idle", "Job of a")

	// A laptop that has just woken is not late yet.
	l.at(28)
	p.See("#boards", "Last pass 28 min ago")
	p.See(".headline", "Nothing needs you")
	l.at(30)
	p.See("#needs", "The watcher is late")
	up.pass(1)
	p.See("#boards", "Last pass just now")
	p.See(".headline", "Nothing needs you")

	l.fire("a", "PermissionRequest", `"tool_name": "Bash", "tool_input": {"command": "rm -rf cache"}`)
	l.fire("a", "Notification", `"notification_type": "permission_prompt"`)
	p.See("#needs", "Job of a", "rm -rf cache")
	l.fire("a", "PostToolUse", `"tool_name": "Bash", "tool_input": {"command": "rm -rf cache"}`)
	p.See(".headline", "Nothing needs you")

	browser.Evaluate[bool](p, `window.Notification = class {
		static permission = "granted";
		constructor(title) { document.querySelector("footer").append("Told: " + title); }
	}, true`)
	up.stop()
	p.See(".headline", "The watcher has stopped")
	p.See(".stale", "Nothing is being watched")
	p.See("footer", "Told: The watcher has stopped")
	p.Shoot("stopped")
	p.FitsAPhone("stopped")
}

func TestThePageAllowsAndDeniesTheRequestThatItShows(t *testing.T) {
	a := away{laptop: newLaptop(shell.New(t), new(atomic.Int64))}
	a.fire("a", "UserPromptSubmit")
	up := startUp(a.Shell)
	up.pass(1)
	p := browser.Start(t).Open(t, up.link)
	p.See(".headline", "Nothing needs you")
	// The browser's clock stands still, so each press comes at once after whatever has changed.
	browser.Evaluate[bool](p, `window.clock = 0, performance.now = () => clock, true`)

	output := a.request("a", "echo <b>first</b>")
	p.See("#needs pre", "echo <b>first</b>")
	p.FitsAPhone("request")
	p.Fill(`#needs [name="note"]`, "Use make clean")
	p.Click(`#needs button[value="deny"]`)
	p.See("#answered", "Denied")
	shell.MustContain(t, <-output, `"behavior":"deny"`, "Use make clean")
	p.See(".headline", "Nothing needs you")

	// The person says yes in the terminal, and the next request takes that one's place under their finger.
	a.at(1)
	output = a.request("a", "echo second")
	p.See("#needs pre", "echo second")
	a.at(2).fire("a", "PostToolUse")
	<-output
	output = a.request("a", "echo third")
	p.See("#needs pre", "echo third")
	p.Click(`#needs button[value="allow"]`)
	p.See("#needs .error", "The list has just changed")
	browser.Evaluate[int](p, `clock += 1000`)
	p.Click(`#needs button[value="allow"]`)
	p.See("#answered", "Allowed, this once")
	shell.MustContain(t, <-output, `"behavior":"allow"`)
	p.See(".headline", "Nothing needs you")
}
