package harness

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
)

type object = map[string]any

// turn is what the model answers: a tool call, an HTTP error, or by default a word that ends the turn.
type turn struct {
	tool   string
	input  object
	status int
	// headers and body go with the status, and words end the turn in place of the usual one.
	headers map[string]string
	body    string
	words   string
	// beside are further tool calls in the same answer, for Claude Code.
	beside []turn
}

// exchange is one request to the model, which waits until the test answers it.
type exchange struct {
	request string
	answer  chan turn
}

// standIn plays the model's API. It is also the harness's proxy, and refuses whatever is meant for another host.
func standIn(t *testing.T, exchanges chan<- exchange) string {
	var count atomic.Int64
	// A request stays open until the harnesses have been ended. Cut off sooner, it would set off hooks that outlive the test's folders.
	closing := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var stream func(id string, answer turn) []object
		switch {
		case r.URL.Host != "" || r.Method != http.MethodPost:
		case r.URL.Path == "/v1/messages":
			stream = anthropicStream
		case r.URL.Path == "/v1/responses":
			stream = openAIStream
		case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
			stream = geminiStream
		}
		if stream == nil {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		asked := exchange{string(body), make(chan turn, 1)}
		select {
		case exchanges <- asked:
		case <-closing:
			return
		}
		select {
		case answer := <-asked.answer:
			for name, value := range answer.headers {
				w.Header().Set(name, value)
			}
			answer.words = cmp.Or(answer.words, "Done.")
			respond(w, answer, stream(fmt.Sprint(count.Add(1)), answer))
		case <-closing:
		}
	}))
	t.Cleanup(func() {
		close(closing)
		server.Close()
	})
	return server.URL
}

func respond(w http.ResponseWriter, answer turn, events []object) {
	if answer.status != 0 {
		w.Header().Set("X-Should-Retry", "false")
		http.Error(w, cmp.Or(answer.body, `{"type": "error", "error": {"message": "refused by the test"}}`), answer.status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if event["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // Maps of strings and numbers always encode.
	return string(encoded)
}

func anthropicStream(id string, answer turn) []object {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "stand-in", "content": []any{}, "usage": usage}
	events, stop := []object{{"type": "message_start", "message": message}}, "end_turn"
	for i, part := range append([]turn{answer}, answer.beside...) {
		block, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": part.words}
		if part.tool != "" {
			block = object{"type": "tool_use", "id": "toolu_" + id + strings.Repeat("b", i), "name": part.tool, "input": object{}}
			delta = object{"type": "input_json_delta", "partial_json": encode(part.input)}
			stop = "tool_use"
		}
		events = append(events,
			object{"type": "content_block_start", "index": i, "content_block": block},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func openAIStream(id string, answer turn) []object {
	content := []object{{"type": "output_text", "text": answer.words}}
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": content}
	if answer.tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + id, "name": answer.tool, "arguments": encode(answer.input)}
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + id}},
	}
}

func geminiStream(_ string, answer turn) []object {
	part := object{"text": answer.words}
	if answer.tool != "" {
		part = object{"functionCall": object{"name": answer.tool, "args": answer.input}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
