// Package args reads a tool's JSON arguments as callers really write them, and
// gathers every mistake so that one refusal names them all.
//
// Names match in any case and with "_", "-" or spaces; numbers, booleans, lists
// and objects may come as text; null and "" are absent.
package args

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/text"
)

const (
	// MaxBytes is the largest body of a call.
	MaxBytes = 4 << 20
	// MaxDepth is how deeply arrays and objects may nest.
	MaxDepth = 64
)

// Object is a JSON object of arguments. Its getters return a fallback for a
// bad value and note the mistake; Err reports them all.
type Object struct {
	// all has the members in their order: first those that were parsed from written, then those that were added.
	all     []member
	parsed  int
	written []byte

	path     string
	members  []member
	byName   map[string]int
	problems *[]fault.Field // shared with the objects nested in this one
}

type member struct {
	name  string
	value jsontext.Value
}

// Parse reads a tool's arguments. An empty body, or null, has none.
// The Object keeps referring to body.
func Parse(body []byte) (*Object, error) {
	if err := CheckLimits(body); err != nil {
		return nil, err
	}
	root := &Object{written: body, problems: new([]fault.Field)}
	body = bytes.TrimSpace(text.UTF8(body))
	if len(body) == 0 || string(body) == "null" {
		return root, nil
	}
	if body[0] != '{' {
		return nil, fault.New(fault.Invalid, "The arguments must be a JSON object.")
	}
	if err := root.split(body); err != nil {
		return nil, fault.New(fault.Invalid, "The arguments are not valid JSON: %s.", SyntaxCause(err))
	}
	root.parsed = len(root.all)
	return root, nil
}

// TooLarge is the refusal of a body past MaxBytes.
func TooLarge() *fault.Error { return LargerThan(MaxBytes) }

// LargerThan is the refusal of input past a limit of whole mebibytes.
func LargerThan(limit int) *fault.Error {
	return fault.New(fault.TooLarge,
		"The input is larger than the limit of %d MiB. Leave out finished tasks or long descriptions.", limit>>20)
}

// CheckLimits refuses JSON text past MaxBytes or MaxDepth, without parsing it.
func CheckLimits(json []byte) error {
	if len(json) > MaxBytes {
		return TooLarge()
	}
	return CheckDepth(json)
}

// CheckDepth refuses JSON text past MaxDepth, without parsing it.
func CheckDepth(json []byte) error {
	depth := 0
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '"':
			i, _ = text.StringEnd(json, i+1)
		case '[', '{':
			depth++
			if depth > MaxDepth {
				return fault.New(fault.Invalid, "The input nests deeper than the limit of %d levels.", MaxDepth)
			}
		case ']', '}':
			depth--
		}
	}
	return nil
}

// SyntaxCause says where JSON went wrong without quoting it, since it may hold secrets.
func SyntaxCause(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return "it is cut off"
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("there is a mistake at byte %d", syntax.ByteOffset+1)
	}
	return err.Error()
}

// Fold is the form in which names compare.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// walk calls visit for each member of an object or element of an array, with a slice of text.
func walk(text []byte, visit func(name string, value jsontext.Value)) error {
	decoder := newDecoder(text)
	open, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	named := open.Kind() == '{'
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		name := ""
		if named {
			token, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		visit(name, text[end-len(value):end])
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	if end := decoder.InputOffset(); len(bytes.TrimSpace(text[end:])) > 0 {
		return fmt.Errorf("more follows the value that ends at byte %d", end)
	}
	return nil
}

func (o *Object) split(text []byte) error { return walk(text, o.Add) }

// Add gives the object one more argument, such as one from a URL's query. The value must be valid JSON.
func (o *Object) Add(name string, value jsontext.Value) {
	o.all = append(o.all, member{name, value})
	if absent(value) {
		return
	}
	folded := Fold(name)
	if first, twice := o.byName[folded]; twice {
		if !bytes.Equal(o.members[first].value, value) {
			o.Fail(ShowKey(name), "is given twice, with different values")
		}
		return
	}
	if o.byName == nil {
		o.byName = map[string]int{}
	}
	o.byName[folded] = len(o.members)
	o.members = append(o.members, member{name, value})
}

// Raw returns an argument's JSON, or nil if it is absent.
func (o *Object) Raw(name string) jsontext.Value {
	if index, ok := o.byName[Fold(name)]; ok {
		return o.members[index].value
	}
	return nil
}

// Has reports whether the argument is present.
func (o *Object) Has(name string) bool { return o.Raw(name) != nil }

// Path is how errors name an argument of this object.
func (o *Object) Path(name string) string {
	if o.path == "" || name == "" {
		return o.path + name
	}
	return o.path + "." + name
}

// Fail notes a mistake in an argument. The first for each argument is kept.
func (o *Object) Fail(name, format string, values ...any) {
	path := o.Path(name)
	if len(*o.problems) < maxProblems && !slices.ContainsFunc(*o.problems, func(f fault.Field) bool { return f.Path == path }) {
		*o.problems = append(*o.problems, fault.Field{Path: path, Message: fmt.Sprintf(format, values...)})
	}
}

// Require notes each of these arguments that is absent or blank.
func (o *Object) Require(names ...string) {
	for _, name := range names {
		raw := o.Raw(name)
		if raw == nil || raw[0] == '"' && strings.TrimSpace(unquote(raw)) == "" {
			o.Fail(name, "is required")
		}
	}
}

// Err is an Invalid refusal that names every mistake noted so far, or nil.
func (o *Object) Err() error {
	if len(*o.problems) == 0 {
		return nil
	}
	return fault.OfFields(fault.Invalid, *o.problems)
}

// Unknown returns a warning for each argument that params do not declare.
func (o *Object) Unknown(params []Param) []fault.Field {
	var warnings []fault.Field
	for _, given := range o.members {
		folded := Fold(given.name)
		declared := func(p Param) bool { return p.Name == given.name || Fold(p.Name) == folded }
		if len(warnings) < maxProblems && !slices.ContainsFunc(params, declared) {
			path := o.Path(ShowKey(given.name))
			warnings = append(warnings, fault.Field{Path: path, Message: "is not an argument of this tool, and was ignored"})
		}
	}
	return warnings
}
