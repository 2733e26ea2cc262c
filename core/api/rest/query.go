package rest

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

// maxQueryArguments is far more than any tool takes.
const maxQueryArguments = 1000

// argument is one argument from a query.
type argument struct {
	name  string
	value jsontext.Value
}

// readQuery gives each argument of a query the JSON type that its tool declares. It does not
// use url.ParseQuery, which cannot tell "?dry_run" from "?dry_run=".
func readQuery(raw string, params []args.Param) ([]argument, error) {
	if raw == "" {
		return nil, nil
	}
	if strings.Count(raw, "&") >= maxQueryArguments {
		return nil, fault.New(fault.TooLarge, "The query has more than the limit of %d arguments.", maxQueryArguments)
	}
	var query []argument
	lists := map[string]int{}
	for pair := range strings.SplitSeq(raw, "&") {
		name, text, assigned := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		text, textErr := url.QueryUnescape(text)
		if nameErr != nil || textErr != nil {
			return nil, fault.New(fault.Invalid, "The query has a bad %% escape. Write %% itself as %%25.")
		}
		param := paramNamed(params, name)
		switch {
		case name == "":
		case param.Kind == args.Boolean && !assigned:
			query = append(query, argument{name, jsontext.Value("true")})
		case repeats(param, text):
			index, begun := lists[param.Name]
			if !begun {
				index = len(query)
				lists[param.Name] = index
				query = append(query, argument{name, jsontext.Value("[")})
			}
			query[index].value = append(append(query[index].value, quote(text)...), ',')
		default:
			query = append(query, argument{name, typed(param, text)})
		}
	}
	for _, index := range lists {
		list := query[index].value
		list[len(list)-1] = ']'
	}
	return query, nil
}

// paramNamed returns the description of an argument. One that has none is text, with no Name.
func paramNamed(params []args.Param, name string) args.Param {
	folded := args.Fold(name)
	if index := slices.IndexFunc(params, func(p args.Param) bool { return args.Fold(p.Name) == folded }); index >= 0 {
		return params[index]
	}
	return args.Param{Kind: args.String}
}

// repeats reports whether text is one entry of a list of strings, as in "?options=a&options=b".
func repeats(param args.Param, text string) bool {
	return param.Kind == args.List && param.Each != nil && param.Each.Kind == args.String && text != "" && text[0] != '['
}

// typed leaves as text whatever is not JSON, so that the tool's own reader names the mistake.
func typed(param args.Param, text string) jsontext.Value {
	value := jsontext.Value(strings.TrimSpace(text))
	if param.Kind != args.String && args.CheckLimits(value) == nil && value.IsValid() {
		return value
	}
	return quote(text)
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // Its only error is bad UTF-8, which it replaces.
	return quoted
}
