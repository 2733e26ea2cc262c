package tracker

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// maxWrapping bounds the replies, fences and strings around a list, each of which is one more pass over it.
const maxWrapping = 10

// entry is one row, not yet read.
type entry struct {
	fields object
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
	// doubts say which parts of the input may be tasks, and are not read.
	doubts []string
	// markdownTable is Board.MarkdownTable.
	markdownTable bool
	// notes counts the lines of a CSV that are no rows.
	notes int
	// more says that another page follows, and paged that the rows came from several.
	more, paged bool
	// leftOut says that some page lacked rows, so more holds whatever the later ones say.
	leftOut bool
	// header is a CSV's, and keepsCells says that its rows are to be written again.
	header     *header
	keepsCells bool
	// checked says that the input is known to be sound JSON. That does not hold for text inside its strings.
	checked bool
	// spare is memory for an index, until the document of indexed has taken it.
	spare   []node
	indexed value
}

// listings keeps the memory of rows and their index from call to call. It is half of what a call would leave as garbage.
var listings = sync.Pool{New: func() any { return new(listing) }}

// release gives a listing back, when nothing refers to its rows any more. That of a large board is let go.
func (l *listing) release() {
	const maxKept = 1 << 16
	if l.indexed.exists() {
		l.spare = l.indexed.document.nodes
	}
	if cap(l.spare) <= maxKept {
		clear(l.entries)
		*l = listing{entries: l.entries[:0], spare: l.spare}
		listings.Put(l)
	}
}

func (l *listing) parse(text []byte, checked bool) (values value, err error) {
	if checked {
		l.indexed, err = parseChecked(text, l.spare)
	} else {
		l.indexed, err = parse(text, l.spare)
	}
	l.spare = nil
	return l.indexed, err
}

func (l *listing) add(e entry) error {
	if l.maxRows > 0 && len(l.entries) >= l.maxRows {
		return errTooManyRows(l.maxRows)
	}
	l.entries = append(l.entries, e)
	return nil
}

// addText adds the rows of text in any form and encoding.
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
	case text[0] == '"':
		// One pass, where a table or JSON Lines travels as a JSON string.
		if inside, err := jsontext.AppendUnquote(nil, text); err == nil {
			return l.addText(inside, depth+1)
		}
	}
	switch {
	case isJSON(text):
		return l.addJSON(whole, depth)
	case text[0] == '<' && !isMarkdown(text):
		return invalid("is an HTML or XML page, not a list of tasks; it may be a login or error page")
	}
	return l.addNonJSON(whole, depth)
}

// isMarkdown is for text that begins as JSON or HTML would, as a document does that begins with a badge, a comment or a logo.
func isMarkdown(text []byte) bool {
	isPage := bytes.Contains(bytes.ToLower(text[:min(len(text), 1024)]), []byte("<html"))
	return !isPage && (firstBox(text) >= 0 || hasRule(text))
}

// isJSON tells JSON, sound or not, from Markdown, or a CSV that starts with a quoted cell or a title such as "[Draft] Board".
func isJSON(text []byte) bool {
	switch {
	case hasPrefix(text, "{{"), hasPrefix(text, "[[_"): // A template's field, or a table of contents.
		return !isMarkdown(text)
	case hasPrefix(text, "[ ] "), hasPrefix(text, "[x] "), hasPrefix(text, "[X] "):
		return !looseBox().Match(start(text))
	}
	switch text[0] {
	case '{':
		return true
	case '[':
		if len(text) > 1 && text[1] > ' ' && text[1] != '{' && text[1] != '[' && text[1] != '"' {
			return !isTable(text) && !isMarkdown(text)
		}
		return true
	}
	return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
}

// addJSON adds one reply, several that follow each other, or JSON Lines. The first value says which.
func (l *listing) addJSON(text []byte, depth int) error {
	values, err := l.parse(text, l.checked && depth == 0)
	if err != nil {
		return err
	}
	first := values.first()
	if values.count() == 1 {
		return l.addReply(first, depth)
	}
	return l.addParts(values, first.isList() || isReply(first), depth)
}

// addParts adds a list of replies, or else of rows.
func (l *listing) addParts(list value, replies bool, depth int) error {
	if !replies {
		l.entries = slices.Grow(l.entries, min(list.count(), cmp.Or(l.maxRows, LocalMaxRows)))
	}
	for part := range list.items() {
		if err := l.addPart(part, replies, depth); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addPart(v value, reply bool, depth int) error {
	if reply {
		l.more = l.leftOut
		return l.addReply(v, depth)
	}
	if l.key == "edges" { // A GraphQL connection in its longer form.
		v = cmp.Or(v.get("node"), v)
	}
	return l.add(entry{fields: v.object()})
}

// addList adds a list of rows, or of whole pages as `gh api --paginate --slurp` prints them.
func (l *listing) addList(list value, depth int) error {
	if isContent(list) {
		return l.addContent(list, depth)
	}
	if first := list.first().object(); l.key == "" && !first.has("id") && isGroup(first) && !looksLikeTask(first) && !isReply(first.value) {
		return l.addGroups(list)
	}
	pages := true
	for item := range list.items() {
		pages = item.isList() && (!item.first().exists() || item.first().isObject()) || isReply(item)
		if !pages {
			break
		}
	}
	return l.addParts(list, pages, depth+1)
}
