// Package args reads a tool's JSON arguments, as callers really write them, into a struct. It gathers every mistake,
// so that one refusal names them all. The struct's tags also describe the arguments, for schemas and flags:
//
//	Minutes float64 `json:"minutes" arg:"required,max=10080" doc:"How long."`
//	Limit   int     `json:"limit" arg:"min=1,max=200" default:"50"`
//
// The type rule lists the words of the arg tag. A pointer is nil when its argument is absent, so its default is only shown.
// A type can add rules of its own: see Checked and Chooser.
//
// Names match in any case and with "_", "-" or spaces; numbers, booleans, lists
// and objects may come as text; null and "" are absent.
package args

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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

// Object is a call's arguments before they are decoded. The zero Object has none.
type Object struct {
	// members are in their order: first those that were parsed from written, then those that were added.
	members []member
	parsed  int
	written []byte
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
	root := &Object{written: body}
	body = bytes.TrimSpace(text.UTF8(body))
	if len(body) == 0 || string(body) == "null" {
		return root, nil
	}
	if body[0] != '{' {
		return nil, fault.New(fault.Invalid, "The arguments must be a JSON object.")
	}
	if err := walk(body, root.Add); err != nil {
		return nil, fault.New(fault.Invalid, "The arguments are not valid JSON: %s.", SyntaxCause(err))
	}
	root.parsed = len(root.members)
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
	if text.NestsDeeper(json, MaxDepth) {
		return fault.New(fault.Invalid, "The input nests deeper than the limit of %d levels.", MaxDepth)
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

// Add gives the object one more argument, such as one from a URL's query. The value must be valid JSON.
func (o *Object) Add(name string, value jsontext.Value) {
	o.members = append(o.members, member{name, value})
}

// Names lists the arguments that are present, as they were written.
func (o *Object) Names() (names []string) {
	for _, given := range o.members {
		if !absent(given.value) {
			names = append(names, given.name)
		}
	}
	return names
}
