package args

import (
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is an argument's JSON type, as a schema names it.
type Kind string

// The kinds. Any is for an argument that takes every JSON value.
const (
	String  Kind = "string"
	Integer Kind = "integer"
	Number  Kind = "number"
	Boolean Kind = "boolean"
	List    Kind = "array"
	Map     Kind = "object"
	Any     Kind = ""
)

// Param describes one argument to those who call: input schemas, OpenAPI and command-line flags are made from it.
type Param struct {
	Name        string
	Kind        Kind
	Description string
	Required    bool
	// Default is nil if there is none.
	Default any
	// Choices lists the values that a String may have. Empty means any.
	Choices []string
	// Fields describes the members of a Map whose names are fixed.
	Fields []Param
	// Each describes a List's elements, or the values of a Map whose names are the caller's. Its Name is unused.
	Each *Param
}

// Chooser is a string type that has only these values. A caller may spell one in any case.
type Chooser interface {
	Choices() []string
}

var (
	timeType = reflect.TypeFor[time.Time]()
	rawType  = reflect.TypeFor[jsontext.Value]()
)

// Params describes the arguments that the struct T declares.
func Params[T any]() []Param { return describeFields(reflect.TypeFor[T]()) }

func describeFields(shape reflect.Type) (params []Param) {
	for _, f := range layoutOf(shape).fields {
		if f.hidden {
			continue
		}
		param := describe(f.shape, &f.rule)
		param.Name = f.name
		param.Description = f.doc
		param.Required = f.required
		if f.fallback.IsValid() {
			param.Default = f.fallback.Interface()
		}
		params = append(params, param)
	}
	return params
}

func describe(shape reflect.Type, r *rule) Param {
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	switch {
	case r.rows:
		return Param{Kind: List, Each: &Param{Kind: Map}}
	case r.object, r.opaque && shape.Kind() == reflect.Struct:
		return Param{Kind: Map}
	case shape == rawType:
		return Param{Kind: Any}
	case shape == timeType:
		return Param{Kind: String}
	}
	switch shape.Kind() {
	case reflect.String:
		return Param{Kind: String, Choices: choicesOf(shape)}
	case reflect.Bool:
		return Param{Kind: Boolean}
	case reflect.Int:
		return Param{Kind: Integer}
	case reflect.Float64:
		return Param{Kind: Number}
	case reflect.Slice:
		return Param{Kind: List, Each: new(describe(shape.Elem(), r))}
	case reflect.Map:
		return Param{Kind: Map, Each: new(describe(shape.Elem(), r))}
	case reflect.Struct:
		return Param{Kind: Map, Fields: describeFields(shape)}
	}
	panic(fmt.Sprintf("args: an argument cannot be a %s", shape))
}

func choicesOf(shape reflect.Type) []string {
	if chooser, ok := reflect.TypeAssert[Chooser](reflect.Zero(shape)); ok {
		return chooser.Choices()
	}
	return nil
}
