package tracker

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
)

// document is JSON text with an index of its values. jsontext passes over the text once,
// and all that the formats then ask of a row is answered from the index.
type document struct {
	text string
	// nodes are in the order of the text, so what a list or an object holds comes right after it.
	nodes []node
}

// node locates one value. It holds no pointer, so the garbage collector need not look at it.
type node struct {
	// name, with its quotes, is empty unless the value is a member of an object.
	name, text span
	// next is the first node after this one and all that it holds.
	next uint32
	kind jsontext.Kind
	// key is the keyOf its folded name.
	key uint8
	// escaped says that its name or its text may have a backslash.
	escaped bool
}

// span is a range of a document's text.
type span struct{ start, end uint32 }

// The text is UTF-8 already, so only an escape of half a surrogate pair can be invalid.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// scanner is a decoder that reads bytes in place.
type scanner struct {
	jsontext.Decoder
	input bytes.Buffer
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (s *scanner) start(text []byte) {
	s.input = *bytes.NewBuffer(text)
	s.Reset(&s.input, lenient...)
}

// parse returns a list of the JSON values that follow each other in text. It keeps no reference to text.
// The index takes the memory of spare, if that is enough.
func parse(text []byte, spare []node) (value, error) {
	// Files that were joined keep a byte-order mark at the start of each.
	if joint := []byte("\n" + byteOrderMark); bytes.Contains(text, joint) {
		text = bytes.ReplaceAll(text, joint, []byte("\n"))
	}
	text = bytes.TrimRight(text, " \t\r\n")
	// A value follows a comma, opens a list or an object, or comes first in one. Prose has commas too, so memory
	// for all of those is taken only once the text proves dense.
	count := func(sign byte) int { return bytes.Count(text, []byte{sign}) }
	most := 2 + min(count(',')+2*count('{')+2*count('['), len(text)/2)
	d := &document{text: string(text), nodes: slices.Grow(spare[:0], min(most, 4+len(text)/12))}

	s, _ := scanners.Get().(*scanner)
	defer scanners.Put(s)
	defer s.start(nil)
	s.start(text)
	if !d.index(&s.Decoder, most) {
		s.start(text)
		return value{}, mistakeIn(text, &s.Decoder)
	}
	return value{document: d}, nil
}

// index adds a node for each value, and reports whether the text is sound and nests within the limit.
// Most is how many nodes are expected at most.
func (d *document) index(decoder *jsontext.Decoder, most int) bool {
	var (
		// open holds the lists and objects that have not ended. The first is the list of the text's own values.
		open  = make([]int, 1, args.MaxDepth+1)
		name  span
		place span
		// backslash is the first one that is not behind the present name or value.
		backslash = d.backslashFrom(0)
	)
	d.nodes = append(d.nodes, node{kind: '['})
	for {
		_, err := decoder.ReadToken()
		if err != nil {
			d.nodes[0].next = uint32(len(d.nodes))
			return errors.Is(err, io.EOF)
		}
		place = span{start: d.tokenAfter(place.end), end: uint32(decoder.InputOffset())}
		outer := &d.nodes[open[len(open)-1]]
		kind := jsontext.Kind(d.text[place.start])
		switch {
		case kind == ']', kind == '}':
			outer.text.end, outer.next = place.end, uint32(len(d.nodes))
			open = open[:len(open)-1]
			continue
		case outer.kind == '{' && name == span{}:
			name = place
			continue
		case kind == '[', kind == '{':
			if len(open) > args.MaxDepth {
				return false
			}
			open = append(open, len(d.nodes))
		}
		if count := len(d.nodes); count == cap(d.nodes) {
			// Append's small steps would allocate five times the size in all.
			d.nodes = slices.Grow(d.nodes, max(most-count, count))
		}
		escaped := backslash < place.end
		if escaped {
			backslash = d.backslashFrom(place.end)
		}
		d.add(name, place, kind, escaped)
		name = span{}
	}
}

// tokenAfter passes over the spaces and the separator that follow a token.
func (d *document) tokenAfter(end uint32) uint32 {
	for c := d.text[end]; c <= ' ' || c == ',' || c == ':'; c = d.text[end] {
		end++
	}
	return end
}

func (d *document) backslashFrom(start uint32) uint32 {
	if offset := strings.IndexByte(d.text[start:], '\\'); offset >= 0 {
		return start + uint32(offset)
	}
	return math.MaxUint32
}

func (d *document) add(name, text span, kind jsontext.Kind, escaped bool) {
	count := len(d.nodes)
	d.nodes = d.nodes[:count+1]
	n := &d.nodes[count]
	*n = node{name: name, text: text, next: uint32(count + 1), kind: kind, escaped: escaped}
	if name != (span{}) {
		n.key = keyOfWritten(d.unquote(name, escaped))
	}
}

// unquote returns the text of the JSON string in a span.
func (d *document) unquote(s span, escaped bool) string {
	inside := d.text[s.start+1 : s.end-1]
	if escaped {
		return unescape(inside)
	}
	return inside
}

func unescape(inside string) string {
	if !strings.Contains(inside, `\`) {
		return inside
	}
	text, _ := jsontext.AppendUnquote(nil, []byte(`"`+inside+`"`)) // Half a surrogate pair is replaced.
	return string(text)
}

// mistakeIn says why text could not be indexed. Read as whole values, it gives errors that point at the slip itself.
func mistakeIn(text []byte, decoder *jsontext.Decoder) error {
	if err := args.CheckDepth(text); err != nil {
		return atTasks(err)
	}
	for {
		if _, err := decoder.ReadValue(); err != nil {
			return syntaxError(text, err)
		}
	}
}

// syntaxError says where JSON went wrong, and the likely slip, without quoting it.
func syntaxError(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) || syntax.ByteOffset >= int64(len(text)) {
		return invalid("is not valid JSON: %s", args.SyntaxCause(err))
	}
	before, rest := text[:syntax.ByteOffset], text[syntax.ByteOffset:]
	slip := "a mistake"
	switch {
	case rest[0] == ',', (rest[0] == ']' || rest[0] == '}') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		slip = "a comma too many"
	case rest[0] == '/', rest[0] == '#':
		slip = "a comment"
	case rest[0] == '\'', hasPrefix(rest, "“"), hasPrefix(rest, "”"):
		slip = `a quote that is not a plain "`
	case rest[0] == '\n', rest[0] == '\r':
		slip = "text that is cut off or has a line break in it"
	case hasPrefix(rest, "NaN"), hasPrefix(rest, "Inf"), hasPrefix(rest, "None"), hasPrefix(rest, "undefined"):
		slip = "NaN, Infinity or the like, where JSON has only null,"
	case hasPrefix(rest, "<<<<<<<"):
		slip = "a merge conflict"
	}
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return invalid("is not valid JSON: there is %s at line %d, column %d", slip, bytes.Count(before, []byte("\n"))+1, column)
}
