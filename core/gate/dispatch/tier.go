package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"handoffwatch/core/args"
)

// Tier is how much judgment a piece of work needs.
type Tier string

// The tiers.
const (
	Judgment   Tier = "judgment"
	Routing    Tier = "routing"
	Mechanical Tier = "mechanical"
)

// Choices lists the tiers, highest first.
func (Tier) Choices() []string {
	return []string{string(Judgment), string(Routing), string(Mechanical)}
}

// Bindings names the model of each tier.
type Bindings struct {
	Judgment   string `json:"judgment" arg:"name" doc:"A model id, or an alias such as opus."`
	Routing    string `json:"routing" arg:"name" doc:"A model id, or an alias such as opus."`
	Mechanical string `json:"mechanical" arg:"name" doc:"A model id, or an alias such as opus."`
}

// Check refuses a name that is no tier: ignoring a misspelt one would block its model for no visible reason.
func (*Bindings) Check(c *args.Checker) {
	for _, name := range c.Unknown {
		c.Key(name).Fail("is not a tier: the tiers are judgment, routing and mechanical")
	}
}

// Fit is the verdict on a model for a tier.
type Fit string

// The fits. FitBelow and FitUnbound block.
const (
	FitOK      Fit = "OK"
	FitBelow   Fit = "BELOW"
	FitUnbound Fit = "UNBOUND"
	FitUnknown Fit = "UNKNOWN"
)

// binds reports whether a binding is the model's id or an alias of it. The id's
// first word is the family's name, which every model of a vendor shares.
func binds(binding, model string) bool {
	binding, model = baseModel(binding), baseModel(model)
	same := func(word string) bool { return strings.EqualFold(word, binding) }
	return binding != "" && (same(model) || slices.ContainsFunc(strings.Split(model, "-")[1:], same))
}

// baseModel drops the size of context that Claude Code appends to a name: "opus[1m]" is "opus".
func baseModel(name string) string {
	base, _, _ := strings.Cut(name, "[")
	return strings.TrimSpace(base)
}

func (d *Decision) judgeTier(r Request) {
	if r.Model == "" || r.Tier == "" || r.Tiers == nil {
		d.Tier = FitUnknown
		return
	}
	tiers := r.Tier.Choices()
	bindings := []string{r.Tiers.Judgment, r.Tiers.Routing, r.Tiers.Mechanical}
	highest := slices.IndexFunc(bindings, func(binding string) bool { return binds(binding, r.Model) })
	switch {
	case highest < 0:
		d.Tier = FitUnbound
		d.explain("model_unbound", true, fmt.Sprintf("The model %s is bound to no tier.", r.Model))
	case highest > slices.Index(tiers, string(r.Tier)):
		d.Tier = FitBelow
		d.explain("model_below_tier", true,
			fmt.Sprintf("The model %s is bound at %s, and this work needs %s.", r.Model, tiers[highest], r.Tier))
	default:
		d.Tier = FitOK
	}
}
