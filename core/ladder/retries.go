package ladder

import (
	"slices"
	"strings"

	"handoffwatch/core/task"
)

// churnRetries within a day make their parent churning: a retry that takes a new id is still a loop.
const churnRetries = 3

// findRetries gives each parent the children of one title that were cancelled or failed within a day, if there are too many.
func findRetries(at clock, l *list) {
	type job struct {
		parent *node
		title  string
	}
	jobOf := func(n *node) job { return job{n.parent, strings.ToLower(strings.TrimSpace(n.Title))} }
	var tries map[job][]*node
	for n := range l.all {
		if n.Status != task.Cancelled && n.Status != task.Failed || n.parent == nil || !at.within(n.own, day) {
			continue
		}
		if tries == nil {
			tries = map[job][]*node{}
		}
		// Rows with no time that were first seen together may be of any age, so they count once.
		same := jobOf(n)
		seenWith := func(other *node) bool { return other.record.Print != "" && other.own.Equal(n.own) }
		if same.title != "" && (n.record.Print == "" || !slices.ContainsFunc(tries[same], seenWith)) {
			tries[same] = append(tries[same], n)
		}
	}
	if tries == nil {
		return
	}
	// A try that succeeded ends the loop before it.
	for n := range l.all {
		if n.Status == task.Done && n.parent != nil && at.within(n.own, day) {
			same := jobOf(n)
			tries[same] = slices.DeleteFunc(tries[same], func(try *node) bool { return !try.own.After(n.own) })
		}
	}
	for same, failed := range tries {
		known := same.parent.retries
		if len(failed) >= churnRetries && (known == nil || failed[0].index < known[0].index) {
			same.parent.retries = failed
		}
	}
}
