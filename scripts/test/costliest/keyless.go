package costliest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/app"
)

// KeylessWay is a request that no account pays for.
type KeylessWay struct {
	Way
	Route rest.Route
	// Counted says that it wrote to the store, as each does that has a daily limit for its address.
	Counted bool
	// Received and Sent are the sizes of its body and its reply.
	Received, Sent int
	// Took is its time on this machine, apart from its Requests to the store.
	Took     time.Duration
	Requests float64
}

// MeasureKeyless sends every route of a public deployment, with no key, a small request and some of about size bytes.
func MeasureKeyless(ctx context.Context, config Config, size int) ([]KeylessWay, error) {
	r := newRig(config)
	process := r.process()
	handler := process.Handler()
	r.take()
	var ways []KeylessWay
	for _, route := range process.Routes() {
		path := wildcard.ReplaceAllString(strings.TrimSuffix(route.Path, "{$}"), "")
		if path == "/assets/" {
			path += r.largestAsset()
		}
		for name, body := range r.keylessBodies(route, size) {
			request := httptest.NewRequestWithContext(ctx, route.Method, site+path, bytes.NewReader(body))
			way := r.sendKeyless(handler, request)
			way.Name, way.Route = name, route
			ways = append(ways, way)
		}
	}
	return ways, r.err
}

func (r *rig) sendKeyless(handler http.Handler, request *http.Request) KeylessWay {
	reply, began := httptest.NewRecorder(), time.Now()
	handler.ServeHTTP(reply, request)
	took := time.Since(began)
	seen := r.take().traffic
	received, sent := int(request.ContentLength), reply.Body.Len()
	return KeylessWay{
		Way:     Way{Status: reply.Code, Carried: ofWire(received, sent) + seen.ReadUnits*ReadUnit + seen.WriteUnits*WriteUnit},
		Counted: seen.WriteUnits > 0, Received: received, Sent: sent, Took: max(took-seen.Waited, 0), Requests: seen.Requests,
	}
}

func (r *rig) largestAsset() (name string) {
	files, err := os.ReadDir(filepath.Join(r.Samples, "../../core/api/page/assets"))
	r.fail(err)
	var largest int64
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.Size() > largest {
			name, largest = file.Name(), info.Size()
		}
	}
	return name
}

// keylessBodies have long text in each place from which a reply might quote it.
func (r *rig) keylessBodies(route rest.Route, size int) map[string][]byte {
	long := strings.Repeat("<", size)
	bodies := map[string]any{"nothing": object{}, "a long name": object{long: 1}, "many names": manyNames(size)}
	for _, declared := range app.Declarations() {
		if route.Path == rest.ToolPath(declared.Name) && !declared.NeedsKey {
			sample := r.sample(declared.Name)
			bodies["its sample"] = sample
			for _, param := range declared.Params() {
				for n, value := range append(r.larger(&param), long) {
					trial := maps.Clone(sample)
					trial[param.Name] = value
					bodies[fmt.Sprint("a large ", param.Name, " ", n)] = trial
				}
			}
		}
		if route.Path == rest.MCPPaths[declared.Set] {
			maps.Copy(bodies, keylessMessages(long))
			call := message(1, "tools/call", object{"name": declared.Name, "arguments": r.sample(declared.Name)})
			bodies["a batch of "+declared.Name] = fullBatch(call)
		}
	}
	encoded := map[string][]byte{}
	for name, body := range bodies {
		encoded[name] = r.encode(body)
	}
	return encoded
}

func manyNames(size int) object {
	names := object{}
	// JSON takes six bytes for each of these.
	const length, escaped = 190, 6
	for n := range size / (length * escaped) {
		names[fmt.Sprint(n, strings.Repeat("\x01", length))] = 1
	}
	return names
}

func message(id any, method string, params any) object {
	return object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
}

// fullBatch is a listing, and nine copies of a message.
func fullBatch(one object) []object {
	batch := []object{message("list", "tools/list", object{})}
	for id := range 9 {
		batch = append(batch, maps.Clone(one))
		batch[id+1]["id"] = id
	}
	return batch
}

func keylessMessages(long string) map[string]any {
	const meta = "io.modelcontextprotocol/"
	version := object{meta + "protocolVersion": long, meta + "clientCapabilities": object{}}
	ninth := long[:len(long)/9]
	return map[string]any{
		"a listing":             message(1, "tools/list", object{}),
		"a long id":             message(long, "ping", object{}),
		"long ids":              []object{message(ninth, "ping", object{}), message(ninth+"2", "ping", object{})},
		"many names in a call":  message(1, "tools/call", object{"name": "usage", "arguments": manyNames(len(long))}),
		"a long method":         message(1, long, object{}),
		"a long tool":           message(1, "tools/call", object{"name": long}),
		"a long cursor":         message(1, "tools/list", object{"cursor": long}),
		"params of no use":      message(1, "tools/call", []string{long}),
		"a batch of greetings":  fullBatch(message(0, "initialize", object{"protocolVersion": ninth})),
		"a batch of no use":     fullBatch(message(0, "tools/call", object{"name": 1, "arguments": ninth})),
		"a batch of many names": fullBatch(message(0, "tools/call", object{"name": "usage", "arguments": manyNames(len(ninth))})),
		"a long version":        message(1, "ping", object{"_meta": version}),
	}
}
