package args

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/task"
)

// maxBoardName is the most characters of a board's name.
const maxBoardName = 100

// rule is a field's arg tag. For a list or a map, all but required, entries and single are about its elements.
type rule struct {
	required bool // It must be given, and not be blank.
	// min and max bound a number, or the characters of a text.
	min, max float64
	entries  int  // The most elements of a list or a map.
	single   bool // One text stands for a list of one.
	verbatim bool // A text keeps its outer spaces, as the elements of lists and maps always do.
	lower    bool // A text is put in lower case.
	id       bool // A task's id. It may be a number even where nothing else is coerced.
	sha256   bool // 64 hexadecimal digits.
	bare     bool // A text in place of the whole object stands for this field: "https://..." for {"url": "https://..."}.
	hidden   bool // It is not shown to callers. It is for our own commands, or is declared only to be refused.
	opaque   bool // Its schema does not list its members, which keeps the list of tools short.
	// A jsontext.Value is any JSON. With rows it is shown as a list of objects. With object it is shown as one, and may come as text.
	rows, object bool
}

// field is one argument of a struct, or of one that it embeds.
type field struct {
	name, folded, doc string
	index             []int
	shape             reflect.Type
	// fallback is the default, if it is valid.
	fallback reflect.Value
	rule
}

// layout is what a struct's tags declare.
type layout struct {
	fields []field
	// embedded leads to each struct inside it, the innermost first.
	embedded [][]int
}

var layouts sync.Map

func layoutOf(shape reflect.Type) *layout {
	cached, _ := layouts.Load(shape)
	if known, ok := cached.(*layout); ok {
		return known
	}
	made := &layout{}
	made.add(shape, nil)
	layouts.Store(shape, made)
	return made
}

func (l *layout) add(shape reflect.Type, outer []int) {
	for declared := range shape.Fields() {
		index := slices.Concat(outer, declared.Index)
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		switch {
		case declared.Anonymous:
			l.add(declared.Type, index)
			l.embedded = append(l.embedded, index)
		case name != "" && name != "-":
			l.fields = append(l.fields, field{
				name: name, folded: Fold(name), doc: declared.Tag.Get("doc"), index: index, shape: declared.Type,
				fallback: parseDefault(declared), rule: parseRule(declared),
			})
		}
	}
}

// parseRule panics on a bad tag, which is a mistake in the program. The OpenAPI document meets every tag.
func parseRule(declared reflect.StructField) rule {
	r := rule{max: MaxBytes, entries: 1000}
	switches := map[string]*bool{
		"required": &r.required, "single": &r.single, "verbatim": &r.verbatim, "lower": &r.lower, "bare": &r.bare,
		"hidden": &r.hidden, "opaque": &r.opaque, "rows": &r.rows, "object": &r.object,
	}
	for word := range strings.SplitSeq(declared.Tag.Get("arg"), ",") {
		name, text, _ := strings.Cut(word, "=")
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case word == "":
		case switches[word] != nil:
			*switches[word] = true
		case word == "id":
			r.id, r.max = true, task.MaxID
		case word == "name":
			r.max = task.MaxName
		case word == "board":
			r.lower, r.min, r.max = true, 1, maxBoardName
		case word == "minutes":
			r.max = task.MaxDuration.Minutes()
		case word == "sha256":
			r.sha256, r.lower = true, true
		case name == "min" && err == nil:
			r.min = number
		case name == "max" && err == nil:
			r.max = number
		case name == "entries" && err == nil:
			r.entries = int(number)
		default:
			panic(fmt.Sprintf("args: %s has the unknown rule %q", declared.Name, word))
		}
	}
	return r
}

func parseDefault(declared reflect.StructField) reflect.Value {
	shape := declared.Type
	text, has := declared.Tag.Lookup("default")
	if !has {
		return reflect.Value{}
	}
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	if shape.Kind() == reflect.String {
		return reflect.ValueOf(text).Convert(shape)
	}
	value := reflect.New(shape)
	if err := json.Unmarshal([]byte(text), value.Interface()); err != nil {
		panic(fmt.Sprintf("args: the default of %s: %v", declared.Name, err))
	}
	return value.Elem()
}
