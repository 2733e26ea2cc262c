// Package screen prints readable output that fits the terminal.
// It strips control characters from every value, so a board's text cannot inject escape sequences.
package screen

import (
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	safe "handoffwatch/core/text"
)

// minWidth is the narrowest that text is wrapped to.
const minWidth = 20

// Screen is standard output or standard error. Lines from several goroutines are each printed whole.
type Screen struct {
	out      io.Writer
	terminal bool
	color    bool
	width    int // Zero means that lines are not wrapped.
	// mutex guards err, and the writing of a line.
	mutex sync.Mutex
	err   error
}

// New makes a Screen that heeds NO_COLOR, TERM and, where out is no terminal, COLUMNS.
func New(out io.Writer, getenv func(string) string) *Screen {
	s := &Screen{out: out}
	file, ok := out.(*os.File)
	if ok && IsTerminal(file) {
		s.terminal = true
		s.color = getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
		s.width, _, _ = term.GetSize(int(file.Fd())) // A terminal of no known size is not wrapped.
	}
	if s.width <= 0 {
		columns, _ := strconv.Atoi(getenv("COLUMNS")) // Unset or malformed gives 0: no wrapping.
		s.width = max(columns, 0)
	}
	return s
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Writer is the stream itself, for text that is already clean and is written from several goroutines.
func (s *Screen) Writer() io.Writer { return s.out }

// Discarded reports whether the stream is the null device, so that nobody reads it.
func (s *Screen) Discarded() bool {
	file, ok := s.out.(*os.File)
	if !ok {
		return false
	}
	own, _ := file.Stat() // What cannot be examined is the same as no other file.
	null, _ := os.Stat(os.DevNull)
	return os.SameFile(own, null)
}

// Width is the number of columns, or zero where lines are not wrapped.
func (s *Screen) Width() int { return s.width }

// Failure is the first error in writing, such as a full disk.
func (s *Screen) Failure() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.err
}

func (s *Screen) println(line string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil {
		_, s.err = io.WriteString(s.out, strings.TrimRight(line, " ")+"\n")
	}
}

// Blank prints an empty line.
func (s *Screen) Blank() { s.println("") }

// Line prints one line and never wraps it, so that it can be copied.
func (s *Screen) Line(format string, values ...any) { s.println(s.sprintf(format, values...)) }

// Say prints a sentence or several, wrapped to the width. Spaces that begin format indent every line.
func (s *Screen) Say(format string, values ...any) {
	rest := strings.TrimLeft(format, " ")
	indent := format[:len(format)-len(rest)]
	s.hang(indent, indent, s.sprintf(rest, values...))
}

// Item prints an entry of a list, wrapped under its dash.
func (s *Screen) Item(format string, values ...any) {
	s.hang("  - ", "    ", s.sprintf(format, values...))
}

// Heading prints an empty line and a section's name.
func (s *Screen) Heading(name string) {
	s.Blank()
	s.Say("%s", Bold(name))
}

// Text prints text of several lines, each indented and wrapped.
func (s *Screen) Text(indent, lines string) {
	for line := range strings.Lines(lines) {
		s.hang(indent, indent, safe.Line(strings.TrimRight(line, "\r\n")))
	}
}

// Field is a label and its value.
type Field struct {
	Label string
	Value any
}

// Fields prints labels and values in two columns, without those whose value is empty.
func (s *Screen) Fields(fields ...Field) {
	width := 0
	for _, field := range fields {
		width = max(width, text.StringWidth(safe.Line(field.Label))+len(gap))
	}
	for _, field := range fields {
		value := s.sprintf("%v", field.Value)
		if value != "" {
			s.hang(text.Pad(s.sprintf("%s", Faint(field.Label)), width, ' '), strings.Repeat(" ", width), value)
		}
	}
}

// hang prints words with a hanging indent. A single ASCII word is never broken: it may be a key or URL to copy.
func (s *Screen) hang(first, later, words string) {
	if s.width > 0 && strings.ContainsFunc(words, func(r rune) bool { return r == ' ' || r > '~' }) {
		words = text.WrapSoft(words, max(s.width-len(later), minWidth))
	}
	for line := range strings.SplitSeq(words, "\n") {
		s.println(first + line)
		first = later
	}
}
