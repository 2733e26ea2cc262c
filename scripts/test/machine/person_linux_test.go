package machine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/browser"
)

func TestThePageFollowsEveryProjectUntilStop(t *testing.T) {
	l := newLaptop(t)
	chromium := browser.Start(t)
	l.start()
	p := chromium.Open(t, l.status().URL)
	p.See(".headline", "No boards yet")
	l.prompt(l.project("shop"))
	l.prompt(l.project("blog"))
	p.See("#boards", "shop", "blog")
	l.write(filepath.Join(l.top, "blog/tasks.csv"), "id,title,status,assignee,idle_minutes\nB-1,Fix the feed,doing,bo,90\n")
	p.See("#boards", "Fix the feed")
	p.See("#report", "1 task stalled")
	p.FitsAPhone("two-projects")
	l.ok("stop")
	p.See(".headline", "The watcher has stopped")
}

func TestAnAnswerIsCarriedOutBeforeTheNextMinute(t *testing.T) {
	l := newLaptop(t)
	l.start("--people", "bo", "--on-step", "cat >> steps")
	l.prompt(l.project("shop", "tasks.csv", "id,status,assignee,idle_minutes\nT-1,doing,bo,9000\n"))
	steps := filepath.Join(l.home, "steps")
	l.await("the question", func() bool { return strings.Contains(read(steps), "ask_person") })
	// Each needs a pass of its own, so one that the session's first event brought about cannot carry them all.
	for _, agent := range []string{"cy", "dee"} {
		l.ok("answer", "--board", "shop", "T-1", "give", "--to", agent)
		l.await("the offer to "+agent, func() bool { return strings.Contains(read(steps), `"to":"`+agent+`"`) })
	}
}

func TestStatusSaysThatThePhonesTopicHasGone(t *testing.T) {
	l := newLaptop(t)
	flags := []string{"--phone", "--phone-server", env.StartNtfy(t).URL}
	l.start(flags...)
	shop := l.project("shop")
	restart := func(problem string) {
		l.crash()
		l.prompt(shop)
		l.awaitWatched("shop")
		l.awaitProblem(problem)
	}
	topics, err := filepath.Glob(filepath.Join(l.data, "phone", "*.json"))
	must(t, err)
	l.write(topics[0], "{")
	restart("is damaged")
	must(t, os.RemoveAll(filepath.Join(l.data, "phone")))
	restart("its topic was removed")
	restart("its topic was removed")
	l.start(flags...)
	if problems := l.status().Problems; len(problems) > 0 {
		t.Errorf("with a new topic: %q", problems)
	}
}
