package tracker

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/text"
)

// document is JSON text with an index of its values. jsontext checks the text, one more pass
// notes where each value lies, and all that the formats then ask of a row is answered from that.
type document struct {
	text string
	// nodes are in the order of the text, so what a list or an object holds comes right after it.
	nodes []node
	// most is how many nodes the text is expected to have at most.
	most int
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
	// escaped says that its name or its text has an escape.
	escaped bool
}

// span is a range of a document's text.
type span struct{ start, end uint32 }

// The text is UTF-8 already, so only an escape of half a surrogate pair can be invalid.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	// noInput is what an idle decoder holds, so that it keeps no board alive.
	noInput = new(bytes.Buffer)
)

// parse returns a list of the JSON values that follow each other in text. It keeps no reference to text.
// The index takes the memory of spare, if that is enough.
func parse(text []byte, spare []node) (value, error) {
	// Files that were joined keep a byte-order mark at the start of each.
	if joint := []byte("\n" + byteOrderMark); bytes.Contains(text, joint) {
		text = bytes.ReplaceAll(text, joint, []byte("\n"))
	}
	text = bytes.TrimRight(text, " \t\r\n")
	d := newDocument(text, spare)
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	defer decoder.Reset(noInput)
	decoder.Reset(bytes.NewBuffer(text), lenient...)
	for {
		raw, err := decoder.ReadValue()
		end := int(decoder.InputOffset())
		switch {
		case errors.Is(err, io.EOF):
			return value{document: d}, nil
		case err == nil && d.index(end-len(raw), end):
		case args.CheckDepth(text) != nil:
			return value{}, atTasks(args.CheckDepth(text))
		default:
			return value{}, syntaxError(text, err)
		}
	}
}

// parseChecked is parse for text whose syntax is known to be sound.
func parseChecked(text []byte, spare []node) (value, error) {
	d := newDocument(text, spare)
	if !d.index(0, len(text)) {
		return value{}, atTasks(args.CheckDepth(text))
	}
	return value{document: d}, nil
}

// newDocument has an index of one node, the list of the text's own values.
func newDocument(text []byte, spare []node) *document {
	// A value follows a comma, opens a list or an object, or comes first in one. Prose has commas too, so memory
	// for all of those is taken only once the text proves dense.
	count := func(sign byte) int { return bytes.Count(text, []byte{sign}) }
	d := &document{text: string(text), most: 2 + min(count(',')+2*count('{')+2*count('['), len(text)/2)}
	d.nodes = append(slices.Grow(spare[:0], min(d.most, 4+len(text)/12)), node{kind: '['})
	return d
}

// index adds a node for each value in a range of sound JSON, and reports whether those nest within the limit.
func (d *document) index(start, stop int) bool {
	var (
		json = d.text[:stop]
		// open holds the lists and objects that have not ended. The first is the list of the text's own values.
		open = make([]int, 1, args.MaxDepth+1)
		// next is the node being gathered: its name comes first, if it has one.
		next      node
		wantsName bool
	)
	for end := start; end < len(json); start = end {
		kind, plain := jsontext.Kind(json[start]), true
		end++
		switch kind {
		case ' ', '\t', '\r', '\n', ':':
			continue
		case ',':
			wantsName = d.nodes[open[len(open)-1]].kind == '{'
			continue
		case ']', '}':
			ended := &d.nodes[open[len(open)-1]]
			ended.text.end, ended.next = uint32(end), uint32(len(d.nodes))
			open, wantsName = open[:len(open)-1], false
			continue
		case '[', '{':
			if len(open) > args.MaxDepth {
				return false
			}
			open = append(open, len(d.nodes))
		case '"':
			end, plain = text.StringEnd(json, end)
			end++
		default:
			for end < len(json) && json[end] > ' ' && json[end] != ',' && json[end] != ']' && json[end] != '}' {
				end++
			}
		}
		place := span{uint32(start), uint32(end)}
		if wantsName {
			next = node{name: place, key: keyOfWritten(d.unquote(place, !plain)), escaped: !plain}
			wantsName = false
			continue
		}
		next.text, next.kind, next.escaped = place, kind, next.escaped || !plain
		d.add(&next)
		next, wantsName = node{}, kind == '{'
	}
	d.nodes[0].next = uint32(len(d.nodes))
	return true
}

func (d *document) add(n *node) {
	count := len(d.nodes)
	if count == cap(d.nodes) {
		d.nodes = slices.Grow(d.nodes, max(d.most-count, count)) // Append's small steps would allocate five times the size in all.
	}
	n.next = uint32(count + 1)
	d.nodes = append(d.nodes, *n)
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
