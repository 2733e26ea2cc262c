package ladder

// restart sends a begun ladder back to its first rung. The cooldown and the tried agents stay.
func (l *Ladder) restart() {
	if l.begun() {
		l.Climb = Climb{}
		l.Restarts++
	}
}

// movedOn reports whether a task is out of trouble, or has shown activity since its last step.
func (r *rules) movedOn(n *node, ladder *Ladder) bool {
	progressed := n.progress.After(ladder.Last.At)
	// A backup that was started is followed up. And a session that is tried once more has not recovered by beginning a turn.
	retrying := n.record.Revival.spent() && n.checkIn != nil && (n.checkIn.State.Busy() || n.stop != nil)
	if n.started && n.record.launched() != nil || retrying {
		return false
	}
	// An agent that only checks in must reach the person, so no check-in restarts its ladder.
	if ladder.Busy && !progressed && (n.checkIn != nil || n.record.Limit != nil) && (n.state == OK || n.reason == ReasonBudget) {
		return false
	}
	// Activity does not restart a failing task: a retry loop is busy too.
	return !n.troubled() || n.state == Stalled && progressed
}

func (r *rules) noteDefaultHolder(n *node, ladder *Ladder) {
	ladder.DefaultHolder = ""
	if n.holder == "" {
		ladder.DefaultHolder = r.defaultHolder(n)
	}
}

// noteSession keeps what an answer needs to know of a task's session. A sweep cannot see the machine.
func (r *rules) noteSession(n *node, ladder *Ladder) {
	if r.policy.Sweep != nil {
		return
	}
	ladder.Resumable = n.troubled() && r.resumable(n.checkIn)
	ladder.Crash = n.isTurn() && n.reason == ReasonHolderGone
	if !ladder.Resumable && n.record.answered(ChoiceResume) && !r.precedes(n.record.Reply.At) {
		n.record.Reply.Ended = true
	}
}

// restartLadders sends back to its first rung each ladder whose task has changed hands or moved on.
func restartLadders(r *rules, l *list) {
	for n := range l.all {
		ladder := n.record.Ladder
		if ladder == nil || n.state == Unknown || r.precedes(ladder.Last.At) {
			continue
		}
		r.noteDefaultHolder(n, ladder)
		r.noteSession(n, ladder)
		if ladder.Holder != n.holder {
			ladder.Holder = n.holder
			// One more turn does not settle a question about churning.
			if n.reason != ReasonChurning || !ladder.Asked {
				ladder.restart()
			}
			// The new holder answers only for failures of its own.
			if !ladder.Moved {
				ladder.Moved, ladder.Failures = true, n.failures()
			}
		}
		if r.movedOn(n, ladder) {
			ladder.restart()
		}
		ladder.Busy = ladder.Busy || ladder.begun() && n.reason == ReasonBusyNoProgress
		ladder.Excused = n.state == OK && !n.own.After(ladder.Last.At) && (n.checkIn != nil || n.activity.Equal(n.record.Snoozed))
		// A check-in or a snooze makes a task ok with no progress. The person's note then waits for the next nudge.
		reply := n.record.Reply
		if n.state == OK && reply != nil && !r.precedes(reply.At) && (n.own.After(ladder.Last.At) || n.progress.After(reply.At)) {
			n.record.endReply(ChoiceNudge)
		}
		if !n.troubled() && r.now.Sub(ladder.Last.At) > day+r.stall(n)+r.cooldown(n) {
			ladder.Restarts = 0
			if n.state == Done && len(n.record.Offers) == 0 {
				n.record.Ladder, n.record.Job = nil, ""
			}
		}
	}
}
