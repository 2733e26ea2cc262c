//go:build unix

package watching_test

import (
	"fmt"
	"net/http"
	"strings"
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

func TestThePageAndTheLinkOfferToResumeAFleetThatCrashed(t *testing.T) {
	n, chromium := newNight(t, ""), browser.Start(t)
	for _, letter := range []string{"a", "b", "c"} {
		n.session(letter)()
	}
	n.up(1)
	up := startUp(n.at(12).Shell, "--on-step", "cat > next; mv next step")
	n.await("the notice", func() bool { return strings.Contains(contentOf(n.shop, "step"), up.url+"/a/") })
	link, _ := shell.Decode[map[string]any](t, contentOf(n.shop, "step"))["answer_url"].(string)
	offered := visit(t, link, "", http.StatusOK)
	shell.MustContain(t, offered, "Resume them all")
	shell.MustLack(t, offered, `value="mine"`)

	p := chromium.Open(t, up.link)
	p.See("#needs", "Most of its sessions are down", "Resume them all")
	p.Click(`#needs button[value="resume"]`)
	p.See("#answered", "are resumed at the next pass")
	visit(t, link, "", http.StatusGone)
}
