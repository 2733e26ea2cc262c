package text

import (
	"fmt"
	"strings"
	"unicode"
)

// lookAlikes pass for a space or a quote, which decide what a shell runs: modifier letters, primes, a saltillo, and two blank symbols.
var lookAlikes = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x02b9, Hi: 0x02ff, Stride: 1}, {Lo: 0x2032, Hi: 0x2037, Stride: 1},
		{Lo: 0x2800, Hi: 0x2800, Stride: 1}, {Lo: 0xa78b, Hi: 0xa78c, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x1d159, Hi: 0x1d159, Stride: 1}},
}

// rightToLeft has the blocks that Unicode keeps for such scripts.
var rightToLeft = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x0590, Hi: 0x08ff, Stride: 1}, {Lo: 0xfb1d, Hi: 0xfdff, Stride: 1}, {Lo: 0xfe70, Hi: 0xfeff, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x10800, Hi: 0x10fff, Stride: 1}, {Lo: 0x1e800, Hi: 0x1efff, Stride: 1}},
}

// Visible spells out each character that shows as nothing, passes for a space or a quote, or changes how others show, as in <U+202E>.
// A person who reads the result has seen all of the text, and no two texts give the same. Line feeds and tabs stay.
func Visible(text string) string {
	// To a shell, a typed <U+200B> is two redirections.
	text = strings.ReplaceAll(text, "<U+", "<U+003C>U+")
	return spellOut(text, func(r rune) bool {
		if r <= unicode.MaxASCII {
			return !unicode.IsPrint(r) && r != '\n' && r != '\t'
		}
		return !unicode.IsPrint(r) ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector, unicode.Quotation_Mark, lookAlikes)
	})
}

// LeftToRight spells out the right-to-left letters of a Visible text, for a screen on which they would reorder the signs around them.
func LeftToRight(text string) string {
	return spellOut(text, func(r rune) bool { return unicode.Is(rightToLeft, r) })
}

func spellOut(text string, misleads func(rune) bool) string {
	var shown strings.Builder
	for _, r := range text {
		if misleads(r) {
			fmt.Fprintf(&shown, "<%U>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
