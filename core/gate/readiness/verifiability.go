package readiness

import (
	"strings"

	"handoffwatch/core/text"
)

var (
	// threshold matches a number that is compared, has a unit or is a status. "Step 2" and "v3" are not.
	threshold = text.Pattern(`(?i)(?:\b(?:under|over|below|above|within|exactly|after|at (?:least|most)|up to|` +
		`(?:less|more|fewer|greater|faster|longer|larger|smaller) than|max(?:imum)?(?: of)?|min(?:imum)?(?: of)?|` +
		`exceeds?|equals?|returns?|answers?|responds with|exits?(?: with)?|status|code|http)\s+|(?:^|[^-=])[<>]=?\s*|[≤≥]\s*|` +
		`==\s*)[$€£]?\d(?:[\d,.]*\d)?(?:\s?(?:%|ms\b|s\b|[kmg]i?b\b))?` +
		`|\b\d(?:[\d,.]*\d)?\s?(?:%|(?:percent|[mµn]?s|secs?|(?:milli)?seconds?|mins?|minutes?|hours?|[kmg]i?b|bytes|px|fps|rps|qps|` +
		`times|attempts|retries|rows|lines|items|results|users|calls|requests|errors|warnings|failures)\b)`)
	quotation = text.Pattern("\"[^\"\n]+\"|“[^”\n]+”|`[^`\n]+`|\\B'[^'\n]+'\\B")
)

func (r *reading) verifiability() Level {
	const factor = "verifiability"
	// With a criteria section, only what it says counts: a path in the background is no test.
	sectioned, scope := len(r.criteriaHeadings) > 0, r.visible
	if sectioned {
		scope = r.criteria
	}
	r.note(factor, Low, "subjective_criteria", scope.find(subjective, func(p *passage, i int) bool {
		return !p.words[i].inName && p.at(i-1) != "known" && p.at(i+1) != "free"
	})...)

	var files, lines, runs []string
	for _, p := range scope {
		one := passages{p}
		if sectioned || len(one.prose(fileCues)) > 0 {
			files = append(files, one.targets(func(t target) bool { return !t.call && !t.isTest() })...)
		}
		outputs, commands := quotations(p)
		lines = append(lines, outputs...)
		if sectioned && len(one.prose(resultCues)) > 0 {
			runs = append(append(runs, commands...), one.targets(func(t target) bool { return t.call })...)
		}
	}
	before := len(r.signals)
	r.note(factor, High, "test_path", scope.targets(target.isTest)...)
	r.note(factor, High, "quoted_log_line", lines...)
	r.note(factor, High, "file_or_diff_target", append(files, scope.prose(diffWords)...)...)
	r.note(factor, High, "numeric_threshold", scope.thresholds()...)
	r.note(factor, High, "command_result", runs...)
	if sectioned && len(r.signals) == before {
		r.note(factor, High, "stated_outcome", scope.outcomes()...)
	}

	r.observableCriteria = sectioned && len(r.signals) > before
	if sectioned && !r.observableCriteria {
		r.note(factor, Low, "nothing_observable", r.criteriaHeadings[0])
	}
	return r.level(factor)
}

// quotations divides what a passage quotes into a program's output and other code.
func quotations(p *passage) (outputs, code []string) {
	cued := len(passages{p}.prose(outputCues)) > 0
	for _, quoted := range quotation().FindAllString(p.text, -1) {
		inner, isCode := passages{newPassage(quoted, nil)}, quoted[0] == '`'
		phrase := len(strings.Fields(quoted)) > 1
		switch {
		case len(inner[0].words) == 0 || len(inner.prose(subjective)) > 0:
			// Quotation marks do not make "feels good" observable.
		case cued && (phrase || !isCode || len(inner[0].targets) == 0), phrase && (!isCode || strings.Contains(quoted, ": ")):
			outputs = append(outputs, quoted)
		case isCode:
			code = append(code, quoted)
		}
	}
	return outputs, code
}

// label matches a number that names something: "#1", "v2.1".
var label = text.Pattern(`(?i)(?:#|\bv)\d[\d.]*`)

// thresholds quotes each passage's first threshold.
func (ps passages) thresholds() []string {
	var found []string
	for _, p := range ps {
		// A bar is no part of a threshold, so a match cannot span a label and stays a true quote.
		if match := threshold().FindString(label().ReplaceAllString(p.text, "|")); match != "" && strings.Contains(p.text, match) {
			found = append(found, match)
		}
	}
	return found
}
