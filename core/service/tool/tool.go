// Package tool is how a service declares a tool, once, for REST, MCP, the
// command line and the OpenAPI document alike.
package tool

import (
	"context"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

// Set is the group of tools that one MCP endpoint serves.
type Set string

// The sets: /mcp and /gates/mcp.
const (
	Watch Set = "watch"
	Gates Set = "gates"
)

// Spec describes a tool to its callers, and says who may call it.
type Spec struct {
	Name        string
	Title       string
	Description string
	Set         Set
	// Function is the Lambda that serves the tool over REST. By default it is "boards", or "gates" for that Set.
	Function string

	// ReadOnly tools store and send nothing, and are also served by GET.
	ReadOnly bool
	// Destructive, Idempotent and OpenWorld are MCP's hints.
	Destructive, Idempotent, OpenWorld bool
	// Unmetered tools do not count against the daily quota.
	Unmetered bool
	// Spent says what the tool does for an account that has spent its budget. Every tool is charged to that.
	Spent WhenSpent
	// QuotaPercent refuses the tool once this share of the day's quota is used, which saves the rest for others. Zero means 100.
	QuotaPercent int
	// NeedsKey refuses keyless callers, and Supervisor worker keys.
	NeedsKey, Supervisor bool
	// BoundWorker refuses a worker key that is not bound to an agent.
	BoundWorker bool
	// Strict reads the arguments with no leniency.
	Strict bool
}

// WhenSpent is what a tool does for an account that has spent its budget.
type WhenSpent int

// The choices.
const (
	// Refuses answers 429 before anything is read.
	Refuses WhenSpent = iota
	// DrawsOnReserve works as long as the reserve lasts. A metered call must also be Quota.Urgent.
	DrawsOnReserve
	// Works is for a tool that costs hardly more than a refusal.
	Works
)

// Tool is what New and Prepared make. That does no I/O, so a service with no store can list its tools.
type Tool struct {
	Spec
	// Params describes the arguments on first use, so that a cold start pays only for the tool that is called.
	Params func() []args.Param
	// Result points to a zero value of the result's type, from which the output schema is made.
	Result any
	// Prepare decodes and checks a call. It may read but never writes, and a call that it refuses is not metered.
	// With localURLs, the URLs among the arguments may be http.
	Prepare func(ctx context.Context, call Call, given *args.Object, localURLs bool) (Run, error)
}

// Run does a prepared call, once it has been metered. It returns a value of the same type as the tool's Result.
type Run func(ctx context.Context) (any, error)

// Call is one use of a tool.
type Call struct {
	Caller Caller
	// Now is the clock, read once for the call: UTC, to the millisecond.
	Now time.Time
	// Quota is filled in when the call is metered, so only its Run may read it. The table never leaves it nil.
	Quota *Quota
}

// Quota is the day's count of calls, this one included, and the day's whole limit. Both are zero for a call that is not metered.
type Quota struct {
	Used, Limit int
	// Affordable is how many more such calls today's budget would pay for, and Sessions how many of the account's check in today.
	Affordable, Sessions int

	// A tool sets these two while it prepares. Joins is added to Sessions, and an Urgent call runs although it cannot be counted.
	Joins  int
	Urgent bool
	// Waived is set by a Prepare whose call is not to be one of the day's. What it costs is still charged.
	Waived bool
}

// Warner is a result that can carry warnings, such as those about unknown arguments.
type Warner interface {
	Warn(warnings ...fault.Field)
}

// Warned makes the result that embeds it a Warner.
type Warned struct {
	Warnings []fault.Field `json:"warnings,omitempty"`
}

// Warn adds warnings.
func (w *Warned) Warn(warnings ...fault.Field) { w.Warnings = append(w.Warnings, warnings...) }

// Shrinker is a result that can leave out entries, never a step, when it is too long for its transport.
type Shrinker interface {
	// Shrink leaves out entries worth at least excess bytes of JSON, if it has them, and reports whether it left out any.
	Shrink(excess int) bool
}
