package tracker

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const csvName = "csv"

// nothingWords are what exports write in an empty cell. Case counts, since Nan is a name.
var nothingWords = []string{"null", "NULL", "None", "N/A", "n/a", "#N/A", "NA", "NaN", "nan", `\N`, "Unassigned", "unassigned"}

// addTable adds a table's rows by way of JSON objects, so that one reader serves both.
func (l *listing) addTable(h header) error {
	text := h.body.rest
	if len(h.columns) > maxColumns {
		return invalid("has more than the limit of %d columns named as task fields", maxColumns)
	}
	l.format, l.header = h.format(), &h
	t := table{header: h, cells: make([]string, len(h.columns))}
	ragged := false
	first, objects := len(l.entries), make([]byte, 0, 2*len(text))
	for t.body.rest != "" {
		if err := t.next(); err != nil {
			return err
		}
		switch {
		case t.filled == 0 || t.repeatsHeader():
			continue
		case t.isNote():
			l.notes++
			continue
		case t.count < h.width && !ragged && t.body.rest == "" && !strings.HasSuffix(text, "\n"):
			return invalid("is cut off: line %d has %d of the header's %d cells and no line end", t.line, t.count, h.width)
		}
		ragged = ragged || t.count < h.width
		row := entry{problem: t.problem()}
		objects = t.appendObject(objects)
		if l.keepsCells {
			row.cells = slices.Clone(t.cells)
		}
		if err := l.add(row); err != nil {
			return err
		}
	}
	rows, err := l.parse(objects, true)
	for row := range rows.items() {
		l.entries[first].fields = row.object()
		first++
	}
	return err
}

// errNoHeader says what text is, when it is neither JSON nor a table of tasks.
func errNoHeader(text string) error {
	firstLine, _, _ := strings.Cut(text, "\n")
	switch {
	case strings.Contains(firstLine, "Card ID"):
		return errTrello()
	case strings.Contains(text, "\n{") || strings.Contains(text, "\n["):
		return invalid("is not valid JSON: there is a comment or other text before it")
	}
	return invalid("is neither JSON nor CSV with a header line that names an id column and another, " +
		"such as id,title,status,assignee,updated_at; nor is it a YAML list of tasks, or a Markdown checklist with items such as - [ ]")
}

func errTrello() error {
	return invalid("is a Trello export, which we do not read; " +
		"pass its cards as CSV with the columns id, title, status, assignee and updated_at")
}

// table is a CSV with its present record.
type table struct {
	header
	// cells holds the record's cell for each of the columns.
	cells []string
	// line is where the record starts, and first is its first cell that says something.
	line  int
	first string
	// count is how many cells it has, filled how many say something, and reach where the last of those ends.
	count, filled, reach int
}

func (t *table) next() (err error) {
	clear(t.cells)
	t.line, t.filled, t.reach = t.body.line, 0, 0
	wanted := 0
	t.count, err = t.body.record(func(index int, cell string) {
		// Dashes alone are a rule under the header, or a way to write "nothing".
		blank := strings.Trim(cell, "-:–—") == ""
		if !blank {
			t.filled++
			if t.filled == 1 {
				t.first = cell
			}
			t.reach = index + 1
		}
		if wanted < len(t.columns) && t.columns[wanted].index == index {
			if !blank {
				t.cells[wanted] = cell
			}
			wanted++
		}
	})
	return err
}

// repeatsHeader reports whether the record is the header again, as in exports that were joined.
func (t *table) repeatsHeader() bool {
	return slices.EqualFunc(t.columns, t.cells, func(c column, cell string) bool {
		return c.heading == strings.TrimPrefix(cell, byteOrderMark)
	})
}

// isNote reports whether the record is a comment, a section's title or a total, and not a task.
func (t *table) isNote() bool {
	if t.filled == 1 && strings.Contains(t.first, " ") && t.reach == 1 || t.count < t.width && strings.HasPrefix(t.first, "# ") {
		return true
	}
	for i, c := range t.columns {
		if (c.part == partStatus || c.part == partHolder) && t.cells[i] != "" {
			return false
		}
	}
	return isOneOf(strings.TrimSuffix(t.first, ":"), "total", "totals", "sum", "grandtotal")
}

// problem says why the record cannot be trusted, if its cells have slid into the wrong columns.
func (t *table) problem() string {
	if t.reach <= t.width {
		return ""
	}
	return fmt.Sprintf("has %d cells on line %d where the header has %d; put quotes around a cell that holds the separator",
		t.reach, t.line, t.width)
}

// appendObject appends the record as a JSON object.
func (t *table) appendObject(text []byte) []byte {
	text = append(text, '{')
	add := func(name, cell string) {
		// Both are valid UTF-8, which is all that AppendQuote checks.
		text, _ = jsontext.AppendQuote(text, name)
		text, _ = jsontext.AppendQuote(append(text, ':'), cell)
		text = append(text, ',')
	}
	var blockers []string
	var blockersHeading string
	for i, c := range t.columns {
		switch cell := t.cells[i]; {
		case c.part == partID: // Even an empty one, so that its warning can name the column.
			add(c.heading, cell)
		case cell == "" || t.reach > t.width:
		case c.part != partTitle && c.part != partStatus && slices.Contains(nothingWords, cell):
		case c.part == partBlockedBy: // Jira repeats this column for each link.
			blockers, blockersHeading = append(blockers, cell), c.heading
		default:
			add(c.heading, cell)
		}
	}
	if len(blockers) > 0 {
		add(blockersHeading, strings.Join(blockers, ","))
	}
	return append(bytes.TrimSuffix(text, []byte(",")), '}')
}
