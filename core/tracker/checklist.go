package tracker

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// checklistFormat reads the rows that a checklist makes of its items. They have our own fields.
var checklistFormat = format{name: "checklist", omitsHolder: true, derived: true}

// checklist turns the list items that have a box into rows: the plans of Kiro, OpenSpec, spec-kit and Ralph.
type checklist struct {
	maxRows int
	// rows holds count JSON objects, of which numbered have an id of their own.
	rows            []byte
	count, numbered int
	ids             uniqueIDs
}

// maxItem is how many characters of an item are read.
const maxItem = 10_000

// outerTask is what a list item keeps of its task, under taskAttribute, for the items inside it.
type outerTask struct{ id, status string }

const taskAttribute = "task"

// add makes a row of an item's first paragraph, if that begins with a box.
func (c *checklist) add(item ast.Node, paragraph []byte) error {
	status, words, boxed := cutBox(string(paragraph))
	if !boxed {
		return nil
	}
	if c.count++; c.count > c.maxRows {
		return errTooManyRows(c.maxRows)
	}
	words, _, _ = strings.Cut(words, "\n</") // The last item inside <details> would have that tag's end in its id.
	words, holder := cutHolder(withoutComments(words))
	words = strings.Join(strings.Fields(task.Cut(words, maxItem)), " ")
	if isStruck(words) {
		status = string(task.Cancelled)
	}
	parent := parentOf(item)
	// Nobody is to go on with the steps of a task that is optional or has been dropped.
	if status == string(task.Open) && (parent.status == string(task.Deferred) || parent.status == string(task.Cancelled)) {
		status = parent.status
	}
	id, title := cutLabelledID(words)
	title = withoutEmphasis(title)
	if id == "" {
		id = idOfText(title)
	} else {
		c.numbered++
	}
	id = c.ids.take(id, title, parent.id)
	item.SetAttributeString(taskAttribute, outerTask{id, status})
	c.rows = appendRow(c.rows, "id", id, "title", title, "status", status, "assignee", holder, "parent", parent.id)
	return nil
}

// parentOf returns the nearest task around an item.
func parentOf(item ast.Node) outerTask {
	for outer := item.Parent(); outer != nil; outer = outer.Parent() {
		if attribute, isTask := outer.AttributeString(taskAttribute); isTask {
			parent, _ := attribute.(outerTask)
			return parent
		}
	}
	return outerTask{}
}

// maxBox is the most bytes that tell whether text begins with a box.
const maxBox = 24

func startsWithBox(text []byte) bool {
	_, _, boxed := cutBox(string(text[:min(len(text), maxBox)]))
	return boxed
}

// cutBox returns the status that an item's box stands for, or the box itself if we do not know its mark, and the text after it.
func cutBox(item string) (status, rest string, boxed bool) {
	item = strings.TrimLeft(item, " \t")
	// Emphasis or a strike may take in the box too, and some editors escape its brackets.
	item = strings.TrimPrefix(item, `\`)
	bare := strings.TrimLeft(item, "*~")
	end := strings.IndexByte(bare[:min(len(bare), maxBox/2)], ']')
	if end < 0 || bare[0] != '[' {
		return "", "", false
	}
	mark, rest := strings.TrimSpace(strings.TrimRight(bare[1:end], "\\\ufe0f")), bare[end+1:]
	if strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, ":") {
		return "", "", false // A link.
	}
	// Kiro marks an optional task with a star, which a formatter may escape.
	afterStar, optional := strings.CutPrefix(strings.TrimPrefix(rest, `\`), "*")
	if optional = optional && startsWithSpace(afterStar); optional {
		rest = afterStar
	}
	switch {
	case mark == "" && optional:
		status = string(task.Deferred)
	case mark == "":
		status = string(task.Open)
	case mark == "x", mark == "X":
		status = string(task.Done)
	case mark == "-", mark == "~", mark == "/":
		status = string(task.InProgress)
	case utf8.RuneCountInString(mark) > 1, !startsWithSpace(rest), isDigit(mark[0]):
		return "", "", false // A label, a link or a footnote.
	case mark == "P":
		return "", "", false // Each plan of spec-kit ends with a note on its label [P], for parallel.
	default:
		status = "[" + mark + "]"
	}
	return status, item[:len(item)-len(bare)] + strings.TrimSpace(rest), true
}

func startsWithSpace(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text == "" || unicode.IsSpace(first)
}

var inlineComment = text.Pattern(`(?s)<!--.*?(-->|$)`)

func withoutComments(words string) string {
	if !strings.Contains(words, "<!--") || !strings.Contains(words, "-->") {
		return words
	}
	return inlineComment().ReplaceAllString(words, "")
}

// cutHolder takes off a last word such as @ada. The lines below an item's first may be notes, so it can end that one too.
func cutHolder(words string) (rest, holder string) {
	first, _, _ := strings.Cut(words, "\n")
	for _, part := range []string{words, first} {
		part = strings.TrimSpace(part)
		start := strings.LastIndexAny(part, " \t\n") + 1
		name, marked := strings.CutPrefix(strings.Trim(part[start:], "*_~().,"), "@")
		if marked && name != "" && !longer(name, task.MaxName) && !strings.ContainsFunc(name, isNoPartOfName) {
			// Emphasis that the name closes stays closed.
			closing := part[len(strings.TrimRight(part, "*~")):]
			if strings.HasPrefix(part[start:], closing) {
				closing = ""
			}
			return strings.TrimSpace(part[:start]) + closing + words[len(part):], name
		}
	}
	return words, ""
}

func isNoPartOfName(char rune) bool { return !isWordy(char) && !strings.ContainsRune("-_.", char) }

func isWordy(char rune) bool { return unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark) }

// isStruck reports whether an item is struck through. Its id may stand before the strike, and a reason after it.
// "~~MySQL~~ Add the SQLite schema" is only a correction.
func isStruck(words string) bool {
	before, rest, _ := strings.Cut(words, "~~")
	struck, after, closed := strings.Cut(rest, "~~")
	if !closed {
		return false
	}
	_, before = cutID(before)
	before = labels().ReplaceAllString(before, "")
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, "* "))
	if _, title := cutID(struck); title == "" {
		return before == "" // Only its id is struck.
	}
	return strings.Trim(before, "*_ ") == "" && (!isWordy(next) || len(struck) > len(after))
}

// labels are spec-kit's, such as [P] and [US1].
var labels = text.Pattern(`\[\w+\]`)

// itemID matches 2.1, 3., #4, T1, T012a, US-1, P1-03 and A1:, but not the first word of "404 page" or "S3 bucket".
var itemID = text.Pattern(`^(#?\d+(\.\d+)+[a-zA-Z]?|#\d+|\d+[a-z]?[.:)]|T\d+[a-zA-Z]?([.-]\w+)*|` +
	`[A-Z]{1,10}(\d{2,}|\d[.:]|\d*([.-][A-Z]+)*([.-][A-Z]?\d+)+)[a-z]?)[.:)]?$`)

// cutLabelledID is cutID for an item whose label may come first, as in "[P] T012 Add totals".
func cutLabelledID(words string) (id, rest string) {
	afterLabel, labelled := strings.CutPrefix(words, "[P] ")
	if id, rest = cutID(afterLabel); labelled {
		rest = "[P] " + rest
	}
	return id, rest
}

// cutID takes off a first word that is an id.
func cutID(words string) (id, rest string) {
	const decoration = "*_~`[]"
	first, rest, _ := strings.Cut(words, " ")
	if len(first) > maxHeading || !strings.ContainsAny(first, "0123456789") {
		return "", words
	}
	id = strings.Map(func(char rune) rune {
		if strings.ContainsRune(decoration, char) {
			return -1
		}
		return char
	}, first)
	isBoldNumber := allDigits(id) && first == "**"+id+"**"
	if !isBoldNumber && !itemID().MatchString(id) {
		return "", words
	}
	// Emphasis that goes on past the id stays paired.
	for _, pair := range []string{"**", "~~"} {
		if strings.Count(first, pair) == 1 {
			rest = pair + rest
		}
	}
	return strings.Trim(id, "#.:)"), strings.TrimLeft(rest, "-–—: ")
}

// withoutEmphasis drops the pairs of ** and ~~, and any emphasis around the whole.
func withoutEmphasis(words string) string {
	for _, pair := range []string{"**", "~~"} {
		if strings.Count(words, pair)%2 == 0 {
			words = strings.ReplaceAll(words, pair, "")
		}
	}
	for _, mark := range []string{"__", "*", "_", "`"} {
		inside, opens := strings.CutPrefix(words, mark)
		inside, closes := strings.CutSuffix(inside, mark)
		if opens && closes && !strings.Contains(inside, mark+" ") && !strings.Contains(inside, " "+mark) {
			words = inside
		}
	}
	return strings.TrimSpace(words)
}
