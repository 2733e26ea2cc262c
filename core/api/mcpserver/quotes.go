package mcpserver

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"handoffwatch/core/task"
)

// Nobody pays for the reply to a request with no key.
const (
	// maxQuoted is the most of a request's own text that a protocol error repeats.
	maxQuoted = 1000
	// maxKeylessBatch is the longest reply to a batch with no key.
	maxKeylessBatch = 100_000
)

// bounded is what goes out for a reply of the SDK.
func bounded(reply []byte, keyless bool) []byte {
	reply = shortenErrors(reply)
	if !keyless || len(reply) <= maxKeylessBatch || reply[0] != '[' {
		return reply
	}
	// A call with no key stores nothing, so nothing is lost with its result.
	tooLong := &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(
		"The reply to a batch with no key may have at most %d bytes. Send these messages one by one, or with a key.", maxKeylessBatch)}
	return rewrite(reply, func(one *response) { one.Result, one.Error = nil, tooLong })
}

// response is one of the SDK's, which has a result or an error.
type response struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

// shortenErrors cuts the protocol errors in a reply of the SDK, which quote all the params that it could not use.
func shortenErrors(reply []byte) []byte {
	// A tool's own error has a word for its code.
	hasError := bytes.Contains(reply, []byte(`"error":{"code":-`)) || bytes.Contains(reply, []byte(`"error":{"code":0`))
	if len(reply) <= maxQuoted || !hasError {
		return reply
	}
	return rewrite(reply, func(one *response) {
		if one.Error == nil {
			return
		}
		one.Error.Message = task.Cut(one.Error.Message, maxQuoted)
		if len(one.Error.Data) > maxQuoted {
			one.Error.Data = nil
		}
	})
}

// rewrite changes a response, or each of a batch.
func rewrite(reply []byte, change func(*response)) []byte {
	responses := make([]response, 1)
	var whole any = &responses[0]
	if reply[0] == '[' {
		whole = &responses
	}
	if json.Unmarshal(reply, whole, lenient) != nil {
		return reply
	}
	for i := range responses {
		change(&responses[i])
	}
	changed, _ := json.Marshal(whole, lenient) // It has just been read.
	return changed
}
