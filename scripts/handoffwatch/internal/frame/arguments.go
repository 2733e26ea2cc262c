package frame

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"handoffwatch/core/api"
	"handoffwatch/core/args"
)

// Arguments gathers one tool's arguments from flags and from Set. The tool validates them, and its errors then name the flags.
type Arguments struct {
	session *Session
	tool    string
	flags   []*paramFlag
	set     map[string]any
	// attached holds large values, which go beside the body so that the other arguments do not count against their size limit.
	attached map[string]jsontext.Value
}

// Arguments gives cmd a flag for each of a tool's arguments that is not in except, and for their members, such as --source-url.
func (s *Session) Arguments(cmd *cobra.Command, tool string, except ...string) *Arguments {
	a := &Arguments{session: s, tool: tool, set: map[string]any{}, attached: map[string]jsontext.Value{}}
	declared, err := api.Find(Tools(), tool)
	if err != nil {
		panic(err) // A programming error: no tool has this name.
	}
	for _, param := range declared.Params() {
		if slices.Contains(except, param.Name) {
			continue
		}
		a.flags = append(a.flags, addParamFlag(cmd, "", param))
		for _, field := range param.Fields {
			a.flags = append(a.flags, addParamFlag(cmd, param.Name, field))
		}
	}
	return a
}

// Fork copies the arguments and their session, for calls that are made beside others. The store is still the same.
func (a *Arguments) Fork() (*Session, *Arguments) {
	s, own := *a.session, *a
	s.spellings = maps.Clone(s.spellings)
	own.session, own.set, own.attached = &s, maps.Clone(a.set), maps.Clone(a.attached)
	return &s, &own
}

// Set gives an argument a value, in place of its flag's. A jsontext.Value is passed as it is.
func (a *Arguments) Set(name string, value any) { a.set[name] = value }

// SetFrom is Set for a value that errors should call by another name, such as that of its file.
func (a *Arguments) SetFrom(origin, name string, value any) {
	a.Set(name, value)
	a.session.SpellAs(name, origin)
}

// Attach is Set for valid JSON that may be as large as the input limit. A remote call still carries it in the body.
func (a *Arguments) Attach(name string, value jsontext.Value) {
	if a.session.Remote() {
		a.set[name] = value
	} else {
		a.attached[name] = value
	}
}

// SetWords sets the named arguments from the words after the command's name, as far as there are any.
func (a *Arguments) SetWords(words []string, names ...string) error {
	for i, word := range words {
		if a.session.Typed(flagName(names[i])) {
			return fmt.Errorf("%s is given twice: as an argument and as --%s", names[i], flagName(names[i]))
		}
		a.SetFrom(strings.ToUpper(names[i]), names[i], word)
	}
	return nil
}

// Peek reads the arguments gathered so far into a T, for a command that needs some of them before the call.
// With an error, T still has those that could be read. Whether a URL may be local is left to the tool.
func Peek[T any](a *Arguments) (*T, error) {
	body, err := a.body()
	if err != nil {
		return new(T), err
	}
	given, err := args.Parse(body)
	if err != nil {
		return new(T), err
	}
	value, check := args.Decode[T](given, args.Options{LocalURLs: true})
	return value, check.Err()
}

func (a *Arguments) body() ([]byte, error) {
	values := maps.Clone(a.set)
	for _, flag := range a.flags {
		if _, replaced := a.set[flag.path()]; replaced {
			continue
		}
		origin := a.session.Origin(flag.name())
		// If the parent object came whole from one flag, errors about its members name that flag.
		if len(flag.given) > 0 || values[flag.parent] == nil || a.session.origins[flagName(flag.parent)] == "" {
			a.session.SpellAs(flag.path(), origin)
		}
		if len(flag.given) == 0 {
			continue
		}
		value, err := flag.value()
		if err == nil {
			err = flag.place(values, value, a.session.Typed(flag.name()))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
	}
	return json.Marshal(values, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
