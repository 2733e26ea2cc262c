package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object is JSON from a harness. A member that is missing, or of another type than was seen, reads as zero,
// so that a new release of the harness costs one detail and not the whole event.
type object map[string]jsontext.Value

// lenient lets pass a tool's output that was cut in the middle of a character.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func decode[Value any](data []byte) (value Value) {
	if json.Unmarshal(data, &value, lenient) != nil {
		return *new(Value)
	}
	return value
}

func parse(data []byte) object { return decode[object](data) }

func (o object) text(name string) string   { return decode[string](o[name]) }
func (o object) flag(name string) bool     { return decode[bool](o[name]) }
func (o object) number(name string) int64  { return int64(decode[float64](o[name])) }
func (o object) object(name string) object { return parse(o[name]) }

func (o object) list(name string) (items []object) {
	for _, item := range decode[[]jsontext.Value](o[name]) {
		items = append(items, parse(item))
	}
	return items
}

// id reads text that a model may have sent as a number.
func (o object) id(name string) string {
	if o[name].Kind() == '0' {
		return strconv.FormatInt(o.number(name), 10)
	}
	return o.text(name)
}

// How far back a transcript is searched, in bytes. One can have hundreds of megabytes.
const (
	nearEnd   = 256 << 10
	wholeTurn = 32 << 20
)

// lastLine returns a transcript's last line that holds one of the marks, or nil.
func lastLine(transcript string, limit int64, marks ...string) object {
	file, size := openTranscript(transcript)
	if file == nil {
		return nil
	}
	defer func() { _ = file.Close() }() // It was only read.
	tail := make([]byte, min(size, limit))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil
	}
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		if slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) {
			return parse(line)
		}
	}
	return nil
}

// firstLine returns a transcript's first line, or nil.
func firstLine(transcript string) object {
	file, _ := openTranscript(transcript)
	if file == nil {
		return nil
	}
	defer func() { _ = file.Close() }()                                       // It was only read.
	line, _ := bufio.NewReader(io.LimitReader(file, nearEnd)).ReadBytes('\n') // Part of a line is no JSON.
	return parse(line)
}

// openTranscript returns nil for what cannot be read, and for a pipe, which would keep the hook waiting.
func openTranscript(path string) (*os.File, int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, _ := os.Open(path)
	return file, info.Size()
}

// commandOf says what a tool was asked to do, in the way that a person would know it.
func commandOf(tool string, input object) string {
	if command := input.text("command"); command != "" {
		return command
	}
	if target := cmp.Or(input.text("file_path"), input.text("url")); target != "" {
		return tool + " " + target
	}
	return tool
}
