package readiness

import (
	"slices"
	"strings"
	"unicode"

	"handoffwatch/core/text"
)

// topic is what a heading announces.
type topic int

const (
	unknownTopic topic = iota
	criteriaTopic
	excludedTopic
	testsTopic
	// proseTopic is a usual part of a request that is none of the above, such as Background.
	proseTopic
)

// Headings without heading syntax rank below Markdown's six levels.
const (
	boldRank  = 7
	colonRank = 8
)

const (
	maxHeadingBytes = 80
	maxLabelWords   = 4

	criteriaNames vocabulary = "|done|done when|acceptance|acceptance tests|criteria|ac|dod|"
	excludedNames vocabulary = "|non goals|non goal|nongoals|out of scope|not in scope|"
	testsNames    vocabulary = "|tests|test|testing|test plan|test cases|unit tests|"
	proseNames    vocabulary = "|summary|description|goal|goals|context|background|problem|motivation|overview|request|task|" +
		"notes|details|implementation|implementation notes|approach|plan|scope|in scope|references|links|" +
		"files|assumptions|dependencies|risks|open questions|steps to reproduce|what|why|"
)

// criteriaPhrases make a criteria heading wherever they stand in it: "3. Acceptance criteria (all required)".
var criteriaPhrases = [...]string{"done criteria", "acceptance criteria", "definition of done", "success criteria",
	"exit criteria", "completion criteria"}

type heading struct {
	text  string
	rank  int
	topic topic
}

// namesBullet reports whether the heading changes how a bullet that starts with it is read.
func (h heading) namesBullet() bool { return h.topic != unknownTopic && h.topic != proseTopic }

func topicOf(title string) topic {
	if len(title) > maxHeadingBytes {
		return unknownTopic
	}
	title, _, _ = strings.Cut(strings.ToLower(title), " (")
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) })
	name := strings.Join(words, " ")
	names := func(phrase string) bool { return strings.Contains(name, phrase) }
	switch {
	case len(words) > maxLabelWords+1 || len(words) > 0 && actions.has(words[0]) && !testsNames.has(name) && words[0] != "done":
		// "Add acceptance criteria to the template" is a title.
		return unknownTopic
	case criteriaNames.has(name) || slices.ContainsFunc(criteriaPhrases[:], names):
		return criteriaTopic
	case excludedNames.has(name) || names("non goals") || names("out of scope"):
		return excludedTopic
	case testsNames.has(name):
		return testsTopic
	case proseNames.has(name):
		return proseTopic
	}
	return unknownTopic
}

// labelOf reads a line that works as a heading: "**Done criteria**", "Done criteria:" or
// "Done when ...". rest is the text that follows on the same line.
func labelOf(line string) (label heading, rest string, ok bool) {
	label.rank = colonRank
	end := strings.IndexByte(line, ':') + 1
	if mark := line[:min(2, len(line))]; mark == "**" || mark == "__" {
		if length := strings.Index(line[2:], mark); length > 0 {
			label.rank, end = boldRank, length+4
		}
	}
	const doneWhen = "done when "
	if len(line) > len(doneWhen) && strings.EqualFold(line[:len(doneWhen)], doneWhen) && line[0] == 'D' {
		end = len(doneWhen)
	}
	if end == 0 {
		// A bare line is a heading only by its exact name: it may be the end of a wrapped sentence.
		label.text, label.topic = line, topicOf(line)
		bare := unicode.IsUpper(rune(line[0])) && !strings.HasSuffix(line, ".") && strings.Count(line, " ") < 3
		return label, "", bare && (label.topic == criteriaTopic || label.topic == excludedTopic)
	}
	label.text, rest = strings.TrimSpace(line[:end]), strings.TrimLeft(line[end:], ":* \t")
	label.topic = topicOf(label.text)
	if label.topic != unknownTopic {
		return label, rest, true
	}
	// "Fix core/a.go:" is content, and so is any label with more on its line.
	short := len(strings.Fields(label.text)) <= maxLabelWords && len(newPassage(label.text, nil).targets) == 0
	return label, rest, rest == "" && short
}

// splitAtCriteria starts a line at "Done criteria:" where it follows a sentence, as in a request of one line.
func splitAtCriteria(lines []string) []string {
	var split []string
	for _, line := range lines {
		if at := inlineCriteria().FindStringSubmatchIndex(line); at != nil {
			split, line = append(split, strings.TrimSpace(line[:at[2]])), line[at[2]:]
		}
		split = append(split, line)
	}
	return split
}

var inlineCriteria = text.Pattern(`\pL\S*[.!?]\s+(\**(?:(?i:done criteria|acceptance criteria|definition of done)\**:|Done when\b))`)
