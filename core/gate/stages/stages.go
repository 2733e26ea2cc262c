// Package stages holds the order in which an iteration's stages may be stamped.
// It is pure: no I/O and no clock.
package stages

import (
	"fmt"
	"slices"
	"time"
)

// Stage is a part of an iteration.
type Stage string

// The stages.
const (
	Scope    Stage = "scope"
	Spec     Stage = "spec"
	Align    Stage = "align"
	Build    Stage = "build"
	Validate Stage = "validate"
	Close    Stage = "close"
)

// Names lists the stages in their order.
func Names() []string {
	return []string{string(Scope), string(Spec), string(Align), string(Build), string(Validate), string(Close)}
}

// Choices is Names, for an argument.
func (Stage) Choices() []string { return Names() }

const (
	// MaxIteration is the most stamps that a live iteration may have before its close.
	MaxIteration = 200
	// MaxTrail is how many of a branch's latest stamps are judged and returned. It always covers the live iteration.
	MaxTrail = 500
)

// Stamp says that a run did a stage.
type Stamp struct {
	Iteration string    `json:"iteration"`
	Stage     Stage     `json:"stage"`
	RunID     string    `json:"run_id"`
	At        time.Time `json:"at"`
}

// Trail is one branch's stamps, oldest first.
type Trail []Stamp

// Reason is why a stamp is refused.
type Reason string

// The reasons.
const (
	Closed        Reason = "closed"
	RunReused     Reason = "run_reused"
	Abandoned     Reason = "abandoned"
	NeedsScope    Reason = "needs_scope"
	NeedsBuild    Reason = "needs_build"
	NeedsValidate Reason = "needs_validate"
	NeedsReceipt  Reason = "needs_receipt"
	Full          Reason = "full"
)

// Refusal is a reason, and a sentence that says what to do.
type Refusal struct {
	Reason  Reason
	Message string
}

// Known is what the trail alone does not show about the iteration that is being stamped.
type Known struct {
	// Closed says that it was closed, perhaps before the trail begins.
	Closed bool
	// Verified says that its latest verdict is a pass, from after its latest validate.
	Verified bool
}

// Repeats reports whether a stamp is the last one again, which changes nothing.
func (t Trail) Repeats(next Stamp) bool {
	if len(t) == 0 {
		return false
	}
	last := t[len(t)-1]
	return last.Iteration == next.Iteration && last.Stage == next.Stage && last.RunID == next.RunID
}

// Latest returns the index of the last stamp of a stage, or -1.
func (t Trail) Latest(stage Stage) int {
	for i, stamp := range slices.Backward(t) {
		if stamp.Stage == stage {
			return i
		}
	}
	return -1
}

// live returns an iteration's stamps since it last became the branch's live one. It has none if another is.
func (t Trail) live(iteration string) Trail {
	start := len(t)
	for start > 0 && t[start-1].Iteration == iteration {
		start--
	}
	return t[start:]
}

// Check says why a stamp may not follow the trail, or returns nil.
func (t Trail) Check(next Stamp, known Known) *Refusal {
	refuse := func(reason Reason, format string, values ...any) *Refusal {
		return &Refusal{reason, fmt.Sprintf(format, values...)}
	}
	ours := func(s Stamp) bool { return s.Iteration == next.Iteration }
	live := t.live(next.Iteration)
	reused := slices.IndexFunc(t, func(s Stamp) bool { return s.RunID == next.RunID && s.Stage != next.Stage })
	switch {
	case known.Closed || slices.ContainsFunc(t, func(s Stamp) bool { return ours(s) && s.Stage == Close }):
		return refuse(Closed, "Iteration %q is closed. Stamp scope for a new one.", next.Iteration)
	case reused >= 0:
		return refuse(RunReused, "Run %q has stamped %s, and one run stamps one stage. Use another run_id.", next.RunID, t[reused].Stage)
	case len(live) == 0 && next.Stage != Scope && slices.ContainsFunc(t, ours):
		return refuse(Abandoned, "Iteration %q was abandoned by a later scope on this branch. Stamp scope to start it afresh.",
			next.Iteration)
	case len(live) == 0 && next.Stage != Scope:
		return refuse(NeedsScope, "Iteration %q has no scope on this branch. Stamp scope before %s.", next.Iteration, next.Stage)
	case next.Stage == Validate && live.Latest(Build) < 0:
		return refuse(NeedsBuild, "Iteration %q has no build. Stamp build before validate.", next.Iteration)
	// A validate says nothing about what was built after it.
	case next.Stage == Close && live.Latest(Validate) <= live.Latest(Build):
		return refuse(NeedsValidate, "Iteration %q has no validate since its last build. Stamp validate before close.", next.Iteration)
	case next.Stage == Close && !known.Verified:
		return refuse(NeedsReceipt, "Iteration %q has no verified receipt from after its last validate, or was refused since. "+
			"Verify it, with that as the task_id, before close.", next.Iteration)
	case next.Stage != Close && len(live) >= MaxIteration:
		return refuse(Full, "Iteration %q is at the limit of %d stamps. Close it, or stamp scope for a new one.",
			next.Iteration, MaxIteration)
	}
	return nil
}
