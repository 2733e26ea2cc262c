package mcpserver

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"handoffwatch/core/api"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

const (
	// maxDepth allows for a batch, a message and its params around the arguments, whose own depth the table checks.
	maxDepth = args.MaxDepth + 3
	// maxBatch bounds the calls that one request makes.
	maxBatch = 10
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func trimmed(message []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(message, []byte(text.BOM)))
}

// screen returns the answer to a message or a batch that must not reach the SDK, or nil.
func screen(message []byte) *refusal {
	if len(message) > args.MaxBytes {
		return pastLimit(message, args.TooLarge())
	}
	whole := trimmed(message)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(whole), lenient)
	for {
		began := decoder.InputOffset()
		_, err := decoder.ReadToken()
		depth := decoder.StackDepth()
		outermost, members := decoder.StackIndex(min(depth, 1))
		switch {
		case err != nil, depth == 0 && decoder.InputOffset() < int64(len(whole)):
			return protocolError(nil, jsonrpc.CodeParseError, "The message is not valid JSON.")
		case depth == 0 && listings(whole) > 1:
			return pastLimit(message, fault.New(fault.TooLarge, "A batch may have at most 1 listing, such as tools/list."))
		case depth == 0:
			return nil
		case depth > maxDepth:
			return pastLimit(message, fault.New(fault.Invalid, "The input nests deeper than the limit of %d levels.", args.MaxDepth))
		case isOwnMember(decoder) && len(bytes.TrimSpace(whole[began:decoder.InputOffset()])) > maxQuoted:
			return pastLimit(message, fault.New(fault.TooLarge, "A message's id and method may have at most %d bytes.", maxQuoted))
		case outermost == '[' && members > maxBatch:
			return pastLimit(message, fault.New(fault.TooLarge, "A batch may have at most %d messages.", maxBatch))
		}
	}
}

// isOwnMember reports whether the decoder has just read a member of a message itself, such as its id.
func isOwnMember(decoder *jsontext.Decoder) bool {
	outermost, _ := decoder.StackIndex(1)
	return decoder.StackDepth() == 1 || outermost == '[' && decoder.StackDepth() == 2
}

// listings counts the messages of a batch that ask for a list. Each has a long answer, which needs no key.
func listings(message []byte) (count int) {
	var batch []jsontext.Value
	if message[0] != '[' || json.Unmarshal(message, &batch, lenient) != nil {
		return 0
	}
	for _, one := range batch {
		if _, method := envelope(one); strings.HasSuffix(method, "/list") {
			count++
		}
	}
	return count
}

// envelope returns a request's id and method, as far as they can be read. A nil id means none.
func envelope(message []byte) (id jsontext.Value, method string) {
	var members struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	message = trimmed(message)
	read := json.Unmarshal(message, &members, lenient) == nil || json.Unmarshal(withoutParams(message), &members, lenient) == nil
	if !read || len(members.ID) > maxQuoted || members.ID.Kind() != '"' && members.ID.Kind() != '0' {
		return nil, ""
	}
	return members.ID, members.Method
}

// withoutParams puts 0 in the place of a request's one nested member. So a request whose params
// cannot be parsed can still be answered under its id, which many clients write last.
func withoutParams(message []byte) []byte {
	inside := bytes.TrimSuffix(bytes.TrimPrefix(message, []byte("{")), []byte("}"))
	start, end := bytes.IndexAny(inside, "{["), bytes.LastIndexAny(inside, "}]")
	if start < 0 || end < start {
		return nil
	}
	return slices.Concat([]byte("{"), inside[:start], []byte("0"), inside[end+1:], []byte("}"))
}

// pastLimit answers a tool call as the tool would have, so that the model reads what to change.
func pastLimit(message []byte, cause *fault.Error) *refusal {
	id, method := envelope(message)
	answer := protocolError(id, jsonrpc.CodeInvalidRequest, cause.Message)
	answer.cause = cause
	if method == "tools/call" {
		text := api.MarshalError(cause)
		answer.Error, answer.Result = nil, map[string]any{
			"content":           []map[string]string{{"type": "text", "text": string(text)}},
			"structuredContent": jsontext.Value(text),
			"isError":           true,
			"resultType":        "complete",
		}
	}
	return answer
}

// refusal is a JSON-RPC response that is ours and not the SDK's.
type refusal struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  any            `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
	cause   *fault.Error
}

func protocolError(id jsontext.Value, code int64, message string) *refusal {
	message = task.Cut(message, maxQuoted)
	cause := fault.New(fault.Invalid, "%s", message)
	return &refusal{Version: "2.0", ID: id, Error: &jsonrpc.Error{Code: code, Message: message}, cause: cause}
}
