package args

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Options say how a call's arguments are read.
type Options struct {
	// Strict ignores, guesses and coerces nothing: names are exact, none is unknown or repeated, and null is a value.
	Strict bool
	// LocalURLs lets URLs be http.
	LocalURLs bool
}

// Decode reads a call's arguments into a T, and checks them. The Checker's Err names every mistake.
func Decode[T any](given *Object, options Options) (*T, *Checker) {
	value := new(T)
	root := Place{found: &findings{}}
	members := given.members
	if options.Strict {
		members = given.scan(root)
	}
	// Parsers disagree on what such JSON means, so nothing more can be said of it.
	if len(root.found.mistakes) > 0 {
		return value, &Checker{Place: root}
	}
	return value, decoder{options}.fields(root, members, reflect.ValueOf(value).Elem(), false)
}

type decoder struct{ Options }

// fields fills a struct, and runs its checks.
func (d decoder) fields(at Place, members []member, into reflect.Value, bare bool) *Checker {
	declared := layoutOf(into.Type())
	c := &Checker{Place: at, Options: d.Options, value: into, fields: declared.fields, bare: bare}
	values := d.match(c, members)
	for i, f := range c.fields {
		c.given = append(c.given, values[i] != nil)
		if f.required && (values[i] == nil || !d.Strict && isBlank(values[i])) {
			at.Key(f.name).Fail("is required")
		}
	}
	for i := range c.fields {
		f := &c.fields[i]
		target := into.FieldByIndex(f.index)
		switch {
		case values[i] != nil && bare:
			d.value(at, values[i], target, &f.rule)
		case values[i] != nil:
			d.value(at.Key(f.name), values[i], target, &f.rule)
		case f.fallback.IsValid() && target.Kind() != reflect.Pointer:
			target.Set(f.fallback)
		}
	}
	for _, index := range declared.embedded {
		runCheck(into.FieldByIndex(index), c)
	}
	runCheck(into, c)
	return c
}

func runCheck(value reflect.Value, c *Checker) {
	if checked, ok := reflect.TypeAssert[Checked](value.Addr()); ok {
		checked.Check(c)
	}
}

// match returns the value of each of a struct's fields, or nil, and notes the members that are left over.
func (d decoder) match(c *Checker, members []member) []jsontext.Value {
	values := make([]jsontext.Value, len(c.fields))
	seen := map[string]jsontext.Value{}
	for _, given := range members {
		if !d.Strict && absent(given.value) {
			continue
		}
		name := given.name
		if !d.Strict {
			name = Fold(name)
		}
		if earlier, twice := seen[name]; twice {
			if !bytes.Equal(earlier, given.value) {
				c.Key(given.name).Fail("is given twice, with different values")
			}
			continue
		}
		seen[name] = given.value
		index := slices.IndexFunc(c.fields, func(f field) bool { return f.name == name || !d.Strict && f.folded == name })
		switch {
		case index >= 0:
			values[index] = given.value
		case d.Strict:
			c.Key(given.name).Fail("is not an argument of this tool, which ignores nothing")
		default:
			c.Unknown = append(c.Unknown, given.name)
			c.Key(given.name).Warn("is not an argument of this tool, and was ignored")
		}
	}
	return values
}

// value reads one value that was given. Where it is bad, into is left empty or partly filled.
func (d decoder) value(at Place, raw jsontext.Value, into reflect.Value, r *rule) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case into.Type() == rawType && r.object && raw.Kind() == '"':
		into.SetBytes(bytes.TrimSpace([]byte(unquote(raw))))
	case into.Type() == rawType:
		into.SetBytes(raw)
	case into.Type() == timeType:
		into.Set(reflect.ValueOf(d.time(at, raw)))
	case kind == reflect.Struct:
		d.object(at, raw, into)
	case kind == reflect.Slice:
		d.list(at, raw, into, r)
	case kind == reflect.Map:
		d.dictionary(at, raw, into, r)
	case kind == reflect.String:
		into.SetString(d.choice(at, d.text(at, raw, r), choicesOf(into.Type())))
	case kind == reflect.Bool:
		into.SetBool(d.boolean(at, raw))
	case kind == reflect.Int:
		into.SetInt(int64(d.number(at, raw, r, true)))
	default:
		into.SetFloat(d.number(at, raw, r, false))
	}
}

func (d decoder) object(at Place, raw jsontext.Value, into reflect.Value) {
	fields := layoutOf(into.Type()).fields
	if bare := slices.IndexFunc(fields, func(f field) bool { return f.bare }); bare >= 0 && isTextWithout(raw, "{") {
		d.fields(at, []member{{fields[bare].name, raw}}, into, true)
		return
	}
	var members []member
	if !d.each(raw, '{', func(name string, value jsontext.Value) { members = append(members, member{name, value}) }) {
		at.Fail("must be an object")
		return
	}
	d.fields(at, members, into, false)
}

// list keeps an empty list apart from none, so that a call can override a saved list with nothing.
func (d decoder) list(at Place, raw jsontext.Value, into reflect.Value, r *rule) {
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	count := 0
	add := func(value jsontext.Value, r *rule) {
		if count < r.entries {
			into.Grow(1)
			into.SetLen(count + 1)
			d.value(at.Index(count), value, into.Index(count), r)
		}
		count++
	}
	element := r.ofElements()
	if r.single && isTextWithout(raw, "[") {
		add(raw, r)
	} else if !d.each(raw, '[', func(_ string, value jsontext.Value) { add(value, element) }) {
		at.Fail("must be a list")
	}
	if count > r.entries {
		at.Fail("must have at most %d entries", r.entries)
	}
	runCheck(into, &Checker{Place: at, Options: d.Options})
}

// dictionary reads an object whose keys are the caller's own, so they stay as written.
func (d decoder) dictionary(at Place, raw jsontext.Value, into reflect.Value, r *rule) {
	into.Set(reflect.MakeMap(into.Type()))
	element := r.ofElements()
	key, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	if !d.each(raw, '{', func(name string, given jsontext.Value) {
		key.SetString(name)
		earlier := into.MapIndex(key)
		switch {
		case absent(given):
		case into.Len() == r.entries && !earlier.IsValid():
			at.Fail("must have at most %d entries", r.entries)
		default:
			value.SetZero()
			d.value(at.Key(name), given, value, element)
			if earlier.IsValid() && !reflect.DeepEqual(earlier.Interface(), value.Interface()) {
				at.Key(name).Fail("is given twice, with different values")
			}
			into.SetMapIndex(key, value)
		}
	}) {
		at.Fail("must be an object")
	}
	runCheck(into, &Checker{Place: at, Options: d.Options})
}

func (r rule) ofElements() *rule {
	r.verbatim = true
	return &r
}

// each walks a value that is the container that open begins, or text that holds one.
func (d decoder) each(value jsontext.Value, open byte, visit func(string, jsontext.Value)) bool {
	if value.Kind() == '"' && !d.Strict {
		value = bytes.TrimSpace([]byte(unquote(value)))
		if CheckLimits(value) != nil {
			return false
		}
	}
	return len(value) > 0 && value[0] == open && walk(value, visit) == nil
}

func absent(value jsontext.Value) bool { return string(value) == "null" || string(value) == `""` }

func isBlank(value jsontext.Value) bool {
	return value.Kind() == '"' && strings.TrimSpace(unquote(value)) == ""
}

// isTextWithout reports whether a value is text that does not begin with a bracket, and so holds no JSON of that kind.
func isTextWithout(value jsontext.Value, bracket string) bool {
	return value.Kind() == '"' && !strings.HasPrefix(strings.TrimSpace(unquote(value)), bracket)
}
