package ladder_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

// Calls share pooled memory, and a service's calls share a board's cached Memory. Under the race detector
// this also shows that no call writes to either while another reads it.
func TestCallsAtOnceDecideAsTheyDoAlone(t *testing.T) {
	const boards, callers, rounds = 4, 3, 50
	var running sync.WaitGroup
	begin := make(chan struct{})
	for board := range boards {
		// The boards have the same ids, in lists of different lengths.
		tasks := make([]task.Task, 5+10*board)
		for n := range tasks {
			link := []edit{after(), after(fmt.Sprint(n - 1)), under("0")}[n%3]
			tasks[n] = job(fmt.Sprint(n), by(fmt.Sprint("agent-", board)), link)
		}
		m := newTeam(t, withBackup, noNudges, func(p *ladder.Policy) { p.Explain = "3" })
		m.watch(0, tasks...)
		want := ladder.Decide(tasks, m.memory, m.policy, at(60))
		same(t, len(want.Steps()) > 0 && len(want.Waiting) > 0, true)
		for range callers {
			running.Go(func() {
				<-begin
				outcomes := make([]ladder.Outcome, rounds)
				for i := range outcomes {
					outcomes[i] = ladder.Decide(tasks, m.memory, m.policy, at(60))
				}
				// They are compared last, since an outcome must outlive the reuse of what its call had.
				for _, got := range outcomes {
					if diff := cmp.Diff(want, got, cmp.AllowUnexported(got)); diff != "" {
						t.Errorf("board %d (-alone +at once)\n%s", board, diff)
						return
					}
				}
			})
		}
	}
	close(begin)
	running.Wait()
}
