package args

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func (o *Object) text(name string, value jsontext.Value, limit int) string {
	if value == nil {
		return ""
	}
	text, ok := scalar(value)
	if !ok {
		o.Fail(name, "must be text")
	} else if utf8.RuneCountInString(text) > limit {
		o.Fail(name, "must be at most %d characters", limit)
		return ""
	}
	return text
}

// Text returns a string argument as written, or a number's text. Absent is "".
func (o *Object) Text(name string, limit int) string { return o.text(name, o.Raw(name), limit) }

// String is Text without outer spaces.
func (o *Object) String(name string, limit int) string { return strings.TrimSpace(o.Text(name, limit)) }

// OneOf returns the choice that the argument spells. Absent is "".
func (o *Object) OneOf(name string, choices ...string) string {
	if !o.Has(name) {
		return ""
	}
	folded := Fold(o.String(name, MaxBytes))
	if index := slices.IndexFunc(choices, func(choice string) bool { return Fold(choice) == folded }); index >= 0 {
		return choices[index]
	}
	o.Fail(name, "must be one of %s", strings.Join(choices, ", "))
	return ""
}

func (o *Object) number(name string, low, high float64, whole bool) (float64, bool) {
	raw := o.Raw(name)
	if raw == nil {
		return 0, false
	}
	text, _ := scalar(raw)
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil && value >= low && value <= high && (!whole || value == math.Trunc(value)) {
		return value, true
	}
	kind := "number"
	if whole {
		kind = "whole number"
	}
	o.Fail(name, "must be a %s from %s to %s", kind, strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64))
	return 0, false
}

// Float returns a number from low to high, and whether a good one was given.
func (o *Object) Float(name string, low, high float64) (float64, bool) {
	return o.number(name, low, high, false)
}

// Int returns a whole number from low to high, and whether a good one was given.
func (o *Object) Int(name string, low, high int) (int, bool) {
	value, ok := o.number(name, float64(low), float64(high), true)
	return int(value), ok
}

// Bool returns a boolean. Absent is false.
func (o *Object) Bool(name string) bool {
	raw := o.Raw(name)
	text, ok := scalar(raw)
	if !ok {
		text = string(raw)
	}
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "1":
		return true
	case "false", "no", "0", "":
	default:
		o.Fail(name, "must be true or false")
	}
	return false
}

// Time returns a time that ParseTime reads or one in Unix seconds or milliseconds, in UTC. Absent is the zero time.
func (o *Object) Time(name string) time.Time {
	if !o.Has(name) {
		return time.Time{}
	}
	text := o.String(name, 100)
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 1e8 && number < 1e14 {
		if number < 1e11 {
			number *= 1000
		}
		return time.UnixMilli(int64(number)).UTC()
	}
	parsed, ok := ParseTime(text)
	if !ok {
		o.Fail(name, "must be a time with a zone, such as 2026-03-02T12:00:00Z")
	}
	return parsed
}

// each walks a value that is the container that open begins, or text that holds one.
func each(value jsontext.Value, open byte, visit func(string, jsontext.Value)) bool {
	text, ok := container(value, open)
	return ok && walk(text, visit) == nil
}

func container(value jsontext.Value, open byte) ([]byte, bool) {
	if value.Kind() == '"' {
		value = bytes.TrimSpace([]byte(unquote(value)))
		if CheckLimits(value) != nil {
			return nil, false
		}
	}
	return value, len(value) > 0 && value[0] == open
}

func (o *Object) nested(name string, value jsontext.Value) *Object {
	child := &Object{path: o.Path(name), problems: o.problems}
	if text, ok := container(value, '{'); !ok || child.split(text) != nil {
		o.Fail(name, "must be an object")
		return nil
	}
	return child
}

// Object returns a nested object, or nil if it is absent or not one.
func (o *Object) Object(name string) *Object {
	if raw := o.Raw(name); raw != nil {
		return o.nested(name, raw)
	}
	return nil
}

// list calls visit with the path and value of each of a list's first limit elements.
func (o *Object) list(name string, limit int, visit func(string, jsontext.Value)) {
	raw, count := o.Raw(name), 0
	if raw != nil && !each(raw, '[', func(_ string, value jsontext.Value) {
		if count < limit {
			visit(fmt.Sprintf("%s[%d]", name, count), value)
		}
		count++
	}) {
		o.Fail(name, "must be a list")
	}
	if count > limit {
		o.Fail(name, "must have at most %d entries", limit)
	}
}

// Objects returns a list of at most limit objects, without the elements that are not objects.
func (o *Object) Objects(name string, limit int) []*Object {
	var objects []*Object
	o.list(name, limit, func(path string, value jsontext.Value) {
		if child := o.nested(path, value); child != nil {
			objects = append(objects, child)
		}
	})
	return objects
}

// Strings returns a list of at most limit strings, as written, of at most length characters each.
func (o *Object) Strings(name string, limit, length int) []string {
	var texts []string
	o.list(name, limit, func(path string, value jsontext.Value) { texts = append(texts, o.text(path, value, length)) })
	return texts
}

// StringMap returns an object of at most limit strings whose keys are the caller's own, so they stay as written.
// Absent is nil.
func (o *Object) StringMap(name string, limit, length int) map[string]string {
	raw := o.Raw(name)
	if raw == nil {
		return nil
	}
	texts := map[string]string{}
	if !each(raw, '{', func(key string, value jsontext.Value) {
		path := name + "." + ShowKey(key)
		earlier, twice := texts[key]
		switch {
		case absent(value):
		case len(texts) == limit && !twice:
			o.Fail(name, "must have at most %d entries", limit)
		default:
			texts[key] = o.text(path, value, length)
			if twice && earlier != texts[key] {
				o.Fail(path, "is given twice, with different values")
			}
		}
	}) {
		o.Fail(name, "must be an object")
	}
	return texts
}
