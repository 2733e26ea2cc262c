package harness

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"handoffwatch/core/text"
)

// Edit returns a settings file with exactly the hooks of install, in place of any earlier install's.
// All else keeps its order, spacing and comments. If there is nothing to change, it returns data itself.
func (h *Harness) Edit(data []byte, install Install) ([]byte, error) {
	source, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(source)) == 0 {
		source = []byte("{}\n")
	}
	root, err := hujson.Parse(bytes.Clone(source))
	if err != nil {
		return nil, fmt.Errorf("is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	settings, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("must hold a JSON object")
	}
	events, wanted := h.handlers(install)
	if len(events) > 0 && !h.comments && !root.IsStandard() {
		return nil, fmt.Errorf("has a comment or a trailing comma, and %s needs plain JSON", h.Title)
	}
	if maps.EqualFunc(h.removeOurs(&root), wanted, slices.Equal) {
		return data, nil
	}
	style := styleOf(source)
	for _, event := range events {
		if err := style.addGroup(settings, event, wanted[event]); err != nil {
			return nil, err
		}
	}
	return root.Pack(), nil
}

// member returns an object's member, or nil. Of two with one name it takes the last, as JavaScript does.
func member(value hujson.ValueTrimmed, name string) hujson.ValueTrimmed {
	object, ok := value.(*hujson.Object)
	if !ok {
		return nil
	}
	for _, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return m.Value.Value
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal) // A name is always a string.
	return name.String()
}

// prune removes the elements of an array for which drop is true, and reports whether that emptied it.
func prune(value hujson.ValueTrimmed, drop func(hujson.Value) bool) bool {
	array, ok := value.(*hujson.Array)
	if !ok || len(array.Elements) == 0 {
		return false
	}
	array.Elements = slices.DeleteFunc(array.Elements, drop)
	return len(array.Elements) == 0
}

// removeOurs takes our hooks out of a settings file, and returns them by event.
func (h *Harness) removeOurs(root *hujson.Value) map[string][]handler {
	settings, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	copied, _ := root.Clone().Value.(*hujson.Object) // As settings is.
	return remove(settings, h.ours(remove(copied, func(handler) bool { return true })))
}

// remove takes out the chosen hooks, with each group, event and "hooks" object that this empties. It returns them by event.
func remove(settings *hujson.Object, chosen func(handler) bool) map[string][]handler {
	removed := map[string][]handler{}
	hooks, ok := member(settings, "hooks").(*hujson.Object)
	if !ok || len(hooks.Members) == 0 {
		return removed
	}
	hooks.Members = slices.DeleteFunc(hooks.Members, func(event hujson.ObjectMember) bool {
		return prune(event.Value.Value, func(group hujson.Value) bool {
			return prune(member(group.Value, "hooks"), func(value hujson.Value) bool {
				plain := value.Clone()
				plain.Standardize()
				var hook handler
				if json.Unmarshal(plain.Pack(), &hook) != nil || !chosen(hook) {
					return false
				}
				removed[nameOf(event)] = append(removed[nameOf(event)], hook)
				return true
			})
		})
	})
	if len(hooks.Members) == 0 {
		settings.Members = slices.DeleteFunc(settings.Members, func(m hujson.ObjectMember) bool { return m.Value.Value == hooks })
	}
	if len(settings.Members) == 0 && len(bytes.TrimSpace(settings.AfterExtra)) == 0 {
		settings.AfterExtra = nil
	}
	return removed
}

// style is a file's line ending and indent, which additions follow.
type style struct{ newline, indent string }

func styleOf(source []byte) style {
	s := style{newline: "\n", indent: "  "}
	if bytes.Contains(source, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	for line := range strings.Lines(string(source)) {
		rest := strings.TrimLeft(line, " \t")
		if rest != line && strings.HasPrefix(rest, `"`) {
			s.indent = line[:len(line)-len(rest)]
			break
		}
	}
	return s
}

func (s style) lineAt(depth int) hujson.Extra {
	return hujson.Extra(s.newline + strings.Repeat(s.indent, depth))
}

// ensure returns a member of an object at this depth. One that is missing is added, with the value empty.
func (s style) ensure(object *hujson.Object, depth int, name string, empty hujson.ValueTrimmed) hujson.ValueTrimmed {
	if found := member(object, name); found != nil {
		return found
	}
	if len(object.Members) == 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = s.lineAt(depth)
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: s.lineAt(depth + 1), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
	})
	return empty
}

// addGroup appends a group of handlers to hooks.<event>.
func (s style) addGroup(settings *hujson.Object, event string, handlers []handler) error {
	hooks, ok := s.ensure(settings, 0, "hooks", &hujson.Object{}).(*hujson.Object)
	if !ok {
		return errors.New(`has a "hooks" that is not an object`)
	}
	groups, ok := s.ensure(hooks, 1, event, &hujson.Array{}).(*hujson.Array)
	if !ok {
		return fmt.Errorf(`has a "hooks.%s" that is not a list`, event)
	}
	encoded, err := json.Marshal(map[string]any{"hooks": handlers}, jsontext.WithIndent(s.indent))
	if err != nil {
		return err
	}
	group, err := hujson.Parse(bytes.ReplaceAll(append([]byte("\n"), encoded...), []byte("\n"), s.lineAt(3)))
	if err != nil {
		return err
	}
	if len(groups.Elements) == 0 && len(groups.AfterExtra) == 0 {
		groups.AfterExtra = s.lineAt(2)
	}
	groups.Elements = append(groups.Elements, group)
	return nil
}
