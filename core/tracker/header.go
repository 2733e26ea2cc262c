package tracker

import (
	"slices"
	"strings"
)

const (
	// maxTitleLines is how far down a header is looked for.
	maxTitleLines = 50
	// maxHeading and maxColumns bound what a header adds to each row that repeats its names.
	maxHeading = 40
	maxColumns = 32
)

// otherHeadings are what spreadsheets and trackers' exports call a column. One counts only where ours is missing.
var otherHeadings = paths{
	partID:         {"issuekey", "taskid", "identifier", "key", "number", "issueid", "ticket", "#"},
	partTitle:      {"summary", "subject", "task", "taskname", "name"},
	partStatus:     {"state"},
	partHolder:     {"assignees", "owner", "agent"},
	partUpdated:    {"updated", "lastupdated", "lastupdatedat", "lastupdate", "lastactivity", "lastactivityat", "lastmodified", "modified"},
	partBlockedBy:  {"dependson", "dependencies", "inwardissuelink(blocks)", "blockedby(dependencies)"},
	partParent:     {"parentkey", "parentid", "parentissue", "parenttaskid", "parenttask"},
	partDeferUntil: {"deferreduntil"},
}

// column is one column that we read.
type column struct {
	index   int
	heading string
	// part is partCount for a column that only an export reads.
	part part
	// rank is the heading's place among the names of its part; ours are 0.
	rank int
}

// header is the line that names a table's columns.
type header struct {
	columns []column
	// headings are the first of all the columns' names, for warnings.
	headings []string
	// export is the tracker that wrote the table, if its headings show one.
	export *export
	// width counts the cells up to the last heading.
	width int
	// body reads the lines below.
	body cellReader
}

// findHeader finds the first line that, with one of the separators, names an id and another field.
func findHeader(text string) (header, bool) {
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		var best header
		line, _, _ = strings.Cut(text, "\n")
		for _, separator := range []byte(",;\t|") {
			if strings.IndexByte(line, separator) < 0 || separator == ',' && isSentence(line) {
				continue
			}
			if h := readHeader(cellReader{rest: line, separator: separator}); len(h.columns) > len(best.columns) {
				best = h
			}
		}
		text = text[min(len(line)+1, len(text)):]
		if len(best.columns) > 1 && best.has(partID) {
			best.body.rest, best.body.line = text, number+1
			return best, true
		}
	}
	return header{}, false
}

// isSentence reports whether a line is a document's prose, such as "- Store the name, id, status".
func isSentence(line string) bool {
	first, rest, _ := strings.Cut(line, ",")
	marker, _ := cutListMarker([]byte(first[:min(len(first), maxHeading)]))
	return strings.HasPrefix(rest, " ") && (marker != 0 || strings.Contains(first, ": ") || strings.HasSuffix(line, "."))
}

func readHeader(line cellReader) header {
	h := header{body: line}
	var extras []column
	// An unclosed quote starts a heading of several lines, which is none of ours; those before it stand.
	_, _ = line.record(func(index int, heading string) {
		if heading == "" {
			return
		}
		h.width = index + 1
		heading = strings.Trim(heading, "*:` ")
		if len(h.headings) <= maxNamedColumns {
			h.headings = append(h.headings, heading)
		}
		if c, ok := columnNamed(heading); ok && len(h.columns) <= maxColumns {
			c.index = index
			h.columns = append(h.columns, c)
		}
		if isExportHeading(heading) && !hasColumn(extras, fold(heading)) {
			extras = append(extras, column{index: index, heading: heading, part: partCount})
		}
	})
	if len(h.columns) > maxColumns {
		return h
	}
	all := slices.Clone(h.columns)
	h.columns = slices.DeleteFunc(h.columns, func(c column) bool {
		return slices.ContainsFunc(all, func(other column) bool { return other.part == c.part && other.rank < c.rank })
	})
	h.adoptExport(extras)
	return h
}

func hasColumn(columns []column, folded string) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return spells(c.heading, folded) })
}

func (h *header) has(p part) bool {
	return slices.ContainsFunc(h.columns, func(c column) bool { return c.part == p })
}

func columnNamed(heading string) (column, bool) {
	if len(heading) > maxHeading {
		return column{}, false
	}
	for p := range partCount {
		if isOneOf(heading, plainPaths[p]...) {
			return column{heading: heading, part: p}, true
		}
		for rank, name := range otherHeadings[p] {
			if spells(heading, name) {
				return column{heading: heading, part: p, rank: rank + 1}, true
			}
		}
	}
	return column{}, false
}
