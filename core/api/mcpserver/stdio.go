package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"handoffwatch/core/api"
	"handoffwatch/core/args"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
)

// Stdio says what ServeStdio serves.
type Stdio struct {
	// Tools are declarations; those of Set are served. An empty Set means tool.Watch.
	Tools []tool.Tool
	Set   tool.Set
	// Call runs a tool: on a table as some caller, or on a deployment through its client.
	Call    Call
	Version string
}

// ServeStdio speaks MCP, a message a line, until in ends and every request has been answered, or ctx ends.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, stdio Stdio) error {
	server := newServer(cmp.Or(stdio.Set, tool.Watch), stdio.Tools, stdio.Version, stdio.Call, stdio.caller)
	screened, toSDK := io.Pipe()
	g := &guard{out: out, pending: map[jsonrpc.ID]*replies{}}
	go func() { toSDK.CloseWithError(g.forward(bufio.NewReaderSize(in, 64<<10), toSDK)) }()
	const unlimited = -1 // The guard holds the limit.
	err := server.Run(ctx, &mcp.IOTransport{Reader: screened, Writer: g, MaxLineLength: unlimited})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// caller learns the key's role from usage, which is not metered. If that fails, the caller counts as keyless and sees every tool.
func (s Stdio) caller(ctx context.Context) tool.Caller {
	result, err := s.Call(ctx, "usage", []byte("{}"))
	if err != nil {
		return tool.Caller{}
	}
	var usage accounts.Usage
	text, err := api.Marshal(result)
	if err != nil || json.Unmarshal(text, &usage) != nil || usage.Role == "" {
		return tool.Caller{}
	}
	return tool.Caller{Account: usage.Account, Role: usage.Role, Agent: usage.Agent}
}

// guard stands on both sides of the SDK's transport. That ends the session at the first bad or long line, never answers
// a batch that holds a notification, and drops the replies that are due when its input ends. So it is given only
// single valid messages, and its input is held open until it has answered them.
type guard struct {
	unanswered sync.WaitGroup

	mutex   sync.Mutex // guards out, pending and its replies
	out     io.Writer
	pending map[jsonrpc.ID]*replies
}

// replies gathers the answers to one line, which for a batch go out together.
type replies struct {
	batch   bool
	due     int
	answers [][]byte
}

// forward passes on the valid messages of each line. It returns why the input ended, once all are answered.
func (g *guard) forward(in *bufio.Reader, toSDK io.Writer) (ended error) {
	for ended == nil {
		var line []byte
		line, ended = readLine(in)
		if len(trimmed(line)) == 0 {
			continue
		}
		accepted, err := g.admit(line)
		if err != nil {
			return err
		}
		for _, message := range accepted {
			if _, err := toSDK.Write(append(message, '\n')); err != nil {
				return err
			}
		}
	}
	g.unanswered.Wait()
	return ended
}

// readLine leaves out the middle of a line that is past the limit. Its ends hold the request's id.
func readLine(in *bufio.Reader) (line []byte, err error) {
	const keptEnd = 4 << 10
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var chunk []byte
		chunk, err = in.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(chunk, []byte("\n"))...)
		if len(line) > args.MaxBytes+keptEnd {
			line = slices.Delete(line, args.MaxBytes, len(line)-keptEnd)
		}
	}
	return line, err
}

// admit returns a line's valid messages and marks their replies as pending. It answers the invalid ones itself.
func (g *guard) admit(message []byte) ([]jsontext.Value, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	line := &replies{}
	if refused := screen(message); refused != nil {
		line.refuse(refused)
		return nil, g.flush(line)
	}
	message = trimmed(message)
	var texts []jsontext.Value
	line.batch = message[0] == '[' && json.Unmarshal(message, &texts, lenient) == nil && len(texts) > 0
	if !line.batch {
		texts = []jsontext.Value{message}
	}
	var accepted []jsontext.Value
	for _, text := range texts {
		decoded, err := jsonrpc.DecodeMessage(text)
		if err != nil {
			id, _ := envelope(text)
			line.refuse(protocolError(id, jsonrpc.CodeInvalidRequest, "The message is not JSON-RPC 2.0."))
			continue
		}
		if request, ok := decoded.(*jsonrpc.Request); ok && request.IsCall() {
			if g.pending[request.ID] != nil {
				line.refuse(protocolError(nil, jsonrpc.CodeInvalidRequest, "A request with this id has not been answered yet."))
				continue
			}
			g.pending[request.ID] = line
			line.due++
			g.unanswered.Add(1)
		}
		accepted = append(accepted, text)
	}
	return accepted, g.flush(line)
}

func (r *replies) refuse(refused *refusal) {
	text, _ := api.Marshal(refused) // It holds only strings and JSON that was checked.
	r.answers = append(r.answers, text)
}

// flush writes a line's answers once they are all there.
func (g *guard) flush(line *replies) error {
	if line.due > 0 || len(line.answers) == 0 {
		return nil
	}
	text := bytes.Join(line.answers, []byte(","))
	if line.batch {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	_, err := g.out.Write(append(text, '\n'))
	return err
}

// Write takes one line from the SDK.
func (g *guard) Write(text []byte) (int, error) {
	message, err := jsonrpc.DecodeMessage(text)
	if err != nil {
		return 0, fmt.Errorf("reading the MCP server's own message: %w", err)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	line := &replies{}
	if response, ok := message.(*jsonrpc.Response); ok && g.pending[response.ID] != nil {
		line = g.pending[response.ID]
		line.due--
		delete(g.pending, response.ID)
		defer g.unanswered.Done()
	}
	line.answers = append(line.answers, bytes.Clone(bytes.TrimSpace(text)))
	return len(text), g.flush(line)
}

// Close leaves the output open: it is the caller's.
func (g *guard) Close() error { return nil }
