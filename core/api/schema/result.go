package schema

import (
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
)

// OfResult describes the JSON that values of result's type encode to. It has its own walk because
// jsonschema.For follows the rules of encoding/json, and makes the unions that clients refuse.
func OfResult(result any) *Schema { return ofType(reflect.TypeOf(result), nil) }

// ofType describes a type that is never null. outer lists the structs that it lies in.
func ofType(shape reflect.Type, outer []reflect.Type) *Schema {
	shape = pointee(shape)
	switch {
	case shape == reflect.TypeFor[time.Time]():
		return &Schema{Type: args.String, Format: "date-time"}
	case implements[json.Marshaler](shape), implements[json.MarshalerTo](shape):
		return &Schema{}
	case implements[encoding.TextMarshaler](shape):
		return &Schema{Type: args.String}
	}
	value := reflect.Zero(shape)
	switch {
	case shape.Kind() == reflect.String:
		return &Schema{Type: args.String}
	case shape.Kind() == reflect.Bool:
		return &Schema{Type: args.Boolean}
	case value.CanInt(), value.CanUint():
		return &Schema{Type: args.Integer}
	case value.CanFloat():
		return &Schema{Type: args.Number}
	case shape.Kind() == reflect.Slice, shape.Kind() == reflect.Array:
		if shape.Elem() == reflect.TypeFor[byte]() {
			return &Schema{Type: args.String}
		}
		return &Schema{Type: args.List, Items: ofType(shape.Elem(), outer)}
	case shape.Kind() == reflect.Map:
		return &Schema{Type: args.Map, Values: ofType(shape.Elem(), outer)}
	case shape.Kind() == reflect.Struct:
		object := &Schema{Type: args.Map}
		// With no references, a struct inside itself can only be called an object.
		if !slices.Contains(outer, shape) {
			object.addFields(shape, append(outer, shape), true)
		}
		return object
	default:
		return &Schema{}
	}
}

// addFields adds a struct's members, then those of the structs that it embeds, which its own hide.
// present is false for a struct that is embedded by pointer, and so may be absent as a whole.
func (s *Schema) addFields(shape reflect.Type, outer []reflect.Type, present bool) {
	var embedded []reflect.Type
	for field := range shape.Fields() {
		tag := field.Tag.Get("json")
		name, rest, _ := strings.Cut(tag, ",")
		options := strings.Split(rest, ",")
		switch {
		case tag == "-", field.Tag.Get("arg") == "hidden":
		case field.Anonymous && name == "", slices.Contains(options, "embed"):
			embedded = append(embedded, field.Type)
		case field.IsExported():
			name = cmp.Or(name, field.Name)
			if !slices.ContainsFunc(s.Properties, func(p Property) bool { return p.Name == name }) {
				optional := slices.Contains(options, "omitzero") || slices.Contains(options, "omitempty")
				s.add(name, ofField(field.Type, optional, outer), present && !optional)
			}
		}
	}
	for _, inner := range embedded {
		if pointee(inner).Kind() == reflect.Struct {
			s.addFields(pointee(inner), outer, present && inner.Kind() != reflect.Pointer)
		}
	}
}

// ofField leaves a member that can be null without a type, since naming two would be a union.
func ofField(shape reflect.Type, optional bool, outer []reflect.Type) *Schema {
	member := ofType(shape, outer)
	if shape.Kind() == reflect.Pointer && !optional && member.Type != args.Any {
		member.Description = "JSON type: " + string(member.Type) + ", or null."
		member.Type = args.Any
	}
	return member
}

func pointee(shape reflect.Type) reflect.Type {
	for shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	return shape
}

func implements[Interface any](shape reflect.Type) bool {
	return reflect.PointerTo(shape).Implements(reflect.TypeFor[Interface]())
}
