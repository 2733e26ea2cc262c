package ladder

import (
	"sync"
	"time"

	"handoffwatch/core/task"
)

// list is the tasks of one call, and most of what that call allocates. It is pooled, so nothing in an Outcome may point into it.
type list struct {
	nodes []node
	byID  map[string]*node
}

// node is a task of the list with what was worked out about it.
type node struct {
	*task.Task
	index  int
	holder string // the assignee's NameKey
	// record is its own copy of what is remembered. Any stage may amend it, and remember collects it.
	record Record
	// was is its place in the last roster, or nil.
	was *Holding
	// gone says that it is not listed, but left unverified.
	gone bool
	// successors are the ids of the tasks that its job was handed on to.
	successors []string
	// heldBy is the check-in of the session that holds it, or nil.
	heldBy *CheckIn
	// workers are the sessions that are to go on with it, if it is the next task of a plan.
	workers []*CheckIn
	// retries are its children that make it churning, or nil.
	retries []*node

	links
	moments
	judgment
}

// links is the part of a node that link fills in.
type links struct {
	blockers []*node // the live ones
	cleared  []*node // the finished ones
	parent   *node
	working  []*node // the children that it waits for
	onLoop   bool
	// awaited says that a held task waits for this one through live blockers.
	awaited bool
}

// moments is the part of a node that measure fills in. A time is zero where there is none.
type moments struct {
	// own is the row's last update, and freed is when what it waited for ended.
	own, freed time.Time
	// progress is the latest moment that restarts its idle time. activity is the same, until judge adds the end of a rate limit.
	progress, activity time.Time
	// unseen is ReasonBlocker or ReasonChildren if it waits for tasks that the list does not show.
	unseen Reason
}

// judgment is the part of a node that judge fills in.
type judgment struct {
	state  State
	reason Reason
	// heard says that it is in a state in which check-ins count.
	heard bool
	// started says that it is ok only because a process was started for it.
	started bool
	// stop is set if its session has stopped in a way that can be mended.
	stop *stop
	// checkIn is the one that speaks for it, or nil.
	checkIn     *CheckIn
	idleMinutes int // since activity, rounded down; -1 where there is none
}

// maxPooledNodes keeps one huge list from holding on to its memory.
const maxPooledNodes = 2048

var lists = sync.Pool{New: func() any { return &list{byID: map[string]*node{}} }}

// newList indexes tasks by id, with room for spare more. Of two rows with one id the newer counts. It also counts the rows with no id.
func newList(tasks []task.Task, spare int) (l *list, unnamed int) {
	l, _ = lists.Get().(*list)
	if room := len(tasks) + spare; cap(l.nodes) < room {
		l.nodes, l.byID = make([]node, 0, room), make(map[string]*node, room)
	}
	for i := range tasks {
		row := &tasks[i]
		twin := l.byID[row.ID]
		switch {
		case row.ID == "":
			unnamed++
		case twin == nil:
			l.add(row)
		case !row.UpdatedAt.Before(twin.UpdatedAt):
			twin.Task, twin.holder = row, task.NameKey(row.Assignee)
		}
	}
	return l, unnamed
}

func (l *list) release() {
	if cap(l.nodes) <= maxPooledNodes {
		clear(l.nodes)
		clear(l.byID)
		l.nodes = l.nodes[:0]
		lists.Put(l)
	}
}

// add makes a node. The room for it was reserved, so pointers to the others stay valid.
func (l *list) add(row *task.Task) *node {
	l.nodes = l.nodes[:len(l.nodes)+1]
	n := &l.nodes[len(l.nodes)-1]
	n.Task, n.index, n.holder = row, len(l.nodes)-1, task.NameKey(row.Assignee)
	l.byID[row.ID] = n
	return n
}

// all yields each task of the list.
func (l *list) all(yield func(*node) bool) {
	for i := range l.nodes {
		if !yield(&l.nodes[i]) {
			return
		}
	}
}

func (n *node) finished() bool { return n.Status.Finished() }

func (n *node) unreadable() bool { return n.Unreadable || n.Status == task.Unknown }

func (n *node) troubled() bool { return n.state == Stalled || n.state == Failing }

// failures counts the gates' refusals too.
func (n *node) failures() int { return max(n.Failures, n.record.Refusals) }
