package args

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

// These keep a list of mistakes or of warnings short. Its paths are the caller's own text, and a caller with no key pays for no reply.
const maxProblems, maxPathBytes = 200, 8 << 10

// Checked is a type with rules that tags cannot state, such as "to is required for give".
// Check runs on each value that was given, once its parts have been read, also when some were bad. It may tidy the value.
// The Check of an embedded struct runs by itself, and again if the outer one has none, so it must be safe to repeat.
type Checked interface {
	Check(c *Checker)
}

// Checker is how a value's Check notes mistakes. As a Place, it is the value as a whole.
type Checker struct {
	Place
	Options
	// Unknown names the members that were given and that the struct does not declare.
	Unknown []string

	value  reflect.Value
	fields []field
	given  []bool
	// bare says that the object was a text, so a mistake in its one field is a mistake in the whole.
	bare bool
}

func (c *Checker) find(pointer any) int {
	index := slices.IndexFunc(c.fields, func(f field) bool { return c.value.FieldByIndex(f.index).Addr().Interface() == pointer })
	if index < 0 {
		panic(fmt.Sprintf("args: this %T points to no argument of %s", pointer, c.value.Type()))
	}
	return index
}

// Field is the place of the struct's field that pointer points to.
func (c *Checker) Field(pointer any) Place {
	if c.bare {
		return c.Place
	}
	return c.Key(c.fields[c.find(pointer)].name)
}

// Given reports whether the caller gave the field that pointer points to, well or badly.
func (c *Checker) Given(pointer any) bool { return c.given[c.find(pointer)] }

// Refuse takes the error of a check that knows nothing of this package, or nil. The fields of an Invalid one
// join the mistakes. Any other, such as a limit, ends the call if there is no mistake.
func (c *Checker) Refuse(err error) {
	if fault.Is(err, fault.Invalid) && len(fault.From(err).Fields) > 0 {
		c.found.mistakes = append(c.found.mistakes, fault.From(err).Fields...)
	} else if err != nil {
		c.found.refusal = err
	}
}

// Err is an Invalid refusal that names every mistake of the call so far, else what Refuse was given, else nil.
func (c *Checker) Err() error {
	if len(c.found.mistakes) > 0 {
		return fault.OfFields(fault.Invalid, c.found.mistakes)
	}
	return c.found.refusal
}

// Warnings lists what the caller should know although the call goes ahead, such as arguments that were ignored.
func (c *Checker) Warnings() []fault.Field { return c.found.warnings }

type findings struct {
	mistakes, warnings []fault.Field
	refusal            error
}

// Place is where a value stands among a call's arguments, such as handoffs[2].order.
// Its path is only put together when there is something to say of it.
type Place struct {
	found *findings
	outer *Place
	// key is its name in outer, or empty for the element at index.
	key   string
	index int
}

// Key is the place of a member.
func (p Place) Key(name string) Place { return Place{found: p.found, outer: &p, key: name, index: -1} }

// Index is the place of an element.
func (p Place) Index(index int) Place { return Place{found: p.found, outer: &p, index: index} }

func (p Place) path() string {
	switch {
	case p.outer == nil:
		return ""
	case p.index >= 0:
		return p.outer.path() + "[" + strconv.Itoa(p.index) + "]"
	case p.outer.outer == nil:
		return ShowKey(p.key)
	}
	return task.Cut(p.outer.path()+"."+ShowKey(p.key), 500)
}

// Fail notes a mistake, in words that follow the argument's name. The first for each place is kept.
func (p Place) Fail(format string, values ...any) { p.note(&p.found.mistakes, format, values) }

// Failed reports whether a mistake has been noted at this very place.
func (p Place) Failed() bool {
	return len(p.found.mistakes) > 0 && noted(p.found.mistakes, p.path())
}

func noted(notes []fault.Field, path string) bool {
	return slices.ContainsFunc(notes, func(f fault.Field) bool { return f.Path == path })
}

// Warn is Fail for something that does not stop the call.
func (p Place) Warn(format string, values ...any) { p.note(&p.found.warnings, format, values) }

// Overrule is Fail for the cause of other mistakes: it replaces those at this place and inside it.
func (p Place) Overrule(format string, values ...any) {
	path := p.path()
	p.found.mistakes = slices.DeleteFunc(p.found.mistakes, func(f fault.Field) bool {
		return f.Path == path || strings.HasPrefix(f.Path, path+".")
	})
	p.Fail(format, values...)
}

func (p Place) note(notes *[]fault.Field, format string, values []any) {
	if len(*notes) >= maxProblems {
		return
	}
	pathBytes := 0
	for _, earlier := range *notes {
		pathBytes += len(earlier.Path)
	}
	if pathBytes > maxPathBytes {
		return
	}
	if path := p.path(); !noted(*notes, path) {
		*notes = append(*notes, fault.Field{Path: path, Message: fmt.Sprintf(format, values...)})
	}
}

// ShowKey is a caller's own key as a path may show it. A URL put where a name belongs is still a secret.
func ShowKey(key string) string {
	if strings.Contains(key, "://") {
		return "(a URL)"
	}
	return task.Cut(key, task.MaxName)
}
