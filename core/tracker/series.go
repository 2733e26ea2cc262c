package tracker

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"handoffwatch/core/args"
	"handoffwatch/core/task"
)

// Series reads the versions of one board, and parses only the rows that changed from one to the next.
type Series struct {
	options Options
	// memos holds the rows of recent versions, by their text.
	memos   map[string]*memo
	version int
	// lines are the rows of the last version, if it was JSON Lines, and spare is memory for those of the next.
	lines, spare []entry
}

// Version is a board as it stood at one time.
type Version struct {
	// Tasks are those that Read would give, dated by the version. Versions share their slices, which must not be changed.
	Tasks  []task.Task
	Format string
	// DayEnds holds, by id, the end of a day not yet over that a row gave as its last activity. The task is active until then.
	DayEnds map[string]time.Time
}

// memo is what is remembered of one row.
type memo struct {
	entry entry
	// version is the last one that had the row, and index its place there.
	version, index int
	// rows are its task and nested tasks, as they were read in format.
	rows   []parsedRow
	format *format
}

// NewSeries starts a series. Each Read replaces o.Now.
func NewSeries(o Options) *Series { return &Series{options: o, memos: map[string]*memo{}} }

// Read reads the next version, which was written at now. It keeps no reference to data.
func (s *Series) Read(data []byte, now time.Time) (Version, error) {
	o := s.options
	o.Now = now
	if len(data) > o.maxBytes() {
		return Version{}, atTasks(args.LargerThan(o.maxBytes()))
	}
	s.version++
	list := listing{maxRows: o.MaxRows, entries: s.spare[:0]}
	if s.addLines(&list, data) {
		s.lines, s.spare = list.entries, s.lines
	} else {
		s.lines, s.spare, list.entries = nil, nil, nil
		if err := list.addText(data, 0); err != nil {
			return Version{}, err
		}
		for i, row := range list.entries {
			m := s.remember(row.fields.json(), row)
			m.version, list.entries[i] = s.version, m.entry
		}
	}
	// Evicting in bulk keeps the cost of a version in proportion to its changes.
	if len(s.memos) > len(list.entries)+len(list.entries)/4 {
		maps.DeleteFunc(s.memos, func(_ string, m *memo) bool { return m.version != s.version })
	}
	r, err := readTasks(&list, o)
	if err != nil {
		return Version{}, err
	}
	r.board.Date(now)
	return Version{Tasks: r.board.Tasks, Format: r.board.Format, DayEnds: r.dayEnds}, nil
}

// addLines adds clean JSON Lines without parsing the known rows, and reports whether data is that.
// Most rows are the same and in the same order as in the last version, which takes one comparison to see.
func (s *Series) addLines(list *listing, data []byte) bool {
	expected := 0
	for {
		data = bytes.TrimLeft(data, " \t\r\n")
		if len(data) == 0 {
			return len(list.entries) > 1 && !isReply(list.entries[0].fields.value)
		}
		var m *memo
		if expected < len(s.lines) && hasPrefix(data, s.lines[expected].fields.json()) {
			m = s.lines[expected].memo
		} else {
			m = s.line(data)
		}
		if m == nil {
			return false
		}
		data = data[len(m.entry.fields.json()):]
		if m.version == s.version-1 {
			expected = m.index + 1
		}
		m.version, m.index = s.version, len(list.entries)
		if list.add(m.entry) != nil {
			return false
		}
	}
}

// line returns the memo of the first line of data, or nil if that is no JSON object.
func (s *Series) line(data []byte) *memo {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	line = bytes.TrimRight(line, " \t\r")
	if line[0] != '{' || !utf8.Valid(line) {
		return nil
	}
	return s.remember(string(line), entry{})
}

// remember returns the memo of a row's text, which is new if the row is, or nil if the text is not one JSON value.
func (s *Series) remember(text string, row entry) *memo {
	m := s.memos[text]
	if m != nil && m.entry.tag == row.tag && m.entry.problem == row.problem {
		return m
	}
	// A document of its own lets go of the version that the row was cut from.
	values, err := parse([]byte(text), nil)
	if err != nil || values.count() != 1 {
		return nil
	}
	m = &memo{version: -1}
	m.entry = entry{fields: values.first().object(), tag: strings.Clone(row.tag), problem: row.problem, memo: m}
	s.memos[m.entry.fields.json()] = m
	return m
}

// recall returns the row as it was read before, if that was in the same format.
func (m *memo) recall(f *format) ([]parsedRow, bool) {
	if m == nil || m.format == nil || m.format != f && !m.format.readsAs(f) {
		return nil, false
	}
	m.format = f
	return m.rows, true
}

// keep remembers a row's result, unless another time or other rows could change it.
func (m *memo) keep(f *format, rows []parsedRow) {
	if m != nil && f.survey == nil && !slices.ContainsFunc(rows, func(row parsedRow) bool { return row.contextual }) {
		m.format, m.rows = f, slices.Clone(rows)
	}
}

// readsAs compares the formats of plain lists and tables, which are made anew for each version.
func (f *format) readsAs(other *format) bool {
	return f.name == other.name && f.readsWords == other.readsWords && slices.Equal(f.marks, other.marks) &&
		slices.EqualFunc(f.paths[:], other.paths[:], slices.Equal)
}
