// Package readiness judges whether a request is clear, small, checkable and safe
// enough to hand to an agent. It reads English Markdown by word lists, and is pure.
package readiness

import (
	"cmp"
	"unicode/utf8"

	"handoffwatch/core/fault"
)

// MaxCharacters is the longest request that is read: three times the longest GitHub issue.
const MaxCharacters = 200_000

// Level is how high a factor stands.
type Level string

// The levels.
const (
	High   Level = "high"
	Medium Level = "medium"
	Low    Level = "low"
)

// Choices lists the levels.
func (Level) Choices() []string { return []string{string(High), string(Medium), string(Low)} }

// Route is what should happen to a request.
type Route string

// The routes, in the order in which they are tried.
const (
	Escalate   Route = "escalate"
	NeedsSplit Route = "needs_split"
	Ready      Route = "ready"
	Ask        Route = "ask"
)

// Shape says how strongly a request looks like a programme of work instead of a task.
type Shape string

// The shapes.
const (
	Strong Shape = "strong"
	Weak   Shape = "weak"
)

// Levels holds the four factors.
type Levels struct {
	Clarity       Level `json:"clarity" doc:"High: it says what changes, and to what end."`
	Granularity   Level `json:"granularity" doc:"High: it is one task."`
	Verifiability Level `json:"verifiability" doc:"High: the result can be observed."`
	Risk          Level `json:"risk" doc:"High: it can lose data or expose something."`
}

// Options are the caller's own findings.
type Options struct {
	Judgment Levels `json:"judgment" doc:"Your own reading of any factor, which replaces that of the rules."`
	// OperatorOverride sets a strong shape aside.
	OperatorOverride bool `json:"operator_override" default:"false" doc:"True only if the operator has ruled that a request shaped like a programme of work goes ahead whole."`
}

// Size says how many tasks a request is.
type Size string

// Choices lists the sizes.
func (Size) Choices() []string { return []string{SingleTask, MultiTask, Unclear} }

// Dependency says what the work waits on.
type Dependency string

// Choices lists the kinds of dependency.
func (Dependency) Choices() []string {
	return []string{NoDependency, InternalDependency, ExternalDependency}
}

// The values of a Summary's Granularity and Dependency.
const (
	SingleTask = "single_task"
	MultiTask  = "multi_task"
	Unclear    = "unclear"

	NoDependency       = "none"
	InternalDependency = "internal"
	ExternalDependency = "external"
)

// Summary is a verdict in the form that a contract records.
type Summary struct {
	Clarity       Level      `json:"clarity" arg:"required"`
	Granularity   Size       `json:"granularity" arg:"required"`
	Verifiability Level      `json:"verifiability" arg:"required"`
	Risk          Level      `json:"risk" arg:"required"`
	Dependency    Dependency `json:"dependency" arg:"required"`
}

// Signal is a rule that matched.
type Signal struct {
	Factor string `json:"factor"`
	Rule   string `json:"rule"`
	// Level is the level that the rule speaks for. Rules of shape and dependency have none.
	Level Level `json:"level,omitempty"`
	// Quote is the request's own words. A rule about something missing quotes the place that lacks it.
	Quote string `json:"quote"`
	// Also holds further quotes, for a rule that counts.
	Also []string `json:"also,omitempty"`
}

// Verdict is the judgment of a request.
type Verdict struct {
	Route Route `json:"route"`
	Levels
	Shape   Shape    `json:"shape"`
	Signals []Signal `json:"signals"`
	// Questions has one to three entries when Route is Ask, and none otherwise.
	Questions []string `json:"questions"`
	Readiness Summary  `json:"readiness"`
}

// CheckSize refuses a request past MaxCharacters.
func CheckSize(request string) error {
	if utf8.RuneCountInString(request) > MaxCharacters {
		return fault.At(fault.TooLarge, "request_text",
			"is longer than the limit of %d characters; link to logs and data instead of pasting them", MaxCharacters)
	}
	return nil
}

// Check judges a request, in time linear in its length.
func Check(request string, options Options) Verdict {
	doc := parse(request)
	r := &reading{document: doc}
	v := Verdict{Levels: Levels{
		Clarity:       cmp.Or(options.Judgment.Clarity, r.clarity()),
		Granularity:   cmp.Or(options.Judgment.Granularity, r.granularity()),
		Verifiability: cmp.Or(options.Judgment.Verifiability, r.verifiability()),
		Risk:          cmp.Or(options.Judgment.Risk, r.risk()),
	}, Shape: r.shape()}
	v.Readiness = Summary{v.Clarity, Unclear, v.Verifiability, v.Risk, r.dependency()}
	switch v.Granularity {
	case High:
		v.Readiness.Granularity = SingleTask
	case Low:
		v.Readiness.Granularity = MultiTask
	case Medium:
	}
	v.Signals = r.signals

	switch {
	case v.Risk == High && (v.Clarity == Low || v.Granularity == Low || v.Verifiability == Low):
		v.Route = Escalate
	case v.Shape == Strong && !options.OperatorOverride:
		v.Route = NeedsSplit
	case r.observableCriteria && v.Risk == Low && v.Granularity != Low:
		v.Route = Ready
	default:
		v.Route, v.Questions = Ask, r.questions(v.Levels)
	}
	return v
}
