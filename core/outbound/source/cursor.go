package source

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// cursor is the parameter that asks for a list's next page. The zero cursor means that there is none.
type cursor struct {
	name string
	// value is a JSON string or number.
	value string
}

// plain is the value as a URL's query takes it.
func (c cursor) plain() string {
	unquoted, err := jsontext.AppendUnquote(nil, []byte(c.value))
	if err != nil {
		return c.value
	}
	return string(unquoted)
}

// object is one level of a JSON object.
type object map[string]jsontext.Value

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// parseObject gives an empty object for anything else, such as a bare list or CSV.
func parseObject(text []byte) object {
	var parsed object
	if json.Unmarshal(text, &parsed, lenient) != nil || parsed == nil {
		return object{}
	}
	return parsed
}

func (o object) is(name, literal string) bool { return string(o[name]) == literal }

// cursor returns the member as the next request's parameter, unless it is absent, null or empty.
func (o object) cursor(member, parameter string) cursor {
	value := o[member]
	if value.Kind() == '0' || value.Kind() == '"' && !o.is(member, `""`) {
		return cursor{parameter, string(value)}
	}
	return cursor{}
}

// nextInReply finds the cursor in a reply to a GET or a POST.
func nextInReply(page []byte) cursor {
	reply := parseObject(page)
	switch {
	case reply["jsonrpc"] != nil:
		result := parseObject(reply["result"])
		return cmp.Or(result.cursor("nextPageToken", "pageToken"), result.cursor("nextCursor", "cursor"))
	case reply["issues"].Kind() == '[':
		return nextInJira(reply)
	}
	return cmp.Or(reply.cursor("nextPageToken", "pageToken"), nextInGraphQL(reply["data"], 0))
}

// nextInJira reads Jira Cloud's token, or the offsets of Jira Data Center.
func nextInJira(reply object) cursor {
	if reply.is("isLast", "true") {
		return cursor{}
	}
	next := reply.cursor("nextPageToken", "nextPageToken")
	start, err := strconv.Atoi(string(reply["startAt"]))
	var issues []struct{}
	if next.name != "" || err != nil || json.Unmarshal(reply["issues"], &issues, lenient) != nil {
		return next
	}
	total, _ := strconv.Atoi(string(reply["total"])) // With no total, the tracker package judges whether more follow.
	if len(issues) == 0 || start+len(issues) >= total {
		return cursor{}
	}
	return cursor{"startAt", strconv.Itoa(start + len(issues))}
}

// nextInGraphQL finds the pageInfo of a connection. It enters no list, since a row's own connections are not the board's.
func nextInGraphQL(value jsontext.Value, depth int) cursor {
	const maxDepth = 6
	if value.Kind() != '{' || depth == maxDepth {
		return cursor{}
	}
	members := parseObject(value)
	if info := parseObject(members["pageInfo"]); info.is("hasNextPage", "true") {
		return info.cursor("endCursor", "after")
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if next := nextInGraphQL(members[name], depth+1); next.name != "" {
			return next
		}
	}
	return cursor{}
}

// nextInToolResult finds the cursor in the JSON of an MCP tool's result.
func nextInToolResult(text []byte) cursor {
	result := parseObject(text)
	if result.is("hasNextPage", "false") || result.is("hasMore", "false") || result.is("isLast", "true") {
		return cursor{}
	}
	next := cmp.Or(
		result.cursor("nextCursor", "cursor"),
		result.cursor("next_cursor", "cursor"),
		result.cursor("nextPageToken", "nextPageToken"),
		nextInGraphQL(text, 0),
	)
	switch {
	case next.name == "" && (result.is("hasNextPage", "true") || result.is("hasMore", "true")):
		// Linear's. With no such flag, a member of this name may be the cursor that was asked with.
		return result.cursor("cursor", "cursor")
	case next.name == "after" && holdsJiraIssues(parseObject(result["issues"])):
		next.name = "nextPageToken" // Atlassian wraps Jira's token as a connection's cursor.
	}
	return next
}

func holdsJiraIssues(connection object) bool {
	var nodes []object
	return json.Unmarshal(connection["nodes"], &nodes, lenient) == nil && len(nodes) > 0 && nodes[0]["fields"] != nil
}

// namedBy gives the cursor the name under which a tool's schema takes one. A result does not say that name.
func (c cursor) namedBy(parameters map[string]any) cursor {
	for _, name := range []string{c.name, "after", "cursor", "nextPageToken", "pageToken", "page_token"} {
		if parameters[name] != nil {
			return cursor{name, c.value}
		}
	}
	return c
}

// inBody returns a POST's body with the cursor where its protocol takes parameters.
func (c cursor) inBody(body jsontext.Value) jsontext.Value {
	members := parseObject(body)
	switch {
	case members["jsonrpc"] != nil:
		return with(body, "params", c.in(members["params"]))
	case c.name == "after":
		return with(body, "variables", c.in(members["variables"]))
	}
	return c.in(body)
}

func (c cursor) in(parameters jsontext.Value) jsontext.Value {
	return with(parameters, c.name, jsontext.Value(c.value))
}

// with returns a JSON object with one member set.
func with(text jsontext.Value, name string, value jsontext.Value) jsontext.Value {
	members := parseObject(text)
	members[name] = value
	changed, _ := json.Marshal(members, lenient, json.Deterministic(true)) // Every member was parsed as JSON.
	return changed
}
