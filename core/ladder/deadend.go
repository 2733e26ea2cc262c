package ladder

// surfaceDeadEnds turns long waits into findings where nothing that they wait for is watched.
func (r *rules) surfaceDeadEnds(l *list) {
	var overdue []*node
	for n := range l.all {
		if r.mayLeadNowhere(n) && r.idleFor(n, r.maxWait(n)) {
			overdue = append(overdue, n)
		}
	}
	if len(overdue) == 0 {
		return
	}
	// Reviews go first: once one is a finding, those that wait for it need no question of their own.
	for _, n := range overdue {
		if n.reason == ReasonReview {
			n.state, n.reason = Stalled, ReasonReviewOverdue
		}
	}
	covered := r.leadingSomewhere(l)
	for _, n := range overdue {
		if n.state == Waiting && !covered[n.index] {
			n.state, n.reason = Stalled, ReasonDeadEnd
		}
	}
}

func (r *rules) mayLeadNowhere(n *node) bool {
	switch n.reason {
	case ReasonReview:
		return true
	case ReasonBlocker, ReasonChildren:
		return n.Held()
	case ReasonSuccessor:
		return n.Held() && n.record.aside(r.now) == "" && !r.deferred(n) && !n.record.jobDone()
	default:
		return false
	}
}

// watched reports whether a task will move, or be reported, without help from those that wait for it.
func (r *rules) watched(n *node) bool {
	young := (n.reason == ReasonReview || n.state == Backlog) && r.lately(n.activity, r.policy.MaxWait)
	// These waits end by the clock. That of an ignored task does not.
	timed := n.reason == ReasonSnoozed || n.reason == ReasonWithPerson || n.reason == ReasonBudget || n.DeferUntil.After(r.now)
	return n.state == OK || n.troubled() || young || timed
}

// leadingSomewhere marks, by node index, each task whose waits reach a watched one.
// It walks backwards from those, so that every link is followed once.
func (r *rules) leadingSomewhere(l *list) []bool {
	waiters := make([][]*node, len(l.nodes))
	var queue []*node
	for n := range l.all {
		if r.watched(n) {
			queue = append(queue, n)
		}
		for _, other := range n.waitsFor(n.reason) {
			waiters[other.index] = append(waiters[other.index], n)
		}
		for _, id := range n.successors {
			if other := l.byID[id]; other != nil && n.reason == ReasonSuccessor {
				waiters[other.index] = append(waiters[other.index], n)
			}
		}
	}
	covered := make([]bool, len(l.nodes))
	for i := 0; i < len(queue); i++ {
		for _, waiter := range waiters[queue[i].index] {
			if !covered[waiter.index] {
				covered[waiter.index] = true
				queue = append(queue, waiter)
			}
		}
	}
	return covered
}
