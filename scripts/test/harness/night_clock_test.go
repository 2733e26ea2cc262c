package harness

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/scripts/test/env"
)

var realTime = flag.Bool("real-time", false, "play TestTheNight on the wall clock, its stories side by side, as make bench does")

const (
	apiKey       = "ANTHROPIC_API_KEY=dummy"
	subscription = "CLAUDE_CODE_OAUTH_TOKEN=dummy"
	// shortestNight is how long a story goes on after its failure, so that a second step, or one for a healthy session, has time to come.
	shortestNight = 4*time.Minute + 10*time.Second
)

// night is a team of Claude Code under up --keep-going. In real time that is one process.
// On the moved clock, each of its passes is an up --once.
type night struct {
	*team
	program string
	// flags are those that up has beside --keep-going.
	flags []string
	// aside, if not nil, gives the answer to a request that is not the one for which the story waits, else nil.
	aside func(exchange) *turn
	// fell is when the first pass ended and the failure came. The story's figure counts from since, which is the same unless a limit resets.
	fell, since time.Time
	// moved is the time of the last pass on the moved clock.
	moved time.Time
}

func newNight(t *testing.T) *night {
	if *realTime {
		t.Parallel()
	}
	n := &night{}
	n.team, n.program = claudeWith(t)
	if *realTime {
		n.handoffwatch("hook install claude")
	} else {
		n.installOnAClock("claude")
	}
	return n
}

func (n *night) now() time.Time {
	if *realTime {
		return time.Now()
	}
	return n.moved
}

// falls starts the watcher and waits for its first pass. The failure that follows is then as far from the next pass as it can be.
func (n *night) falls() {
	if *realTime {
		n.another().start(env.Binary(n.t), slices.Concat([]string{"up", "--keep-going"}, n.flags)...)
		n.await(`"board":"shop"`)
	} else {
		n.passAt(time.Now())
	}
	n.fell, n.since = n.now(), n.now()
}

// passAt moves the clock, makes a pass, and reports whether that took a step.
func (n *night) passAt(now time.Time) bool {
	n.moved = now
	stamp := now.UTC().Format(time.RFC3339Nano)
	n.write(filepath.Join(n.home, "now"), stamp)
	words := slices.Concat([]string{"up", "--keep-going", "--once", "--now", stamp}, n.flags)
	if output, err := n.command(env.Binary(n.t), words...).CombinedOutput(); err != nil {
		n.t.Fatalf("up: %v\n%s", err, output)
	}
	return len(n.steps()) > 0
}

// nextPass is a second early, as a real one is when the failure has just missed the last.
func (n *night) nextPass() time.Time {
	return n.fell.Add(n.moved.Sub(n.fell).Round(time.Minute) + time.Minute - time.Second)
}

// steps lists what the watcher has done, each as "ACTION TASK".
func (n *night) steps() (steps []string) {
	var log struct {
		Actions []struct {
			Action string `json:"action"`
			Task   string `json:"task_id"`
		} `json:"actions"`
	}
	line := "actions --json"
	if !*realTime {
		line += " --now " + n.moved.UTC().Format(time.RFC3339Nano)
	}
	must(n.t, json.Unmarshal([]byte(n.handoffwatch(line)), &log))
	for _, step := range log.Actions {
		steps = append(steps, step.Action+" "+step.Task)
	}
	return steps
}

// goesOn waits for the next request, which must hold some words, and reports how long that took.
// It then sits out the night, in which there must be no further step.
func (n *night) goesOn(what string, target time.Duration, words ...string) {
	deadline := n.since.Add(target)
	for stepped := *realTime; !stepped; stepped = n.passAt(n.nextPass()) {
		if n.moved.After(deadline) {
			n.t.Fatalf("no step after %v:\n%s", n.moved.Sub(n.since), n.handoffwatch("boards --json"))
		}
	}
	asked := n.nextTurn(deadline.Sub(n.now()) + patience)
	took := n.now().Sub(n.since)
	if took < 0 {
		n.t.Errorf("the request came %v before the reset", -took)
	}
	for _, word := range words {
		wantSome(n.t, asked.request, word)
	}
	n.report(what, took.Seconds(), target.Seconds(), "s")

	for dawn := n.fell.Add(shortestNight); n.now().Before(dawn); {
		if *realTime {
			time.Sleep(time.Until(dawn))
		} else {
			n.passAt(n.nextPass())
		}
	}
	if steps := n.steps(); len(steps) > 1 {
		n.t.Errorf("one step was enough, and there were %q", steps)
	}
	asked.answer <- turn{}
}

// nextTurn waits for the agent's next request. Claude Code also asks for a session's title, with no tools, and that is no work.
func (n *night) nextTurn(wait time.Duration) exchange {
	for late := time.After(wait); ; {
		select {
		case asked := <-n.exchanges:
			var answer *turn
			if asked.holds(`"tools":[]`) {
				answer = &turn{}
			} else if n.aside != nil {
				answer = n.aside(asked)
			}
			if answer == nil {
				return asked
			}
			asked.answer <- *answer
		case <-late:
			n.t.Fatalf("no request came, after the steps %q", n.steps())
		}
	}
}

func (e exchange) holds(words string) bool { return strings.Contains(e.request, words) }

// report holds a figure to its target, and hands both to the benchmark.
func (n *night) report(what string, figure, target float64, unit string) {
	n.t.Attr("figure", fmt.Sprintf("%f %f %s %q", figure, target, unit, what))
	if figure > target {
		n.t.Errorf("%s: %.0f %s, and the target is %.0f", what, figure, unit, target)
	}
}
