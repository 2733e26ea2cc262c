package tracker

import (
	"bytes"
	"fmt"
	"strings"

	"handoffwatch/core/fault"
	"handoffwatch/core/text"
)

// addNonJSON tells the other forms of text apart: a task of Backlog.md, YAML, a checklist, a Markdown table, a code fence and CSV.
// Each can stand inside another, as a checklist does in a task's description, so the outer form is tried first.
func (l *listing) addNonJSON(whole []byte, depth int) error {
	whole = withPlainLineEnds(whole)
	if document, wrapped := unwrapDocument(whole); wrapped {
		return l.addText(document, depth+1)
	}
	spaced := withPlainSpaces(whole)
	if isBacklogTask(spaced) {
		row, err := backlogRow(spaced)
		if err != nil {
			return err
		}
		return l.addJSON([]byte(row), depth+1)
	}
	box := firstBox(spaced)
	isYAML, yamlErr := l.tryYAML(spaced, box, depth)
	if isYAML {
		return yamlErr
	}
	if box >= 0 && !isInCell(spaced[:box]) || hasRule(spaced) {
		if found, err := l.addMarkdown(spaced); found || err != nil {
			return err
		}
	}
	if fenced, err := l.addFenced(bytes.TrimSpace(whole), box >= 0, depth); fenced {
		return err
	}
	isPastLimit := fault.Is(yamlErr, fault.TooLarge) || yamlErr != nil && yamlErr.Error() == errTooDeep().Error()
	if isPastLimit && box < 0 && !isTable(start(whole)) {
		return yamlErr
	}
	table := strings.ReplaceAll(string(whole), "\x00", "") // Fixed-width exports pad their cells with zeros.
	h, found := findHeader(table)
	isBadYAML := yamlErr != nil && yamlRow().Match(start(spaced))
	switch {
	case found && !isBadYAML:
		return l.addTable(h)
	case box >= 0:
		return errNoItems()
	case looseBox().Match(start(spaced)):
		return invalid(`has boxes that are in no list; begin each task with a dash and a space, as in "- [ ] Add totals"`)
	case isBadYAML:
		return yamlErr
	case hasHeading(whole) && !bytes.Contains(whole, []byte("\n{")) && !bytes.Contains(whole, []byte("\n[{")):
		return invalid(noMarkdownTasks)
	}
	return errNoHeader(table)
}

// tryYAML adds the rows of text if it is YAML. Otherwise it adds none, and err may say why. Box is the text's firstBox.
func (l *listing) tryYAML(text []byte, box, depth int) (isYAML bool, err error) {
	if !looksLikeYAML(text) {
		return false, nil
	}
	before := *l
	err = l.addYAML(text, depth)
	switch added := l.entries[len(before.entries):]; {
	case len(added) > 0:
		// Markdown's bullets can be valid YAML, but their rows are no tasks.
		first := added[0].fields
		isYAML = first.isObject() && (box < 0 || isRow(first) || looksLikeTask(first))
	case err == nil:
		isYAML = true
	case box >= 0:
		// The YAML is broken, and the box is in one of its blocks of text.
		isYAML = yamlBlock().Match(text[max(box-sample, 0):box])
	}
	if !isYAML {
		l.entries, l.format, l.key, l.doubts = before.entries, before.format, before.key, before.doubts
	}
	return isYAML, err
}

// addFenced adds the rows inside a code fence, and reports whether text has one.
func (l *listing) addFenced(text []byte, hasBox bool, depth int) (fenced bool, err error) {
	inside, fenced, err := unfence(text)
	if !fenced {
		return false, nil
	}
	isOnlyFence := hasPrefix(text, "```") && bytes.HasSuffix(text, []byte("```"))
	if hasBox && !isOnlyFence && (err != nil || firstBox(inside) >= 0 && !looksLikeYAML(inside) && !isTable(inside)) {
		return true, errNoItems()
	}
	if err == nil {
		err = l.addText(inside, depth+1)
	}
	if fault.Is(err, fault.Invalid) && hasHeading(text) {
		return true, invalid("%s. Read for its code block, it %s", noMarkdownTasks, causeOf(err))
	}
	return true, err
}

const noMarkdownTasks = "is Markdown with no tasks: it has no checklist with items such as - [ ], " +
	"and no table with columns such as ID and Status"

// hasHeading reports whether text has one of Markdown's headings below the first level. One "#" may as well begin a comment.
func hasHeading(text []byte) bool {
	return hasPrefix(text, "## ") || bytes.Contains(text, []byte("\n## ")) || bytes.Contains(text, []byte("\n### "))
}

// causeOf returns what a refusal says of the list.
func causeOf(err error) string { return strings.TrimPrefix(fault.From(err).Message, argument+": ") }

// sample is how many bytes are enough to know a form by.
const sample = 64 << 10

func start(text []byte) []byte { return text[:min(len(text), sample)] }

var (
	// yamlBlock matches the line that begins a block of text, and yamlRow a nested name, which prose and CSV seldom have.
	yamlBlock = text.Pattern(`(?m)^[ -]*[\w-]+: [|>][-+\d]*$`)
	yamlRow   = text.Pattern(`(?m)^[ -]* ["']?[a-z\d][\w.-]*["']?:( |$)|^[a-z][\w-]*:( [\[{&*]|$)`)
)

func withPlainLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if bytes.IndexByte(text, '\r') < 0 {
		return text // ReplaceAll would copy it once more.
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// withPlainSpaces undoes the no-break spaces of text that was copied from a page. Neither YAML nor Markdown takes them for spaces.
func withPlainSpaces(text []byte) []byte {
	if !bytes.Contains(text, []byte("\u00a0")) {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
}

func isTable(text []byte) bool {
	_, found := findHeader(string(text))
	return found
}

// isInCell reports whether text is the start of a CSV that ends inside a quoted cell.
func isInCell(before []byte) bool {
	h, found := findHeader(string(before))
	return found && h.body.separator != '|' && bytes.Count([]byte(h.body.rest), []byte(`"`))%2 == 1
}

// addMarkdown adds a document's checklist or its table of tasks, and reports whether it has either.
func (l *listing) addMarkdown(text []byte) (found bool, err error) {
	m, err := readMarkdown(text, l.maxRows)
	if err != nil {
		return false, err
	}
	items := m.checklist.count
	table, rival := m.tables.best()
	if m.unclosed > 0 && (items > 0 || table != nil) {
		l.doubt("has a code fence or a comment on line %d that is never closed, so the items below it are not watched", m.unclosed)
	}
	if m.loose > 0 && items > 0 {
		l.doubt(`has a box on line %d that is in no list, so it is not watched; begin it with a dash and a space`, m.loose)
	}
	if bytes.Contains(text, []byte("\n<<<<<<< ")) && (items > 0 || table != nil) {
		l.doubt("has a merge conflict; the tasks of both sides are watched")
	}
	switch {
	case items == 0 && table != nil && table.rank() <= rankOfIDs && hasHeading(text):
		return false, invalid(noMarkdownTasks) // Any document may number the rows of a table.
	case table != nil && table.outweighs(&m.checklist):
		if items > 0 {
			l.doubt("has both a table of tasks, on line %d, and a checklist; only the table is watched", table.firstLine)
		}
		if rival != nil {
			l.doubt("has tables of tasks with different columns on lines %d and %d; only the one on line %[1]d is watched",
				table.firstLine, rival.firstLine)
		}
		return true, l.addMarkdownTable(table)
	case items == 0:
		return false, nil
	case table != nil && table.rank() >= rankOfList:
		l.doubt("has both a checklist and a table of tasks, on line %d; only the checklist is watched", table.firstLine)
	}
	return true, l.addDerived(&checklistFormat, m.checklist.rows)
}

// doubt notes that some of the input may be tasks, and is not read.
func (l *listing) doubt(format string, values ...any) {
	if len(l.doubts) < maxWarnings {
		l.doubts = append(l.doubts, fmt.Sprintf(format, values...))
	}
}

func errNoItems() error {
	return invalid("is Markdown with no checklist: its only items with a box are in code blocks or comments, where they are examples")
}
