package tracker

import (
	"bytes"
	"fmt"

	"handoffwatch/core/fault"
	"handoffwatch/core/text"
)

// addNonJSON tells the other forms of text apart: a task of Backlog.md, YAML, a checklist, a Markdown table, a code fence and CSV.
// Each can stand inside another, as a checklist does in a task's description, so the outer form is tried first.
func (l *listing) addNonJSON(whole []byte, depth int) error {
	whole = withPlainLineEnds(whole)
	if isBacklogTask(whole) {
		row, err := backlogRow(whole)
		if err != nil {
			return err
		}
		return l.addJSON([]byte(row), depth+1)
	}
	box := firstBox(whole)
	var notYAML error
	if looksLikeYAML(whole) {
		before := *l
		notYAML = l.addYAML(whole, depth)
		// Markdown's bullets can be valid YAML, but their rows are no tasks.
		added := l.entries[len(before.entries):]
		hasRows := len(added) > 0 && added[0].fields.isObject() && (box < 0 || isRow(added[0].fields) || looksLikeTask(added[0].fields))
		if hasRows || notYAML == nil && len(added) == 0 || notYAML != nil && box >= 0 && yamlBlock().Match(whole[max(box-sample, 0):box]) {
			return notYAML
		}
		l.entries, l.format, l.key = before.entries, before.format, before.key
	}
	if box >= 0 && !isInCell(whole[:box]) || hasRule(whole) {
		if found, err := l.addMarkdown(whole); found || err != nil {
			return err
		}
	}
	inside, fenced, err := unfence(bytes.TrimSpace(whole))
	switch isOnlyFence := hasPrefix(bytes.TrimSpace(whole), "```") && bytes.HasSuffix(bytes.TrimSpace(whole), []byte("```")); {
	case fenced && !isOnlyFence && box >= 0 && (err != nil || firstBox(inside) >= 0 && !looksLikeYAML(inside) && !isTable(inside)):
		return errNoItems()
	case err != nil:
		return err
	case fenced:
		return l.addText(inside, depth+1)
	}
	table := string(bytes.ReplaceAll(whole, []byte{0}, nil)) // Fixed-width exports pad their cells with zeros.
	h, found := findHeader(table)
	isYAML := notYAML != nil && yamlRow().Match(whole[:min(len(whole), sample)])
	switch {
	case found && !isYAML:
		return l.addTable(h)
	case box >= 0:
		return errNoItems()
	case isYAML, fault.Is(notYAML, fault.TooLarge), notYAML != nil && notYAML.Error() == errTooDeep().Error():
		return notYAML
	}
	return errNoHeader(table)
}

// sample is how many bytes are enough to know a form by.
const sample = 64 << 10

var (
	// yamlBlock matches the line that begins a block of text, and yamlRow a nested name, which prose and CSV seldom have.
	yamlBlock = text.Pattern(`(?m)^[ -]*[\w-]+: [|>][-+\d]*$`)
	yamlRow   = text.Pattern(`(?m)^[ -]* ["']?[a-z\d][\w.-]*["']?:( |$)|^[a-z][\w-]*:( [\[{&*]|$)`)
)

func withPlainLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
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
	switch {
	case table != nil && (items == 0 || table.rank() >= rankOfBoard && table.rows > 0 || table.rank() >= rankOfList && table.rows > items):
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
