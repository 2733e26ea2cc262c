package ladder

import (
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
)

// Trouble runs from the call that found a task stalled or failing to the one that sees it ok or done.
type Trouble struct {
	// State is the last of Stalled and Failing that it was in. Empty means no trouble.
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Dormant says that it has gone on to wait, and Left that it is missing from the list. Neither is a recovery.
	Dormant bool `json:"dormant,omitzero"`
	Left    bool `json:"left,omitzero"`
}

// Active reports whether the task was stalled or failing in the last list.
func (t Trouble) Active() bool { return t.State != "" && !t.Dormant && !t.Left }

// ChangeKind is what happened to a task's trouble.
type ChangeKind string

// The kinds of change.
const (
	Opened    ChangeKind = "opened"
	Recovered ChangeKind = "recovered"
	Left      ChangeKind = "left"
)

// Change is news for a history. A trouble that goes on as it was makes none.
type Change struct {
	Kind     ChangeKind `json:"kind"`
	TaskID   string     `json:"task_id"`
	Assignee string     `json:"assignee,omitzero"`
	// State is Stalled or Failing: the trouble that opened or ended.
	State State `json:"state"`
	// Since is when the trouble was first seen.
	Since time.Time `json:"since"`
	// Holder is the default holder, where the task names nobody and that applies.
	Holder string `json:"holder,omitzero"`
	// Cancelled and After are set on Recovered. After is the last step of this trouble that arrived:
	// "revive", "nudge_1", "nudge_2" (or a later one), "reassign", "person" or "nothing".
	Cancelled bool   `json:"cancelled,omitzero"`
	After     string `json:"after,omitzero"`
	// Aided says that a person had a hand in a recovery whose last step was not theirs, as when they ordered it.
	Aided bool `json:"aided,omitzero"`
	// Relapse is set on Opened if a session has stopped again before its revive did any good.
	Relapse bool `json:"relapse,omitzero"`
}

// change notes that a task's trouble has opened or ended.
func (r *rules) change(kind ChangeKind, n *node) Change {
	change := Change{Kind: kind, TaskID: n.ID, Assignee: n.Assignee, State: n.record.Trouble.State, Since: n.record.Trouble.Since}
	if n.holder == "" {
		change.Holder = r.holderOf(n)
	}
	if kind == Recovered {
		change.Cancelled, change.After = n.Status == task.Cancelled, r.credit(n)
		change.Aided = change.After != "person" && n.record.aided()
	}
	// A session says that it works as soon as it is woken, so that recovery may have to be taken back.
	if revival := n.record.Revival; revival != nil {
		change.Relapse = kind == Opened && revival.Credited && n.stop != nil
		revival.Credited = change.After == "revive" && !change.Aided
	}
	return change
}

// aided reports whether the person has answered a question or a prompt in a task's present trouble.
func (r *Record) aided() bool {
	return r.Reply != nil && !r.Reply.At.Before(r.Trouble.Since) || !r.Prompted.IsZero()
}

// trackTrouble brings each task's Trouble up to date, and returns those that opened or ended.
func trackTrouble(r *rules, l *list, absent map[string]*Record) (changes []Change) {
	outdated := func(record *Record) bool { return r.precedes(record.Trouble.Since) || r.precedes(record.lastStep()) }
	for id, record := range absent {
		trouble := &record.Trouble
		if trouble.State != "" && !trouble.Left && !outdated(record) && !r.policy.Partial && !record.questionOutlastsRow() {
			trouble.Left = true
			changes = append(changes, Change{Kind: Left, TaskID: id, State: trouble.State, Since: trouble.Since})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.TaskID, b.TaskID) })
	for n := range l.all {
		trouble := &n.record.Trouble
		switch {
		case n.troubled() && (trouble.State != n.state || !trouble.Active()):
			if trouble.State == "" {
				trouble.Since = r.now
			}
			*trouble = Trouble{State: n.state, Since: trouble.Since}
			changes = append(changes, r.change(Opened, n))
		case n.troubled() || trouble.State == "" || n.state == Unknown || outdated(&n.record):
		case n.state == OK && !n.onlyWaitedOut() && !r.resumeRuns(n) || n.state == Done:
			changes = append(changes, r.change(Recovered, n))
			*trouble, n.record.Earlier = Trouble{}, nil
		default:
			trouble.Dormant, trouble.Left = true, false
		}
	}
	return changes
}

// questionOutlastsRow reports whether a question waits for the person about a row that goes by itself: a crashed session's own,
// after a day, or one of a plan that is no longer live. Nobody has closed it, so its question stays.
func (r *Record) questionOutlastsRow() bool {
	ladder := r.Ladder
	if ladder == nil || !ladder.Crash && !ladder.Resting {
		return false
	}
	return r.SnoozedAt.IsZero() && (ladder.Asked || ladder.LostQuestion || ladder.Pending.Why != "")
}

// onlyWaitedOut reports whether a stalled task is ok only because a snooze or a deferral has ended, which gives it a new stall time.
func (n *node) onlyWaitedOut() bool {
	trouble := n.record.Trouble
	waitEnded := n.activity.Equal(n.record.Snoozed) || n.activity.Equal(n.DeferUntil)
	moved := latest(n.own, n.freed).After(trouble.Since)
	return trouble.State == Stalled && waitEnded && !moved
}
