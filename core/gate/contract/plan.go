package contract

import (
	"slices"
	"strings"

	"handoffwatch/core/args"
)

// noOrder stands for an order that was not given, or could not be read. It conflicts with nothing,
// so one mistake is not reported as several.
const noOrder = -1

// Check tidies a leaf that is an argument.
func (l *Leaf) Check(c *args.Checker) {
	for i, id := range l.DependsOn {
		l.DependsOn[i] = strings.TrimSpace(id)
	}
	if !c.Given(&l.Order) || c.Field(&l.Order).Failed() {
		l.Order = noOrder
	}
	if l.TaskID != "" {
		return
	}
	l.Board = ""
	if c.Given(&l.Board) {
		c.Field(&l.TaskID).Fail("is required with board")
	}
	if len(l.MustPass)+len(l.MustNotTouch) > 0 {
		c.Field(&l.TaskID).Warn("is absent, so must_pass and must_not_touch judge no task")
	}
}

// Check wants one leaf or several, that fit together.
func (c *Contract) Check(check *args.Checker) {
	one, several := check.Field(&c.Handoff), check.Field(&c.Handoffs)
	switch {
	case c.Handoff != nil && c.Handoffs != nil:
		several.Fail("cannot be given with handoff: give one of them")
	case c.Handoff != nil:
		leaves := []Leaf{*c.Handoff}
		checkPlan(leaves, func(int) args.Place { return one })
		c.Handoff = &leaves[0]
	case c.Handoffs == nil:
		one.Fail("is required, unless handoffs is given")
	case len(c.Handoffs) == 0:
		several.Fail("must have at least one leaf")
	default:
		checkPlan(c.Handoffs, several.Index)
	}
}

// checkPlan finds repeated ids and orders, and dependencies that cannot be met.
// Every dependency has a lower order, so a plan without mistakes has no loop.
func checkPlan(leaves []Leaf, place func(leaf int) args.Place) {
	if len(leaves) == 1 && leaves[0].Order == noOrder {
		leaves[0].Order = 1
	}
	for i, leaf := range leaves {
		at := place(i)
		if at.Failed() {
			continue // It is no object, so it lacks everything.
		}
		if slices.ContainsFunc(leaves[:i], func(earlier Leaf) bool { return earlier.ID == leaf.ID }) {
			at.Key("leaf_id").Fail("is also the id of an earlier leaf")
		}
		if leaf.Order == noOrder {
			at.Key("order").Fail("is required")
		} else if slices.ContainsFunc(leaves[:i], func(earlier Leaf) bool { return earlier.Order == leaf.Order }) {
			at.Key("order").Fail("is also the order of an earlier leaf")
		}
		for n, id := range leaf.DependsOn {
			dependency := at.Key("depends_on").Index(n)
			on := slices.IndexFunc(leaves, func(other Leaf) bool { return other.ID == id })
			switch {
			case on < 0:
				dependency.Fail("names %q, which is no leaf of this contract", id)
			case slices.Contains(leaf.DependsOn[:n], id):
				dependency.Fail("lists %q twice", id)
			case leaf.Order != noOrder && leaves[on].Order >= leaf.Order:
				dependency.Fail("names %q, which must have a lower order than this leaf", id)
			}
		}
	}
}
