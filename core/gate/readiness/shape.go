package readiness

import (
	"slices"
	"strings"

	"handoffwatch/core/text"
)

// stageCount matches a request's own count of three or more stages.
var stageCount = text.Pattern(`(?i)\b(?:[3-9]|[1-9]\d|three|four|five|six|seven|eight|nine|ten)[ -](?:stage|step|phase)s?\b`)

func (r *reading) shape() Shape {
	count := 0
	note := func(holds bool, rule string, found ...string) {
		if holds && r.note("shape", "", rule, found...) {
			count++
		}
	}
	groups, bullets := r.criteriaCounts()
	if len(bullets) >= 8 {
		note(true, "many_criteria_bullets", bullets...)
	} else {
		note(len(groups) >= 4, "many_criteria_groups", groups...)
	}
	note(true, "programme_word", r.work.prose(programmeWords)...)
	subsystems := r.work.subsystems()
	note(len(subsystems) >= 3, "many_subsystems", subsystems...)
	flows := r.work.prose(flowWords)
	note(len(flows) > 0 && r.hasStages(), "flow_with_stages", flows...)
	if surface, platform := r.work.prose(surfaceWords), r.work.prose(platformWords); len(surface) > 0 && len(platform) > 0 {
		note(true, "surface_and_platform", surface[0], platform[0])
	}

	if count >= 2 || len(groups) >= 6 || len(bullets) >= 8 || len(subsystems) >= 4 {
		return Strong
	}
	return Weak
}

// criteriaCounts quotes the criteria's groups and bullets. Groups are the headings
// inside the section; without any, the bullets that head a list of their own.
func (r *reading) criteriaCounts() (groups, bullets []string) {
	for _, item := range r.criteria.bullets() {
		if item.hasList && !item.nested && len(r.criteriaGroups) == 0 {
			groups = append(groups, item.text)
		} else {
			bullets = append(bullets, item.text)
		}
	}
	groups = append(groups, r.criteriaGroups...)
	if len(r.criteriaHeadings) > len(groups) {
		groups = r.criteriaHeadings // A section for each part.
	}
	return groups, bullets
}

// hasStages reports whether three or more stages are numbered, counted, chained, or listed beside the word for the flow.
func (r *reading) hasStages() bool {
	numbered := slices.DeleteFunc(r.work.bullets(), func(item *bullet) bool { return !item.numbered })
	if len(numbered) >= 3 || len(r.work.matches(stageCount())) > 0 {
		return true
	}
	for index, p := range r.work {
		links := len(passages{p}.prose("|then|finally|"))
		for _, arrow := range []string{"->", "=>", "→"} {
			links += strings.Count(p.text, arrow)
		}
		if links >= 2 || listsStages(p) || introducesList(r.work[index:]) {
			return true
		}
	}
	return false
}

// listsStages finds "the flow: cart, payment and receipt" and "the flow from cart through payment to receipt".
func listsStages(p *passage) bool {
	flowEnd, links, from := -1, 0, false
	for i := range p.words {
		if p.startsSentence(i) && !strings.Contains(p.gap(i), ":") {
			flowEnd, links, from = -1, 0, false
		}
		if flowEnd < 0 {
			if n := p.match(i, flowWords); n > 0 && !p.words[i].inName {
				flowEnd = i + n
			}
			continue
		}
		from = from || p.at(i) == "from"
		// "And" alone joins clauses as often as stages, so it only ends a list that has begun.
		if i > flowEnd && (strings.Contains(p.gap(i), ",") || links > 0 && p.at(i) == "and" ||
			from && (p.at(i) == "to" || p.at(i) == "through")) {
			links++
			if links == 2 {
				return true
			}
		}
	}
	return false
}

// introducesList reports whether the first passage names a flow and three bullets follow it.
func introducesList(ps passages) bool {
	return len(ps) > 3 && ps[0].bullet == nil && len(ps[1:4].bullets()) == 3 && len(ps[:1].prose(flowWords)) > 0
}
