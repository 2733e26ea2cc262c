package text

import (
	"encoding/binary"
	"math/bits"
)

// These functions look at eight bytes at a time. A byte times ones is that byte in all eight places,
// and a test leaves its answer for each byte in that byte's high bit.
const ones, highs, lows = 0x0101010101010101, 0x8080808080808080, 0x7f7f7f7f7f7f7f7f

// StringEnd finds the quote that closes a JSON string, from an offset inside it. If the text ends
// first, end is its length, or one more after a backslash. Plain says that no escape or control
// character was passed, so the bytes before end stand for themselves.
func StringEnd(json string, at int) (end int, plain bool) {
	plain = true
	for at < len(json) {
		if at+8 <= len(json) {
			// Subtracting n from a byte under n sets its high bit.
			word := binary.LittleEndian.Uint64([]byte(json[at : at+8]))
			hits := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
			if hits == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(hits) / 8
		}
		switch c := json[at]; {
		case c == '"':
			return at, plain
		case c == '\\':
			plain = false
			at++
		case c < ' ':
			plain = false
		}
		at++
	}
	return at, plain
}

// NestsDeeper reports whether the brackets outside the strings of JSON, sound or not, nest past a limit.
func NestsDeeper(json []byte, limit int) bool {
	depth, quotes := 0, 0
	for at := 0; at < len(json); at++ {
		if at+8 <= len(json) {
			word := binary.LittleEndian.Uint64(json[at:])
			// With the bit of lower case set, the brackets and the backslash are the bytes from '{' to '}'.
			lower := word&lows | ones*0x20
			signs := (lower + ones*(0x80-'{')) &^ (lower + ones*(0x7f-'}')) &^ word & highs
			others := word ^ ones*'"'
			isQuote := ^((others&lows + lows) | others) & highs
			if signs == 0 {
				quotes += bits.OnesCount64(isQuote)
				at += 7
				continue
			}
			before := (signs - 1) &^ signs
			quotes += bits.OnesCount64(isQuote & before)
			at += bits.TrailingZeros64(signs) / 8
		}
		switch c, inString := json[at], quotes%2 == 1; {
		case c == '"':
			quotes++
		case inString && c == '\\':
			at++
		case inString:
		case c == '[', c == '{':
			depth++
			if depth > limit {
				return true
			}
		case c == ']', c == '}':
			depth--
		}
	}
	return false
}
