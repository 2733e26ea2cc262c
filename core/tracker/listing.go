package tracker

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
)

// maxWrapping bounds the replies, fences and strings around a list, each of which is one more pass over it.
const maxWrapping = 10

// entry is one row, not yet read.
type entry struct {
	value
	// tag is the Task Master tag that the row stands under.
	tag string
	// problem says why a CSV row cannot be trusted.
	problem string
	// cells are a CSV row's, one for each column that is read, if the listing keeps them.
	cells []string
	// memo is what a Series remembers of the row.
	memo *memo
}

// listing gathers the rows of a board from whatever wraps them.
type listing struct {
	maxRows int
	entries []entry
	// format is set where the wrapping alone says who wrote the rows.
	format *format
	// key is the name under which the rows were found.
	key string
	// notes counts the lines of a CSV that are no rows.
	notes int
	// more says that another page follows, and paged that the rows came from several.
	more, paged bool
	// leftOut says that some page lacked rows, so more holds whatever the later ones say.
	leftOut bool
	// header is a CSV's, and keepsCells says that its rows are to be written again.
	header     *header
	keepsCells bool
}

func (l *listing) add(e entry) error {
	if l.maxRows > 0 && len(l.entries) >= l.maxRows {
		return errTooManyRows(l.maxRows)
	}
	l.entries = append(l.entries, e)
	return nil
}

// addText adds the rows of JSON, JSON Lines or CSV in any encoding.
func (l *listing) addText(data []byte, depth int) error {
	whole, err := decode(data)
	if err != nil {
		return err
	}
	text := bytes.TrimSpace(whole)
	switch {
	case len(text) == 0:
		return errEmpty()
	case depth > maxWrapping:
		return errNoList()
	case isJSON(text):
		return l.addJSON(whole, depth)
	case text[0] == '<':
		return invalid("is an HTML or XML page, not a list of tasks; it may be a login or error page")
	}
	inside, fenced, err := unfence(text)
	switch {
	case err != nil:
		return err
	case fenced:
		return l.addText(inside, depth+1)
	}
	return l.addCSV(string(whole))
}

// isJSON tells JSON, sound or not, from a CSV that starts with a quoted cell or a title such as "[Draft] Board".
func isJSON(text []byte) bool {
	switch text[0] {
	case '{':
		return true
	case '[':
		if len(text) > 1 && text[1] > ' ' && text[1] != '{' && text[1] != '[' && text[1] != '"' {
			_, isCSV := findHeader(string(text))
			return !isCSV
		}
		return true
	}
	return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
}

// eachValue checks the syntax of the JSON values that follow each other in text, and visits them.
func eachValue(text []byte, visit func(value) error) error {
	if err := args.CheckDepth(text); err != nil {
		return atTasks(err)
	}
	// Files that were joined keep a byte-order mark at the start of each.
	if joint := []byte("\n" + byteOrderMark); bytes.Contains(text, joint) {
		text = bytes.ReplaceAll(text, joint, []byte("\n"))
	}
	text = bytes.TrimRight(text, " \t\r\n")
	whole := value(text)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		raw, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(text, err)
		}
		end := int(decoder.InputOffset())
		if err := visit(whole[end-len(raw) : end]); err != nil {
			return err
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

// addJSON adds one reply, several that follow each other, or JSON Lines. The first value says which.
func (l *listing) addJSON(text []byte, depth int) error {
	var first value
	count, replies := 0, false
	err := eachValue(text, func(v value) error {
		count++
		if count == 1 {
			first = v
			return nil
		}
		if count == 2 {
			replies = first.isList() || isReply(first)
			if err := l.addPart(first, replies, depth); err != nil {
				return err
			}
		}
		return l.addPart(v, replies, depth)
	})
	if err != nil || count > 1 {
		return err
	}
	return l.addReply(first, depth)
}

func (l *listing) addPart(v value, reply bool, depth int) error {
	if reply {
		l.more = l.leftOut
		return l.addReply(v, depth)
	}
	if l.key == "edges" { // A GraphQL connection in its longer form.
		v = cmp.Or(v.get("node"), v)
	}
	return l.add(entry{value: v})
}

// addList adds a list of rows, or of whole pages as `gh api --paginate --slurp` prints them.
func (l *listing) addList(list value, depth int) error {
	if isContent(list) {
		return l.addContent(list, depth)
	}
	pages := true
	for item := range list.items() {
		pages = item.isList() && (item.first() == "" || item.first().isObject()) || isReply(item)
		if !pages {
			break
		}
	}
	for item := range list.items() {
		if err := l.addPart(item, pages, depth+1); err != nil {
			return err
		}
	}
	return nil
}
