package ladder

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/task"
)

// measure works out each task's own time, when it was freed, and its last activity.
func measure(r *rules, l *list, warn *warnings) {
	// A finished row with no time needs a record only while another task's idle time depends on it.
	counted := make([]bool, len(l.nodes))
	for n := range l.all {
		if !n.finished() || r.unverified(n) {
			counted[n.index] = true
			for _, blocker := range n.cleared {
				counted[blocker.index] = true
			}
		} else if n.parent != nil && !n.parent.finished() {
			counted[n.index] = true
		}
	}
	var trackerChanged time.Time
	for n := range l.all {
		n.own = r.ownTime(n, counted[n.index], warn)
		if n.List == nil {
			trackerChanged = latest(trackerChanged, r.passed(n.UpdatedAt))
		}
	}
	for n := range l.all {
		r.timeNext(n, trackerChanged)
	}
	for n := range l.all {
		n.unseen = r.unseenWait(l, n)
		r.noteFreed(n)
		n.activity = latest(n.activity, n.own, n.freed, r.passed(n.DeferUntil), r.passed(n.record.Snoozed))
		if n.parent != nil {
			n.parent.activity = latest(n.parent.activity, n.own)
		}
	}
	for n := range l.all {
		// What freed a plan's next task was a change of the plan, however late we saw it.
		if n.isNext() {
			n.activity = latest(n.own, n.record.Next, r.passed(n.DeferUntil), r.passed(n.record.Snoozed))
		}
		n.progress = n.activity
		if !n.record.SnoozedAt.IsZero() && !n.record.Snoozed.After(r.now) {
			n.record.SnoozedAt = time.Time{}
		}
		if limit := n.record.Limit; limit != nil && (n.finished() || n.own.After(limit.From)) {
			n.record.Limit = nil
		}
	}
}

// timeNext gives a plan's next task the plan's time. Under KeepGoing that may be long ago, so its idle time starts when it became next.
func (r *rules) timeNext(n *node, trackerChanged time.Time) {
	switch {
	case !n.isNext():
	case n.plan().Changed.IsZero():
		n.own = latest(n.own, trackerChanged)
	default:
		n.own = r.atMostNow(n.List.Changed)
	}
	switch {
	case !n.isNext() || !r.policy.KeepGoing:
		n.record.Next = time.Time{}
	case n.record.Next.IsZero():
		n.record.Next = r.now
	}
}

func (r *rules) ownTime(n *node, counted bool, warn *warnings) time.Time {
	ahead := r.ahead(n.UpdatedAt)
	if ahead && counted && !warn.full() {
		warn.addAbout(n, "."+cmp.Or(n.TimeField, "updatedAt"), "is %s ahead of our clock, so it cannot show how long the task has been idle. "+
			"Check the tracker's clock and time zone.", Span(n.UpdatedAt.Sub(r.now)))
	}
	switch {
	case n.UpdatedAt.IsZero() && r.policy.Mode == Projected:
		return r.atMostNow(n.AsOf)
	case !n.UpdatedAt.IsZero() && !ahead || r.policy.Mode == Projected || !counted:
		n.record.Print, n.record.Since = "", time.Time{}
		return r.atMostNow(n.UpdatedAt)
	}
	// With no usable time, a row is as old as our first sight of it in its present form.
	form := fingerprint(n.Status, n.holder, task.Cut(n.Title, task.MaxTitle), n.Failures, n.UpdatedAt.UnixMilli())
	if form != n.record.Print {
		since := r.now
		// It cannot have changed after its file did. A file that changed and seems no newer was put back, as by a checkout.
		if n.AsOf.After(n.record.Since) {
			since = r.atMostNow(n.AsOf)
		}
		n.record.Print, n.record.Since = form, since
	}
	return r.atMostNow(n.record.Since)
}

func (r *rules) noteFreed(n *node) {
	waits := len(n.blockers) > 0 || len(n.working) > 0 || n.unseen != ""
	switch {
	case n.finished():
		n.record.Waited, n.record.Freed = false, time.Time{}
	case n.unreadable(): // Its links may be the unreadable part.
	case waits:
		// Being freed is forgotten, since the blocker or child may only have been missing from one list.
		n.record.Waited, n.record.Freed = true, time.Time{}
	case n.record.Waited:
		n.record.Waited, n.record.Freed = false, r.now
	}
	n.freed = r.atMostNow(n.record.Freed)
	for _, blocker := range n.cleared {
		n.freed = latest(n.freed, blocker.own)
	}
}

// unseenWait says what a task waits for that the list does not show: by the tracker's word, or because the list is cut short.
func (r *rules) unseenWait(l *list, n *node) Reason {
	switch {
	case n.finished():
		return ""
	case n.Waits, r.policy.Partial && slices.ContainsFunc(n.BlockedBy, func(id string) bool { return l.byID[id] == nil }):
		return ReasonBlocker
	// It waited, and for no blocker that has finished, so its children may be on a page that is missing.
	case r.policy.Partial && n.record.Waited && len(n.BlockedBy) == 0:
		return ReasonChildren
	default:
		return ""
	}
}

// idle is the time since a task's last activity, within the agents' hours.
func (r *rules) idle(n *node) time.Duration { return r.policy.AgentHours.Between(n.activity, r.now) }

// idleFor reports whether a task is known to have been idle for at least span.
func (r *rules) idleFor(n *node, span time.Duration) bool {
	return !n.activity.IsZero() && r.idle(n) >= span
}

// idleAt is when a task will have been idle for span.
func (r *rules) idleAt(n *node, span time.Duration) time.Time {
	return r.policy.AgentHours.add(n.activity, span)
}

func (r *rules) countIdleMinutes(n *node) {
	n.idleMinutes = -1
	if !n.activity.IsZero() {
		n.idleMinutes = int(r.idle(n) / time.Minute)
	}
}

func (n *node) shownIdle() *int {
	if n.idleMinutes < 0 {
		return nil
	}
	return new(n.idleMinutes)
}

func hash(parts ...any) uint64 {
	sum := fnv.New64a()
	for _, part := range parts {
		fmt.Fprint(sum, part, "\x00")
	}
	return sum.Sum64()
}

func fingerprint(parts ...any) string { return strconv.FormatUint(hash(parts...), 36) }
