package rest

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/text"
	"handoffwatch/core/tracker"
)

// listArgument is the one argument that a body may be by itself.
const listArgument = "tasks"

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// TakesBareList reports whether a tool's body may be a task list alone, with the other arguments in the query.
func TakesBareList(declared *tool.Tool) bool {
	return slices.ContainsFunc(declared.Params(), func(p args.Param) bool { return p.Name == listArgument && p.Required })
}

// readArguments gathers a call's arguments from the body and the query. It ignores Content-Type,
// since curl labels everything a form.
func readArguments(declared *tool.Tool, rawQuery string, body []byte) (*args.Object, error) {
	query, err := readQuery(rawQuery, declared.Params())
	if err != nil {
		return nil, err
	}
	arguments, err := readBodyArguments(declared, body)
	if err != nil {
		return nil, err
	}
	for _, given := range query {
		arguments.Add(given.name, given.value)
	}
	return arguments, nil
}

func readBodyArguments(declared *tool.Tool, body []byte) (*args.Object, error) {
	body, err := text.Narrow(body)
	if err != nil {
		return nil, fault.New(fault.Invalid, "The body %v.", err)
	}
	trimmed := bytes.TrimSpace(body)
	if !TakesBareList(declared) || len(trimmed) == 0 || string(trimmed) == "null" {
		return args.Parse(trimmed)
	}
	if trimmed[0] == '{' {
		arguments, err := args.Parse(trimmed)
		if err != nil && !isJSONLines(trimmed, declared.Params()) {
			return nil, err
		}
		if err == nil && areArguments(arguments, declared.Params()) {
			return arguments, nil
		}
		if err == nil { // A tracker's reply, which need not be checked again.
			return onlyList(trimmed), nil
		}
	}
	// The list's reader takes a code fence too, but would drop the other arguments in it.
	if arguments, ok := fencedArguments(trimmed, declared.Params()); ok {
		return arguments, nil
	}
	list, err := listValue(body)
	if err != nil {
		return nil, err
	}
	return onlyList(list), nil
}

func onlyList(list jsontext.Value) *args.Object {
	arguments := &args.Object{}
	arguments.Add(listArgument, list)
	return arguments
}

// fencedArguments reads a body that is a call's arguments inside a Markdown code fence.
func fencedArguments(body []byte, params []args.Param) (*args.Object, bool) {
	if !bytes.HasPrefix(body, []byte("```")) {
		return nil, false
	}
	inside := bytes.TrimSpace(bytes.TrimPrefix(bytes.Trim(body, "`"), []byte("json")))
	arguments, err := args.Parse(inside)
	return arguments, err == nil && has(arguments, listArgument) && areArguments(arguments, params)
}

// areArguments tells a call's arguments from a tracker's reply or a single row. An object that names an
// argument is never taken for a list, because that argument would then be dropped in silence.
func areArguments(object *args.Object, params []args.Param) bool {
	var namesAnother, namesUnknown, isReply bool
	for _, name := range object.Names() {
		known := paramNamed(params, name).Name
		namesAnother = namesAnother || known != "" && known != listArgument
		namesUnknown = namesUnknown || known == ""
		isReply = isReply || known == "" && tracker.IsReplyMember(name)
	}
	if has(object, listArgument) {
		// A2A, MCP and Backlog.md reply with "tasks" too, and the tracker reader needs their other members.
		return namesAnother || !isReply
	}
	return !has(object, "id") && (namesAnother || !namesUnknown)
}

func has(object *args.Object, folded string) bool {
	return slices.ContainsFunc(object.Names(), func(name string) bool { return args.Fold(name) == folded })
}

// isJSONLines reports whether text, which is not one JSON value, begins with a whole row.
func isJSONLines(text []byte, params []args.Param) bool {
	first, err := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...).ReadValue()
	if err != nil {
		return false
	}
	row, err := args.Parse(first)
	return err == nil && !areArguments(row, params)
}

// listValue is a body as the list argument: itself if it is JSON, else a string that holds it.
func listValue(body []byte) (jsontext.Value, error) {
	if value := jsontext.Value(bytes.TrimSpace(body)); value.IsValid(lenient...) {
		return value, args.CheckLimits(value)
	}
	text, err := tracker.Text(body)
	return quote(text), err
}
