package dispatch

import "time"

// Request is a dispatch about to be made. Model, Tier and Tiers are judged only when all three are given.
type Request struct {
	Usage      []Window  `json:"usage" arg:"required,entries=50" doc:"The agent's rate-limit windows."`
	MeasuredAt time.Time `json:"measured_at" arg:"required" doc:"When the usage was measured, with a zone. Older than 10 minutes is STALE."`
	Model      string    `json:"model" arg:"name" doc:"The id of the model that would do the work."`
	Tier       Tier      `json:"tier" doc:"The tier that the work needs."`
	Tiers      *Bindings `json:"tiers" doc:"The model bound to each tier."`
}

// Decision says whether a dispatch may go ahead.
type Decision struct {
	Allow  bool   `json:"allow"`
	Budget Budget `json:"budget"`
	Tier   Fit    `json:"tier"`
	// PausedUntil is the latest reset among the windows at their limit. Zero unless Budget is BudgetPause.
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Findings    []Finding `json:"findings"`
}

// Finding is one reason behind a decision.
type Finding struct {
	Reason  string `json:"reason"`
	Blocks  bool   `json:"blocks"`
	Message string `json:"message"`
}

// Check decides a dispatch.
func Check(now time.Time, r Request) Decision {
	decision := Decision{Allow: true}
	decision.judgeBudget(now, r.MeasuredAt, r.Usage)
	decision.judgeTier(r)
	return decision
}

func (d *Decision) explain(reason string, blocks bool, message string) {
	d.Allow = d.Allow && !blocks
	d.Findings = append(d.Findings, Finding{reason, blocks, message})
}
