// Package spec describes where a sweep reads its board. It is apart from package
// source so that code which only stores a schedule does not link the MCP client.
package spec

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/outbound"
)

const maxObjectBytes = 16 << 10

// Source is a URL to GET, a URL to POST a Body to, or an MCP tool to call. The zero Source is none.
type Source struct {
	URL       string           `json:"url,omitempty" arg:"bare"`
	Body      jsontext.Value   `json:"body,omitempty" arg:"object" doc:"JSON to POST to url, such as a GraphQL query."`
	MCPURL    string           `json:"mcp_url,omitempty"`
	Tool      string           `json:"tool,omitempty" arg:"max=128"`
	Arguments jsontext.Value   `json:"arguments,omitempty" arg:"object"`
	Headers   outbound.Headers `json:"headers,omitempty" arg:"entries=20,max=8192"`
}

// IsZero reports whether there is no source.
func (s Source) IsZero() bool { return s.URL == "" && s.MCPURL == "" }

// IsGET reports whether the source is read with GET, and so can have ETags.
func (s Source) IsGET() bool { return s.URL != "" && s.Body == nil }

// Size is about how many bytes each request to the source takes.
func (s Source) Size() int {
	size := len(s.URL) + len(s.MCPURL) + len(s.Arguments) + len(s.Body)
	for name, value := range s.Headers {
		size += len(name) + len(value)
	}
	return size
}

// Check notes the mistakes of a source that is an argument.
func (s *Source) Check(c *args.Checker) {
	outbound.CheckArgument(c, &s.URL)
	outbound.CheckArgument(c, &s.MCPURL)
	checkObject(c, &s.Arguments)
	checkObject(c, &s.Body)
	// No arguments are the same as none, but an empty body still makes the request a POST.
	if string(s.Arguments) == "{}" {
		s.Arguments = nil
	}
	isMCP := c.Given(&s.MCPURL)
	switch {
	case len(c.Unknown) > 0:
		// Ignoring a field here, such as a method or a filter, would read some other list.
		c.Fail("takes only url, body, mcp_url, tool, arguments and headers")
	case c.Given(&s.URL) == isMCP:
		c.Fail("must have either url, or mcp_url and tool")
	case isMCP && s.Body != nil:
		c.Field(&s.Body).Fail("is for a url: an MCP tool takes arguments")
	case isMCP && s.Tool == "":
		c.Field(&s.Tool).Fail("is required")
	case !isMCP && (s.Tool != "" || s.Arguments != nil):
		c.Field(&s.URL).Fail("is read with GET, or POST with a body, and takes no tool or arguments: for an MCP server use mcp_url")
	}
}

// checkObject compacts a JSON object that is passed on as it is.
func checkObject(c *args.Checker, object *jsontext.Value) {
	value := object.Clone()
	*object = nil
	switch {
	case len(value) == 0:
	case value.Kind() != '{' || args.CheckLimits(value) != nil || !value.IsValid() || value.Compact() != nil:
		c.Field(object).Fail("must be a JSON object that names each member once")
	case len(value) > maxObjectBytes:
		c.Field(object).Fail("must be at most %d KiB", maxObjectBytes>>10)
	default:
		*object = value
	}
}

// Masked returns a copy that may be shown: it keeps the names of the tool, the headers, and the members of the arguments and the body.
func (s Source) Masked() Source {
	return Source{
		URL: outbound.Mask(s.URL), MCPURL: outbound.Mask(s.MCPURL), Tool: s.Tool,
		Arguments: maskMembers(s.Arguments), Body: maskMembers(s.Body), Headers: outbound.MaskValues(s.Headers),
	}
}

func maskMembers(object jsontext.Value) jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	masked, _ := json.Marshal(outbound.MaskValues(members), json.Deterministic(true)) // These names were valid JSON just now.
	return masked
}
