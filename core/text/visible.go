package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Visible spells out each character that shows as nothing, passes for a space or changes how others show, as in <U+202E>.
// A person who reads the result has seen all of the text. Line feeds and tabs stay.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		blank := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
		if r == '\n' || r == '\t' || unicode.IsPrint(r) && !blank {
			shown.WriteRune(r)
		} else {
			fmt.Fprintf(&shown, "<%U>", r)
		}
	}
	return shown.String()
}
