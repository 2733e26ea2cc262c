package tracker

import "bytes"

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}

// cutFence splits text at its first Markdown code fence. The rest starts on the line after it.
func cutFence(text []byte) (before, rest []byte, found bool) {
	offset := 0
	for line := range bytes.Lines(text) {
		if trimmed := bytes.TrimSpace(line); hasPrefix(trimmed, "```") || hasPrefix(trimmed, "~~~") {
			return text[:offset], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return text, nil, false
}

// unfence returns what is inside a code fence, which may have a sentence before and after it.
func unfence(text []byte) (inside []byte, found bool, err error) {
	before, rest, found := cutFence(text)
	if !found {
		return nil, false, nil
	}
	if _, isCSV := findHeader(string(before)); isCSV {
		return nil, false, nil // The fence is in a cell.
	}
	if len(rest) == 0 && len(before) == 0 && bytes.Count(text, []byte("```")) == 2 {
		return bytes.TrimPrefix(bytes.Trim(text, "` \t\r\n"), []byte("json")), true, nil // All on one line.
	}
	inside, after, closed := cutFence(rest)
	if !closed {
		inside, closed = bytes.CutSuffix(bytes.TrimSpace(rest), []byte("```"))
		if !closed {
			return nil, true, invalid("is cut off: its code fence is never closed")
		}
	}
	if _, _, another := cutFence(after); another {
		return nil, true, invalid("has more than one code fence; pass only the one with the tasks")
	}
	return inside, true, nil
}

// unwrapDocument returns a Markdown document that an agent has saved inside a fence marked "markdown". The document's own
// fences are seldom shorter than that, so they are paired here, where CommonMark would end it at the first of them.
func unwrapDocument(text []byte) (document []byte, wrapped bool) {
	text = bytes.TrimSpace(text)
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	language := bytes.TrimLeft(first, "`")
	fence := string(first[:len(first)-len(language)])
	if len(fence) < len("```") || !isOneOf(string(language), "markdown", "md") {
		return nil, false
	}
	end := bytes.LastIndexByte(rest, '\n') + 1
	inCode := false
	for line := range bytes.Lines(rest[:end]) {
		if line = bytes.TrimSpace(line); hasPrefix(line, fence) {
			if namesLanguage := len(bytes.Trim(line, "`")) > 0; inCode && namesLanguage {
				return nil, false // The first fence has ended, so it held an example.
			}
			inCode = !inCode
		}
	}
	return rest[:end], !inCode && string(bytes.TrimSpace(rest[end:])) == fence
}
