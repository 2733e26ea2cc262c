package history

import (
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

// Report is what report returns.
type Report struct {
	// Text is the period in a few sentences that a person would forward.
	Text   string    `json:"text"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Totals Totals    `json:"totals"`
	// Previous is the period before, if it is still kept and anything was watched in it.
	Previous       *Previous      `json:"previous,omitzero"`
	RecoveredAfter RecoveredAfter `json:"recovered_after"`
	// Relapses counts those after a revive that did not last: the session stopped again before the task moved.
	Relapses int `json:"relapses,omitzero"`
	// WithoutPerson is the share of the other recoveries that took no person. It is nil if there were none.
	WithoutPerson *Share  `json:"without_person,omitzero"`
	Carried       Carried `json:"carried"`
	// Days has every UTC date that the period touches, oldest first. Boards and Agents have the most troubled first.
	Days   []DayTotals   `json:"days"`
	Boards []BoardTotals `json:"boards"`
	Agents []AgentTotals `json:"agents"`
	// NeedsPerson lists the tasks that wait for the person's answer now, the oldest first.
	NeedsPerson []Open `json:"needs_person"`
	// SilentBoards lists the boards that have had no list for a day or more, the longest first.
	SilentBoards []SilentBoard `json:"silent_boards"`
	// ProEnded names the boards that nothing watches because the account is no longer on Pro.
	ProEnded []string `json:"pro_ended,omitempty"`
	Gates    Gates    `json:"gates"`
	Note     string   `json:"note,omitzero"`
	// Omitted counts the entries left out for size.
	Omitted int `json:"omitted,omitzero"`
	tool.Warned
}

// Totals counts distinct tasks in Stalled, Failing, Recovered and Cancelled, and steps in the rest, those in shadow mode too.
type Totals struct {
	Stalled int `json:"stalled"`
	Failing int `json:"failing"`
	board.StepCounts
	Recovered int `json:"recovered"`
	// Cancelled counts those whose trouble ended because they were cancelled. That is no recovery. Zero is left out.
	Cancelled int `json:"cancelled,omitzero"`
}

// Previous is the totals of the period before a report's.
type Previous struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Totals
}

// RecoveredAfter counts recoveries by the last step that arrived before them, or went to the caller. Nudge2 stands for later nudges too.
type RecoveredAfter struct {
	Revive   int `json:"revive"`
	Nudge1   int `json:"nudge_1"`
	Nudge2   int `json:"nudge_2"`
	Reassign int `json:"reassign"`
	Person   int `json:"person"`
	Nothing  int `json:"nothing"`
}

// Share is a part of a whole, with the percentage rounded down.
type Share struct {
	Count   int `json:"count"`
	Of      int `json:"of"`
	Percent int `json:"percent"`
}

// Carried splits the steps by how each was taken, whatever the plan is now.
type Carried struct {
	// Sent had a route or an inbox, ByCaller had neither, and Shadow only would have been taken.
	Sent     board.StepCounts `json:"sent"`
	ByCaller board.StepCounts `json:"by_caller"`
	Shadow   board.StepCounts `json:"shadow"`
	// Undelivered counts those of Sent that never arrived.
	Undelivered int `json:"undelivered"`
}

// DayTotals is one date's share of the period.
type DayTotals struct {
	Date string `json:"date"`
	Totals
}

// BoardTotals is one board's share of the period.
type BoardTotals struct {
	Board string `json:"board"`
	Totals
}

// AgentTotals is the share of the tasks that one agent held.
type AgentTotals struct {
	Agent string `json:"agent"`
	// Held counts the tasks seen in its hands, and Troubled those of them that stalled or failed there.
	Held     int `json:"held"`
	Troubled int `json:"troubled"`
	Totals
}

// SilentBoard is a board whose last list came on the UTC date of Since.
type SilentBoard struct {
	Board string    `json:"board"`
	Since time.Time `json:"since"`
}

// Gates counts the verdicts of verify_done and check_evidence.
type Gates struct {
	Passed  int `json:"passed"`
	Stopped int `json:"stopped"`
	// Reasons counts the stopped ones by reason, the commonest first.
	Reasons []ReasonCount `json:"reasons"`
	// Latest holds the last 20 that were stopped, newest first.
	Latest []board.Stop `json:"latest"`
}

// ReasonCount is how many verdicts gave a reason.
type ReasonCount struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Shrink leaves out the ends of the long lists.
func (r *Report) Shrink(excess int) bool {
	const keep = 10
	before := r.Omitted
	r.Omitted += tool.DropLast(&r.Agents, keep, &excess)
	r.Omitted += tool.DropLast(&r.Boards, keep, &excess)
	r.Omitted += tool.DropLast(&r.SilentBoards, keep, &excess)
	r.Omitted += tool.DropLast(&r.ProEnded, keep, &excess)
	r.Omitted += tool.DropLast(&r.NeedsPerson, keep, &excess)
	return r.Omitted > before
}
