package tracker

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

const maxYAMLTags = 100

var yamlStart = text.Pattern(`^(-( |$)|["']?[\pL\d_<][^,;|\t:]*:([ \t]|$))`)

// looksLikeYAML reports whether the first line that says anything is an entry of a list or of a mapping.
func looksLikeYAML(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && line[0] != '%' && !hasPrefix(line, "---") {
			line = line[:min(len(line), 256)]
			return yamlStart().Match(line) && firstBox(line) < 0
		}
	}
	return false
}

// yamlToJSON writes each document of the text as a JSON value. Plain values keep their spelling, so the id 1.10 is not 1.1.
func yamlToJSON(text []byte, maxRows int) ([]byte, error) {
	// The library's tree takes 200 bytes a value, and cannot be stopped while it grows.
	maxRows = cmp.Or(maxRows, LocalMaxRows)
	if hasLongerList(text, maxRows) {
		return nil, errTooManyRows(maxRows)
	}
	values, limit := mostYAMLValues(text), max(20*maxRows, 300_000)
	if values > limit {
		return nil, fault.At(fault.TooLarge, argument, "has more than the limit of %d names and values in YAML; pass it as JSON", limit)
	}
	// It compares each %TAG directive with all before it.
	if bytes.Count(text, []byte("%TAG")) > maxYAMLTags {
		return nil, fault.At(fault.TooLarge, argument, "has more than the limit of %d %%TAG directives in YAML", maxYAMLTags)
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(args.MaxDepth))))
	if err != nil {
		return nil, err
	}
	w := jsonWriter{budget: args.MaxBytes + 2*len(text) + 16*values}
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF):
			return w.json, nil
		case err != nil:
			return nil, errYAML(err, text)
		}
		for _, root := range document.Content {
			if root.Tag == "!!null" {
				continue
			}
			if err := w.write(root, 1); err != nil {
				return nil, err
			}
			w.json = append(w.json, '\n')
		}
	}
}

// hasLongerList reports whether the document, or one of its members, has more entries than a limit, each on a line of its own.
func hasLongerList(text []byte, limit int) bool {
	indent, entries := 0, 0
	for line := range bytes.Lines(text) {
		entry := bytes.TrimLeft(line, " ")
		at, isItem := len(line)-len(entry), hasPrefix(entry, "- ")
		switch {
		case hasPrefix(entry, "#"), !isItem && bytes.IndexByte(entry, ':') < 0:
		case at == 0 && !isItem:
			entries = 0
		case entries == 0 || at == indent:
			indent = at
			entries++
		}
		if entries > limit {
			return true
		}
	}
	return false
}

// mostYAMLValues counts the signs of which each name and value needs one. Those inside text count too.
func mostYAMLValues(text []byte) (most int) {
	for i, sign := range text {
		standsAlone := i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~'
		switch {
		case sign == ',', sign == '{', sign == '[', standsAlone && (sign == ':' || sign == '?'):
			most += 2
		case standsAlone && sign == '-':
			most++
		}
	}
	return most
}

func errYAML(err error, text []byte) error {
	mistake, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return invalid("is not valid YAML")
	case strings.Contains(mistake.Message, "max depth"):
		return errTooDeep()
	case isIndentedByTab(text, mistake.Mark.Line):
		return invalid("is not valid YAML: line %d is indented with a tab, where YAML takes only spaces", mistake.Mark.Line)
	case mistake.Mark.Line == 0:
		return invalid("is not valid YAML: %s", task.Cut(mistake.Message, 100))
	}
	return invalid("is not valid YAML: at line %d, column %d: %s", mistake.Mark.Line, mistake.Mark.Column, task.Cut(mistake.Message, 100))
}

func isIndentedByTab(text []byte, number int) bool {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return hasPrefix(bytes.TrimLeft(line, " "), "\t")
		}
	}
	return false
}

// jsonWriter writes YAML's tree with its aliases filled in. The budget bounds the bytes and the steps that this takes.
type jsonWriter struct {
	json          []byte
	steps, budget int
}

func (w *jsonWriter) check(node *yaml.Node, depth int) error {
	w.steps++
	switch {
	case depth > args.MaxDepth && node.Kind != yaml.ScalarNode:
		return errTooDeep()
	case w.steps+len(w.json) > w.budget:
		return fault.At(fault.TooLarge, argument, "has YAML aliases that make it larger than the limit of %d bytes", w.budget)
	}
	return nil
}

func (w *jsonWriter) write(node *yaml.Node, depth int) (err error) {
	node = cmp.Or(node.Alias, node)
	if err := w.check(node, depth); err != nil {
		return err
	}
	switch {
	case node.Kind == yaml.MappingNode:
		w.json = append(w.json, '{')
		err = w.writeMembers(node, depth, nil)
		w.end('}')
	case node.Kind == yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i := 0; i < len(node.Content) && err == nil; i++ {
			err = w.write(node.Content[i], depth+1)
			w.json = append(w.json, ',')
		}
		w.end(']')
	case node.Tag == "!!null":
		w.json = append(w.json, "null"...)
	case node.Tag == "!!bool" && isOneOf(node.Value, "true", "false"):
		w.json = appendFolded(w.json, node.Value)
	case (node.Tag == "!!int" || node.Tag == "!!float") && jsontext.Value(node.Value).Kind() == '0' && jsontext.Value(node.Value).IsValid():
		w.json = append(w.json, node.Value...)
	default:
		w.json, _ = jsontext.AppendQuote(w.json, node.Value) // What is not UTF-8 is replaced.
	}
	return err
}

func (w *jsonWriter) end(bracket byte) {
	w.json = append(bytes.TrimSuffix(w.json, []byte(",")), bracket)
}

// writeMembers writes a mapping's own members, and then those that it merges with "<<" and lacks. Taken is nil until one is merged.
func (w *jsonWriter) writeMembers(mapping *yaml.Node, depth int, taken map[string]bool) error {
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		w.steps += 1 + len(cmp.Or(name.Alias, name).Value)/64
		switch {
		case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name.Tag == "!!merge":
			merged = append(merged, value)
		case !taken[cmp.Or(name.Alias, name).Value]:
			w.json, _ = jsontext.AppendQuote(w.json, cmp.Or(name.Alias, name).Value)
			w.json = append(w.json, ':')
			if err := w.write(value, depth+1); err != nil {
				return err
			}
			w.json = append(w.json, ',')
		}
	}
	for i := 0; i < len(mapping.Content) && (taken != nil || merged != nil); i += 2 {
		put(&taken, cmp.Or(mapping.Content[i].Alias, mapping.Content[i]).Value, true)
	}
	for _, other := range merged {
		other = cmp.Or(other.Alias, other)
		err := w.check(other, depth+1)
		if err == nil && other.Kind == yaml.MappingNode {
			err = w.writeMembers(other, depth+1, taken)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addYAML adds the rows of YAML as those of its JSON.
func (l *listing) addYAML(text []byte, depth int) error {
	json, err := yamlToJSON(text, l.maxRows)
	if block := statusBlock(text); block != nil && fault.Is(err, fault.Invalid) {
		// Agents write notes in BMAD's file that are no YAML, and only agents read it.
		if ofBlock, blockErr := yamlToJSON(block, l.maxRows); blockErr == nil {
			json, err = ofBlock, nil
		}
	}
	if err != nil {
		return err
	}
	before := len(l.entries)
	err = l.addJSON(json, depth+1)
	// A name with nothing after it is a heading or a file that was cut off, and no empty board.
	if err == nil && len(l.entries) == before && !bytes.Contains(json, []byte("[]")) {
		return errNoList()
	}
	return err
}
