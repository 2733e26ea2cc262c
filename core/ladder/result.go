package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// State is how a task is doing.
type State string

// The states.
const (
	OK      State = "ok"
	Stalled State = "stalled"
	Failing State = "failing"
	Waiting State = "waiting"
	Backlog State = "backlog"
	Done    State = "done"
	Unknown State = "unknown"
)

// Reason says why a task is waiting, stalled or failing.
type Reason string

// Why a task is Waiting.
const (
	ReasonSuccessor Reason = "successor"
	ReasonDeferred  Reason = "deferred"
	ReasonSnoozed   Reason = "snoozed"
	ReasonReview    Reason = "review"
	ReasonBlocker   Reason = "blocker"
	ReasonChildren  Reason = "children"
	ReasonBudget    Reason = "budget"
	// ReasonWithPerson and ReasonIgnored follow an Answer.
	ReasonWithPerson Reason = "with_person"
	ReasonIgnored    Reason = "ignored"
)

// Why a task is Stalled.
const (
	ReasonSilent         Reason = "silent"
	ReasonUntouched      Reason = "untouched"
	ReasonUnownedBlocker Reason = "unowned_blocker"
	ReasonReviewOverdue  Reason = "review_overdue"
	ReasonDeadEnd        Reason = "dead_end"
	// These follow a CheckIn.
	ReasonWorkLeft       Reason = "work_left"
	ReasonBusyNoProgress Reason = "busy_no_progress"
	ReasonNeedsPerson    Reason = "needs_person"
	ReasonHolderGone     Reason = "holder_gone"
	ReasonErrored        Reason = "errored"
	ReasonLimited        Reason = "limited"
)

// Why a task is Failing.
const (
	ReasonCycle      Reason = "dependency_cycle"
	ReasonFailed     Reason = "failed"
	ReasonBlocked    Reason = "blocked"
	ReasonUnverified Reason = "unverified"
	ReasonChurning   Reason = "churning"
	ReasonLooping    Reason = "looping"
)

// Action is a rung of the ladder. Where a call does not act, it begins with "would_".
type Action string

// The actions.
const (
	None      Action = "none"
	Revive    Action = "revive"
	Nudge     Action = "nudge"
	Reassign  Action = "reassign"
	AskPerson Action = "ask_person"
)

// How is the way in which a Revive gets work going.
type How string

// The ways. A wake is a message. The others are processes, which the caller starts.
const (
	HowWake   How = "wake"
	HowResume How = "resume"
	// HowLaunch starts a backup, and hands the task over to it.
	HowLaunch How = "launch"
)

const would = "would_"

// Rung returns the action without "would_".
func (a Action) Rung() Action { return Action(strings.TrimPrefix(string(a), would)) }

// Why says why no step was taken, or why the person is asked.
type Why string

// Why the action is None.
const (
	WhyCooldown    Why = "cooldown"
	WhyRecovering  Why = "recovering"
	WhyPersonAsked Why = "person_asked"
	WhyBatched     Why = "batched"
	WhyStepLimit   Why = "step_limit"
	WhyHolderBusy  Why = "holder_busy"
	WhyOffHours    Why = "off_hours"
	// WhySettling gives a session that has met an error some minutes to go on by itself.
	WhySettling Why = "settling"
	// WhyReviving waits for the last try to show an effect, or for the next.
	WhyReviving Why = "reviving"
	// WhyLeftToCaller is a sweep's: it may not take the next step, or nothing can carry it.
	WhyLeftToCaller Why = "left_to_caller"
)

// Why the person is asked. ReasonCycle, ReasonDeadEnd, ReasonReviewOverdue, ReasonChurning, ReasonNeedsPerson
// and ReasonErrored are also their own Why.
const (
	WhyReminder     Why = "reminder"
	WhyNotPickedUp  Why = "not_picked_up"
	WhyNoAssignee   Why = "no_assignee"
	WhyNoProgress   Why = "no_progress"
	WhyNoBackup     Why = "no_backup"
	WhyUnreachable  Why = "unreachable"
	WhyHeldByPerson Why = "held_by_person"
	WhyNeedsReview  Why = "needs_review"
	WhyRevivesSpent Why = "revives_spent"
	// WhyFleetDown is that of the one notice of an outage, and of each step that the outage holds back.
	WhyFleetDown Why = "fleet_down"
)

// Counts is how many tasks are in each state.
type Counts struct {
	OK      int `json:"ok"`
	Stalled int `json:"stalled"`
	Failing int `json:"failing"`
	Waiting int `json:"waiting"`
	Backlog int `json:"backlog"`
	Done    int `json:"done"`
	Unknown int `json:"unknown"`
}

// Total is the number of tasks.
func (c Counts) Total() int {
	return c.OK + c.Stalled + c.Failing + c.Waiting + c.Backlog + c.Done + c.Unknown
}

func (c *Counts) add(state State) {
	switch state {
	case OK:
		c.OK++
	case Stalled:
		c.Stalled++
	case Failing:
		c.Failing++
	case Waiting:
		c.Waiting++
	case Backlog:
		c.Backlog++
	case Done:
		c.Done++
	case Unknown:
		c.Unknown++
	}
}

// Finding is a task in trouble, and what was done about it.
type Finding struct {
	ID       string `json:"id"`
	Title    string `json:"title,omitzero"`
	Assignee string `json:"assignee,omitzero"`
	// Holder is whom the ladder treats as the holder: the Assignee, or the default holder where that applies.
	Holder string `json:"-"`
	// Session is the one that holds it, by a claim or because it is in that session's own list. For a Revive it is the one that stopped.
	Session string `json:"session,omitzero"`
	State   State  `json:"state"`
	Reason  Reason `json:"reason"`
	// IdleMinutes is nil where no idle time can be had.
	IdleMinutes *int   `json:"idle_minutes,omitzero"`
	Action      Action `json:"action"`
	How         How    `json:"how,omitzero"`
	// Nudge is the number of this nudge on its ladder.
	Nudge int    `json:"nudge,omitzero"`
	To    string `json:"to,omitzero"`
	Why   Why    `json:"why,omitzero"`
	// Repeat marks the last step shown again in Shadow mode. It is not a step.
	Repeat  bool   `json:"repeat,omitzero"`
	Message string `json:"message,omitzero"`
	// Handover is what the backup reads in place of Message.
	Handover string `json:"handover,omitzero"`
	// Delivery is for whoever carries the step to fill in.
	Delivery string `json:"delivery,omitzero"`
	// Call is the tracker call that a reassign asks for. Later findings carry it as PendingCall, in case a reply was lost.
	Call        *Call `json:"call,omitzero"`
	PendingCall *Call `json:"pending_call,omitzero"`
	// NextAt is when the next step is due if nothing changes. Zero means that it depends on the task.
	NextAt time.Time `json:"next_at,omitzero"`
}

// Call is a call to the caller's own tracker.
type Call struct {
	Tool      string  `json:"tool"`
	Arguments NewTask `json:"arguments"`
}

// NewTask is the task that offers a job to a backup.
type NewTask struct {
	Title      string `json:"title"`
	AssignedTo string `json:"assignedTo"`
	Notes      string `json:"notes"`
}

// Wait is a task that waits for a good reason.
type Wait struct {
	ID     string `json:"id"`
	Reason Reason `json:"reason"`
	// On lists its successors, live blockers or working children, sorted.
	On          []string `json:"on"`
	IdleMinutes *int     `json:"idle_minutes,omitzero"`
}

// byIdle orders tasks by longest idle time, those with none last, then by id.
func byIdle(a, b *node) int {
	if a.idleMinutes != b.idleMinutes {
		return cmp.Compare(b.idleMinutes, a.idleMinutes)
	}
	return strings.Compare(a.ID, b.ID)
}

// listWaiting lists the tasks that wait, the longest idle first.
func listWaiting(l *list, counts Counts) []Wait {
	waiting := make([]*node, 0, counts.Waiting)
	for n := range l.all {
		if n.state == Waiting {
			waiting = append(waiting, n)
		}
	}
	slices.SortFunc(waiting, byIdle)
	waits := make([]Wait, len(waiting))
	for i, n := range waiting {
		waits[i] = Wait{ID: n.ID, Reason: n.reason, On: n.on(n.reason), IdleMinutes: n.shownIdle()}
	}
	return waits
}

// on lists the ids that a task waits for when it waits for this reason.
func (n *node) on(reason Reason) []string {
	ids := []string{}
	if reason == ReasonSuccessor {
		ids = append(ids, n.successors...)
	}
	for _, other := range n.waitsFor(reason) {
		ids = append(ids, other.ID)
	}
	slices.Sort(ids)
	return ids
}

func (n *node) waitsFor(reason Reason) []*node {
	switch reason {
	case ReasonBlocker:
		return n.blockers
	case ReasonChildren:
		return n.working
	default:
		return nil
	}
}
