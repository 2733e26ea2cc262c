package args

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxExact is the largest integer that shares its canonical form with no other.
	maxExact   = 1<<53 - 1
	notUnicode = "holds bytes that are not UTF-8, or half of a surrogate pair"
)

// scan returns the members as they were written, before any byte was mended.
// It notes the JSON that parsers disagree on, at any depth: repeated keys, invalid UTF-8 and inexact integers.
func (o *Object) scan(root Place) (members []member) {
	keep := func(name string, value jsontext.Value) { members = append(members, member{name, value}) }
	written := bytes.TrimSpace(bytes.TrimPrefix(o.written, []byte("\ufeff")))
	if o.parsed > 0 && walk(written, keep) != nil {
		root.Fail("must be JSON in UTF-8")
	}
	members = append(members, o.members[o.parsed:]...)
	seen := map[string]bool{}
	for _, given := range members {
		if seen[given.name] {
			root.Key(given.name).Fail("is given twice")
		}
		seen[given.name] = true
		// The decoder is lenient so that the walk can go on, and name each mistake's place.
		scanValue(root.Key(given.name), newDecoder(given.value))
	}
	return members
}

// scanValue reads the next value. Its syntax has been checked, so the decoder has no errors to give.
func scanValue(at Place, decoder *jsontext.Decoder) {
	if kind := decoder.PeekKind(); kind == '{' || kind == '[' {
		scanContainer(at, decoder, kind == '{')
		return
	}
	value, _ := decoder.ReadValue()
	switch {
	case value.Kind() == '"' && !value.IsValid():
		at.Fail(notUnicode)
	case value.Kind() == '0' && !exact(string(value)):
		at.Fail("is an integer beyond 2^53-1, which would share its digest with another; send it as a string")
	}
}

func scanContainer(at Place, decoder *jsontext.Decoder, named bool) {
	_, _ = decoder.ReadToken()
	seen := map[string]bool{}
	for index := 0; !strings.ContainsRune("}]\x00", rune(decoder.PeekKind())); index++ {
		inner := at.Index(index)
		if named {
			quoted, _ := decoder.ReadValue()
			name, invalid := jsontext.AppendUnquote(nil, quoted)
			inner = at.Key(string(name))
			if invalid != nil {
				inner.Fail("has a name that " + notUnicode)
			} else if seen[string(name)] {
				inner.Fail("is given twice")
			}
			seen[string(name)] = true
		}
		scanValue(inner, decoder)
	}
	_, _ = decoder.ReadToken()
}

// exact reports whether a number is safe to digest. Past maxExact only a float such as 6.02e23 is:
// one that RFC 8785 also writes with an exponent, and with the very same digits.
func exact(literal string) bool {
	number, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		return false
	}
	if math.Abs(number) <= maxExact {
		return true
	}
	return math.Abs(number) >= 1e21 && strings.ContainsAny(literal, "eE") &&
		significant(literal) == significant(strconv.FormatFloat(number, 'e', -1, 64))
}

func significant(literal string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(literal), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
