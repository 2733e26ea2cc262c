package tracker

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// isFiller reports whether a character makes no difference to a name or a status word.
func isFiller(char rune) bool {
	return char == '_' || char == '-' || unicode.IsSpace(char) || char == '\u200b' || char == '\ufeff'
}

// spells reports whether written is the folded name, in any case and with any "_", "-"
// or spaces. A leading "_" counts, since "_type" and "_id" stand beside "type" and "id".
// It allocates nothing, as it runs for every name of every row.
func spells(written, folded string) bool {
	switch {
	case len(written) < len(folded):
		return false
	case written == folded:
		return true
	}
	matched := 0
	for offset := 0; offset < len(written); offset++ {
		c := written[offset]
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		if matched < len(folded) && c == folded[matched] {
			matched++
			continue
		}
		char, size := utf8.DecodeRuneInString(written[offset:])
		if isLetter(c) || !isFiller(char) || c == '_' && offset == 0 {
			return false
		}
		offset += size - 1
	}
	return matched == len(folded)
}

// keyOf makes a number of a folded name's first and last letter.
// Names whose keys differ are not the same, which is quicker to see than what they spell.
func keyOf(folded string) uint8 {
	return (folded[0]|0x20)*11 + (folded[len(folded)-1] | 0x20)
}

// keyOfWritten returns the keyOf the folded name that a name spells.
func keyOfWritten(name string) uint8 {
	if name != "" && isLetter(name[0]) && isLetter(name[len(name)-1]) {
		return keyOf(name)
	}
	trimmed := strings.TrimFunc(name, isFiller)
	if trimmed == "" || strings.HasPrefix(name, "_") {
		trimmed = "_" + trimmed
	}
	return keyOf(trimmed)
}

// isOneOf reports whether written spells one of the folded names.
func isOneOf(written string, folded ...string) bool {
	for _, name := range folded {
		if spells(written, name) {
			return true
		}
	}
	return false
}

// appendFolded appends the form in which status words, of any language, compare.
func appendFolded(folded []byte, word string) []byte {
	for _, char := range word {
		if char >= 'a' && char <= 'z' {
			folded = append(folded, byte(char))
		} else if !isFiller(char) {
			folded = utf8.AppendRune(folded, unicode.ToLower(char))
		}
	}
	return folded
}

func fold(word string) string { return string(appendFolded(nil, word)) }

// longer reports whether text has more than limit characters.
func longer(text string, limit int) bool {
	return len(text) > limit && utf8.RuneCountInString(text) > limit
}

// isPositive reports whether a value is a count above zero.
func isPositive(count value) bool { return allDigits(strings.TrimLeft(count.word(), "0")) }

func allDigits(text string) bool { return text != "" && leadingDigits(text) == len(text) }

func leadingDigits(text string) (count int) {
	for count < len(text) && isDigit(text[count]) {
		count++
	}
	return count
}
