// Package text holds what every reader and writer of users' text shares: decoding bytes,
// passing over JSON quickly, and making text safe to show. It is pure: no I/O and no clock.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// BOM is the byte-order mark in UTF-8.
const BOM = "\ufeff"

// UTF8 turns text into valid UTF-8 with no byte-order mark. The mark names the encoding, UTF-8 or UTF-16. With none it is
// UTF-8, and only the bytes that are not are read as Windows-1252, so one stray byte does not garble the rest.
// It does not copy what is UTF-8 already.
func UTF8(data []byte) []byte {
	data = bytes.TrimPrefix(data, []byte(BOM))
	if !utf8.Valid(data) {
		chain := unicode.BOMOverride(runes.If(notUTF8, charmap.Windows1252.NewDecoder(), nil))
		// runes.If splits a character when its output runs out of room, so it gets the most that it can need.
		data, _, _ = transform.Append(chain, make([]byte, 0, 3*len(data)), data) // Bad bytes are replaced, never an error.
	}
	return bytes.TrimLeft(data, BOM)
}

var notUTF8 = runes.Predicate(func(r rune) bool { return r == utf8.RuneError })

// Decode reads a file or a body as UTF8 does, and refuses what that would misread.
// Its errors read on from the input's name: "is a PDF, not text".
func Decode(data []byte) ([]byte, error) {
	decoded := UTF8(data)
	switch kind := binaryKind(data); {
	case kind != "":
		return nil, fmt.Errorf("is %s, not text; save or export it as CSV or JSON", kind)
	case isWide(decoded):
		return nil, errors.New("is UTF-32, or UTF-16 with no byte-order mark; save it as UTF-8")
	case isWide(data) && len(data)%2 != 0:
		return nil, errors.New("is cut off in the middle of a UTF-16 character")
	case bytes.HasSuffix(decoded, []byte("\x1a")):
		return nil, errors.New("ends with a Ctrl-Z character; remove it")
	}
	return decoded, nil
}

// Narrow decodes UTF-16, as Windows' shells write it. Other text only loses
// its byte-order mark, for callers that judge the exact bytes.
func Narrow(data []byte) ([]byte, error) {
	if isWide(data) {
		return Decode(data)
	}
	return bytes.TrimPrefix(data, []byte(BOM)), nil
}

// isWide reports whether text begins as only UTF-16 and UTF-32 do: with their mark, or with a zero in a Latin character.
func isWide(data []byte) bool {
	return startsWith(data, "\xff\xfe") || startsWith(data, "\xfe\xff") || bytes.IndexByte(data[:min(len(data), 2)], 0) >= 0
}

func binaryKind(data []byte) string {
	switch {
	case startsWith(data, "PK\x03\x04"), startsWith(data, "\xd0\xcf\x11\xe0"):
		return "a workbook or a zip archive"
	case startsWith(data, "\x1f\x8b"):
		return "compressed with gzip"
	case startsWith(data, "SQLite format 3\x00"):
		return "a SQLite database"
	case startsWith(data, "%PDF-"):
		return "a PDF"
	}
	return ""
}

func startsWith(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
