package tracker

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	mdtext "github.com/yuin/goldmark/text"

	"handoffwatch/core/text"
)

// markdownTables finds the tables of a Markdown document that may list tasks.
type markdownTables struct {
	found []*markdownTable
	// open is the table that the last paragraph ended in.
	open *markdownTable
	// line is the number of the line at offset, and end is where the last row ended.
	line, offset, end int
}

// markdownTable is one table, with those further down that have the same headings.
type markdownTable struct {
	header
	// text holds its lines as CSV, each on the line that it had, from the line firstLine on.
	text                      []byte
	firstLine, lastLine, rows int
	// titleAt is the cell from which an id is made where the table has none, or -1. statusAt is that of the status.
	titleAt, statusAt int
	ids               uniqueIDs
}

// maxTables bounds the search for a table with the same headings.
const maxTables = 20

// isRule reports whether a line is the one below a table's header.
func isRule(line []byte) bool {
	return bytes.Contains(line, []byte("|")) && bytes.Contains(line, []byte("-")) && len(bytes.Trim(line, "|-: \t\n")) == 0
}

func hasRule(text []byte) bool {
	for line := range bytes.Lines(text) {
		if isRule(bytes.TrimLeft(line, "> ")) {
			return true
		}
	}
	return false
}

// add takes the tables of a paragraph. A table ends at a line that is no row, or at the next table's header.
func (m *markdownTables) add(lines *mdtext.Segments, source []byte) {
	for i := 0; i < lines.Len(); i++ {
		at, next := lines.At(i), lines.At(min(i+1, lines.Len()-1))
		line := bytes.TrimSpace(at.Value(source))
		switch {
		case !bytes.Contains(line, []byte("|")):
			m.open = nil
		case next != at && isRule(next.Value(source)):
			m.open, m.end = m.tableOf(string(line), m.lineAt(source, at.Start)), next.Stop
			i++
		// Blank lines alone do not end it, if a row follows.
		case m.open != nil && (i > 0 || line[0] == '|' && len(bytes.TrimSpace(source[m.end:at.Start])) == 0):
			m.open.addRow(splitRow(string(line)), m.lineAt(source, at.Start))
			m.end = at.Stop
		default:
			m.open = nil
		}
	}
}

func (m *markdownTables) lineAt(source []byte, offset int) int {
	m.line += bytes.Count(source[m.offset:offset], []byte("\n"))
	m.offset = offset
	return m.line + 1
}

// tableOf returns the table that a header begins or goes on with, or nil if that lists no tasks.
func (m *markdownTables) tableOf(line string, number int) *markdownTable {
	headings := string(joinRow(nil, withTitle(splitRow(line))))
	t := &markdownTable{header: readHeader(cellReader{rest: headings, separator: '|'}), firstLine: number, lastLine: number, titleAt: -1}
	if !t.has(partID) && t.has(partTitle) && t.has(partStatus) {
		t.titleAt = t.indexOf(partTitle)
		t.header = readHeader(cellReader{rest: "id|" + headings, separator: '|'})
	}
	t.statusAt = t.indexOf(partStatus)
	if len(t.columns) < 2 || !t.has(partID) {
		return nil
	}
	for _, earlier := range m.found {
		if slices.EqualFunc(earlier.headings, t.headings, strings.EqualFold) {
			return earlier
		}
	}
	if len(m.found) == maxTables {
		return nil
	}
	m.found = append(m.found, t)
	return t
}

// withTitle names the column that says what a task is, where a table has none by one of a CSV's headings.
func withTitle(headings []string) []string {
	isTitle := func(heading string) bool {
		c, known := columnNamed(heading)
		return known && c.part == partTitle
	}
	at := slices.IndexFunc(headings, func(heading string) bool { return isOneOf(heading, "feature", "item", "story", "description") })
	if at >= 0 && !slices.ContainsFunc(headings, isTitle) {
		headings[at] = "title"
	}
	return headings
}

func (h *header) indexOf(p part) int {
	for _, c := range h.columns {
		if c.part == p {
			return c.index
		}
	}
	return -1
}

func (t *markdownTable) addRow(cells []string, number int) {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-:") != "" }) {
		return
	}
	if t.titleAt >= 0 {
		title := cells[min(t.titleAt, len(cells)-1)]
		id, _ := cutID(title)
		cells = slices.Insert(cells, 0, t.ids.take(cmp.Or(id, idOfText(title)), title, ""))
	}
	if t.statusAt >= 0 && t.statusAt < len(cells) {
		cells[t.statusAt] = statusIn(cells[t.statusAt])
	}
	t.text = append(t.text, strings.Repeat("\n", number-t.lastLine-1)...)
	t.text = append(joinRow(t.text, cells), '\n')
	t.lastLine = number
	t.rows++
}

// statusIn finds the status in a cell such as "✅ Done", "Done (PR 4)" or "[x]". Any other cell stays as it is, for status_map.
func statusIn(cell string) string {
	if status, rest, boxed := cutBox(cell); boxed && rest == "" {
		return status
	}
	word, _, _ := strings.Cut(cell, " - ")
	if remark := strings.IndexAny(word, "(—–:"); remark > 0 {
		word = word[:remark]
	}
	word = strings.TrimFunc(word, func(char rune) bool { return !isWordy(char) || char == '\ufe0f' })
	if _, known := ParseStatus(word); known {
		return word
	}
	switch strings.TrimSuffix(cell, "\ufe0f") {
	case "✅", "✔", "✓", "☑":
		return "done"
	case "⬜", "☐", "🔲":
		return "open"
	}
	return cell
}

var cellLink = text.Pattern(`^\[([^\]]*)\]\([^)]*\)$`)

// splitRow returns the text of a row's cells, without emphasis or links.
func splitRow(line string) []string {
	const escapedBar, maxCells = "\x00", 1000
	line = strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(line, `\|`, escapedBar), "|"), "|")
	cells := strings.SplitN(line, "|", maxCells)
	for i, cell := range cells {
		cell = withoutEmphasis(strings.TrimSpace(strings.ReplaceAll(cell, escapedBar, "|")))
		if strings.HasPrefix(cell, "[") {
			cell = withoutEmphasis(cellLink().ReplaceAllString(cell, "$1"))
		}
		cells[i] = strings.ReplaceAll(cell, `\_`, "_")
	}
	return cells
}

func joinRow(row []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			row = append(row, '|')
		}
		if strings.ContainsAny(cell, `"|`) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		row = append(row, cell...)
	}
	return row
}

// rank says how much a table looks like a board: a status counts most, then a holder or a time, then ids of its own.
func (t *markdownTable) rank() (rank int) {
	for _, sign := range []bool{t.has(partStatus), t.has(partHolder) || t.has(partUpdated) || t.has(partIdle), t.titleAt < 0} {
		if rank *= 2; sign {
			rank++
		}
	}
	return rank
}

// The ranks of a table that has only ids, of one that has a status too, and of one that also has a holder or a time.
const rankOfIDs, rankOfList, rankOfBoard = 0b001, 0b101, 0b111

// outweighs reports whether a document's tasks are those of the table, and not its checklist's.
// A checklist that numbers its items is a plan, and a table beside it sums up or traces that.
func (t *markdownTable) outweighs(c *checklist) bool {
	switch {
	case c.count == 0:
		return true
	case c.numbered > c.count/2:
		return false
	default:
		return t.rank() >= rankOfBoard && t.rows > 0 || t.rank() >= rankOfList && t.rows > c.count
	}
}

// best returns the table that looks most like a board, the first of equals, and another that has a status too. Each may be nil.
func (m *markdownTables) best() (best, rival *markdownTable) {
	slices.SortStableFunc(m.found, func(a, b *markdownTable) int { return b.rank() - a.rank() })
	if len(m.found) > 1 && m.found[1].rank() >= rankOfList {
		rival = m.found[1]
	}
	if len(m.found) > 0 {
		best = m.found[0]
	}
	return best, rival
}

func (l *listing) addMarkdownTable(t *markdownTable) error {
	t.body.rest, t.body.line = string(t.text), t.firstLine+1
	l.markdownTable = t.has(partStatus)
	return l.addTable(t.header)
}
