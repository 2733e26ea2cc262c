package board

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

// Sighting is what a fresh list adds to its day's totals.
type Sighting struct {
	// before holds the troubles that were going on when the list came, and present all that it shows.
	before, present []lasting
}

// lasting is a fact that goes on: an agent holds a task, or a task is stalled or failing.
type lasting struct {
	fact          Fact
	taskID, agent string
}

// SeeList returns who holds the tasks of a fresh list and which are in trouble, or nil if today's totals know that.
// Call it when the board is written anyway, as it is by the first list of each day and by any list in which either has changed.
func (b *Board) SeeList(now time.Time, tasks []task.Task, outcome *ladder.Outcome, defaultHolder string) *Sighting {
	shown := func(yield func(lasting) bool) {
		for i := range tasks {
			t := &tasks[i]
			agent := cmp.Or(t.Assignee, defaultHolder)
			if t.ID != "" && agent != "" && t.Held() && !yield(lasting{FactHeld, t.ID, agent}) {
				return
			}
		}
		for i := range outcome.Findings {
			found := &outcome.Findings[i]
			fact, _ := TroubleFact(found.State)
			if !yield(lasting{fact, found.ID, found.Holder}) {
				return
			}
		}
	}
	// A sum does not depend on the order of the list.
	digest := uint32(now.Unix() / int64(oneDay/time.Second))
	for fact := range shown {
		digest += fact.digest()
	}
	if digest == b.History.ListDigest && len(outcome.Changes) == 0 {
		return nil
	}
	b.History.ListDigest = digest
	// Trouble also goes on where the list cannot tell: it is cut short, or the task's row is unreadable.
	unseen := troubles(&outcome.Memory, defaultHolder)
	for i := range outcome.Findings {
		delete(unseen, outcome.Findings[i].ID)
	}
	return &Sighting{
		before:  inOrder(troubles(&b.stored.Memory, defaultHolder)),
		present: append(slices.Collect(shown), inOrder(unseen)...),
	}
}

// troubles returns, by task id, the troubles that a memory holds to be going on.
func troubles(memory *ladder.Memory, defaultHolder string) map[string]lasting {
	found := map[string]lasting{}
	for id, record := range memory.Tasks {
		if !record.Trouble.Active() {
			continue
		}
		trouble := lasting{taskID: id}
		trouble.fact, _ = TroubleFact(record.Trouble.State)
		if record.Ladder != nil {
			trouble.agent = record.Ladder.Holder
		}
		found[id] = trouble
	}
	// The roster has the names as they were written.
	for _, held := range memory.Roster {
		agent := held.Assignee
		if held.Status == task.InProgress {
			agent = cmp.Or(agent, defaultHolder)
		}
		for _, id := range held.IDs {
			if trouble, troubled := found[id]; troubled {
				trouble.agent = agent
				found[id] = trouble
			}
		}
	}
	return found
}

func inOrder(facts map[string]lasting) []lasting {
	return slices.SortedFunc(maps.Values(facts), func(a, b lasting) int { return strings.Compare(a.taskID, b.taskID) })
}

func (l lasting) digest() uint32 {
	sum := fnv.New32a()
	_, _ = fmt.Fprintf(sum, "%d\x00%s\x00%s", l.fact, l.taskID, l.agent) // A hash takes every write.
	// Without a last mix, two tasks that swap holders could leave the sum of all digests as it was.
	return sum.Sum32() * (sum.Sum32()>>15 | 1)
}
