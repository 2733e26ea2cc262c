package simulation

import (
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

const (
	// An outage's sessions fail within fleetWindow, and the person is told once it has lasted as long.
	fleetWindow = 10 * time.Minute
	// trialTime is how long one of them must work to end it.
	trialTime = 30 * time.Second
)

// failing reports whether a session counts towards an outage.
func (s *shift) failing() bool {
	return len(s.phases) > 0 && s.current().unable() && (s.job.base.Status != "done" || s.process.MidTurn)
}

// mostlyFailing reports whether three or more sessions fail, and over half of those that have not ended with their work done.
func (n *night) mostlyFailing() bool {
	failing, all := 0, 0
	for _, s := range n.shifts {
		failing += count(s.failing())
		all += count(s.failing() || !s.process.Gone)
	}
	return failing >= 3 && 2*failing > all
}

func (n *night) countFailures() { n.wasDown = n.wasDown || n.mostlyFailing() }

// mayBeDown reports whether the fleet has been down, and the store has heard of no recovery of all but two sessions.
func (n *night) mayBeDown() bool {
	unproven := 0
	for _, s := range n.shifts {
		unproven += count(s.heard != nil && (s.heard.unable() || s.heard.state.Busy() && n.now.Sub(s.busySince) < lag))
	}
	return n.wasDown && unproven >= 3
}

// allDown reports whether, throughout a pass, the store has had every victim as failed, and all of them within the window.
func (n *night) allDown(op *operation) bool {
	var failures []time.Time
	for _, s := range n.downtime.victims {
		if s.heard == nil || !s.heard.unable() || !s.heard.told.Before(op.began) {
			return false
		}
		failures = append(failures, s.heard.told)
	}
	slices.SortFunc(failures, time.Time.Compare)
	return !n.downtime.seen.IsZero() || failures[len(failures)-1].Sub(failures[0]) < fleetWindow-lag
}

// noteSeemingWork is for a victim whose next error is late in reaching the store. It looks as if it works, and that ends an outage.
func (n *night) noteSeemingWork() {
	seemsToWork := func(s *shift) bool { return !s.busySince.IsZero() && !early(n.now.Sub(s.busySince), trialTime) }
	if d := n.downtime; d != nil && slices.ContainsFunc(d.victims, seemsToWork) {
		d.seen = time.Time{}
	}
}

// knowsOfOutage reports whether the API is down, and a pass is bound to have found that.
func (n *night) knowsOfOutage(op *operation) bool {
	d := n.downtime
	if !d.holds(n.now) {
		return false
	}
	n.noteSeemingWork()
	return n.allDown(op) || !d.seen.IsZero() && d.seen.Before(op.began)
}

// downSince reports whether nothing can have ended the outage since a moment.
func (n *night) downSince(moment time.Time) bool {
	n.noteSeemingWork()
	return n.downtime.holds(n.now) && !n.downtime.seen.IsZero() && n.downtime.seen.Before(moment)
}

// sawPass notes when a pass was bound to find the outage.
func (n *night) sawPass(op *operation) {
	switch d := n.downtime; {
	case !n.knowsOfOutage(op) || !n.allDown(op):
	case d.seen.IsZero():
		d.seen = n.now
	case op.began.Sub(d.seen) > fleetWindow+2*maxSkew:
		n.wantNotice(op)
	}
}

// wantNotice is for a pass that was bound to tell of the outage. A notice that never arrived is given again after an hour.
func (n *night) wantNotice(op *operation) {
	serves := func(notice *taken) bool { return !notice.lost() || op.began.Sub(notice.when) < time.Hour+lag }
	if !slices.ContainsFunc(n.notices(), serves) {
		n.breach(oneNotice, "the person was not told of an outage that has lasted %v", n.now.Sub(n.downtime.from))
	}
}

func (s *taken) lost() bool { return s.status() == board.Failed || s.status() == board.Dropped }

func (n *night) judgeOutage(s *shift, step *taken) {
	if !n.knowsOfOutage(step.op) || !slices.Contains(n.downtime.victims, s) {
		return
	}
	isTry := func(other *taken) bool { return other.op == step.op && other.Action == ladder.Revive }
	switch {
	case step.Action == ladder.Reassign, step.How == ladder.HowLaunch, step.asks():
		n.breach(oneNotice, "%s got %s while the fleet was down", s.job, step.Action)
	case n.lastAnswer(step.TaskID) == nil && slices.ContainsFunc(n.steps, isTry):
		n.breach(oneNotice, "#%d tried two sessions at once while the fleet was down", step.op.id)
	}
}

func (n *night) notices() []*taken {
	return slices.DeleteFunc(slices.Clone(n.steps), func(step *taken) bool { return step.Why != ladder.WhyFleetDown })
}

func (n *night) judgeFleetNotice(step *taken) {
	arrived := func(other *taken) bool { return !other.lost() }
	switch d := n.downtime; {
	case step.Why != ladder.WhyFleetDown || !n.wasDown:
		n.breach(noFalseAlarm, "the person was told of %s, and the fleet has not been down", step.Why)
	case d == nil:
	case early(step.at.Sub(d.from), fleetWindow):
		n.breach(noFalseAlarm, "the person was told of an outage after %v", step.at.Sub(d.from))
	case slices.ContainsFunc(n.notices(), arrived):
		n.breach(oneNotice, "the person was told of one outage twice")
	}
}
