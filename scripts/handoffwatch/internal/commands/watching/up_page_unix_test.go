//go:build unix

package watching_test

import (
	"fmt"
	"testing"

	"handoffwatch/core/machine/keeper"
	"handoffwatch/scripts/handoffwatch/internal/shell"
	"handoffwatch/scripts/test/env/browser"
)

func TestThePageResumesASessionAndSaysHowToTakeItOver(t *testing.T) {
	n, chromium := newNight(t, untilReleased), browser.Start(t)
	n.session("a")()
	n.untilAsked()
	up := startUp(n.Shell)
	up.pass(1)
	p := chromium.Open(t, up.link)
	p.See("#needs", hostileTitle, "Resume its session")
	p.Fill(`#needs [name="note"]`, "Use staging")
	p.Click(`#needs button[value="resume"]`)
	p.See("#answered", "resumed at the next pass")
	up.stop()

	// Only the built command starts a process.
	n.up(int(n.minute.Load()) + 1)
	run := n.runs()[0]
	up = startUp(n.Shell)
	p = chromium.Open(t, up.link)
	p.See(".session", fmt.Sprintf("kill %d; ", run.Keeper.ID), fmt.Sprintf("cd %s && claude --resume %s", n.shop, sessionID("a")))
	p.See(".session", keeper.Runs{Data: n.Env["HANDOFFWATCH_DATA"]}.Log(&run))
	p.See(".night", "revived")
	p.Shoot("resumed")
	p.FitsAPhone("resumed")
	up.stop()
	shell.MustContain(t, n.onlyStart(), "Use staging")
}
