package api

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

const (
	// MaxMCPResult is the length that an MCP result stays under, so that it fits a model's context.
	MaxMCPResult = 100_000
	// maxLambdaBody leaves room for headers in Lambda's reply of 6 MiB.
	maxLambdaBody = 6_000_000
	// longestEscape is the most bytes that one byte can become inside a JSON string.
	longestEscape = len(`\u003c`)
)

// A step is committed before its reply is written, so odd bytes in a title must never fail the reply.
var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Refusal is the error object of REST, MCP and the command.
type Refusal struct {
	Error *fault.Error `json:"error"`
}

// Limit says by how many bytes some JSON is too long for its transport. Zero or less means that it fits.
type Limit func(text []byte) (excess int)

// FitMCP is the Limit of a tool's result over MCP.
func FitMCP(text []byte) int { return len(text) - (MaxMCPResult - 1) }

// FitREST is the Limit of a body that Lambda will carry inside a JSON string.
func FitREST(text []byte) int {
	if len(text) <= maxLambdaBody/longestEscape {
		return 0
	}
	escaped := len(text) + bytes.Count(text, []byte(`"`)) + bytes.Count(text, []byte(`\`))
	for _, special := range []string{"<", ">", "&", "\u2028", "\u2029"} {
		escaped += bytes.Count(text, []byte(special)) * (longestEscape - len(special))
	}
	if escaped <= maxLambdaBody {
		return 0
	}
	// Scale the excess back to unescaped bytes.
	return int(int64(escaped-maxLambdaBody)*int64(len(text))/int64(escaped)) + 1
}

// Encode replaces buffer's content with value as JSON. A tool.Shrinker is shrunk until it fits limit;
// what cannot shrink further is written whole, since only steps are left. A nil limit means none.
func Encode(buffer *bytes.Buffer, value any, limit Limit) error {
	shrinker, shrinks := value.(tool.Shrinker)
	for {
		buffer.Reset()
		if err := json.MarshalWrite(buffer, value, encoding); err != nil {
			return fault.From(fmt.Errorf("encoding a %T: %w", value, err))
		}
		if !shrinks || limit == nil {
			return nil
		}
		excess := limit(buffer.Bytes())
		if excess <= 0 || !shrinker.Shrink(excess) {
			return nil
		}
	}
}

// Marshal returns value as JSON, whole.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := Encode(&buffer, value, nil)
	return buffer.Bytes(), err
}

// MarshalError returns the error object for err. Anything but a *fault.Error is hidden behind an Internal one.
func MarshalError(err error) []byte {
	text, _ := Marshal(Refusal{fault.From(err)}) // It holds only strings, which always encode.
	return text
}

// Decode reads a tool's result from JSON, as Table.Call returns it.
func Decode(declared tool.Tool, text []byte) (any, error) {
	result := reflect.New(reflect.TypeOf(declared.Result).Elem()).Interface()
	if err := json.Unmarshal(text, result, encoding); err != nil {
		return nil, &fault.Error{Code: fault.Internal, Cause: err,
			Message: fmt.Sprintf("The reply is not a result of %s. The deployment may run another release.", declared.Name)}
	}
	return result, nil
}
