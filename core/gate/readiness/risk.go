package readiness

import "strings"

// risk also looks in paths and HTML comments, because an agent reads those too. It skips only fenced code.
func (r *reading) risk() Level {
	found := r.all.find(riskWords, func(p *passage, i int) bool {
		return !strings.HasPrefix(p.at(i), "drop") || !harmlessDrop(p, i)
	})
	if r.note("risk", High, "risk_word", found...) {
		return High
	}
	return Low
}

// harmlessDrop reports whether "drop" is part of a gesture, a widget or a measurement, and removes nothing.
func harmlessDrop(p *passage, i int) bool {
	dragged := strings.HasPrefix(p.at(i-1), "drag") || strings.HasPrefix(p.at(i-2), "drag")
	hyphenated := i+1 < len(p.words) && p.gap(i+1) == "-" && dropParticles.has(p.at(i+1))
	compound := i+1 < len(p.words) && strings.Trim(p.gap(i+1), " \n-_") == "" && afterDrop.has(p.at(i+1))
	return dragged || hyphenated || compound || i > 0 && p.gap(i) == " " && beforeDrop.has(p.at(i-1))
}

// dependency says whether the work waits on something. It does not change the route.
func (r *reading) dependency() Dependency {
	const factor = "dependency"
	var inside []string
	for _, p := range r.work {
		waits := passages{p}.prose(waitWords)
		if outside := (passages{p}).prose(outsideWords); len(waits) > 0 && len(outside) > 0 {
			r.note(factor, "", "waits_on_outsider", waits[0], outside[0])
			return ExternalDependency
		}
		inside = append(inside, waits...)
	}
	if r.note(factor, "", "waits_on_other_work", inside...) {
		return InternalDependency
	}
	return NoDependency
}
